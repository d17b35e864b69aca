// What a batch reads and writes, as arrays with a row for each object of each world. A write does just
// what the same one does to a world of its own. Python has checked the numbers.
#include <string_view>

#include "bindings/batch.h"
#include "kits/walk.h"
#include "world/actuation.h"

namespace tumble {
namespace {

struct Member {
    Index index;
    int detail;  // A joint's coordinate, or a force's mode.
};

template <int N>
struct Field {
    Sort sort;
    std::size_t width;
    void (*read)(const Copy<N>&, Member, double* row);
    void (*write)(Copy<N>&, Member, const double* row);
};

template <int N>
using Fields = std::map<std::string_view, Field<N>>;

ForceMode mode_of(Member m) { return ForceMode(m.detail % 4); }

template <int N, Quantity what>
Field<N> motion() {
    return {Sort::body, columns<N>(what),
            [](const Copy<N>& world, Member m, double* row) { read_row(world.bodies[m.index], what, row); },
            [](Copy<N>& world, Member m, const double* row) { write_row(world, m.index, what, row); }};
}

template <int N, bool is_torque, bool is_relative>
Field<N> push() {
    return {Sort::body, columns<N>(is_torque ? Quantity::spin : Quantity::velocity), nullptr,
            [](Copy<N>& world, Member m, const double* row) {
                push_row(world, m.index, is_torque, row, mode_of(m), is_relative);
            }};
}

template <int N>
void add_body_fields(Fields<N>& f) {
    constexpr Sort body = Sort::body;
    f["position"] = motion<N, Quantity::position>(), f["rotation"] = motion<N, Quantity::rotation>();
    f["velocity"] = motion<N, Quantity::velocity>(), f["spin"] = motion<N, Quantity::spin>();
    f["force"] = push<N, false, false>(), f["relative_force"] = push<N, false, true>();
    f["torque"] = push<N, true, false>(), f["relative_torque"] = push<N, true, true>();
    f["force_at"] = {body, 2 * N, nullptr, [](Copy<N>& world, Member m, const double* row) {
                         add_force_at(world, m.index, take<Vec<N>>(row), take<Vec<N>>(row + N), mode_of(m));
                     }};
    f["move_position"] = {body, N, nullptr, [](Copy<N>& world, Member m, const double* row) {
                              Target<N>& target = target_of<N>(world, m.index);
                              target.pose.position = take<Vec<N>>(row), target.moves = true;
                          }};
    f["move_rotation"] = {body, columns<N>(Quantity::rotation), nullptr,
                          [](Copy<N>& world, Member m, const double* row) {
                              Target<N>& target = target_of<N>(world, m.index);
                              Rotation<N> to = take<Rotation<N>>(row);
                              if constexpr (N == 3)
                                  to = abs(dot(to.v, to.v) + to.w * to.w - 1) < 1e-14 ? to : unit(to);
                              target.pose.rotation = to, target.turns = true;
                          }};
    f["mass"] = {body, 1,
                 [](const Copy<N>& world, Member m, double* row) { *row = world.bodies[m.index].mass; },
                 [](Copy<N>& world, Member m, const double* row) {
                     world.set_mass(m.index, world.own_masses[m.index] = *row);
                 }};
    f["is_sleeping"] = {
        body, 1, [](const Copy<N>& world, Member m, double* row) { *row = !world.graph.is_awake(m.index); },
        nullptr};
    f["material"] = {Sort::collider, 8,
                     [](const Copy<N>& world, Member m, double* row) {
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
                     [](Copy<N>& world, Member m, const double* row) {
                         const auto rule = [&](int k) {
                             return Material::Rule{Combine(int(row[4 + k])), std::int16_t(row[6 + k])};
                         };
                         world.set_material(m.index, world.own_materials[m.index] = {
                                                         float(row[0]), float(row[1]), float(row[2]),
                                                         float(row[3]), rule(0), rule(1)});
                     }};
}

template <int N, float CoordinateSettings::* which>
Field<N> setting() {
    return {Sort::joint, 1,
            [](const Copy<N>& world, Member m, double* row) {
                *row = world.joint_blocks[m.index].settings[m.detail].*which;
            },
            [](Copy<N>& world, Member m, const double* row) {
                tune_joint(world, m.index, m.detail, which, *row);
            }};
}

template <int N>
void add_joint_fields(Fields<N>& f) {
    constexpr Sort joint = Sort::joint;
    f["coordinate"] = {joint, 1,
                       [](const Copy<N>& world, Member m, double* row) {
                           *row = read_coordinate(world, world.joints[m.index], m.detail).value;
                       },
                       nullptr};
    f["rate"] = {joint, 1,
                 [](const Copy<N>& world, Member m, double* row) {
                     *row = read_coordinate(world, world.joints[m.index], m.detail).rate;
                 },
                 nullptr};
    f["target"] = setting<N, &CoordinateSettings::target>();
    f["motor_speed"] = setting<N, &CoordinateSettings::motor_speed>();
    f["effort"] = {joint, 1, nullptr, [](Copy<N>& world, Member m, const double* row) {
                       push_joint(world, m.index, m.detail, *row);
                   }};
    f["is_broken"] = {
        joint, 1, [](const Copy<N>& world, Member m, double* row) { *row = world.joints[m.index].is_broken; },
        nullptr};
}

template <int N>
void add_character_fields(Fields<N>& f) {
    constexpr Sort who = Sort::character;
    f["center"] = {who, N,
                   [](const Copy<N>& world, Member m, double* row) {
                       put(row, center_of(world, world.characters.at(m.index)));
                   },
                   [](Copy<N>& world, Member m, const double* row) {
                       place_character(world, m.index, world.characters.at(m.index), take<Vec<N>>(row));
                   }};
    f["walked_velocity"] = {
        who, N,
        [](const Copy<N>& world, Member m, double* row) { put(row, world.characters.at(m.index).velocity); },
        nullptr};
    f["desired_velocity"] = {who, N,
                             [](const Copy<N>& world, Member m, double* row) {
                                 const Character<N>& c = world.characters.at(m.index);
                                 put(row, c.walks ? c.desired_velocity : Vec<N>{});
                             },
                             [](Copy<N>& world, Member m, const double* row) {
                                 Character<N>& c = world.characters.at(m.index);
                                 c.desired_velocity = take<Vec<N>>(row), c.walks = true;
                             }};
    f["rise_speed"] = {
        who, 1,
        [](const Copy<N>& world, Member m, double* row) { *row = world.characters.at(m.index).rise_speed; },
        [](Copy<N>& world, Member m, const double* row) { world.characters.at(m.index).rise_speed = *row; }};
    f["is_grounded"] = {
        who, 1,
        [](const Copy<N>& world, Member m, double* row) { *row = world.characters.at(m.index).is_grounded; },
        nullptr};
    f["flags"] = {
        who, 1,
        [](const Copy<N>& world, Member m, double* row) { *row = world.characters.at(m.index).flags; },
        nullptr};
    f["move"] = {who, N, nullptr, [](Copy<N>& world, Member m, const double* row) {
                     Character<N>& c = world.characters.at(m.index);
                     if (!(world.collider(c.collider).shape->convex.radius > 0))
                         throw std::invalid_argument("a character's shape must be a capsule");
                     Stride<N>(world, c).move(take<Vec<N>>(row));
                 }};
}

template <int N, double Vehicle::* which>
Field<N> control() {
    return {Sort::vehicle, 1,
            [](const Copy<N>& world, Member m, double* row) { *row = world.vehicles.at(m.index).*which; },
            [](Copy<N>& world, Member m, const double* row) {
                if (std::exchange(world.vehicles.at(m.index).*which, *row) != *row) wake(world, m.index);
            }};
}

template <int N>
void add_vehicle_fields(Fields<N>& f) {
    f["throttle"] = control<N, &Vehicle::throttle>(), f["steer"] = control<N, &Vehicle::steer>();
    f["brake"] = control<N, &Vehicle::brake>(), f["handbrake"] = control<N, &Vehicle::handbrake>();
    f["clutch"] = control<N, &Vehicle::clutch>();
    f["gear"] = {Sort::vehicle, 1,
                 [](const Copy<N>& world, Member m, double* row) { *row = world.vehicles.at(m.index).gear; },
                 [](Copy<N>& world, Member m, const double* row) {
                     world.vehicles.at(m.index).gear = int(clamp(*row, -1, 64)), wake(world, m.index);
                 }};
    f["engine_speed"] = {
        Sort::vehicle, 1,
        [](const Copy<N>& world, Member m, double* row) { *row = world.vehicles.at(m.index).engine_speed; },
        nullptr};
    f["forward_speed"] = {Sort::vehicle, 1,
                          [](const Copy<N>& world, Member m, double* row) {
                              const Body<N>& body = world.bodies[m.index];
                              *row = dot(body.velocity, body.pose.rotation * Vec3{0, 0, -1});
                          },
                          nullptr};
}

template <int N>
const Field<N>& field_named(const char* name) {
    static const Fields<N> fields = [] {
        Fields<N> f;
        add_body_fields(f), add_joint_fields(f), add_character_fields(f);
        if constexpr (N == 3) add_vehicle_fields(f);
        return f;
    }();
    const auto found = fields.find(name);
    if (found == fields.end()) throw nb::key_error(name);
    return found->second;
}

// `given` has an id and a detail for each object.
template <int N, class Number>
void transfer(Copies& self, const char* name, const Chosen& chosen, const Numbers& given, Number* rows,
              std::size_t size) {
    constexpr bool writes = std::is_const_v<Number>;
    const Field<N>& field = field_named<N>(name);
    if (writes ? !field.write : !field.read) throw nb::key_error(name);
    std::vector<Member> members;
    for (std::size_t i = 0; i + 1 < given.size(); i += 2) {
        const std::int64_t detail = given.data()[i + 1];
        if (detail < 0 || detail > coordinate::radial) throw nb::value_error("there is no such coordinate");
        members.push_back({self.index_of(given.data()[i], field.sort), int(detail)});
    }
    const auto list = self.choose<N>(chosen);
    if (size != list.size() * members.size() * field.width)
        throw nb::value_error("the array needs a row for each object of each world");
    self.each<N>(list, members.size(), [&](Copy<N>& copy, std::size_t i) {
        Number* row = rows + i * members.size() * field.width;
        for (Member member : members) {
            if constexpr (writes) {
                field.write(copy, member, row);
            } else {
                field.read(copy, member, row);
            }
            row += field.width;
        }
    });
}

}  // namespace

void bind_batch_fields(nb::class_<Copies>& type) {
    type.def(
        "read",
        [](Copies& self, const char* name, Chosen chosen, Numbers members, Output out) {
            self.origin.by_dimension(
                [&]<int N>() { transfer<N>(self, name, chosen, members, out.data(), out.size()); });
        },
        "name"_a, "chosen"_a.none(), "members"_a, "out"_a.noconvert());
    type.def(
        "write",
        [](Copies& self, const char* name, Chosen chosen, Numbers members, Input in) {
            self.origin.by_dimension(
                [&]<int N>() { transfer<N>(self, name, chosen, members, in.data(), in.size()); });
        },
        "name"_a, "chosen"_a.none(), "members"_a, "rows"_a);
    type.def("has", [](const Copies& self, Id id) { return self.places.contains(id); });
    type.def(
        "read_worlds",
        [](Copies& self, Output out) {
            if (out.size() != 2 * self.count) throw nb::value_error("the array needs a row for each world");
            self.origin.by_dimension([&]<int N>() {
                self.each<N>(self.choose<N>({}), 1, [&](const Copy<N>& copy, std::size_t i) {
                    out.data()[2 * i] = copy.time, out.data()[2 * i + 1] = double(copy.stopped.size());
                });
            });
        },
        "out"_a.noconvert(), "Each one's time, and how many of its bodies ran away.");
}

}  // namespace tumble
