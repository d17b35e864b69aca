// Continuous collision: after the solve, fast bodies retrace their paths.
//
// Impacts are taken in order of time. Both bodies go back to the moment of impact, exchange an
// impulse, and carry on along new paths for the rest of the step, so no time is lost. Impacts of one moment
// that share a body are solved together. A body that has had its most impacts waits where the last one left
// it, which bounds the work in a wedge.
#pragma once

#include <queue>

#include "continuous/strike.h"
#include "world/impacts.h"
#include "world/manifolds.h"
#include "world/mass.h"

namespace tumble {

// Those that were fast in the step, and those that are being pressed into something static.
template <int N>
const std::vector<Index>& bodies_to_sweep(World<N>& world) {
    std::vector<Index>& bodies = world.gather(&Notes<N>::fast);
    const std::vector<Index>& pressed = world.gather(&Notes<N>::pressed);
    for (Index contact : pressed) bodies.push_back(world.collider(world.contacts[contact].b()).body);
    if (!pressed.empty()) sort_unique(bodies);
    return bodies;
}

template <int N>
class Continuous {
  public:
    // Pairs of a trigger and something that may have passed right through it.
    std::vector<std::uint64_t> crossings;

    Continuous(World<N>& world, const SolverSettings& settings, const std::vector<Index>& fast)
        : world_(world),
          settings_(settings),
          fast_(fast),
          paths_(world, fast),
          search_(world, paths_, settings.dt) {}

    // Bodies that are not fast but `bounced` are only tested against triggers.
    void run(Team& team, const std::vector<Index>& bounced) {
        world_.space.broad_phase.update();
        std::vector<Hit> hits(fast_.size());
        team.for_ranges(fast_.size(), 8, [&](Index begin, Index end, int worker) {
            for (Index i = begin; i < end; ++i) {
                const Meter meter = Meter::of_sweep(world_, fast_[i], worker);
                hits[i] = search_.first_hit(fast_[i]);
            }
        });
        for (const Hit& hit : hits) enqueue(hit);
        while (!queue_.empty()) {
            take_next_moment();
            for (auto next = moment_.begin(); next != moment_.end();) {
                const auto end = std::find_if(next, moment_.end(),
                                              [&](const Hit& hit) { return hit.group != next->group; });
                resolve({std::exchange(next, end), end});
            }
        }
        if (world_.trigger_count == 0) return;
        std::vector<Index> moved = bounced;
        moved.insert(moved.end(), fast_.begin(), fast_.end());
        for (const auto& [body, count] : impacts_) {
            if (paths_.remainder(body)) moved.push_back(body);
        }
        sort_unique(moved);
        for (Index body : moved) note_crossings(body, 1);
        sort_unique(crossings);
    }

  private:
    using Hit = PathHit<N>;

    // A body at the moment of impact.
    struct Party {
        Index index;
        Sweep<N> sweep;
        std::optional<Pivot<N>> pivot;
        Motion<N> velocity;
        Index version;
        bool is_lighter = false;  // Than something that it meets.
    };

    // A patch of a hit, as events tell of it.
    struct Touch {
        const Hit* hit;
        Pose<N> pose_a;
        Patch<N> patch;
        Vec<N> approach;
    };

    void enqueue(const Hit& hit) {
        if (hit.mover != none) queue_.push(hit);
    }

    // Whether the paths are still those that it was found on. If only the other's has changed, the mover is
    // swept again.
    bool is_current(const Hit& hit) {
        if (hit.mover_version != paths_.version(hit.mover)) return false;
        if (hit.other_version == paths_.version(hit.other)) return true;
        enqueue(search_.first_hit(hit.mover));
        return false;
    }

    // Whether it is left to the next step, because it is between a jointed thing and another dynamic body.
    bool is_postponed(const Hit& hit) const {
        return world_.is_dynamic(hit.mover) && world_.is_dynamic(hit.other) &&
               (is_linked(world_, hit.mover) || is_linked(world_, hit.other));
    }

