#include "dynamics/grid_edits.h"

#include <map>
#include <set>

#include "base/instantiate.h"
#include "dynamics/bodies.h"
#include "dynamics/colliders.h"
#include "dynamics/contacts.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"
#include "dynamics/unburying.h"

namespace tumble {
namespace {

// Moves bodies out of the ground, each together with what is jointed to it and what it carries.
template <int N>
class Lifter {
  public:
    // `after` is the shape that the collider `grid` is about to get.
    Lifter(World<N>& world, Index grid, const Shape<N>& after, const std::vector<Foot<N>>& feet)
        : world_(world), grid_(grid), after_(after), feet_(feet) {}

    // A body moves only once, so the longest shifts must come first.
    void lift(Index first, const Vec<N>& shift) {
        lifted_.clear();
        add_assembly(first);
        for (std::size_t next = 0; next < lifted_.size(); ++next) add_load(lifted_[next], shift);
        for (Index index : lifted_) {
            Body<N>& body = world_.bodies[index];
            const Pose<N> previous = body.previous;
            teleport(world_, index, {body.pose.position + shift, body.pose.rotation});
            body.previous = {previous.position + shift, previous.rotation};
        }
    }

  private:
    // Adds the body and those that are jointed to it, unless a joint holds one of them to something
    // immovable.
    void add_assembly(Index first) {
        if (!seen_.insert(first).second) return;
        const std::size_t start = lifted_.size();
        bool is_anchored = false;
        lifted_.push_back(first);
        for (std::size_t next = start; next < lifted_.size() && world_.is_dynamic(first); ++next) {
            const Index body = lifted_[next];
            world_.joints_of(body, [&](Index index) {
                const Joint<N>& joint = world_.joints[index];
                if (joint.is_internal() || !joint.is_enabled) return;
                const Index other = joint.bodies[1 - joint.side_of(body)];
                is_anchored |= !world_.is_dynamic(other);
                if (world_.is_dynamic(other) && seen_.insert(other).second) lifted_.push_back(other);
            });
        }
        if (is_anchored) lifted_.resize(start);
    }

    // Whether the shift would leave the body clear of the grid and of static colliders.
    bool has_room(Index body, const Vec<N>& shift) const {
        const BroadPhase<N>& broad = world_.space.broad_phase;
        bool is_clear = true;
        world_.colliders_of(body, [&](Index own_index) {
            const Collider<N>& own = world_.collider(own_index);
            if (own.is_trigger || !own.is_active()) return;
            const Pose<N> pose{own.pose.position + shift, own.pose.rotation};
            const double slop = margins_for(own.shape->inner_radius, world_.space.metre).slop;
            broad.overlapping(
                broad.both, none, round_out(own.shape->bounds(frame_of(pose))), [&](Index index) {
                    const Collider<N>& other = world_.collider(index);
                    if ((other.body != ground && index != grid_) || other.is_trigger || other.is_one_way)
                        return;
                    if (!layers_meet(world_, own, other) || is_ignored(world_, own, other)) return;
                    const Frame<N> frame = frame_of(to_local(other.pose, pose));
                    const auto test = [&](const Convex<N>& a, Index, const Convex<N>& b, Index) {
                        is_clear &= signed_distance<N>(a, b, frame, {}, 0).distance >= -slop;
                    };
                    piece_pairs<N>(index == grid_ ? after_ : *other.shape, *own.shape, frame, {}, 0, test);
                });
        });
        return is_clear;
    }

    // Adds what the body would push. What has no room stays, since the solver can part two bodies, but cannot
    // get one out of a roof.
    void add_load(Index body, const Vec<N>& shift) {
        const Vec<N> way = unit(shift);
        const auto carry = [&](Index load) {
            if (!seen_.contains(load) && has_room(load, shift)) add_assembly(load);
        };
        contacts_of_body(world_, body, [&](Index index) {
            const Contact<N>& contact = world_.contacts[index];
            const bool is_a = world_.collider(contact.a()).body == body;
            const Index other = world_.collider(is_a ? contact.b() : contact.a()).body;
            world_.manifolds_of(contact, [&](Index m) {
                const double facing = dot(as<double>(world_.manifolds[m].head.normal), is_a ? way : -way);
                if (facing > tuning::carrying_normal && world_.is_dynamic(other)) carry(other);
            });
        });
        world_.colliders_of(body, [&](Index own) {
            for (const Foot<N>& foot : feet_) {
                if (foot.ground == world_.collider(own).id) carry(foot.body);
            }
        });
    }

    World<N>& world_;
    Index grid_;
    const Shape<N>& after_;
    const std::vector<Foot<N>>& feet_;
    std::set<Index> seen_;
    std::vector<Index> lifted_;
};

// The effects of an edit on what is around a static or kinematic grid. The collider still has its old shape.
template <int N>
class GridEdit {
  public:
    GridEdit(World<N>& world, Index index, const Shape<N>& after)
        : world_(world),
          index_(index),
          own_(world.collider(index)),
          after_(after),
          margin_(tuning::contact_margin * world.space.metre) {}

