// An articulation's Jacobians, its mass matrix, and its inverse dynamics.
#include "base/instantiate.h"
#include "dynamics/forces.h"
#include "systems/articulation/link_motion.h"

namespace tumble {
namespace {

template <int N>
Inertia<N> link_inertia(const Body<N>& body, const Pose<N>& pose) {
    if constexpr (N == 3) {
        return rotated_tensor(pose.rotation * body.inertia.axes, {body.inertia.moments, {}});
    } else {
        return body.inertia.moments;
    }
}

// Calls visit(column) for each generalised coordinate that moves the link, which is -1 for the base.
template <int N, class Visit>
void columns_moving(const Articulation& tree, int link, const Visit& visit) {
    for (int k = 0; k < base_columns<N>; ++k) visit(k);
    for (; link >= 0; link = tree.links[link].parent) {
        for (int column : tree.links[link].columns) {
            if (column >= 0) visit(base_columns<N> + column);
        }
    }
}

template <int N>
bool has_round_passive(const State<N>& world, Index joint, int c) {
    return world.joint_kinds[world.joints[joint].kind].has_round_passive(c);
}

// The torque that overcomes a ball's round passive forces (solver/direct/coordinate_rows.h).
template <int N>
Angular<N> round_torque(const State<N>& world, Index index, const LinkMotion<N>& parent,
                        const LinkMotion<N>& child) {
    if constexpr (N == 3) {
        if (!has_round_passive(world, index, coordinate::twist)) return {};
        const CoordinateSettings& s = world.joint_blocks[index].settings[coordinate::twist];
        const Pose<3>* frames = world.joints[index].frames;
        const Vec3 turn = rotation_vector(child.pose.rotation * frames[1].rotation *
                                          inverse(parent.pose.rotation * frames[0].rotation));
        const Vec3 spin = child.velocity.angular - parent.velocity.angular;
        const Vec3 change =
            child.acceleration.angular - parent.acceleration.angular - cross(parent.velocity.angular, spin);
        return change * double(s.armature) + spin * double(s.passive_damping) +
               turn * (s.rest == 0 ? s.passive_stiffness : 0.0);
    } else {
        return 0;
    }
}

}  // namespace

template <int N>
Pose<N> link_jacobian(const State<N>& world, const Articulation& tree, const double* positions, int link,
                      const Vec<N>& point, double* jacobian) {
    thread_local ForwardKinematics<N> kinematics;
    kinematics.find(world, tree, positions);
    const Pose<N> pose = kinematics.links[link + 1].pose;
    const std::size_t width = kinematics.axes.size();
    std::fill_n(jacobian, base_columns<N> * width, 0.0);
    columns_moving<N>(tree, link, [&](int column) {
        Screw<N> axis = kinematics.axes[column];
        axis.linear = axis.at(pose * point);
        std::size_t row = 0;
        const auto put = [&](double x) { jacobian[row++ * width + column] = x; };
        numbers_in(axis.linear, put);
        numbers_in(axis.angular, put);
    });
    return pose;
}

// M = Σ Jᵀ I J over the links, and the armatures.
template <int N>
void mass_matrix(const State<N>& world, const Articulation& tree, double* matrix) {
    thread_local ForwardKinematics<N> kinematics;
    std::vector<double> state(2 * tree.column_count);
    read_joint_state(world, tree, state.data(), state.data() + tree.column_count);
    kinematics.find(world, tree, state.data());
    const std::size_t width = kinematics.axes.size();
    std::fill_n(matrix, width * width, 0.0);
    for (int link = -1; link < int(tree.links.size()); ++link) {
        const LinkMotion<N>& motion = kinematics.links[link + 1];
        const Body<N>& body = world.bodies[motion.body];
        const Inertia<N> inertia = link_inertia(body, motion.pose);
        columns_moving<N>(tree, link, [&](int row) {
            const Screw<N>& axis = kinematics.axes[row];
            const LinkLoad<N> momentum{axis.at(motion.center) * body.mass, inertia * axis.angular};
            columns_moving<N>(tree, link, [&](int column) {
                matrix[row * width + column] += momentum.along(kinematics.axes[column], motion.center);
            });
        });
    }
    for (const Articulation::Link& link : tree.links) {
        for (int c = 0; c < Articulation::coordinates; ++c) {
            if (link.columns[c] < 0) continue;
            const double armature = world.joint_blocks[link.joint].settings[c].armature;
            const int row = base_columns<N> + link.columns[c];
            if (!has_round_passive(world, link.joint, c)) {
                matrix[row * (width + 1)] += armature;
                continue;
            }
            for (int other = coordinate::twist; other < Articulation::coordinates; ++other) {
                const int column = base_columns<N> + link.columns[other];
                if (link.columns[other] >= 0)
                    matrix[row * width + column] +=
                        armature * dot(kinematics.axes[row].angular, kinematics.axes[column].angular);
            }
        }
    }
}

// The recursive Newton-Euler algorithm.
template <int N>
void inverse_dynamics(const State<N>& world, const Articulation& tree, const double* accelerations,
                      double* forces) {
    thread_local ForwardKinematics<N> kinematics;
    std::vector<double> state(2 * tree.column_count);
    double *positions = state.data(), *velocities = positions + tree.column_count;
    read_joint_state(world, tree, positions, velocities);
    kinematics.find(world, tree, positions, velocities, accelerations);
    const Vec<N> origin = kinematics.links[0].center;
    std::vector<LinkLoad<N>> loads(kinematics.links.size());  // On each link and all beyond it.
    for (std::size_t i = loads.size(); i-- > 0;) {
        const LinkMotion<N>& motion = kinematics.links[i];
        const Body<N>& body = world.bodies[motion.body];
        const Inertia<N> inertia = link_inertia(body, motion.pose);
        const Angular<N>& spin = motion.velocity.angular;
        const Vec<N> force = (motion.acceleration_at(motion.center) - gravity_on(world, body)) * body.mass;
        loads[i].force += force;
        loads[i].torque += inertia * motion.acceleration.angular + angular_cross<N>(spin, inertia * spin) +
                           cross(motion.center - origin, force);
        if (i == 0) break;
        const Articulation::Link& link = tree.links[i - 1];
        loads[link.parent + 1].force += loads[i].force;
        loads[link.parent + 1].torque += loads[i].torque;
        loads[i].torque += round_torque(world, link.joint, kinematics.links[link.parent + 1], motion);
        for (int column : link.columns) {
            const int at = base_columns<N> + column;
            if (column >= 0) forces[at] = loads[i].along(kinematics.axes[at], origin);
        }
    }
    for (int k = 0; k < base_columns<N>; ++k) forces[k] = loads[0].along(kinematics.axes[k], origin);
    tree.each_column([&](Index joint, int c, int column) {
        const CoordinateSettings& s = world.joint_blocks[joint].settings[c];
        const int at = base_columns<N> + column;
        const bool is_round = has_round_passive(world, joint, c);
        if (!is_round) forces[at] += s.armature * accelerations[at] + s.passive_damping * velocities[column];
        if (!is_round || s.rest != 0) forces[at] += s.passive_stiffness * (positions[column] - s.rest);
    });
}

TUMBLE_INSTANTIATE(link_jacobian, mass_matrix, inverse_dynamics);

}  // namespace tumble
