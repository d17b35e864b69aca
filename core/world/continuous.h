// Continuous collision: after the solve, fast bodies retrace their paths.
//
// Impacts are taken in order of time. Both bodies go back to the moment of impact, exchange an
// impulse, and carry on along new paths for the rest of the step, so no time is lost. A body that
// has had its most impacts waits where the last one left it, which bounds the work in a wedge.
#pragma once

#include <queue>
#include <unordered_map>

#include "continuous/strike.h"
#include "continuous/sweep.h"
#include "world/collide.h"
#include "world/motion.h"

namespace tumble {

template <int N>
class Continuous {
  public:
    // Pairs of a trigger and something that may have passed right through it.
    std::vector<std::uint64_t> crossings;

    Continuous(World<N>& world, const SolverSettings& settings) : world_(world), settings_(settings) {}

    void run(Team& team, const std::vector<Index>& fast) {
        world_.space.broad_phase.update();
        // Two fast bodies can cross where neither ends up, so they need a tree of their paths.
        has_paths_ =
            std::any_of(fast.begin(), fast.end(), [&](Index body) { return meets_fast_bodies(body); });
        for (Index body : fast) add_path(body);
        paths_.update();
        std::vector<Hit> hits(fast.size());
        team.for_ranges(fast.size(), 8, [&](Index begin, Index end, int worker) {
            for (Index i = begin; i < end; ++i) {
                const Meter meter = Meter::of_sweep(world_, fast[i], worker);
                hits[i] = first_hit(fast[i]);
            }
        });
        for (const Hit& hit : hits) enqueue(hit);
        while (!queue_.empty()) {
            const Hit hit = queue_.top();
            queue_.pop();
            if (hit.mover_version != version(hit.mover)) continue;  // It has been swept again since.
            if (hit.other_version == version(hit.other)) {
                resolve(hit);
            } else {
                enqueue(first_hit(hit.mover));
            }
        }
        for (Index body : fast) note_crossings(body, 1);
        sort_unique(crossings);
    }

  private:
    struct Hit {
        Impact<N> impact;
        Index a = none, b = none;  // Colliders, in the order of the impact.
        Index mover = none, other = none;
        Index mover_version = 0, other_version = 0;

        bool operator<(const Hit& x) const {
            return std::tie(x.impact.time, x.a, x.b, x.mover) < std::tie(impact.time, a, b, mover);
        }
    };

    struct Deflected {
        Sweep<N> sweep;
        Vec<N> acceleration;
        Index version = 0;
    };

    Index version(Index body) const {
        const auto found = deflected_.find(body);
        return found == deflected_.end() ? 0 : found->second.version;
    }

    Sweep<N> sweep_of(Index index) const {
        if (const auto found = deflected_.find(index); found != deflected_.end()) return found->second.sweep;
        const Body<N>& body = world_.bodies[index];
        const Vec<N> start = body.previous * body.local_center;
        return {0,
                start,
                body.previous.rotation,
                body.center - start,
                as<double>(body.turn),
                body.local_center,
                body.spin_radius};
    }

    static bool sweeps_bodies(Detection mode) {
        return mode == Detection::continuous_dynamic || mode == Detection::speculative;
    }

    bool meets_fast_bodies(Index index) const {
        const Body<N>& body = world_.bodies[index];
        bool meets = body.is_kinematic || sweeps_bodies(body.detection);
        world_.colliders_of(index, [&](Index c) { meets |= world_.collider(c).is_trigger; });
        return meets;
    }

    bool is_swept(Index a, Index b) const {
        const Detection x = world_.bodies[a].detection, y = world_.bodies[b].detection;
        if (!world_.is_dynamic(a)) return y != Detection::discrete;
        if (!world_.is_dynamic(b)) return x != Detection::discrete;
        return sweeps_bodies(x) || sweeps_bodies(y);
    }

