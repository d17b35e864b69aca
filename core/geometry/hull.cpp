#include "geometry/hull.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/pool.h"
#include "geometry/outline.h"

namespace tumble {
namespace {

// The hull's topology is found on a grid, where every side-of-plane test is exact in 64-bit
// integers. No input can then produce an inconsistent mesh.
using Cell = Vec<3, std::int64_t>;
constexpr double grid_cells = 1 << 19;
constexpr double flat = 4;  // Grid cells. Points closer than this to a plane lie in it.
constexpr const char* no_volume = "points lie in one plane, so their hull has no volume";

class Quickhull {
  public:
    explicit Quickhull(std::vector<Cell> cells) : cells_(std::move(cells)) {}

    std::vector<Triangle> run(int max_vertices) {
        start();
        for (int count = 4; count < max_vertices; ++count) {
            const auto top = std::max_element(
                facets_.begin(), facets_.end(),
                [](const Facet& a, const Facet& b) { return a.apex_distance < b.apex_distance; });
            if (top->outside.empty()) break;
            add(top->apex);
        }
        std::vector<Triangle> triangles(facets_.size());
        std::ranges::transform(facets_, triangles.begin(), &Facet::corners);
        return triangles;
    }

  private:
    struct Facet {
        Triangle corners;
        Cell normal;
        std::vector<Index> outside{};
        Index apex = none;         // The farthest of the outside points.
        double apex_distance = 0;  // In grid cells.
    };

    Facet facet(Index a, Index b, Index c) const {
        return {{a, b, c}, cross(cells_[b] - cells_[a], cells_[c] - cells_[a])};
    }
    std::int64_t height(const Facet& f, Index point) const {
        return dot(f.normal, cells_[point] - cells_[f.corners[0]]);
    }
    double distance(const Facet& f, Index point) const {
        return double(height(f, point)) / max(length(as<double>(f.normal)), 1.0);
    }

    template <class Score>
    Index best(Score score) const {
        Index found = 0;
        for (Index i = 1; i < cells_.size(); ++i) {
            if (score(i) > score(found)) found = i;
        }
        return found;
    }

    void start() {
        const auto from = [&](Index a, Index i) { return as<double>(cells_[i] - cells_[a]); };
        Index a = best([&](Index i) { return length_squared(from(0, i)); });
        Index b = best([&](Index i) { return length_squared(from(a, i)); });
        const Index c = best([&](Index i) { return length_squared(cross(from(a, b), from(a, i))); });
        const Facet base = facet(a, b, c);
        const Index d = best([&](Index i) { return abs(height(base, i)); });
        if (abs(distance(base, d)) < flat) throw std::invalid_argument(no_volume);
        // The rim of a thin plate is close to the planes of all its faces, and must not be lost.
        min_apex_distance_ = flat * min(abs(distance(base, d)) / 1000, 1.0);
        if (height(base, d) > 0) std::swap(a, b);
        facets_ = {facet(a, b, c), facet(b, a, d), facet(c, b, d), facet(a, c, d)};
        for (Index i = 0; i < cells_.size(); ++i) assign(i, 0);
    }

    void assign(Index point, std::size_t first_facet) {
        Facet* owner = nullptr;
        double most = min_apex_distance_;
        for (std::size_t i = first_facet; i < facets_.size(); ++i) {
            if (height(facets_[i], point) <= 0) continue;
            if (const double d = distance(facets_[i], point); d > most) {
                most = d;
                owner = &facets_[i];
            }
        }
        if (!owner) return;
        owner->outside.push_back(point);
        if (most > owner->apex_distance) {
            owner->apex_distance = most;
            owner->apex = point;
        }
    }

    void add(Index apex) {
        std::vector<std::pair<Index, Index>> edges;
        std::vector<Index> orphans;
        std::erase_if(facets_, [&](const Facet& f) {
            if (height(f, apex) <= 0) return false;
            for (int k = 0; k < 3; ++k) edges.emplace_back(f.corners[k], f.corners[(k + 1) % 3]);
            orphans.insert(orphans.end(), f.outside.begin(), f.outside.end());
            return true;
        });
        sort_unique(edges);
        const std::size_t first_new = facets_.size();
        for (const auto& [a, b] : edges) {
            const bool on_horizon = !std::binary_search(edges.begin(), edges.end(), std::pair(b, a));
            if (on_horizon) facets_.push_back(facet(a, b, apex));
        }
        for (Index point : orphans) assign(point, first_new);
    }

