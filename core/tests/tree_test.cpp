// The bounding-box tree against brute force, and the pool and the pair set against standard containers.
#include "base/tree.h"

#include <cmath>
#include <map>
#include <set>

#include "base/pool.h"
#include "tests/support.h"

namespace tumble::tests {
namespace {

template <int N>
FloatBounds<N> random_box(Random& random, double largest_half) {
    const Vec<N> center = random.vector<N>(-10, 10);
    return round_out(Bounds<N>::around(center, random.vector<N>(0, largest_half)));
}

template <int N>
double distance_between(const Bounds<N>& a, const Bounds<N>& b) {
    return length(max(max(a.low - b.high, b.low - a.high), Vec<N>{}));
}

// How far a ray goes before it is inside the box; infinite if it never is.
template <int N>
double entry_distance(const Vec<N>& origin, const Vec<N>& direction, const Bounds<N>& box) {
    double enter = 0;
    double leave = infinity;
    for (int k = 0; k < N; ++k) {
        // Along an axis that the ray does not move on, these are infinite, with the right signs.
        const double low = (box.low[k] - origin[k]) / direction[k];
        const double high = (box.high[k] - origin[k]) / direction[k];
        enter = max(enter, min(low, high));
        leave = min(leave, max(low, high));
    }
    return enter <= leave ? enter : infinity;
}

// Counted by walking, since the heights that the nodes hold are part of what is tested.
int height_of(const Tree<2>& tree, Index node) {
    int below = 0;
    for (const Index child : tree.node(node).child) {
        if (!(child & TreeNode<2>::leaf)) below = max(below, height_of(tree, child));
    }
    return below + 1;
}

// A tree, and a plain list of what it should hold.
template <int N>
struct CheckedTree {
    Tree<N> tree;
    std::map<Index, Bounds<N>> boxes;

    void set(Index item, const FloatBounds<N>& box) {
        tree.set(item, box);
        boxes[item] = widen(box);
    }

    void remove(Index item) {
        tree.remove(item);
        boxes.erase(item);
    }

    void check_overlapping(const FloatBounds<N>& query) {
        std::vector<Index> found;
        tree.overlapping(query, [&](Index item) { found.push_back(item); });
        std::sort(found.begin(), found.end());
        std::vector<Index> expected;
        for (const auto& [item, box] : boxes) {
            if (distance_between(box, widen(query)) == 0) expected.push_back(item);
        }
        CHECK(found == expected);
    }

    // search(limit, visit) is to visit each item whose distance(box) is within the limit. The tree rounds
    // outwards, so it may visit more, but only those that a slightly larger box would bring within it.
    template <class Search, class Measure>
    void check_within(double reach, const Search& search, const Measure& distance) {
        double limit = reach;
        std::multiset<Index> found;
        search(limit, [&](Index item) { found.insert(item); });
        double nearest = reach;
        int missed = 0;
        for (const auto& [item, box] : boxes) {
            const double own = distance(box);
            missed += own <= reach && !found.contains(item);
            nearest = min(nearest, own);
        }
        CHECK(missed == 0);
        for (const Index item : found) {
            CHECK(found.count(item) == 1);
            CHECK(distance(boxes.at(item).grown(1e-4)) <= reach);
        }

        // A visitor that lowers the limit finds the nearest item, and is shown nothing beyond its limit.
        search(limit, [&](Index item) {
            CHECK(distance(boxes.at(item).grown(1e-4)) <= limit);
            limit = min(limit, distance(boxes.at(item)));
        });
        CHECK(limit == nearest);
    }