    // Fills `moment_` with the hits that come next, by their groups.
    void take_next_moment() {
        moment_.clear();
        double end = infinity;
        while (!queue_.empty() && queue_.top().impact.time <= end) {
            const Hit hit = queue_.top();
            if (is_postponed(hit) && !moment_.empty()) break;
            queue_.pop();
            if (!is_current(hit)) continue;
            end = min(end, hit.impact.time + hit.window);
            moment_.push_back(hit);
            if (is_postponed(hit)) return;
            if (!hit.has_others) continue;
            search_.hits(hit.mover, [&](const Hit& other) {
                if (other.impact.time <= hit.impact.time + hit.window && !is_postponed(other))
                    moment_.push_back(other);
            });
        }
        if (moment_.size() > 1) group_hits(world_, moment_);
    }

    void note_crossings(Index body, double end) {
        if (world_.trigger_count == 0) return;
        search_.crossings(body, end, [&](Index a, Index b) {
            const Index contact = find_contact(world_, a, b);
            if (contact == none || !world_.contacts[contact].is_reported) crossings.push_back(pair_key(a, b));
        });
    }

    // The body's acceleration over the step if it was in free flight; its velocity at an earlier
    // moment follows from it. After a contact only the final velocity is known.
    Vec<N> acceleration_of(Index index) const {
        if (const auto* rest = paths_.remainder(index)) return rest->acceleration;
        const Body<N>& body = world_.bodies[index];
        const Vec<N> gained = (body.velocity - as<double>(body.previous_velocity)) / settings_.dt;
        const double weight = length(world_.settings.gravity * body.gravity_scale);
        return world_.is_dynamic(index) && length(gained) < tuning::free_flight * weight ? gained : Vec<N>{};
    }

    // Turning a wobbling body back keeps its angular momentum and its energy, and not its spin.
    static Angular<N> spin_at(const Body<N>& body, const Rotation<N>& rotation) {
        if constexpr (N == 3) {
            if (!body.wobbles) return body.spin;
            double energy;
            const Vec3 momentum = momentum_of_spin(body, energy);
            const Vec3 spin = turned_tensor(rotation, as<double>(body.inverse_inertia)) * momentum;
            if (dot(spin, momentum) > 0) return spin * sqrt(2 * energy / dot(spin, momentum));
        }
        return body.spin;
    }

    Party party_at(Index index, double time) const {
        const Body<N>& body = world_.bodies[index];
        Party party{index, paths_.of(index), pivot_of(world_, index), {}, paths_.version(index)};
        if (party.pivot) {
            // If a limit has stopped it since, its mean spin tells too little.
            const Angular<N> mean = party.sweep.turn / settings_.dt, first = as<double>(body.previous_spin);
            const bool has_stopped =
                dot(body.spin, mean) < dot(mean, mean) / 2 && dot(first, mean) > dot(mean, mean);
            party.velocity.angular = as<float>(has_stopped && !paths_.remainder(index) ? first : mean);
        } else {
            party.velocity.linear =
                as<float>(body.velocity - acceleration_of(index) * ((1 - time) * settings_.dt));
            // After an impact its path is a steady turn.
            party.velocity.angular = as<float>(
                paths_.remainder(index) ? body.spin : spin_at(body, party.sweep.at(time, true).rotation));
        }
        return party;
    }

    // About the centre of its sweep.
    InverseMass<N> inverse_mass_at(const Party& party, double time) const {
        const Body<N>& body = world_.bodies[party.index];
        const Pose<N> pose = party.sweep.at(time, true);
        InverseMass<N> result{};
        if (!party.pivot) {
            result.linear = body.inverse_mass;
            result.angular = turned_tensor(as<float>(pose.rotation), body.inverse_inertia);
            return result;
        }
        const auto& [anchor, axis] = *party.pivot;
        const double carried = body.mass * length_squared(cross(axis, pose * body.local_center - anchor));
        if constexpr (N == 3) {
            const Vec3 own = inverse(pose.rotation * body.inertia.axes) * axis;
            const double moment = carried + dot(own * own, body.inertia.moments);
            const Symmetric3<double> along{axis * axis, {axis.y * axis.z, axis.x * axis.z, axis.x * axis.y}};
            if (moment < infinity) result.angular = as<float>(along * (1 / moment));
        } else if (const double moment = carried + body.inertia.moments; moment < infinity) {
            result.angular = float(1 / moment);
        }
        return result;
    }

