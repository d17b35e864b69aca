// Reads and writes a body's state as a row of an array, for groups and batches. Python checks the numbers.
#pragma once

#include <nanobind/ndarray.h>

#include <cstring>

#include "bindings/host.h"
#include "dynamics/impulses.h"

namespace tumble {

using Output = nb::ndarray<double, nb::c_contig, nb::device::cpu>;
using Input = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

enum class Quantity { position, rotation, velocity, angular_velocity };

// How many doubles a row has. A 2D rotation is one angle, in degrees.
template <int N>
constexpr int columns(Quantity what) {
    return what == Quantity::rotation           ? (N == 3 ? 4 : 1)
           : what == Quantity::angular_velocity ? (N == 3 ? 3 : 1)
                                                : N;
}

// These two are marked inline because the bindings are compiled at -O1, and call them in hot loops.
template <class T>
inline void put(double* row, const T& value) {
    std::memcpy(row, &value, sizeof value);
}

template <class T>
inline T take(const double* row) {
    if constexpr (std::is_same_v<T, Rotation<2>>) {
        return rotation_by(*row / degrees_per_radian);
    } else {
        T value;
        std::memcpy(&value, row, sizeof value);
        return value;
    }
}

template <int N>
void read_row(const Body<N>& body, Quantity what, double* row) {
    if (what == Quantity::position) put(row, body.pose.position);
    if (what == Quantity::rotation) put(row, body.shown_rotation());
    if (what == Quantity::velocity) put(row, body.velocity);
    if (what == Quantity::angular_velocity) put(row, body.angular_velocity);
}

template <int N>
void write_row(World<N>& world, Index index, Quantity what, const double* row) {
    Body<N>& body = world.bodies[index];
    if (what == Quantity::position) {
        teleport(world, index, {take<Vec<N>>(row), body.pose.rotation});
    } else if (what == Quantity::rotation) {
        teleport(world, index, {body.pose.position, unit(take<Rotation<N>>(row))});
        if (N == 2) body.degrees = *row;
    } else {
        if (what == Quantity::velocity) body.velocity = take<Vec<N>>(row);
        if (what == Quantity::angular_velocity) body.angular_velocity = take<Angular<N>>(row);
        velocity_changed(world, index);
    }
}

// Applies a force or a torque. If `is_relative`, the row is in the body's frame.
template <int N>
void add_force_row(World<N>& world, Index index, bool is_torque, const double* row, ForceMode mode,
                   bool is_relative = false) {
    Vec<N> force = is_torque ? Vec<N>{} : take<Vec<N>>(row);
    Angular<N> torque = is_torque ? take<Angular<N>>(row) : Angular<N>{};
    if (const Rotation<N>& rotation = world.bodies[index].pose.rotation; is_relative) {
        force = rotation * force;
        torque = turned(rotation, torque);
    }
    add_wrench(world, index, force, torque, mode);
}

}  // namespace tumble
