// What a debugger draws, as arrays with a row for each thing. 2D is lifted into the plane z = 0.
//
// Invariant: nothing here changes a world, not even by `sync`, so watching never changes a result.
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <numeric>

#include "bindings/host.h"

namespace tumble {
namespace {

using Array = Typed<"numpy.typing.NDArray[typing.Any]">;

enum class Standing : std::uint8_t { fixed, kinematic, awake, asleep, trigger };

// Gives `items` to NumPy, as rows of `Number`.
template <class Number, class Item>
nb::object to_array(std::vector<Item>&& items) {
    static_assert(sizeof(Item) % sizeof(Number) == 0);
    const std::size_t shape[2] = {items.size(), sizeof(Item) / sizeof(Number)};
    items.reserve(1);  // NumPy wants an address even for no rows.
    auto* kept = new std::vector<Item>(std::move(items));
    const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<Item>*>(p); });
    return nb::ndarray<nb::numpy, Number>(kept->data(), shape[1] == 1 ? 1 : 2, shape, owner).cast();
}

using Point = Vec<3, float>;

template <int N, class T>
Point lifted(const Vec<N, T>& v) {
    return as<float>(padded(v));
}

struct Placement {
    Point position;
    Rotation<3, float> rotation;
};

Placement lifted(const Pose<3>& pose) { return {lifted(pose.position), as<float>(pose.rotation)}; }

Placement lifted(const Pose<2>& pose) {
    const Vec2 x = pose.rotation * Vec2{1, 0};
    // Half the angle, from whichever of its cosine and sine is the larger, and so exact.
    const double large = std::sqrt((1 + abs(x.x)) / 2), small = x.y / (2 * large);
    return {lifted(pose.position), {{0, 0, float(x.x < 0 ? large : small)}, float(x.x < 0 ? small : large)}};
}

template <int N, class Visit>
void active_colliders(const World<N>& world, Visit visit) {
    for (Index index = 0; index < world.space.colliders.slots(); ++index) {
        if (const Collider<N>& c = world.collider(index); c.id && c.is_active()) visit(c, index);
    }
}

struct Key {
    std::uint64_t digest, id, body_id, layer, is_hull;
};

template <int N>
std::uint64_t digest_of(const Collider<N>& c) {
    std::uint64_t digest = c.id;
    for (std::uint64_t part : {c.body_id << 8 | c.layer, std::uint64_t(std::uintptr_t(c.shape))})
        digest *= 0x9e3779b97f4a7c15, digest = (digest ^ digest >> 32) + part;
    return digest;
}

// The keys are left out if the same colliders, with the same shapes, gave the digest `known`.
template <int N>
nb::object colliders(const World<N>& world, std::uint64_t known) {
    std::vector<Placement> poses;
    std::vector<Standing> standings;
    poses.reserve(world.space.colliders.count()), standings.reserve(world.space.colliders.count());
    std::uint64_t digest = 1;
    active_colliders(world, [&](const Collider<N>& c, Index) {
        digest = digest * 0x100000001b3 + digest_of(c);
        poses.push_back(lifted(world.bodies[c.body].pose * c.local));
        standings.push_back(c.is_trigger                   ? Standing::trigger
                            : c.body == ground             ? Standing::fixed
                            : !world.is_dynamic(c.body)    ? Standing::kinematic
                            : world.graph.is_awake(c.body) ? Standing::awake
                                                           : Standing::asleep);
    });
    std::vector<Key> keys;
    if (digest != known) {
        active_colliders(world, [&](const Collider<N>& c, Index index) {
            const bool is_hull = c.shape != world.space.given_shapes[index].get();
            keys.push_back({digest_of(c), c.id, c.body_id, c.layer, is_hull});
        });
    }
    return nb::make_tuple(to_array<float>(std::move(poses)), to_array<std::uint8_t>(std::move(standings)),
                          digest, digest == known ? nb::none() : to_array<std::uint64_t>(std::move(keys)));
}

// For each collider, the id of the oldest body of its island; 0 unless it is dynamic.
template <int N>
nb::object islands(const World<N>& world) {
    std::vector<Index> parent(world.bodies.slots());
    std::iota(parent.begin(), parent.end(), 0);
    const auto root = [&](Index body) {
        while (parent[body] != body) body = parent[body] = parent[parent[body]];
        return body;
    };
    const auto join = [&](Index a, Index b) {
        if (!world.is_dynamic(a) || !world.is_dynamic(b)) return;
        a = root(a), b = root(b);
        world.bodies[a].id < world.bodies[b].id ? parent[b] = a : parent[a] = b;
    };
    for (Index index = 0; index < world.contacts.slots(); ++index) {
        const Contact<N>& contact = world.contacts[index];
        if (contact.first_manifold != none)
            join(world.collider(contact.a()).body, world.collider(contact.b()).body);
    }
    for (Index index = 0; index < world.joints.slots(); ++index) {
        const Joint<N>& joint = world.joints[index];
        if (joint.is_dynamic[0] && joint.is_dynamic[1]) join(joint.bodies[0], joint.bodies[1]);
    }
    std::vector<Id> ids;
    active_colliders(world, [&](const Collider<N>& c, Index) {
        ids.push_back(world.is_dynamic(c.body) ? world.bodies[root(c.body)].id : 0);
    });
    return to_array<Id>(std::move(ids));
}

