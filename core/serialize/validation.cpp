#include "serialize/validation.h"

#include <cstring>
#include <stdexcept>
#include <string>

#include "base/instantiate.h"
#include "base/tuning.h"
#include "dynamics/joints.h"
#include "state/field_visitor.h"

namespace tumble {
namespace {

template <int N>
class Validator {
  public:
    explicit Validator(State<N>& state) : s_(state), broad_(state.space.broad_phase) {}

    // Each part may rely on those before it.
    void check() {
        pools(), bodies(), colliders(), proxies(), contacts(), joints(), manifolds(), lists();
        for (const auto& system : s_.systems) system->validate(s_);
        require(edges_ == s_.graph.edges.size(), "constraints");
        for (Index body = 0; body < colours_.size(); ++body)
            require(colours_[body] == s_.graph.nodes[body].colours, "colours");
    }

  private:
    static bool is_pose(const Pose<N>& pose) {
        double size = 0;
        numbers_in(pose.rotation, [&](double x) { size += x * x; });
        return length(pose.position) < 1e30 && abs(size - 1) < 1e-7;
    }
    template <class T>
    static bool has(const Pool<T>& pool, Index index) {
        return index < pool.slots() && !is_unused(pool[index]);
    }
    bool is_body(Index index) const { return index == ground || has(s_.bodies, index); }

    template <class T, class Visit>
    static void each(Pool<T>& pool, const Visit& visit) {
        for (Index index = 0; index < pool.slots(); ++index) {
            if (has(pool, index)) visit(index, pool[index]);
        }
    }

    void pools() {
        const auto is_free = [](const auto& record) { return is_unused(record); };
        require(s_.bodies.slots() > 0 && s_.bodies.is_valid(is_free, 1) && !s_.bodies[ground].id &&
                    s_.space.colliders.is_valid(is_free) && s_.contacts.is_valid(is_free) &&
                    s_.manifolds.is_valid(is_free) && s_.joints.is_valid(is_free),
                "pools");
        require(s_.graph.nodes.size() == s_.bodies.slots() && s_.motion_bounds.size() == s_.bodies.slots() &&
                    s_.joint_blocks.size() == s_.joints.slots() && !s_.joint_kinds.empty() &&
                    s_.space.given_shapes.size() == s_.space.colliders.slots() && are_flags(s_.graph.changed),
                "tables");
        require(s_.body_definitions.size() == s_.bodies.slots() &&
                    s_.collider_definitions.size() == s_.space.colliders.slots() &&
                    s_.joint_definitions.size() == s_.joints.slots(),
                "tables");
        colours_.assign(s_.bodies.slots(), 0);
    }

    void bodies() {
        std::size_t awake = 0;
        for (Index index = 0; index < s_.bodies.slots(); ++index) {
            const Graph::Node& node = s_.graph.nodes[index];
            require(node.smallness <= tuning::largest_smallness && are_flags(node.is_kinematic), "bodies");
            if (node.place == none) continue;
            require(has(s_.bodies, index) && node.place < s_.graph.awake.size() &&
                        s_.graph.awake[node.place] == index,
                    "awake bodies");
            ++awake;
        }
        require(awake == s_.graph.awake.size(), "awake bodies");
        each(s_.bodies, [&](Index index, const Body<N>& b) {
            require(are_flags(b.is_kinematic, b.use_gravity, b.is_gyroscopic, b.is_stale, b.has_target,
                              b.was_carried, b.is_suspended, b.was_clear, b.was_recollided, b.has_ignored,
                              b.is_overloaded, b.has_own_center, b.has_own_inertia) &&
                        b.frozen < 64 && b.detection <= Detection::speculative &&
                        b.interpolation <= Interpolation::extrapolate,
                    "bodies' settings");
            require(s_.graph.nodes[index].is_kinematic == b.is_kinematic, "bodies");
            require(is_pose(b.pose) && is_pose(b.previous) &&
                        length(b.center) + length(b.local_center) < 1e30 && b.inner_radius > 0 &&
                        b.spin_radius >= 0 && abs(b.degrees) < 1e30 && b.mass > 0,
                    "bodies' numbers");
            require(!(b.is_suspended && s_.graph.is_awake(index)), "awake bodies");
            require(!b.has_target || s_.targets.contains(index), "targets");
        });
    }

