// Walks the fields of a state with a FieldVisitor (state/field_visitor.h), and hashes them.
#pragma once

#include "dynamics/events.h"
#include "state/field_visitor.h"
#include "state/world.h"

namespace tumble {

// A state's objects in order of age, and plain copies of what it encodes in its graph and its linked lists.
// A visitor cannot set those one number at a time, so it sets the copies and `take_columns` applies them.
template <int N>
struct ObjectList {
    struct ColliderPair {
        Index a, b;
    };
    struct Flags {
        bool is_sleeping = false, is_suspended = false;
    };

    std::vector<Index> bodies, colliders, joints;  // Oldest first; without internal joints.
    std::vector<Flags> flags;                      // Parallel to `bodies`.
    std::vector<std::uint8_t> is_broken;           // Parallel to `joints`.
    std::vector<ColliderPair> reported_pairs;      // Those that have had an Enter event and no Exit yet.
    Events<N> events;                              // The last step's, Stay included.

    explicit ObjectList(State<N>& world)
        : bodies(by_age(world.bodies)),
          colliders(by_age(world.space.colliders)),
          joints(by_age(world.joints)) {
        std::erase_if(joints, [&](Index joint) { return world.joints[joint].is_internal(); });
        for (Index body : bodies)
            flags.push_back({!world.graph.is_awake(body), world.bodies[body].is_suspended});
        for (Index joint : joints) is_broken.push_back(world.joints[joint].is_broken);
    }

    void add_contacts_and_events(State<N>& world) {
        for (Index index = 0; index < world.contacts.slots(); ++index) {
            const Contact<N>& contact = world.contacts[index];
            if (contact.is_reported) reported_pairs.push_back({contact.a(), contact.b()});
        }
        events = collect_events(world, Wanted::triggers, true);
        const Events<N> collisions = collect_events(world, Wanted::collisions, true);
        events.points = collisions.points;  // Triggers have none.
        events.list.insert(events.list.end(), collisions.list.begin(), collisions.list.end());
    }

  private:
    template <class Record>
    static std::vector<Index> by_age(Pool<Record>& pool) {
        std::vector<Index> found;
        for (Index index = 0; index < pool.slots(); ++index) {
            if (pool[index].id) found.push_back(index);
        }
        const auto is_older = [&](Index a, Index b) { return pool[a].id < pool[b].id; };
        if (!std::is_sorted(found.begin(), found.end(), is_older))
            std::sort(found.begin(), found.end(), is_older);
        return found;
    }
};

template <int N>
void visit_fields(State<N>& world, ObjectList<N>& objects, FieldVisitor& visitor);

// For a visitor that needs no contacts or events.
template <int N>
void visit_objects(State<N>& world, FieldVisitor& visitor);

// A hash of everything that a user can observe of a state. It is the same on every platform.
template <int N>
std::uint64_t state_hash(State<N>& world);

}  // namespace tumble
