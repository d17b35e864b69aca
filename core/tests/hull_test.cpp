// Convex hulls in space, and convex outlines in a plane.
#include "geometry/hull.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include "geometry/outline.h"
#include "tests/support.h"

namespace tumble::tests {
namespace {

constexpr int no_cap = 1000;

bool holds(const std::vector<Vec3>& points, const Vec3& wanted) {
    return std::any_of(points.begin(), points.end(),
                       [&](const Vec3& point) { return length_squared(point - wanted) == 0; });
}

// How far the worst of the points lies outside a face.
double overhang(const Hull& hull, const std::vector<Vec3>& points) {
    double worst = -infinity;
    for (const Hull::Face& face : hull.faces) {
        for (const Vec3& point : points) worst = max(worst, dot(face.normal, point) - face.offset);
    }
    return worst;
}

// That the hull is a closed convex polyhedron, to within `tolerance` in metres.
void check_polyhedron(const Hull& hull, double tolerance) {
    std::set<std::pair<Index, Index>> half_edges;
    std::vector<std::vector<Index>> faces_at(hull.vertices.size());
    for (Index f = 0; f < hull.faces.size(); ++f) {
        const Hull::Face& face = hull.faces[f];
        const Vec3 first = hull.vertices[face.corners[0]];
        Vec3 area{};  // Along the normal if the corners run counter-clockwise.
        for (std::size_t i = 0; i < face.corners.size(); ++i) {
            const Index from = face.corners[i];
            const Index to = face.corners[(i + 1) % face.corners.size()];
            CHECK(half_edges.emplace(from, to).second);
            CHECK(abs(dot(face.normal, hull.vertices[from]) - face.offset) <= tolerance);
            area += cross(hull.vertices[from] - first, hull.vertices[to] - first) / 2;
            faces_at[from].push_back(f);
        }
        CHECK(length(face.normal) == about(1));
        CHECK(dot(area, face.normal) / face.area == about(1, 1e-6));
        CHECK(dot(face.normal, first - hull.center) > 0);
    }
    for (const auto& edge : half_edges) CHECK(half_edges.contains({edge.second, edge.first}));
    CHECK(hull.vertices.size() + hull.faces.size() == half_edges.size() / 2 + 2);  // Euler's formula.
    CHECK(hull.faces_at == faces_at);
    CHECK(overhang(hull, hull.vertices) <= tolerance);
}

// Turns and shifts the points, so that neither the centre nor the products of inertia are zero. `inertia`
// is about the centre, for a unit mass.
void check_mass(std::vector<Vec3> points, double volume, const Vec3& center,
                const Symmetric3<double>& inertia) {
    CAPTURE(volume);  // Tells the calls apart.
    const Frame<3> frame = Random(1).frame<3>(50);
    for (Vec3& point : points) point = frame.apply(point);
    const MassProperties<3> found = build_hull(points, no_cap).mass_properties();
    CHECK(found.mass == about(volume));
    CHECK(length(found.center - frame.apply(center)) < 1e-9);
    for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
        CHECK(length(frame.unrotate(found.inertia * frame.rotate(axis)) - inertia * axis * volume) < 1e-9);
    }
}

std::vector<Index> outline_of(const std::vector<Vec2>& points, double tolerance) {
    std::vector<Index> all(points.size());
    std::iota(all.begin(), all.end(), 0);
    return convex_outline(all, [&](Index i) { return points[i]; }, tolerance);
}

TEST_SUITE_BEGIN("hulls");

TEST_CASE("a hull is a polyhedron of the given points that holds them all") {
    for (int seed = 0; seed < 24; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        const double scale = std::pow(1000.0, seed % 3 - 1);
        const Vec3 proportions{1, seed % 4 == 0 ? 0.01 : 0.7, 0.4};
        const Frame<3> frame = random.frame<3>(100);
        std::vector<Vec3> points;
        for (int i = 0; i < 4 + 3 * seed; ++i)
            points.push_back(frame.apply(random.vector<3>(-1, 1) * proportions) * scale);

        const Hull hull = build_hull(points, no_cap);
        const double tolerance = 3e-5 * scale;  // A few cells of the grid that the hull is found on.
        check_polyhedron(hull, tolerance);
        CHECK(overhang(hull, points) <= tolerance);
        for (const Vec3& vertex : hull.vertices) CHECK(holds(points, vertex));
    }
}

TEST_CASE("a cube's coplanar, collinear and duplicate points leave six squares") {
    for (int seed = 0; seed < 8; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        const Frame<3> frame = seed == 0 ? frame_of(Pose<3>{}) : random.frame<3>(3);
        std::vector<Vec3> points;
        for (int i = 0; i < 2 * 27; ++i)
            points.push_back(frame.apply({i % 3 - 1.0, i / 3 % 3 - 1.0, i / 9 % 3 - 1.0}));
        random.shuffle(points);

        const Hull hull = build_hull(points, no_cap);
        check_polyhedron(hull, 1e-9);
        CHECK(hull.vertices.size() == 8);
        CHECK(hull.faces.size() == 6);
        CHECK(hull.triangles().size() == 12);
        for (const Hull::Face& face : hull.faces) CHECK(face.area == about(4));
        for (const Vec3& corner : box_corners({1, 1, 1})) CHECK(holds(hull.vertices, frame.apply(corner)));
        CHECK(dot(hull.facing(frame.rotate({0.3, -1, 0.2})).normal, frame.axis[1]) == about(-1));
    }
}

TEST_CASE("known solids have their volume, centre and inertia") {
    // A box with sides a, b and c has (b² + c²) / 12 about the first.
    check_mass(box_corners({0.5, 1, 1.5}), 6, {}, {Vec3{13, 10, 5} / 12, {}});
    // In the unit octahedron, the mean of x² is 1/10.
    check_mass({{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}}, 4.0 / 3, {},
               {filled<3>(0.2), {}});
    // In the unit simplex, x has the variance 3/80, and x and y have the covariance -1/80.
    check_mass({{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 1.0 / 6, filled<3>(0.25),
               {filled<3>(6.0 / 80), filled<3>(1.0 / 80)});
    // A square pyramid has a² / 10 about its axis, and a² / 20 + 3 h² / 80 across it.
    check_mass({{1, 0, 1}, {-1, 0, 1}, {1, 0, -1}, {-1, 0, -1}, {0, 4, 0}}, 16.0 / 3, {0, 1, 0},
               {{0.8, 0.4, 0.8}, {}});
}

TEST_CASE("the cap limits the vertices of a hull") {
    Random random(1);
    std::vector<Vec3> points;  // On a sphere, so that each is a vertex.
    for (int i = 0; i < 60; ++i) points.push_back(random.direction<3>());
    for (const int cap : {4, 5, 20, 59, 60, no_cap}) {
        CAPTURE(cap);
        const Hull hull = build_hull(points, cap);
        check_polyhedron(hull, 1e-5);
        CHECK(int(hull.vertices.size()) == min(cap, 60));
    }
}

TEST_CASE("the cap keeps the corners that stick out most") {
    const std::vector<Vec3> corners = box_corners({1, 1, 1});
    std::vector<Vec3> points{{1.01, 0, 0}, {-1.01, 0, 0}, {0, 1.01, 0}, {0, -1.01, 0}};
    points.insert(points.end(), corners.begin(), corners.end());
    CHECK(build_hull(points, no_cap).vertices.size() == 12);
    const Hull hull = build_hull(points, 8);
    for (const Vec3& corner : corners) CHECK(holds(hull.vertices, corner));
}

TEST_CASE("points that enclose no volume are refused, but a thin plate is not") {
    const auto build = [](const Vec3& half, double reach = 1) {
        const Frame<3> frame = Random(1).frame<3>(reach);
        std::vector<Vec3> points = box_corners(half);
        for (Vec3& point : points) point = frame.apply(point);
        return build_hull(points, no_cap);
    };
    CHECK_THROWS_AS(build({1, 1, 0}), std::invalid_argument);
    CHECK_THROWS_AS(build({1, 0, 0}), std::invalid_argument);
    CHECK_THROWS_AS(build({0, 0, 0}), std::invalid_argument);
    CHECK_THROWS_AS(build({1e-7, 1e-7, 1e-7}), std::invalid_argument);
    CHECK_THROWS_AS(build({1, 1, 1}, 1e11), std::invalid_argument);  // Too far out for its size.
    CHECK_THROWS_AS(build_hull({}, no_cap), std::invalid_argument);
    CHECK(build({1, 1, 1e-4}).mass_properties().mass == about(8e-4));
}

TEST_CASE("an outline turns left at each corner, and has no point on its right") {
    for (int seed = 0; seed < 30; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        // Whole numbers give many duplicate and collinear points, and exact cross products.
        std::vector<Vec2> points{{2, 2}, {4, 3}, {3, 4}};
        for (int i = 0; i < seed; ++i) points.push_back({double(random.below(7)), double(random.below(7))});

        const std::vector<Index> ring = outline_of(points, 1e-9);
        REQUIRE(ring.size() >= 3);
        CHECK(std::set<Index>(ring.begin(), ring.end()).size() == ring.size());
        for (std::size_t i = 0; i < ring.size(); ++i) {
            const Vec2 from = points[ring[i]];
            const Vec2 edge = points[ring[(i + 1) % ring.size()]] - from;
            CHECK(cross(edge, points[ring[(i + 2) % ring.size()]] - from) > 0);
            for (const Vec2& point : points) CHECK(cross(edge, point - from) >= 0);
        }
    }
}

TEST_CASE("an outline leaves out corners that stick out by less than the tolerance") {
    const std::vector<Vec2> points{{0, 0}, {2, 0}, {2, 2}, {0, 2}, {1, -0.01}};
    CHECK(outline_of(points, 0.009) == std::vector<Index>{0, 4, 1, 2, 3});
    CHECK(outline_of(points, 0.011) == std::vector<Index>{0, 1, 2, 3});
}

TEST_SUITE_END();

}  // namespace
}  // namespace tumble::tests