    void colliders() {
        std::size_t loose = 0;
        each(s_.space.colliders, [&](Index, const Collider<N>& c) {
            require(are_flags(c.is_trigger, c.enabled, c.is_suspended, c.is_one_way, c.has_effector,
                              c.has_borne_wheel, c.is_stale, c.has_ignored) &&
                        c.layer < 32 && is_pose(c.pose) && is_pose(c.local),
                    "colliders' settings");
            require(is_body(c.body) && c.body_id == s_.bodies[c.body].id &&
                        c.is_suspended == s_.bodies[c.body].is_suspended && !(c.is_stale && c.body != ground),
                    "colliders");
            loose += c.body != ground;
        });
        each(s_.bodies, [&](Index index, const Body<N>& body) {
            Index last = none;
            for (Index c = body.first_collider; c != none; c = s_.collider(last = c).next)
                require(has(s_.space.colliders, c) && s_.collider(c).body == index && loose-- > 0,
                        "compounds");
            require(last == body.last_collider, "compounds");
        });
        require(loose == 0, "compounds");
    }

    void proxies() {
        const Index slots = s_.space.colliders.slots();
        require(broad_.is_valid(slots), "boxes");
        const std::set<Index> bodies(s_.stale_bodies.begin(), s_.stale_bodies.end());
        const std::set<Index> statics(s_.stale_colliders.begin(), s_.stale_colliders.end());
        each(s_.bodies,
             [&](Index index, const Body<N>& b) { require(!b.is_stale || bodies.contains(index), "edits"); });
        for (Index index = 0; index < slots; ++index) {
            const Collider<N>& c = s_.collider(index);
            if (broad_.has(index)) {
                require(c.id && c.is_active() && broad_.is_static(index) == (c.body == ground), "boxes");
            } else if (c.id && c.is_active()) {
                require(c.body == ground ? c.is_stale && statics.contains(index) : s_.bodies[c.body].is_stale,
                        "boxes");
            }
        }
    }

    void contacts() {
        std::size_t active_pairs = 0, ends = 2 * std::size_t(s_.contacts.count());
        each(s_.contacts, [&](Index index, const Contact<N>& c) {
            require(has(s_.space.colliders, c.a()) && has(s_.space.colliders, c.b()) &&
                        are_flags(c.is_trigger, c.a_is_dynamic, c.is_reported, c.can_recycle, c.is_dropping),
                    "pairs");
            const Collider<N>&a = s_.collider(c.a()), &b = s_.collider(c.b());
            require(a.body != b.body && a.is_active() && b.is_active() &&
                        broad_.ever_had(max(c.a(), c.b())) && c.is_trigger == (a.is_trigger || b.is_trigger),
                    "pairs");
            require(c.is_trigger ? c.first_manifold == none
                                 : s_.is_dynamic(b.body) && c.a_is_dynamic == s_.is_dynamic(a.body),
                    "pairs");
            require(s_.overlaps.contains(index) == (c.is_trigger && c.is_reported), "overlaps");
            if (c.place == none) return;
            const std::vector<ActivePair>& list = s_.active_pairs[c.is_trigger];
            require(c.place < list.size() && list[c.place].contact == index &&
                        list[c.place].body_a == a.body && list[c.place].body_b == b.body,
                    "watched pairs");
            ++active_pairs;
        });
        require(active_pairs == s_.active_pairs[0].size() + s_.active_pairs[1].size(), "watched pairs");
        each(s_.space.colliders, [&](Index index, const Collider<N>& collider) {
            for (Index at = collider.first_contact, before = none; at != none;) {
                require(has(s_.contacts, at) && ends-- > 0, "lists of pairs");
                const auto& side = s_.contacts[at].side_of(index);
                require(side.collider == index && side.previous == before, "lists of pairs");
                before = std::exchange(at, side.next);
            }
        });
        require(ends == 0, "lists of pairs");
    }

