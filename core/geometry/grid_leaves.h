// The nodes of a grid (geometry/grid.h), and how a leaf turns its values into convex pieces.
#pragma once

#include <array>
#include <vector>

#include "base/tree_walk.h"
#include "geometry/convex2.h"
#include "geometry/convex3.h"
#include "geometry/grid.h"

namespace tumble {

// Sums over solid tiles, in cells. They are whole numbers, so they are exact.
struct TileMoments {
    double count = 0;
    Vec2 first{}, second{};

    void operator+=(const TileMoments& other) {
        count += other.count;
        first += other.first;
        second += other.second;
    }
};

// A square of cells, and a summary of all that is in it. A node whose `size` is a leaf's is a leaf.
template <int N>
struct GridNode : GridLinks<N> {
    int x = 0, y = 0, size = 0;
    bool has_pieces = false;
    Bounds<N> bounds = Bounds<N>::empty();
    std::uint64_t digest = 0;
    std::size_t bytes = 0;
    TUMBLE_NO_UNIQUE_ADDRESS std::conditional_t<N == 2, TileMoments, std::false_type> moments;
};

template <int N>
struct GridBranch : GridNode<N> {
    std::shared_ptr<const GridNode<N>> children[4];  // Null beyond the grid's edge.
};

// A leaf keeps its own copy of the values around its cells that its pieces depend on, so it is built alone.
// Those beyond the grid's edge are 0. Each specialization has:
// - `side`, its width in cells, and `before`, how many values it keeps before its first cell. It keeps one
//   after its last;
// - cells(layout), the grid's cells, and cell_of(index), the place among them of a piece;
// - build(layout), which fills in all else from `values`;
// - `groups`, the boxes of its items, and pieces_of(layout, item, visit);
// - piece(layout, index), and changed_cells(layout, other, visit).
template <int N>
struct GridLeaf;

// An item is a cell, which is two triangles. A group is a quarter of the leaf, and is linked as a node is.
template <>
struct GridLeaf<3> : GridNode<3> {
    static constexpr int side = 4, before = 0, width = side + 1;

    std::uint32_t has_area = 0;  // A bit for each triangle.
    double values[width][width]{};
    std::array<TreeNode<3>, 4> groups;

    static GridWindow cells(const GridLayout& layout) { return {0, 0, layout.columns - 1, layout.rows - 1}; }
    static Index cell_of(Index index) { return index / 2; }

    TUMBLE_INLINE Vec3 vertex(const GridLayout& layout, int i, int k) const {
        return {(x + i - (layout.columns - 1) / 2.0) * layout.spacing.x, values[k][i],
                (y + k - (layout.rows - 1) / 2.0) * layout.spacing.y};
    }

    TUMBLE_INLINE Convex<3> triangle(const GridLayout& layout, int i, int k, int half) const {
        const Vec3 right = vertex(layout, i + 1, k), ahead = vertex(layout, i, k + 1);
        return {.kind = Convex<3>::Kind::triangle,
                .corners = {half ? right : vertex(layout, i, k), ahead,
                            half ? vertex(layout, i + 1, k + 1) : right}};
    }

    Bounds<3> cell_bounds(const GridLayout& layout, int i, int k) const {
        return triangle_bounds(triangle(layout, i, k, 0).corners).joined(vertex(layout, i + 1, k + 1));
    }

    void build(const GridLayout& layout) {
        const GridWindow own = cells(layout).clipped({x, y, side, side});
        for (int k = 0; k < own.rows; ++k) {
            for (int i = 0; i < own.columns; ++i) {
                const Bounds<3> box = cell_bounds(layout, i, k);
                bounds = bounds.joined(box);
                TreeNode<3>& group = groups[k / 2 * 2 + i / 2];
                const int slot = k % 2 * 2 + i % 2;
                group.put(slot, round_out(box));
                group.child[slot] = group.leaf | Index(k * side + i);
                for (int half = 0; half < 2; ++half) {
                    if (!is_degenerate(triangle(layout, i, k, half).corners))
                        has_area |= 1u << (2 * (k * side + i) + half);
                }
            }
        }
        for (int slot = 0; slot < 4; ++slot) {
            if (groups[slot].child[0] != none) link(slot, groups[slot], groups[slot].whole());
        }
        has_pieces = has_area != 0;
        bytes = sizeof *this;
    }

    // Visits one of a cell's two triangles, unless it has no area.
    template <class Visit>
    TUMBLE_INLINE void half_of(const GridLayout& layout, Index item, int half, const Visit& visit) const {
        const int i = item % side, k = item / side;
        if (has_area >> (2 * item + half) & 1)
            visit(triangle(layout, i, k, half), 2 * Index(cells(layout).place(x + i, y + k)) + half);
    }

    template <class Visit>
    void pieces_of(const GridLayout& layout, Index item, const Visit& visit) const {
        for (int half = 0; half < 2; ++half) half_of(layout, item, half, visit);
    }

    Convex<3> piece(const GridLayout& layout, Index index) const {
        const int columns = cells(layout).columns, cell = int(cell_of(index));
        return triangle(layout, cell % columns - x, cell / columns - y, index % 2);
    }

