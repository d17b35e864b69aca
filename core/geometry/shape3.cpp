#include "geometry/shape3.h"

#include <stdexcept>

#include "geometry/outline.h"

namespace tumble {
namespace {

using Kind = Convex<3>::Kind;

std::shared_ptr<Shape<3>> primitive(Kind kind, double radius, const Vec3& half, double volume,
                                    const Vec3& moments_per_kg) {
    auto shape = std::make_shared<Shape<3>>();
    shape->convex = {.kind = kind, .radius = radius, .half = half};
    shape->core = Bounds<3>::around({}, half);
    shape->core_radius = length(half);
    shape->inner_radius = smallest(half) + radius;
    shape->mass = {volume, {}, {moments_per_kg * volume, {}}};
    return shape;
}

}  // namespace

ShapePtr<3> make_sphere(double radius) { return make_capsule(radius, 2 * radius); }

ShapePtr<3> make_box(const Vec3& size) {
    return primitive(Kind::box, 0, size / 2, size.x * size.y * size.z, point_inertia(size).diagonal / 12);
}

ShapePtr<3> make_capsule(double r, double height) {
    const double h = height / 2 - r;
    const double tube = 2 * pi * r * r * h, ends = 4 * pi * r * r * r / 3;
    const double along = tube * r * r / 2 + ends * 0.4 * r * r;
    const double across = tube * (r * r / 4 + h * h / 3) + ends * (0.4 * r * r + h * h + 0.75 * h * r);
    auto shape = primitive(h > 0 ? Kind::capsule : Kind::sphere, r, {0, h, 0}, tube + ends,
                           Vec3{across, along, across} / (tube + ends));
    shape->rolling_radius = r;
    return shape;
}

ShapePtr<3> make_cylinder(double r, double height) {
    const double across = r * r / 4 + height * height / 12;
    auto shape =
        primitive(Kind::cylinder, 0, {r, height / 2, r}, pi * r * r * height, {across, r * r / 2, across});
    shape->core_radius = length(Vec2{r, height / 2});
    shape->rolling_radius = r;
    return shape;
}

ShapePtr<3> make_hull(std::span<const Vec3> points, int max_vertices) {
    auto shape = std::make_shared<Shape<3>>();
    shape->pieces.hull = std::make_unique<Hull>(build_hull(points, max_vertices));
    const Hull& hull = *shape->pieces.hull;
    shape->convex = {.kind = Kind::hull, .hull = &hull};
    shape->mass = hull.mass_properties();
    shape->pieces.vertices = hull.vertices;
    shape->pieces.triangles = hull.triangles();
    shape->enclose(hull.vertices);
    for (const Hull::Face& face : hull.faces) {
        shape->inner_radius = min(shape->inner_radius, face.offset - dot(face.normal, shape->mass.center));
    }
    shape->rolling_radius = shape->inner_radius = max(shape->inner_radius, 1e-9);
    return shape;
}

ShapePtr<3> make_mesh(std::vector<Vec3> vertices, std::vector<Triangle> triangles) {
    auto shape = std::make_shared<Shape<3>>();
    shape->has_pieces = true;
    shape->is_solid = false;
    for (Index i = 0; i < triangles.size(); ++i) {
        const Vec3 corners[3] = {vertices[triangles[i][0]], vertices[triangles[i][1]],
                                 vertices[triangles[i][2]]};
        if (!is_degenerate(corners)) shape->tree.set(i, round_out(triangle_bounds(corners)));
    }
    shape->tree.update();
    if (shape->tree.root() == none) throw std::invalid_argument("triangles holds no triangle with an area");
    shape->enclose(vertices);
    shape->pieces.vertices = std::move(vertices);
    shape->pieces.triangles = std::move(triangles);
    return shape;
}

ShapePtr<3> make_height_field(Grid<3> grid) {
    if (!grid.has_pieces()) throw std::invalid_argument("heights and spacing leave no triangle with an area");
    auto shape = std::make_shared<Shape<3>>();
    shape->is_solid = false;
    shape->adopt(std::move(grid));
    if (!(shape->core_radius < 1e13))
        throw std::invalid_argument("heights and spacing make the field too large");
    return shape;
}

ShapePtr<3> make_plane() {
    auto shape = std::make_shared<Shape<3>>();
    shape->convex.kind = Kind::plane;
    shape->is_solid = false;
    shape->core = bounds_of(shape->convex, {});
    shape->core_radius = 1000;  // m. A rotating plane is assumed to matter only this far from its origin.
    return shape;
}

template <>
const Shape<3>& Shape<3>::solid() const {
    if (is_solid) return *this;
    if (!has_pieces) throw std::invalid_argument("a Plane is endless, so it cannot be on a dynamic body");
    std::call_once(solid_built_, [this] {
        std::vector<Vec3> points;
        const std::size_t count =
            grid ? 2 * (grid->layout().columns - 1) * (grid->layout().rows - 1) : pieces.triangles.size();
        for (Index i = 0; i < count; ++i) {
            const Convex<3> triangle = piece(i);
            points.insert(points.end(), triangle.corners, triangle.corners + 3);
        }
        try {
            solid_ = make_hull(points, 255);
        } catch (const std::invalid_argument&) {
            // A flat mesh becomes a plate, a five-hundredth as thick as it is wide.
            std::vector<Vec3> plate;
            pieces_in(core, [&](const Convex<3>& triangle, Index) {
                const Vec3 lift = triangle.face_normal({0, 1, 0}) * (core_radius / 500);
                for (const Vec3& p : triangle.corners) {
                    plate.push_back(p + lift);
                    plate.push_back(p - lift);
                }
            });
            std::sort(plate.begin(), plate.end(), [](const Vec3& a, const Vec3& b) {
                return std::tie(a.x, a.y, a.z) < std::tie(b.x, b.y, b.z);
            });
            solid_ = as_stand_in([&] { return make_hull(plate, 255); });
        }
    });
    return *solid_;
}

}  // namespace tumble
