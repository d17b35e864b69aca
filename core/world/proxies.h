// Keeps colliders' poses and fat boxes in line with their bodies.
#pragma once

#include "world/world.h"

namespace tumble {

// The distances at which two shapes interact. They shrink with the smaller one.
inline Reach reach_for(double inner_radius, double metre) {
    const double margin = min(tuning::contact_margin * metre, inner_radius);
    return {min(tuning::slop * metre, tuning::slop_share * inner_radius), margin, margin};
}

// How far ahead contacts are looked for. Beyond it, the sweep after the solve takes over.
template <int N>
double look_ahead_limit(const Body<N>& body, double metre) {
    // The sweep moves one body alone, which would tear it from its joints.
    if (body.first_joint != none && body.detection != Detection::discrete)
        return tuning::held_look_ahead * metre;
    return min(double(body.inner_radius), tuning::look_ahead * metre);
}

// The part of a motion along which static contacts are looked for. A body on something immovable looks
// farther for where that bends, since the sweep would turn a curve into a few hard impacts.
template <int N>
Vec<N> foreseen_along_track(const State<N>& world, Index index, const Vec<N>& motion) {
    const Body<N>& body = world.bodies[index];
    const double limit = look_ahead_limit(body, world.space.metre);
    if (length_squared(motion) <= limit * limit) return motion;
    const bool is_held =
        world.graph.immovable_constraints(index) > 0 && body.detection != Detection::discrete;
    return limited(motion, is_held ? tuning::held_look_ahead * world.space.metre : limit);
}

// A joint can fling its body at the ground within a step, so that contact is made earlier.
template <int N>
double fling_reach(const Body<N>& body, double metre) {
    return body.first_joint == none
               ? 0
               : min(tuning::fling_sizes * body.inner_radius, tuning::fling_reach * metre);
}

template <int N>
double spin_reach(const Body<N>& body, double dt) {
    return min(length(body.spin) * dt, 2.0) * body.spin_radius;
}

// Calls regrow(collider, box) if the collider's fat box no longer suits it.
template <int N, class Regrow>
void fit_proxy(const Space<N>& space, Index index, const Vec<N>& motion, double spin, Regrow&& regrow) {
    const Collider<N>& collider = space.colliders[index];
    const Shape<N>& shape = *collider.shape;
    const double margin = reach_for(shape.inner_radius, space.metre).margin;
    const Bounds<N> needed = shape.bounds(frame_of(collider.pose)).grown(margin / 2 + spin).swept(motion);
    const double slack = collider.body == ground ? 0
                                                 : min(tuning::box_slack * space.metre,
                                                       tuning::box_slack_share * shape.inner_radius);
    const Bounds<N> fat = widen(space.broad_phase.box(index));
    const double too_loose = 4 * (slack + largest(abs(motion))) + 1e-6 * largest(abs(needed.high));
    if (fat.contains(needed) && needed.grown(too_loose).contains(fat)) return;
    regrow(index, round_out(needed.grown(slack).swept(motion * 2.0)));
}

template <int N, class Regrow>
void follow_body(State<N>& world, Index index, double dt, Regrow&& regrow) {
    const Body<N>& body = world.bodies[index];
    const double speed = length(body.velocity), spin = spin_reach(body, dt);
    world.odometers[index].expected = world.odometers[index].travelled + speed * dt + spin + body.stroke;
    const bool is_speculative = body.detection == Detection::speculative;
    const double fling = fling_reach(body, world.space.metre);
    const Vec<N> motion =
        is_speculative ? body.velocity * dt : foreseen_along_track(world, index, body.velocity * dt);
    world.colliders_of(index, [&](Index c) {
        Collider<N>& collider = world.collider(c);
        collider.pose = body.pose * collider.local;
        if (collider.is_active())
            fit_proxy(world.space, c, motion,
                      body.stroke + (is_speculative             ? fling + spin
                                     : body.first_joint != none ? max(fling, spin)
                                                                : 0),
                      regrow);
    });
}

template <int N>
void follow_body(State<N>& world, Index index, double dt) {
    follow_body(world, index, dt,
                [&](Index c, const FloatBounds<N>& box) { world.space.broad_phase.move(c, box); });
}

template <int N>
void mark_stale(State<N>& world, Index body) {
    if (!std::exchange(world.bodies[body].is_stale, true)) world.stale_bodies.push_back(body);
}

// Takes the collider out of the broad phase; `sync` puts it back, and its pairs are looked for anew.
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

// Puts what was edited into the broad phase, by place(collider, box) where its box has to change.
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
        follow_body(world, body, dt, place);
    }
    world.stale_colliders.clear(), world.stale_bodies.clear();
    broad.update();
}

// Takes back what `show_edits` did to the trees.
template <int N>
void show_fat_boxes(State<N>& world, Index body) {
    BroadPhase<N>& broad = world.space.broad_phase;
    world.colliders_of(body, [&](Index c) {
        if (broad.has(c)) broad.show(c, broad.box(c));
    });
}

// Lets queries see every edit. Fat boxes decide the order in which pairs are found, and so the last
// bits of what follows: they are left alone, or looking at a world would change its future.
template <int N>
void show_edits(State<N>& world) {
    BroadPhase<N>& broad = world.space.broad_phase;
    if (world.stale_bodies.empty() && world.stale_colliders.empty()) return broad.update();
    const auto note = [](std::vector<Index>& shown, const std::vector<Index>& stale, Index slots) {
        shown.insert(shown.end(), stale.begin(), stale.end());
        if (shown.size() > 2 * std::size_t(slots)) sort_unique(shown);
    };
    note(world.shown_bodies, world.stale_bodies, world.bodies.slots());
    note(world.shown_colliders, world.stale_colliders, world.space.colliders.slots());
    for (Index body : world.stale_bodies) show_fat_boxes(world, body);
    place_stale(world, world.settings.fixed_delta_time,
                [&](Index c, const FloatBounds<N>& box) { broad.show(c, box); });
}

// Undoes `show_edits`.
template <int N>
void hide_edits(State<N>& world) {
    for (Index index : world.shown_colliders) {
        if (world.collider(index).id && world.collider(index).body == ground) reinsert(world, index);
    }
    for (Index body : world.shown_bodies) {
        if (world.bodies[body].id) show_fat_boxes(world, body), mark_stale(world, body);
    }
    world.shown_colliders.clear(), world.shown_bodies.clear();
}

// Brings the broad phase up to date with every edit. Steps and characters' moves begin with it.
template <int N>
void sync(State<N>& world, double dt) {
    hide_edits(world);
    place_stale(world, dt, [&](Index c, const FloatBounds<N>& box) { world.space.broad_phase.move(c, box); });
}

}  // namespace tumble
