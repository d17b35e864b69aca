#include "dynamics/proxies.h"

#include "base/instantiate.h"
#include "dynamics/fat_boxes.h"

namespace tumble {
namespace {

// Puts what was edited into the broad phase. It calls place(collider, box) for each box that has to change.
template <int N, class Place>
void place_stale(State<N>& world, double dt, Place&& place) {
    BroadPhase<N>& broad = world.space.broad_phase;
    std::vector<Index> members;
    for (Index index : world.stale_colliders) {
        Collider<N>& collider = world.collider(index);
        if (!std::exchange(collider.is_stale, false) || !collider.enabled) continue;
        members.assign(1, index);
        broad.add(members, true);
        fit_proxy<N>(world.space, index, {}, 0, place);
    }
    for (Index body : world.stale_bodies) {
        if (!std::exchange(world.bodies[body].is_stale, false)) continue;
        members.clear();
        world.colliders_of(body, [&](Index c) {
            if (world.collider(c).is_active() && !broad.has(c)) members.push_back(c);
        });
        broad.add(members, false);
        fit_body_proxies(world, body, dt, place);
    }
    clear_each(world.stale_colliders, world.stale_bodies);
    broad.update();
}

// Undoes what `expose_edits_to_queries` did to the body's boxes in the trees.
template <int N>
void show_fat_boxes(State<N>& world, Index body) {
    BroadPhase<N>& broad = world.space.broad_phase;
    world.colliders_of(body, [&](Index c) {
        if (broad.has(c)) broad.show(c, broad.box(c));
    });
}

}  // namespace

template <int N>
void update_proxies(State<N>& world, Index index, double dt) {
    fit_body_proxies(world, index, dt,
                     [&](Index c, const FloatBounds<N>& box) { world.space.broad_phase.move(c, box); });
}

template <int N>
void mark_stale(State<N>& world, Index body) {
    if (!std::exchange(world.bodies[body].is_stale, true)) world.stale_bodies.push_back(body);
}

template <int N>
void reinsert(State<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    world.space.broad_phase.remove(index);
    if (collider.body != ground) {
        world.colliders_of(collider.body, [&](Index other) { world.space.broad_phase.remove(other); });
        mark_stale(world, collider.body);
    } else if (!std::exchange(collider.is_stale, true)) {
        world.stale_colliders.push_back(index);
    }
}

template <int N>
void expose_edits_to_queries(State<N>& world) {
    BroadPhase<N>& broad = world.space.broad_phase;
    if (world.stale_bodies.empty() && world.stale_colliders.empty()) return broad.update();
    const auto append = [](std::vector<Index>& shown, const std::vector<Index>& stale, Index slots) {
        shown.insert(shown.end(), stale.begin(), stale.end());
        if (shown.size() > 2 * std::size_t(slots)) sort_unique(shown);
    };
    append(world.queryable_stale_bodies, world.stale_bodies, world.bodies.slots());
    append(world.queryable_stale_colliders, world.stale_colliders, world.space.colliders.slots());
    for (Index body : world.stale_bodies) show_fat_boxes(world, body);
    place_stale(world, world.settings.fixed_delta_time,
                [&](Index c, const FloatBounds<N>& box) { broad.show(c, box); });
}

template <int N>
void retract_exposed_edits(State<N>& world) {
    for (Index index : world.queryable_stale_colliders) {
        if (world.collider(index).id && world.collider(index).body == ground) reinsert(world, index);
    }
    for (Index body : world.queryable_stale_bodies) {
        if (world.bodies[body].id) {
            show_fat_boxes(world, body);
            mark_stale(world, body);
        }
    }
    clear_each(world.queryable_stale_colliders, world.queryable_stale_bodies);
}

template <int N>
void sync(State<N>& world, double dt) {
    retract_exposed_edits(world);
    place_stale(world, dt, [&](Index c, const FloatBounds<N>& box) { world.space.broad_phase.move(c, box); });
}

TUMBLE_INSTANTIATE(update_proxies, mark_stale, reinsert, expose_edits_to_queries, retract_exposed_edits,
                   sync);

}  // namespace tumble
