// Scene queries: ray casts, shape casts, overlaps and closest points. They only read a Space, so any number
// can run at once. Ties in distance go to the older collider, whatever the structure of the trees.
#pragma once

#include <functional>

#include "geometry/ray_convex.h"
#include "state/space.h"

namespace tumble {

struct Filter {
    std::uint32_t layers = 0xffffffff;
    bool triggers = false;
    std::vector<Id> ignored;  // The sorted ids of colliders or bodies.

    std::function<bool(Index)> admits_also;  // An optional further test, by collider index.

    template <int N>
    bool admits(const Space<N>& space, Index index) const {
        const Collider<N>& c = space.colliders[index];
        if (admits_also && !admits_also(index)) return false;
        if (!(layers >> c.layer & 1) || (c.is_trigger && !triggers)) return false;
        return ignored.empty() || !(std::binary_search(ignored.begin(), ignored.end(), c.id) ||
                                    std::binary_search(ignored.begin(), ignored.end(), c.body_id));
    }
};

template <int N>
struct Hit {
    Id collider = 0;  // 0 for a miss.
    double distance = infinity;
    Vec<N> point{}, normal{};
    Index piece = none;
    const Collider<N>* record = nullptr;  // Valid until the world changes.

    bool operator<(const Hit& x) const {
        return std::tie(distance, collider, piece) < std::tie(x.distance, x.collider, x.piece);
    }
    void keep_nearer(const Hit& other) {
        if (other.collider && (collider ? other < *this : other.distance <= distance)) *this = other;
    }
};

// Casts a ray against one collider, up to the distance `limit`.
template <int N>
Hit<N> raycast_collider(const Collider<N>& collider, const Ray<N>& ray, double limit);

template <int N>
Hit<N> raycast(const Space<N>& space, const Filter& filter, const Ray<N>& ray);

// The first hit on each collider, nearest first.
template <int N>
std::vector<Hit<N>> raycast_all(const Space<N>& space, const Filter& filter, const Ray<N>& ray);

// With `slides`, a collider that the shape starts in is no hit, unless the cast would drive the shape into it
// by its inner radius.
template <int N>
Hit<N> shape_cast(const Space<N>& space, const Filter& filter, const Shape<N>& shape,
                  const Rotation<N>& rotation, const Ray<N>& ray, bool slides = false);

// The first hit on each collider, nearest first.
template <int N>
std::vector<Hit<N>> shape_cast_all(const Space<N>& space, const Filter& filter, const Shape<N>& shape,
                                   const Rotation<N>& rotation, const Ray<N>& ray);

// The colliders that the shape overlaps, oldest first.
template <int N>
std::vector<Id> overlap(const Space<N>& space, const Filter& filter, const Shape<N>& shape,
                        const Pose<N>& pose);

// A point inside a solid is its own closest point, and the normal then points to the nearest way out.
template <int N>
Hit<N> closest_point_on(const Collider<N>& collider, const Vec<N>& point, double limit);

template <int N>
Hit<N> closest_point(const Space<N>& space, const Filter& filter, const Vec<N>& point, double limit);

// The signed distance between two colliders, in the world's frame.
template <int N>
Distance<N> closest_points(const Collider<N>& a, const Collider<N>& b);

}  // namespace tumble
