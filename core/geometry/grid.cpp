#include "geometry/grid.h"

#include <algorithm>

#include "base/digest.h"
#include "geometry/grid_leaves.h"

namespace tumble {
namespace {

template <int N>
using GridNodePtr = std::shared_ptr<const GridNode<N>>;

template <int N>
const GridLeaf<N>* as_leaf(const GridNode<N>& node) {
    return node.size == GridLeaf<N>::side ? static_cast<const GridLeaf<N>*>(&node) : nullptr;
}

template <int N>
const GridBranch<N>& as_branch(const GridNode<N>& node) {
    return static_cast<const GridBranch<N>&>(node);
}

// The values that the leaves in a square of cells keep.
template <int N>
GridWindow kept_by(int x, int y, int size) {
    constexpr int before = GridLeaf<N>::before;
    return {x - before, y - before, size + before + 1, size + before + 1};
}

template <int N>
const GridLeaf<N>& leaf_at(const GridNode<N>& node, int x, int y) {
    if (const GridLeaf<N>* leaf = as_leaf(node)) return *leaf;
    const int half = node.size / 2;
    return leaf_at(*as_branch(node).children[(x - node.x >= half) + 2 * (y - node.y >= half)], x, y);
}

// Writes a window of values into a tree by path copying.
template <int N>
struct GridWriter {
    const GridLayout& layout;
    GridWindow window;
    const GridValue<N>* values;

    // Returns `old` itself if nothing in it changes. It is null in a new grid.
    GridNodePtr<N> node(const GridNodePtr<N>& old, int x, int y, int size) const {
        if (!GridLeaf<N>::cells(layout).contains(x, y)) return nullptr;
        if (kept_by<N>(x, y, size).clipped(window).is_empty()) return old;
        return size == GridLeaf<N>::side ? leaf(old, x, y) : branch(old, x, y, size);
    }

    template <class Node>
    static std::shared_ptr<Node> blank(int x, int y, int size) {
        const auto made = std::make_shared<Node>();
        made->x = x;
        made->y = y;
        made->size = size;
        made->boxes.height = std::uint16_t(std::countr_zero(unsigned(size)));
        TUMBLE_ASSERT(made->boxes.height <= made->most_levels);
        return made;
    }

    GridNodePtr<N> leaf(const GridNodePtr<N>& old, int x, int y) const {
        const auto made = blank<GridLeaf<N>>(x, y, GridLeaf<N>::side);
        const GridWindow kept = kept_by<N>(x, y, made->side);
        bool has_changed = !old;
        Digest digest;
        for (int k = 0; k < kept.rows; ++k) {
            for (int i = 0; i < kept.columns; ++i) {
                GridValue<N>& value = made->values[k][i];
                if (old) value = as_leaf(*old)->values[k][i];
                if (window.contains(kept.x + i, kept.y + k)) {
                    const GridValue<N> given = values[window.place(kept.x + i, kept.y + k)];
                    has_changed |= std::exchange(value, given) != given;
                }
                digest.add(value);
            }
        }
        if (!has_changed) return old;
        made->digest = digest.value;
        made->build(layout);
        return made;
    }

