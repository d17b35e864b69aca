// Grids: height fields in 3D, and tile maps in 2D.
//
// A grid is a persistent quadtree, which is also its mid phase. An edit makes a new grid that shares every
// node with the old one, except the leaves that it changed and the paths to them. So it costs by its own
// size, and a snapshot that holds the old grid still sees the old values. All that a grid gives depends only
// on its values, and not on the edits that led to them.
#pragma once

#include <cstdint>
#include <memory>

#include "base/function_ref.h"
#include "base/tree_walk.h"
#include "geometry/convex.h"

namespace tumble {

// A height in metres, or the kind of a tile, of which 0 is empty.
template <int N>
using GridValue = std::conditional_t<N == 3, double, std::uint8_t>;

// A rectangle of values. In a height field, y counts along Z.
struct GridWindow {
    int x = 0, y = 0, columns = 0, rows = 0;

    bool is_empty() const { return columns <= 0 || rows <= 0; }
    bool contains(int column, int row) const {
        return column >= x && column - x < columns && row >= y && row - y < rows;
    }
    GridWindow clipped(const GridWindow& other) const {
        const int left = max(x, other.x), bottom = max(y, other.y);
        return {left, bottom, min(x + columns, other.x + other.columns) - left,
                min(y + rows, other.y + other.rows) - bottom};
    }
    // Where a value is in an array that holds the window row by row.
    std::size_t place(int column, int row) const { return std::size_t(row - y) * columns + (column - x); }
};

struct GridLayout {
    static constexpr std::size_t most_values = 1 << 28;  // So that every piece's index fits in an int.

    int columns, rows;  // Of values.
    Vec2 spacing;       // m. A tile map's may be negative, which mirrors it.

    GridWindow whole() const { return {0, 0, columns, rows}; }
};

// What a search needs of a node: the boxes of its four quarters, and the way to theirs. A child in `boxes` is
// an item, or else 4 * boxes.height + its slot. So a 32-bit stack and a path from the root can stand for
// pointers (queries/ray_kernels.h).
template <int N>
struct GridLinks {
    static constexpr int most_levels = 28;  // Of a grid whose `most_values` are in one row.

    TreeNode<N> boxes;
    const TreeNode<N>* below[4] = {&boxes, &boxes, &boxes, &boxes};  // Never null, so a search need not test.

    void link(int slot, const TreeNode<N>& quarter, const FloatBounds<N>& box) {
        boxes.put(slot, box);
        boxes.child[slot] = 4 * boxes.height + slot;
        below[slot] = &quarter;
    }
    // Those that begin with these boxes.
    TUMBLE_INLINE static const GridLinks& of(const TreeNode<N>& boxes) {
        return reinterpret_cast<const GridLinks&>(boxes);
    }
};

template <int N>
struct GridNode;

template <int N>
class Grid {
  public:
    using Value = GridValue<N>;
    using PieceVisitor = FunctionRef<const Convex<N>&, Index>;

    // Arrays of values go row by row. Windows must lie within the grid.
    Grid(const GridLayout& layout, const Value* values);
    Grid edited(const GridWindow& window, const Value* values) const;
    void read(const GridWindow& window, Value* values) const;

    const GridLayout& layout() const { return layout_; }
    // Around all of a height field's samples, or all of a tile map's cells, whether they are solid or not.
    Bounds<N> bounds() const;
    double radius() const;  // m, from the centre of `bounds` to the farthest sample or corner.
    bool has_pieces() const;
    MassProperties<N> mass() const;
    std::uint64_t digest() const;  // Of the values.
    std::size_t bytes() const;

    const GridLinks<N>& root() const;
    Convex<N> piece(Index index) const;
    // These three are as those of Tree.
    void overlapping(const Bounds<N>& box, PieceVisitor visit) const;
    void along(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half, const double& limit,
               PieceVisitor visit) const;
    void near(const Bounds<N>& box, const double& limit, PieceVisitor visit) const;

    // Whether the point is in solid tiles and not on their outline. A height field has no inside.
    bool contains(const Vec<N>& point) const;

    // The comparisons need the same layout, and skip the nodes that the two grids share.
    bool has_layout_of(const Grid& other) const;
    // Visits small windows that together hold every value that differs. They may overlap.
    void differences(const Grid& other, FunctionRef<const GridWindow&> visit) const;
    // Visits a box for each cell that collides differently. It holds that cell of both grids.
    void changed_cells(const Grid& other, FunctionRef<const Bounds<N>&> visit) const;

  private:
    GridLayout layout_;
    std::shared_ptr<const GridNode<N>> root_;
};

extern template class Grid<2>;
extern template class Grid<3>;

}  // namespace tumble
