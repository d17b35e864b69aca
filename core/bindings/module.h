// The functions that each bind one part of the extension module, `tumble._core`.
#pragma once

#include <nanobind/typing.h>

#include "bindings/arguments.h"

namespace tumble {

// Python's type for the bits of `Body::frozen`.
enum class Constraints : unsigned {};

void bind_vectors(nb::module_& m);
void bind_shapes(nb::module_& m);
void bind_grids(nb::module_& m);
void bind_world(nb::module_& m);
void bind_bodies(nb::module_& m);
void bind_colliders(nb::module_& m);
void bind_hierarchy(nb::module_& m);
void bind_transforms(nb::module_& m);
void bind_scripts(nb::module_& m);
void bind_groups(nb::module_& m);
void bind_batches(nb::module_& m);
void bind_joints(nb::module_& m);
void bind_articulations(nb::module_& m);
void bind_characters(nb::module_& m);
void bind_vehicles(nb::module_& m);
void bind_soft_bodies(nb::module_& m);
void bind_inspection(nb::module_& m);
void bind_probe(nb::module_& m);
void bind_state(nb::module_& m);
void bind_storage(nb::module_& m);
void bind_raster(nb::module_& m);

}  // namespace tumble
