// The direct solver: its order of elimination, its factor, and Newton's method.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/large_vector.h"
#include "solver/direct/newton.h"
#include "solver/direct/ordering.h"
#include "tests/support.h"

namespace tumble::tests {
namespace {

using Edges = std::vector<std::pair<Index, Index>>;

// A tree, or a chain, with `loops` more edges. Bodies are numbered at random.
Edges random_graph(Random& random, Index bodies, int loops, bool is_chain = false) {
    std::vector<Index> names(bodies);
    std::iota(names.begin(), names.end(), 0);
    random.shuffle(names);
    Edges edges;
    for (Index i = 1; i < bodies; ++i)
        edges.emplace_back(names[i], names[is_chain ? i - 1 : random.below(i)]);
    for (int i = 0; i < loops; ++i) {
        const Index a = random.below(bodies);
        edges.emplace_back(a, (a + 1 + random.below(bodies - 1)) % bodies);
    }
    return edges;
}

void analyze(Ordering& ordering, Index bodies, const Edges& edges) {
    ordering.reset(bodies);
    for (const auto& [a, b] : edges) ordering.couple(a, b);
    ordering.analyze();
}

template <int N>
Twist<N> random_twist(Random& random, double low, double high) {
    Twist<N> twist{};
    for (int k = 0; k < degrees_of_freedom<N>; ++k) twist.part[k / 3][k % 3] = random.between(low, high);
    return twist;
}

// Owns the arrays that a ConstraintSystem points into. The body after the dynamic ones is the ground.
template <int N>
struct Problem {
    std::vector<Twist<N>> mass, free_velocity, velocity, delta, inverse_pivots, jacobians;
    std::vector<RowGroup> groups;
    std::vector<MatrixBlock<N>> diagonal_blocks, lower_blocks;
    LargeVector<bool> is_filled;
    Ordering ordering;

    // Bodies must be numbered in the order of elimination.
    ConstraintSystem<N> system() {
        const Index bodies = Index(mass.size());
        free_velocity.resize(bodies + 1);
        velocity = free_velocity;
        delta.resize(bodies + 1);
        inverse_pivots.resize(bodies);
        diagonal_blocks.resize(bodies);
        lower_blocks.resize(ordering.lower_block_count());
        is_filled.resize(ordering.lower_block_count());
        ConstraintSystem<N> result{};
        result.body_count = bodies;
        result.mass = mass.data();
        result.free_velocity = free_velocity.data();
        result.velocity = velocity.data();
        result.delta = delta.data();
        result.groups = groups.data();
        result.group_count = Index(groups.size());
        result.jacobians = jacobians.data();
        result.pattern = ordering.pattern();
        result.diagonal_blocks = diagonal_blocks.data();
        result.lower_blocks = lower_blocks.data();
        result.is_filled = is_filled.data();
        result.inverse_pivots = inverse_pivots.data();
        result.is_factor_stale = true;
        return result;
    }

    // The caller then appends its Jacobians: those on a, then those on b.
    RowGroup& add_group(ImpulseSet set, Index a, Index b, int rows) {
        RowGroup& group = groups.emplace_back();
        group.bodies[0] = a;
        group.bodies[1] = b;
        group.first_jacobian = Index(jacobians.size());
        group.rows = std::uint8_t(rows);
        group.sides = 2;
        group.set = set;
        return group;
    }
};

// Solves H x = b, where H = M + Jᵀ W J is written out in full, by Gaussian elimination.
template <int N>
std::vector<double> dense_solution(const Problem<N>& problem, const std::vector<Twist<N>>& b) {
    constexpr int size = degrees_of_freedom<N>;
    const int n = size * int(problem.mass.size());
    std::vector<std::vector<double>> h(n, std::vector<double>(n));
    std::vector<double> x(n);
    for (int i = 0; i < n; ++i) {
        h[i][i] = problem.mass[i / size][i % size];
        x[i] = b[i / size][i % size];
    }
    for (const RowGroup& group : problem.groups) {
        if (!group.is_enabled) continue;
        // Column i of the group's J, and its place in H.
        std::vector<std::pair<int, Double4>> columns;
        for (int i = 0; i < group.sides * size; ++i) {
            const int side = i / size;
            if (group.bodies[side] >= problem.mass.size()) continue;
            Double4 column{};
            for (int r = 0; r < group.rows; ++r)
                column[r] = problem.jacobians[group.first_jacobian + side * group.rows + r][i % size];
            columns.emplace_back(group.bodies[side] * size + i % size, column);
        }
        const RowWeights& w = group.weights;
        for (const auto& [i, left] : columns) {
            for (const auto& [k, right] : columns)
                h[i][k] += dot(left, w.diagonal * right) - dot(left, w.slip) * dot(w.slip, right);
        }
    }
    for (int k = 0; k < n; ++k) {  // H is positive definite, so no pivot is small.
        for (int i = k + 1; i < n; ++i) {
            const double factor = h[i][k] / h[k][k];
            if (factor == 0) continue;
            for (int j = k; j < n; ++j) h[i][j] -= factor * h[k][j];
            x[i] -= factor * x[k];
        }
    }
    for (int i = n - 1; i >= 0; --i) {
        for (int j = i + 1; j < n; ++j) x[i] -= h[i][j] * x[j];
        x[i] /= h[i][i];
    }
    return x;
}

// Point masses, with rows on their velocities relative to each other or to the ground.
template <int N>
struct Particles : Problem<N> {
    static constexpr double accuracy = 1e-6;  // For the answers. The solve is asked for more.
    static constexpr Double4 x{1, 0, 0, 0};
    static constexpr Double4 y{0, 1, 0, 0};

