// Moves a capsule among the colliders round it, without touching the world.
//
// Each nearby convex gives a plane at the capsule's position. A convex lies wholly behind its plane,
// so any point in front of all the planes can be reached safely. The mover takes the one nearest to
// where it wants to be, makes the planes anew there, and repeats. That finds corners exactly, and
// leaves nothing to catch on at a seam.
#pragma once

#include "dynamics/one_way.h"
#include "geometry/time_of_impact.h"
#include "queries/queries.h"
#include "systems/character/character.h"
#include "systems/character/ground.h"

namespace tumble {

template <int N>
class CapsuleMover {
  public:
    using Hit = typename Character<N>::Hit;

    struct Touch {
        Hit hit;
        double clearance;  // Beyond the skin. m
        double room;       // The clearance, less any overlap that it need not get out of. m
        Vec<N> surface;    // The normal of the walkable face that the point is on; else the touch's own.
        bool is_walkable, is_on_ledge;
    };

    enum class Way { out, across, level, down };  // `level` is across, without ducking under a roof.

    Vec<N> position, up{};
    std::vector<Touch> touches;  // At `position`, within the last reach asked for.
    std::vector<Hit> hits;       // What has blocked it.

    CapsuleMover(const State<N>& world, const Character<N>& character, const Convex<N>& capsule)
        : world_(world), character_(character), own_(world.collider(character.collider)), capsule_(capsule) {
        position = center_of(world, character), up = up_in(world);
    }

    double feet() const { return dot(position, up) - highest(capsule_, up) - character_.skin; }
    double tolerance() const { return character_.skin / 50; }

    // Collects what lies within `reach` to the sides, and within `reach + height` above and below.
    void look_around(double reach, double height, Index ignored_body = none) {
        obstacles_.clear();
        measured_reach_ = -1;
        const Frame<N> here = frame_of(Rotation<N>::identity(), position);
        Bounds<N> box = bounds_of(capsule_, here).grown(reach + 2 * character_.skin);
        box.low.y -= height, box.high.y += height;
        triggers_near_.clear();
        colliders_near(world_, own_, box, [&](Index index, const Collider<N>& other) {
            if (other.is_trigger) return triggers_near_.push_back(index);
            if (other.body == ignored_body) return;
            const Frame<N> frame = frame_of(other.pose), back = inverse(frame);
            other.shape->pieces_in(transformed(back, box), [&](const Convex<N>& piece, Index number) {
                const Obstacle obstacle{piece, frame, back, index, number};
                if (!other.is_one_way || lands_on_platform(obstacle)) obstacles_.push_back(obstacle);
            });
        });
        std::sort(obstacles_.begin(), obstacles_.end(), [](const Obstacle& a, const Obstacle& b) {
            return std::tie(a.collider, a.piece) < std::tie(b.collider, b.piece);
        });
    }

    // Visits the triggers, of those last collected, that it is in.
    template <class Visit>
    void triggers_here(Visit visit) const {
        for (Index index : triggers_near_) {
            const Collider<N>& trigger = world_.collider(index);
            const Frame<N> in_it =
                frame_of(to_local(trigger.pose, Pose<N>{position, Rotation<N>::identity()}));
            bool is_inside = false;
            trigger.shape->pieces_in(bounds_of(capsule_, in_it), [&](const Convex<N>& piece, Index) {
                is_inside = is_inside || signed_distance<N>(piece, capsule_, in_it, {}, character_.skin).distance < 0;
            });
            if (is_inside) visit(index);
        }
    }

    void measure(double reach) {
        if (reach <= measured_reach_ && length_squared(position - measured_at_) == 0) return;
        measured_reach_ = reach, measured_at_ = position;
        touches.clear();
        const double limit = reach + character_.skin;
        for (Obstacle& o : obstacles_) {
            const Vec<N> here = o.frame.unapply(position), moved = here - o.seen_from;
            if (o.seen.distance + dot(o.seen.normal, moved) > limit) continue;  // Still behind its plane.
            if (!o.is_exact || length_squared(moved) > 0) {
                // Far enough that most of a step's measures can use it.
                const double far = max(limit, capsule_.radius / 4);
                o.seen = gap_to(o, far), o.seen_from = here, o.is_exact = o.seen.distance <= far;
            }
            if (o.seen.distance <= limit) touches.push_back(touch_of(o, o.seen));
        }
        for (const Touch& steep : touches) {
            if (steep.is_walkable || steep.is_on_ledge) continue;
            for (Touch& t : touches) {
                if ((t.is_walkable || t.is_on_ledge) && buries(steep, t))
                    t.is_walkable = t.is_on_ledge = false, t.surface = t.hit.normal;
            }
        }
    }

