#include "serialize/validation.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "dynamics/joints.h"
#include "state/field_visitor.h"

namespace tumble {
namespace {

// Strikes out the ids of the objects that it visits.
struct IdEraser final : FieldVisitor {
    std::set<Id>& ids;

    explicit IdEraser(std::set<Id>& given) : FieldVisitor(false), ids(given) {}
    void begin_object(Id id) override { ids.erase(id); }
    void visit(const Field&, std::span<double>) override {}
};

template <int N>
class Validator {
  public:
    explicit Validator(State<N>& state) : state_(state), broad_phase_(state.space.broad_phase) {}

    // Each check may rely on what the earlier ones have established.
    void check() {
        pools();
        bodies();
        colliders();
        proxies();
        contacts();
        joints();
        manifolds();
        lists();
        for (const auto& system : state_.systems) system->validate(state_);
        ignored_pairs();
        require(edges_ == state_.graph.edges.size(), "constraints");
        for (Index body = 0; body < colours_.size(); ++body)
            require(colours_[body] == state_.graph.nodes[body].colours, "colours");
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
    bool is_body(Index index) const { return index == ground || has(state_.bodies, index); }

    template <class T, class Visit>
    static void each(Pool<T>& pool, const Visit& visit) {
        for (Index index = 0; index < pool.slots(); ++index) {
            if (has(pool, index)) visit(index, pool[index]);
        }
    }

    void pools() {
        const auto is_free = [](const auto& record) { return is_unused(record); };
        require(state_.bodies.slots() > 0 && state_.bodies.is_valid(is_free, 1) &&
                    !state_.bodies[ground].id && state_.space.colliders.is_valid(is_free) &&
                    state_.contacts.is_valid(is_free) && state_.manifolds.is_valid(is_free) &&
                    state_.joints.is_valid(is_free),
                "pools");
        require(state_.graph.nodes.size() == state_.bodies.slots() &&
                    state_.motion_bounds.size() == state_.bodies.slots() &&
                    state_.joint_blocks.size() == state_.joints.slots() && !state_.joint_kinds.empty() &&
                    state_.space.given_shapes.size() == state_.space.colliders.slots() &&
                    are_flags(state_.graph.changed),
                "tables");
        require(state_.body_definitions.size() == state_.bodies.slots() &&
                    state_.collider_definitions.size() == state_.space.colliders.slots() &&
                    state_.joint_definitions.size() == state_.joints.slots(),
                "tables");
        colours_.assign(state_.bodies.slots(), 0);
    }

    void bodies() {
        std::size_t awake = 0;
        for (Index index = 0; index < state_.bodies.slots(); ++index) {
            const Graph::Node& node = state_.graph.nodes[index];
            require(node.size_class <= tuning::largest_smallness && are_flags(node.is_kinematic), "bodies");
            if (node.place == none) continue;
            require(has(state_.bodies, index) && node.place < state_.graph.awake.size() &&
                        state_.graph.awake[node.place] == index,
                    "awake bodies");
            ++awake;
        }
        require(awake == state_.graph.awake.size(), "awake bodies");
        each(state_.bodies, [&](Index index, const Body<N>& b) {
            require(are_flags(b.is_kinematic, b.use_gravity, b.is_gyroscopic, b.is_stale, b.has_target,
                              b.is_turned, b.followed_target, b.is_suspended, b.was_clear, b.was_recollided,
                              b.has_ignored, b.is_overloaded, b.has_own_center, b.has_own_inertia,
                              b.allow_sleep, b.reports_static_contacts, b.reports_kinematic_contacts) &&
                        b.frozen < 64 && b.detection <= Detection::speculative &&
                        b.interpolation <= Interpolation::extrapolate,
                    "bodies' settings");
            require(state_.graph.nodes[index].is_kinematic == b.is_kinematic, "bodies");
            require(is_pose(b.pose) && is_pose(b.previous) &&
                        length(b.center) + length(b.local_center) < 1e30 && b.inner_radius > 0 &&
                        b.rotation_radius >= 0 && abs(b.degrees) < 1e30 && b.mass > 0,
                    "bodies' numbers");
            require(!(b.is_suspended && state_.graph.is_awake(index)), "awake bodies");
            require(!b.has_target || state_.targets.contains(index), "targets");
        });
    }

    void colliders() {
        std::size_t unvisited = 0;  // Counted down along the lists, so that a cycle fails.

        each(state_.space.colliders, [&](Index, const Collider<N>& c) {
            require(are_flags(c.is_trigger, c.enabled, c.is_suspended, c.is_one_way, c.has_effector,
                              c.has_borne_wheel, c.is_stale, c.has_ignored, c.is_one_sided,
                              c.use_side_friction, c.use_side_bounce, c.use_one_way_grouping) &&
                        c.surface_arc <= 360 && c.side_arc >= 0 && c.side_arc <= 360 && c.layer < 32 &&
                        is_pose(c.pose) && is_pose(c.local),
                    "colliders' settings");
            require(is_body(c.body) && c.body_id == state_.bodies[c.body].id &&
                        c.is_suspended == state_.bodies[c.body].is_suspended &&
                        !(c.is_stale && c.body != ground),
                    "colliders");
            unvisited += c.body != ground;
        });
        each(state_.bodies, [&](Index index, const Body<N>& body) {
            Index last = none;
            for (Index c = body.first_collider; c != none; c = state_.collider(last = c).next)
                require(has(state_.space.colliders, c) && state_.collider(c).body == index && unvisited-- > 0,
                        "compounds");
            require(last == body.last_collider, "compounds");
        });
        require(unvisited == 0, "compounds");
    }

    void proxies() {
        const Index slots = state_.space.colliders.slots();
        require(broad_phase_.is_valid(slots), "boxes");
        const std::set<Index> bodies(state_.stale_bodies.begin(), state_.stale_bodies.end());
        const std::set<Index> statics(state_.stale_colliders.begin(), state_.stale_colliders.end());
        each(state_.bodies,
             [&](Index index, const Body<N>& b) { require(!b.is_stale || bodies.contains(index), "edits"); });
        for (Index index = 0; index < slots; ++index) {
            const Collider<N>& c = state_.collider(index);
            if (broad_phase_.has(index)) {
                require(c.id && c.is_active() && broad_phase_.is_static(index) == (c.body == ground),
                        "boxes");
            } else if (c.id && c.is_active()) {
                require(
                    c.body == ground ? c.is_stale && statics.contains(index) : state_.bodies[c.body].is_stale,
                    "boxes");
            }
        }
    }

    void contacts() {
        std::size_t active_pairs = 0;
        std::size_t ends = 2 * std::size_t(state_.contacts.count());  // Each is in two colliders' lists.
        each(state_.contacts, [&](Index index, const Contact<N>& c) {
            require(has(state_.space.colliders, c.a()) && has(state_.space.colliders, c.b()) &&
                        are_flags(c.is_trigger, c.is_forceless, c.a_is_dynamic, c.is_reported, c.can_recycle,
                                  c.is_dropping, c.is_turning, c.was_recollided),
                    "pairs");
            const Collider<N>& a = state_.collider(c.a());
            const Collider<N>& b = state_.collider(c.b());
            require(a.body != b.body && a.is_active() && b.is_active() &&
                        broad_phase_.ever_had(max(c.a(), c.b())) &&
                        c.is_trigger == (c.is_forceless || a.is_trigger || b.is_trigger),
                    "pairs");
            require(c.is_trigger ? c.first_manifold == none
                                 : state_.is_dynamic(b.body) && c.a_is_dynamic == state_.is_dynamic(a.body),
                    "pairs");
            require(state_.overlaps.contains(index) == (c.is_trigger && c.is_reported), "overlaps");
            if (c.place == none) return;
            const std::vector<ActivePair>& list = state_.active_pairs[c.is_trigger];
            require(c.place < list.size() && list[c.place].contact == index &&
                        list[c.place].body_a == a.body && list[c.place].body_b == b.body,
                    "watched pairs");
            ++active_pairs;
        });
        require(active_pairs == state_.active_pairs[0].size() + state_.active_pairs[1].size(),
                "watched pairs");
        each(state_.space.colliders, [&](Index index, const Collider<N>& collider) {
            for (Index at = collider.first_contact, before = none; at != none;) {
                require(has(state_.contacts, at) && ends-- > 0, "lists of pairs");
                const auto& side = state_.contacts[at].side_of(index);
                require(side.collider == index && side.previous == before, "lists of pairs");
                before = std::exchange(at, side.next);
            }
        });
        require(ends == 0, "lists of pairs");
    }

    // A constraint is in the graph exactly while its dynamic bodies are awake. No two constraints on a
    // dynamic
    // body share a colour, apart from the overflow colour.
    void graph_edge(const GraphEdge& wanted, Index place) {
        require(wanted.colour < colour_count, "colours");
        for (const auto& [body, is_dynamic] : {std::pair(wanted.a, bool(wanted.a_is_dynamic)),
                                               std::pair(wanted.b, bool(wanted.b_is_dynamic))}) {
            if (!is_dynamic) continue;
            require(state_.is_dynamic(body) && state_.graph.is_awake(body) == (place != none), "islands");
            if (wanted.colour == overflow_colour) continue;
            require(!(colours_[body] >> wanted.colour & 1), "colours");
            colours_[body] |= std::uint64_t(1) << wanted.colour;
        }
        if (place == none) return;
        const auto fields = [](const GraphEdge& e) {
            return std::tuple(e.id, e.a, e.b, e.kind, e.colour, bool(e.a_is_dynamic), bool(e.b_is_dynamic),
                              bool(e.is_overloaded));
        };
        require(place < state_.graph.edges.size() && fields(state_.graph.edges[place]) == fields(wanted),
                "constraints");
        ++edges_;
    }

    void manifolds() {
        std::size_t unvisited = state_.manifolds.count();
        each(state_.contacts, [&](Index index, const Contact<N>& contact) {
            const Index a = state_.collider(contact.a()).body, b = state_.collider(contact.b()).body;
            for (Index at = contact.first_manifold; at != none; at = state_.manifolds[at].next) {
                require(has(state_.manifolds, at) && unvisited-- > 0, "contacts");
                const Manifold<N>& m = state_.manifolds[at];
                require(m.contact == index && m.kind < kind::joint && m.count() <= manifold_points<N> &&
                            bool(m.kind & kind::one_body) == (a == ground) &&
                            are_flags(m.touching, m.is_overloaded),
                        "contacts");
                graph_edge({at, a, b, m.kind, m.colour, contact.a_is_dynamic, true, m.is_overloaded}, m.edge);
            }
        });
        require(unvisited == 0, "contacts");
    }

    void joints() {
        std::size_t ends = 0;
        each(state_.joints, [&](Index, const Joint<N>& j) {
            require(
                are_flags(j.is_dynamic[0], j.is_dynamic[1], j.is_broken, j.is_enabled, j.lets_collide,
                          j.counts_turns, j.is_driven, j.is_tuned, j.ignores_static) &&
                    j.kind < state_.joint_kinds.size() &&
                    max(j.bodies[0], j.bodies[1]) < state_.bodies.slots() &&
                    are_flags(state_.joint_kinds[j.kind].is_gear, state_.joint_kinds[j.kind].is_pulley,
                              state_.joint_kinds[j.kind].is_unbreakable,
                              state_.joint_kinds[j.kind].has_total_angle, state_.joint_kinds[j.kind].is_ball),
                "joints");
        });
        each(state_.joints, [&](Index index, const Joint<N>& j) {
            const bool is_gear = state_.joint_kinds[j.kind].is_gear;
            for (Index hinge : j.hinges)
                require(is_gear ? has(state_.joints, hinge) : hinge == none, "gears");
            const bool acts = !j.is_broken && (j.is_dynamic[0] || j.is_dynamic[1]);
            require(acts || j.edge == none, "joints");
            if (j.is_broken) return;
            require(
                is_body(j.bodies[0]) && is_body(j.bodies[1]) && (j.bodies[0] != j.bodies[1] || !j.bodies[0]),
                "joints");
            ends += (j.bodies[0] != ground) + (j.bodies[1] != ground);
            if (!acts) return;
            for (int side = 0; side < 2; ++side)
                require(j.is_dynamic[side] == state_.is_dynamic(j.bodies[side]), "joints");
            if (is_gear) gear(j);
            graph_edge({index, j.bodies[0], j.bodies[1], kind::joint, 0, j.is_dynamic[0], j.is_dynamic[1]},
                       j.edge);
        });
        each(state_.bodies, [&](Index index, const Body<N>& body) {
            for (Index at = body.first_joint; at != none;) {
                require(has(state_.joints, at) && !state_.joints[at].is_broken && ends-- > 0,
                        "lists of joints");
                const int side = state_.joints[at].side_of(index);
                require(state_.joints[at].bodies[side] == index, "lists of joints");
                at = state_.joints[at].next[side];
            }
        });
        require(ends == 0, "lists of joints");
    }

    // Each hinge that can move must share a dynamic body with the gear, so that both are in one island.
    void gear(const Joint<N>& gear) {
        for (Index index : gear.hinges) {
            const Joint<N>& hinge = state_.joints[index];
            const auto is_held = [&](Index body) {
                return state_.is_dynamic(body) && (body == gear.bodies[0] || body == gear.bodies[1]);
            };
            const bool is_fixed = !state_.is_dynamic(hinge.bodies[0]) && !state_.is_dynamic(hinge.bodies[1]);
            const bool acts = hinge.is_dynamic[0] || hinge.is_dynamic[1];
            require(!hinge.is_broken &&
                        (is_fixed || (acts && (is_held(hinge.bodies[0]) || is_held(hinge.bodies[1])))),
                    "gears");
        }
    }

    void ignored_pairs() {
        for (const auto& [a, b] : state_.ignored)
            require(a != b && state_.ignored.contains({b, a}), "ignored pairs");
        std::set<Id> named;
        for (const auto& [a, b] : state_.ignored) named.insert(a);
        each(state_.bodies, [&](Index, const Body<N>& body) { named.erase(body.id); });
        each(state_.space.colliders, [&](Index, const Collider<N>& collider) { named.erase(collider.id); });
        IdEraser eraser(named);
        for (const auto& system : state_.systems) {
            if (!named.empty()) system->visit_objects(state_, eraser);
        }
        require(named.empty(), "ignored pairs");
    }

    void lists() {
        const auto are_below = [](const auto& list, Index limit) {
            return std::all_of(list.begin(), list.end(), [limit](Index index) { return index < limit; });
        };
        const Index colliders = state_.space.colliders.slots();
        require(are_below(state_.stale_bodies, state_.bodies.slots()) &&
                    are_below(state_.queryable_stale_bodies, state_.bodies.slots()) &&
                    are_below(state_.stale_colliders, colliders) &&
                    are_below(state_.queryable_stale_colliders, colliders) &&
                    are_below(state_.touch_changes, state_.contacts.slots()),
                "edits");
        for (Index index : state_.overlaps) require(has(state_.contacts, index), "overlaps");
        for (const auto& [body, target] : state_.targets) {
            require(has(state_.bodies, body) && are_flags(target.moves, target.turns), "targets");
            const Pose<N> at;
            require(!state_.bodies[body].has_target ||
                        is_pose({target.moves ? target.pose.position : at.position,
                                 target.turns ? target.pose.rotation : at.rotation}),
                    "targets");
        }
        for (const auto& [index, start] : state_.collider_moves) {
            require(
                has(state_.space.colliders, index) && state_.collider(index).body != ground && is_pose(start),
                "colliders");
        }
        for (const auto& [owner, index] : state_.unlisted_joints) {
            require(has(state_.joints, index) &&
                        std::ranges::count(unlisted_entries(state_, index), std::pair(owner, index)),
                    "joints");
        }
        for (const Events<N>* events : {&state_.events, &state_.coming_events, &state_.ended_stay_events}) {
            for (const Event<N>& e : events->list) {
                require(e.phase <= Phase::exit && are_flags(e.is_trigger, e.is_awaited) &&
                            std::size_t(e.first_point) + e.point_count <= events->points.size(),
                        "events");
            }
        }
        require(state_.time >= 0 && state_.last_dt >= 0 && state_.last_dt <= 1e3 && state_.longest_dt >= 0 &&
                    state_.longest_dt <= 1e3 && state_.unspent_time >= 0 && state_.unspent_time <= 1e30,
                "times");
    }

    State<N>& state_;
    BroadPhase<N>& broad_phase_;
    std::vector<std::uint64_t> colours_;  // By body: a bit for each colour that its constraints use.
    std::size_t edges_ = 0;
};

}  // namespace

template <int N>
void validate(State<N>& state) {
    Validator<N>(state).check();
}

TUMBLE_INSTANTIATE(validate);

}  // namespace tumble
