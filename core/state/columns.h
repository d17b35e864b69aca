// What a description leaves out of a state, as named columns of doubles. Every release reads these.
#pragma once

#include <span>

#include "state/readings.h"
#include "state/soundness.h"
#include "world/collide.h"

namespace tumble {

using Columns = std::map<std::string, std::vector<double>, std::less<>>;

struct ColumnWriter {
    static constexpr bool writes = false;
    Columns columns;

    void about(Id) {}
    template <class T>
    void read(Role role, const char* name, T& value, Span) {
        if (role == Role::described) return;
        std::vector<double>& column = columns[name];
        numbers_in(value, [&](auto x) { column.push_back(double(x)); });
    }
};

template <int N>
Columns columns_of(State<N>& state) {
    Roster<N> roster(state);
    roster.note_contacts(state);
    ColumnWriter writer;
    read_state(state, roster, writer);
    return std::move(writer.columns);
}

// A column that an earlier release did not write leaves its values as they are.
class ColumnReader {
  public:
    static constexpr bool writes = true;

    explicit ColumnReader(const Columns& columns) {
        for (const auto& [name, numbers] : columns) rests_[name] = numbers, total_ += numbers.size();
    }

    void about(Id) {}
    template <class T>
    void read(Role role, const char* name, T& value, Span span) {
        const auto found = rests_.find(name);
        if (role == Role::described || found == rests_.end()) return;
        std::span<const double>& rest = found->second;
        numbers_in(value, [&]<class Number>(Number& number) {
            if (rest.empty()) refuse(name, "is too short");
            const double x = rest[0];
            rest = rest.subspan(1);
            span.check(name, x);
            if constexpr (std::is_enum_v<Number>) {
                number = Number(int(x));
            } else {
                number = Number(x);
            }
        });
    }
    // Each item of a list has numbers of its own.
    void expect(const char* name, std::size_t items) const {
        if (items > total_) refuse(name, "is out of range");
    }

  private:
    [[noreturn]] static void refuse(const char* name, const char* fault) {
        throw std::invalid_argument(std::string("its ") + name + " " + fault);
    }

    std::map<std::string_view, std::span<const double>> rests_;
    std::size_t total_ = 0;
};

// Makes the contacts of a world that has none, as they would be after a step.
template <int N>
void find_contacts(World<N>& world, const Roster<N>& roster, const std::vector<bool>& sleeps) {
    Team alone(1);
    const double dt = world.last_dt > 0 ? world.last_dt : world.settings.fixed_delta_time;
    sync(world, dt), find_pairs(world, alone), collide(world, alone, dt);
    for (Index index = 0; index < world.contacts.slots(); ++index) {
        const Contact<N>& contact = world.contacts[index];
        if (contact.first_manifold == none || !contact.a_is_dynamic) continue;
        if (sleeps[world.collider(contact.a()).body] == sleeps[world.collider(contact.b()).body]) continue;
        set_manifolds<N>(world, index, nullptr, 0), forget_geometry(world, index);  // The next step wakes it.
    }
    for (const auto [a, b] : roster.touches) {
        const Pool<Collider<N>>& all = world.space.colliders;
        require(max(a, b) < all.slots() && all[a].id && all[b].id && may_meet(world, all[a], all[b]),
                "pairs");
        Index index = find_contact(world, a, b);
        if (index == none) index = add_contact(world, a, b);
        Contact<N>& contact = world.contacts[index];
        contact.is_reported = true;
        contact.entered = world.steps;  // Its Stay is among the stored events.
        if (contact.is_trigger) world.overlaps.insert(index);
        world.manifolds_of(contact, [&](Index m) { world.manifolds[m].touching = true; });
        if (!contact.is_trigger) world.unsettled.push_back(index);
    }
}

// Completes a world that was just built from its description.
template <int N>
void take_columns(World<N>& world, const Columns& columns) {
    Roster<N> roster(world);
    const auto read = [&] {
        ColumnReader reader(columns);
        read_state(world, roster, reader);
    };
    read();
    std::vector<Index> sleepers;
    std::vector<bool> sleeps(world.bodies.slots());
    check_soundness(world);
    for (Index body : roster.bodies) update_mass(world, body);
    for (Index collider : roster.colliders) {
        Collider<N>& c = world.collider(collider);
        c.pose = world.bodies[c.body].pose * c.local;
        reinsert(world, collider);
    }
    for (std::size_t i = 0; i < roster.joints.size(); ++i) {
        if (roster.is_broken[i]) break_joint(world, roster.joints[i]);
    }
    for (std::size_t i = 0; i < roster.bodies.size(); ++i) {
        set_suspended(world, roster.bodies[i], roster.flags[i].is_suspended);
        if (roster.flags[i].is_sleeping)
            sleepers.push_back(roster.bodies[i]), sleeps[roster.bodies[i]] = true;
    }
    if (!world.is_new() || !sleepers.empty()) find_contacts(world, roster, sleeps);
    put_to_sleep(world, sleepers);
    read();  // Again, because those changes clear forces and timers.

    std::set<Id> grounds;
    for (const auto& [body, vehicle] : world.vehicles) {
        for (const Wheel& wheel : vehicle.wheels) grounds.insert(wheel.ground);
    }
    for (Index c : roster.colliders)
        world.collider(c).has_borne_wheel = grounds.contains(world.collider(c).id);
    for (Events<N>* events : {&world.events, &world.lost_stays}) {
        *events = roster.events;
        std::erase_if(events->list, [&](const Event<N>& e) {
            return (e.phase == Phase::stay) == (events == &world.events);
        });
    }
    check_soundness(world);
}

}  // namespace tumble