    struct Particle {
        double mass;
        Vec2 velocity;
    };

    Particles(std::initializer_list<Particle> particles) {
        Edges all_pairs;  // With these, any numbering is an order of elimination.
        for (const Particle& particle : particles) {
            for (Index other = 0; other < ground(); ++other) all_pairs.emplace_back(other, ground());
            this->mass.push_back(Twist<N>::of(in_lanes(3, particle.mass), in_lanes(3, 1)));
            this->free_velocity.push_back(Twist<N>::of(in_space(particle.velocity), Double4{}));
        }
        this->free_velocity.emplace_back();
        analyze(this->ordering, ground(), all_pairs);
    }

    Index ground() const { return Index(this->mass.size()); }

    // Rows for a's velocity less b's, along each of `axes`. They are weighed as the engine weighs its own.
    RowGroup& add_rows(ImpulseSet set, Index a, Index b, std::initializer_list<Double4> axes,
                       double penalty) {
        RowGroup& group = this->add_group(set, a, b, int(axes.size()));
        for (const double sign : {1, -1}) {
            for (const Double4& axis : axes) this->jacobians.push_back(Twist<N>::of(axis * sign, Double4{}));
        }
        double total_mass = 0;
        for (const Twist<N>& own : this->mass) total_mass += own[0];
        group.regularization = broadcast(1 / (penalty * total_mass));
        group.inverse_mass = broadcast(1 / this->mass[a][0] + (b == ground() ? 0 : 1 / this->mass[b][0]));
        group.speed = rates(group, this->jacobians.data(), this->free_velocity.data());
        return group;
    }

    RowGroup& add_lock(Index a, Index b, Double4 axis) {
        return add_rows(ImpulseSet::unbounded, a, b, {axis}, tuning::lock_penalty);
    }

    RowGroup& add_contact(Index a, Index b, Double4 normal) {
        RowGroup& group = add_rows(ImpulseSet::box, a, b, {normal}, tuning::stop_penalty);
        group.high = in_lanes(1, infinity);
        return group;
    }

    SolveResult run(int rounds = 50) {
        ConstraintSystem<N> system = this->system();
        system.tolerance = system.lock_tolerance = system.resting_speed = accuracy / 100;
        system.rounds_left = system.updates_left = rounds;
        return solve(system, false);
    }

    double impulse(Index group) const { return this->groups[group].impulse[0]; }

