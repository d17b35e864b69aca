// Ray casts against a convex, in the convex's frame. A ray that starts inside misses.
//
// Each test is written once, without branches, for one double or for lanes of them. That is why a
// ray gives the same bits alone, in a batch and on any processor.
#pragma once

#include "base/double_lanes.h"
#include "geometry/dimensions.h"

namespace tumble {

template <int N>
struct Ray {
    Vec<N> origin, direction;
    double length;
};

template <int N, class T = double>
struct RayEntry {
    T distance;  // NaN for a miss, so that it fails every comparison with a limit.
    Vec<N, T> normal;

    TUMBLE_INLINE static RayEntry miss() { return {every<T>(__builtin_nan("")), Vec<N, T>{}}; }

    // A ray that starts on the surface, to within rounding, hits it.
    TUMBLE_INLINE static RayEntry at(T distance, const Vec<N, T>& normal) {
        return {select(distance < -1e-12, miss().distance, max(distance, T{})), normal};
    }

    template <class Mask>
    TUMBLE_INLINE RayEntry unless(Mask missed) const {
        return {select(missed, miss().distance, distance), normal};
    }
    template <class Mask>
    TUMBLE_INLINE RayEntry or_if(Mask mask, const RayEntry& other) const {
        return {select(mask, other.distance, distance), select(mask, other.normal, normal)};
    }
};

// The interval of a ray that lies inside an intersection of half-spaces and infinite cylinders.
template <int N, class T>
struct RaySpan {
    T enter = every<T>(-infinity), leave = every<T>(infinity);
    Vec<N, T> normal{};

    TUMBLE_INLINE void enter_at(T at, const Vec<N, T>& surface) {
        normal = select(at > enter, surface, normal);
        enter = max(at, enter);
    }

    // `height` is the ray's start above the plane, and `rate` how fast that grows along the ray.
    TUMBLE_INLINE void clip(const Vec<N, T>& plane_normal, T height, T rate) {
        const T far = every<T>(infinity);
        const T at = -height / rate;
        leave = min(leave, select(rate > 0, at, select(rate < 0, far, select(height > 0, -far, far))));
        enter_at(select(rate < 0, at, -far), plane_normal);
    }

    template <int Axis>
    TUMBLE_INLINE void clip_to_slab(T half, const Vec<N, T>& origin, const Vec<N, T>& direction) {
        Vec<N, T> facing{};
        facing[Axis] = select(direction[Axis] < 0, every<T>(1), every<T>(-1));
        const T far = every<T>(infinity);
        const T along = origin[Axis] * facing[Axis], rate = abs(direction[Axis]);
        leave = min(leave, select(rate > 0, (along + half) / rate, select(abs(along) > half, -far, far)));
        enter_at(select(rate > 0, (along - half) / rate, -far), facing);
    }

    // Clips to an infinite cylinder along Y.
    TUMBLE_INLINE void clip_to_tube(T radius, const Vec<N, T>& origin, const Vec<N, T>& direction) {
        const Vec<2, T> o{origin.x, origin.z}, d{direction.x, direction.z};
        const T far = every<T>(infinity);
        const T dd = dot(d, d);
        const T nearest = select(dd > 1e-24, -dot(o, d) / dd, T{});
        const T inside = radius * radius - length_squared(o + d * nearest);
        leave = select(inside < 0, -far, leave);
        if (alone_and(inside < 0)) return;
        const T half_chord = select(dd > 1e-24, root(max(inside, T{}) / dd), far);
        leave = min(leave, nearest + half_chord);
        const Vec<2, T> out = (o + d * (nearest - half_chord)) / radius;
        enter_at(nearest - half_chord, {out.x, T{}, out.y});
    }