    // The hit's own patch comes first. Others are where it meets more faces of the same colliders.
    void find_patches(const Hit& hit, const Frame<N>& b_in_a, const Vec<N>& motion, double slop) {
        const Shape<N>&a = *world_.collider(hit.a).shape, &b = *world_.collider(hit.b).shape;
        const Impact<N>& impact = hit.impact;
        patches_.assign(1, {impact.gap.normal, 1, {{impact.gap.point, impact.gap.distance}}});
        if (hit.is_core) return;
        const Convex<N> of_a = a.piece(impact.piece_a), of_b = b.piece(impact.piece_b);
        patches_[0] = patch_at(of_a, of_b, b_in_a, impact.gap, slop);
        if (length_squared(impact.face) > 0) return turn_to_face(of_a, of_b, impact.face, patches_[0]);
        if (!a.has_pieces && !b.has_pieces) return;
        Collision<N>& collision = world_.gathered.collision;
        collision.run({a, b, b_in_a, {}, {}, {slop, slop, slop}});
        for (const auto& found : collision.found) {
            if (dot(found.patch.normal, patches_[0].normal) > tuning::facing_face) {
                patches_[0] = found.patch;  // A flat landing across several pieces is one impact.
            } else if (dot(found.patch.normal, unit(motion)) < -tuning::least_corner &&
                       found.depth < impact.gap.distance + tuning::met_gap * slop) {
                patches_.push_back(found.patch);
            }
        }
    }

    // They come at one moment, and are in order of time.
    void resolve(std::span<const Hit> hits) {
        double time = hits[0].impact.time;
        for (const Hit& hit : hits)
            time = max(time, max(paths_.of(hit.mover).start, paths_.of(hit.other).start));
        parties_.clear();
        for (const Hit& hit : hits) {
            for (const Index body : {world_.collider(hit.a).body, world_.collider(hit.b).body}) {
                if (places_.try_emplace(body, Index(parties_.size())).second)
                    parties_.push_back(party_at(body, time));
            }
        }
        if (const Hit& hit = hits[0]; is_postponed(hit)) {
            const int linked = is_linked(world_, parties_[0].index) ? 0 : 1;
            const Pose<N> pose = parties_[0].sweep.at(time) * world_.collider(hit.a).local;
            postpone(parties_[1 - linked], parties_[linked], pose * hit.impact.gap.point,
                     pose.rotation * hit.impact.gap.normal, time);
        } else {
            count_impacts(hits);
            exchange_impulses(hits, time);
            const bool is_against_world = parties_.size() == 2 && parties_[0].index == ground;
            for (const Party& party : parties_) {
                if (world_.is_dynamic(party.index)) deflect(party, time, is_against_world);
            }
        }
        paths_.update();
        world_.space.broad_phase.update();
        for (const Party& party : parties_) {
            places_.erase(party.index);
            // A mover that has kept its path goes on to its next victim.
            const auto is_mover = [&](const Hit& hit) { return hit.mover == party.index; };
            if (paths_.version(party.index) != party.version ? !is_spent(party.index)
                                                             : std::ranges::any_of(hits, is_mover))
                enqueue(search_.first_hit(party.index));
        }
    }

    // Each counts against its lighter body, so that a wall that many pellets hit does not have to wait.
    void count_impacts(std::span<const Hit> hits) {
        const auto mass = [&](Index body) {
            return world_.is_dynamic(body) ? world_.bodies[body].mass : infinity;
        };
        for (const Hit& hit : hits) {
            parties_[places_[hit.mover]].is_lighter |= mass(hit.mover) <= mass(hit.other);
            parties_[places_[hit.other]].is_lighter |= mass(hit.other) <= mass(hit.mover);
        }
        for (const Party& party : parties_)
            impacts_[party.index] += world_.is_dynamic(party.index) && party.is_lighter;
    }

