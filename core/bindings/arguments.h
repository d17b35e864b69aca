// Turns Python values into checked numbers, vectors and rotations. Every error names the argument.
//
// Reading a value can run Python code, so a binding reads all its arguments before it opens the world.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>

#include "base/range.h"
#include "base/rotation.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tumble {

template <std::size_t Size>
struct TypeName {
    char text[Size];
    constexpr TypeName(const char (&given)[Size]) {
        for (std::size_t i = 0; i < Size; ++i) text[i] = given[i];
    }
};

// Any Python object. The name is only what the stub calls it.
template <TypeName Text>
struct Typed : nb::object {
    static constexpr auto Name = nb::detail::const_name(Text.text);
    using nb::object::object;
    Typed() = default;
    Typed(nb::object value) : nb::object(std::move(value)) {}
    static bool check_(nb::handle) { return true; }
};

using NumberIn = Typed<"float">;
using CountIn = Typed<"int">;
using FlagIn = Typed<"bool">;
using VectorIn = Typed<"numpy.typing.ArrayLike">;  // Also a rotation or a spin, which in 2D are numbers.
using OptionalNumber = Typed<"float | None">;
using OptionalVectorIn = Typed<"numpy.typing.ArrayLike | None">;
using VectorOut = Typed<"V">;
using RotationOut = Typed<"R">;
using AngularOut = Typed<"A">;

inline constexpr double degrees_per_radian = 180 / pi;

[[noreturn]] void refuse(PyObject* error, const char* name, const char* expected, nb::handle value);
[[noreturn]] void raise_removed(const char* what);

double number(nb::handle value, const char* name, const Range& range = range::finite);
long long whole_number(nb::handle value, const char* name, long long low, long long high);
bool flag(nb::handle value, const char* name);
void read_numbers(nb::handle value, const char* name, const Range& range, int count, double* out);

template <class Enum>
Enum choice(nb::handle value, const char* name, const char* expected) {
    // Most calls repeat the last choice, and a cast takes as long as the rest of `add_force`.
    static nb::handle last;
    static Enum known;
    if (value.is(last)) return known;
    Enum result;
    if (!nb::try_cast(value, result, false)) refuse(PyExc_TypeError, name, expected, value);
    known = result;
    std::exchange(last, value.inc_ref()).dec_ref();
    return result;
}

template <int N>
Vec<N> vector(nb::handle value, const char* name, const Range& range = range::finite) {
    double v[N];
    read_numbers(value, name, range, N, v);
    Vec<N> result;
    for (int k = 0; k < N; ++k) result[k] = v[k];
    return result;
}

template <int N>
Vec<N> point(nb::handle value, const char* name) {
    return vector<N>(value, name, range::coordinate);
}

template <int N>
Vec<N> direction(nb::handle value, const char* name) {
    const Vec<N> given = vector<N>(value, name);
    const double size = length(given);
    if (size < 1e-150) refuse(PyExc_ValueError, name, "a direction that is not zero", value);
    return given / size;
}

template <int N>
Angular<N> angular(nb::handle value, const char* name, const Range& range = range::finite) {
    if constexpr (N == 3) {
        return vector<3>(value, name, range);
    } else {
        return number(value, name, range);
    }
}

// A quaternion (x, y, z, w) in 3D, degrees in 2D.
template <int N>
Rotation<N> rotation(nb::handle value, const char* name) {
    if constexpr (N == 3) {
        double v[4];
        read_numbers(value, name, range::finite, 4, v);
        const Quat q{{v[0], v[1], v[2]}, v[3]};
        const double size = dot(q.v, q.v) + q.w * q.w;
        if (size < 1e-24) refuse(PyExc_ValueError, name, "a quaternion that is not zero", value);
        return abs(size - 1) < 1e-14 ? q : unit(q);
    } else {
        return rotation_by(number(value, name, range::coordinate) / degrees_per_radian);
    }
}

// Either may be None.
template <int N>
Pose<N> pose(nb::handle position, nb::handle turned) {
    Pose<N> result;
    if (!position.is_none()) result.position = point<N>(position, "position");
    if (!turned.is_none()) result.rotation = rotation<N>(turned, "rotation");
    return result;
}

template <class T>
nb::object to_python(const T& value) {
    if constexpr (std::is_same_v<T, Rotation<2>>) {
        return nb::float_(turn_of(value) * degrees_per_radian);
    } else {
        return nb::cast(value, nb::rv_policy::copy);
    }
}

}  // namespace tumble