    GridNodePtr<N> branch(const GridNodePtr<N>& old, int x, int y, int size) const {
        static const GridNodePtr<N> absent;
        const auto made = blank<GridBranch<N>>(x, y, size);
        made->bytes = sizeof *made;
        bool has_changed = false;
        Digest digest;
        for (int slot = 0, half = size / 2; slot < 4; ++slot) {
            const GridNodePtr<N>& before = old ? as_branch(*old).children[slot] : absent;
            made->children[slot] = node(before, x + slot % 2 * half, y + slot / 2 * half, half);
            const GridNode<N>* child = made->children[slot].get();
            if (!child) continue;
            has_changed |= child != before.get();
            digest.add_bits(child->digest);
            made->bytes += child->bytes;
            made->bounds = made->bounds.joined(child->bounds);
            if constexpr (N == 2) made->moments += child->moments;
            if (!child->has_pieces) continue;
            made->has_pieces = true;
            made->link(slot, child->boxes, round_out(child->bounds));
        }
        if (!has_changed) return old;
        made->digest = digest.value;
        return made;
    }
};

template <int N>
void read_values(const GridNode<N>& node, const GridWindow& window, GridValue<N>* values) {
    const GridWindow kept = kept_by<N>(node.x, node.y, node.size), part = kept.clipped(window);
    if (part.is_empty()) return;
    if (const GridLeaf<N>* leaf = as_leaf(node)) {
        for (int row = part.y; row < part.y + part.rows; ++row) {
            std::copy_n(leaf->values[row - kept.y] + (part.x - kept.x), part.columns,
                        values + window.place(part.x, row));
        }
        return;
    }
    for (const GridNodePtr<N>& child : as_branch(node).children) {
        if (child) read_values(*child, window, values);
    }
}

// Visits the pieces of the items that pass `test`, nearer nodes first, as `walk_nearest_first` does.
template <int N, class Test, class Visit>
void walk_grid(const GridLayout& layout, const GridNode<N>& node, const double& limit, const Test& test,
               const Visit& visit) {
    Float4 near;
    const auto passing = [&](const TreeNode<N>& boxes) -> unsigned {
        return bits(test(boxes, splat<Float4>(reach_of(limit)), near));
    };
    if (const GridLeaf<N>* leaf = as_leaf(node)) {
        const auto search = [&](const TreeNode<N>& group) {
            for (unsigned remaining = passing(group); remaining; remaining &= remaining - 1) {
                const Index child = group.child[std::countr_zero(remaining)];
                if (child != none) leaf->pieces_of(layout, child ^ group.leaf, visit);
            }
        };
        if constexpr (N == 3) {
            for (unsigned remaining = passing(leaf->boxes); remaining; remaining &= remaining - 1)
                search(leaf->groups[std::countr_zero(remaining)]);
        } else {
            std::ranges::for_each(leaf->groups, search);
        }
        return;
    }
    const GridBranch<N>& branch = as_branch(node);
    for (unsigned remaining = passing(branch.boxes); remaining;) {
        int nearest = std::countr_zero(remaining);
        for (unsigned others = remaining & (remaining - 1); others; others &= others - 1) {
            if (const int slot = std::countr_zero(others); near[slot] < near[nearest]) nearest = slot;
        }
        if (near[nearest] > reach_of(limit)) return;
        remaining ^= 1u << nearest;
        if (branch.boxes.child[nearest] != none)
            walk_grid(layout, *branch.children[nearest], limit, test, visit);
    }
}

// Raises `best` to the distance of the farthest sample, by branch and bound.
void find_farthest(const GridLayout& layout, const GridNode<3>& node, const Vec3& center, double& best) {
    const auto reach = [&](const GridNode<3>* of) {
        return of ? length(max(abs(of->bounds.low - center), abs(of->bounds.high - center))) : 0.0;
    };
    if (const GridLeaf<3>* leaf = as_leaf(node)) {
        const GridWindow own = kept_by<3>(node.x, node.y, node.size).clipped(layout.whole());
        for (int k = 0; k < own.rows; ++k) {
            for (int i = 0; i < own.columns; ++i)
                best = max(best, length(leaf->vertex(layout, i, k) - center));
        }
        return;
    }
    std::pair<double, const GridNode<3>*> children[4];
    for (int slot = 0; slot < 4; ++slot) {
        const GridNode<3>* child = as_branch(node).children[slot].get();
        children[slot] = {reach(child), child};
    }
    std::ranges::sort(children, [](const auto& a, const auto& b) { return a.first > b.first; });
    for (const auto& [most, child] : children) {
        if (most > best) find_farthest(layout, *child, center, best);
    }
}

template <int N, class Visit>
void differing_leaves(const GridNode<N>* a, const GridNode<N>* b, const Visit& visit) {
    if (a == b) return;
    if (const GridLeaf<N>*one = as_leaf(*a), *other = as_leaf(*b); one) {
        const auto are_equal = [](const auto& x, const auto& y) { return std::ranges::equal(x, y); };
        if (!std::ranges::equal(one->values, other->values, are_equal)) visit(*one, *other);
        return;
    }
    for (int slot = 0; slot < 4; ++slot)
        differing_leaves(as_branch(*a).children[slot].get(), as_branch(*b).children[slot].get(), visit);
}

}  // namespace

template <int N>
Grid<N>::Grid(const GridLayout& layout, const Value* values) : layout_(layout) {
    const GridWindow cells = GridLeaf<N>::cells(layout);
    TUMBLE_ASSERT(!cells.is_empty());
    int size = GridLeaf<N>::side;
    while (size < max(cells.columns, cells.rows)) size *= 2;
    root_ = GridWriter<N>{layout_, layout_.whole(), values}.node(nullptr, 0, 0, size);
}

template <int N>
Grid<N> Grid<N>::edited(const GridWindow& window, const Value* values) const {
    Grid result = *this;
    result.root_ = GridWriter<N>{layout_, window, values}.node(root_, 0, 0, root_->size);
    return result;
}

template <int N>
void Grid<N>::read(const GridWindow& window, Value* values) const {
    read_values(*root_, window, values);
}

template <int N>
Bounds<N> Grid<N>::bounds() const {
    if constexpr (N == 3) {
        return root_->bounds;
    } else {
        return GridLeaf<2>::bounds_of(layout_, layout_.whole());
    }
}

template <int N>
double Grid<N>::radius() const {
    if constexpr (N == 3) {
        double best = 0;
        find_farthest(layout_, *root_, bounds().center(), best);
        return best;
    } else {
        return length(bounds().half());
    }
}

template <int N>
bool Grid<N>::has_pieces() const {
    return root_->has_pieces;
}

template <int N>
MassProperties<N> Grid<N>::mass() const {
    if constexpr (N == 2) {
        const auto& [count, first, second] = root_->moments;
        if (count == 0) return {};
        const Vec2 size = layout_.spacing, mean = first / count;
        const double area = abs(size.x * size.y);
        // The spread of the tiles' centres, and a twelfth of a cell squared within each tile.
        const Vec2 spread = max(second - first * mean, Vec2{}) + filled<2>(count / 12);
        return {count * area, (mean + filled<2>(0.5)) * size, dot(spread, size * size) * area};
    }
    return {};
}

template <int N>
std::uint64_t Grid<N>::digest() const {
    return root_->digest;
}

template <int N>
std::size_t Grid<N>::bytes() const {
    return root_->bytes;
}

template <int N>
const GridLinks<N>& Grid<N>::root() const {
    return *root_;
}

template <int N>
Convex<N> Grid<N>::piece(Index index) const {
    const int columns = GridLeaf<N>::cells(layout_).columns, cell = int(GridLeaf<N>::cell_of(index));
    return leaf_at(*root_, cell % columns, cell / columns).piece(layout_, index);
}

template <int N>
void Grid<N>::overlapping(const Bounds<N>& given, PieceVisitor visit) const {
    const FloatBounds<N> box = round_out(given);
    const auto test = [&](const TreeNode<N>& node, Float4, Float4& near) {
        near = Float4{};
        return overlaps(node, box);
    };
    walk_grid(layout_, *root_, infinity, test, [&](const Convex<N>& piece, Index index) {
        if constexpr (N == 3) {  // Only its cell's box has been tested.
            if (!round_out(triangle_bounds(piece.corners)).overlaps(box)) return;
        }
        visit(piece, index);
    });
}

template <int N>
void Grid<N>::along(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half, const double& limit,
                    PieceVisitor visit) const {
    walk_grid(layout_, *root_, limit, BoxPath<N>(origin, direction, half), visit);
}

template <int N>
void Grid<N>::near(const Bounds<N>& box, const double& limit, PieceVisitor visit) const {
    walk_grid(layout_, *root_, limit, BoxGap<N>{round_out(box)}, visit);
}

template <int N>
bool Grid<N>::contains(const Vec<N>& point) const {
    if constexpr (N == 2) {
        // On a seam, the tiles on both sides must be solid.
        const double seam = 1e-12 + 1e-15 * largest(abs(point));  // m. It covers rounding.
        for (const Vec2 way : {Vec2{-1, -1}, Vec2{1, -1}, Vec2{-1, 1}, Vec2{1, 1}}) {
            const double x = (point.x + way.x * seam) / layout_.spacing.x;
            const double y = (point.y + way.y * seam) / layout_.spacing.y;
            if (!(x >= 0 && x < layout_.columns && y >= 0 && y < layout_.rows)) return false;
            const GridLeaf<2>& leaf = leaf_at(*root_, int(x), int(y));
            if (!leaf.is_solid(int(x) - leaf.x, int(y) - leaf.y)) return false;
        }
    }
    return N == 2;
}

template <int N>
bool Grid<N>::has_layout_of(const Grid& other) const {
    const GridLayout &a = layout_, &b = other.layout_;
    return a.columns == b.columns && a.rows == b.rows && a.spacing.x == b.spacing.x &&
           a.spacing.y == b.spacing.y;
}

template <int N>
void Grid<N>::differences(const Grid& other, FunctionRef<const GridWindow&> visit) const {
    TUMBLE_ASSERT(has_layout_of(other));
    differing_leaves(root_.get(), other.root_.get(), [&](const GridLeaf<N>& leaf, const GridLeaf<N>&) {
        visit(kept_by<N>(leaf.x, leaf.y, leaf.size).clipped(layout_.whole()));
    });
}

template <int N>
void Grid<N>::changed_cells(const Grid& other, FunctionRef<const Bounds<N>&> visit) const {
    TUMBLE_ASSERT(has_layout_of(other));
    differing_leaves(root_.get(), other.root_.get(),
                     [&](const GridLeaf<N>& a, const GridLeaf<N>& b) { a.changed_cells(layout_, b, visit); });
}

template class Grid<2>;
template class Grid<3>;

}  // namespace tumble
