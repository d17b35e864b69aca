// Where a joint stands: its frames, its coordinates, and the turns that it has made.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
Angular<N> twist_axis(const State<N>& world, const Joint<N>& joint);

struct CoordinateValue {
    double value, rate;
};

template <int N>
CoordinateValue read_coordinate(const State<N>& world, const Joint<N>& joint, int index);

template <int N>
void load_joints(World<N>& world, TaskGroup& tasks);

// A force or a torque between the joint's bodies that does `amount` of work for each metre or radian.
template <int N>
void push_joint(World<N>& world, Index index, int coordinate, double amount);

}  // namespace tumble