    // The touch that it stands on, if any. An edge counts if it is at most a step above `level`.
    const Touch* support(double level) {
        measure(character_.skin / 2);
        const Touch* best = nullptr;
        for (const Touch& t : touches) {
            const bool is_step =
                t.is_on_ledge && dot(t.hit.point, up) - level <= character_.step_offset + tolerance();
            if (t.clearance > character_.skin / 2 || !(t.is_walkable || is_step)) continue;
            if (!best || dot(t.hit.normal, up) > dot(best->hit.normal, up)) best = &t;
        }
        return best;
    }

    // Goes as near as it can to position + move.
    void slide(const Vec<N>& move, Way way) {
        const Vec<N> target = position + move;
        for (int round = 0; round < 8; ++round) {
            // A walkable slope lifts it, by at most the slope's rise.
            const double reach = 2 * length(target - position) + character_.skin;
            measure(reach);
            Vec<N> step = target - position;
            if (project(step, way) > tolerance() / 10) {
                // A narrow wedge, such as a roof that comes down to the floor.
                step = target - position;
                project(step, way == Way::across ? Way::level : way);
            }
            step = limited(step * safe_share(step), reach);
            position += step;
            const bool was_free =
                std::all_of(pushes_.begin(), pushes_.end(), [](double push) { return push == 0; });
            if (was_free) return;
            if (length(step) < tolerance() / 100) break;
        }
        for (std::size_t i = 0; i < pushes_.size(); ++i) {
            if (pushes_[i] > 1e-9 * character_.skin) hits.push_back(touches[i].hit);
        }
    }

    bool is_stuck() {
        measure(0);
        return std::any_of(touches.begin(), touches.end(),
                           [&](const Touch& t) { return t.room < -tolerance(); });
    }

    // Goes at most `reach` towards the nearest free place. If it is crushed, and there is none, it
    // stays in what has come into it rather than enter anything else. False if it cannot move.
    bool get_out(double reach) {
        measure(reach);
        Vec<N> step{};
        if (project(step, Way::out) > tolerance()) {
            std::erase_if(touches, [&](const Touch& t) { return t.clearance < -character_.skin; });
            measured_reach_ = -1;
            project(step, Way::down);
            step = step * safe_share(step);
        }
        position += limited(step, reach);
        return length(step) > tolerance();
    }

    // Goes straight along `way`, up or down, until it touches something. Returns the distance left.
    double travel(const Vec<N>& way, double distance) {
        double reach = capsule_.radius / 16;  // The ground is mostly near, and a short look is cheap.
        for (int round = 0; round < 24 && distance > 0; ++round) {
            double free = min(distance, reach);
            measure(free);
            const Touch* first = nullptr;
            for (const Touch& t : touches) {
                const double closing = -dot(t.hit.normal, way);
                if (closing > 1e-4 && t.clearance < free * closing)
                    free = max(t.clearance, 0.0) / closing, first = &t;
            }
            if (first && first->clearance < tolerance() / 100) return hits.push_back(first->hit), distance;
            position += way * free;
            distance -= free;
            reach = first ? min(reach, max(free, character_.skin)) : 4 * reach;
        }
        return distance;
    }

  private:
    struct Obstacle {
        Convex<N> convex;
        Frame<N> frame, back;
        Index collider, piece;
        Distance<N> seen{{}, -infinity, {}};  // The last measure, in its own frame.
        Vec<N> seen_from{};
        bool is_exact = false;
    };

    bool is_level(const Vec<N>& normal) const {
        return dot(normal, up) >= max(character_.min_ground_up - 1e-6, 0.05);
    }