    void check_velocity(Index body, const Vec2& expected) const {
        CAPTURE(body);
        CHECK(this->velocity[body][0] == about(expected.x, accuracy));
        CHECK(this->velocity[body][1] == about(expected.y, accuracy));
    }
};

TEST_SUITE_BEGIN("direct solver");

TEST_CASE("the order is a permutation by least degree, and its pattern is what elimination fills") {
    Ordering ordering;  // Reused for larger and smaller graphs, as in a step.
    for (int seed = 0; seed < 30; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        const Index connected = 2 + random.below(25);
        const Index bodies = connected + seed % 3;
        const Edges edges = random_graph(random, connected, seed);
        analyze(ordering, bodies, edges);

        std::vector<Index> all(bodies);
        std::iota(all.begin(), all.end(), 0);
        REQUIRE(std::is_permutation(all.begin(), all.end(), ordering.rank.begin(), ordering.rank.end()));

        std::vector<std::set<Index>> neighbours(bodies);  // By rank.
        for (const auto& [a, b] : edges) {
            neighbours[ordering.rank[a]].insert(ordering.rank[b]);
            neighbours[ordering.rank[b]].insert(ordering.rank[a]);
        }
        const FactorPattern pattern = ordering.pattern();
        for (Index body = 0; body < bodies; ++body) {
            const std::set<Index>& own = neighbours[body];
            CHECK(std::equal(own.begin(), own.end(), pattern.rows + pattern.column_starts[body],
                             pattern.rows + pattern.column_starts[body + 1]));
            for (Index later = body + 1; later < bodies; ++later)
                CHECK(own.size() <= neighbours[later].size());
            for (const Index other : own) {
                neighbours[other].insert(own.begin(), own.end());
                neighbours[other].erase(other);
                neighbours[other].erase(body);
            }
        }
    }
}

TEST_CASE("chains and trees fill nothing in, and a ring fills in a triangulation") {
    Ordering ordering;
    for (const Index bodies : {3, 4, 17, 100}) {
        CAPTURE(bodies);
        Random random(bodies);
        for (const bool is_chain : {true, false}) {
            analyze(ordering, bodies, random_graph(random, bodies, 0, is_chain));
            CHECK(ordering.lower_block_count() == bodies - 1);
        }
        Edges ring;
        for (Index i = 0; i < bodies; ++i) ring.emplace_back(i, (i + 1) % bodies);
        analyze(ordering, bodies, ring);
        CHECK(ordering.lower_block_count() == bodies + (bodies - 3));
    }
}

TEST_CASE_TEMPLATE("the sparse factor agrees with a dense solve", D, In2D, In3D) {
    constexpr int N = D::value;
    constexpr int size = degrees_of_freedom<N>;
    for (int seed = 0; seed < 12; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        const Index bodies = 2 + seed % 8;
        Edges edges = random_graph(random, bodies, seed);
        Problem<N> problem;
        analyze(problem.ordering, bodies, edges);
        for (auto& [a, b] : edges) {
            a = problem.ordering.rank[a];
            b = problem.ordering.rank[b];
        }
        edges.emplace_back(random.below(bodies), bodies);  // To the ground.
        for (Index i = 0; i < bodies; ++i) problem.mass.push_back(random_twist<N>(random, 0.1, 10));
        for (const auto& [a, b] : edges) {
            const int rows = 1 + random.below(4);
            problem.add_group(random.below(3) ? ImpulseSet::box : ImpulseSet::ball, a, b, rows);
            for (int i = 0; i < 2 * rows; ++i) problem.jacobians.push_back(random_twist<N>(random, -1, 1));
        }

        // The second factor is made over the first one's blocks, some of which it must then pass over.
        ConstraintSystem<N> system = problem.system();
        for (int pass = 0; pass < 2; ++pass) {
            CAPTURE(pass);
            for (RowGroup& group : problem.groups) {
                const double weight = random.below(5) ? std::pow(10, random.between(-1, 4)) : 0;
                group.is_enabled = pass == 0 || random.below(4) > 0;
                group.weights = RowWeights{};
                for (int r = 0; r < group.rows; ++r) {
                    group.weights.diagonal[r] = weight * random.between(1, 2);
                    // Small enough to leave W positive definite.
                    if (group.set == ImpulseSet::ball)
                        group.weights.slip[r] = std::sqrt(weight) * random.between(-0.5, 0.5);
                }
            }
            for (Index i = 0; i < bodies; ++i) problem.delta[i] = random_twist<N>(random, -1, 1);
            const std::vector<double> expected = dense_solution(problem, problem.delta);
            factorize(system);
            substitute(system);
            for (Index i = 0; i < expected.size(); ++i)
                CHECK(problem.delta[i / size][i % size] == about(expected[i]));
        }
    }
}

TEST_CASE_TEMPLATE("a lock gives two bodies the velocity of their centre of mass", D, In2D, In3D) {
    Particles<D::value> p{{1, {4, 1}}, {3, {0, 2}}};
    p.add_lock(0, 1, p.x);
    CHECK(p.run() == SolveResult::converged);
    p.check_velocity(0, {1, 1});
    p.check_velocity(1, {1, 2});
    CHECK(p.impulse(0) == about(-3, p.accuracy));
}

TEST_CASE_TEMPLATE("a redundant lock changes no velocity, and the impulses are the least", D, In2D, In3D) {
    // A ring of three. An impulse round it would move nothing, so the least ones sum to zero.
    Particles<D::value> p{{1, {6, 0}}, {2, {0, 0}}, {3, {0, 0}}};
    for (Index i = 0; i < 3; ++i) p.add_lock(i, (i + 1) % 3, p.x);
    CHECK(p.run() == SolveResult::converged);
    for (Index i = 0; i < 3; ++i) p.check_velocity(i, {1, 0});
    CHECK(p.impulse(0) == about(-7.0 / 3, p.accuracy));
    CHECK(p.impulse(1) == about(-1.0 / 3, p.accuracy));
    CHECK(p.impulse(2) == about(8.0 / 3, p.accuracy));
}

TEST_CASE("locks that contradict each other are reported, and share the error") {
    Particles<2> p{{1, {5, 0}}};
    p.add_lock(0, p.ground(), p.x);
    p.add_lock(0, p.ground(), p.x).speed -= in_lanes(1, 1);  // Its target is 1 m/s.
    CHECK(p.run() == SolveResult::inconsistent);
    p.check_velocity(0, {0.5, 0});
}

TEST_CASE_TEMPLATE("contacts push and never pull", D, In2D, In3D) {
    // A stack on the ground. The lower two fall, the heavy one faster, and the top one is leaving.
    Particles<D::value> p{{1, {0, -1}}, {100, {0, -2}}, {1, {0, 3}}};
    p.add_contact(0, p.ground(), p.y);
    p.add_contact(1, 0, p.y);
    p.add_contact(2, 1, p.y);
    CHECK(p.run() == SolveResult::converged);
    p.check_velocity(0, {0, 0});
    p.check_velocity(1, {0, 0});
    p.check_velocity(2, {0, 3});
    CHECK(p.impulse(0) == about(201, p.accuracy));
    CHECK(p.impulse(1) == about(200, p.accuracy));
    CHECK(p.impulse(2) == about(0, p.accuracy));
}

TEST_CASE("a contact that begins by parting closes if it must, which takes more than a round") {
    Particles<2> p{{1, {7, 0}}, {1, {0, 0}}, {1, {2, 0}}};
    p.add_contact(1, 0, p.x);
    p.add_contact(2, 1, p.x);
    CHECK(Particles<2>(p).run(1) == SolveResult::unfinished);
    CHECK(p.run() == SolveResult::converged);
    for (Index i = 0; i < 3; ++i) p.check_velocity(i, {3, 0});
}

TEST_CASE("a contact that begins by closing lets go if it would have to pull") {
    // The lock stops the first body, so it never reaches the second.
    Particles<2> p{{1, {7, 0}}, {1, {2, 0}}};
    p.add_lock(0, p.ground(), p.x);
    p.add_contact(1, 0, p.x);
    CHECK(p.run() == SolveResult::converged);
    p.check_velocity(1, {2, 0});
    CHECK(p.impulse(1) == about(0, p.accuracy));
}

TEST_CASE("a bounded row gives no more than its bound, and a compliant one gives way") {
    Particles<2> p{{2, {5, 6}}};
    RowGroup& brake = p.add_rows(ImpulseSet::box, 0, p.ground(), {p.x}, tuning::drive_penalty);
    brake.low = in_lanes(1, -4);
    brake.high = in_lanes(1, 4);
    // With u + c λ = 0 and m (u − u_free) = λ, the speed is u_free m c / (1 + m c).
    RowGroup& damper = p.add_rows(ImpulseSet::box, 0, p.ground(), {p.y}, tuning::drive_penalty);
    damper.low = in_lanes(1, -infinity);
    damper.high = in_lanes(1, infinity);
    damper.compliance = in_lanes(1, 0.25);
    CHECK(p.run() == SolveResult::converged);
    p.check_velocity(0, {3, 2});
}

TEST_CASE("friction takes μ times the normal impulse, against the slip, or stops it") {
    for (const double friction : {0.5, 4.0}) {
        CAPTURE(friction);
        // It lands at 2 m/s, sliding at 5 m/s.
        Particles<3> p{{3, {3, -2}}};
        p.free_velocity[0].part[0][2] = 4;
        p.add_contact(0, p.ground(), p.y);
        RowGroup& tangents =
            p.add_rows(ImpulseSet::ball, 0, p.ground(), {p.x, Double4{0, 0, 1, 0}}, tuning::friction_penalty);
        tangents.normals = 0;
        tangents.friction = friction;
        CHECK(p.run() == SolveResult::converged);
        // The bound follows the normal impulse only to within a share of itself.
        const double speed = max(5 - 2 * friction, 0.0);
        const Double4 error = p.velocity[0].linear() - Double4{0.6, 0, 0.8, 0} * speed;
        CHECK(length(error) < (speed > 0 ? 2 * friction * tuning::friction_tolerance : p.accuracy));
    }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tumble::tests
