// What the rasteriser is given to draw. All is in camera space: x right, y down, z ahead.
#pragma once

#include <array>
#include <vector>

#include "base/vector.h"

namespace tumble::raster {

using Vec3f = Vec<3, float>;

struct Mesh {
    std::vector<Vec3f> points, normals;
    std::vector<std::array<Index, 3>> triangles;
    std::vector<float> tones;  // For each triangle, a factor on its instance's colour.
    bool is_closed;            // Whether its back faces can be left out.
    double radius;             // About its origin.
};

struct Affine {
    Vec3 x, y, z, origin;

    Vec3 turned(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
    Vec3 operator()(const Vec3& point) const { return turned(point) + origin; }
};

enum class Style : unsigned {
    lit = 1,
    chequered = 2,
    casts_shadow = 4,
    blended = 8,  // Drawn after all that is opaque, in the order given, and hiding nothing by its depth.
    on_top = 16,  // If it is blended, nothing hides it.
};

struct Instance {
    Affine placement;
    Vec3f color;  // sRGB, from 0 to 1.
    float opacity;
    float outline;  // A factor on its colour in the pixel next to a lower group, or to the background.
    Index mesh, group, style;

    bool has(Style flag) const { return style & unsigned(flag); }
};

struct Environment {
    Vec3 sun, up;          // Unit vectors. The first points towards the sun.
    Vec3 horizon, zenith;  // The background's colours.
    double haze;           // The distance at which things have faded halfway into the background.
    Affine to_squares;     // To the world's axes, with a square of the chequer as the unit.
    Affine to_shadow;      // To the sun's view, with a texel as the unit and the map's middle at x = y = 0.
    int shadow_size;       // Texels along a side, or 0 for no shadows.
};

}  // namespace tumble::raster
