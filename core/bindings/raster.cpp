// The software rasteriser. `tumble.rendering` fills its tables; only what guards memory is checked here.
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "bindings/module.h"
#include "raster/rasterizer.h"

namespace tumble {
namespace {

template <class T, nb::ssize_t... Shape>
using RasterArray = nb::ndarray<T, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;

constexpr int largest_raster = 8192;  // Pixels or texels along a side.

template <class Row, class Array>
std::vector<Row> raster_rows(const Array& array) {
    std::vector<Row> rows(array.nbytes() / sizeof(Row));
    if (!rows.empty()) std::memcpy(rows.data(), array.data(), rows.size() * sizeof(Row));
    return rows;
}

void make_raster_mesh(raster::Mesh* self, RasterArray<const float, -1, 3> points,
                      RasterArray<const float, -1, 3> normals, RasterArray<const Index, -1, 3> triangles,
                      RasterArray<const float, -1> tones, bool is_closed) {
    raster::Mesh mesh{raster_rows<raster::Vec3f>(points),
                      raster_rows<raster::Vec3f>(normals),
                      raster_rows<std::array<Index, 3>>(triangles),
                      raster_rows<float>(tones),
                      is_closed,
                      0};
    if (mesh.normals.size() != mesh.points.size() || mesh.tones.size() != mesh.triangles.size())
        throw nb::value_error("a mesh needs a normal for each point, and a tone for each triangle");
    for (const auto& triangle : mesh.triangles) {
        if (std::ranges::max(triangle) >= mesh.points.size()) throw nb::index_error("there is no such point");
    }
    for (const auto& point : mesh.points) mesh.radius = max(length(as<double>(point)), mesh.radius);
    new (self) raster::Mesh(std::move(mesh));
}

void rasterize(raster::Rasterizer& self, RasterArray<std::uint8_t, -1, -1, 3> pixels,
               Typed<"list[RasterMesh]"> given,
               RasterArray<const std::uint8_t, -1, sizeof(raster::Instance)> records, double scale,
               bool is_orthographic, double near, RasterArray<const double, 12, 3> vectors, double haze,
               int shadow_size) {
    const auto meshes = nb::cast<std::vector<const raster::Mesh*>>(given);
    const auto instances = raster_rows<raster::Instance>(records);
    if (max(pixels.shape(0), pixels.shape(1)) > largest_raster || unsigned(shadow_size) > largest_raster)
        throw nb::value_error("the picture or its shadow map is too large");
    for (const raster::Instance& instance : instances) {
        if (instance.mesh >= meshes.size() || !meshes[instance.mesh])
            throw nb::index_error("there is no such mesh");
    }
    const auto v = raster_rows<Vec3>(vectors);
    const raster::Environment environment{
        v[0], v[1], v[2], v[3], haze, {v[4], v[5], v[6], v[7]}, {v[8], v[9], v[10], v[11]}, shadow_size};
    const raster::Projection view{int(pixels.shape(1)), int(pixels.shape(0)), scale, is_orthographic, near};
    self.draw(view, environment, meshes, instances, pixels.data());
}

}  // namespace

void bind_raster(nb::module_& m) {
    nb::class_<raster::Mesh>(m, "RasterMesh")
        .def("__init__", make_raster_mesh, "points"_a, "normals"_a, "triangles"_a, "tones"_a, "is_closed"_a);
    nb::class_<raster::Rasterizer>(m, "Rasterizer")
        .def(nb::init<>())
        .def("draw", rasterize, "pixels"_a.noconvert(), "meshes"_a, "instances"_a, "scale"_a,
             "is_orthographic"_a, "near"_a, "vectors"_a, "haze"_a, "shadow_size"_a,
             "`instances` holds the bytes of `Instance`s, and `vectors` those of an `Environment` in order.");
}

}  // namespace tumble