    std::vector<Cell> cells_;
    std::vector<Facet> facets_;
    double min_apex_distance_ = flat;  // Grid cells that a point must stick out by to become a corner.
};

// Merges coplanar triangles into polygons. Each triangle, largest first, absorbs all others in its plane.
std::vector<Hull::Face> merge_faces(std::span<const Vec3> points, std::vector<Triangle> triangles,
                                    double tolerance) {
    const auto area = [&](const Triangle& t) {
        return cross(points[t[1]] - points[t[0]], points[t[2]] - points[t[0]]);
    };
    std::stable_sort(triangles.begin(), triangles.end(), [&](const Triangle& a, const Triangle& b) {
        return length_squared(area(b)) < length_squared(area(a));
    });
    std::vector<Hull::Face> faces;
    while (!triangles.empty()) {
        const Triangle seed = triangles[0];
        const Vec3 normal = unit(area(seed));
        const double offset = dot(normal, points[seed[0]]);
        std::vector<Index> members;
        std::erase_if(triangles, [&](const Triangle& t) {
            for (Index corner : t) {
                if (t != seed && abs(dot(normal, points[corner]) - offset) > tolerance) return false;
            }
            members.insert(members.end(), t.begin(), t.end());
            return true;
        });
        sort_unique(members);
        const Vec3 u = perpendicular(normal), v = cross(normal, u);
        const auto in_plane = [&](Index i) { return Vec2{dot(points[i], u), dot(points[i], v)}; };
        std::vector<Index> corners = convex_outline(members, in_plane, tolerance / 4);
        double size = 0;
        for (std::size_t i = 2; i < corners.size(); ++i)
            size += length(area({corners[0], corners[i - 1], corners[i]})) / 2;
        if (corners.size() >= 3) faces.push_back({normal, offset, std::move(corners), size});
    }
    return faces;
}

}  // namespace

Hull build_hull(std::span<const Vec3> points, int max_vertices) {
    if (points.size() < 4)
        throw std::invalid_argument("points must hold at least 4 points to enclose a volume");
    const Bounds<3> box = usable_bounds<3>(points);
    const double cell = largest(box.high - box.low) / grid_cells;
    std::vector<Cell> cells;
    for (const Vec3& p : points) cells.push_back(as<std::int64_t>((p - box.low) / cell + filled<3>(0.5)));

    Hull hull;
    hull.faces = merge_faces(points, Quickhull(std::move(cells)).run(max_vertices), cell * flat / 2);
    if (hull.faces.size() < 4) throw std::invalid_argument(no_volume);
    std::map<Index, Index> renumbered;
    for (Index f = 0; f < hull.faces.size(); ++f) {
        for (Index& corner : hull.faces[f].corners) {
            const auto [entry, is_new] = renumbered.emplace(corner, Index(hull.vertices.size()));
            if (is_new) {
                hull.vertices.push_back(points[corner]);
                hull.faces_at.emplace_back();
            }
            corner = entry->second;
            hull.faces_at[corner].push_back(f);
        }
    }
    // A sliver's plane can be tilted, so each plane is moved out until it no longer cuts the hull.
    for (Hull::Face& face : hull.faces)
        face.offset = dot(face.normal, hull.vertices[hull.farthest(face.normal)]);
    const MassProperties<3> mass = hull.mass_properties();
    if (!(mass.mass > 0)) throw std::invalid_argument(no_volume);
    hull.center = mass.center;
    return hull;
}

const Hull::Face& Hull::facing(const Vec3& direction) const {
    Index best = 0;
    double most = -infinity;
    for (Index f : faces_at[farthest(direction)]) {
        if (const double facing = dot(faces[f].normal, direction); facing > most) {
            most = facing;
            best = f;
        }
    }
    return faces[best];
}

std::vector<Triangle> Hull::triangles() const {
    std::vector<Triangle> result;
    for (const Face& face : faces) {
        for (std::size_t i = 2; i < face.corners.size(); ++i) {
            result.push_back({face.corners[0], face.corners[i - 1], face.corners[i]});
        }
    }
    return result;
}

MassProperties<3> Hull::mass_properties() const {
    // Sums the tetrahedra that join each triangle to one vertex.
    const Vec3 apex = vertices[0];
    MassProperties<3> sum;
    for (const Triangle& t : triangles()) {
        const Vec3 a = vertices[t[0]] - apex, b = vertices[t[1]] - apex, c = vertices[t[2]] - apex;
        const double volume = dot(a, cross(b, c)) / 6;
        sum.mass += volume;
        sum.center += (a + b + c) * (volume / 4);
        const auto spread = point_inertia(a) + point_inertia(b) + point_inertia(c) + point_inertia(a + b + c);
        sum.inertia = sum.inertia + spread * (volume / 20);
    }
    const Vec3 center = sum.center / sum.mass;
    return {sum.mass, apex + center, sum.inertia + point_inertia(center) * -sum.mass};
}

}  // namespace tumble