    void run() {
        expose_edits_to_queries(world_);
        after_.grid->changed_cells(*own_.shape->grid, [&](const Bounds<N>& cell) {
            cells_.push_back(cell);
            all_cells_ = all_cells_.joined(cell);
        });
        if (cells_.empty()) return;
        disturb_colliders();
        for (const auto& system : world_.systems) system->list_feet(world_, feet_);
        disturb_feet();
        if (own_.is_trigger || own_.is_one_way) return;
        lift_buried();
        for (const auto& system : world_.systems) system->editing_grid(world_, index_, after_, all_cells_);
    }

  private:
    Frame<N> in_grid(const Pose<N>& pose) const { return frame_of(to_local(own_.pose, pose)); }

    void disturb_colliders() {
        const BroadPhase<N>& broad = world_.space.broad_phase;
        const Frame<N> frame = frame_of(own_.pose);
        std::map<Index, bool> near;  // Whether each touches a changed cell.
        for (const Bounds<N>& cell : cells_) {
            // The narrow phase has relied on the pieces within two margins.
            const FloatBounds<N> box = round_out(transformed(frame, cell).grown(2 * margin_));
            broad.overlapping(broad.both, none, box, [&](Index index) {
                const Collider<N>& other = world_.collider(index);
                if (!should_collide(world_, own_, other)) return;
                bool& touches = near[index];
                touches = touches || other.shape->bounds(in_grid(other.pose)).grown(margin_).overlaps(cell);
            });
        }
        for (const auto& [index, touches] : near) {
            const Collider<N>& other = world_.collider(index);
            if (const Index contact = find_contact(world_, index, index_); contact != none)
                invalidate_contact(world_, contact);
            if (!touches || !world_.is_dynamic(other.body)) continue;
            const bool is_solid = !own_.is_trigger && !other.is_trigger;
            if (is_solid || own_.has_effector) wake(world_, other.body);
            if (is_solid && !parts_.contains(other.body)) add_parts(other.body);
        }
    }

    void add_parts(Index body) {
        world_.colliders_of(body, [&](Index index) {
            const Collider<N>& collider = world_.collider(index);
            if (collider.is_trigger || !should_collide(world_, own_, collider)) return;
            collider.shape->pieces_in(collider.shape->core, [&](const Convex<N>& piece, Index) {
                add_part(body, piece, in_grid(collider.pose), collider.shape->inner_radius);
            });
        });
    }

    void add_part(Index body, const Convex<N>& convex, const Frame<N>& frame, double size) {
        parts_[body].push_back({convex, frame, size, margins_for(size, world_.space.metre).slop});
    }

    void disturb_feet() {
        for (const Foot<N>& foot : feet_) {
            const Index filter = world_.bodies[foot.body].first_collider;
            if (own_.is_trigger || foot.body == own_.body) continue;
            if (filter != none && (!layers_meet(world_, own_, world_.collider(filter)) ||
                                   is_ignored(world_, own_, world_.collider(filter))))
                continue;
            const Frame<N> frame = in_grid(foot.pose);
            const Bounds<N> box = bounds_of(foot.convex, frame).grown(margin_);
            const auto touches = [&](const Bounds<N>& cell) { return cell.overlaps(box); };
            if (!touches(all_cells_) || std::ranges::none_of(cells_, touches)) continue;
            wake(world_, foot.body);
            add_part(foot.body, foot.convex, frame, foot.convex.radius);
        }
    }

    void lift_buried() {
        const Vec<N> gravity = inverse(own_.pose.rotation) * world_.settings.gravity;
        std::vector<std::pair<Index, Vec<N>>> shifts;
        for (const auto& [body, parts] : parts_) {
            const Vec<N> shift = own_.pose.rotation * way_out(*own_.shape, after_, parts, gravity);
            const double distance = length(shift);
            if (distance > 0 && distance < infinity) shifts.emplace_back(body, shift);
        }
        std::ranges::stable_sort(shifts, {}, [](const auto& each) { return -length_squared(each.second); });
        Lifter<N> lifter(world_, index_, after_, feet_);
        for (const auto& [body, shift] : shifts) lifter.lift(body, shift);
    }

    World<N>& world_;
    Index index_;
    const Collider<N>& own_;
    const Shape<N>& after_;
    double margin_;
    std::vector<Bounds<N>> cells_;  // Those that change, in the grid's frame.
    Bounds<N> all_cells_ = Bounds<N>::empty();
    std::vector<Foot<N>> feet_;
    std::map<Index, std::vector<BuriedPart<N>>> parts_;  // Of the bodies that touch those cells.
};

}  // namespace

template <int N>
void edit_grid(World<N>& world, Index index, ShapePtr<N> shape) {
    Collider<N>& collider = world.collider(index);
    const bool is_dynamic = world.is_dynamic(collider.body);
    const Shape<N>* colliding = shape_for(*shape, is_dynamic);
    if (!is_dynamic) {
        finish_edits(world);
        if (collider.is_active()) GridEdit<N>(world, index, *shape).run();
    }
    const bool keeps_box =
        collider.shape->core.contains(shape->core) && shape->core.contains(collider.shape->core);
    collider.shape = colliding;
    world.space.given_shapes[index] = std::move(shape);
    if (is_dynamic) {
        collider_changed(world, index);
    } else if (collider.body != ground) {
        update_mass(world, collider.body);
        mark_stale(world, collider.body);
    } else if (!keeps_box) {
        reinsert(world, index);
    }
}

TUMBLE_INSTANTIATE(edit_grid);

}  // namespace tumble
