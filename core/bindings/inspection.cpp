// Data for debug drawing, as NumPy arrays with a row per object. 2D is placed in the plane z = 0.
//
// Invariant: nothing here changes a world, not even by calling `sync`, so drawing never changes a result.
#include <nanobind/ndarray.h>

#include <cmath>
#include <numeric>

#include "bindings/host.h"

namespace tumble {
namespace {

using Array = Typed<"numpy.typing.NDArray[typing.Any]">;

enum class ColliderState : std::uint8_t { fixed, kinematic, awake, asleep, trigger };

// Hands `items` over to NumPy without copying, as one row of `Number`s per item.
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
Point to_3d(const Vec<N, T>& v) {
    return as<float>(padded(v));
}

struct FloatPose {
    Point position;
    Rotation<3, float> rotation;
};

FloatPose to_3d(const Pose<3>& pose) { return {to_3d(pose.position), as<float>(pose.rotation)}; }

FloatPose to_3d(const Pose<2>& pose) {
    const Vec2 x = pose.rotation * Vec2{1, 0};
    // The cosine and sine of half the angle. The square root gives the larger one, which avoids cancellation.
    const double large = std::sqrt((1 + abs(x.x)) / 2);
    const double small = x.y / (2 * large);
    return {to_3d(pose.position), {{0, 0, float(x.x < 0 ? large : small)}, float(x.x < 0 ? small : large)}};
}

template <int N, class Visit>
void for_active_colliders(const World<N>& world, Visit visit) {
    for (Index index = 0; index < world.space.colliders.slots(); ++index) {
        if (const Collider<N>& c = world.collider(index); c.id && c.is_active()) visit(c, index);
    }
}

// Identifies a collider and its shape, so that Python can cache what it draws for it.
struct Key {
    std::uint64_t digest, id, body_id, layer, is_hull;
};

template <int N>
std::uint64_t digest_of(const Collider<N>& c) {
    std::uint64_t digest = c.id;
    for (std::uint64_t part : {c.body_id << 8 | c.layer, std::uint64_t(std::uintptr_t(c.shape))}) {
        digest *= 0x9e3779b97f4a7c15;
        digest = (digest ^ digest >> 32) + part;
    }
    return digest;
}

template <int N>
Pose<N> pose_to_draw(const World<N>& world, Index index, bool interpolate) {
    const Body<N>& body = world.bodies[index];
    return interpolate ? render_pose<N>(world, body) : body.pose;
}

// Returns (poses, states, digest, keys). The keys are None if the digest equals `known`, which means that
// the colliders and their shapes have not changed.
template <int N>
nb::object inspect_colliders(const World<N>& world, std::uint64_t known, bool interpolate) {
    std::vector<FloatPose> poses;
    std::vector<ColliderState> states;
    poses.reserve(world.space.colliders.count());
    states.reserve(world.space.colliders.count());
    std::uint64_t digest = 1;
    for_active_colliders(world, [&](const Collider<N>& c, Index) {
        digest = digest * 0x100000001b3 + digest_of(c);
        poses.push_back(to_3d(pose_to_draw(world, c.body, interpolate) * c.local));
        states.push_back(c.is_trigger                   ? ColliderState::trigger
                         : c.body == ground             ? ColliderState::fixed
                         : !world.is_dynamic(c.body)    ? ColliderState::kinematic
                         : world.graph.is_awake(c.body) ? ColliderState::awake
                                                        : ColliderState::asleep);
    });
    std::vector<Key> keys;
    if (digest != known) {
        for_active_colliders(world, [&](const Collider<N>& c, Index index) {
            const bool is_hull = c.shape != world.space.given_shapes[index].get() && !c.shape->envelope;
            keys.push_back({digest_of(c), c.id, c.body_id, c.layer, is_hull});
        });
    }
    return nb::make_tuple(to_array<float>(std::move(poses)), to_array<std::uint8_t>(std::move(states)),
                          digest, digest == known ? nb::none() : to_array<std::uint64_t>(std::move(keys)));
}

// For each collider, the id of the oldest body of its island; 0 unless it is dynamic.
template <int N>
nb::object inspect_islands(const World<N>& world) {
    std::vector<Index> parent(world.bodies.slots());
    std::iota(parent.begin(), parent.end(), 0);
    const auto root = [&](Index body) {
        while (parent[body] != body) body = parent[body] = parent[parent[body]];
        return body;
    };
    const auto join = [&](Index a, Index b) {
        if (!world.is_dynamic(a) || !world.is_dynamic(b)) return;
        a = root(a);
        b = root(b);
        if (world.bodies[a].id < world.bodies[b].id) std::swap(a, b);
        parent[a] = b;  // The older body is the root.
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
    for_active_colliders(world, [&](const Collider<N>& c, Index) {
        ids.push_back(world.is_dynamic(c.body) ? world.bodies[root(c.body)].id : 0);
    });
    return to_array<Id>(std::move(ids));
}

// The broad phase's box of each collider that has one yet.
template <int N>
nb::object inspect_bounds(const World<N>& world) {
    std::vector<FloatBounds<3>> boxes;
    for_active_colliders(world, [&](const Collider<N>& collider, Index index) {
        // What was added or moved since the last step has no fat box round it yet, and shows its tight one.
        const BroadPhase<N>& broad = world.space.broad_phase;
        const Pose<N> pose =
            collider.body == ground ? collider.pose : world.bodies[collider.body].pose * collider.local;
        const Bounds<N> tight = collider.shape->bounds(frame_of(pose));
        const bool is_fitted = broad.has(index) && widen(broad.box(index)).contains(tight);
        const FloatBounds<N> box = is_fitted ? broad.box(index) : round_out(tight);
        boxes.push_back({to_3d(box.low), to_3d(box.high)});
    });
    return to_array<float>(std::move(boxes));
}

template <int N>
nb::object inspect_bodies(const World<N>& world) {
    struct Row {
        Point center, velocity;
    };
    std::vector<Row> rows;
    for (Index index = 1; index < world.bodies.slots(); ++index) {
        const Body<N>& body = world.bodies[index];
        if (body.id && !body.is_suspended) rows.push_back({to_3d(body.center), to_3d(body.velocity)});
    }
    return to_array<float>(std::move(rows));
}

// The contact points that touch or carry an impulse, including those of sleeping bodies.
template <int N>
nb::object inspect_contacts(const World<N>& world) {
    struct Row {
        Point point, normal;
        float impulse;  // Along the normal, over the last step. N·s
    };
    std::vector<Row> rows;
    for (Index index = 0; index < world.contacts.slots(); ++index) {
        const Contact<N>& contact = world.contacts[index];
        world.manifolds_of(contact, [&](Index at) {
            const Manifold<N>& m = world.manifolds[at];
            const Point center = to_3d(world.bodies[world.collider(contact.b()).body].center);
            for (int i = 0; i < m.count(); ++i) {
                if (m.impulse[i] == 0 && m.points[i].separation > m.head.slop) continue;
                const Point arm = to_3d(from_padded<N>(m.points[i].arm));
                const Point normal = to_3d(m.head.normal);
                rows.push_back({center + arm - normal * m.points[i].separation, normal, m.impulse[i]});
            }
        });
    }
    return to_array<float>(std::move(rows));
}

// The points where continuous collision stopped a fast body in the last step.
template <int N>
nb::object inspect_impacts(const World<N>& world) {
    struct Row {
        Point point, normal, approach;  // `approach` is a's velocity minus b's, at the impact.
    };
    std::vector<Row> rows;
    for (const auto& [contact, impact] : world.impact_records) {
        for (const auto& at : impact.points)
            rows.push_back({to_3d(at.point), to_3d(at.normal), to_3d(impact.approach)});
    }
    return to_array<float>(std::move(rows));
}

template <int N>
nb::object inspect_joints(const World<N>& world) {
    struct Row {
        FloatPose frames[2];  // The reference, then the one that is measured from it.
        Point centers[2], pulleys[2];
        float is_broken, is_pulley, cone[2];
        float limits[coordinate::count][2];  // NaN where there are none.
    };
    std::vector<Row> rows;
    for (Index index = 0; index < world.joints.slots(); ++index) {
        const Joint<N>& joint = world.joints[index];
        if (!joint.id || joint.is_internal()) continue;  // Free, or a wheel's.
        const JointKind& kind = world.joint_kinds[joint.kind];
        Row& row = rows.emplace_back();
        for (int side = 0; side < 2; ++side) {
            const Body<N>& body = world.bodies[joint.bodies[side]];
            row.frames[side] = to_3d(body.pose * joint.frames[side]);
            row.centers[side] = joint.bodies[side] == ground ? row.frames[side].position : to_3d(body.center);
            row.pulleys[side] = to_3d(joint.pulleys[side]);
            row.cone[side] = float(joint.cone[side]);
        }
        row.is_broken = joint.is_broken;
        row.is_pulley = kind.is_pulley;
        for (int k = 0; k < coordinate::count; ++k) {
            const bool is_limited =
                !kind.is_gear && kind.features[k] & (feature::hard_limits | feature::soft_limits);
            const auto& settings = world.joint_blocks[index].settings[k];
            row.limits[k][0] = is_limited ? settings.low : NAN;
            row.limits[k][1] = is_limited ? settings.high : NAN;
        }
    }
    return to_array<float>(std::move(rows));
}

// The path of each joint that acts: from one centre of mass, through the anchors and any pulleys, to the
// other.
template <int N>
nb::object inspect_joint_paths(const World<N>& world, bool interpolate) {
    struct Row {
        Point points[6];  // Without pulleys, the anchors stand in their places.
        float is_rope;    // Whether it acts along the line between its anchors.
    };
    std::vector<Row> rows;
    for (Index index = 0; index < world.joints.slots(); ++index) {
        const Joint<N>& joint = world.joints[index];
        if (!joint.id || joint.is_internal() || joint.is_broken) continue;
        if (world.bodies[joint.bodies[0]].is_suspended || world.bodies[joint.bodies[1]].is_suspended)
            continue;
        const JointKind& kind = world.joint_kinds[joint.kind];
        Row& row = rows.emplace_back();
        row.is_rope = kind.features[coordinate::radial] != 0;
        for (int side = 0; side < 2; ++side) {
            const Index body = joint.bodies[side];
            const Pose<N> pose = pose_to_draw(world, body, interpolate);
            const Point anchor = to_3d(pose * joint.frames[side].position);
            row.points[side ? 5 : 0] =
                body == ground ? anchor : to_3d(pose * world.bodies[body].local_center);
            row.points[side ? 4 : 1] = anchor;
            row.points[side ? 3 : 2] = kind.is_pulley ? to_3d(joint.pulleys[side]) : anchor;
        }
    }
    return to_array<float>(std::move(rows));
}

template <auto in_2d, auto in_3d>
Array inspector(const WorldHandle& self) {
    return self.is_3d() ? in_3d(self.host->open<3>()) : in_2d(self.host->open<2>());
}

}  // namespace

void bind_inspection(nb::module_& m) {
    using Colliders = Typed<"tuple[typing.Any, typing.Any, int, typing.Any]">;
    m.def(
        "inspect_colliders",
        per_dimension([]<int N>(const WorldHandle& self, std::uint64_t known, bool interpolate) -> Colliders {
            return inspect_colliders(open<N>(self).world, known, interpolate);
        }),
        nb::arg("world"), nb::arg("known"), nb::arg("interpolate") = false);
    m.def("inspect_joint_paths", per_dimension([]<int N>(const WorldHandle& self, bool interpolate) -> Array {
              return inspect_joint_paths(open<N>(self).world, interpolate);
          }));
    m.def("inspect_islands", inspector<inspect_islands<2>, inspect_islands<3>>);
    m.def("inspect_bounds", inspector<inspect_bounds<2>, inspect_bounds<3>>);
    m.def("inspect_bodies", inspector<inspect_bodies<2>, inspect_bodies<3>>);
    m.def("inspect_contacts", inspector<inspect_contacts<2>, inspect_contacts<3>>);
    m.def("inspect_impacts", inspector<inspect_impacts<2>, inspect_impacts<3>>);
    m.def("inspect_joints", inspector<inspect_joints<2>, inspect_joints<3>>);
}

}  // namespace tumble