    FloatBounds<N> path_bounds(const Collider<N>& collider, const Sweep<N>& sweep) const {
        return round_out(swept_bounds(*collider.shape, frame_of(sweep.at(sweep.start) * collider.local),
                                      frame_of(sweep.at(1) * collider.local),
                                      bulge_of(sweep.angle(), sweep.spin_radius)));
    }

    void add_path(Index body) {
        if (!has_paths_) return;
        const Sweep<N> sweep = sweep_of(body);
        world_.colliders_of(body, [&](Index c) { paths_.set(c, path_bounds(world_.collider(c), sweep)); });
    }

    // Calls visit(a, b, impact) for the colliders that the body's path meets before `end`.
    template <class Visit>
    void trace(Index body, bool triggers, const double& end, Visit visit) const {
        const bool meets_fast = has_paths_ && meets_fast_bodies(body);
        if (world_.bodies[body].was_clear && !meets_fast && version(body) == 0) return;
        const Sweep<N> own = sweep_of(body);
        const auto& broad = world_.space.broad_phase;
        world_.colliders_of(body, [&](Index mine) {
            const Collider<N>& x = world_.collider(mine);
            if (!x.enabled || (x.is_trigger && !triggers)) return;
            const auto consider = [&](Index theirs) {
                const Collider<N>& y = world_.collider(theirs);
                if ((x.is_trigger || y.is_trigger) != triggers) return;
                if (!(triggers || is_swept(body, y.body)) || !may_meet(world_, x, y)) return;
                // The solver has met this pair, and stopping a jointed body alone would open its joints.
                // On a mesh that holds only as far as the body was expected to go.
                const Body<N>& mover = world_.bodies[body];
                const bool is_foreseen =
                    !y.shape->has_pieces ||
                    length(own.move) <
                        length(as<double>(mover.previous_velocity)) * settings_.dt + x.shape->inner_radius;
                if (!triggers && mover.first_joint != none && is_foreseen) {
                    const Index contact = find_contact(world_, mine, theirs);
                    if (contact != none && world_.contacts[contact].first_manifold != none) return;
                }
                const Sweep<N> other = sweep_of(y.body);
                const double size =
                    min(min(x.shape->inner_radius, y.shape->inner_radius), 1e3 * world_.space.metre);
                // It takes a thinner shape than a wall to be missed; the solver copes with the rest.
                const double thinnest = triggers || y.body != ground ? size : x.shape->inner_radius;
                if (length(own.move - other.move) + own.spin_travel() + other.spin_travel() <
                    tuning::fast_share * thinnest)
                    return;
                // The search is quickest from the flat or turning one's point of view.
                const auto rank = [](const Collider<N>& c, const Sweep<N>& s) {
                    return std::tuple(!c.shape->is_solid, c.shape->has_pieces, c.body == ground,
                                      s.spin_travel());
                };
                const bool mine_first = rank(x, own) > rank(y, other);
                const Swept<N> p{*x.shape, x.local, own}, q{*y.shape, y.local, other};
                const double begin = max(own.start, other.start);
                double sink =
                    (triggers ? tuning::trigger_depth_share : 1) *
                    min(tuning::impact_depth_share * thinnest, tuning::contact_margin * world_.space.metre);
                if (!triggers && mover.first_joint != none) {  // It is stopped only if it would pass through.
                    sink = tuning::jointed_depth_share *
                           (thinnest +
                            (y.shape->has_pieces
                                 ? 0
                                 : min(y.shape->inner_radius, tuning::jointed_depth * world_.space.metre)));
                }
                if (begin >= 1) return;
                const Collider<N>&a = mine_first ? x : y, &b = mine_first ? y : x;
                const Vec<N> way =
                    triggers ? Vec<N>{} : inverse(a.pose.rotation) * one_way_normal(world_, a, b);
                if (const Index contact = length_squared(way) > 0 ? find_contact(world_, mine, theirs) : none;
                    contact != none && world_.contacts[contact].is_dropping) {
                    return;
                }
                const auto admits = [&](const Vec<N>& normal, double before) {
                    return lands_on(way, normal, before, reach_for(size, world_.space.metre).slop);
                };
                const Impact<N> impact =
                    first_impact(mine_first ? p : q, mine_first ? q : p, begin, 1, sink, admits);
                if (impact.time <= end) visit(mine_first ? mine : theirs, mine_first ? theirs : mine, impact);
            };
            const FloatBounds<N> box = path_bounds(x, own);
            broad.overlapping(broad.both, mine, box, [&](Index theirs) {
                if (!meets_fast || !paths_.has(theirs)) consider(theirs);
            });
            if (meets_fast) paths_.overlapping(box, consider);
        });
    }

