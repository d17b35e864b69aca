// Moves a capsule among the colliders round it, without touching the world.
//
// Each nearby convex gives a plane at the capsule's position. A convex lies wholly behind its plane,
// so any point in front of all the planes can be reached safely. The mover takes the one nearest to
// where it wants to be, makes the planes anew there, and repeats. That finds corners exactly, and
// leaves nothing to catch on at a seam.
#pragma once

#include "kits/footing.h"

namespace tumble {

template <int N>
Vec<N> center_of(const State<N>& world, const Character<N>& character) {
    const Collider<N>& own = world.collider(character.collider);
    return world.bodies[own.body].pose * own.local.position;
}

template <int N>
class Mover {
  public:
    using Hit = typename Character<N>::Hit;

    struct Touch {
        Hit hit;
        double clearance;  // Beyond the skin. m
        Vec<N> surface;    // The normal of the walkable face that the point is on; else the touch's own.
        bool is_walkable, is_on_ledge;
    };

    enum class Way { out, across, down };

    Vec<N> position, up{};
    std::vector<Touch> touches;  // At `position`, within the last reach asked for.
    std::vector<Hit> hits;       // What has blocked it.

    Mover(const State<N>& world, const Character<N>& character, const Convex<N>& capsule)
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
            if (other.body == ignored_body || other.id == character_.dropping_through) return;
            const Frame<N> frame = frame_of(other.pose), back = inverse(frame);
            other.shape->pieces_in(transformed(back, box), [&](const Convex<N>& piece, Index number) {
                const Obstacle obstacle{piece, frame, back, index, number};
                if (other.is_one_way) {
                    const Gap<N> now = gap_to(obstacle, infinity);
                    const Vec<N> way = one_way_normal(world_, other, own_);
                    if (!lands_on(way, frame.rotate(now.normal), now.distance, character_.skin / 2)) return;
                }
                obstacles_.push_back(obstacle);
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
                is_inside = is_inside || gap<N>(piece, capsule_, in_it, {}, character_.skin).distance < 0;
            });
            if (is_inside) visit(index);
        }
    }

    void measure(double reach) {
        if (reach <= measured_reach_ && length_squared(position - measured_at_) == 0) return;
        measured_reach_ = reach, measured_at_ = position;
        touches.clear();
        for (const Obstacle& o : obstacles_) {
            const Gap<N> found = gap_to(o, reach + character_.skin);
            if (found.distance > reach + character_.skin) continue;
            const Vec<N> normal = o.frame.rotate(found.normal);
            Touch touch{{o.collider, world_.collider(o.collider).id, o.frame.apply(found.point), normal},
                        found.distance - character_.skin,
                        normal,
                        is_level(normal),
                        false};
            if (dot(normal, up) > 0.01) {
                const Vec<N> face =
                    o.frame.rotate(top_face_at(o.convex, found.point, o.frame.unrotate(up), tolerance()));
                touch.is_on_ledge = is_level(face);
                if (touch.is_on_ledge) touch.surface = face;
            }
            touches.push_back(touch);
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
            if (!t.is_walkable && is_buried(t)) continue;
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
            const double error = project(step, way);
            if (way != Way::out && error > character_.skin / 2) break;  // Wedged: stay where it is safe.
            if (way != Way::out) step = limited(step, reach);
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

    // Goes straight along `way`, up or down, until it touches something. Returns the distance left.
    double travel(const Vec<N>& way, double distance) {
        for (int round = 0; round < 16 && distance > 0; ++round) {
            measure(distance);
            double free = distance;
            const Touch* first = nullptr;
            for (const Touch& t : touches) {
                const double closing = -dot(t.hit.normal, way);
                if (closing > 1e-4 && t.clearance < free * closing)
                    free = max(t.clearance, 0.0) / closing, first = &t;
            }
            if (first && first->clearance < tolerance() / 100) return hits.push_back(first->hit), distance;
            position += way * free;
            distance -= free;
        }
        return distance;
    }

  private:
    struct Obstacle {
        Convex<N> convex;
        Frame<N> frame, back;
        Index collider, piece;
    };

    bool is_level(const Vec<N>& normal) const {
        return dot(normal, up) >= max(character_.min_ground_up - 1e-6, 0.05);
    }

    // Whether a ledge is only a seam in a wall or a steep slope.
    bool is_buried(const Touch& ledge) const {
        return std::any_of(touches.begin(), touches.end(), [&](const Touch& t) {
            return !t.is_walkable && dot(t.hit.point - ledge.hit.point, up) > tolerance() &&
                   dot(t.hit.normal, ledge.hit.normal) > 0.9 &&
                   dot(t.hit.normal, ledge.hit.point - t.hit.point) < tolerance();
        });
    }

    Gap<N> gap_to(const Obstacle& o, double limit) const {
        Frame<N> capsule_in_it = o.back;
        capsule_in_it.origin = o.frame.unapply(position);
        return gap<N>(o.convex, capsule_, capsule_in_it, {}, limit);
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
                const Vec<N> direction = t.is_walkable                      ? up
                                         : way == Way::across && upward > 0 ? unit(n - up * upward)
                                                                            : n;
                const double room = (way == Way::out ? t.clearance : max(t.clearance, 0.0)) + dot(n, step);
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
