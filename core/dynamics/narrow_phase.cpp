#include "dynamics/narrow_phase.h"

#include "base/instantiate.h"
#include "dynamics/active_pairs.h"
#include "dynamics/contact_prediction.h"
#include "dynamics/contacts.h"
#include "dynamics/manifolds.h"
#include "dynamics/margins.h"
#include "dynamics/one_way.h"
#include "dynamics/paths.h"
#include "dynamics/siblings.h"
#include "dynamics/tracks.h"
#include "dynamics/workspace.h"

namespace tumble {
namespace {

template <int N>
class PairUpdate {
  public:
    PairUpdate(World<N>& world, Index index, int worker, double dt)
        : world_(world),
          index_(index),
          worker_(worker),
          dt_(dt),
          contact_(world.contacts[index]),
          a_(world.collider(contact_.a())),
          b_(world.collider(contact_.b())),
          body_a_(world.bodies[a_.body]),
          body_b_(world.bodies[b_.body]),
          size_(min(a_.shape->inner_radius, b_.shape->inner_radius)),
          reach_(margins_for(size_, world.space.metre)) {
        if (!contact_.a_is_dynamic) reach_.keep = reach_.margin += fling_reach(body_b_, world.space.metre);
        if (world.joints.count() > 0) reach_.keep = reach_.margin += body_a_.stroke + body_b_.stroke;
    }

    // Returns how far the bodies may move before the pair needs another look.
    double update() {
        // Contact recycling (Catto, Box3D): manifolds are kept while their bodies have barely moved.
        // Besides saving time, their fixed arms keep tall stacks steady.
        const double tolerance = min(tuning::recycling_slops * reach_.slop, tuning::recycling_share * size_);
        if (contact_.can_recycle) {
            const double moved = moved_since_cached();
            const double coming = length(body_b_.velocity - body_a_.velocity) * dt_;
            if (moved + coming < tolerance) return tolerance - moved;
        }
        const double distance = run(nullptr, 0, true);
        const std::size_t found = world_.workspace->output[worker_].collision.found.size();
        if (found == 0) return distance - reach_.margin / 2;
        if (!contact_.a_is_dynamic) world_.workspace->output[worker_].seams.push_back(index_);
        return contact_.can_recycle ? tolerance : 0;
    }

    // Looks again if the pair's points all lie under a face that b rests on in another pair: they
    // may be on the seam between two flush colliders.
    void smooth_seam() {
        constexpr int most = 8;
        SupportingFace<N> floors[most];
        int count = 0;
        supports([&](const Contact<N>& other, const Manifold<N>& floor) {
            if (&other == &contact_ || count == most) return;
            bool covers = false;
            world_.manifolds_of(contact_,
                                [&](Index own) { covers |= lies_under(world_.manifolds[own], floor); });
            if (!covers || !is_face(other, floor)) return;
            // Where four tiles meet, the buried side of one must not pass for a floor of the next.
            supports([&](const Contact<N>& third, const Manifold<N>& above) {
                covers &= !(lies_under(floor, above) && !lies_under(above, floor) && is_face(third, above));
            });
            if (!covers) return;
            const Vec<N> up = as<double>(floor.head.normal);
            floors[count++] = {inverse(a_.pose.rotation) * up,
                               level_of(floor, 0, up) + dot(up, body_b_.center - a_.pose.position)};
        });
        if (count > 0) run(floors, count, false);
    }

  private:
    // Two dynamic bodies may also lean together a little. A column then does not feel the small
    // tilts that would make soft contacts buckle.
    double moved_since_cached() const {
        using Turn = Rotation<N, float>;
        const auto turn_of_body = [](const Body<N>& body, const Turn& then) {
            return body.spin_radius > 0 ? as<float>(body.pose.rotation) * inverse(then) : Turn::identity();
        };
        const Turn a = turn_of_body(body_a_, contact_.rotation_a),
                   b = turn_of_body(body_b_, contact_.rotation_b);
        const Vec<N> offset = body_b_.center - body_a_.center;
        const float lean = chord(a, Turn::identity());
        if (contact_.a_is_dynamic && body_b_.spin_radius > 0 && lean < tuning::recycling_lean) {
            return length(offset - as<double>(a) * contact_.offset) + chord(a, b) * body_b_.spin_radius;
        }
        return length(offset - contact_.offset) + lean * body_a_.spin_radius +
               chord(b, Turn::identity()) * body_b_.spin_radius;
    }

    // How far along `up` the point meets a, from b's centre of mass. It gets there along the normal,
    // or along b's motion, or by some of each: this is the lowest of those.
    double level_of(const Manifold<N>& m, int i, const Vec<N>& up) const {
        const Vec<N> normal = as<double>(m.head.normal), motion = look_ahead();
        const double separation = m.points[i].separation, closing = -dot(normal, motion);
        double rise = -dot(up, normal);
        if (separation > 0 && closing > separation / 2) rise = min(rise, dot(up, motion) / closing);
        return dot(up, as<double>(from_padded<N>(m.points[i].arm))) + rise * separation;
    }

