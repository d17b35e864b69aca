#include "dynamics/narrow_phase.h"

#include "base/instantiate.h"
#include "dynamics/active_pairs.h"
#include "dynamics/collider_moves.h"
#include "dynamics/contact_prediction.h"
#include "dynamics/contacts.h"
#include "dynamics/dropping.h"
#include "dynamics/manifolds.h"
#include "dynamics/margins.h"
#include "dynamics/one_way.h"
#include "dynamics/paths.h"
#include "dynamics/pre_solve.h"
#include "dynamics/siblings.h"
#include "dynamics/tracks.h"
#include "dynamics/workspace.h"

namespace tumble {
namespace {

// The narrow phase of one pair.
template <int N>
class PairUpdate {
  public:
    PairUpdate(World<N>& world, Index index, int worker, double dt)
        : world_(world),
          index_(index),
          worker_(worker),
          output_(world.workspace->output[worker]),
          dt_(dt),
          contact_(world.contacts[index]),
          a_(world.collider(contact_.a())),
          b_(world.collider(contact_.b())),
          body_a_(world.bodies[a_.body]),
          body_b_(world.bodies[b_.body]),
          size_(min(a_.shape->inner_radius, b_.shape->inner_radius)),
          margins_(margins_for(size_, world.space.metre)) {
        if (!contact_.a_is_dynamic)
            margins_.keep = margins_.margin += joint_margin(body_b_, world.space.metre);
        // Most worlds have nothing that gives a stroke, and need not fetch it.
        if (world.joints.count() > 0 || world.systems.begin() != world.systems.end())
            margins_.keep = margins_.margin += body_a_.stroke + body_b_.stroke;
        if (!world.collider_moves.empty()) {
            const double of_b = contact_.a_is_dynamic ? travel_on_body(world, contact_.b()) : 0;
            margins_.keep = margins_.margin += travel_on_body(world, contact_.a()) + of_b;
        }
    }

    // Returns how far the bodies may move before the pair needs another update. m
    double update() {
        // Contact recycling (Catto, Box3D): manifolds are kept while their bodies have barely moved.
        // Besides saving time, their fixed arms keep tall stacks steady.
        // A body that stands alone is in no stack, and near tipping it needs its true arms.
        const bool is_alone = !contact_.a_is_dynamic && body_b_.rotation_radius > 0 &&
                              body_b_.first_joint == none && world_.graph.is_alone(b_.body);
        const double tolerance =
            min(tuning::recycling_slops * margins_.slop, tuning::recycling_share * size_) *
            (is_alone ? tuning::lone_recycling : 1);
        if (wants_pre_solve(world_, a_, b_)) output_.pre_solves.push_back(index_);
        if (contact_.can_recycle) {
            const double moved = moved_since_cached();
            const double coming = length(body_b_.velocity - body_a_.velocity) * dt_;
            if (moved + coming < tolerance) return tolerance - moved;
        }
        const double distance = run(nullptr, 0, true);
        if (output_.collision.found.empty()) return distance - margins_.margin / 2;
        if (!contact_.a_is_dynamic) output_.seams.push_back(index_);
        return contact_.can_recycle ? tolerance : 0;
    }

    // Collides the pair again if all its points lie under a face that b rests on in another pair, because
    // they may be on an internal edge between two flush colliders.
    void smooth_seam() {
        constexpr int most = 8;
        SupportingFace<N> faces[most];
        int count = 0;
        supports([&](const Contact<N>& other, const Manifold<N>& face) {
            if (&other == &contact_ || count == most) return;
            bool covers = false;
            world_.manifolds_of(contact_,
                                [&](Index own) { covers |= lies_under(world_.manifolds[own], face); });
            if (!covers || !is_face(other, face)) return;
            // Where four tiles meet, the hidden side of one must not count as a supporting face for the next.
            supports([&](const Contact<N>& third, const Manifold<N>& above) {
                covers &= !(lies_under(face, above) && !lies_under(above, face) && is_face(third, above));
            });
            if (!covers) return;
            const Vec<N> up = as<double>(face.head.normal);
            faces[count++] = {inverse(a_.pose.rotation) * up,
                              level_of(face, 0, up) + dot(up, body_b_.center - a_.pose.position)};
        });
        if (count > 0) run(faces, count, false);
    }

