// A system simulates one kind of object that is built on bodies, such as characters, vehicles or effectors.
//
// It owns its records, and takes part in steps, edits and snapshots through this interface alone.
// systems/registry.cpp lists the systems.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <typeinfo>

#include "state/space.h"

namespace tumble {

class Archive;
class FieldVisitor;
class TaskGroup;
struct Timings;
template <int N>
struct State;
template <int N>
struct World;

// A part of a body that stands on the ground without a contact: a character's capsule, or a wheel.
template <int N>
struct Foot {
    Index body;
    Id ground;  // The collider that it stands on; 0 in the air.
    Convex<N> convex;
    Pose<N> pose;  // In the world.
};

// What a trigger does evenly to all that is in it, for systems whose objects are not rigid bodies.
template <int N>
struct Zone {
    Vec<N> force{}, acceleration{};  // On a whole object.
    double density = 0;              // Of water, in the world's units.
    double level = infinity;         // Of its surface, above the trigger's origin.
    double drag = 0;                 // 1/s, towards the flow.
    Vec<N> flow{};
};

template <int N>
class System {
  public:
    virtual ~System() = default;

    // How much work its next step is, in bodies and constraints. It decides whether threads are worth
    // starting.
    virtual std::size_t workload() const { return 0; }

    // The timing that `before_solve` counts towards, if that is not the narrow phase's.
    virtual double Timings::* own_stage() const { return nullptr; }

    // The stages of a step, in their order. The first returns whether it may have moved a body.
    virtual bool before_collision(World<N>&, double) { return false; }
    virtual void apply_forces(World<N>&, TaskGroup&, double) {}
    virtual void before_solve(World<N>&, TaskGroup&, double) {}
    virtual void after_solve(World<N>&, double) {}
    virtual void after_impacts(World<N>&, double) {}  // The bodies have their final poses.

    // Notifications of edits. The last three are called before the change.
    virtual void collider_changed(World<N>&, Index) {}
    virtual void collider_leaving_body(World<N>&, Index) {}
    virtual void removing_collider(World<N>&, Index) {}
    virtual void removing_body(World<N>&, Index) {}
    // A solid grid is about to get the shape `after`, which differs within these bounds of its own frame.
    virtual void editing_grid(World<N>&, Index, const Shape<N>&, const Bounds<N>&) {}

    // Appends its feet, so that an edit to the ground can wake and lift them.
    virtual void list_feet(const State<N>&, std::vector<Foot<N>>&) const {}

    virtual std::optional<Zone<N>> zone_of(const State<N>&, Index) const { return {}; }

    // Whether it rewrites this body's joints in every step.
    virtual bool drives(Index) const { return false; }

    // Whether it moves this kinematic body by itself. Such a body is put somewhere by `teleport_body`.
    virtual bool steers(Index) const { return false; }
    virtual void teleport_body(World<N>&, Index, const Vec<N>&) {}

    // Visits the fields that this system adds to a body or a collider.
    virtual void visit_body(const State<N>&, Index, FieldVisitor&) {}
    virtual void visit_collider(const State<N>&, Index, FieldVisitor&) {}
    // Visits its own objects, which belong to no body.
    virtual void visit_objects(const State<N>&, FieldVisitor&) {}
    // Must be called after a visitor has written fields.
    virtual void fields_written(State<N>&) {}
    // Throws std::invalid_argument if its records do not fit the state.
    virtual void validate(const State<N>&) const = 0;
    // After reading from an archive, copies the shared data, which archives skip, from a system with the same
    // objects.
    virtual void take_shared(const System&) {}

    virtual void assign(const System& other) = 0;
    virtual void archive_to(Archive& out) = 0;
};

// Defined in systems/registry.cpp.
template <int N>
std::vector<std::unique_ptr<System<N>>> make_systems();

// A state's systems. They are created when one is first used, so that worlds without any pay nothing.
template <int N>
class Systems {
  public:
    Systems() = default;
    Systems(const Systems& other) { *this = other; }
    Systems& operator=(const Systems& other) {
        if (other.all_.empty()) {
            all_.clear();
        } else {
            install();
        }
        for (std::size_t i = 0; i < all_.size(); ++i) all_[i]->assign(*other.all_[i]);
        return *this;
    }

    auto begin() const { return all_.begin(); }
    auto end() const { return all_.end(); }
    void install() {
        if (all_.empty()) all_ = make_systems<N>();
    }

    // Returns null if the systems have not been created.
    template <class Wanted>
    Wanted* find() const {
        for (const auto& system : all_) {
            if (&typeid(*system) == &typeid(Wanted)) return static_cast<Wanted*>(system.get());
        }
        return nullptr;
    }
    template <class Wanted>
    Wanted& get() {
        install();
        return *find<Wanted>();
    }

    void archive_to(Archive& out);

  private:
    std::vector<std::unique_ptr<System<N>>> all_;
};

}  // namespace tumble