    Touch touch_of(const Obstacle& o, const Distance<N>& found) const {
        const Collider<N>& other = world_.collider(o.collider);
        const Vec<N> normal = o.frame.rotate(found.normal), point = o.frame.apply(found.point);
        const double clearance = found.distance - character_.skin;
        Touch touch{
            {o.collider, other.id, point, normal}, clearance, clearance, normal, is_level(normal), false};
        // A dynamic body that leans on it is the solver's to move.
        if (!touch.is_walkable && clearance < 0 && world_.is_dynamic(other.body))
            touch.room = min(found.distance + capsule_.radius / 10, 0.0);
        if (dot(normal, up) <= 0.01) return touch;
        const Vec<N> face =
            o.frame.rotate(top_face_at(o.convex, found.point, o.frame.unrotate(up), tolerance()));
        touch.is_on_ledge = is_level(face);
        if (!touch.is_on_ledge) return touch;
        touch.surface = face;
        if (character_.is_grounded && dot(face, normal) < 1 - 1e-4) {
            // The round foot must not ride up an edge that is higher than a step.
            const Hit& ground = character_.ground;
            touch.is_walkable &=
                dot(ground.normal, point - ground.point) <= character_.step_offset + tolerance() ||
                clearance < -tolerance();
        }
        return touch;
    }

    // Whether an edge is only a seam in a wall or a steep slope.
    bool buries(const Touch& steep, const Touch& edge) const {
        const Vec<N> apart = edge.hit.point - steep.hit.point;
        return dot(steep.hit.normal, edge.hit.normal) > 0.9 && dot(apart, up) < -tolerance() &&
               dot(steep.hit.normal, apart) < tolerance();
    }

    bool lands_on_platform(const Obstacle& o) const {
        const Collider<N>& other = world_.collider(o.collider);
        const Distance<N> now = gap_to(o, infinity);
        const Vec<N> point = o.frame.apply(now.point), normal = o.frame.rotate(now.normal);
        const bool is_left = abs(dot(point - character_.ground.point, up)) < capsule_.radius / 2;
        if (character_.dropping_through && (other.id == character_.dropping_through || is_left)) return false;
        const double approach = max(dot(last_shift(world_, other.body, point), normal), 0.0);
        const bool is_passing = character_.rise_speed * world_.last_dt > approach;
        if (is_passing && now.distance < character_.skin - tolerance()) return false;
        return lands_on(one_way_normal(world_, other, own_), normal, now.distance + approach,
                        character_.skin / 2);
    }

    // How much of a step keeps it in front of every plane.
    double safe_share(const Vec<N>& step) const {
        double share = 1;
        for (const Touch& t : touches) {
            const double closing = -dot(t.hit.normal, step), free = max(t.clearance, 0.0);
            const double slack =
                clamp(t.clearance + tolerance() / 10, 0, tolerance() / 10) + tolerance() / 200;
            if (closing > free + slack) share = min(share, free / closing);
        }
        return share;
    }

    Distance<N> gap_to(const Obstacle& o, double limit) const {
        Frame<N> capsule_in_it = o.back;
        capsule_in_it.origin = o.frame.unapply(position);
        return signed_distance<N>(o.convex, capsule_, capsule_in_it, o.seen.normal, limit);
    }

    // Changes `step` as little as keeps it in front of every plane. Ground pushes straight up, so
    // nothing slides on it; what is too steep pushes a walker straight back, so nothing climbs it.
    // Returns how far it is still behind one.
    double project(Vec<N>& step, Way way) {
        pushes_.assign(touches.size(), 0);
        double error = 0;
        for (int sweep = 0; sweep < 64; ++sweep) {
            double changed = error = 0;
            for (std::size_t i = 0; i < touches.size(); ++i) {
                const Touch& t = touches[i];
                const Vec<N>& n = t.hit.normal;
                const double upward = dot(n, up);
                const bool is_wall =
                    abs(upward) < 0.9999 && (way == Way::level || (way == Way::across && upward > 0));
                const Vec<N> direction = t.is_walkable ? up : is_wall ? unit(n - up * upward) : n;
                const double room = (way == Way::out ? t.room : max(t.clearance, 0.0)) + dot(n, step);
                const double push = max(pushes_[i] - room / dot(n, direction), 0.0);
                step += direction * (push - pushes_[i]);
                changed = max(changed, abs(push - pushes_[i])), error = max(error, -room);
                pushes_[i] = push;
            }
            if (changed < tolerance() / 1000) break;
        }
        return error;
    }

    const State<N>& world_;
    const Character<N>& character_;
    const Collider<N>& own_;
    const Convex<N>& capsule_;
    std::vector<Obstacle> obstacles_;
    std::vector<Index> triggers_near_;
    std::vector<double> pushes_;  // By touch.
    double measured_reach_ = -1;
    Vec<N> measured_at_{};
};

}  // namespace tumble
