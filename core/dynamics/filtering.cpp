#include "dynamics/filtering.h"

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/proxies.h"

namespace tumble {

template <int N>
void forget_ignored(State<N>& world, Id id) {
    auto entry = world.ignored.lower_bound({id, 0});
    for (; entry != world.ignored.end() && entry->first == id; entry = world.ignored.erase(entry)) {
        world.ignored.erase({entry->second, id});
        world.scene_ignored.erase({entry->second, id});
        world.scene_ignored.erase(*entry);
    }
}

template <int N>
void ignore_pair(World<N>& world, BodyOrCollider a, BodyOrCollider b, bool ignore, bool is_implied) {
    const auto id = [&](BodyOrCollider s) {
        return s.is_body ? world.bodies[s.index].id : world.collider(s.index).id;
    };
    const std::pair key(id(a), id(b));
    if (is_implied && world.ignored.contains(key) && !world.scene_ignored.contains(key)) return;
    for (const auto& entry : {key, std::pair(id(b), id(a))}) {
        if (ignore) {
            world.ignored.insert(entry);
        } else {
            world.ignored.erase(entry);
        }
        world.scene_ignored.erase(entry);
        if (ignore && is_implied) world.scene_ignored.insert(entry);
    }
    const auto each = [&](BodyOrCollider s, auto visit) {
        s.is_body ? world.colliders_of(s.index, visit) : visit(s.index);
    };
    for (BodyOrCollider s : {a, b}) {
        if (s.is_body) world.bodies[s.index].has_ignored = true;
        each(s, [&](Index c) { world.collider(c).has_ignored = true; });
    }
    if (!a.is_body && world.collider(a.index).body == ground) a = b;  // Or all that rests on `a` would wake.
    each(a, [&](Index c) {
        refilter_contacts(world, c);
        reinsert(world, c);
    });
}

template <int N>
void ignore_layers(World<N>& world, int a, int b, bool ignore) {
    std::uint32_t* rows = world.settings.ignored_layers;
    if (bool(rows[a] >> b & 1) == ignore) return;
    rows[a] ^= 1u << b;
    if (a != b) rows[b] ^= 1u << a;
    for (Index c = 0; c < world.space.colliders.slots(); ++c) {
        if (world.collider(c).id && world.collider(c).layer == a) {
            refilter_contacts(world, c);
            reinsert(world, c);
        }
    }
}

TUMBLE_INSTANTIATE(forget_ignored, ignore_pair, ignore_layers);

}  // namespace tumble
