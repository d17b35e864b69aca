#include "dynamics/world_edits.h"

#include <cstring>

#include "base/instantiate.h"
#include "dynamics/bodies.h"
#include "dynamics/colliders.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"

namespace tumble {

template <int N>
void set_metre(World<N>& world, double metre) {
    world.space.metre = metre;
    for (Index c = 0; c < world.space.colliders.slots(); ++c) {
        if (world.collider(c).id) reinsert(world, c);
    }
    for (Index body = 1; body < world.bodies.slots(); ++body) {
        if (world.bodies[body].id) body_changed(world, body);
    }
}

template <int N>
void change_world_setting(World<N>& world, const Setting& setting, const double* numbers) {
    double before[3];
    setting.read(&world.settings, before);
    const std::size_t bytes = (setting.type == Setting::vector ? N : 1) * sizeof(double);
    if (setting.effect == Setting::wakes && std::memcmp(before, numbers, bytes) != 0) wake_all(world);
    setting.write(&world.settings, numbers);
}

template <int N>
void restore(World<N>& world, const State<N>& state) {
    static_cast<State<N>&>(world) = state;
    world.graph.changed = true;  // The solver's schedule is not part of the state.
    world.edited_body = none;
    clear_each(world.runaways, world.broken);
    if (world.listener_count == 0 && world.listeners.empty()) return;
    for (Index index = 0; index < world.space.colliders.slots(); ++index) update_listens(world, index);
}

TUMBLE_INSTANTIATE(set_metre, change_world_setting, restore);

}  // namespace tumble
