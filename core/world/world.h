// A world: its state, which is plain data and can be copied, and the scratch space of a step.
//
// The functions that work on it are in the other headers of this folder, one subject to a file.
#pragma once

#include <map>
#include <set>

#include "narrowphase/collision.h"
#include "solver/solver.h"
#include "world/body.h"
#include "world/character.h"
#include "world/effector.h"
#include "world/joint.h"
#include "world/vehicle.h"

namespace tumble {

template <int N>
struct Settings {
    Vec<N> gravity{}, wind{};
    double air_density = 1.225;  // kg/m³
    double fixed_delta_time = 0.02;
    double sleep_threshold = 0.05, bounce_threshold = 1;  // m/s
    int substeps = 4;
    bool allow_sleep = true;
    std::uint32_t ignored_layers[32] = {};  // Bit k of row i: layers i and k pass through each other.
};

// Two colliders whose fat boxes overlap. In a solid pair, b's body is dynamic.
template <int N>
struct Contact {
    struct Side {
        Index collider = none, previous = none, next = none;  // The latter two in that collider's list.
    };

    Side sides[2];
    Index first_manifold = none;
    Index place = none;  // In its list of watched pairs.
    bool is_trigger = false, a_is_dynamic = false;
    bool is_reported = false;  // Has had its Enter and not yet its Exit.
    bool can_recycle = false;
    bool is_dropping = false;   // Through a one-way platform.
    std::uint32_t entered = 0;  // The step of its Enter.
    Vec<N, float> axis{};       // In a's frame.
    // The bodies when the manifolds were made.
    Rotation<N, float> rotation_a{}, rotation_b{};
    Vec<N> offset{};

    Index a() const { return sides[0].collider; }
    Index b() const { return sides[1].collider; }
    Side& side_of(Index collider) { return sides[collider == b()]; }
    const Side& side_of(Index collider) const { return sides[collider == b()]; }
};

// A pair that the step looks at. It needs no work until its bodies' odometers add up to `valid_until`.
struct Watch {
    Index contact, body_a, body_b;
    double valid_until;
};

// How far any point of a body has ever moved, and will have after the next step if nothing stops it. m
struct Odometer {
    double travelled = 0, expected = 0;
};

enum class Phase : std::uint8_t { enter, stay, exit };

constexpr std::uint8_t event_bit(bool is_trigger, Phase phase) {
    return std::uint8_t(1 << (3 * is_trigger + int(phase)));
}

// Vectors are those that b meets.
template <int N>
struct Event {
    struct Point {
        Vec<N> point, normal;
        double separation;
    };

    Id a, b;
    Phase phase;
    bool is_trigger;
    bool is_awaited;  // By a callback.
    Index first_point = 0, point_count = 0;
    Vec<N> relative_velocity{};  // a's less b's, before they met.
    Vec<N> impulse{};
    double time = 0;  // The world's: when they met, or for a Stay or an Exit the end of the step. s
};

template <int N>
struct Events {
    std::vector<Event<N>> list;
    std::vector<typename Event<N>::Point> points;

    TUMBLE_MEMBERS(list, points)

    void clear() { list.clear(), points.clear(); }
};

// What the sweep did to a pair in the last step, as b felt it.
template <int N>
struct Strikes {
    Vec<N> approach{}, impulse{};
    double time = 0;  // Of the first, since the step began. s
    std::vector<typename Event<N>::Point> points;

    TUMBLE_MEMBERS(approach, impulse, time, points)
};

template <int N>
struct Target {
    Pose<N> pose;
    bool moves = false, turns = false;
    Vec<N> velocity{};  // What a dynamic body had before.
    Angular<N> spin{};
    Vec<N> local_center{};  // Within a step: the body's own.
};

template <int N>
struct State {
    Settings<N> settings;
    Space<N> space;
    Pool<Body<N>> bodies;
    std::vector<Odometer> odometers{1};  // By body.
    Graph graph;
    Pool<Contact<N>> contacts;
    Pool<Manifold<N>> manifolds;
    Pool<Joint<N>> joints;
    LargeVector<JointBlock> joint_blocks;  // By joint.
    std::vector<JointKind> joint_kinds{1};
    std::map<Index, Effector<N>> effectors;    // By collider.
    std::map<Index, Character<N>> characters;  // By body.
    std::map<Index, Vehicle> vehicles;         // By body; only in 3D.
    std::map<Index, Strikes<N>> strikes;       // By contact.
    PairSet pairs;
    std::vector<Watch> watched[2];        // Solid pairs, then triggers.
    std::set<Index> overlaps;             // The trigger pairs that are reported.
    std::set<std::pair<Id, Id>> ignored;  // Bodies or colliders, both ways round.
    std::map<Index, Target<N>> targets;   // By body.
    std::vector<Index> stale_bodies, stale_colliders;
    std::vector<Index> shown_bodies, shown_colliders;  // Stale too, but queries see them.
    std::vector<Index> unsettled;                      // Contacts that may have begun or ceased to touch.
    Events<N> events, coming_events;
    Events<N> lost_stays;  // Of pairs that ended after the last step.
    Index trigger_count = 0, listener_count = 0, stay_listener_count = 0;
    Index disorder = 0;  // Grows until the awake lists are sorted again.
    std::uint32_t steps = 0;
    double time = 0, last_dt = 0, longest_dt = 0, unspent_time = 0;  // s