    void update_and_check(Random& random) {
        tree.update();
        REQUIRE(tree.is_current());
        check_overlapping({filled<N>(-1e30f), filled<N>(1e30f)});
        const FloatBounds<N> query = random_box<N>(random, 4);
        check_overlapping(query);
        check_within(
            3, [&](const double& limit, const auto& visit) { tree.near(query, limit, visit); },
            [&](const Bounds<N>& box) { return distance_between(box, widen(query)); });

        // Rays and moving boxes, some of them with no motion along an axis.
        const Vec<N> origin = random.vector<N>(-8, 8);
        const Vec<N> half = random.below(2) ? random.vector<N>(0, 2) : Vec<N>{};
        Vec<N> direction = random.direction<N>();
        if (random.below(3) == 0) direction[random.below(N)] = 0;
        check_within(
            12,
            [&](const double& limit, const auto& visit) {
                tree.along(origin, direction, half, limit, visit);
            },
            [&](const Bounds<N>& box) {
                return entry_distance<N>(origin, direction, {box.low - half, box.high + half});
            });
    }
};

TEST_SUITE_BEGIN("trees");

TEST_CASE_TEMPLATE("a tree agrees with brute force through random edits", D, In2D, In3D) {
    constexpr int N = D::value;
    for (const Index items : {3, 20, 200}) {
        CAPTURE(items);
        Random random(items);
        CheckedTree<N> checked;
        checked.update_and_check(random);
        for (int round = 0; round < 60; ++round) {
            CAPTURE(round);
            // Few edits are refitted or inserted, and many cause a rebuild.
            const Index edits = round % 10 == 9 ? 6 * items : 1 + random.below(10);
            for (Index edit = 0; edit < edits; ++edit) {
                const Index item = random.below(items);
                REQUIRE(checked.tree.has(item) == checked.boxes.contains(item));
                if (checked.tree.has(item) && random.below(4) == 0) {
                    checked.remove(item);
                } else {
                    checked.set(item, random_box<N>(random, 2));
                }
            }
            if (round == 35) {
                while (!checked.boxes.empty()) checked.remove(checked.boxes.begin()->first);
            }
            checked.update_and_check(random);
        }
    }
}

TEST_CASE("boxes that only touch overlap") {
    CheckedTree<2> checked;
    for (Index i = 0; i < 25; ++i) {
        const Vec<2, float> low{float(i % 5), float(i / 5)};
        checked.set(i, {low, low + filled<2>(1.0f)});
    }
    checked.tree.update();
    int count = 0;
    checked.tree.overlapping({{2, 2}, {3, 3}}, [&](Index) { ++count; });
    CHECK(count == 9);
}

TEST_CASE("orders that unbalance a tree leave it shallow enough for the searches' stacks") {
    enum { in_a_row, coincident, nested };
    for (const int layout : {in_a_row, coincident, nested}) {
        CAPTURE(layout);
        CheckedTree<2> checked;
        for (Index i = 0; i < 200; ++i) {
            const float low = layout == in_a_row ? float(i) : 0;
            const float size = layout == nested ? std::pow(0.7f, float(i) - 100) : 1;
            checked.set(i, {{low, 0}, {low + size, size}});
            checked.tree.update();
            REQUIRE(height_of(checked.tree, checked.tree.root()) <= TreeNode<2>::most_levels);
        }
        checked.check_overlapping({{0.5f, 0.5f}, {50, 1}});
    }
}

TEST_CASE("a pair set agrees with std::set") {
    // Few indices keep the table small, where runs of probes often wrap round its end.
    for (const Index indices : {5, 8, 40}) {
        CAPTURE(indices);
        Random random(indices);
        PairSet pairs;
        std::set<std::pair<Index, Index>> expected;
        for (int edit = 0; edit < 4000; ++edit) {
            const Index base = edit / 500 * 100000;
            const Index a = base + random.below(indices);
            const Index b = base + random.below(indices);
            if (a == b) continue;
            const std::pair<Index, Index> pair = std::minmax(a, b);
            REQUIRE(pairs.contains(pair_key(a, b)) == expected.contains(pair));
            if (expected.erase(pair)) {
                pairs.erase(pair_key(a, b));
            } else {
                expected.insert(pair);
                pairs.insert(pair_key(b, a));
            }
        }
        for (const auto& [a, b] : expected) CHECK(pairs.contains(pair_key(a, b)));
    }
}

TEST_CASE("a pool agrees with std::map, and reuses its free slots") {
    Random random(1);
    Pool<int> pool;
    std::map<Index, int> expected;
    std::size_t most = 0;
    for (int value = 1; value <= 2000; ++value) {
        const Index index = random.below(pool.slots() + 1);
        if (expected.contains(index) && random.below(3) > 0) {
            CHECK(pool[index] == expected[index]);
            pool.remove(index);
            expected.erase(index);
        } else {
            const Index added = pool.add();
            REQUIRE(expected.emplace(added, value).second);
            CHECK(pool[added] == 0);
            pool[added] = value;
        }
        most = max(most, expected.size());
        REQUIRE(pool.count() == expected.size());
        REQUIRE(pool.slots() == most);
    }
    for (const auto& entry : expected) CHECK(pool[entry.first] == entry.second);
    CHECK(pool.find(pool.slots()) == nullptr);
}

TEST_CASE("a pool keeps count when slots are skipped, offered and abandoned") {
    const auto is_free = [](int value) { return value == 0; };
    Pool<int> pool;
    for (int i = 0; i < 3; ++i) pool[pool.add()] = 1;
    pool.remove(1);
    REQUIRE(pool.add(true) == 3);
    pool[3] = 1;
    for (const Index slot : {9, 1}) {
        pool.reserve_slot(slot);
        REQUIRE(pool.add() == slot);
        pool[slot] = 1;
    }
    pool.remove(0);
    pool.abandon_free_slots();
    REQUIRE(pool.add() == 10);
    CHECK_FALSE(pool.is_valid(is_free));  // The new slot is in use, but looks free.
    pool[10] = 1;
    CHECK(pool.is_valid(is_free));
    CHECK(pool.count() == 5);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tumble::tests
