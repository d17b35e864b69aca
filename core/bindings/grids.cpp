// The native side of height fields and tile maps. Their Python classes check the values.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "bindings/host.h"

namespace tumble {
namespace {

template <class T>
using GridArray = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <int N>
const Grid<N>& grid_of(const ShapeHandle& shape) {
    if (!shape.get<N>()->grid) throw nb::type_error("the shape is no grid");
    return *shape.get<N>()->grid;
}

template <int N>
ShapeHandle handle_of(Grid<N> grid) {
    if constexpr (N == 3) {
        return {make_height_field(std::move(grid))};
    } else {
        return {{}, make_tilemap(std::move(grid))};
    }
}

template <class T>
GridWindow window_in(const GridLayout& layout, int x, int y, const GridArray<T>& values) {
    if (x < 0 || y < 0 || x + values.shape(1) > std::size_t(layout.columns) ||
        y + values.shape(0) > std::size_t(layout.rows))
        throw nb::index_error("the values must lie within the grid");
    return {x, y, int(values.shape(1)), int(values.shape(0))};
}

template <int N>
void bind_grid(nb::module_& m, const char* make, const char* edit, const char* read) {
    using Values = GridArray<const GridValue<N>>;
    m.def(make, [](Values values, double along_x, double along_y) {
        if (min(values.shape(0), values.shape(1)) < N - 1 || values.size() > GridLayout::most_values)
            throw nb::value_error("a grid must have from one cell to 268,435,456 values");
        const GridLayout layout{int(values.shape(1)), int(values.shape(0)), {along_x, along_y}};
        nb::gil_scoped_release released;
        return handle_of(Grid<N>(layout, values.data()));
    });
    m.def(edit, [](const ShapeHandle& shape, int x, int y, Values values) {
        const Grid<N>& grid = grid_of<N>(shape);
        return handle_of(grid.edited(window_in(grid.layout(), x, y, values), values.data()));
    });
    m.def(
        read,
        [](const ShapeHandle& shape, int x, int y, GridArray<GridValue<N>> into) {
            const Grid<N>& grid = grid_of<N>(shape);
            grid.read(window_in(grid.layout(), x, y, into), into.data());
        },
        "shape"_a, "x"_a, "y"_a, "into"_a.noconvert());
}

template <int N>
std::vector<std::array<int, 4>> differences_of(const ShapeHandle& a, const ShapeHandle& b) {
    if (!grid_of<N>(a).has_layout_of(grid_of<N>(b))) throw nb::value_error("the grids' layouts differ");
    std::vector<std::array<int, 4>> windows;
    grid_of<N>(a).differences(grid_of<N>(b), [&](const GridWindow& window) {
        windows.push_back({window.x, window.y, window.columns, window.rows});
    });
    return windows;
}

}  // namespace

void bind_grids(nb::module_& m) {
    bind_grid<3>(m, "make_heights", "edit_heights", "read_heights");
    bind_grid<2>(m, "make_tiles", "edit_tiles", "read_tiles");
    m.def("grid_digest", [](const ShapeHandle& shape) {
        return shape.in_3d ? grid_of<3>(shape).digest() : grid_of<2>(shape).digest();
    });
    m.def(
        "grid_differences",
        [](const ShapeHandle& a, const ShapeHandle& b) {
            return a.in_3d ? differences_of<3>(a, b) : differences_of<2>(a, b);
        },
        "Windows of x, y, columns and rows that together hold every value that differs.");
}

}  // namespace tumble
