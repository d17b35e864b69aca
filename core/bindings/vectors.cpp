// Vector2, Vector3 and Quaternion: immutable sequences with operators and Unity's helpers.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <string>

#include "bindings/module.h"

namespace tumble {
namespace {

template <class T>
constexpr int size_of = sizeof(T) / sizeof(double);

template <int N>
double component(const Vec<N>& v, int i) {
    return v[i];
}
double component(const Quat& q, int i) { return i < 3 ? q.v[i] : q.w; }

template <class T>
nb::tuple as_tuple(const T& value) {
    nb::tuple result = nb::steal<nb::tuple>(PyTuple_New(size_of<T>));
    for (int i = 0; i < size_of<T>; ++i)
        PyTuple_SET_ITEM(result.ptr(), i, nb::float_(component(value, i)).release().ptr());
    return result;
}

template <class T, int i>
PyObject* get_component(PyObject* self, void*) {
    if (!nb::inst_ready(self)) return PyErr_Format(PyExc_TypeError, "its constructor never ran");
    return PyFloat_FromDouble(component(*nb::inst_ptr<T>(self), i));
}

template <int N>
Vec<N> operand(nb::handle value) {
    return vector<N>(value, "the other vector", range::any);
}

template <class T>
nb::class_<T> bind_sequence(nb::module_& m, const char* name, const char* doc) {
    const std::string signature = std::string("class ") + name + "(collections.abc.Sequence[float])";
    nb::class_<T> type(m, name, doc, nb::is_final(), nb::sig(signature.c_str()));
    type.def("__len__", [](const T&) { return size_of<T>; })
        .def("__getitem__",
             [](const T& self, Py_ssize_t i) {
                 if (i < -size_of<T> || i >= size_of<T>) throw nb::index_error("index out of range");
                 return component(self, int(i < 0 ? i + size_of<T> : i));
             })
        .def(
            "__getitem__", [](const T& self, nb::slice part)->Typed<"tuple[float, ...]"> {
                return as_tuple(self).attr("__getitem__")(part);
            })
        .def(
            "__iter__",
            [](const T& self)->Typed<"collections.abc.Iterator[float]"> { return nb::iter(as_tuple(self)); })
        .def(
            "index",
            [](const T& self, nb::args args) { return nb::cast<int>(as_tuple(self).attr("index")(*args)); },
            nb::sig("def index(self, value: float, start: int = 0, stop: int = 4) -> int"))
        .def("count", [](const T& self,
                         nb::handle value) { return nb::cast<int>(as_tuple(self).attr("count")(value)); })
        .def("__hash__", [](const T& self) { return nb::hash(as_tuple(self)); })
        .def(
            "__eq__", [](const T& self, nb::handle other)->Typed<"bool"> {
                if (nb::isinstance<T>(other) && nb::inst_ready(other)) {
                    using Numbers = std::array<double, size_of<T>>;
                    return nb::bool_(std::bit_cast<Numbers>(self) ==
                                     std::bit_cast<Numbers>(*nb::inst_ptr<T>(other)));
                }
                if (!nb::isinstance<T>(other) && !PyTuple_Check(other.ptr()) && !PyList_Check(other.ptr()))
                    return nb::borrow(Py_NotImplemented);
                return nb::bool_(as_tuple(self).equal(nb::tuple(other)));
            },
            nb::arg().none())
        .def("__repr__", [name](const T& self) { return nb::str("{}{!r}").format(name, as_tuple(self)); })
        .def("__format__",
             [](const T& self, nb::str spec) {
                 nb::list parts;
                 for (nb::handle x : as_tuple(self)) parts.append(x.attr("__format__")(spec));
                 return nb::len(spec) ? nb::str("({})").format(nb::str(", ").attr("join")(parts))
                                      : nb::repr(nb::cast(self));
             })
        .def(
            "__reduce__", [](const T& self)->Typed<"tuple[object, ...]"> {
                return nb::make_tuple(nb::type<T>(), as_tuple(self));
            });
    for (int i = 0; i < size_of<T>; ++i) {
        // Plain descriptors, which take half the time of a bound function.
        static PyGetSetDef components[] = {{"x", get_component<T, 0>},
                                           {"y", get_component<T, 1>},
                                           {"z", get_component<T, 2>},
                                           {"w", get_component<T, 3>}};
        type.attr(components[i].name) =
            nb::steal(PyDescr_NewGetSet((PyTypeObject*)type.ptr(), components + i));
    }
    type.attr("__array_priority__") = -1.0;  // NumPy scalars defer to our operators; arrays do not.
    nb::module_::import_("collections.abc").attr("Sequence").attr("register")(type);
    return type;
}

template <int N>
double angle_between(const Vec<N>& a, const Vec<N>& b) {
    return atan2(length(cross(a, b)), dot(a, b)) * degrees_per_radian;
}

// Turns the direction of `a` towards that of `b` by an angle in radians. The result is of length 1.
template <int N>
Vec<N> turned_towards(const Vec<N>& a, const Vec<N>& b, double angle) {
    const Vec<N> from = unit(a), across = unit(b) - from * dot(unit(b), from);
    const Vec<N> side = length(across) > 1e-12 ? unit(across) : perpendicular(from);
    const Vec2 turned = rotation_by(angle) * Vec2{1, 0};
    return from * turned.x + side * turned.y;
}

// What scripts steer and ease with.
template <int N>
void bind_steering(nb::class_<Vec<N>>& type) {
    using V = Vec<N>;
    type.def(
            "lerp_unclamped",
            [](const V& a, VectorIn b, double t) { return a * (1 - t) + operand<N>(b) * t; }, "other"_a,
            "t"_a)
        .def(
            "min", [](const V& a, VectorIn b) { return min(a, operand<N>(b)); }, "other"_a,
            "Component by component.")
        .def(
            "max", [](const V& a, VectorIn b) { return max(a, operand<N>(b)); }, "other"_a,
            "Component by component.")
        .def(
            "slerp",
            [](const V& a, VectorIn other, double share) {
                const V b = operand<N>(other);
                const double t = clamp(share, 0, 1);
                if (dot(a, a) == 0 || dot(b, b) == 0 || t == 0 || t == 1) return a * (1 - t) + b * t;
                return turned_towards(a, b, angle_between(a, b) / degrees_per_radian * t) *
                       (length(a) * (1 - t) + length(b) * t);
            },
            "other"_a, "t"_a, "Turns and stretches a share `t` of the way; `t` is kept within 0 and 1.")
        .def(
            "rotate_towards",
            [](const V& a, VectorIn target, double radians, double growth) {
                const V b = operand<N>(target);
                const double size = length(a) + clamp(length(b) - length(a), -abs(growth), abs(growth));
                if (dot(a, a) == 0 || dot(b, b) == 0) return unit(a + b) * size;
                const double apart = angle_between(a, b) / degrees_per_radian;
                return (radians >= apart ? unit(b) : turned_towards(a, b, max(radians, apart - pi))) * size;
            },
            "target"_a, "max_radians"_a, "max_magnitude_delta"_a = 0.0,
            "Turns towards it, or away for a negative angle. The angle is in radians, as in Unity.")
        .def(
            "smooth_damp",
            [](const V& a, VectorIn goal, VectorIn given, NumberIn smooth_time, NumberIn delta_time,
               NumberIn max_speed) {
                const V target = operand<N>(goal), velocity = vector<N>(given, "velocity");
                const double time = max(number(smooth_time, "smooth_time", range::not_negative), 1e-4);
                const double dt = number(delta_time, "delta_time", range::not_negative);
                const V offset = limited(a - target, number(max_speed, "max_speed", range::limit) * time);
                // A critically damped spring. The polynomial stands for exp(x), and gives the same bits
                // everywhere.
                const double rate = 2 / time, x = rate * dt,
                             decay = 1 / (1 + x * (1 + x * (0.48 + x * 0.235)));
                const V drift = (velocity + offset * rate) * dt;
                const V next = a - offset + (offset + drift) * decay;
                if (dot(target - a, next - target) > 0)
                    return std::tuple(target, V{});  // It never overshoots.
                return std::tuple(next, (velocity - drift * rate) * decay);
            },
            "target"_a, "velocity"_a, "smooth_time"_a, "delta_time"_a, "max_speed"_a = infinity,
            "Eases towards it in about `smooth_time`. Returns the new value, and the velocity for the next "
            "call.");
}

template <int N>
nb::class_<Vec<N>> bind_vector(nb::module_& m, const char* name) {
    using V = Vec<N>;
    auto type =
        bind_sequence<V>(m, name, "An immutable vector. It is a sequence, and mixes with tuples and arrays.");
    const auto add = [](const V& a, VectorIn b) { return a + operand<N>(b); };
    const auto multiply = [](const V& a, double k) { return a * k; };
    type.def("__add__", add)
        .def("__radd__", add)
        .def("__sub__", [](const V& a, VectorIn b) { return a - operand<N>(b); })
        .def("__rsub__", [](const V& a, VectorIn b) { return operand<N>(b) - a; })
        .def("__mul__", multiply, nb::is_operator())
        .def("__rmul__", multiply, nb::is_operator())
        .def(
            "__truediv__",
            [](const V& a, double k) {
                if (k == 0) {
                    PyErr_SetString(PyExc_ZeroDivisionError, "vector division by zero");
                    throw nb::python_error();
                }
                return a / k;
            },
            nb::is_operator())
        .def("__neg__", [](const V& a) { return V{} - a; })
        .def("__abs__", [](const V& a) { return length(a); })
        .def_prop_ro("magnitude", [](const V& a) { return length(a); })
        .def_prop_ro("sqr_magnitude", [](const V& a) { return dot(a, a); })
        .def_prop_ro(
            "normalized", [](const V& a) { return dot(a, a) > 0 ? a / length(a) : a; },
            "Of length 1; zero stays zero.")
        .def(
            "dot", [](const V& a, VectorIn b) { return dot(a, operand<N>(b)); }, "other"_a)
        .def(
            "cross", [](const V& a, VectorIn b) { return cross(a, operand<N>(b)); }, "other"_a)
        .def(
            "scale", [](const V& a, VectorIn b) { return a * operand<N>(b); }, "other"_a,
            "Component by component.")
        .def(
            "distance", [](const V& a, VectorIn b) { return length(a - operand<N>(b)); }, "other"_a)
        .def(
            "angle", [](const V& a, VectorIn b) { return angle_between(a, operand<N>(b)); }, "other"_a,
            "In degrees, from 0 to 180.")
        .def(
            "lerp",
            [](const V& a, VectorIn b, double t) {
                return a * (1 - clamp(t, 0, 1)) + operand<N>(b) * clamp(t, 0, 1);
            },
            "other"_a, "t"_a, "The point a share `t` of the way; `t` is kept within 0 and 1.")
        .def(
            "move_towards",
            [](const V& a, VectorIn target, double most) {
                const V b = operand<N>(target);
                return length(b - a) <= most ? b : a + unit(b - a) * most;
            },
            "target"_a, "max_distance"_a)
        .def(
            "clamp_magnitude", [](const V& a, double most) { return limited(a, most); }, "max_length"_a)
        .def(
            "project",
            [](const V& a, VectorIn onto) {
                const V n = unit(operand<N>(onto));
                return n * dot(a, n);
            },
            "onto"_a)
        .def(
            "project_on_plane",
            [](const V& a, VectorIn normal) {
                const V n = unit(operand<N>(normal));
                return a - n * dot(a, n);
            },
            "normal"_a)
        .def(
            "reflect",
            [](const V& a, VectorIn normal) {
                const V n = unit(operand<N>(normal));
                return a - n * (2 * dot(a, n));
            },
            "normal"_a);
    bind_steering<N>(type);
    const std::pair<const char*, V> constants[] = {{"zero", {}},      {"one", filled<N>(1.0)},
                                                   {"right", {1, 0}}, {"left", {-1, 0}},
                                                   {"up", {0, 1}},    {"down", {0, -1}}};
    for (const auto& [key, value] : constants) type.attr(key) = to_python(value);
    if constexpr (N == 3) {
        type.attr("forward") = V{0, 0, -1};
        type.attr("back") = V{0, 0, 1};
    }
    return type;
}

Vec3 to_euler(const Quat& q) {
    const Frame<3> f = frame_of(unit(q));
    const double level = length(Vec2{f.axis[2].x, f.axis[2].z});
    Vec3 angles{atan2(-f.axis[2].y, level), atan2(f.axis[2].x, f.axis[2].z), atan2(f.axis[0].y, f.axis[1].y)};
    if (level < 1e-8) {  // Gimbal lock: it looks straight up or down.
        angles.y = atan2(-f.axis[0].z, f.axis[0].x);
        angles.z = 0;
    }
    for (int k = 0; k < 3; ++k)
        angles[k] =
            abs(angles[k]) < 1e-13 ? 0 : (angles[k] + (angles[k] < 0 ? 2 * pi : 0)) * degrees_per_radian;
    return angles;
}

Quat from_to(const Vec3& a, const Vec3& b) {
    const Vec3 axis = cross(a, b);
    return rotation_by((length(axis) > 1e-12 ? unit(axis) : perpendicular(a)) *
                       atan2(length(axis), dot(a, b)));
}

Quat look_rotation(const Vec3& forward, const Vec3& up) {
    const Quat aim = from_to({0, 0, -1}, forward);
    const Vec3 aimed_up = aim * Vec3{0, 1, 0};
    const Vec3 wanted_up = up - forward * dot(up, forward);
    if (length(wanted_up) < 1e-9) return aim;
    return rotation_by(forward * atan2(dot(cross(aimed_up, wanted_up), forward), dot(aimed_up, wanted_up))) *
           aim;
}

Quat slerp(const Quat& a, const Quat& b, double t) {
    return unit(rotation_by(rotation_vector(b * inverse(a)) * t) * a);
}

void bind_quaternion(nb::module_& m) {
    const auto other = [](nb::handle value) { return rotation<3>(value, "other"); };
    auto type = bind_sequence<Quat>(m, "Quaternion", "An immutable rotation, as (x, y, z, w).");
    type.def(
            "__init__", [](Quat* q, double x, double y, double z, double w) { new (q) Quat{{x, y, z}, w}; },
            "x"_a = 0.0, "y"_a = 0.0, "z"_a = 0.0, "w"_a = 1.0)
        .def_static(
            "euler",
            [](NumberIn x, NumberIn y, NumberIn z) {
                return from_euler({number(x, "x"), number(y, "y"), number(z, "z")});
            },
            "x"_a = 0.0, "y"_a = 0.0, "z"_a = 0.0, "Turns about Z, then X, then Y, in degrees.")
        .def_static(
            "angle_axis",
            [](NumberIn degrees, VectorIn axis) {
                return rotation_by(direction<3>(axis, "axis") *
                                   (number(degrees, "degrees") / degrees_per_radian));
            },
            "degrees"_a, "axis"_a)
        .def_static(
            "from_to_rotation",
            [](VectorIn a, VectorIn b) {
                return from_to(direction<3>(a, "from_direction"), direction<3>(b, "to_direction"));
            },
            "from_direction"_a, "to_direction"_a, "The shortest turn from one direction to another.")
        .def_static(
            "look_rotation",
            [](VectorIn forward, VectorIn up) {
                return look_rotation(direction<3>(forward, "forward"), direction<3>(up, "up"));
            },
            "forward"_a, "up"_a = nb::make_tuple(0, 1, 0),
            "Points -Z along `forward`, with +Y as near `up` as it can be.")
        .def("__mul__", [](const Quat& a, const Quat& b) { return a * b; })
        .def("__mul__", [](const Quat& q, VectorIn v) { return q * operand<3>(v); })
        .def_prop_ro("euler_angles", to_euler, "Degrees about X, Y and Z, each from 0 up to 360.")
        .def_prop_ro("inverse", [](const Quat& q) { return Quat{Vec3{} - q.v, q.w}; })
        .def_prop_ro("normalized",
                     [](const Quat& q) { return dot(q.v, q.v) + q.w * q.w > 0 ? unit(q) : Quat::identity(); })
        .def(
            "to_angle_axis",
            [](const Quat& q) {
                const Vec3 turn = rotation_vector(q);
                return std::tuple(length(turn) * degrees_per_radian,
                                  length(turn) > 0 ? unit(turn) : Vec3{1, 0, 0});
            },
            "The shortest turn, as degrees and an axis.")
        .def(
            "dot",
            [other](const Quat& a, VectorIn b) {
                const Quat q = other(b);
                return dot(a.v, q.v) + a.w * q.w;
            },
            "other"_a)
        .def(
            "angle",
            [other](const Quat& a, VectorIn b) {
                return length(rotation_vector(other(b) * inverse(a))) * degrees_per_radian;
            },
            "other"_a, "The degrees between two rotations.")
        .def(
            "slerp",
            [other](const Quat& a, VectorIn b, double t) { return slerp(a, other(b), clamp(t, 0, 1)); },
            "other"_a, "t"_a, "A share `t` of the shortest way; `t` is kept within 0 and 1.")
        .def(
            "slerp_unclamped",
            [other](const Quat& a, VectorIn b, NumberIn t) { return slerp(a, other(b), number(t, "t")); },
            "other"_a, "t"_a)
        .def(
            "lerp",
            [other](const Quat& a, VectorIn given, double share) {
                const Quat b = other(given);
                const double t = clamp(share, 0, 1), k = dot(a.v, b.v) + a.w * b.w < 0 ? -t : t;
                return unit(Quat{a.v * (1 - t) + b.v * k, a.w * (1 - t) + b.w * k});
            },
            "other"_a, "t"_a, "As `slerp`, along the same path but not at an even pace.")
        .def(
            "rotate_towards",
            [other](const Quat& a, VectorIn target, double degrees) {
                const Quat b = other(target);
                const double apart = length(rotation_vector(b * inverse(a))) * degrees_per_radian;
                return apart <= max(degrees, 0.0) ? b : slerp(a, b, degrees / apart);
            },
            "other"_a, "max_degrees"_a);
    type.attr("identity") = Quat::identity();
}

}  // namespace

void bind_vectors(nb::module_& m) {
    bind_vector<2>(m, "Vector2")
        .def(nb::init<double, double>(), "x"_a = 0.0, "y"_a = 0.0)
        .def_prop_ro(
            "perpendicular", [](const Vec2& v) { return perpendicular(v); },
            "A quarter turn counter-clockwise.")
        .def(
            "rotated", [](const Vec2& v, NumberIn degrees) { return rotation<2>(degrees, "degrees") * v; },
            "degrees"_a)
        .def(
            "signed_angle",
            [](const Vec2& a, VectorIn other) {
                const Vec2 b = operand<2>(other);
                return angle_between(a, b) * (cross(a, b) < 0 ? -1 : 1);
            },
            "other"_a, "In degrees, counter-clockwise, from -180 to 180.")
        .def(
            "replace",
            [](const Vec2& a, std::optional<double> x, std::optional<double> y) {
                return Vec2{x.value_or(a.x), y.value_or(a.y)};
            },
            nb::kw_only(), "x"_a = nb::none(), "y"_a = nb::none(), "A copy with some components changed.");
    bind_vector<3>(m, "Vector3")
        .def(nb::init<double, double, double>(), "x"_a = 0.0, "y"_a = 0.0, "z"_a = 0.0)
        .def(
            "signed_angle",
            [](const Vec3& a, VectorIn other, VectorIn axis) {
                const Vec3 b = operand<3>(other);
                return angle_between(a, b) * (dot(cross(a, b), operand<3>(axis)) < 0 ? -1 : 1);
            },
            "other"_a, "axis"_a, "`angle`, negative if the turn is clockwise as seen from the tip of `axis`.")
        .def(
            "replace",
            [](const Vec3& a, std::optional<double> x, std::optional<double> y, std::optional<double> z) {
                return Vec3{x.value_or(a.x), y.value_or(a.y), z.value_or(a.z)};
            },
            nb::kw_only(), "x"_a = nb::none(), "y"_a = nb::none(), "z"_a = nb::none(),
            "A copy with some components changed.");
    bind_quaternion(m);
}

}  // namespace tumble