    TUMBLE_MEMBERS(settings, space, bodies, odometers, graph, contacts, manifolds, joints, joint_blocks,
                   joint_kinds, effectors, characters, vehicles, strikes, pairs, watched, overlaps, ignored,
                   targets, stale_bodies, stale_colliders, shown_bodies, shown_colliders, unsettled, events,
                   coming_events, lost_stays, trigger_count, listener_count, stay_listener_count, disorder,
                   steps, time, last_dt, longest_dt, unspent_time)

    State() { bodies.add(); }  // The ground.

    Collider<N>& collider(Index index) { return space.colliders[index]; }
    const Collider<N>& collider(Index index) const { return space.colliders[index]; }
    // Results depend on the order of indices. Until the first step that is the order of creation,
    // whatever was removed, so a world that is saved then and built again runs the same.
    bool is_new() const { return time == 0; }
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

// New manifolds for a contact, which wait in a worker's list until they can be stored in order.
struct Revision {
    Index contact, worker, first, count;

    // Shuffled within blocks. In creation order a regular wall would get regular colours, every brick
    // would be solved left side first, and the whole wall would lean.
    std::uint64_t order() const {
        const Index mixed = contact * 0x9e3779b1;
        return std::uint64_t(contact / 64) << 32 | Index((mixed ^ mixed >> 15) * 0x85ebca6b);
    }
    bool operator<(const Revision& other) const { return order() < other.order(); }
};

// What a pair did in one stride of a body that follows a track.
template <int N>
struct StrideTouch {
    Index a, b;   // Colliders.
    Index order;  // Among those of b.
    double time;  // Since the step began. s
    Vec<N> approach, impulse;
    int count;
    typename Event<N>::Point points[max_points<N>];

    bool operator<(const StrideTouch& other) const {
        return std::tie(b, order) < std::tie(other.b, other.order);
    }
};

template <int N>
struct Regrowth {
    Index collider;
    FloatBounds<N> box;
};

// What a worker collects for the serial parts of the step.
template <int N>
struct Notes {
    Collision<N> collision;
    LargeVector<Manifold<N>> manifolds;
    std::vector<Revision> revisions;
    std::vector<Regrowth<N>> regrown;
    std::vector<StrideTouch<N>> stride_touches;
    // Contacts that began, and when. Joints change velocities too much for those of the step's start to tell.
    std::vector<std::pair<Index, double>> touch_times;
    std::vector<std::uint64_t> pairs;
    std::vector<Index> reloaded;  // Links that became overloaded, or ceased to be.
    std::vector<Index> parted, idle, seams, unsettled, fast, calm, runaways, overloaded, restless;
    std::vector<Index> conveying;  // Contacts whose surface moves.
    std::vector<Index> pressed;    // Contacts that are deep in something static.
    std::vector<Index> bounced;    // Bodies whose path through the step had a corner.
    std::vector<Index> kinematic;  // Such bodies that were awake.
    bool graph_changed = false;
};

struct Probe;

struct Timings {
    double broad_phase, narrow_phase, solver, continuous, events, step;  // ms
};

template <int N>
struct World : State<N> {
    // Not state: a restored world must not hand out the same ids again.
    Id last_id = 0;
    int threads = 1;
    const InstructionSet* simd = &choose_instruction_set();
    bool is_stepping = false;
    Timings timings{};
    std::shared_ptr<Probe> probe;  // Only while it is profiled.
    std::vector<Id> runaways;      // Bodies that the last step had to stop.

    std::vector<Id> broken;  // Joints that it broke.

    std::vector<Float> floats;  // Within a step, those that bob fast, in order.
    Solver<N> solver;
    PerWorker<Notes<N>> notes;
    Notes<N> gathered;

    // All the workers' notes of one kind, in an order that does not depend on timing.
    template <class Item>
    TUMBLE_INLINE std::vector<Item>& gather(std::vector<Item> Notes<N>::* list) {
        (gathered.*list).clear();
        if (notes.has_any(list)) gather_some(list);
        return gathered.*list;
    }

  private:
    template <class Item>
    [[gnu::noinline]] void gather_some(std::vector<Item> Notes<N>::* list) {
        notes.drain(list, gathered.*list);
        std::sort((gathered.*list).begin(), (gathered.*list).end());
    }
};

template <int N>
void step(World<N>& world, double dt);

}  // namespace tumble
