// What scenes and their files do to a soft body, and users cannot.
#include "bindings/rows.h"
#include "bindings/scene_host.h"
#include "dynamics/proxies.h"
#include "systems/soft/grouping.h"

namespace tumble {
namespace {

template <int N>
SoftBody<N>& soft_body_with(World<N>& world, Id id) {
    SoftBody<N>* body = find_record<SoftSystem<N>>(world, Index(id));
    if (!body || body->id != id) throw nb::value_error("the world has no such soft body");
    return *body;
}

}  // namespace

void bind_soft_scenes(nb::module_& m) {
    m.def("put_soft_body_to_sleep", per_dimension([]<int N>(const WorldHandle& self, Id id) {
              World<N>& world = self.host->open<N>();
              SoftBody<N>& body = soft_body_with(world, id);
              expose_edits_to_queries(world);
              std::ranges::fill(body.velocities, Vec<N>{});
              body.is_sleeping = true;
              body.sleep_timer = 1e9;  // s. It has long been at rest.
              body.resting_positions = body.positions;
              body.surroundings = soft::surroundings_of(world, body);
          }),
          nb::sig("def put_soft_body_to_sleep(world: object, id: int, /) -> None"));
    m.def("set_rest_positions", per_dimension([]<int N>(const WorldHandle& self, Id id, const Input& rows) {
              World<N>& world = self.host->open<N>();
              SoftBody<N>& body = soft_body_with(world, id);
              std::vector<Vec3> rest(body.positions.size());
              if (rows.size() != N * rest.size())
                  throw nb::value_error("there must be a row for each vertex");
              for (std::size_t i = 0; i < rows.size(); ++i) rest[i / N][int(i % N)] = rows.data()[i];
              body.mesh = soft::make_mesh(body.mesh->kind, N, std::move(rest), body.mesh->elements);
              soft_body_placed(body);
              wake_soft_body(world, body);
          }),
          nb::sig("def set_rest_positions(world: object, id: int, rows: object, /) -> None"));
}

}  // namespace tumble