    TUMBLE_INLINE RayEntry<N, T> entry() const {
        return RayEntry<N, T>::at(enter, normal).unless(enter > leave);
    }
};

template <int N, class T>
TUMBLE_INLINE RayEntry<N, T> enter_ball(T radius, const Vec<N, T>& origin, const Vec<N, T>& direction) {
    const T nearest = -dot(origin, direction);
    const T inside = radius * radius - length_squared(origin + direction * nearest);
    if (alone_and(inside < 0)) return RayEntry<N, T>::miss();
    const T distance = nearest - root(max(inside, T{}));
    return RayEntry<N, T>::at(distance, (origin + direction * distance) / radius)
        .unless(inside < 0)
        .unless(nearest <= 0);
}

template <class T>
TUMBLE_INLINE RayEntry<3, T> enter_capsule(T radius, T half, const Vec<3, T>& origin,
                                           const Vec<3, T>& direction) {
    RaySpan<3, T> tube;
    tube.clip_to_tube(radius, origin, direction);
    if (alone_and(tube.leave < 0)) return RayEntry<3, T>::miss();
    const T y = origin.y + direction.y * max(tube.enter, T{});
    if (alone_and(abs(y) <= half)) return tube.entry();
    return enter_ball<3, T>(radius, {origin.x, origin.y - select(y < 0, -half, half), origin.z}, direction)
        .or_if(abs(y) <= half, tube.entry())
        .unless(tube.leave < 0);
}

// Only the front is hit. The edges are widened slightly, so that no ray slips between two triangles.
template <class T>
TUMBLE_INLINE RayEntry<3, T> enter_triangle(const Vec<3, T>* corners, const Vec<3, T>& origin,
                                            const Vec<3, T>& direction) {
    const Vec<3, T> u = corners[1] - corners[0], v = corners[2] - corners[0], normal = cross(u, v);
    const Vec<3, T> r = origin - corners[0], m = cross(r, direction);
    const T rate = -dot(normal, direction), rim = 1e-9 * rate;
    const T s = dot(v, m), t = -dot(u, m);
    const T outside = max(max(-rim - s, -rim - t), s + t - (rate + rim));
    if (alone_and(outside > 0)) return RayEntry<3, T>::miss();
    return RayEntry<3, T>::at(dot(normal, r) / rate, normal * (1.0 / root(dot(normal, normal))))
        .unless(outside > 0)
        .unless(rate <= 0);
}

// A form is a class of convexes that take the same ray test, and so can share a SIMD vector: a Kind in 3D,
// and a circle, a segment or a polygon in 2D.
template <int N>
inline constexpr int form_count = N == 3 ? int(Convex<3>::Kind::sphere) + 1 : 3;

TUMBLE_INLINE int form_of(const Convex<3>& convex) { return int(convex.kind); }
TUMBLE_INLINE int form_of(const Convex<2>& convex) { return min(convex.count, 3) - 1; }

// Fills each lane with value(lane).
template <class T, class Value>
TUMBLE_INLINE T each_lane(const Value& value) {
    if constexpr (doubles_in<T> == 1) {
        return value(0);
    } else {
        T all{};
#pragma GCC unroll 8
        for (int lane = 0; lane < doubles_in<T>; ++lane) all[lane] = value(lane);
        return all;
    }
}

// Calls clip(side) for the sides of every lane's polygon or hull in turn. A lane that has run out of sides
// repeats its last, which changes nothing.
template <class T, class Row, class Sides, class Clip>
TUMBLE_INLINE void for_each_side(const Sides& sides_of, const Clip& clip) {
    decltype(sides_of(0).data()) next[doubles_in<T>], last[doubles_in<T>];
    std::size_t most = 0;
    for (int lane = 0; lane < doubles_in<T>; ++lane) {
        const auto sides = sides_of(lane);
        next[lane] = sides.data();
        last[lane] = &sides.back();
        most = max(most, sides.size());
    }
    for (; most > 0; --most) {
        clip(load_lanes<T, Row>([&](int lane) { return next[lane]; }));
        for (int lane = 0; lane < doubles_in<T>; ++lane) next[lane] += next[lane] != last[lane];
    }
}

// Casts one ray in each lane. `convexes` has one entry for each lane, all of the given form.
template <int Form, class T>
TUMBLE_INLINE RayEntry<3, T> enter_lanes(const Convex<3>* const* convexes, const Vec<3, T>& origin,
                                         const Vec<3, T>& direction) {
    using Kind = Convex<3>::Kind;
    struct Size {
        T radius;
        Vec<3, T> half;
    };
    struct Corners {
        Vec<3, T> at[3];
    };
    struct Face {
        Vec<3, T> normal;
        T offset;
    };
    static_assert(offsetof(Convex<3>, half) == offsetof(Convex<3>, radius) + sizeof(double));
    static_assert(offsetof(Hull::Face, normal) == 0 && offsetof(Hull::Face, offset) == sizeof(Vec3));

    constexpr Kind kind = Kind(Form);
    const Size size = load_lanes<T, Size>([&](int lane) { return &convexes[lane]->radius; });
    RaySpan<3, T> span;
    if constexpr (kind == Kind::sphere) {
        return enter_ball(size.radius, origin, direction);
    } else if constexpr (kind == Kind::capsule) {
        return enter_capsule(size.radius, size.half.y, origin, direction);
    } else if constexpr (kind == Kind::triangle) {
        const Corners corners = load_lanes<T, Corners>([&](int lane) { return convexes[lane]->corners; });
        return enter_triangle(corners.at, origin, direction);
    } else if constexpr (kind == Kind::plane) {
        span.clip({T{}, every<T>(1), T{}}, origin.y, direction.y);
    } else if constexpr (kind == Kind::box) {
        span.template clip_to_slab<0>(size.half.x, origin, direction);
        span.template clip_to_slab<1>(size.half.y, origin, direction);
        span.template clip_to_slab<2>(size.half.z, origin, direction);
    } else if constexpr (kind == Kind::cylinder) {
        span.template clip_to_slab<1>(size.half.y, origin, direction);
        span.clip_to_tube(size.half.x, origin, direction);
    } else {
        for_each_side<T, Face>([&](int lane) { return std::span(convexes[lane]->hull->faces); },
                               [&](const Face& face) {
                                   span.clip(face.normal, dot(face.normal, origin) - face.offset,
                                             dot(face.normal, direction));
                               });
    }
    return span.entry();
}

template <int Form, class T>
TUMBLE_INLINE RayEntry<2, T> enter_lanes(const Convex<2>* const* convexes, const Vec<2, T>& origin,
                                         const Vec<2, T>& direction) {
    struct Edge {
        Vec<2, T> point, normal;
    };
    static_assert(offsetof(Corner, point) == 0 && offsetof(Corner, normal) == sizeof(Vec2));

    const auto corner = [&](int index) {
        return load_lanes<T, Vec<2, T>>([&](int lane) { return convexes[lane]->corners + index; });
    };
    const T radius = each_lane<T>([&](int lane) { return convexes[lane]->radius; });
    if constexpr (Form == 0) return enter_ball(radius, origin - corner(0), direction);
    RaySpan<2, T> span;
    for_each_side<T, Edge>(
        [&](int lane) { return std::span(convexes[lane]->corners, std::size_t(convexes[lane]->count)); },
        [&](const Edge& edge) {
            span.clip(edge.normal, dot(edge.normal, origin - edge.point) - radius,
                      dot(edge.normal, direction));
        });
    if constexpr (Form == 2) return span.entry();
    // A segment or a capsule: where along it does the ray enter the strip between its sides?
    const Vec<2, T> from = corner(0), to = corner(1), edge = to - from;
    const T along = dot(origin + direction * max(span.enter, T{}) - from, edge) / dot(edge, edge);
    return enter_ball(radius, origin - select(along > 1, to, from), direction)
        .unless(radius <= 0)
        .or_if(max(-1e-9 - along, along - (1 + 1e-9)) <= 0, RayEntry<2, T>::at(span.enter, span.normal))
        .unless(span.leave < 0);
}

// Casts one ray against a convex of any form.
template <int N, int Form = 0>
TUMBLE_INLINE RayEntry<N> enter(const Convex<N>& convex, const Vec<N>& origin, const Vec<N>& direction) {
    if constexpr (Form + 1 < form_count<N>) {
        if (form_of(convex) != Form) return enter<N, Form + 1>(convex, origin, direction);
    }
    const Convex<N>* const only = &convex;
    return enter_lanes<Form, double>(&only, origin, direction);
}

}  // namespace tumble