    Hit first_hit(Index body) const {
        Hit first;
        trace(body, false, 1, [&](Index a, Index b, const Impact<N>& impact) {
            const Index other = world_.collider(world_.collider(a).body == body ? b : a).body;
            if (const Hit hit{impact, a, b, body, other, version(body), version(other)}; first < hit)
                first = hit;
        });
        return first;
    }

    void enqueue(const Hit& hit) {
        if (hit.mover != none) queue_.push(hit);
    }

    void note_crossings(Index body, double end) {
        if (world_.trigger_count == 0) return;
        trace(body, true, end, [&](Index a, Index b, const Impact<N>&) {
            const Index contact = find_contact(world_, a, b);
            if (contact == none || !world_.contacts[contact].is_reported) crossings.push_back(pair_key(a, b));
        });
    }

    // The body's acceleration over the step if it was in free flight; its velocity at an earlier
    // moment follows from it. After a contact only the final velocity is known.
    Vec<N> acceleration_of(Index index) const {
        if (const auto found = deflected_.find(index); found != deflected_.end())
            return found->second.acceleration;
        const Body<N>& body = world_.bodies[index];
        const Vec<N> gained = (body.velocity - as<double>(body.previous_velocity)) / settings_.dt;
        const double weight = length(world_.settings.gravity * body.gravity_scale);
        return world_.is_dynamic(index) && length(gained) < tuning::free_flight * weight ? gained : Vec<N>{};
    }

    void resolve(const Hit& hit) {
        const double time = hit.impact.time, rest = (1 - time) * settings_.dt;
        const Collider<N>&a = world_.collider(hit.a), &b = world_.collider(hit.b);
        const Index bodies[2] = {a.body, b.body};
        const Sweep<N> sweeps[2] = {sweep_of(a.body), sweep_of(b.body)};
        const Pose<N> pose_a = sweeps[0].at(time) * a.local;
        const Frame<N> b_in_a = frame_of(to_local(pose_a, sweeps[1].at(time) * b.local));
        const double slop =
            reach_for(min(a.shape->inner_radius, b.shape->inner_radius), world_.space.metre).slop;
        Patch<N> patch;
        touch(a.shape->piece(hit.impact.piece_a), b.shape->piece(hit.impact.piece_b), b_in_a,
              hit.impact.normal, {slop, infinity, slop}, patch);
        if (a.shape->has_pieces ||
            b.shape->has_pieces) {  // A flat landing across several pieces is one impact.
            Collision<N>& collision = world_.gathered.collision;
            collision.run({*a.shape, *b.shape, b_in_a, {}, {}, {slop, slop, slop}});
            for (const auto& found : collision.found) {
                if (dot(found.patch.normal, patch.normal) > tuning::facing_face) patch = found.patch;
            }
        }
        const Manifold<N> manifold =
            make_manifold(a, b, pose_a, patch, sweeps[0].center_at(time), sweeps[1].center_at(time), slop);

        Motion<N> velocity[2]{};
        InverseMass<N> inverse_mass[2]{};
        for (int i = 0; i < 2; ++i) {
            const Body<N>& body = world_.bodies[bodies[i]];
            velocity[i].linear = as<float>(body.velocity - acceleration_of(bodies[i]) * rest);
            velocity[i].angular = as<float>(body.spin);
            inverse_mass[i].linear = body.inverse_mass;
            inverse_mass[i].angular =
                turned_tensor(as<float>(sweeps[i].at(time, true).rotation), body.inverse_inertia);
        }
        const Vec<N, float> arm = from_padded<N>(manifold.points[0].arm);
        const Vec<N, float> approach = velocity[0].linear +
                                       cross(velocity[0].angular, arm + manifold.head.offset) -
                                       velocity[1].linear - cross(velocity[1].angular, arm);
        if (patch.count > 0) {
            const Vec<N, float> impulse = strike(manifold, velocity, inverse_mass, settings_.substep());
            report_impact(hit, pose_a, patch, as<double>(approach), as<double>(impulse));
        }

        const bool is_last = ++impacts_[hit.mover] >= tuning::most_impacts;
        for (int i = 0; i < 2; ++i) {
            if (!world_.is_dynamic(bodies[i])) continue;
            note_crossings(bodies[i], time);
            deflect(bodies[i], sweeps[i], time, velocity[i], is_last && bodies[i] == hit.mover);
        }
        paths_.update();
        world_.space.broad_phase.update();
        for (Index body : bodies) {
            // A kinematic mover goes on to its next victim; each of those has its own count.
            if (body == hit.mover && !world_.is_dynamic(body)) impacts_[body] = 0, ++impacts_[hit.other];
            const bool is_spent = impacts_[body] >= tuning::most_impacts ||
                                  (!world_.is_dynamic(body) && impacts_[hit.other] >= tuning::most_impacts);
            if (!is_spent && (body == hit.mover || world_.is_dynamic(body))) enqueue(first_hit(body));
        }
    }

