// Ray casts, shape casts, overlaps and closest points. Each updates the broad phase and runs without the GIL.
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "base/thread_pool.h"
#include "bindings/filter.h"
#include "bindings/rows.h"
#include "dynamics/contacts.h"
#include "dynamics/proxies.h"
#include "queries/ray_batch.h"
#include "systems/soft/soft_queries.h"

namespace tumble {
namespace {

using HitOut = Typed<"tuple[int, float, int, bytes] | None">;

template <int N>
nb::object to_tuple(const Hit<N>& hit) {
    if (!hit.collider) return nb::none();
    const Vec<N> vectors[2] = {hit.point, hit.normal};  // Returned as bytes: most callers never read them.
    return nb::make_tuple(hit.collider, hit.distance, std::int32_t(hit.piece),
                          nb::bytes(vectors, sizeof vectors));
}

// On a soft body, the vertex follows the vectors, as one more double.
template <int N>
nb::object to_tuple(const SoftHit<N>& hit) {
    if (hit.vertex == none) return to_tuple(static_cast<const Hit<N>&>(hit));
    double numbers[2 * N + 1];
    put(numbers, hit.point);
    put(numbers + N, hit.normal);
    numbers[2 * N] = hit.vertex;
    return nb::make_tuple(hit.collider, hit.distance, std::int32_t(hit.piece),
                          nb::bytes(numbers, sizeof numbers));
}

template <int N, class Query>
auto run_query(const WorldHandle& self, Query query) {
    self.host->yield_to_waiters();
    World<N>& world = self.host->open<N>();
    return self.host->without_gil([&] {
        expose_edits_to_queries(world);
        return query(std::as_const(world));
    });
}

template <int N>
Ray<N> ray_of(nb::handle origin, nb::handle towards, nb::handle max_distance) {
    return {point<N>(origin, "origin"), direction<N>(towards, "direction"),
            number(max_distance, "max_distance", range::limit)};
}

template <int N>
const Shape<N>& bounded(const ShapeHandle& shape) {
    if (shape.get<N>()->convex.is_plane())
        throw nb::value_error("shape must not be a Plane, which is endless");
    return *shape.get<N>();
}

// Runs a query of some colliders, which are looked up in this world. It may be a copy of theirs that
// `_freeze` made.
template <int N, class Query>
auto run_on_colliders(const WorldHandle& self, std::initializer_list<const ColliderHandle*> colliders,
                      Query query) {
    self.host->yield_to_waiters();
    World<N>& world = self.host->open<N>();
    for (const ColliderHandle* c : colliders) {
        if (!exists<ColliderHandle>(world, c->index, c->id)) raise_removed(c->noun);
    }
    return self.host->without_gil([&] {
        expose_edits_to_queries(world);
        return query(std::as_const(world));
    });
}

// A pose of which either part may be left as it is.
template <int N>
struct PoseOverride {
    std::optional<Vec<N>> position;
    std::optional<Rotation<N>> rotation;