    bool is_spent(Index body) const {
        const auto found = impacts_.find(body);
        return found != impacts_.end() && found->second >= tuning::most_impacts;
    }

    void exchange_impulses(std::span<const Hit> hits, double time) {
        strike_.clear();
        touches_.clear();
        for (const Party& party : parties_) {
            strike_.velocities.push_back(party.velocity);
            strike_.inverse_masses.push_back(inverse_mass_at(party, time));
        }
        for (const Hit& hit : hits) add_to_strike(hit);
        const bool is_sound = strike_.solve(settings_.substep());
        for (Index i = 0; is_sound && i < parties_.size(); ++i) parties_[i].velocity = strike_.velocities[i];
        for (Index i = 0; i < touches_.size(); ++i)
            report_impact(touches_[i], is_sound ? as<double>(strike_.impulse(i)) : Vec<N>{});
    }

    void add_to_strike(const Hit& hit) {
        const double time = hit.impact.time;
        const Collider<N>&a = world_.collider(hit.a), &b = world_.collider(hit.b);
        const Index place_a = places_[a.body], place_b = places_[b.body];
        const Sweep<N>&of_a = parties_[place_a].sweep, &of_b = parties_[place_b].sweep;
        const Motion<N>&va = parties_[place_a].velocity, &vb = parties_[place_b].velocity;
        const Pose<N> pose_a = of_a.at(time) * a.local;
        const double slop =
            reach_for(min(a.shape->inner_radius, b.shape->inner_radius), world_.space.metre).slop;
        find_patches(hit, frame_of(to_local(pose_a, of_b.at(time) * b.local)),
                     inverse(pose_a.rotation) * (of_b.move - of_a.move), slop);
        for (const Patch<N>& patch : patches_) {
            const Manifold<N> manifold =
                make_manifold(a, b, pose_a, patch, of_a.center_at(time), of_b.center_at(time), slop);
            const Vec<N, float> arm = from_padded<N>(manifold.points[0].arm);
            const Vec<N, float> approach = va.linear + cross(va.angular, arm + manifold.head.offset) -
                                           vb.linear - cross(vb.angular, arm);
            strike_.add(manifold, place_a, place_b);
            touches_.push_back({&hit, pose_a, patch, as<double>(approach)});
        }
    }

    // An impulse on one body of an assembly would leave out the rest. Most such blows are foreseen
    // (foresight.h). In the others, the body only keeps its place against the `point` that it has met, with
    // the velocity that it had, and the next step solves the impact.
    void postpone(const Party& party, const Party& linked, const Vec<N>& point, const Vec<N>& normal,
                  double time) {
        Sweep<N> rest = rest_of(party, time);
        const Vec<N> turned = cross(linked.sweep.turn, point - linked.sweep.center_at(time));
        if (++impacts_[party.index] >= tuning::most_impacts) rest.start = 1;
        if (!party.pivot && rest.start < 1) rest.move = linked.sweep.move + normal * dot(turned, normal);
        wake(world_, linked.index);
        take_path(party, time, rest, {}, party.velocity, !party.pivot);
    }

    // With `is_against_world`, nothing can have given the body energy.
    void deflect(const Party& party, double time, bool is_against_world) {
        const bool waits = is_spent(party.index);
        const Body<N>& body = world_.bodies[party.index];
        const double dt = settings_.dt, left = (1 - time) * dt;
        const Vec<N> acceleration = waits || party.pivot ? Vec<N>{} : acceleration_of(party.index);
        const Angular<N> spin = limited(as<double>(party.velocity.angular), body.max_spin);
        Sweep<N> rest = rest_of(party, time);
        if (waits) rest.start = 1;  // Nothing meets it any more.
        if (party.pivot) {  // It turns no farther than the solver let it, which kept it within its limits.
            const Angular<N> turn = party.sweep.turn;
            if (!waits)
                rest.turn = turn * clamp(dot(spin * dt, turn) * inverse_or_zero(dot(turn, turn)), 0, 1);
        } else if (!waits) {
            rest.move = (as<double>(party.velocity.linear) + acceleration * (left / 2)) * dt;
            rest.turn = spin * dt;
        }
        Motion<N> velocity{};
        velocity.linear = party.velocity.linear + as<float>(acceleration * left);
        velocity.angular = as<float>(spin);
        take_path(party, time, rest, acceleration, velocity, is_against_world && body.first_joint == none);
    }