    // What is met steeply beyond the usual look-ahead is no bend of a track, and the sweep times it better.
    static void leave_walls(std::vector<typename ShapeCollision<N>::Found>& found, const Vec<N>& way,
                            double limit) {
        std::erase_if(found, [&](const auto& f) {
            return dot(f.travel, way) > limit && -dot(f.local.normal, way) > tuning::steepest_bend;
        });
    }

    void keep_landings(std::vector<typename ShapeCollision<N>::Found>& found, double distance) {
        const Rotation<N> into_a = inverse(a_.pose.rotation);
        const Vec<N> way = into_a * one_way_normal(world_, a_, b_),
                     last_move = into_a * (body_b_.velocity - body_a_.velocity) * dt_;
        if (distance + max(-dot(last_move, way), 0.0) < -tuning::one_way_release * reach_.slop ||
            distance > reach_.margin)
            contact_.is_dropping = false;
        std::erase_if(found, [&](const auto& f) {
            const double before =
                f.depth - dot(f.travel, f.local.normal) + max(-dot(last_move, f.local.normal), 0.0);
            const bool is_held = contact_.first_manifold != none && f.depth > -size_ / 2;
            return contact_.is_dropping || !lands_on(way, f.local.normal, is_held ? 0 : before, reach_.slop);
        });
    }

    // Calls visit(contact, manifold) for all that b has with immovable colliders.
    template <class Visit>
    void supports(Visit visit) const {
        world_.contacts_of(contact_.b(), [&](Index index) {
            const Contact<N>& contact = world_.contacts[index];
            if (contact.a_is_dynamic) return;
            world_.manifolds_of(contact, [&](Index m) { visit(contact, world_.manifolds[m]); });
        });
    }

    bool lies_under(const Manifold<N>& m, const Manifold<N>& floor) const {
        if (length_squared(m.head.normal - floor.head.normal) <= 2e-6f) return false;
        const Vec<N> up = as<double>(floor.head.normal);
        const double top = level_of(floor, 0, up) + flush(reach_.slop);
        for (int i = 0; i < m.count(); ++i) {
            if (level_of(m, i, up) > top) return false;
        }
        return true;
    }

    bool is_face(const Contact<N>& contact, const Manifold<N>& m) const {
        const Collider<N>& collider = world_.collider(contact.a());
        const Vec<N> own = inverse(collider.pose.rotation) * as<double>(m.head.normal);
        return collider.shape->has_pieces ||
               dot(collider.shape->convex.face_normal(own), own) > tuning::flush_normal;
    }

    // Whether contacts are looked for along the whole path. After a bounce the rest of that would be wrong.
    bool is_speculative() const {
        const Material &x = a_.material, &y = b_.material;
        if (max(body_a_.detection, body_b_.detection) != Detection::speculative) return false;
        // Points move straight in the solver, so a wide turn is left to the sweep. So is one that the blow of
        // another dynamic body could give.
        const auto turns_wide = [&](const Body<N>& body, const Body<N>& other) {
            if (body.spin_radius == 0) return false;
            const double impact = contact_.a_is_dynamic
                                    ? length(other.velocity - body.velocity) / (1 + body.mass / other.mass)
                                    : 0;
            return (length(body.angular_velocity) + impact / body.spin_radius) * dt_ > tuning::slight_turn;
        };
        return combine(x.bounce_rule, y.bounce_rule, x.bounciness, y.bounciness) == 0 &&
               !turns_wide(body_a_, body_b_) && !turns_wide(body_b_, body_a_);
    }

    // Whether a jointed body, such as a club, turns so far that a straight path would meet the wrong side of
    // a loose one.
    bool swings_at(const Body<N>& club, const Body<N>& ball) const {
        if (!contact_.a_is_dynamic || club.first_joint == none || ball.first_joint != none) return false;
        const bool touches =
            contact_.first_manifold != none && world_.manifolds[contact_.first_manifold].touching;
        return !touches && spin_reach(club, dt_) > size_;
    }

    Vec<N> look_ahead() const {
        const Vec<N> motion = (body_b_.velocity - body_a_.velocity) * dt_;
        const double metre = world_.space.metre, least = min(size_, tuning::look_ahead * metre);
        if (swings_at(body_a_, body_b_) || swings_at(body_b_, body_a_)) {  // The sweep follows a hinge's arc.
            const bool is_predicted = is_articulated(world_, a_.body) || is_articulated(world_, b_.body);
            return is_predicted ? motion_to_impact(world_, a_, b_, reach_.slop, dt_) : Vec<N>{};
        }
        if (length_squared(motion) <= least * least || is_speculative()) return motion;
        if (a_.body == ground) return predicted_along_track(world_, b_.body, motion);
        if (contact_.a_is_dynamic && (is_articulated(world_, a_.body) || is_articulated(world_, b_.body)))
            return motion;
        return limited(motion, look_ahead_limit(body_a_, metre) + look_ahead_limit(body_b_, metre));
    }

    // The last substep already slows for the gap that the one after it would close.
    double overrun(const Vec<N>& motion) const {
        const double path = length(body_b_.velocity - body_a_.velocity) * dt_;
        return (1 + 1.0 / world_.settings.substeps) * max(path * inverse_or_zero(length(motion)), 1.0);
    }

