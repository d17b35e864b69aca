// The signed distance between two convexes, and the time at which moving ones first touch.
#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "geometry/shape2.h"
#include "geometry/shape3.h"
#include "geometry/time_of_impact.h"
#include "tests/support.h"

namespace tumble::tests {
namespace {

template <int N>
using Points = std::vector<Vec<N>>;

// A vector of the x-y plane, so that one test serves both dimensions.
template <int N>
Vec<N> xy(double x, double y) {
    Vec<N> result{};
    result.x = x;
    result.y = y;
    return result;
}

// At (x, y), and turned counter-clockwise in that plane.
template <int N>
Frame<N> placed(double x, double y, double angle = 0) {
    Frame<N> frame{{xy<N>(std::cos(angle), std::sin(angle)), xy<N>(-std::sin(angle), std::cos(angle))},
                   xy<N>(x, y)};
    if constexpr (N == 3) frame.axis[2] = {0, 0, 1};
    return frame;
}

// A convex as the engine sees it, and as the brute force does: the hull of `points`, grown by `radius`.
template <int N>
struct Specimen {
    ShapePtr<N> shape;
    Points<N> points;
    double radius = 0;

    Convex<N> convex() const { return shape->piece(0); }
};

// Its core runs from -half to half along Y.
template <int N>
Specimen<N> capsule(double radius, double half) {
    const auto make = [] {
        if constexpr (N == 3) {
            return make_capsule;
        } else {
            return make_capsule_2d;
        }
    }();
    return {make(radius, 2 * (half + radius)), {xy<N>(0, -half), xy<N>(0, half)}, radius};
}

template <int N>
Specimen<N> sphere(double radius) {
    return capsule<N>(radius, 0);
}

Specimen<2> polygon(const Points<2>& points) {
    std::vector<Index> all;
    for (Index i = 0; i < points.size(); ++i) all.push_back(i);
    return {make_polygon(points, {all}), points};
}

template <int N>
Specimen<N> box(double half_x, double half_y) {
    if constexpr (N == 3) {
        const Vec3 half{half_x, half_y, 0.75};
        return {make_box(half * 2), box_corners(half)};
    } else {
        return polygon({{-half_x, -half_y}, {half_x, -half_y}, {half_x, half_y}, {-half_x, half_y}});
    }
}

constexpr int specimen_kinds = 5;

template <int N>
Specimen<N> random_specimen(int kind, Random& random) {
    const Vec2 size = random.vector<2>(0.2, 1);
    if (kind == 0) return sphere<N>(size.x);
    if (kind == 1) return capsule<N>(size.x / 2, size.y);
    if (kind == 2) return box<N>(size.x, size.y);
    // The rest are a piece of a mesh or a chain, and a hull.
    const int count = kind == 3 ? N : 6;
    Points<N> points;
    if constexpr (N == 3) {
        for (int i = 0; i < count; ++i) points.push_back(random.direction<3>());
        return {kind == 3 ? make_mesh(points, {{0, 1, 2}}) : make_hull(points, 255), points};
    } else {
        for (int i = 0; i < count; ++i) {  // In order round an ellipse, and so convex.
            const double angle = 2 * pi * (i + random.between(0, 0.8)) / count;
            points.push_back(size * Vec2{std::cos(angle), std::sin(angle)});
        }
        return kind == 3 ? Specimen<2>{make_chain(points), points} : polygon(points);
    }
}

template <int N>
Points<N> moved(const Frame<N>& frame, Points<N> points) {
    for (Vec<N>& point : points) point = frame.apply(point);
    return points;
}

// The gap between the shadows that two sets of points cast on a unit axis, from a towards b.
template <int N>
double gap_along(const Vec<N>& axis, const Points<N>& a, const Points<N>& b) {
    double top = -infinity;
    double bottom = infinity;
    for (const Vec<N>& point : a) top = max(top, dot(axis, point));
    for (const Vec<N>& point : b) bottom = min(bottom, dot(axis, point));
    return bottom - top;
}

// The signed distance between two hulls is their widest gap along any axis. That axis joins two vertices,
// runs from an edge to a vertex, or is normal to two edges, so trying all of those is exact.
template <int N>
double brute_force_distance(const Points<N>& a, const Points<N>& b) {
    double widest = -infinity;
    const auto try_axis = [&](const Vec<N>& axis) {
        if (length_squared(axis) < 1e-24) return;
        const Vec<N> along = unit(axis);
        widest = max(widest, max(gap_along(along, a, b), gap_along(along, b, a)));
    };
    Points<N> edges;  // Each direction once, which makes boxes cheap.
    const auto try_edges_of = [&](const Points<N>& own, const Points<N>& other) {
        for (std::size_t i = 0; i < own.size(); ++i) {
            for (const Vec<N>& point : other) try_axis(point - own[i]);
            for (std::size_t k = 0; k < i; ++k) {
                const Vec<N> edge = unit(own[k] - own[i]);
                try_axis(perpendicular(edge));  // In 3D, for a point that lies on a segment.
                if constexpr (N == 3) {
                    for (const Vec3& point : other) try_axis(cross(edge, cross(edge, point - own[i])));
                    const auto is_same = [&](const Vec3& seen) {
                        return length_squared(seen - edge) < 1e-24;
                    };
                    if (std::any_of(edges.begin(), edges.end(), is_same)) continue;
                    for (const Vec3& seen : edges) try_axis(cross(edge, seen));
                    edges.push_back(edge);
                }
            }
        }
    };
    try_axis(xy<N>(1, 0));  // For points that coincide.
    try_edges_of(a, b);
    try_edges_of(b, a);
    return widest;
}

template <int N>
Distance<N> distance_of(const Convex<N>& a, const Convex<N>& b, const Frame<N>& b_in_a) {
    return signed_distance<N>(a, b, b_in_a, {}, infinity);
}

template <int N>
void check_gap(const Specimen<N>& a, const Specimen<N>& b, const Frame<N>& b_in_a, double distance,
               const Vec<N>& normal) {
    CAPTURE(distance);  // Tells the calls apart.
    const Distance<N> found = distance_of(a.convex(), b.convex(), b_in_a);
    CHECK(found.distance == about(distance));
    CHECK(length(found.normal - normal) < 1e-9);
}

// The first touch from time 0 to 1, counting only those that go on to overlap by `sink`.
constexpr double sink = 0.01;
constexpr double touch_tolerance = 1e-7;

template <int N>
std::optional<TimeOfImpact<N>> sweep(const Specimen<N>& a, const Specimen<N>& b,
                                     const std::function<Frame<N>(double)>& path, double stride = 1) {
    TimeOfImpact<N> touch{0, distance_of(a.convex(), b.convex(), path(0))};
    if (!time_of_impact(a.convex(), b.convex(), path, 1, stride, sink, touch_tolerance, touch)) return {};
    return touch;
}

TEST_SUITE_BEGIN("distance");

TEST_CASE_TEMPLATE("spheres are as far apart as their centres, less their radii", D, In2D, In3D) {
    constexpr int N = D::value;
    const Specimen<N> a = sphere<N>(1);
    check_gap(a, sphere<N>(0.5), placed<N>(3, 4), 3.5, xy<N>(0.6, 0.8));
    check_gap(a, sphere<N>(0.5), placed<N>(-0.3, 0.4), -1, xy<N>(-0.6, 0.8));

    const Distance<N> concentric = distance_of(a.convex(), a.convex(), placed<N>(0, 0));
    CHECK(concentric.distance == about(-2));
    CHECK(length(concentric.normal) == about(1));
}

TEST_CASE_TEMPLATE("capsules are as far apart as their segments, less their radii", D, In2D, In3D) {
    constexpr int N = D::value;
    const Specimen<N> a = capsule<N>(0.25, 1);
    check_gap(a, sphere<N>(0.5), placed<N>(2, 0.3), 1.25, xy<N>(1, 0));
    check_gap(a, sphere<N>(0.5), placed<N>(3, 5), 4.25, xy<N>(0.6, 0.8));
    check_gap(a, a, placed<N>(2, 0.5), 1.5, xy<N>(1, 0));            // Parallel.
    check_gap(a, a, placed<N>(0.4, 0), -0.1, xy<N>(1, 0));           // Parallel, and overlapping.
    check_gap(a, a, placed<N>(0, -5), 2.5, xy<N>(0, -1));            // On one line.
    check_gap(a, a, placed<N>(-2, 0.5, pi / 2), 0.5, xy<N>(-1, 0));  // End to side.
}

TEST_CASE_TEMPLATE("boxes are measured from faces and corners, inside and out", D, In2D, In3D) {
    constexpr int N = D::value;
    const Specimen<N> a = box<N>(2, 1);
    const Specimen<N> b = box<N>(0.5, 0.5);
    check_gap(a, sphere<N>(0.5), placed<N>(5, 5), 4.5, xy<N>(0.6, 0.8));
    check_gap(a, sphere<N>(0.5), placed<N>(-1.8, 0.1), -0.7, xy<N>(-1, 0));  // Its centre is inside.
    check_gap(a, b, placed<N>(0.3, 2), 0.5, xy<N>(0, 1));
    check_gap(a, b, placed<N>(0.3, 1.5), 0, xy<N>(0, 1));
    check_gap(a, b, placed<N>(0.3, 1.4), -0.1, xy<N>(0, 1));
    check_gap(a, b, placed<N>(0.3, -0.25), -1.25, xy<N>(0, -1));  // Wholly inside.
    check_gap(a, b, placed<N>(5.5, 5.5), 5, xy<N>(0.6, 0.8));
    check_gap(a, b, placed<N>(0.3, 2, pi / 4), 1 - std::sqrt(0.5), xy<N>(0, 1));
}

TEST_CASE("a tilted cylinder reaches h |cos| + r |sin| below its centre") {
    const ShapePtr<3> cylinder = make_cylinder(0.5, 2);
    const Frame<3> heading = frame_of(rotation_by(Vec3{0, 0.7, 0}));
    for (const auto& [floor, top] : {std::pair(make_plane(), 0.0), std::pair(make_box({20, 10, 20}), 5.0)}) {
        for (const double angle : {0.0, 0.3, 1.0, pi / 2, 2.5}) {
            for (const double gap : {0.5, -0.1}) {
                INFO("top ", top, ", angle ", angle, ", gap ", gap);
                const double reach = std::abs(std::cos(angle)) + 0.5 * std::sin(angle);
                const Distance<3> found = distance_of(floor->convex, cylinder->convex,
                                                      heading * placed<3>(1, top + reach + gap, angle));
                CHECK(found.distance == about(gap, 1e-6));
                CHECK(found.normal.y == about(1, 1e-6));
            }
        }
    }
}

TEST_CASE("a sphere is measured from a cylinder's side, cap and rim") {
    const Specimen<3> cylinder{make_cylinder(1, 4)};
    const auto at = [](const Vec3& origin) { return frame_of(Pose<3>{origin}); };
    check_gap(cylinder, sphere<3>(0.5), at({3, 1, 4}), 3.5, {0.6, 0, 0.8});
    check_gap(cylinder, sphere<3>(0.5), at({0.2, -1.9, 0}), -0.6, {0, -1, 0});
    check_gap(cylinder, sphere<3>(0.5), at({0, 6, 4}), 4.5, {0, 0.8, 0.6});
}

TEST_CASE_TEMPLATE("every pair of kinds agrees with brute force", D, In2D, In3D) {
    constexpr int N = D::value;
    constexpr int cases = specimen_kinds * specimen_kinds * (N == 3 ? 4 : 12);
    constexpr double tolerance = 1e-6;  // m. EPA stops within this.
    int cores_overlapping = 0;
    int apart = 0;
    for (int seed = 0; seed < cases; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        const Specimen<N> a = random_specimen<N>(seed % specimen_kinds, random);
        const Specimen<N> b = random_specimen<N>(seed / specimen_kinds % specimen_kinds, random);
        const Frame<N> b_in_a = random.frame<N>(seed % 2 ? 0.4 : 2);
        const Points<N> b_points = moved(b_in_a, b.points);
        const double radii = a.radius + b.radius;
        const double expected = brute_force_distance(a.points, b_points) - radii;
        cores_overlapping += expected < -radii;
        apart += expected > 0;

        const Distance<N> found = distance_of(a.convex(), b.convex(), b_in_a);
        CHECK(found.distance == about(expected, tolerance));
        CHECK(length(found.normal) == about(1));
        CHECK(gap_along(found.normal, a.points, b_points) - radii == about(expected, tolerance));
        // The witness points are on the two surfaces.
        const Vec<N> on_b = found.point + found.normal * found.distance;
        CHECK(brute_force_distance<N>(a.points, {found.point - found.normal * a.radius}) ==
              about(0, tolerance));
        CHECK(brute_force_distance<N>(b_points, {on_b + found.normal * b.radius}) == about(0, tolerance));

        const Distance<N> swapped = distance_of(b.convex(), a.convex(), inverse(b_in_a));
        CHECK(swapped.distance == about(expected, tolerance));
        CHECK(length(b_in_a.rotate(swapped.normal) + found.normal) < tolerance);

        const Vec<N> bad_guess = random.direction<N>();
        CHECK(signed_distance(a.convex(), b.convex(), b_in_a, bad_guess, infinity).distance ==
              about(expected, tolerance));

        // Past the limit, any lower bound will do if its normal proves it.
        constexpr double limit = 0.1;
        const Distance<N> bound = signed_distance(a.convex(), b.convex(), b_in_a, bad_guess, limit);
        CHECK(bound.distance >= min(expected, limit) - tolerance);
        CHECK(bound.distance <= gap_along(bound.normal, a.points, b_points) - radii + tolerance);
    }
    CHECK(cores_overlapping > cases / 8);
    CHECK(apart > cases / 8);
}

TEST_CASE_TEMPLATE("a passing sphere touches when the centres are two radii apart", D, In2D, In3D) {
    constexpr int N = D::value;
    const Specimen<N> ball = sphere<N>(0.5);
    const auto pass = [&](double offset, double travel) {
        return sweep<N>(ball, ball, [=](double time) { return placed<N>(travel * time - 5, offset); });
    };
    for (const double offset : {0.0, 0.6, 1 - 2 * sink}) {
        CAPTURE(offset);
        const double x = -std::sqrt(1 - offset * offset);
        const auto touch = pass(offset, 10);
        REQUIRE(touch.has_value());
        CHECK(touch->time == about((x + 5) / 10, 1e-6));
        CHECK(length(touch->gap.normal - xy<N>(x, offset)) < 1e-5);
    }
    CHECK_FALSE(pass(1.1, 10).has_value());
    CHECK_FALSE(pass(1 - sink / 2, 10).has_value());  // A graze.
    CHECK_FALSE(pass(0, 3.9).has_value());            // It stops short.
    CHECK_FALSE(pass(0, -10).has_value());
}

TEST_CASE_TEMPLATE("a bullet does not pass through a thin wall", D, In2D, In3D) {
    constexpr int N = D::value;
    const auto touch = sweep<N>(box<N>(0.001, 5), box<N>(0.02, 0.02),
                                [](double time) { return placed<N>(1000 * time - 300, 1); });
    REQUIRE(touch.has_value());
    CHECK(touch->time == about((300 - 0.021) / 1000));
    CHECK(touch->gap.normal.x == about(-1));
}

TEST_CASE_TEMPLATE("sliding along a floor is no touch, and sinking into it is one at once", D, In2D, In3D) {
    constexpr int N = D::value;
    const auto slide = [](double height, double drop) {
        return sweep<N>(box<N>(10, 1), box<N>(0.5, 0.5),
                        [=](double time) { return placed<N>(5 * time, 1.5 + height - drop * time); });
    };
    CHECK_FALSE(slide(0, 0).has_value());
    CHECK_FALSE(slide(-3 * sink, 0).has_value());  // Overlap that was there at the start does not count.
    const auto touch = slide(0, 3 * sink);
    REQUIRE(touch.has_value());
    CHECK(touch->time == 0);
}

TEST_CASE_TEMPLATE("a ball that hops off a floor touches where it lands", D, In2D, In3D) {
    constexpr int N = D::value;
    const auto hop = [](double time) { return placed<N>(time, 1.5 + 4 * time * (0.8 - time)); };
    const auto touch = sweep<N>(box<N>(10, 1), sphere<N>(0.5), hop, 0.1);
    REQUIRE(touch.has_value());
    CHECK(touch->time == about(0.8, 1e-6));
}

TEST_CASE_TEMPLATE("a turning rod touches a ball that it is clear of at both ends of the turn", D, In2D,
                   In3D) {
    constexpr int N = D::value;
    // The rod turns about a point 1.5 m from the ball's centre, so its axis is 1.5 cos(angle) from there.
    const auto turn = [](double time) { return placed<N>(1.5, 0, pi * time); };
    const auto touch = sweep<N>(sphere<N>(0.2), capsule<N>(0.1, 2), turn, 0.02);
    REQUIRE(touch.has_value());
    CHECK(touch->time == about(std::acos(0.3 / 1.5) / pi, 1e-6));
}

TEST_SUITE_END();

}  // namespace
}  // namespace tumble::tests
