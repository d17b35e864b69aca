// The life of a pair: found by the broad phase, given manifolds, and ended.
#pragma once

#include "world/events.h"
#include "world/probe.h"
#include "world/sleep.h"

namespace tumble {

template <int N>
bool is_ignored(const State<N>& world, const Collider<N>& a, const Collider<N>& b) {
    if (!a.has_ignored || !b.has_ignored) return false;
    for (Id of_a : {a.id, a.body_id}) {
        for (Id of_b : {b.id, b.body_id}) {
            if (world.ignored.contains({of_a, of_b})) return true;
        }
    }
    return false;
}

template <int N>
bool are_joined(const State<N>& world, Index a, Index b) {
    bool joined = false;
    if (world.bodies[a].first_joint == none) return false;
    world.joints_of(b, [&](Index index) {
        const Joint<N>& joint = world.joints[index];
        joined |= !joint.lets_collide && joint.bodies[1 - joint.side_of(b)] == a;
    });
    return joined;
}

// Unity's table: a collision needs a dynamic body, and a trigger any body at all.
template <int N>
bool may_meet(const State<N>& world, const Collider<N>& a, const Collider<N>& b) {
    if (a.body == b.body || !a.is_active() || !b.is_active()) return false;
    if (world.settings.ignored_layers[a.layer] >> b.layer & 1) return false;
    if (!a.is_trigger && !b.is_trigger && !world.is_dynamic(a.body) && !world.is_dynamic(b.body))
        return false;
    return !is_ignored(world, a, b) && (world.joints.count() == 0 || !are_joined(world, a.body, b.body));
}

// Whether `a` should be the first of the pair: the immovable one, else the flatter or larger.
template <int N>
bool comes_first(const State<N>& world, Index a, Index b) {
    const auto key = [&](Index index) {
        const Collider<N>& c = world.collider(index);
        return std::tuple(world.is_dynamic(c.body), !c.shape->has_pieces, c.shape->convex.rank(),
                          -c.shape->core_reach, index);
    };
    return key(a) < key(b);
}

template <int N>
Index add_contact(State<N>& world, Index a, Index b) {
    if (!comes_first(world, a, b)) std::swap(a, b);
    const Index index = world.contacts.add();
    Contact<N>& contact = world.contacts[index];
    contact.is_trigger = world.collider(a).is_trigger || world.collider(b).is_trigger;
    contact.a_is_dynamic = world.is_dynamic(world.collider(a).body);
    for (int side = 0; side < 2; ++side) {
        const Index collider = side ? b : a,
                    next = std::exchange(world.collider(collider).first_contact, index);
        contact.sides[side] = {collider, none, next};
        if (next != none) world.contacts[next].side_of(collider).previous = index;
    }
    world.pairs.insert(pair_key(a, b));
    watch(world, index);
    return index;
}

template <int N>
Index find_contact(const State<N>& world, Index a, Index b) {
    if (!world.pairs.contains(pair_key(a, b))) return none;
    if (world.collider(a).body == ground) std::swap(a, b);  // The ground's lists can be long.
    Index index = world.collider(a).first_contact;
    while (world.contacts[index].a() != b && world.contacts[index].b() != b)
        index = world.contacts[index].side_of(a).next;
    return index;
}

// Replaces a manifold's geometry and forces, and keeps its place in the graph. Returns whether the
// plan must change.
template <int N>
bool overwrite(State<N>& world, Manifold<N>& old, Manifold<N> fresh) {
    const bool replan = fresh.kind != old.kind && old.link != none;
    fresh.contact = old.contact, fresh.next = old.next, fresh.link = old.link;
    fresh.colour = old.colour, fresh.touching = old.touching;
    fresh.is_overloaded = old.is_overloaded;
    old = fresh;
    if (replan) world.graph.links[old.link].kind = old.kind;
    return replan;
}

template <int N>
void set_manifolds(State<N>& world, Index index, const Manifold<N>* fresh, Index count) {
    Contact<N>& contact = world.contacts[index];
    const Index body_a = world.collider(contact.a()).body, b = world.collider(contact.b()).body;
    const Index a = contact.a_is_dynamic ? body_a : none;
    Index last = none, at = contact.first_manifold, used = 0;
    for (; at != none && used < count; last = at, at = world.manifolds[at].next) {
        world.graph.changed |= overwrite(world, world.manifolds[at], fresh[used++]);
    }
    const auto tail = [&]() -> Index& {
        return last == none ? contact.first_manifold : world.manifolds[last].next;
    };
    for (tail() = none; at != none;) {
        Manifold<N>& m = world.manifolds[at];
        if (m.touching) world.unsettled.push_back(index);
        remove_link(world, m.link);
        world.graph.release_colour(a, b, m.colour);
        world.manifolds.remove(std::exchange(at, m.next));
    }
    if (used == count) return;
    // Two sleepers that are merely found to touch sleep on.
    bool wakes = world.graph.is_awake(body_a) || world.graph.is_awake(b);
    for (Index i = 0; i < count; ++i) wakes |= fresh[i].points[0].separation < -2 * fresh[i].head.slop;
    for (Index body : {a, b}) {
        if (wakes && body != none && !world.graph.is_awake(body)) wake(world, body);
    }
    for (; used < count; last = at) {
        at = world.manifolds.add();
        Manifold<N>& m = world.manifolds[at] = fresh[used++];
        m.contact = index;
        m.colour = world.graph.take_colour(a, b);
        tail() = at;
        if (wakes) link_manifold(world, at);
    }
}

template <int N>
void remove_contact(World<N>& world, Index index) {
    report(world, index, false);
    set_manifolds<N>(world, index, nullptr, 0);
    unwatch(world, index);
    const Contact<N>& contact = world.contacts[index];
    for (const auto& [collider, previous, next] : contact.sides) {
        (previous == none ? world.collider(collider).first_contact
                          : world.contacts[previous].side_of(collider).next) = next;
        if (next != none) world.contacts[next].side_of(collider).previous = previous;
    }
    world.pairs.erase(pair_key(contact.a(), contact.b()));
    world.strikes.erase(index);
    world.contacts.remove(index);
}

// Makes the next step look at the pair afresh.
template <int N>
void forget_geometry(State<N>& world, Index index) {
    watch(world, index);
    Contact<N>& contact = world.contacts[index];
    contact.can_recycle = false;
    world.watched[contact.is_trigger][contact.place].valid_until = -1;
}

// After a change to a collider: wakes what rests on it, and ends the pairs that no longer hold.
template <int N>
void review_contacts(World<N>& world, Index collider) {
    if (const Index body = world.collider(collider).body; world.vehicles.contains(body)) wake(world, body);
    if (std::exchange(world.collider(collider).has_borne_wheel, false)) {
        for (const auto& [body, vehicle] : world.vehicles) {
            for (const Wheel& wheel : vehicle.wheels) {
                if (wheel.ground == world.collider(collider).id) wake(world, body);
            }
        }
    }
    world.contacts_of(collider, [&](Index index) {
        const Contact<N>& contact = world.contacts[index];
        const Collider<N>&a = world.collider(contact.a()), &b = world.collider(contact.b());
        if (contact.first_manifold != none) wake(world, b.body);
        if (contact.is_reported && (a.has_effector || b.has_effector))
            wake(world, (a.has_effector ? b : a).body);
        const bool is_trigger = a.is_trigger || b.is_trigger;
        const bool same_roles = contact.a_is_dynamic == world.is_dynamic(a.body) && world.is_dynamic(b.body);
        if (may_meet(world, a, b) && contact.is_trigger == is_trigger && (is_trigger || same_roles)) {
            forget_geometry(world, index);
        } else {
            remove_contact(world, index);
        }
    });
}

// A heap has about 8 pairs for each collider. n bodies at one point have n²/2, and a pair that touches
// takes over 1 kB.
template <int N>
std::size_t most_pairs(const State<N>& world) {
    return 1'000'000 + 32 * std::size_t(world.space.colliders.count());
}

// Gives a contact to each new pair of overlapping fat boxes. If they are too many, it changes nothing
// and returns false.
template <int N>
bool find_pairs(World<N>& world, Team& team) {
    BroadPhase<N>& broad = world.space.broad_phase;
    broad.update();
    const std::vector<Index>& moved = broad.moved();
    if (moved.empty()) return true;
    const std::size_t room = most_pairs(world) - min(most_pairs(world), world.contacts.count());
    team.for_ranges(moved.size(), 32, [&](Index begin, Index end, int worker) {
        for (Index i = begin; i < end && world.notes[worker].pairs.size() <= room; ++i) {
            const Index mine = moved[i];
            if (!broad.has(mine)) continue;
            const Collider<N>& collider = world.collider(mine);
            broad.overlapping(
                collider.body == ground ? broad.moving : broad.both, mine, broad.box(mine), [&](Index other) {
                    if (other <= mine && broad.has_moved(other)) return;  // The other one finds it.
                    const std::uint64_t key = pair_key(mine, other);
                    if (!world.pairs.contains(key) && may_meet(world, collider, world.collider(other))) {
                        world.notes[worker].pairs.push_back(key);
                    }
                });
        }
    });
    std::vector<std::uint64_t>& found = world.gathered.pairs;
    world.notes.drain(&Notes<N>::pairs, found);
    if (found.size() > room) return false;
    std::sort(found.begin(), found.end());
    world.pairs.reserve(world.contacts.count() + found.size());
    for (std::uint64_t key : found) add_contact(world, Index(key >> 32), Index(key));
    broad.forget_moves();
    return true;
}

// Calls evaluate(watch, worker) for each watched pair whose bodies may have moved enough to matter,
// and drops the pairs that have parted or sleep.
template <int N, class Evaluate>
void visit_watched(World<N>& world, Team& team, bool triggers, const Evaluate& evaluate) {
    std::vector<Watch>& list = world.watched[triggers];
    if (list.empty()) return;
    const BroadPhase<N>& broad = world.space.broad_phase;
    team.for_ranges(list.size(), 64, [&](Index begin, Index end, int worker) {
        Notes<N>& notes = world.notes[worker];
        Index due[64];
        while (begin < end) {
            int count = 0;
            for (; begin < end && count < 64; ++begin) {
                const Watch& w = list[begin];
                if (world.odometers[w.body_a].expected + world.odometers[w.body_b].expected >=
                    w.valid_until) {
                    due[count++] = begin;
                    prefetch(world.contacts[w.contact]);
                } else if (!world.graph.is_awake(w.body_b) && !world.graph.is_awake(w.body_a)) {
                    notes.idle.push_back(w.contact);
                }
            }
            for (int i = 0; i < count; ++i) {
                if (i + 2 < count) {
                    const Watch& later = list[due[i + 2]];
                    const Contact<N>& pair = world.contacts[later.contact];
                    prefetch(world.collider(pair.a()), 128), prefetch(world.collider(pair.b()), 128);
                    for (Index body : {later.body_a, later.body_b})
                        prefetch(world.bodies[body], 128), prefetch(world.bodies[body].inner_radius);
                    if (pair.first_manifold != none) prefetch(world.manifolds[pair.first_manifold]);
                }
                Watch& w = list[due[i]];
                const Contact<N>& contact = world.contacts[w.contact];
                if (contact.first_manifold == none &&
                    !broad.box(contact.a()).overlaps(broad.box(contact.b()))) {
                    notes.parted.push_back(w.contact);
                    continue;
                }
                const Meter meter = Meter::of_pair(world, w.contact, worker);
                const double allowance = max(evaluate(w, worker), 1e-9);
                w.valid_until =
                    world.odometers[w.body_a].travelled + world.odometers[w.body_b].travelled + allowance;
            }
        }
    });
    for (Index index : world.gather(&Notes<N>::idle)) unwatch(world, index);
    for (Index index : world.gather(&Notes<N>::parted)) remove_contact(world, index);
}

}  // namespace tumble