    double run(const SupportingFace<N>* floors, int floor_count, bool may_write) {
        WorkerOutput<N>& output = world_.workspace->output[worker_];
        const Vec<N> motion = look_ahead();
        ContactMargins reach = reach_;
        for (const Body<N>* body : {&body_a_, &body_b_}) {
            const double angular_velocity = spin_reach(*body, dt_);
            if (body->detection == Detection::speculative && is_speculative()) reach.margin += angular_velocity;
            reach.keep += angular_velocity;
        }
        reach.keep += length(motion);
        const SiblingColliders<N> siblings(world_, a_, b_);
        const double distance = output.collision.run(
            {*a_.shape, *b_.shape, frame_of(to_local(a_.pose, b_.pose)), inverse(a_.pose.rotation) * motion,
             as<double>(contact_.axis), reach, floors, floor_count, overrun(motion), siblings.if_any(),
             a_.is_one_way, false, length(body_b_.velocity - body_a_.velocity),
             tumbles(body_b_, body_b_.velocity - body_a_.velocity, body_b_.angular_velocity)});
        contact_.axis = as<float>(output.collision.axis);
        if (const double limit = a_.body == ground ? look_ahead_limit(body_b_, world_.space.metre) : infinity;
            length_squared(motion) > limit * limit && !is_speculative())
            leave_walls(output.collision.found, inverse(a_.pose.rotation) * unit(motion), limit);
        if (a_.is_one_way || b_.is_one_way) keep_landings(output.collision.found, distance);
        contact_.can_recycle = !output.collision.found.empty();
        if (!contact_.can_recycle && contact_.first_manifold == none) return distance;

        const Index first = Index(output.manifolds.size());
        for (const auto& found : output.collision.found) {
            Manifold<N> m = make_manifold(a_, b_, found, body_a_.center, body_b_.center, reach_.slop);
            // The normal of a curved surface holds only at the moment of impact, which the bounce pass finds.
            if (a_.shape->convex.radius > 0 && length(motion) > size_ && length_squared(found.travel) > 0)
                m.kind |= kind::bouncing;
            contact_.can_recycle &= length_squared(found.travel) == 0;
            output.manifolds.push_back(m);
        }
        contact_.offset = body_b_.center - body_a_.center;
        contact_.rotation_a = as<float>(body_a_.pose.rotation);
        contact_.rotation_b = as<float>(body_b_.pose.rotation);

        Manifold<N>* fresh = output.manifolds.data() + first;
        const Index count = Index(output.manifolds.size()) - first;
        Index old_count = 0;
        world_.manifolds_of(contact_,
                            [&](Index old) { inherit(world_.manifolds[old], fresh, count), ++old_count; });
        if (may_write && old_count == count) {
            world_.manifolds_of(contact_, [&](Index old) {
                output.graph_changed |= overwrite_manifold(world_, world_.manifolds[old], *fresh++);
            });
            output.manifolds.resize(first);
        } else {
            output.manifold_updates.push_back({index_, Index(worker_), first, count});
        }
        return distance;
    }

    World<N>& world_;
    Index index_;
    int worker_;
    double dt_;
    Contact<N>& contact_;
    const Collider<N>&a_, &b_;
    const Body<N>&body_a_, &body_b_;
    double size_;
    ContactMargins reach_;
};

template <int N>
void apply_manifold_updates(World<N>& world, const TaskGroup& tasks) {
    for (const ManifoldUpdate& r : world.workspace->gather(&WorkerOutput<N>::manifold_updates)) {
        set_manifolds(world, r.contact, world.workspace->output[r.worker].manifolds.data() + r.first, r.count);
    }
    for (int worker = 0; worker < tasks.size(); ++worker) {
        LargeVector<Manifold<N>>& waiting = world.workspace->output[worker].manifolds;
        if (waiting.size() > 16384)
            waiting = {};  // A burst, such as a first step's, that will not come again.
        waiting.resize(0);
        world.graph.changed |= std::exchange(world.workspace->output[worker].graph_changed, false);
    }
}

}  // namespace

template <int N>
void collide(World<N>& world, TaskGroup& tasks, double dt) {
    if (world.active_pairs[0].empty()) return;
    visit_active_pairs(world, tasks, false, [&](const ActivePair& w, int worker) {
        return PairUpdate<N>(world, w.contact, worker, dt).update();
    });
    apply_manifold_updates(world, tasks);

    std::vector<Index>& seams = world.workspace->gathered.seams;
    world.workspace->output.drain(&WorkerOutput<N>::seams, seams);
    tasks.for_ranges(seams.size(), 64, [&](Index begin, Index end, int worker) {
        for (Index i = begin; i < end; ++i) {
            const Index body = world.collider(world.contacts[seams[i]].b()).body;
            if (world.graph.immovable_constraints(body) > 1)
                PairUpdate<N>(world, seams[i], worker, dt).smooth_seam();
        }
    });
    apply_manifold_updates(world, tasks);
}

TUMBLE_INSTANTIATE(collide);

}  // namespace tumble
