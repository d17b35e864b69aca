// Convex polyhedra, and how they are built from points.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "geometry/convex.h"

namespace tumble {

using Triangle = std::array<Index, 3>;

struct Hull {
    struct Face {
        Vec3 normal;
        double offset;
        std::vector<Index> corners;  // Counter-clockwise from outside.
        double area = 0;
    };

    std::vector<Vec3> vertices;
    Vec3 center{};            // The centroid.
    std::vector<Face> faces;  // Coplanar triangles are merged, because a box on half a face would rock.
    std::vector<std::vector<Index>> faces_at;  // By vertex.

    Index farthest(const Vec3& direction) const {
        Index best = 0;
        double most = -infinity;
        for (Index i = 0; i < vertices.size(); ++i) {
            const double height = dot(vertices[i], direction);
            best = height > most ? i : best;
            most = max(height, most);
        }
        return best;
    }

    // Of the faces at the support vertex, the one whose normal is best aligned with `direction`.
    const Face& facing(const Vec3& direction) const;
    std::vector<Triangle> triangles() const;
    MassProperties<3> mass_properties() const;
};

// Quickhull. With more than `max_vertices` corners, the ones that stick out most are kept.
// Throws std::invalid_argument if the points enclose no volume.
Hull build_hull(std::span<const Vec3> points, int max_vertices);

}  // namespace tumble
