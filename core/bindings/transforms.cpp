// A transform: its pose, its place in the hierarchy, and the body and colliders that it places.
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/scene_host.h"
#include "hierarchy/cloning.h"
#include "hierarchy/edits.h"
#include "hierarchy/kinematic_children.h"
#include "hierarchy/parts.h"
#include "hierarchy/poses.h"

namespace tumble {
namespace {

using Type = nb::class_<NodeHandle>;
using SpaceIn = Typed<"typing.Literal['self', 'world']">;
using ListOut = Typed<"list[typing.Any]">;

nb::list refits_to_python(const std::vector<Refit>& refits) {
    nb::list list;
    for (const Refit& r : refits)
        list.append(nb::make_tuple(r.node, r.collider.is_2d, r.collider.id, frame_to_python(r.placed),
                                   r.is_rescaled));
    return list;
}

Id id_of(const Scene& scene, Index index) { return index == none ? 0 : scene.node(index).id; }

// `parent` may be null.
Index index_of_parent(const std::shared_ptr<SceneHost>& host, const NodeHandle* parent) {
    if (parent && (parent->host != host || !parent->exists()))
        throw nb::value_error("parent is not in this scene");
    return parent ? parent->index : none;
}

// Tells Python of the watched nodes that a write may move. Returns what to call after the write, or null.
nb::object announce_write(const NodeIn& self) {
    if (self.p->host->hierarchy.watched.empty()) return {};
    const Scene scene = open(self);
    std::vector<Id> ids;
    for (const Index index : scene.hierarchy.watched) {
        if (is_within(scene, index, self.p->index)) ids.push_back(scene.node(index).id);
    }
    return ids.empty() ? nb::object() : self.h.attr("_before_write")(ids);
}

// Calls change(scene, arrangement) and rearranges the node accordingly. Python then refits the shapes, and
// carries the soft bodies. If one cannot take its new scale or join its new body, everything is put back.
template <class Change>
void write(const NodeIn& self, const Change& change) {
    const nb::object after_write = announce_write(self);
    const Index index = self.p->index;
    Scene scene = open(self);
    const Arrangement before = arrangement_of(scene, index);
    const Id parent_id = id_of(scene, before.parent);
    Arrangement next = before;
    change(scene, next);
    require_in_range(next.local.pose.position);
    Quat& rotation = next.local.pose.rotation;
    if (abs(norm_squared(rotation) - 1) >= 1e-14) rotation = unit(rotation);
    rearrange(scene, index, before, next);
    try {
        if (!scene.refits.empty()) self.h.attr("_refit")(refits_to_python(scene.refits));
        if (after_write) after_write();
    } catch (const nb::python_error&) {
        Scene again = open(self);
        const bool has_parent =
            again.hierarchy.nodes.has(before.parent) && again.node(before.parent).id == parent_id;
        if (before.parent != none && (!has_parent || is_within(again, before.parent, index))) throw;
        rearrange(again, index, arrangement_of(again, index), before);
        self.h.attr("_refit")(refits_to_python(again.refits));
        throw;
    }
    EditWatch& watch = *self.p->host->watch;
    for (const Part& body : scene.teleported_bodies) watch.report(!body.is_2d, body.id, "transform");
    for (const Part& part : scene.moved_static_colliders) watch.report(!part.is_2d, part.id, "transform");
}

// The parent's frame for a write in world space. Something that is only shown on an interpolated body is
// placed relative to what is shown.
Affine frame_above(const Scene& scene, Index index) {
    const Node& node = scene.node(index);
    return world_frame(scene, node.parent, !node.body);
}

Affine shown(const NodeIn& self) { return world_frame(open(self, Access::read), self.p->index, true); }
LocalTransform shown_local(const NodeIn& self) {
    return current_local(open(self, Access::read), self.p->index, true);
}

bool is_own_space(nb::handle space) {
    const auto is = [&](const char* name) {
        return PyUnicode_Check(space.ptr()) && PyUnicode_CompareWithASCIIString(space.ptr(), name) == 0;
    };
    static const nb::handle own = PyUnicode_InternFromString("self");
    if (space.is(own) || is("self")) return true;
    if (!is("world")) refuse(PyExc_ValueError, "space", "'self' or 'world'", space);
    return false;
}

// The node's pose in the world, given its present arrangement.
Pose<3> pose_now(const Scene& scene, Index index, const Arrangement& now) {
    return now.parent == none ? now.local.pose : world_frame(scene, index).pose;
}

void set_pose(const NodeIn& self, const PartialVector* position, const Quat* rotation, bool is_shown) {
    write(self, [&](const Scene& scene, Arrangement& next) {
        const Affine above = is_shown ? frame_above(scene, self.p->index) : world_frame(scene, next.parent);
        if (rotation) next.local.pose.rotation = above.local_rotation(*rotation);
        if (!position) return;
        const double z = position->has_z ? 0 : world_frame(scene, self.p->index).pose.position.z;
        next.local.pose.position = above.local_point(position->with_z(z));
    });
}

void bind_pose(Type& type) {
    const auto value = nb::for_setter("value"_a.none());
    type.def_prop_rw(
        "position", [](NodeIn self) { return shown(self).pose.position; },
        [](NodeIn self, VectorIn given) {
            const PartialVector position(given, "position");
            set_pose(self, &position, nullptr, true);
        },
        nb::for_getter("In the world."), value);
    type.def_prop_rw(
        "rotation", [](NodeIn self) { return shown(self).pose.rotation; },
        [](NodeIn self, VectorIn given) {
            const Quat rotation = rotation_or_degrees(given, "rotation");
            set_pose(self, nullptr, &rotation, true);
        },
        nb::for_getter("In the world."), value);
    type.def_prop_rw(
        "local_position", [](NodeIn self) { return shown_local(self).pose.position; },
        [](NodeIn self, VectorIn given) {
            const PartialVector position(given, "local_position");
            write(self, [&](const Scene&, Arrangement& next) {
                next.local.pose.position = position.with_z(next.local.pose.position.z);
            });
        },
        nb::for_getter("In its parent's space."), value);
    type.def_prop_rw(
        "local_rotation", [](NodeIn self) { return shown_local(self).pose.rotation; },
        [](NodeIn self, VectorIn given) {
            const Quat rotation = rotation_or_degrees(given, "local_rotation");
            write(self, [&](const Scene&, Arrangement& next) { next.local.pose.rotation = rotation; });
        },
        nb::for_getter("In its parent's space."), value);
    type.def_prop_rw(
        "_local_scale", [](NodeIn self) { return open(self, Access::read).node(self.p->index).local.scale; },
        [](NodeIn self, VectorIn given) {
            const PartialVector scale(given, "local_scale");
            write(self, [&](const Scene&, Arrangement& next) {
                next.local.scale = scale.with_z(next.local.scale.z);
            });
        },
        value);
    type.def_prop_ro(
        "lossy_scale",
        [](NodeIn self) { return refreshed(open(self, Access::read), self.p->index).offset.stretch.scale; },
        "The scale in the world, leaving out any shear.");
    type.def(
        "transform_point",
        [](NodeIn self, VectorIn given) {
            const Vec3 at = PartialVector(given, "point").value;
            return shown(self).point(at);
        },
        "point"_a.none(), "From this object's space to the world's.");
    type.def(
        "inverse_transform_point",
        [](NodeIn self, VectorIn given) {
            const Vec3 at = PartialVector(given, "point").value;
            return shown(self).local_point(at);
        },
        "point"_a.none(), "From the world's space to this object's.");
    type.def(
        "_set_pose",
        [](NodeIn self, VectorIn place, VectorIn turn, bool is_shown) {
            const PartialVector position(place, "position");
            const Quat rotation = rotation_or_degrees(turn, "rotation");
            set_pose(self, &position, &rotation, is_shown);
        },
        "position"_a.none(), "rotation"_a.none(), "is_shown"_a);
    type.def(
        "translate",
        [](NodeIn self, VectorIn given, SpaceIn space) {
            const Vec3 offset = PartialVector(given, "offset").value;
            const bool is_own = is_own_space(space);
            write(self, [&](const Scene& scene, Arrangement& next) {
                const Pose<3> now = pose_now(scene, self.p->index, next);
                next.local.pose.position = world_frame(scene, next.parent)
                                               .local_point(is_own ? now * offset : now.position + offset);
            });
        },
        "offset"_a.none(), "space"_a.none() = nb::steal(PyUnicode_InternFromString("self")),
        "Move by so many metres along its own axes, or the world's.");
    type.def(
        "rotate",
        [](NodeIn self, VectorIn angles, SpaceIn space) {
            const bool is_euler = PySequence_Check(angles.ptr()) && PyObject_Size(angles.ptr()) == 3;
            if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw nb::python_error();
            PyErr_Clear();
            const Quat turn =
                is_euler ? from_euler(point<3>(angles, "angles")) : rotation_or_degrees(angles, "angles");
            const bool is_own = is_own_space(space);
            write(self, [&](const Scene& scene, Arrangement& next) {
                const Quat now = pose_now(scene, self.p->index, next).rotation;
                next.local.pose.rotation =
                    world_frame(scene, next.parent).local_rotation(is_own ? now * turn : turn * now);
            });
        },
        "angles"_a.none(), "space"_a.none() = nb::steal(PyUnicode_InternFromString("self")),
        "Turn by Euler angles, a quaternion, or degrees about Z, in its axes or the world's.");
    type.def("_world_frame", [](NodeIn self, bool is_shown) {
        return frame_to_python(world_frame(open(self, Access::read), self.p->index, is_shown));
    });
    type.def("_local_frame", [](NodeIn self, bool is_current) {
        const Scene scene = open(self, Access::read);
        const LocalTransform local =
            is_current ? current_local(scene, self.p->index) : scene.node(self.p->index).local;
        return frame_to_python({local.pose, {local.scale}});
    });
    type.def(
        "_settled_frame",
        [](NodeIn self, bool is_local) {
            const Scene scene = open(self, Access::read);
            const double interpolated_at = std::exchange(scene.hierarchy.interpolated_at, -1);
            const LocalTransform local = current_local(scene, self.p->index, true);
            const Affine outer = world_frame(scene, self.p->index, true);
            scene.hierarchy.interpolated_at = interpolated_at;
            return frame_to_python(is_local ? Affine{local.pose, {local.scale}} : outer);
        },
        "Its local or world frame once kinematic children have followed their parents, without "
        "interpolation.");
    type.def("_offset_frame", [](NodeIn self) {
        return frame_to_python(refreshed(open(self, Access::read), self.p->index).offset);
    });
}

std::vector<Id> ids_of(const Scene& scene, const std::vector<Index>& nodes) {
    std::vector<Id> ids;
    for (const Index index : nodes) ids.push_back(scene.node(index).id);
    return ids;
}

// Other nodes are named by their ids, and 0 stands for none.
void bind_tree(Type& type) {
    type.def_ro("_id", &NodeHandle::id);
    type.def_prop_ro("_parent_id", [](NodeIn self) {
        const Scene scene = open(self, Access::read);
        return id_of(scene, scene.node(self.p->index).parent);
    });
    type.def(
        "_body_key",
        [](NodeIn self) {
            const Scene scene = open(self, Access::read);
            const Index carrier = refreshed(scene, self.p->index).carrier;
            const Part body = carrier == none ? Part{} : scene.node(carrier).body;
            return std::tuple(body.is_2d, body.id);
        },
        "Whether the body that carries it is 2D, and its id.");
    type.def("_child_ids", [](NodeIn self) {
        const Scene scene = open(self, Access::read);
        std::vector<Id> ids;
        for (Index at = scene.node(self.p->index).first_child; at != none; at = scene.node(at).next)
            ids.push_back(scene.node(at).id);
        return ids;
    });
    type.def("_subtree_ids", [](NodeIn self) {
        const Scene scene = open(self, Access::read);
        return ids_of(scene, scene.subtree(self.p->index));
    });
    type.def(
        "_contains",
        [](NodeIn self, const NodeHandle& other) {
            const Scene scene = open(self, Access::read);
            return is_within(scene, index_of_parent(self.p->host, &other), self.p->index);
        },
        "Whether the other is this one, or lies below it.");
    type.def(
        "_set_parent",
        [](NodeIn self, const NodeHandle* parent, bool stays) {
            write(self, [&](const Scene& scene, Arrangement& next) {
                next.parent = index_of_parent(self.p->host, parent);
                if (is_within(scene, next.parent, self.p->index))
                    throw nb::value_error("parent lies below it");
                if (stays)
                    next.local =
                        world_frame(scene, next.parent).child_like(world_frame(scene, self.p->index));
            });
        },
        "parent"_a.none(), "stays"_a);
    const auto flag = [](bool Node::* member) {
        return [member](const NodeHandle& self) {
            return self.exists() && self.host->hierarchy.nodes[self.index].*member;
        };
    };
    type.def_prop_ro("_is_active", flag(&Node::is_active));
    type.def_prop_ro("_is_live", flag(&Node::is_live));
    type.def_prop_rw("_is_independent", flag(&Node::is_independent), [](NodeIn self, bool value) {
        const Scene scene = open(self);
        scene.node(self.p->index).is_independent = value;
        review_kinematic_child(scene, self.p->index);
    });
    type.def(
        "_set_active",
        [](NodeIn self, bool value) {
            Scene scene = open(self);
            scene.node(self.p->index).is_active = value;
            return ids_of(scene, update_activity(scene, self.p->index));
        },
        "Returns the nodes whose activity in the hierarchy has changed.");
    type.def("_remove", [](NodeIn self) { remove_nodes(open(self), self.p->index); });
}

void bind_parts(Type& type) {
    type.def(
        "_set_body",
        [](NodeIn self, const BodyHandle* body) {
            write(self, [&](const Scene&, Arrangement& next) { next.body = self.p->host->part_of(body); });
        },
        "body"_a.none(), nb::sig("def _set_body(self, body: object) -> None"),
        "Gives it a body that stands where it does, or none.");
    type.def(
        "_watch",
        [](NodeIn self) {
            std::vector<Index>& watched = open(self).hierarchy.watched;
            if (!std::ranges::count(watched, self.p->index)) watched.push_back(self.p->index);
        },
        "Makes each write at or above it call `_before_write` on the transform that is written.");
    type.def("_review_body", [](NodeIn self) { review_kinematic_child(open(self), self.p->index); });
    type.def("_frame_of_mount", [](NodeIn self, const Vec3& position, const Quat& rotation, int dimensions) {
        const Node& node = refreshed(open(self), self.p->index);
        return frame_to_python(frame_of_mount(node, {position, rotation}, dimensions == 2));
    });
    type.def(
        "_mount",
        [](NodeIn self, const ColliderHandle& collider, const Vec3& position, const Quat& rotation) {
            Scene scene = open(self);
            Mount mount{self.p->host->part_of(&collider), none, {position, rotation}};
            if (!scene.has_collider(mount.collider)) raise_removed(collider, "collider");
            mount.placed = frame_of_mount(refreshed(scene, self.p->index), mount.local, mount.collider.is_2d);
            add_mount(scene, self.p->index, mount);
        },
        nb::sig("def _mount(self, collider: object, position: Vector3, rotation: Quaternion, /) -> None"),
        "Makes it place a collider that already stands where `_frame_of_mount` says.");
    type.def(
        "_shift_mount",
        [](NodeIn self, const ColliderHandle& collider, const Vec3& placed) {
            const Scene scene = open(self);
            scene.mounts_of(self.p->index, [&](Mount& mount) {
                if (mount.collider != self.p->host->part_of(&collider)) return;
                mount.local.position = scene.node(self.p->index).offset.local_point(placed);
                mount.placed.pose.position = placed;
            });
        },
        nb::sig("def _shift_mount(self, collider: object, placed: Vector3, /) -> None"),
        "Records that the collider has been moved on its body.");
    type.def(
        "_mounts",
        [](NodeIn self) -> ListOut {
            std::vector<Mount> mounts;
            open(self, Access::read).mounts_of(self.p->index, [&](const Mount& mount) {
                mounts.push_back(mount);
            });
            nb::list list;
            for (const Mount& m : mounts) {
                list.append(nb::make_tuple(m.collider.is_2d, m.collider.id, to_python(m.local.position),
                                           to_python(m.local.rotation), frame_to_python(m.placed),
                                           m.is_off ? nb::bool_(m.was_enabled) : nb::none()));
            }
            return nb::object(list);
        },
        "For each collider that is left: whether it is 2D, its id, its local pose, its frame, and whether it "
        "is enabled if it is off.");
}

// Returns lists of the new transforms, each after its original's id; of the new parts; and of the refits.
Typed<"tuple[list[typing.Any], list[typing.Any], list[typing.Any]]"> clone_node(NodeIn self,
                                                                                const NodeHandle* parent,
                                                                                OptionalVectorIn place,
                                                                                OptionalVectorIn turn,
                                                                                Typed<"bool | None"> active) {
    const auto position = place.is_none() ? std::nullopt : std::optional(PartialVector(place, "position"));
    const Quat rotation = turn.is_none() ? Quat{} : rotation_or_degrees(turn, "rotation");
    const bool is_active = !active.is_none() && flag(active, "active");
    const auto& [host, index, id] = *self.p;
    Scene scene = open(self);
    const Index above = index_of_parent(host, parent);
    const Affine frame_above = world_frame(scene, above);
    Affine frame = world_frame(scene, index);
    if (parent) frame.pose = frame_above.child(current_local(scene, index)).pose;
    if (position) frame.pose.position = position->with_z(frame.pose.position.z);
    if (!turn.is_none()) frame.pose.rotation = rotation;
    Clones clones;
    try {
        clone(scene, index, above, frame_above.child_like(frame),
              active.is_none() ? scene.node(index).is_active : is_active, host->last_id, clones);
    } catch (const std::invalid_argument&) {
        remove_clones(scene, clones);
        throw;
    }
    const Id first_id = host->last_id + 1 - clones.nodes.size();
    nb::list nodes, parts;
    for (Id next = first_id; const auto& [original, copy] : clones.nodes) {
        const nb::object made = nb::inst_alloc(self.h.type());
        new (nb::inst_ptr<NodeHandle>(made)) NodeHandle{host, copy, next++};
        nb::inst_mark_ready(made);
        nodes.append(nb::make_tuple(original, made));
    }
    for (const auto& [original, copy, is_body, has_links] : clones.parts)
        parts.append(nb::make_tuple(copy.is_2d, is_body, original.id, copy.index, copy.id, has_links));
    return nb::object(nb::make_tuple(nodes, parts, refits_to_python(scene.refits)));
}

}  // namespace

Scene open(const NodeIn& node, Access access) {
    Scene scene = node.p->host->open(access);
    if (node.p->exists()) return scene;
    node.h.attr("_require_alive")();
    raise_removed("transform");
}

void bind_transforms(nb::module_& m) {
    Type type(m, "Transform");
    type.def(
        "__init__",
        [](NodeHandle* self, const HierarchyHandle& owner, const NodeHandle* parent, VectorIn position,
           VectorIn rotation, VectorIn scale, FlagIn active) {
            const LocalTransform local{
                {PartialVector(position, "position").value, rotation_or_degrees(rotation, "rotation")},
                PartialVector(scale, "scale").with_z(1)};
            const bool is_active = flag(active, "active");
            const Scene scene = owner.host->open();
            const Id id = ++owner.host->last_id;
            new (self) NodeHandle{
                owner.host, add_node(scene, id, index_of_parent(owner.host, parent), local, is_active), id};
        },
        "hierarchy"_a, "parent"_a.none(), "position"_a.none(), "rotation"_a.none(), "scale"_a.none(),
        "active"_a.none());
    bind_pose(type);
    bind_tree(type);
    bind_parts(type);
    type.def("_clone", clone_node, "parent"_a.none(), "position"_a.none(), "rotation"_a.none(),
             "active"_a.none());
}

}  // namespace tumble