    // Going back along a path that was not free flight lifts a body without slowing it. This takes away what
    // it has beyond the kinetic `energy` that the solver left it at `center`.
    void limit_energy(Index index, double energy, const Vec<N>& center) {
        Body<N>& body = world_.bodies[index];
        const double lifted = dot(center - body.center, gravity_on(world_, body));
        const double allowed = max(energy - body.mass * lifted, 0.0), now = kinetic_energy(body);
        if (!(lifted > 0 && now > allowed && now < infinity)) return;
        const double kept = sqrt(max(allowed, now - body.mass * lifted) / now);
        body.velocity = body.velocity * kept;
        body.spin = body.spin * kept;
    }

    // A path that stays where the body is at that time.
    static Sweep<N> rest_of(const Party& party, double time) {
        const Sweep<N>& old = party.sweep;
        return {
            time,           old.center_at(time), unit(old.at(time, true).rotation), {}, {}, old.local_center,
            old.spin_radius};
    }

    void take_path(const Party& party, double time, const Sweep<N>& rest, const Vec<N>& acceleration,
                   const Motion<N>& velocity, bool gains_nothing) {
        note_crossings(party.index, time);
        wake(world_, party.index);
        Body<N>& body = world_.bodies[party.index];
        const Vec<N> center = body.center;
        const double energy = kinetic_energy(body);
        body.place(rest.at(1, true));
        body.spin = as<double>(velocity.angular);
        body.velocity =
            party.pivot ? cross(body.spin, body.center - party.pivot->anchor) : as<double>(velocity.linear);
        if (gains_nothing) limit_energy(party.index, energy, center);
        paths_.replace(party.index, rest, acceleration);
        follow_body(world_, party.index, settings_.dt);
        world_.colliders_of(party.index, [&](Index c) {
            world_.contacts_of(c, [&](Index contact) { forget_geometry(world_, contact); });
        });
    }

    void report_impact(const Touch& touch, const Vec<N>& impulse) {
        const auto& [cause, pose_a, patch, approach] = touch;
        const Hit& hit = *cause;
        Index index = find_contact(world_, hit.a, hit.b);
        if (index == none) index = add_contact(world_, hit.a, hit.b);
        world_.unsettled.push_back(index);
        const double side = world_.contacts[index].a() == hit.a ? 1 : -1;
        Strikes<N>& strikes = world_.strikes[index];
        if (strikes.points.empty()) {
            strikes.approach = approach * side;
            strikes.time = hit.impact.time * settings_.dt;
        }
        strikes.impulse += impulse * side;
        for (int i = 0; i < patch.count; ++i) {
            strikes.points.push_back({pose_a * patch.points[i].on_a, pose_a.rotation * patch.normal * side,
                                      patch.points[i].separation});
        }
    }

    World<N>& world_;
    const SolverSettings& settings_;
    const std::vector<Index>& fast_;
    Paths<N> paths_;
    ImpactSearch<N> search_;
    std::unordered_map<Index, int> impacts_;
    std::priority_queue<Hit> queue_;
    std::vector<Hit> moment_;

    // Of the hits that are being resolved.
    std::vector<Party> parties_;
    std::unordered_map<Index, Index> places_;  // In `parties_`, by body.
    std::vector<Patch<N>> patches_;
    std::vector<Touch> touches_;
    Strike<N> strike_;
};

}  // namespace tumble
