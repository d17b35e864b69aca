// SceneHost, which owns a hierarchy on behalf of Python, and the handle to one of its nodes.
#pragma once

#include "bindings/host.h"
#include "hierarchy/hierarchy.h"

namespace tumble {

struct SceneHost {
    Hierarchy hierarchy;
    Id last_id = 0;  // A restored hierarchy must not hand out the same ids again.
    std::shared_ptr<Host> host3, host2;
    std::shared_ptr<EditWatch> watch;

    // Waits until both worlds are free. The result is valid until Python code runs.
    Scene open(Access access = Access::write) {
        for (;;) {
            World<2>* world2 = host2 ? &host2->open_unfinished<2>(access) : nullptr;
            const bool must_wait = !host3->is_free(access);
            World<3>& world3 = host3->open_unfinished<3>(access);
            if (!must_wait) return {hierarchy, world3, world2, watch->clock == EditWatch::steps};
        }
    }

    // Checks that the handle is of one of these worlds.
    Part part_of(const Handle* handle) const {
        if (!handle) return {};
        if (handle->host != host3 && handle->host != host2)
            throw nb::value_error("it belongs to another scene");
        return {handle->index, handle->id, handle->host == host2};
    }
};

struct HierarchyHandle {
    std::shared_ptr<SceneHost> host;
};

struct NodeHandle {
    std::shared_ptr<SceneHost> host;
    Index index;
    Id id;

    bool exists() const { return host->hierarchy.nodes.has(index) && host->hierarchy.nodes[index].id == id; }
};

using NodeIn = nb::pointer_and_handle<NodeHandle>;

// Opens the scene. If the node is gone, it calls the Python subclass's `_require_alive`, which raises.
Scene open(const NodeIn& node, Access access = Access::write);

void bind_soft_scenes(nb::module_& m);

// Transforms are 3D, but take two numbers for a vector, which `z` completes, and degrees about Z for a
// rotation.
struct PartialVector {
    Vec3 value;
    bool has_z;

    PartialVector(nb::handle given, const char* name);
    Vec3 with_z(double z) const { return {value.x, value.y, has_z ? value.z : z}; }
};
Quat rotation_or_degrees(nb::handle given, const char* name);

// A frame is a tuple of its position, rotation, scale and shear, as `tumble.scene.frame.Frame` is.
using FrameOut = Typed<"tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]">;
FrameOut frame_to_python(const Affine& frame);
Affine frame_from_python(nb::handle frame);

}  // namespace tumble