    // A constraint is in the graph exactly while its dynamic bodies are awake, and has a colour of its own.
    void constraint(const GraphEdge& wanted, Index place) {
        require(wanted.colour < colour_count, "colours");
        for (const auto& [body, is_dynamic] : {std::pair(wanted.a, bool(wanted.a_is_dynamic)),
                                               std::pair(wanted.b, bool(wanted.b_is_dynamic))}) {
            if (!is_dynamic) continue;
            require(s_.is_dynamic(body) && s_.graph.is_awake(body) == (place != none), "islands");
            if (wanted.colour == overflow_colour) continue;
            require(!(colours_[body] >> wanted.colour & 1), "colours");
            colours_[body] |= std::uint64_t(1) << wanted.colour;
        }
        if (place == none) return;
        const auto fields = [](const GraphEdge& l) {
            return std::tuple(l.id, l.a, l.b, l.kind, l.colour, bool(l.a_is_dynamic), bool(l.b_is_dynamic),
                              bool(l.is_overloaded));
        };
        require(place < s_.graph.edges.size() && fields(s_.graph.edges[place]) == fields(wanted),
                "constraints");
        ++edges_;
    }

    void manifolds() {
        std::size_t loose = s_.manifolds.count();
        each(s_.contacts, [&](Index index, const Contact<N>& contact) {
            const Index a = s_.collider(contact.a()).body, b = s_.collider(contact.b()).body;
            for (Index at = contact.first_manifold; at != none; at = s_.manifolds[at].next) {
                require(has(s_.manifolds, at) && loose-- > 0, "contacts");
                const Manifold<N>& m = s_.manifolds[at];
                require(m.contact == index && m.kind < kind::joint && m.count() <= manifold_points<N> &&
                            bool(m.kind & kind::one_body) == (a == ground) &&
                            are_flags(m.touching, m.is_overloaded),
                        "contacts");
                constraint({at, a, b, m.kind, m.colour, contact.a_is_dynamic, true, m.is_overloaded}, m.edge);
            }
        });
        require(loose == 0, "contacts");
    }

    void joints() {
        std::size_t ends = 0;
        each(s_.joints, [&](Index, const Joint<N>& j) {
            require(are_flags(j.is_dynamic[0], j.is_dynamic[1], j.is_broken, j.lets_collide, j.counts_turns,
                              j.is_restless) &&
                        j.kind < s_.joint_kinds.size() && max(j.bodies[0], j.bodies[1]) < s_.bodies.slots() &&
                        are_flags(s_.joint_kinds[j.kind].is_gear, s_.joint_kinds[j.kind].is_pulley),
                    "joints");
        });
        each(s_.joints, [&](Index index, const Joint<N>& j) {
            const bool is_gear = s_.joint_kinds[j.kind].is_gear;
            for (Index hinge : j.hinges) require(is_gear ? has(s_.joints, hinge) : hinge == none, "gears");
            const bool acts = !j.is_broken && (j.is_dynamic[0] || j.is_dynamic[1]);
            require(acts || j.edge == none, "joints");
            if (j.is_broken) return;
            require(
                is_body(j.bodies[0]) && is_body(j.bodies[1]) && (j.bodies[0] != j.bodies[1] || !j.bodies[0]),
                "joints");
            ends += (j.bodies[0] != ground) + (j.bodies[1] != ground);
            if (!acts) return;
            for (int side = 0; side < 2; ++side)
                require(j.is_dynamic[side] == s_.is_dynamic(j.bodies[side]), "joints");
            if (is_gear) gear(j);
            constraint({index, j.bodies[0], j.bodies[1], kind::joint, 0, j.is_dynamic[0], j.is_dynamic[1]},
                       j.edge);
        });
        each(s_.bodies, [&](Index index, const Body<N>& body) {
            for (Index at = body.first_joint; at != none;) {
                require(has(s_.joints, at) && !s_.joints[at].is_broken && ends-- > 0, "lists of joints");
                const int side = s_.joints[at].side_of(index);
                require(s_.joints[at].bodies[side] == index, "lists of joints");
                at = s_.joints[at].next[side];
            }
        });
        require(ends == 0, "lists of joints");
    }

