// Finds how a body gets out of the ground that an edit to a grid has put where it is. Everything is in the
// grid's frame.
//
// The solver cannot do that alone. A height field has no inside, so a body under it would fall, and deep in
// solid tiles no face leads out.
#pragma once

#include <span>

#include "dynamics/margins.h"
#include "geometry/time_of_impact.h"

namespace tumble {

// One convex part of a body.
template <int N>
struct BuriedPart {
    Convex<N> convex;
    Frame<N> frame;
    double size;  // m, its inner radius.
    double slop;  // m. Overlap up to this is not counted.

    Frame<N> moved(const Vec<N>& shift) const {
        Frame<N> result = frame;
        result.origin += shift;
        return result;
    }
};

// How far the part must rise along +Y to be above the field. It is lowered onto each triangle from above.
inline double depth_under(const Shape<3>& field, const BuriedPart<3>& part) {
    const Vec3 up{0, 1, 0};
    Bounds<3> column = bounds_of(part.convex, part.frame);
    column.high.y = infinity;
    const double tolerance = tuning::curved_met_gap * part.slop;
    double depth = 0;
    field.pieces_in(column, [&](const Convex<3>& triangle, Index) {
        const double start = highest(triangle, up) - column.low.y;
        if (start <= depth) return;
        const auto path = [&](double drop) { return part.moved(up * (start - drop)); };
        TimeOfImpact<3> met{0, signed_distance<3>(triangle, part.convex, path(0), {}, infinity)};
        if (advance_to(triangle, part.convex, path, start, start, 0, tolerance, met))
            depth = max(depth, start - met.time);
    });
    return depth;
}

// What was above a height field stays above it. What was under it, as in a cave, is left there.
inline Vec3 way_out(const Shape<3>& before, const Shape<3>& after, std::span<const BuriedPart<3>> parts,
                    const Vec3&) {
    double rise = 0;
    for (const BuriedPart<3>& part : parts) {
        const double depth = depth_under(after, part);
        if (depth <= rise) continue;
        const double old_depth = depth_under(before, part);
        if (old_depth < bounds_of(part.convex, part.frame).half().y) rise = max(rise, depth - old_depth);
    }
    return {0, rise, 0};
}

// Calls visit(part, tiles, signed distance) where a part that is moved by `shift` overlaps solid tiles.
template <class Visit>
void tile_overlaps(const Shape<2>& map, std::span<const BuriedPart<2>> parts, const Vec2& shift,
                   Visit visit) {
    for (const BuriedPart<2>& part : parts) {
        const Frame<2> frame = part.moved(shift);
        map.pieces_in(bounds_of(part.convex, frame), [&](const Convex<2>& tiles, Index) {
            const Distance<2> gap = signed_distance<2>(tiles, part.convex, frame, {}, 0);
            if (gap.distance < -part.slop) visit(part, tiles, gap);
        });
    }
}

// How far the parts must go along `way` to be clear of the tiles.
inline double exit_distance(const Shape<2>& map, std::span<const BuriedPart<2>> parts, const Vec2& way) {
    for (double distance = 0;;) {
        double next = distance;
        tile_overlaps(map, parts, way * distance, [&](const auto& part, const auto& tiles, const auto&) {
            next = max(next, highest(tiles, way) - lowest(part.convex, part.frame, way));
        });
        if (!(next > distance)) return distance;
        distance = next;
    }
}

// Whether the parts would run into tiles within `distance` along `way`.
inline bool is_blocked(const Shape<2>& map, std::span<const BuriedPart<2>> parts, const Vec2& way,
                       double distance) {
    bool hits = false;
    for (const BuriedPart<2>& part : parts) {
        const auto path = [&](double travel) { return part.moved(way * travel); };
        const Bounds<2> box = bounds_of(part.convex, part.frame).swept(way * distance);
        map.pieces_in(box, [&](const Convex<2>& tiles, Index) {
            TimeOfImpact<2> met{0, signed_distance<2>(tiles, part.convex, part.frame, {}, infinity)};
            hits |= time_of_impact(tiles, part.convex, path, distance, distance, part.slop, part.slop, met);
        });
    }
    return hits;
}

// A body that new tiles only clip is left to the solver. One that they bury goes up through them. If older
// tiles are in that way, it takes the shortest other way that is open, and if there is none, it still goes
// up.
inline Vec2 way_out(const Shape<2>& before, const Shape<2>& after, std::span<const BuriedPart<2>> parts,
                    const Vec2& gravity) {
    const auto is_deep = [](const auto& part, const auto& gap) {
        return -gap.distance > part.size - part.slop;
    };
    bool was_buried = false, is_buried = false;
    double old_depth = 0;
    tile_overlaps(before, parts, {}, [&](const auto& part, const auto&, const auto& gap) {
        was_buried |= is_deep(part, gap);
        old_depth = max(old_depth, part.slop - gap.distance);
    });
    Distance<2> deepest{};
    tile_overlaps(after, parts, {}, [&](const auto& part, const auto&, const auto& gap) {
        is_buried |= is_deep(part, gap);
        if (gap.distance < deepest.distance) deepest = gap;
    });
    if (was_buried || -deepest.distance <= old_depth) return {};
    const Vec2 push = deepest.normal * -deepest.distance;
    tile_overlaps(after, parts, push, [&](const auto&...) { is_buried = true; });
    if (!is_buried) return {};

    const Vec2 up = abs(gravity.x) > abs(gravity.y) ? Vec2{gravity.x > 0 ? -1.0 : 1.0, 0}
                                                    : Vec2{0, gravity.y > 0 ? -1.0 : 1.0};
    const double rise = exit_distance(after, parts, up);
    Vec2 best = up * rise;
    if (!is_blocked(before, parts, up, rise)) return best;
    double shortest = infinity;
    for (const Vec2& way : {perpendicular(up), -perpendicular(up), -up}) {
        const double distance = exit_distance(after, parts, way);
        if (distance >= shortest || is_blocked(before, parts, way, distance)) continue;
        shortest = distance;
        best = way * distance;
    }
    return best;
}

}  // namespace tumble