    template <class Visit>
    void changed_cells(const GridLayout& layout, const GridLeaf& other, const Visit& visit) const {
        const GridWindow own = cells(layout).clipped({x, y, side, side});
        const auto differs = [&](int i, int k) { return values[k][i] != other.values[k][i]; };
        for (int k = 0; k < own.rows; ++k) {
            for (int i = 0; i < own.columns; ++i) {
                if (differs(i, k) || differs(i + 1, k) || differs(i, k + 1) || differs(i + 1, k + 1))
                    visit(cell_bounds(layout, i, k).joined(other.cell_bounds(layout, i, k)));
            }
        }
    }
};

// An item is a rectangle of solid tiles, whose index is that of its first tile. Tiles are merged only so far
// that each of its edges is wholly on the outline or wholly inside.
template <>
struct GridLeaf<2> : GridNode<2> {
    static constexpr int side = 16, before = 1, width = side + 2;

    struct Rectangle {
        Corner corners[4];
        Index index;
    };

    std::uint8_t values[width][width]{};
    std::vector<Rectangle> rectangles;
    std::vector<TreeNode<2>> groups;

    static GridWindow cells(const GridLayout& layout) { return layout.whole(); }
    static Index cell_of(Index index) { return index; }

    static Bounds<2> bounds_of(const GridLayout& layout, const GridWindow& tiles) {
        const Vec2 first = Vec2{double(tiles.x), double(tiles.y)} * layout.spacing;
        const Vec2 last =
            Vec2{double(tiles.x + tiles.columns), double(tiles.y + tiles.rows)} * layout.spacing;
        return {min(first, last) + Vec2{}, max(first, last) + Vec2{}};  // The sums turn −0 into 0.
    }

    bool is_solid(int i, int k) const { return values[k + before][i + before] != 0; }

    void build(const GridLayout& layout) {
        bool is_taken[side][side] = {};
        const auto fits = [&](const GridWindow& tiles) {
            const int right = tiles.x + tiles.columns, top = tiles.y + tiles.rows;
            if (right > side || top > side) return false;
            for (int i = tiles.x; i < right; ++i) {
                if (!is_solid(i, top - 1) || is_taken[top - 1][i]) return false;
                if (is_solid(i, tiles.y - 1) != is_solid(tiles.x, tiles.y - 1)) return false;
                if (is_solid(i, top) != is_solid(tiles.x, top)) return false;
            }
            return is_solid(tiles.x - 1, top - 1) == is_solid(tiles.x - 1, tiles.y) &&
                   is_solid(right, top - 1) == is_solid(right, tiles.y);
        };
        for (int k = 0; k < side; ++k) {
            for (int i = 0; i < side; ++i) {
                if (!is_solid(i, k)) continue;
                const Vec2 cell{double(x + i), double(y + k)};
                moments += {1, cell, cell * cell};
                if (is_taken[k][i]) continue;
                GridWindow tiles{i, k, 1, 1};
                while (fits({i, k, tiles.columns + 1, 1})) ++tiles.columns;
                while (fits({i, k, tiles.columns, tiles.rows + 1})) ++tiles.rows;
                for (int row = k; row < k + tiles.rows; ++row)
                    std::fill_n(is_taken[row] + i, tiles.columns, true);
                add_rectangle(layout, tiles);
            }
        }
        has_pieces = !rectangles.empty();
        bytes = sizeof *this + rectangles.capacity() * sizeof(Rectangle) +
                groups.capacity() * sizeof(TreeNode<2>);
    }

    // `tiles` counts from the leaf's first cell.
    void add_rectangle(const GridLayout& layout, const GridWindow& tiles) {
        const Bounds<2> box = bounds_of(layout, {x + tiles.x, y + tiles.y, tiles.columns, tiles.rows});
        bool left = is_solid(tiles.x - 1, tiles.y), right = is_solid(tiles.x + tiles.columns, tiles.y);
        bool below = is_solid(tiles.x, tiles.y - 1), above = is_solid(tiles.x, tiles.y + tiles.rows);
        if (layout.spacing.x < 0) std::swap(left, right);
        if (layout.spacing.y < 0) std::swap(below, above);
        const Index item = Index(rectangles.size());
        rectangles.push_back({{{box.low, {0, -1}, below},
                               {{box.high.x, box.low.y}, {1, 0}, right},
                               {box.high, {0, 1}, above},
                               {{box.low.x, box.high.y}, {-1, 0}, left}},
                              Index(layout.whole().place(x + tiles.x, y + tiles.y))});
        if (item % 4 == 0) groups.emplace_back();
        groups.back().put(item % 4, round_out(box));
        groups.back().child[item % 4] = TreeNode<2>::leaf | item;
        bounds = bounds.joined(box);
    }

    template <class Visit>
    void pieces_of(const GridLayout&, Index item, const Visit& visit) const {
        visit(Convex<2>{rectangles[item].corners, 4}, rectangles[item].index);
    }

    Convex<2> piece(const GridLayout&, Index index) const {
        const auto found = std::ranges::lower_bound(rectangles, index, {}, &Rectangle::index);
        TUMBLE_ASSERT(found != rectangles.end() && found->index == index);
        return {found->corners, 4};
    }

    template <class Visit>
    void changed_cells(const GridLayout& layout, const GridLeaf& other, const Visit& visit) const {
        for (int k = 0; k < side; ++k) {
            for (int i = 0; i < side; ++i) {
                if (is_solid(i, k) != other.is_solid(i, k)) visit(bounds_of(layout, {x + i, y + k, 1, 1}));
            }
        }
    }
};

}  // namespace tumble