    void deflect(Index index, const Sweep<N>& old, double time, const Motion<N>& after, bool waits) {
        Body<N>& body = world_.bodies[index];
        const double dt = settings_.dt, rest = (1 - time) * dt;
        const Vec<N> acceleration = waits ? Vec<N>{} : acceleration_of(index),
                     velocity = as<double>(after.linear);
        wake(world_, index);
        body.velocity = velocity + acceleration * rest;
        body.spin = limited(as<double>(after.angular), body.max_spin);
        Deflected& path = deflected_[index];
        path.sweep = {time,
                      old.center_at(time),
                      unit(old.at(time, true).rotation),
                      {},
                      {},
                      body.local_center,
                      body.spin_radius};
        if (!waits)
            path.sweep.move = (velocity + acceleration * (rest / 2)) * dt, path.sweep.turn = body.spin * dt;
        path.acceleration = acceleration;
        ++path.version;
        body.place(path.sweep.at(1, true));
        follow_body(world_, index, dt);
        add_path(index);
        world_.colliders_of(index, [&](Index c) {
            world_.contacts_of(c, [&](Index contact) { forget_geometry(world_, contact); });
        });
    }

    void report_impact(const Hit& hit, const Pose<N>& pose_a, const Patch<N>& patch, const Vec<N>& approach,
                       const Vec<N>& impulse) {
        Index index = find_contact(world_, hit.a, hit.b);
        if (index == none) index = add_contact(world_, hit.a, hit.b);
        world_.unsettled.push_back(index);
        const double side = world_.contacts[index].a() == hit.a ? 1 : -1;
        Strikes<N>& strikes = world_.strikes[index];
        if (strikes.points.empty()) strikes.approach = approach * side;
        strikes.impulse += impulse * side;
        for (int i = 0; i < patch.count; ++i) {
            strikes.points.push_back({pose_a * patch.points[i].on_a, pose_a.rotation * patch.normal * side,
                                      patch.points[i].separation});
        }
    }

    World<N>& world_;
    const SolverSettings& settings_;
    bool has_paths_ = false;
    Tree<N> paths_;  // By collider.
    std::unordered_map<Index, Deflected> deflected_;
    std::unordered_map<Index, int> impacts_;
    std::priority_queue<Hit> queue_;
};

}  // namespace tumble