// The broad phase's box of each collider that has one yet.
template <int N>
nb::object bounds(const World<N>& world) {
    std::vector<FloatBounds<3>> boxes;
    active_colliders(world, [&](const Collider<N>&, Index index) {
        if (!world.space.broad_phase.has(index)) return;
        const auto& box = world.space.broad_phase.box(index);
        boxes.push_back({lifted(box.low), lifted(box.high)});
    });
    return to_array<float>(std::move(boxes));
}

template <int N>
nb::object bodies(const World<N>& world) {
    struct Row {
        Point center, velocity;
    };
    std::vector<Row> rows;
    for (Index index = 1; index < world.bodies.slots(); ++index) {
        const Body<N>& body = world.bodies[index];
        if (body.id && !body.is_suspended) rows.push_back({lifted(body.center), lifted(body.velocity)});
    }
    return to_array<float>(std::move(rows));
}

// The points that touch or push, asleep or not.
template <int N>
nb::object contacts(const World<N>& world) {
    struct Row {
        Point point, normal;
        float impulse;  // Along the normal, over the last step. N·s
    };
    std::vector<Row> rows;
    for (Index index = 0; index < world.contacts.slots(); ++index) {
        const Contact<N>& contact = world.contacts[index];
        world.manifolds_of(contact, [&](Index at) {
            const Manifold<N>& m = world.manifolds[at];
            const Point center = lifted(world.bodies[world.collider(contact.b()).body].center);
            for (int i = 0; i < m.count(); ++i) {
                if (m.impulse[i] == 0 && m.points[i].separation > m.head.slop) continue;
                const Point arm = lifted(from_padded<N>(m.points[i].arm));
                const Point normal = lifted(m.head.normal);
                rows.push_back({center + arm - normal * m.points[i].separation, normal, m.impulse[i]});
            }
        });
    }
    return to_array<float>(std::move(rows));
}

// Where the last step's sweep stopped a fast body.
template <int N>
nb::object impacts(const World<N>& world) {
    struct Row {
        Point point, normal, approach;  // As b met them: a's velocity less its own.
    };
    std::vector<Row> rows;
    for (const auto& [contact, impact_records] : world.impact_records) {
        for (const auto& at : impact_records.points)
            rows.push_back({lifted(at.point), lifted(at.normal), lifted(impact_records.approach)});
    }
    return to_array<float>(std::move(rows));
}

template <int N>
nb::object joints(const World<N>& world) {
    struct Row {
        Placement frames[2];  // The reference, then the one that is measured from it.
        Point centers[2], pulleys[2];
        float is_broken, is_pulley, cone[2];
        float limits[coordinate::count][2];  // NaN where there are none.
    };
    std::vector<Row> rows;
    for (Index index = 0; index < world.joints.slots(); ++index) {
        const Joint<N>& joint = world.joints[index];
        if (!joint.id) continue;  // Free, or a wheel's.
        const JointKind& kind = world.joint_kinds[joint.kind];
        Row& row = rows.emplace_back();
        for (int side = 0; side < 2; ++side) {
            const Body<N>& body = world.bodies[joint.bodies[side]];
            row.frames[side] = lifted(body.pose * joint.frames[side]);
            row.centers[side] =
                joint.bodies[side] == ground ? row.frames[side].position : lifted(body.center);
            row.pulleys[side] = lifted(joint.pulleys[side]), row.cone[side] = float(joint.cone[side]);
        }
        row.is_broken = joint.is_broken, row.is_pulley = kind.is_pulley;
        for (int k = 0; k < coordinate::count; ++k) {
            const bool is_limited = kind.features[k] & (feature::hard_limits | feature::soft_limits);
            const auto& settings = world.joint_blocks[index].settings[k];
            row.limits[k][0] = is_limited ? settings.low : NAN;
            row.limits[k][1] = is_limited ? settings.high : NAN;
        }
    }
    return to_array<float>(std::move(rows));
}

template <class Read>
auto reading(Read read) {
    return [read](const WorldHandle& self) {
        return self.host->by_dimension([&]<int N>() -> Array { return read(self.host->open<N>()); });
    };
}

}  // namespace

void bind_inspection(nb::module_& m) {
    m.def("inspect_colliders", [](const WorldHandle& self, std::uint64_t known) {
        return self.host->by_dimension([&]<int N>()->Typed<"tuple[typing.Any, typing.Any, int, typing.Any]"> {
            return colliders(self.host->open<N>(), known);
        });
    });
    m.def("inspect_islands", reading([](const auto& world) { return islands(world); }));
    m.def("inspect_bounds", reading([](const auto& world) { return bounds(world); }));
    m.def("inspect_bodies", reading([](const auto& world) { return bodies(world); }));
    m.def("inspect_contacts", reading([](const auto& world) { return contacts(world); }));
    m.def("inspect_impacts", reading([](const auto& world) { return impacts(world); }));
    m.def("inspect_joints", reading([](const auto& world) { return joints(world); }));
}

}  // namespace tumble