    // Every body that it turns must be in its island.
    void gear(const Joint<N>& gear) {
        for (Index index : gear.hinges) {
            const Joint<N>& hinge = s_.joints[index];
            const auto is_held = [&](Index body) {
                return s_.is_dynamic(body) && (body == gear.bodies[0] || body == gear.bodies[1]);
            };
            const bool is_fixed = !s_.is_dynamic(hinge.bodies[0]) && !s_.is_dynamic(hinge.bodies[1]);
            const bool acts = hinge.is_dynamic[0] || hinge.is_dynamic[1];
            require(!hinge.is_broken &&
                        (is_fixed || (acts && (is_held(hinge.bodies[0]) || is_held(hinge.bodies[1])))),
                    "gears");
        }
    }

    void lists() {
        const auto are_below = [](const auto& list, Index limit) {
            return std::all_of(list.begin(), list.end(), [limit](Index index) { return index < limit; });
        };
        const Index colliders = s_.space.colliders.slots();
        require(are_below(s_.stale_bodies, s_.bodies.slots()) &&
                    are_below(s_.shown_bodies, s_.bodies.slots()) &&
                    are_below(s_.stale_colliders, colliders) && are_below(s_.shown_colliders, colliders) &&
                    are_below(s_.unsettled, s_.contacts.slots()),
                "edits");
        for (Index index : s_.overlaps) require(has(s_.contacts, index), "overlaps");
        for (const auto& [a, b] : s_.ignored) require(a != b && s_.ignored.contains({b, a}), "ignored pairs");
        std::set<Id> named;
        for (const auto& [a, b] : s_.ignored) named.insert(a);
        each(s_.bodies, [&](Index, const Body<N>& body) { named.erase(body.id); });
        each(s_.space.colliders, [&](Index, const Collider<N>& collider) { named.erase(collider.id); });
        require(named.empty(), "ignored pairs");
        for (const auto& [body, target] : s_.targets) {
            require(has(s_.bodies, body) && are_flags(target.moves, target.turns), "targets");
            const Pose<N> at;
            require(
                !s_.bodies[body].has_target || is_pose({target.moves ? target.pose.position : at.position,
                                                        target.turns ? target.pose.rotation : at.rotation}),
                "targets");
        }
        for (const auto& [owner, index] : s_.unlisted_joints) {
            require(has(s_.joints, index) &&
                        std::ranges::count(unlisted_entries(s_, index), std::pair(owner, index)),
                    "joints");
        }
        for (const Events<N>* events : {&s_.events, &s_.coming_events, &s_.lost_stays}) {
            for (const Event<N>& e : events->list) {
                require(e.phase <= Phase::exit && are_flags(e.is_trigger, e.is_awaited) &&
                            std::size_t(e.first_point) + e.point_count <= events->points.size(),
                        "events");
            }
        }
        require(s_.time >= 0 && s_.last_dt >= 0 && s_.last_dt <= 1e3 && s_.longest_dt >= 0 &&
                    s_.longest_dt <= 1e3 && s_.unspent_time >= 0 && s_.unspent_time <= 1e30,
                "times");
    }

    State<N>& s_;
    BroadPhase<N>& broad_;
    std::vector<std::uint64_t> colours_;  // By body, as its constraints have them.
    std::size_t edges_ = 0;
};

}  // namespace

template <int N>
void validate(State<N>& state) {
    Validator<N>(state).check();
}

TUMBLE_INSTANTIATE(validate);

}  // namespace tumble