  private:
    // The relative motion since the manifolds were made, in metres. Two dynamic bodies may also lean together
    // a little, so that a column does not feel the small tilts that would make soft contacts buckle.
    double moved_since_cached() const {
        using Turn = Rotation<N, float>;
        const auto turn_of_body = [](const Body<N>& body, const Turn& then) {
            return body.rotation_radius > 0 ? as<float>(body.pose.rotation) * inverse(then)
                                            : Turn::identity();
        };
        const Turn a = turn_of_body(body_a_, contact_.rotation_a),
                   b = turn_of_body(body_b_, contact_.rotation_b);
        const Vec<N> offset = body_b_.center - body_a_.center;
        const float lean = chord(a, Turn::identity());
        if (contact_.a_is_dynamic && body_b_.rotation_radius > 0 && lean < tuning::recycling_lean) {
            return length(offset - as<double>(a) * contact_.offset) + chord(a, b) * body_b_.rotation_radius;
        }
        return length(offset - contact_.offset) + lean * body_a_.rotation_radius +
               chord(b, Turn::identity()) * body_b_.rotation_radius;
    }

    // The height along `up`, from b's centre of mass, at which the point will meet a. It may close along the
    // normal, along b's motion, or by some of each; this is the lowest of those heights.
    double level_of(const Manifold<N>& m, int i, const Vec<N>& up) const {
        const Vec<N> normal = as<double>(m.head.normal), motion = look_ahead();
        const double separation = m.points[i].separation, closing = -dot(normal, motion);
        double rise = -dot(up, normal);
        if (separation > 0 && closing > separation / 2) rise = min(rise, dot(up, motion) / closing);
        return dot(up, as<double>(from_padded<N>(m.points[i].arm))) + rise * separation;
    }

    // Drops what is hit steeply beyond the usual look-ahead. That is a wall and not a bend in a track, and
    // continuous collision times its impact better.
    static void drop_walls(std::vector<typename ShapeCollision<N>::Found>& found, const Vec<N>& way,
                           double limit) {
        std::erase_if(found, [&](const auto& f) {
            return dot(f.travel, way) > limit && -dot(f.local.normal, way) > tuning::steepest_bend;
        });
    }

    // Keeps only the manifolds that a one-way platform should hold.
    void keep_landings(std::vector<typename ShapeCollision<N>::Found>& found, double distance) {
        const Rotation<N> into_a = inverse(a_.pose.rotation);
        const Vec<N> way = into_a * one_way_normal(world_, a_, b_);
        const Vec<N> last_move = into_a * (body_b_.velocity - body_a_.velocity) * dt_;
        if (distance + max(-dot(last_move, way), 0.0) < -tuning::one_way_release * margins_.slop ||
            (contact_.is_dropping && distance > margins_.margin && !is_level_with_tile(world_, contact_)))
            contact_.is_dropping = false;
        if (!found.empty() && passes_as_group(world_, a_, b_, margins_.slop)) found.clear();
        std::erase_if(found, [&](const auto& f) {
            const double before =
                f.depth - dot(f.travel, f.local.normal) + max(-dot(last_move, f.local.normal), 0.0);
            const bool is_held = contact_.first_manifold != none && f.depth > -size_ / 2;
            return contact_.is_dropping ||
                   !lands_on(a_, b_, way, f.local.normal, is_held ? 0 : before, margins_.slop);
        });
    }

    // Calls visit(contact, manifold) for b's manifolds with immovable colliders.
    template <class Visit>
    void supports(Visit visit) const {
        world_.contacts_of(contact_.b(), [&](Index index) {
            const Contact<N>& contact = world_.contacts[index];
            if (contact.a_is_dynamic) return;
            world_.manifolds_of(contact, [&](Index m) { visit(contact, world_.manifolds[m]); });
        });
    }

