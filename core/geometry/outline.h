// The convex outline of points in a plane.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/vector.h"

namespace tumble {

// Andrew's monotone chain over the points at(i), counter-clockwise. Corners that stick out by less
// than `tolerance` are left out.
template <class At>
std::vector<Index> convex_outline(std::vector<Index> members, At at, double tolerance) {
    std::sort(members.begin(), members.end(), [&](Index a, Index b) {
        return std::tuple(at(a).x, at(a).y, a) < std::tuple(at(b).x, at(b).y, b);
    });
    const auto bulge = [&](Index a, Index b, Index c) { return cross(at(b) - at(a), unit(at(c) - at(a))); };
    std::vector<Index> ring;
    for (int half = 0; half < 2; ++half) {
        const std::size_t base = ring.size();
        for (Index i : members) {
            while (ring.size() >= base + 2 && bulge(ring[ring.size() - 2], ring.back(), i) <= 0)
                ring.pop_back();
            ring.push_back(i);
        }
        ring.pop_back();
        std::reverse(members.begin(), members.end());
    }
    for (std::size_t i = ring.size(); i-- > 0 && ring.size() > 3;) {
        const std::size_t n = ring.size();
        if (bulge(ring[(i + n - 1) % n], ring[i], ring[(i + 1) % n]) < tolerance)
            ring.erase(ring.begin() + i);
    }
    return ring;
}

}  // namespace tumble
