// Principal moments and axes of an inertia tensor.
#pragma once

#include "base/rotation.h"

namespace tumble {

template <int N, class T = double>
struct Principal {
    Angular<N, T> moments{};  // kg·m²
    Rotation<N, T> axes = Rotation<N, T>::identity();
};

inline Principal<2> principal(double inertia) { return {inertia}; }

// Jacobi's method. Each rotation is at most 45°, so a diagonal tensor keeps its axes.
inline Principal<3> principal(const Symmetric3<double>& inertia) {
    Quat axes = Quat::identity();
    for (int iteration = 0;; ++iteration) {
        const Symmetric3<double> m = rotated_tensor(inverse(axes), inertia);
        const Vec3 off = abs(m.off);
        const int k = off.x >= off.y && off.x >= off.z ? 0 : off.y >= off.z ? 1 : 2;
        if (off[k] <= 1e-12 * largest(m.diagonal) || iteration == 32) return {m.diagonal, axes};
        const double spread = m.diagonal[(k + 1) % 3] - m.diagonal[(k + 2) % 3];
        Vec3 turn{};
        turn[k] = atan2(spread < 0 ? -2 * m.off[k] : 2 * m.off[k], abs(spread)) / 2;
        axes = unit(axes * rotation_by(turn));
    }
}

}  // namespace tumble