    PoseOverride(nb::handle given_position, nb::handle given_rotation) {
        if (!given_position.is_none()) position = point<N>(given_position, "position");
        if (!given_rotation.is_none()) rotation = optional_rotation<N>(given_rotation);
    }
    Collider<N> applied_to(Collider<N> collider) const {
        collider.pose = {position.value_or(collider.pose.position),
                         rotation.value_or(collider.pose.rotation)};
        return collider;
    }
};

template <class T>
using Column = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

// Casts rays, or a shape if there is one, or finds closest points if there are no directions.
// Python checks the numbers and allocates the arrays for the results.
template <int N>
void run_batch(const WorldHandle& self, const Filter& filter, const Shape<N>* shape,
               const Rotation<N>& rotation, Input origins, Input directions, Input limits,
               Column<std::int64_t> ids, Output distances, Output points, Output normals,
               Column<std::int32_t> pieces) {
    const std::size_t count = ids.size();
    const bool has_directions = directions.is_valid();
    const bool one_limit = limits.size() == 1;
    if (origins.size() != count * N || (has_directions && directions.size() != count * N) ||
        (!one_limit && limits.size() != count) || distances.size() != count || points.size() != count * N ||
        normals.size() != count * N || pieces.size() != count) {
        throw nb::value_error("the arrays must have a row for each query");
    }
    run_query<N>(self, [&](const World<N>& world) {
        TaskGroup tasks(count < 256 ? 1 : world.threads);
        SoftQueries<N> soft(world, filter);
        soft.fit_all();
        tasks.for_ranges(
            count, shape || !has_directions ? 64 : packet_size, [&](Index begin, Index end, int) {
                Ray<N> rays[packet_size];
                Hit<N> hits[packet_size];
                for (std::size_t first = begin; first < end; first += packet_size) {
                    const int size = int(min(end - first, packet_size));
                    for (int n = 0; n < size; ++n) {
                        Ray<N>& ray = rays[n];
                        ray.length = limits.data()[one_limit ? 0 : first + n];
                        ray.origin = take<Vec<N>>(origins.data() + (first + n) * N);
                        if (has_directions) {
                            ray.direction = take<Vec<N>>(directions.data() + (first + n) * N);
                            ray.direction = ray.direction / length(ray.direction);
                            if (shape) hits[n] = shape_cast(world.space, filter, *shape, rotation, ray);
                        } else {
                            hits[n] = closest_point(world.space, filter, ray.origin, ray.length);
                        }
                    }
                    if (has_directions && !shape)
                        raycast_packet(world.space, *world.simd, filter, rays, size, hits);
                    for (int n = 0; n < size && !soft.empty(); ++n) {
                        const Ray<N>& ray = rays[n];
                        hits[n] = has_directions ? soft.cast(hits[n], shape, rotation, ray)
                                                 : soft.closest_point(hits[n], ray.origin, ray.length);
                    }
                    for (std::size_t i = first; i < first + size; ++i) {
                        const Hit<N>& hit = hits[i - first];
                        ids.data()[i] = hit.collider ? std::int64_t(hit.collider) : -1;
                        distances.data()[i] = hit.collider ? hit.distance : infinity;
                        pieces.data()[i] = std::int32_t(hit.piece);
                        put(points.data() + i * N, hit.point);
                        put(normals.data() + i * N, hit.normal);
                    }
                }
            });
    });
}

}  // namespace

void bind_queries(nb::class_<WorldHandle>& type) {
    const auto any = nb::arg().none();
    type.def(
        "_raycast",
        [](const WorldHandle& self, VectorIn origin, VectorIn towards, NumberIn max_distance,
           FilterIn given) {
            return self.host->by_dimension([&]<int N>() -> HitOut {
                const Ray<N> ray = ray_of<N>(origin, towards, max_distance);
                const Filter filter = filter_of(given);
                return to_tuple(run_query<N>(self, [&](const World<N>& world) {
                    return SoftQueries<N>(world, filter).raycast(raycast(world.space, filter, ray), ray);
                }));
            });
        },
        any, any, any, any);

    type.def(
        "_linecast",
        [](const WorldHandle& self, VectorIn start, VectorIn end, FilterIn given) {
            return self.host->by_dimension([&]<int N>() -> HitOut {
                const Vec<N> from = point<N>(start, "start");
                const Vec<N> along = point<N>(end, "end") - from;
                const Filter filter = filter_of(given);
                if (length(along) < 1e-30) return nb::none();
                return to_tuple(run_query<N>(self, [&](const World<N>& world) {
                    const Ray<N> ray{from, unit(along), length(along)};
                    return SoftQueries<N>(world, filter).raycast(raycast(world.space, filter, ray), ray);
                }));
            });
        },
        any, any, any);

    type.def(
        "_raycast_all",
        [](const WorldHandle& self, VectorIn origin, VectorIn towards, NumberIn max_distance,
           FilterIn given) {
            return self.host->by_dimension([&]<int N>()->Typed<"list[tuple[int, float, int, bytes]]"> {
                const Ray<N> ray = ray_of<N>(origin, towards, max_distance);
                const Filter filter = filter_of(given);
                nb::list hits;
                for (const SoftHit<N>& hit : run_query<N>(self, [&](const World<N>& world) {
                         return SoftQueries<N>(world, filter)
                             .cast_all(raycast_all(world.space, filter, ray), nullptr, {}, ray);
                     }))
                    hits.append(to_tuple(hit));
                return hits;
            });
        },
        any, any, any, any);

    type.def(
        "_shape_cast",
        [](const WorldHandle& self, const ShapeHandle& shape, OptionalVectorIn rotation, VectorIn origin,
           VectorIn towards, NumberIn max_distance, FilterIn given) {
            return self.host->by_dimension([&]<int N>() -> HitOut {
                const Ray<N> ray = ray_of<N>(origin, towards, max_distance);
                const Rotation<N> orientation = optional_rotation<N>(rotation);
                const Filter filter = filter_of(given);
                const Shape<N>& moving = bounded<N>(shape);
                return to_tuple(run_query<N>(self, [&](const World<N>& world) {
                    const Hit<N> rigid = shape_cast(world.space, filter, moving, orientation, ray);
                    return SoftQueries<N>(world, filter).cast(rigid, &moving, orientation, ray);
                }));
            });
        },
        nb::arg(), any, any, any, any, any);

    type.def(
        "_overlap",
        [](const WorldHandle& self, const ShapeHandle& shape, VectorIn position, OptionalVectorIn rotation,
           FilterIn given) {
            return self.host->by_dimension([&]<int N>() {
                const Pose<N> at{point<N>(position, "position"), optional_rotation<N>(rotation)};
                const Filter filter = filter_of(given);
                return run_query<N>(self, [&](const World<N>& world) {
                    const Shape<N>& placed = *shape.get<N>();
                    return SoftQueries<N>(world, filter)
                        .overlap(overlap(world.space, filter, placed, at), placed, at);
                });
            });
        },
        nb::arg(), any, any, any);

    type.def(
        "_closest_point",
        [](const WorldHandle& self, VectorIn from, NumberIn max_distance, FilterIn given) {
            return self.host->by_dimension([&]<int N>() -> HitOut {
                const Vec<N> at = point<N>(from, "point");
                const double limit = number(max_distance, "max_distance", range::limit);
                const Filter filter = filter_of(given);
                return to_tuple(run_query<N>(self, [&](const World<N>& world) {
                    const Hit<N> rigid = closest_point(world.space, filter, at, limit);
                    return SoftQueries<N>(world, filter).closest_point(rigid, at, limit);
                }));
            });
        },
        any, any, any);

    type.def(
        "_shape_cast_all",
        [](const WorldHandle& self, const ShapeHandle& shape, OptionalVectorIn rotation, VectorIn origin,
           VectorIn towards, NumberIn max_distance, FilterIn given) {
            return self.host->by_dimension([&]<int N>()->Typed<"list[tuple[int, float, int, bytes]]"> {
                const Ray<N> ray = ray_of<N>(origin, towards, max_distance);
                const Rotation<N> orientation = optional_rotation<N>(rotation);
                const Filter filter = filter_of(given);
                const Shape<N>& moving = bounded<N>(shape);
                nb::list hits;
                for (const SoftHit<N>& hit : run_query<N>(self, [&](const World<N>& world) {
                         const auto rigid = shape_cast_all(world.space, filter, moving, orientation, ray);
                         return SoftQueries<N>(world, filter).cast_all(rigid, &moving, orientation, ray);
                     }))
                    hits.append(to_tuple(hit));
                return hits;
            });
        },
        nb::arg(), any, any, any, any, any);

    type.def(
        "_raycast_collider",
        [](const WorldHandle& self, const ColliderHandle& collider, VectorIn origin, VectorIn towards,
           NumberIn max_distance) {
            return self.host->by_dimension([&]<int N>() -> HitOut {
                const Ray<N> ray = ray_of<N>(origin, towards, max_distance);
                return to_tuple(run_on_colliders<N>(self, {&collider}, [&](const World<N>& world) {
                    const Collider<N>& own = world.collider(collider.index);
                    const Hit<N> hit = own.is_active() ? raycast_collider(own, ray, ray.length) : Hit<N>{};
                    return hit.distance <= ray.length ? hit : Hit<N>{};
                }));
            });
        },
        nb::arg(), any, any, any,
        nb::sig("def _raycast_collider(self, collider: object, origin: object, direction: object, "
                "max_distance: float, /) -> tuple[int, float, int, bytes] | None"));

    type.def(
        "_closest_point_on",
        [](const WorldHandle& self, const ColliderHandle& collider, VectorIn from) {
            return self.host->by_dimension([&]<int N>() {
                const Vec<N> at = point<N>(from, "point");
                return to_python(run_on_colliders<N>(self, {&collider}, [&](const World<N>& world) {
                    const Hit<N> hit = closest_point_on(world.collider(collider.index), at, infinity);
                    return hit.collider ? hit.point : at;  // A tile map may be empty.
                }));
            });
        },
        nb::arg(), any, nb::sig("def _closest_point_on(self, collider: object, point: object, /) -> V"));

    type.def(
        "_closest_points",
        [](const WorldHandle& self, const ColliderHandle& a, const ColliderHandle& b, nb::handle position_a,
           nb::handle rotation_a, nb::handle position_b, nb::handle rotation_b) {
            return self.host->by_dimension([&]<int N>()->Typed<"tuple[V, V, V, float]"> {
                const PoseOverride<N> at_a(position_a, rotation_a), at_b(position_b, rotation_b);
                const Distance<N> found = run_on_colliders<N>(self, {&a, &b}, [&](const World<N>& world) {
                    return closest_points(at_a.applied_to(world.collider(a.index)),
                                          at_b.applied_to(world.collider(b.index)));
                });
                const double gap = found.distance < infinity ? found.distance : 0;
                return nb::make_tuple(to_python(found.point), to_python(found.point + found.normal * gap),
                                      to_python(found.normal), found.distance);
            });
        },
        nb::arg(), nb::arg(), any, any, any, any,
        nb::sig("def _closest_points(self, a: object, b: object, position_a: object, rotation_a: object, "
                "position_b: object, rotation_b: object, /) -> tuple[V, V, V, float]"));

    type.def(
        "_may_meet",
        [](const WorldHandle& self, const ColliderHandle& a, const ColliderHandle& b) {
            return self.host->by_dimension([&]<int N>() {
                return run_on_colliders<N>(self, {&a, &b}, [&](const World<N>& world) {
                    const Collider<N>&one = world.collider(a.index), &other = world.collider(b.index);
                    return layers_meet(world, one, other) && (other.is_trigger || pushes(other, one)) &&
                           !is_ignored(world, one, other);
                });
            });
        },
        "Whether neither layers nor an ignored pair keep two colliders apart.",
        nb::sig("def _may_meet(self, a: object, b: object, /) -> bool"));

    type.def(
        "_batch",
        [](const WorldHandle& self, FilterIn given, const ShapeHandle* shape, OptionalVectorIn rotation,
           Input origins, Input directions, Input limits, Column<std::int64_t> ids, Output distances,
           Output points, Output normals, Column<std::int32_t> pieces) {
            self.host->by_dimension([&]<int N>() {
                run_batch<N>(self, filter_of(given), shape ? &bounded<N>(*shape) : nullptr,
                             optional_rotation<N>(rotation), origins, directions, limits, ids, distances,
                             points, normals, pieces);
            });
        },
        any, any, any, nb::arg(), any, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());

    // Makes this new, empty world a copy of another's colliders and soft bodies, good only for queries.
    type.def(
        "_freeze",
        [](const WorldHandle& self, const WorldHandle& source) {
            self.host->by_dimension([&]<int N>() {
                World<N>& original = source.host->open<N>();
                expose_edits_to_queries(original);
                World<N>& copy = self.host->open<N>();
                copy.space = original.space;
                copy.threads = original.threads;
                if (const auto* soft = original.systems.template find<SoftSystem<N>>())
                    copy.systems.template get<SoftSystem<N>>().assign(*soft);
            });
        },
        nb::sig("def _freeze(self, source: object, /) -> None"));
}

}  // namespace tumble
