// The fields that a WorldBatch reads and writes, as arrays with a row for each object of each world.
// A write has the same effect as on an ordinary world. Python checks the numbers.
#include <string_view>

#include "bindings/batch.h"
#include "dynamics/joint_kinematics.h"
#include "dynamics/joints.h"
#include "dynamics/targets.h"
#include "systems/character/controller.h"
#include "systems/soft/soft_body.h"
#include "systems/vehicle/vehicle.h"

namespace tumble {
namespace {

// The object that one row belongs to.
struct Member {
    Index index;
    int detail;              // A joint's coordinate, or a force's mode.
    const Setting* setting;  // The column's.
    std::size_t rows;
};

template <int N>
struct BatchColumn {
    ObjectKind kind;
    std::size_t width;  // Doubles per row. A soft body has a row for each vertex.
    // Either is null if the column cannot be used that way.
    void (*read)(const BatchWorld<N>&, Member, double* row);
    void (*write)(BatchWorld<N>&, Member, const double* row) = nullptr;
    const Setting* setting = nullptr;  // If the column is a row of a settings table.
};

template <int N>
using ColumnTable = std::map<std::string_view, BatchColumn<N>>;

template <int N>
Character<N>& character_of(const World<N>& world, Member m) {
    return *find_record<CharacterSystem<N>>(world, m.index);
}

Vehicle& vehicle_of(const World<3>& world, Member m) { return *find_record<VehicleSystem>(world, m.index); }

ForceMode mode_of(Member m) { return ForceMode(m.detail % 4); }

template <int N, Quantity what>
BatchColumn<N> motion_column() {
    return {ObjectKind::body, columns<N>(what),
            [](const auto& world, Member m, double* row) { read_row(world.bodies[m.index], what, row); },
            [](auto& world, Member m, const double* row) { write_row(world, m.index, what, row); }};
}

template <int N, bool is_torque, bool is_relative>
BatchColumn<N> force_column() {
    return {ObjectKind::body, columns<N>(is_torque ? Quantity::angular_velocity : Quantity::velocity),
            nullptr, [](auto& world, Member m, const double* row) {
                add_force_row(world, m.index, is_torque, row, mode_of(m), is_relative);
            }};
}

template <int N>
ColumnTable<N> body_columns() {
    constexpr ObjectKind body = ObjectKind::body;
    return {
        {"position", motion_column<N, Quantity::position>()},
        {"rotation", motion_column<N, Quantity::rotation>()},
        {"velocity", motion_column<N, Quantity::velocity>()},
        {"spin", motion_column<N, Quantity::angular_velocity>()},
        {"force", force_column<N, false, false>()},
        {"relative_force", force_column<N, false, true>()},
        {"torque", force_column<N, true, false>()},
        {"relative_torque", force_column<N, true, true>()},
        {"force_at",
         {body, 2 * N, nullptr,
          [](auto& world, Member m, const double* row) {
              add_force_at(world, m.index, take<Vec<N>>(row), take<Vec<N>>(row + N), mode_of(m));
          }}},
        {"move_position",
         {body, N, nullptr,
          [](auto& world, Member m, const double* row) {
              Target<N>& target = target_of<N>(world, m.index);
              target.pose.position = take<Vec<N>>(row);
              target.moves = true;
          }}},
        {"move_rotation",
         {body, columns<N>(Quantity::rotation), nullptr,
          [](auto& world, Member m, const double* row) {
              Target<N>& target = target_of<N>(world, m.index);
              Rotation<N> to = take<Rotation<N>>(row);
              if constexpr (N == 3) to = abs(dot(to.v, to.v) + to.w * to.w - 1) < 1e-14 ? to : unit(to);
              target.pose.rotation = to;
              target.turns = true;
          }}},
        {"mass",
         {body, 1, [](const auto& world, Member m, double* row) { *row = world.bodies[m.index].mass; },
          [](auto& world, Member m, const double* row) {
              world.set_mass(m.index, world.mass_overrides[m.index] = *row);
          }}},
        {"is_sleeping",
         {body, 1, [](const auto& world, Member m, double* row) { *row = !world.graph.is_awake(m.index); }}},
        // The acceleration of its centre of mass less gravity, that centre, and its angular acceleration.
        {"proper_acceleration",
         {body, 2 * N + columns<N>(Quantity::angular_velocity),
          [](const auto& world, Member m, double* row) {
              const Body<N>& b = world.bodies[m.index];
              const double per_dt = world.graph.is_awake(m.index) ? inverse_or_zero(world.last_dt) : 0;
              put(row, (b.velocity - as<double>(b.previous_velocity)) * per_dt - world.settings.gravity);
              put(row + N, b.center);
              put(row + 2 * N, (b.angular_velocity - as<double>(b.previous_angular_velocity)) * per_dt);
          }}},
        // These three are for copies of the whole batch.
        {"has_own_mass",
         {body, 1,
          [](const auto& world, Member m, double* row) { *row = world.mass_overrides.contains(m.index); }}},
        {"has_own_material",
         {ObjectKind::collider, 1,
          [](const auto& world, Member m, double* row) {
              *row = world.material_overrides.contains(m.index);
          }}},
        {"has_run_away",
         {body, 1,
          [](const auto& world, Member m, double* row) {
              *row = double(std::ranges::count(world.stopped, world.bodies[m.index].id));
          },
          [](auto& world, Member m, const double* row) {
              if (*row != 0) world.stopped.push_back(world.bodies[m.index].id);
          }}},
        {"material",
         {ObjectKind::collider, 8,
          [](const auto& world, Member m, double* row) {
              const Material& x = world.collider(m.index).material;
              const double values[8] = {x.static_friction,
                                        x.dynamic_friction,
                                        x.bounciness,
                                        x.rolling_friction,
                                        double(x.friction_rule.mode),
                                        double(x.bounce_rule.mode),
                                        double(x.friction_rule.priority),
                                        double(x.bounce_rule.priority)};
              put(row, values);
          },
          [](auto& world, Member m, const double* row) {
              const auto rule = [&](int k) {
                  return Material::Rule{Combine(int(row[4 + k])), std::int16_t(row[6 + k])};
              };
              world.set_material(
                  m.index, world.material_overrides[m.index] = {float(row[0]), float(row[1]), float(row[2]),
                                                                float(row[3]), rule(0), rule(1)});
          }}},
    };
}

template <int N, float CoordinateSettings::* which>
BatchColumn<N> coordinate_column() {
    return {
        ObjectKind::joint, 1,
        [](const auto& world, Member m, double* row) {
            *row = world.joint_blocks[m.index].settings[m.detail].*which;
        },
        [](auto& world, Member m, const double* row) { tune_joint(world, m.index, m.detail, which, *row); }};
}

template <int N>
ColumnTable<N> joint_columns() {
    constexpr ObjectKind joint = ObjectKind::joint;
    return {
        {"coordinate",
         {joint, 1,
          [](const auto& world, Member m, double* row) {
              *row = read_coordinate(world, world.joints[m.index], m.detail).value;
          }}},
        {"rate",
         {joint, 1,
          [](const auto& world, Member m, double* row) {
              *row = read_coordinate(world, world.joints[m.index], m.detail).rate;
          }}},
        {"target", coordinate_column<N, &CoordinateSettings::target>()},
        {"motor_speed", coordinate_column<N, &CoordinateSettings::motor_speed>()},
        {"effort",
         {joint, 1, nullptr,
          [](auto& world, Member m, const double* row) {
              apply_joint_force(world, m.index, m.detail, *row);
          }}},
        {"reaction_force",
         {joint, N,
          [](const auto& world, Member m, double* row) { put(row, reaction_force<N>(world, m.index)); }}},
        {"reaction_torque",
         {joint, columns<N>(Quantity::angular_velocity),
          [](const auto& world, Member m, double* row) { put(row, reaction_torque<N>(world, m.index)); }}},
        {"is_broken",
         {joint, 1,
          [](const auto& world, Member m, double* row) { *row = world.joints[m.index].is_broken; }}},
    };
}

template <int N>
ColumnTable<N> character_columns() {
    constexpr ObjectKind character = ObjectKind::character;
    return {
        {"center",
         {character, N,
          [](const auto& world, Member m, double* row) {
              put(row, center_of(world, character_of(world, m)));
          },
          [](auto& world, Member m, const double* row) {
              place_character(world, m.index, character_of(world, m), take<Vec<N>>(row));
          }}},
        {"walked_velocity",
         {character, N,
          [](const auto& world, Member m, double* row) { put(row, character_of(world, m).velocity); }}},
        {"desired_velocity",
         {character, N,
          [](const auto& world, Member m, double* row) {
              const Character<N>& c = character_of(world, m);
              put(row, c.walks ? c.desired_velocity : Vec<N>{});
          },
          [](auto& world, Member m, const double* row) {
              Character<N>& c = character_of(world, m);
              c.desired_velocity = take<Vec<N>>(row);
              c.walks = true;
          }}},
        {"rise_speed",
         {character, 1,
          [](const auto& world, Member m, double* row) { *row = character_of(world, m).rise_speed; },
          [](auto& world, Member m, const double* row) { character_of(world, m).rise_speed = *row; }}},
        {"is_grounded",
         {character, 1,
          [](const auto& world, Member m, double* row) { *row = character_of(world, m).is_grounded; }}},
        {"flags",
         {character, 1,
          [](const auto& world, Member m, double* row) { *row = character_of(world, m).flags; }}},
        {"move",
         {character, N, nullptr,
          [](auto& world, Member m, const double* row) {
              Character<N>& c = character_of(world, m);
              if (!(world.collider(c.collider).shape->convex.radius > 0))
                  throw std::invalid_argument("a character's shape must be a capsule");
              move_character(world, c, take<Vec<N>>(row));
          }}},
    };
}

template <int N, std::vector<Vec<N>> SoftBody<N>::* which>
BatchColumn<N> vertex_column() {
    return {ObjectKind::soft_body, N,
            [](const auto& world, Member m, double* rows) {
                for (const Vec<N>& vector : find_record<SoftSystem<N>>(world, m.index)->*which)
                    put(std::exchange(rows, rows + N), vector);
            },
            [](auto& world, Member m, const double* rows) {
                SoftBody<N>& body = *find_record<SoftSystem<N>>(world, m.index);
                for (Vec<N>& vector : body.*which) vector = take<Vec<N>>(std::exchange(rows, rows + N));
                wake_soft_body<N>(world, body);
                if (which != &SoftBody<N>::positions) return;
                for (soft::Pin<N>& pin : body.pins)
                    pin.anchor = to_local(world.bodies[pin.body].pose, body.positions[pin.vertex]);
                soft_body_placed(body);
            }};
}

template <int N>
ColumnTable<N> soft_body_columns() {
    return {{"vertex_position", vertex_column<N, &SoftBody<N>::positions>()},
            {"vertex_velocity", vertex_column<N, &SoftBody<N>::velocities>()},
            // For copies of the whole batch. All of a body's rows are alike.
            {"soft_body_has_run_away",
             {ObjectKind::soft_body, 1,
              [](const auto& world, Member m, double* rows) {
                  const Id id = find_record<SoftSystem<N>>(world, m.index)->id;
                  std::fill_n(rows, m.rows, double(std::ranges::count(world.stopped, id)));
              },
              [](auto& world, Member m, const double* rows) {
                  if (*rows != 0) world.stopped.push_back(find_record<SoftSystem<N>>(world, m.index)->id);
              }}}};
}

ColumnTable<3> vehicle_columns() {
    ColumnTable<3> table{
        {"engine_speed",
         {ObjectKind::vehicle, 1,
          [](const auto& world, Member m, double* row) { *row = vehicle_of(world, m).engine_speed; }}},
        {"forward_speed",
         {ObjectKind::vehicle, 1,
          [](const auto& world, Member m, double* row) {
              const Body<3>& body = world.bodies[m.index];
              *row = dot(body.velocity, body.pose.rotation * Vec3{0, 0, -1});
          }}},
    };
    const auto read = [](const auto& world, Member m, double* row) {
        m.setting->read(&vehicle_of(world, m), row);
    };
    const auto write = [](auto& world, Member m, const double* row) {
        change_control(world, m.index, *m.setting, clamp(*row, m.setting->range.low, m.setting->range.high));
    };
    for (const Setting& control : vehicle_controls)
        table[control.name] = {ObjectKind::vehicle, 1, read, write, &control};
    return table;
}

template <int N>
const BatchColumn<N>& column_named(const char* name) {
    static const ColumnTable<N> table = [] {
        ColumnTable<N> all = body_columns<N>();
        all.merge(joint_columns<N>());
        all.merge(character_columns<N>());
        all.merge(soft_body_columns<N>());
        if constexpr (N == 3) all.merge(vehicle_columns());
        return all;
    }();
    const auto found = table.find(name);
    if (found == table.end()) throw nb::key_error(name);
    return found->second;
}

// Reads a column into `rows`, or writes it if they are const. `given` has an id and a detail for each object.
template <int N, class Number>
void transfer(WorldBatch& self, const char* name, const Selection& chosen, const Integers& given,
              Number* rows, std::size_t size) {
    constexpr bool writes = std::is_const_v<Number>;
    const BatchColumn<N>& column = column_named<N>(name);
    if (writes ? !column.write : !column.read) throw nb::key_error(name);
    std::vector<Member> members;
    std::size_t count = 0;  // Of each world's rows.
    for (std::size_t i = 0; i + 1 < given.size(); i += 2) {
        const std::int64_t detail = given.data()[i + 1];
        if (detail < 0 || detail > coordinate::radial) throw nb::value_error("there is no such coordinate");
        members.push_back({self.index_of(given.data()[i], column.kind), int(detail), column.setting,
                           self.location_of(given.data()[i]).vertices});
        count += members.back().rows;
    }
    const auto list = self.select<N>(chosen);
    if (size != list.size() * count * column.width)
        throw nb::value_error("the array needs a row for each object of each world");
    self.each<N>(list, count, [&](BatchWorld<N>& copy, std::size_t i) {
        Number* row = rows + i * count * column.width;
        for (Member member : members) {
            if constexpr (writes) {
                column.write(copy, member, row);
            } else {
                column.read(copy, member, row);
            }
            row += member.rows * column.width;
        }
    });
}

}  // namespace

void bind_batch_fields(nb::class_<WorldBatch>& type) {
    type.def("read",
             per_dimension(
                 []<int N>(WorldBatch& self, const char* name, Selection chosen, Integers members,
                           Output out) { transfer<N>(self, name, chosen, members, out.data(), out.size()); }),
             "name"_a, "chosen"_a.none(), "members"_a, "out"_a.noconvert());
    type.def("write",
             per_dimension(
                 []<int N>(WorldBatch& self, const char* name, Selection chosen, Integers members, Input in) {
                     transfer<N>(self, name, chosen, members, in.data(), in.size());
                 }),
             "name"_a, "chosen"_a.none(), "members"_a, "rows"_a);
    type.def("has", [](const WorldBatch& self, Id id) { return self.locations.contains(id); });
    type.def("read_worlds", per_dimension([]<int N>(WorldBatch& self, Output out) {
                 if (out.size() != 2 * self.count)
                     throw nb::value_error("the array needs a row for each world");
                 self.each<N>(self.select<N>({}), 1, [&](const BatchWorld<N>& copy, std::size_t i) {
                     out.data()[2 * i] = copy.time;
                     out.data()[2 * i + 1] = double(copy.stopped.size());
                 });
             }),
             "out"_a.noconvert(), "Each one's time, and how many of its bodies ran away.");
}

}  // namespace tumble
