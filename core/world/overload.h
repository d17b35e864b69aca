// What becomes of a world that is asked for too much: too many pairs, too much speed, or more memory
// than there is.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string>

#include "world/edit.h"

namespace tumble {

// The step was not taken.
struct Crowded : std::runtime_error {
    using runtime_error::runtime_error;
};

// Call when `find_pairs` has found too many.
template <int N>
[[noreturn]] void refuse_crowd(World<N>& world) {
    std::vector<Index> counts(world.space.colliders.slots());
    for (std::uint64_t key : std::exchange(world.gathered.pairs, {}))
        ++counts[key >> 32], ++counts[Index(key)];
    Index most = none;
    for (Index c = 0; c < counts.size(); ++c) {
        if (counts[c] > 0 && (most == none || counts[c] > counts[most])) most = c;
    }
    std::string place;
    for (int k = 0; k < N; ++k)
        place += (k ? ", " : "") + std::to_string(std::llround(world.collider(most).pose.position[k]));
    throw Crowded("the step was not taken: more colliders overlap than a world can hold, which is " +
                  std::to_string(most_pairs(world)) +
                  " pairs (a million, and 32 for each collider). The one near (" + place + ") overlaps " +
                  std::to_string(counts[most]) +
                  " or more. Spread them out, remove some, or let their layer ignore itself");
}

// The forces that a stopped body's constraints remember would start it off again, and its neighbours.
template <int N>
void calm_runaway(State<N>& world, Index body) {
    world.bodies[body].flywheel = {};
    world.joints_of(body, [&](Index joint) {
        JointBlock& block = world.joint_blocks[joint];
        block.flywheel = {};
        block.reaction = block.last_load = {};
        std::fill_n(block.loads, coordinate::count, CoordinateLoads{});
    });
    world.colliders_of(body, [&](Index collider) {
        world.contacts_of(collider, [&](Index contact) {
            forget_geometry(world, contact);
            world.manifolds_of(world.contacts[contact], [&](Index index) {
                Manifold<N>& m = world.manifolds[index];
                m.head.friction_force = {}, m.head.twist_torque = 0, m.extras.rolling_torque = {};
                m.friction_impulse = {};
                for (int i = 0; i < m.count(); ++i) m.force[i] = m.impulse[i] = m.points[i].separation = 0;
            });
        });
    });
}

template <class... Parts>
void clear_all(Parts&... parts) {
    ((parts = Parts()), ...);
}

// Call when a step has thrown, even if the state is whole.
template <int N>
void forget_scratch(World<N>& world) {
    clear_all(world.solver, world.notes, world.gathered);
    world.graph.changed = true;
}

// After an allocation has failed, any list may be half changed. This drops the contacts, which frees
// most of the memory, and makes all lists afresh from the bodies, colliders and joints.
template <int N>
void recover(World<N>& world) {
    world.is_stepping = true;  // Until it is done, for this too may fail.
    forget_scratch(world);
    clear_all(world.contacts, world.manifolds, world.pairs, world.graph, world.space.broad_phase,
              world.watched[0], world.watched[1], world.overlaps, world.strikes, world.unsettled,
              world.stale_bodies, world.stale_colliders, world.shown_bodies, world.shown_colliders,
              world.events, world.coming_events, world.lost_stays, world.runaways, world.broken);
    Pool<Collider<N>>& colliders = world.space.colliders;
    const auto is_free = [](const auto& record) { return record.id == 0; };
    world.bodies.recount(is_free, 1), colliders.recount(is_free), world.joints.recount(is_free);
    world.graph.nodes.resize(world.bodies.slots()), world.odometers.resize(world.bodies.slots());
    world.space.given_shapes.resize(colliders.slots()), world.joint_blocks.resize(world.joints.slots());

    for (Index index = 0; index < colliders.slots(); ++index)
        colliders[index].is_stale = false, colliders[index].first_contact = none;
    for (Index index = 0; index < world.joints.slots(); ++index) world.joints[index].link = none;
    for (Index index = 1; index < world.bodies.slots(); ++index) {
        Body<N>& body = world.bodies[index];
        body.first_joint = none, body.is_stale = false;
        if (!body.id) continue;
        describe_node(world, index);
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

}  // namespace tumble