    bool lies_under(const Manifold<N>& m, const Manifold<N>& face) const {
        if (length_squared(m.head.normal - face.head.normal) <= 2e-6f) return false;
        const Vec<N> up = as<double>(face.head.normal);
        const double top = level_of(face, 0, up) + flush(margins_.slop);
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

    // Whether speculative contacts cover the whole path. They cannot for a bouncy pair, whose path changes at
    // the bounce.
    bool is_speculative() const {
        const Material &x = a_.material, &y = b_.material;
        if (max(body_a_.detection, body_b_.detection) != Detection::speculative) return false;
        // Contact points move in straight lines in the solver, so a wide turn is left to continuous
        // collision. So is a turn that an impact with the other dynamic body could cause.
        const auto turns_wide = [&](const Body<N>& body, const Body<N>& other) {
            if (body.rotation_radius == 0) return false;
            const double impact = contact_.a_is_dynamic
                                      ? length(other.velocity - body.velocity) / (1 + body.mass / other.mass)
                                      : 0;
            return (length(body.angular_velocity) + impact / body.rotation_radius) * dt_ >
                   tuning::slight_turn;
        };
        return combine(x.bounce_rule, y.bounce_rule, x.bounciness, y.bounciness) == 0 &&
               !turns_wide(body_a_, body_b_) && !turns_wide(body_b_, body_a_);
    }

    // Whether a jointed body, such as a club, turns so far that a straight path would hit the wrong side of a
    // free one.
    bool swings_at(const Body<N>& club, const Body<N>& ball) const {
        if (!contact_.a_is_dynamic || club.first_joint == none || ball.first_joint != none) return false;
        const bool touches =
            contact_.first_manifold != none && world_.manifolds[contact_.first_manifold].touching;
        return !touches && rotation_margin(club, dt_) + bend_margin(club, dt_) > size_;
    }

    // Whether b swings wide on a pivot, past a static collider that it does not touch. A manifold's plane has
    // no end, and would stop it in mid-air. `travel` bounds the motion of its surface, in m.
    bool is_passed_by(double travel) const {
        if (a_.body != ground || body_b_.first_joint == none || body_b_.rotation_radius == 0) return false;
        return body_b_.stroke + rotation_margin(body_b_, dt_) >
                   tuning::slight_turn * body_b_.rotation_radius &&
               swings_clear(world_, a_, b_, travel, margins_.slop);
    }

    // The motion of b, relative to a, along which speculative contacts are looked for.
    Vec<N> look_ahead() const {
        // The pieces of a turning surface, such as a drum, come with a body that it carries.
        const Vec<N> of_a = a_.shape->has_pieces ? body_a_.velocity_at(body_b_.center) : body_a_.velocity;
        const Vec<N> motion = (body_b_.velocity - of_a) * dt_;
        const double metre = world_.space.metre, least = min(size_, tuning::look_ahead * metre);
        if (swings_at(body_a_, body_b_) || swings_at(body_b_, body_a_))
            return motion_to_impact(world_, a_, b_, margins_.slop, dt_ * tuning::swing_overrun);
        if (length_squared(motion) <= least * least || is_speculative()) return motion;
        if (a_.body == ground) return predicted_along_track(world_, b_.body, motion);
        if (contact_.a_is_dynamic && (is_articulated(world_, a_.body) || is_articulated(world_, b_.body)))
            return motion;
        return limited(motion, look_ahead_limit(body_a_, metre) + look_ahead_limit(body_b_, metre));
    }

    // How many times `motion` the solver will hold b to a manifold's plane for. The last substep already
    // brakes for a gap that the one after it would close.
    double overrun(const Vec<N>& motion) const {
        const double path = length(body_b_.velocity - body_a_.velocity) * dt_;
        return (1 + 1.0 / world_.settings.substeps) * max(path * inverse_or_zero(length(motion)), 1.0);
    }

    // Computes the manifolds, and returns a lower bound on the distance. With `may_write`, they replace the
    // old ones in place if their number is the same; otherwise they are queued.
    double run(const SupportingFace<N>* faces, int face_count, bool may_write) {
        const Vec<N> motion = look_ahead();
        ContactMargins margins = margins_;
        for (const Body<N>* body : {&body_a_, &body_b_}) {
            const double rotation = rotation_margin(*body, dt_);
            if (body->detection == Detection::speculative && is_speculative()) margins.margin += rotation;
            margins.keep += rotation;
        }
        margins.keep += length(motion);
        const SiblingColliders<N> siblings(world_, a_, b_);
        const Vec<N, float> last_normal = contact_.first_manifold == none
                                              ? Vec<N, float>{}
                                              : world_.manifolds[contact_.first_manifold].head.normal;
        const double distance = output_.collision.run(
            {*a_.shape, *b_.shape, frame_of(to_local(a_.pose, b_.pose)), inverse(a_.pose.rotation) * motion,
             as<double>(contact_.axis), margins, faces, face_count, overrun(motion), siblings.if_any(),
             a_.is_one_way, false, length(body_b_.velocity - body_a_.velocity),
             tumbles_over(world_, body_b_, body_b_.velocity - body_a_.velocity, last_normal),
             a_.is_one_sided});
        contact_.axis = as<float>(output_.collision.axis);
        if (const double limit = a_.body == ground ? look_ahead_limit(body_b_, world_.space.metre) : infinity;
            length_squared(motion) > limit * limit && !is_speculative())
            drop_walls(output_.collision.found, inverse(a_.pose.rotation) * unit(motion), limit);
        if (!output_.collision.found.empty() && is_passed_by(margins.keep)) output_.collision.found.clear();
        if (a_.is_one_way || b_.is_one_way) keep_landings(output_.collision.found, distance);
        contact_.can_recycle = !output_.collision.found.empty();
        if (!contact_.can_recycle && contact_.first_manifold == none) return distance;

        const Index first = Index(output_.manifolds.size());
        for (const auto& found : output_.collision.found) {
            Manifold<N> m = make_manifold(a_, b_, found, body_a_.center, body_b_.center, margins_.slop);
            // A curved surface's normal is right only at the time of impact, which the bounce pass finds.
            if (a_.shape->convex.radius > 0 && length(motion) > size_ && length_squared(found.travel) > 0)
                m.kind |= kind::bouncing;
            contact_.can_recycle &= length_squared(found.travel) == 0;
            output_.manifolds.push_back(m);
        }
        contact_.offset = body_b_.center - body_a_.center;
        contact_.rotation_a = as<float>(body_a_.pose.rotation);
        contact_.rotation_b = as<float>(body_b_.pose.rotation);

        Manifold<N>* fresh = output_.manifolds.data() + first;
        const Index count = Index(output_.manifolds.size()) - first;
        Index old_count = 0;
        bool is_turning = false;
        world_.manifolds_of(contact_, [&](Index old) {
            is_turning |= transfer_warm_start(world_.manifolds[old], fresh, count);
            ++old_count;
        });
        if (may_write) contact_.is_turning = is_turning;
        if (may_write && old_count == count) {
            world_.manifolds_of(contact_, [&](Index old) {
                output_.graph_changed |= overwrite_manifold(world_, world_.manifolds[old], *fresh++);
            });
            output_.manifolds.resize(first);
        } else {
            output_.manifold_updates.push_back({index_, Index(worker_), first, count});
        }
        return distance;
    }

    World<N>& world_;
    Index index_;
    int worker_;
    WorkerOutput<N>& output_;
    double dt_;
    Contact<N>& contact_;
    const Collider<N>&a_, &b_;
    const Body<N>&body_a_, &body_b_;
    double size_;
    ContactMargins margins_;
};

template <int N>
void apply_manifold_updates(World<N>& world, const TaskGroup& tasks) {
    for (const ManifoldUpdate& update : world.workspace->gather(&WorkerOutput<N>::manifold_updates)) {
        set_manifolds(world, update.contact,
                      world.workspace->output[update.worker].manifolds.data() + update.first, update.count);
    }
    for (int worker = 0; worker < tasks.size(); ++worker) {
        LargeVector<Manifold<N>>& waiting = world.workspace->output[worker].manifolds;
        if (waiting.size() > 16384) waiting = {};  // Frees the memory of a burst, such as the first step's.
        waiting.resize(0);
        world.graph.changed |= std::exchange(world.workspace->output[worker].graph_changed, false);
    }
}

}  // namespace

template <int N>
void collide(World<N>& world, TaskGroup& tasks, double dt) {
    if (world.active_pairs[0].empty()) return;
    visit_active_pairs(world, tasks, false, [&](const ActivePair& active, int worker) {
        return PairUpdate<N>(world, active.contact, worker, dt).update();
    });
    apply_manifold_updates(world, tasks);

    std::vector<Index>& seams = world.workspace->gathered.seams;
    world.workspace->output.drain(&WorkerOutput<N>::seams, seams);
    tasks.for_each(seams.size(), 64, [&](Index i, int worker) {
        const Index body = world.collider(world.contacts[seams[i]].b()).body;
        if (world.graph.immovable_constraints(body) > 1)
            PairUpdate<N>(world, seams[i], worker, dt).smooth_seam();
    });
    apply_manifold_updates(world, tasks);
}

TUMBLE_INSTANTIATE(collide);

}  // namespace tumble
