#include "geometry/submerged.h"

#include <algorithm>
#include <utility>

namespace tumble {
namespace {

constexpr int sides = 16;

// Integrates the submerged volume, as a sum of simplices from an apex on the water's surface to the submerged
// part of each facet. The cut face lies in the water's plane, so it adds nothing.
template <int N>
struct SubmergedVolume {
    using Simplex = std::array<Vec<N>, N + 1>;  // Relative to the apex.

    Vec<N> up, apex;
    std::span<const HalfSpace<N>> walls;
    double whole = 0;
    MassProperties<N> wet{};

    static double size(const Vec<N>* p) {
        if constexpr (N == 3) {
            return dot(p[0], cross(p[1], p[2])) / 6;
        } else {
            return cross(p[0], p[1]) / 2;
        }
    }

    void add(std::array<Vec<N>, N> facet) {
        whole += size(facet.data());
        for (Vec<N>& p : facet) p -= apex;
        Vec<N> kept[4];
        int count = 0;
        for (int i = 0; i < N; ++i) {
            const Vec<N>&p = facet[i], &q = facet[(i + 1) % N];
            const double here = dot(p, up), there = dot(q, up);
            if (here <= 0) kept[count++] = p;
            if ((here <= 0) != (there <= 0) && (N == 3 || i == 0))
                kept[count++] = p + (q - p) * (here / (here - there));
        }
        for (int i = 1; i + N - 1 <= count; ++i) {
            Simplex cone{kept[0], kept[i]};
            if constexpr (N == 3) cone[2] = kept[i + 1];
            add_within_walls(cone, 0);
        }
    }

    // A simplex that crosses a wall is split there into two, until each lies on one side.
    void add_within_walls(Simplex simplex, std::size_t first_wall) {
        for (std::size_t w = first_wall; w < walls.size(); ++w) {
            double heights[N + 1];
            for (int i = 0; i <= N; ++i)
                heights[i] = dot(simplex[i] + apex, walls[w].normal) - walls[w].level;
            const auto [low, high] = std::minmax_element(heights, heights + N + 1);
            const double rounding = 1e-9 * (*high - *low) + 1e-12 * (length(apex) + abs(walls[w].level));
            if (!(*high > rounding)) continue;
            if (!(*low < -rounding)) return;
            Vec<N>&in = simplex[low - heights], &out = simplex[high - heights];
            const Vec<N> crossing = in + (out - in) * (*low / (*low - *high));
            const Vec<N> outside = std::exchange(out, crossing);
            add_within_walls(simplex, w);
            out = outside;
            in = crossing;
            return add_within_walls(simplex, w);
        }
        Vec<N> edges[N], sum = simplex[N];
        for (int i = 0; i < N; ++i) {
            edges[i] = simplex[i] - simplex[N];
            sum += simplex[i];
        }
        wet.mass += size(edges);
        wet.center += sum * (size(edges) / (N + 1));
    }

    // `exact` is the true volume of the shape that the facets approximate, or 0 if they are exact.
    MassProperties<N> result(double exact) const {
        if (!(wet.mass > 0)) return {};
        return {wet.mass * (exact > 0 ? exact / whole : 1), apex + wet.center / wet.mass};
    }
};

// Keeps the apex near the shape, however deep it lies.
template <int N>
SubmergedVolume<N> start(const Convex<N>& convex, const HalfSpace<N>& surface,
                         std::span<const HalfSpace<N>> walls) {
    return {surface.normal, surface.normal * min(surface.level, highest(convex, surface.normal) + 1e-9),
            walls};
}

}  // namespace

MassProperties<3> submerged(const Convex<3>& convex, const HalfSpace<3>& surface,
                            std::span<const HalfSpace<3>> walls) {
    const auto& [up, level] = surface;
    using Kind = Convex<3>::Kind;
    if (convex.kind == Kind::sphere && walls.empty()) {
        const double r = convex.radius, h = clamp(level + r, 0, 2 * r);
        return {pi * h * h * (3 * r - h) / 3, up * (-0.75 * (2 * r - h) * (2 * r - h) / (3 * r - h))};
    }
    SubmergedVolume<3> sum = start(convex, surface, walls);
    if (convex.kind == Kind::hull) {
        const std::vector<Vec3>& v = convex.hull->vertices;
        for (const Triangle& t : convex.hull->triangles()) sum.add({v[t[0]], v[t[1]], v[t[2]]});
        return sum.result(0);
    }
    if (convex.kind == Kind::box) {
        for (int side = 0; side < 6; ++side) {
            Vec3 outward{};
            outward[side / 2] = side % 2 ? 1 : -1;
            Feature face;
            convex.feature(outward, face);
            for (int i = 2; i < 4; ++i) sum.add({face.corners[0], face.corners[i - 1], face.corners[i]});
        }
        return sum.result(0);
    }
    // A profile of (radius, y), from bottom to top, is revolved about Y.
    const double h = convex.half.y, r = convex.radius + convex.half.x;
    std::vector<Vec2> profile{{0, -h}, {r, -h}, {r, h}, {0, h}};
    if (convex.is_round()) {
        profile.clear();
        for (int i = 0; i < 10; ++i)
            profile.push_back(rotation_by((i - i / 5) * pi / 8) * Vec2{0, -r} + Vec2{0, i < 5 ? -h : h});
    }
    for (int side = 0; side < sides; ++side) {
        const SinCos a = sin_cos(side * 2 * pi / sides), b = sin_cos((side + 1) * 2 * pi / sides);
        const auto at = [](const Vec2& p, const SinCos& angle) {
            return Vec3{p.x * angle.sin, p.y, p.x * angle.cos};
        };
        for (std::size_t i = 1; i < profile.size(); ++i) {
            sum.add({at(profile[i - 1], a), at(profile[i - 1], b), at(profile[i], b)});
            sum.add({at(profile[i - 1], a), at(profile[i], b), at(profile[i], a)});
        }
    }
    return sum.result(pi * r * r * (2 * h + 4 * convex.radius / 3));
}

MassProperties<2> submerged(const Convex<2>& convex, const HalfSpace<2>& surface,
                            std::span<const HalfSpace<2>> walls) {
    const auto& [up, level] = surface;
    const double r = convex.radius;
    if (convex.count == 1 && walls.empty()) {
        const double y = clamp(level, -r, r), half_width = sqrt(r * r - y * y);
        const double area = r * r * atan2(half_width, -y) + y * half_width;
        return {area, up * (-2 * half_width * half_width * half_width / 3 * inverse_or_zero(area))};
    }
    SubmergedVolume<2> sum = start(convex, surface, walls);
    if (r == 0) {
        for (int i = 0; i < convex.count; ++i) sum.add({convex.corners[i].point, convex.after(i)});
        return sum.result(0);
    }
    const double h = convex.after(0).y;
    const auto at = [&](int i) {
        const bool is_top = i <= sides / 2;
        return rotation_by((i - !is_top) * 2 * pi / sides) * Vec2{r, 0} + Vec2{0, is_top ? h : -h};
    };
    for (int i = 0; i < sides + 2; ++i) sum.add({at(i), at((i + 1) % (sides + 2))});
    return sum.result(r * (pi * r + 4 * h));
}

}  // namespace tumble
