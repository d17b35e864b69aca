#include "dynamics/recovery.h"

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/joints.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"
#include "dynamics/workspace.h"

namespace tumble {
namespace {

template <class... Parts>
void clear_all(Parts&... parts) {
    ((parts = Parts()), ...);
}

}  // namespace

template <int N>
void clear_runaway_loads(State<N>& world, Index body) {
    world.bodies[body].flywheel = {};
    world.joints_of(body, [&](Index joint) {
        JointBlock& block = world.joint_blocks[joint];
        block.flywheel = {};
        block.reaction = block.last_load = {};
        std::fill_n(block.loads, coordinate::count, CoordinateLoads{});
    });
    contacts_of_body(world, body, [&](Index contact) {
        invalidate_contact(world, contact);
        world.manifolds_of(world.contacts[contact], [&](Index index) {
            Manifold<N>& m = world.manifolds[index];
            m.forget_forces();
            m.friction_impulse = {};
            for (int i = 0; i < m.count(); ++i) m.impulse[i] = m.points[i].separation = 0;
        });
    });
}

template <int N>
void reset_workspace(World<N>& world) {
    *world.workspace = {};
    world.graph.changed = true;
}

template <int N>
void recover(World<N>& world) {
    world.is_stepping = true;  // If this fails too, the next step tries again.
    reset_workspace(world);
    clear_all(world.contacts, world.manifolds, world.pairs, world.graph, world.space.broad_phase,
              world.active_pairs[0], world.active_pairs[1], world.overlaps, world.impact_records,
              world.touch_changes, world.stale_bodies, world.stale_colliders, world.queryable_stale_bodies,
              world.queryable_stale_colliders, world.events, world.coming_events, world.ended_stay_events,
              world.runaways, world.broken, world.collider_moves);
    Pool<Collider<N>>& colliders = world.space.colliders;
    const auto is_free = [](const auto& record) { return record.id == 0; };
    world.bodies.recount(is_free, 1);
    colliders.recount(is_free);
    world.joints.recount(is_free);
    resize_each(world.bodies.slots(), world.graph.nodes, world.motion_bounds, world.body_definitions);
    resize_each(colliders.slots(), world.space.given_shapes, world.collider_definitions);
    resize_each(world.joints.slots(), world.joint_blocks, world.joint_definitions);

    for (Index index = 0; index < colliders.slots(); ++index) {
        colliders[index].is_stale = false;
        colliders[index].first_contact = none;
    }
    for (Index index = 0; index < world.joints.slots(); ++index) world.joints[index].edge = none;
    for (Index index = 1; index < world.bodies.slots(); ++index) {
        Body<N>& body = world.bodies[index];
        body.first_joint = none;
        body.is_stale = false;
        if (!body.id) continue;
        update_graph_node(world, index);
        wake(world, index);
    }
    for (Index index = 0; index < colliders.slots(); ++index) {
        if (!colliders[index].id) continue;
        colliders[index].is_suspended = world.bodies[colliders[index].body].is_suspended;
        reinsert(world, index);
    }
    for (Index index = 0; index < world.joints.slots(); ++index) {
        if (world.joints[index].id) attach_joint(world, index);
    }
    world.is_stepping = false;
}

TUMBLE_INSTANTIATE(clear_runaway_loads, reset_workspace, recover);

}  // namespace tumble
