// Everything that determines a world's future. It is a value: a copy continues exactly as the original would.
#pragma once

#include <map>
#include <set>

#include "base/digest.h"
#include "state/body.h"
#include "state/contact.h"
#include "state/events.h"
#include "state/joint.h"
#include "state/system.h"
#include "state/world_settings.h"

namespace tumble {

// A kinematic target: the pose that a body moves to in the next step (dynamics/targets.h).
template <int N>
struct Target {
    Pose<N> pose;
    bool moves = false, turns = false;
    Vec<N> velocity{};  // A dynamic body's velocity before the move.
    Angular<N> angular_velocity{};
    Vec<N> local_center{};  // Saves the body's own centre of mass during the step.
};

template <int N>
struct State {
    Settings<N> settings;
    Space<N> space;
    Pool<Body<N>> bodies = Pool<Body<N>>(1);    // The first is the ground.
    std::vector<MotionBound> motion_bounds{1};  // By body.
    Graph graph;
    Pool<Contact<N>> contacts;
    Pool<Manifold<N>> manifolds;
    Pool<Joint<N>> joints;
    LargeVector<JointBlock> joint_blocks;  // By joint.
    std::vector<JointKind> joint_kinds{1};
    // Gears and broken joints, which are not in their bodies' lists, by the ids of their owners and their
    // hinges.
    std::set<std::pair<Id, Index>> unlisted_joints;
    std::vector<Definition> body_definitions{1}, collider_definitions, joint_definitions;  // By slot.
    Systems<N> systems;
    std::map<Index, ImpactRecord<N>> impact_records;  // By contact.
    PairSet pairs;
    std::vector<ActivePair> active_pairs[2];    // Solid pairs, then triggers.
    std::set<Index> overlaps;                   // The trigger pairs that are reported.
    std::set<std::pair<Id, Id>> ignored;        // Bodies or colliders, both ways round.
    std::set<std::pair<Id, Id>> scene_ignored;  // Those of them that a scene asked for, and the user did not.
    std::map<Index, Target<N>> targets;         // By body.
    // By collider, its pose on its body as of the last step (dynamics/collider_moves.h).
    std::map<Index, Pose<N>> collider_moves;
    std::vector<Index> stale_bodies, stale_colliders;
    // Also stale, but their new boxes are visible to queries.
    std::vector<Index> queryable_stale_bodies, queryable_stale_colliders;
    std::vector<Index> touch_changes;  // Contacts that may have begun or ceased to touch.
    Events<N> events, coming_events;
    Events<N> ended_stay_events;  // The Stay events of pairs that an edit ended after the last step.
    Index trigger_count = 0, listener_count = 0, stay_listener_count = 0;
    Index changes_since_sort = 0;  // Counts changes to the awake lists since they were last sorted.
    std::uint32_t steps = 0;
    std::uint64_t lineage = 0;                                       // See `lineage_of`.
    double time = 0, last_dt = 0, longest_dt = 0, unspent_time = 0;  // s

    Collider<N>& collider(Index index) { return space.colliders[index]; }
    const Collider<N>& collider(Index index) const { return space.colliders[index]; }
    // Results depend on the order of indices. Until the first step that is the order of creation,
    // whatever was removed, so a world that is saved then and built again runs the same.
    bool is_new() const { return last_dt == 0; }
    bool is_dynamic(Index body) const { return body != ground && !bodies[body].is_kinematic; }

    // `visit` may remove the item that it is given.
    template <class Visit>
    void colliders_of(Index body, Visit&& visit) const {
        for (Index index = bodies[body].first_collider; index != none;)
            visit(std::exchange(index, collider(index).next));
    }
    template <class Visit>
    void contacts_of(Index of, Visit&& visit) const {
        for (Index index = collider(of).first_contact; index != none;) {
            visit(std::exchange(index, contacts[index].side_of(of).next));
        }
    }
    template <class Visit>
    void joints_of(Index body, Visit&& visit) const {
        for (Index index = bodies[body].first_joint; index != none;) {
            visit(std::exchange(index, joints[index].next[joints[index].side_of(body)]));
        }
    }
    template <class Visit>
    void manifolds_of(const Contact<N>& contact, Visit&& visit) const {
        for (Index index = contact.first_manifold; index != none;)
            visit(std::exchange(index, manifolds[index].next));
    }
};

// A hash of the world as it was before its first step. Stored bytes carry it in place of a random id, so that
// equal worlds give equal bytes, and a world can still recognize the bytes of a different one.
template <int N>
std::uint64_t lineage_of(const State<N>& state) {
    if (!state.is_new()) return state.lineage;
    Digest digest;
    for (Index index = 0; index < state.space.colliders.slots(); ++index) {
        const Collider<N>& collider = state.collider(index);
        if (collider.id)
            digest.add(double(collider.id) + collider.shape->core_radius + collider.local.position.y);
    }
    for (Index index = 0; index < state.bodies.slots(); ++index)
        numbers_in(state.bodies[index].pose.position, [&](double x) { digest.add(x); });
    return digest.value >> 12;  // A double holds it exactly.
}

}  // namespace tumble
