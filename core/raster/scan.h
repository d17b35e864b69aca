// Scan conversion: projects triangles, clips them, and cuts them into horizontal spans of samples.
//
// Invariant: two triangles that share an edge compute it from the same numbers, so each sample along it
// belongs to exactly one of them. No span leaves the grid, whatever the coordinates, even NaN.
#pragma once

#include <array>
#include <utility>

#include "base/vector.h"

namespace tumble::raster {

// Maps a space with x to the right, y down and z ahead onto a grid of pixels, with the z axis in its middle.
struct Projection {
    int width, height;
    double scale;  // Pixels for a unit of length: at any depth if orthographic, or else at depth 1.
    bool is_orthographic;
    double near;  // Nothing with a smaller z is drawn.

    // Returns the pixel as x and y. z grows towards the viewer, and is linear across a projected triangle.
    Vec3 operator()(const Vec3& point) const {
        const double zoom = is_orthographic ? 1 : 1 / point.z;
        return {width * 0.5 + point.x * zoom * scale, height * 0.5 + point.y * zoom * scale,
                is_orthographic ? -point.z : zoom};
    }
};

// A row of pixels is `Samples` rows of samples, each with one sample to a pixel. With four they form a
// rotated grid, which smooths nearly level and nearly upright edges as well as 16 in a square would.
template <int Samples>
constexpr double sample_offset(int row) {
    constexpr double offsets[] = {0.375, 0.875, 0.125, 0.625};
    return Samples == 1 ? 0.5 : offsets[row & 3];
}

// Samples from `begin` up to `end`, counted through the whole grid.
struct Span {
    std::size_t begin, end;
    float nearness, slope;  // The projected z of the first sample, and its change to the next.
};

// The least whole number not below `value`, within 0 and `most`.
TUMBLE_INLINE int ceiling_within(double value, int most) {
    const double within = clamp(value, 0, most);
    const int whole = int(within);
    return whole + (whole < within);
}

// Takes projected corners. A front face runs counter-clockwise as it is seen.
template <int Samples, class Visit>
void scan_projected(const Projection& grid, Vec3 a, Vec3 b, Vec3 c, bool culls_back, Visit& visit) {
    const Vec3 normal = cross(b - a, c - a);
    if (!(normal.z < 0 || (normal.z > 0 && !culls_back))) return;
    if (b.y < a.y) std::swap(a, b);
    if (c.y < b.y) std::swap(b, c);
    if (b.y < a.y) std::swap(a, b);
    const int top = ceiling_within(a.y * Samples - 0.5, grid.height * Samples);
    const int bottom = ceiling_within(c.y * Samples - 0.5, grid.height * Samples);
    if (top >= bottom || max(max(a.x, b.x), c.x) < 0 || min(min(a.x, b.x), c.x) > grid.width) return;

    const Vec2 gradient = Vec2{normal.x, normal.y} * (-1 / normal.z);
    const double long_slope = (c.x - a.x) / (c.y - a.y);
    const double upper_slope = (b.x - a.x) / (b.y - a.y);
    const double lower_slope = (c.x - b.x) / (c.y - b.y);
    for (int row = top; row < bottom; ++row) {
        const double y = (row + 0.5) / Samples;
        const double offset = sample_offset<Samples>(row);
        const double one = a.x + (y - a.y) * long_slope;
        const double other = y < b.y ? a.x + (y - a.y) * upper_slope : b.x + (y - b.y) * lower_slope;
        const int left = ceiling_within(min(one, other) - offset, grid.width);
        const int right = ceiling_within(max(one, other) - offset, grid.width);
        if (left >= right) continue;
        const std::size_t start = std::size_t(row) * grid.width;
        const double nearness = a.z + gradient.x * (left + offset - a.x) + gradient.y * (y - a.y);
        visit(Span{start + left, start + right, float(nearness), float(gradient.x)});
    }
}

struct Corner {
    Vec3 point, projected;
};

// Calls `visit` with each span of the part of a triangle that lies beyond the near plane.
template <int Samples, class Visit>
void scan(const Projection& grid, const std::array<const Corner*, 3>& corners, bool culls_back, Visit visit) {
    Vec3 kept[4];
    int count = 0;
    for (int i = 0; i < 3; ++i) {
        const Vec3& here = corners[i]->point;
        const Vec3& next = corners[i == 2 ? 0 : i + 1]->point;
        const bool is_kept = here.z >= grid.near;
        if (is_kept) kept[count++] = corners[i]->projected;
        if (is_kept == (next.z >= grid.near)) continue;
        const Vec3& inside = is_kept ? here : next;
        const Vec3& outside = is_kept ? next : here;
        Vec3 crossing = inside + (outside - inside) * ((inside.z - grid.near) / (inside.z - outside.z));
        crossing.z = grid.near;
        kept[count++] = grid(crossing);
    }
    for (int i = 2; i < count; ++i)
        scan_projected<Samples>(grid, kept[0], kept[i - 1], kept[i], culls_back, visit);
}

}  // namespace tumble::raster
