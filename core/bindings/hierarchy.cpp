// A scene's hierarchy as a whole, and the arithmetic of frames, which Python's readers and writers share.
#include <nanobind/stl/shared_ptr.h>

#include "bindings/scene_host.h"
#include "hierarchy/kinematic_children.h"

namespace tumble {
namespace {

using FrameIn = Typed<"object">;

void bind_frames(nb::module_& m) {
    m.def("frame_child", [](FrameIn frame, const Vec3& position, const Quat& rotation, const Vec3& scale) {
        return frame_to_python(frame_from_python(frame).child({{position, rotation}, scale}));
    });
    m.def("frame_local_point",
          [](FrameIn frame, const Vec3& at) { return frame_from_python(frame).local_point(at); });
    m.def("frame_flattened",
          [](FrameIn frame) { return frame_to_python(flattened(frame_from_python(frame))); });
    m.def("heading", heading_of, "Degrees about Z, by the up axis.");
    m.def("tilt", tilt_of, "What is left of a rotation after its `heading`.");
    m.def(
        "as_vector",
        [](nb::handle value, const char* name, double z) { return PartialVector(value, name).with_z(z); },
        "value"_a.none(), "name"_a, "z"_a = 0.0, "`z` completes a vector of two numbers.");
    m.def("as_rotation", rotation_or_degrees, "value"_a.none(), "name"_a, "One number is degrees about Z.");
}

void bind_watch(nb::module_& m) {
    const auto clock_of = [](unsigned number) { return EditWatch::Clock(number % 3); };
    nb::class_<EditWatch>(m, "EditWatch")
        .def(nb::init<nb::object, int, int>())
        .def("tick", [=](EditWatch& self, unsigned clock) { self.tick(clock_of(clock)); })
        .def("use_clock", [=](EditWatch& self, unsigned clock) { self.clock = clock_of(clock); })
        .def("clear", &EditWatch::clear);
}

}  // namespace

PartialVector::PartialVector(nb::handle given, const char* name) {
    has_z = PyTuple_CheckExact(given.ptr()) ? PyTuple_GET_SIZE(given.ptr()) != 2
                                            : nb::isinstance<Vec3>(given) || PyObject_Size(given.ptr()) != 2;
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw nb::python_error();
    PyErr_Clear();
    value = has_z ? point<3>(given, name) : padded(point<2>(given, name));
}

Quat rotation_or_degrees(nb::handle given, const char* name) {
    const bool is_number = !PySequence_Check(given.ptr()) && PyNumber_Check(given.ptr());
    return is_number && !nb::isinstance<Quat>(given) ? about_z(number(given, name))
                                                     : rotation<3>(given, name);
}

FrameOut frame_to_python(const Affine& frame) {
    const auto as_tuple = [](auto... numbers) { return nb::object(nb::make_tuple(numbers...)); };
    return nb::object(nb::make_tuple(
        to_python(frame.pose.position), to_python(frame.pose.rotation), to_python(frame.stretch.scale),
        frame.stretch.is_sheared ? std::apply(as_tuple, frame.stretch.rows) : nb::none()));
}

Affine frame_from_python(nb::handle given) {
    Affine frame{{nb::cast<Vec3>(given[0]), nb::cast<Quat>(given[1])}, {nb::cast<Vec3>(given[2])}};
    frame.stretch.is_sheared = !given[3].is_none();
    if (frame.stretch.is_sheared) read_numbers(given[3], "shear", range::any, 9, frame.stretch.rows.data());
    return frame;
}

void bind_hierarchy(nb::module_& m) {
    bind_frames(m);
    bind_watch(m);
    nb::class_<Hierarchy>(m, "SavedHierarchy");
    nb::class_<HierarchyHandle>(m, "Hierarchy")
        .def(
            "__init__",
            [](HierarchyHandle* self, const WorldHandle& world, std::shared_ptr<EditWatch> watch) {
                world.host->open<3>();
                new (self) HierarchyHandle{std::make_shared<SceneHost>()};
                self->host->host3 = world.host;
                self->host->watch = watch;
            },
            nb::sig("def __init__(self, world: object, watch: EditWatch, /) -> None"))
        .def(
            "add_world2d",
            [](const HierarchyHandle& self, const WorldHandle& world) {
                world.host->open<2>();
                self.host->host2 = world.host;
            },
            nb::sig("def add_world2d(self, world: object, /) -> None"))
        .def(
            "watch_edits",
            [](const HierarchyHandle& self) {
                for (const auto& host : {self.host->host3, self.host->host2}) {
                    if (host) host->watch = self.host->watch;
                }
            },
            "Makes the watch hear of direct edits to bodies and colliders too.")
        .def("begin_frame",
             [](const HierarchyHandle& self) {
                 self.host->hierarchy.frame_began_at = self.host->open().world3.time;
             })
        .def("interpolate",
             [](const HierarchyHandle& self, bool is_on) {
                 self.host->hierarchy.interpolated_at = is_on ? self.host->open().world3.time : -1;
             })
        .def("before_step",
             [](const HierarchyHandle& self) {
                 Scene scene = self.host->open();
                 lead_kinematic_children(scene);
             })
        .def("after_step",
             [](const HierarchyHandle& self) {
                 Scene scene = self.host->open();
                 settle_kinematic_children(scene);
             })
        .def("save", [](const HierarchyHandle& self) { return Hierarchy(self.host->open().hierarchy); })
        .def("restore",
             [](const HierarchyHandle& self, const Hierarchy& saved) {
                 const Scene scene = self.host->open();
                 for (Index index = 0; !scene.world2 && index < saved.mounts.slots(); ++index) {
                     if (saved.mounts[index].collider.is_2d)
                         throw nb::value_error("it belongs to another scene");
                 }
                 for (Index index = 0; !scene.world2 && index < saved.nodes.slots(); ++index) {
                     if (saved.nodes[index].body.is_2d) throw nb::value_error("it belongs to another scene");
                 }
                 scene.hierarchy = saved;
             })
        .def(
            "follow_worlds",
            [](const HierarchyHandle& self) {
                const Scene scene = self.host->open();
                scene.hierarchy.interpolated_at = -1;
                for (Index index = 0; index < scene.hierarchy.nodes.slots(); ++index)
                    scene.node(index).sent_at = -1;
                for (Index index = 0; index < scene.hierarchy.nodes.slots(); ++index)
                    review_kinematic_child(scene, index);
            },
            "Call after a world has been restored without the hierarchy.");
}

}  // namespace tumble
