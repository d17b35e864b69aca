// The rows for a joint's coordinates q, other than its pin and its axle. solver/joint_geometry.h has their
// Jacobians.
//
//     Lock:                                   C = q − low = 0.
//     Hard limits:                            C = q − low ≥ 0, and C = high − q ≥ 0.
//     Motor, and friction with a speed of 0:  dq/dt = speed, with |force| ≤ its cap. With free spin, the
//                                             force has the sign of the speed.
//     Spring, and a soft limit past its end:  force = k (target − q) + c (speed − dq/dt), within its cap.
//     Governor:                               dq/dt ≤ max_speed, the way that the spring pulls. The two
//                                             together keep within the spring's cap.
//     Passive:                                force = k (rest − q) − c dq/dt − armature d²q/dt².
//
// A joint force is added to the spring's, or to the passive one where there is no spring.
#pragma once

#include <algorithm>
#include <span>

#include "solver/direct/joint_rows.h"
#include "solver/joint_geometry.h"

namespace tumble {

template <int N>
class CoordinateRows {
  public:
    Index joint;  // An index into the subsystem's joints.
    const JointKind* kind;
    Vec<N> pulleys[2];  // From the subsystem's origin.
    double ratio, cone[2];
    double angle;  // The twist, including whole turns. rad

    // Gives each feature of each coordinate a row.
    void load(Rows<N>& rows, const DirectJoint<N>& of, const std::uint8_t (&features)[coordinate::count]) {
        block_ = of.block;
        first_group_ = Index(rows.groups.size());
        used_ = count_ = 0;
        has_passive_rows_ = false;
        const auto add_rows = [&](RowRole role, ImpulseSet set, std::uint8_t which, int first, int end) {
            const int first_row = count_;
            for (int c = first; c < end; ++c) list(c, features[c] & which);
            for (int at = first_row; at < count_; at += 4)
                add_group(rows, of, role, set, at, min(count_ - at, 4));
        };
        add_rows(RowRole::lock, ImpulseSet::unbounded, feature::lock, 0, coordinate::count);
        add_rows(RowRole::stop, ImpulseSet::box, feature::hard_limits, 0, coordinate::count);
        first_force_row_ = count_;
        first_force_group_ = Index(rows.groups.size());
        constexpr std::uint8_t capped = feature::spring | feature::motor | feature::friction;
        const int round = min(int(kind->round_cap_from), N);
        constexpr std::uint8_t others = feature::soft_limits | feature::passive | feature::governor;
        if (round < N) {
            add_rows(RowRole::force, ImpulseSet::box, capped, 0, round);
            for (const std::uint8_t which : {feature::spring, feature::motor, feature::friction})
                add_rows(RowRole::force, ImpulseSet::ball, which, round, N);
            add_rows(RowRole::force, ImpulseSet::box, others, 0, N);
        }
        add_rows(RowRole::force, ImpulseSet::box, capped | others, round < N ? N : 0, coordinate::count);
        end_group_ = Index(rows.groups.size());

        counts_turns_ = !of.is_gear && features[coordinate::twist] & ~(feature::motor | feature::friction);
        trial_angle_ = angle;
        for (int c = 0; c < coordinate::count; ++c) {
            flywheel_speeds_[c] = block_->loads[c].flywheel_speed;
            values_[c] = trial_values_[c] = 0;
        }
    }

    // With `Linearizes`, sets the rows and their values at the bodies' present placements. Without, sets
    // their values at the trial ones.
    template <bool Linearizes>
    TUMBLE_INLINE void measure(Rows<N>& rows, const DirectJoint<N>& of) {
        if (of.is_gear) return measure_gear<Linearizes>(rows, of.first_group);
        const Placement<N>* placements = Linearizes ? rows.now.data() : rows.trial.data();
        JointPose<N> pose = pose_of(of, placements[of.a], placements[of.b]);
        if (!Linearizes && counts_turns_) follow_twist(rows, of, raw_twist(pose));
        pose.angle = Linearizes ? angle : trial_angle_;

        JointGeometry<N> geometry(pose, *kind);
        Jacobian<N> jacobians[coordinate::count];
        double* values = Linearizes ? values_ : trial_values_;
        for (int c = 0; c < coordinate::count; ++c)
            values[c] = used_ >> c & 1 ? geometry.measure(c, jacobians[c]) : 0;
        if (Linearizes && counts_turns_) twist_axis_ = jacobians[coordinate::twist].angular_b;
        if (Linearizes && kind->is_ball) find_round_torque(pose, jacobians);

        for (int i = 0; i < (Linearizes ? count_ : first_force_row_); ++i) {
            const Row& row = rows_[i];
            const CoordinateSettings& s = block_->settings[row.coordinate];
            const double times = row.sign * scale(rows, row.coordinate);
            RowState& state = rows.states[first_group_ + row.group];
            (Linearizes ? state.value : state.trial_value)[row.lane] =
                (values[row.coordinate] - (row.sign > 0 ? s.low : s.high)) * times;
            if (!Linearizes) continue;
            const bool is_round = row.feature == feature::passive && kind->has_round_passive(row.coordinate);
            const Jacobian<N>& j = is_round ? round_row(pose, row.coordinate) : jacobians[row.coordinate];
            rows.set_row(rows.groups[first_group_ + row.group], row.lane, in_space(j.linear_a) * times,
                         in_space(j.linear_b) * times, in_space(j.angular_a) * times,
                         in_space(j.angular_b) * times);
        }
        if (Linearizes) weigh(rows);
    }

    // Whether `measure_hinges` can stand in for `measure`.
    TUMBLE_INLINE bool is_hinge() const {
        return N == 3 && used_ == 1 << coordinate::twist && counts_turns_ && !kind->is_ball;
    }

    // As `measure`, for four hinges across the lanes. The same one may be given several times.
    template <bool Linearizes>
    TUMBLE_INLINE static void measure_hinges(Rows<3>& rows, const DirectJoint<3>* joints,
                                             CoordinateRows* const (&four)[4]) {
        const Placement<3>* placements = Linearizes ? rows.now.data() : rows.trial.data();
        const auto of = [&](int i) -> const DirectJoint<3>& { return joints[four[i]->joint]; };
        const auto frame = [&](int side) {
            return gather_four(
                       [&](int i) { return as_lanes(placements[side ? of(i).b : of(i).a].rotation); }) *
                   gather_four([&](int i) { return as_lanes(of(i).frames[side]); });
        };
        const Rotation<3, Double4> a = frame(0), b = frame(1);
        if constexpr (Linearizes) {
            Vec<3, Double4> axis = twist_row(a, b);
            Double4 unused{};
            transpose(axis.x, axis.y, axis.z, unused);
            const Double4 axes[4] = {axis.x, axis.y, axis.z, unused};
            for (int i = 0; i < 4 && (i == 0 || four[i] != four[0]); ++i)
                four[i]->linearize_hinge(rows, of(i), axes[i]);
        } else {
            const Double4 raw = twist_between(a, b);
            for (int i = 0; i < 4 && (i == 0 || four[i] != four[0]); ++i) {
                CoordinateRows& own = *four[i];
                own.follow_twist(rows, of(i), raw[i]);
                own.set_hinge_values(rows, own.trial_angle_, own.trial_values_, &RowState::trial_value,
                                     own.first_force_row_);
            }
        }
    }

    // The sum of its rows' impulses in the last solve, if it has only one coordinate. N·s or N·m·s
    TUMBLE_INLINE double impulse(const Rows<N>& rows) const {
        double sum = 0;
        for (const Row& row : std::span(rows_, count_))
            sum += rows.groups[first_group_ + row.group].impulse[row.lane] * row.sign *
                   scale(rows, row.coordinate);
        return sum;
    }

    // The largest force that any of its drives can apply, among those where that is finite. Call after the
    // rows are linearised. N
    TUMBLE_INLINE double strongest_drive(const Rows<N>& rows) const {
        double strongest = 0;
        for (int i = first_force_row_; i < count_; ++i) {
            const int c = rows_[i].coordinate;
            const CoordinateSettings& s = block_->settings[c];
            if (rows_[i].feature == feature::passive) continue;
            const double spring = s.stiffness * abs(s.target - values_[c]) + s.damping * abs(s.target_speed) +
                                  abs(block_->forces[c]);
            const double force = rows_[i].feature == feature::spring  ? min(spring, s.spring_cap)
                                 : rows_[i].feature == feature::motor ? s.motor_cap
                                                                      : s.friction;
            if (force < no_cap) strongest = max(strongest, force / scale(rows, c));
        }
        return strongest;
    }

    // The armatures, as a mass of their rows. kg
    double rotor_mass(const Rows<N>& rows) const {
        double mass = 0;
        each_rotor([&](const Row& row, double armature) {
            mass += armature / (scale(rows, row.coordinate) * scale(rows, row.coordinate));
        });
        return mass;
    }

    // Twice the rotors' kinetic energy. J
    TUMBLE_INLINE double rotor_energy() const {
        double energy = 0;
        each_rotor([&](const Row& row, double armature) {
            energy += armature * rotor_speeds_[row.coordinate] * rotor_speeds_[row.coordinate];
        });
        return energy;
    }

    // What the passive damping dissipates. W
    TUMBLE_INLINE double damping_power() const {
        double power = 0;
        each_rotor([&](const Row& row, double) {
            const double speed = rotor_speeds_[row.coordinate];
            power += block_->settings[row.coordinate].passive_damping * speed * speed;
        });
        return power;
    }

    // Gives the rotors their coordinates' speeds. Call when a step begins, and once each solve is final.
    TUMBLE_INLINE void turn_rotors(const Rows<N>& rows, bool begins) {
        each_rotor([&](const Row& row, double) {
            const int c = row.coordinate;
            const double speed =
                rows.speeds(rows.groups[first_group_ + row.group])[row.lane] / scale(rows, c);
            rotor_speeds_[c] = begins ? speed - block_->loads[c].rotor_lag : speed;
        });
    }

    // Call when the bodies have taken their trial placements.
    TUMBLE_INLINE void follow_trial() {
        angle = trial_angle_;
        for (int c = 0; c < coordinate::count; ++c) values_[c] = trial_values_[c];
    }

    // Sets the speed errors, compliances and bounds of the rows that give forces.
    TUMBLE_INLINE void prepare(Rows<N>& rows, const Kick& kick) const {
        for (Index i = first_force_group_; i < end_group_; ++i)
            rows.groups[i].speed = rows.speeds(rows.groups[i]);
        for (int i = first_force_row_; i < count_; ++i) prepare_row(rows, rows_[i], kick);
        for (Index i = first_force_group_; i < end_group_; ++i) {
            RowGroup& group = rows.groups[i];
            group.impulse = clamp(rows.states[i].force * kick.span(), group.low, group.high);
            group.radius = lane_max(group.high);
        }
    }

    // Call once a solve is final.
    TUMBLE_INLINE void accept(const Rows<N>& rows, const Kick& kick) {
        for (int i = first_force_row_; i < count_; ++i) {
            const Row& row = rows_[i];
            if (row.feature != feature::spring || block_->settings[row.coordinate].stiffness == 0) continue;
            const double speed =
                rows.speeds(rows.groups[first_group_ + row.group])[row.lane] / scale(rows, row.coordinate);
            double& flywheel = flywheel_speeds_[row.coordinate];
            flywheel += (speed - flywheel) * flywheel_share(kick.span(), kick.h);
        }
    }

    void store(const Rows<N>& rows) const {
        for (int c = 0; c < coordinate::count; ++c)
            block_->loads[c] = {0, 0, 0, 0, float(flywheel_speeds_[c])};
        for (int i = 0; i < count_; ++i) {
            const Row& row = rows_[i];
            double force = rows.states[first_group_ + row.group].force[row.lane];
            // The two ends share a load, so a rounding error's pull at one would engage the other.
            if (row.feature == feature::hard_limits) force = max(force, 0.0);
            load_of(row) += float(force * row.sign * scale(rows, row.coordinate));
        }
    }

  private:
    struct Row {
        std::uint8_t coordinate, feature;
        std::int8_t sign;
        std::uint8_t group, lane;  // The group counts from `first_group_`.
    };

    // Metres of row for each unit of the coordinate.
    TUMBLE_INLINE static double scale(const Rows<N>& rows, int c) {
        return coordinate::is_angle(c) ? rows.radius : 1;
    }

    TUMBLE_INLINE void weigh(Rows<N>& rows) const {
        for (Index i = first_group_; i < end_group_; ++i) {
            const RowRole role = rows.states[i].role;
            if (role != RowRole::lock)
                rows.weigh(rows.groups[i],
                           role == RowRole::stop ? tuning::stop_penalty : tuning::drive_penalty);
        }
    }

    // Gives the trial twist its whole turns. A wheel can make more than half of one in a substep.
    TUMBLE_INLINE void follow_twist(const Rows<N>& rows, const DirectJoint<N>& of, double raw) {
        const Double4 turn = rows.trial_motion[of.b].turn - rows.trial_motion[of.a].turn;
        trial_angle_ = unwrapped(raw, angle + dot(twist_axis_, angular_from<N>(turn)));
    }

    TUMBLE_INLINE void set_hinge_values(Rows<N>& rows, double twist, double* values,
                                        Double4 RowState::* value, int count) const {
        const CoordinateSettings& s = block_->settings[coordinate::twist];
        values[coordinate::twist] = twist;
        for (const Row& row : std::span(rows_, count))
            (rows.states[first_group_ + row.group].*value)[row.lane] =
                (twist - (row.sign > 0 ? s.low : s.high)) * (row.sign * rows.radius);
    }

    // All its rows are the same but for their signs.
    TUMBLE_INLINE void linearize_hinge(Rows<N>& rows, const DirectJoint<N>& of, Double4 axis) {
        twist_axis_ = angular_from<N>(axis);
        set_hinge_values(rows, angle, values_, &RowState::value, count_);
        const Double4 on_b = rows.now[of.b].to_own(axis * rows.radius),
                      on_a = rows.now[of.a].to_own(axis * -rows.radius);
        for (const Row& row : std::span(rows_, count_)) {
            const RowGroup& group = rows.groups[first_group_ + row.group];
            Twist<N>* out = &rows.jacobians[group.first_jacobian + row.lane];
            out[0] = Twist<N>::of(Double4{}, row.sign > 0 ? on_b : -on_b);
            out[group.rows] = Twist<N>::of(Double4{}, row.sign > 0 ? on_a : -on_a);
        }
        weigh(rows);
    }

    // As `measure`, from the gear's own row (gear_rows.h).
    template <bool Linearizes>
    TUMBLE_INLINE void measure_gear(Rows<N>& rows, Index gear) {
        constexpr Double4 RowState::* value = Linearizes ? &RowState::value : &RowState::trial_value;
        const double q = (rows.states[gear].*value)[0] / rows.radius;
        std::ranges::fill(Linearizes ? values_ : trial_values_, q);
        const Twist<N>* own = &rows.jacobians[rows.groups[gear].first_jacobian];
        for (const Row& row : std::span(rows_, count_)) {
            const CoordinateSettings& s = block_->settings[row.coordinate];
            const RowGroup& group = rows.groups[first_group_ + row.group];
            const double times = row.sign * scale(rows, row.coordinate);
            (rows.states[first_group_ + row.group].*value)[row.lane] =
                (q - (row.sign > 0 ? s.low : s.high)) * times;
            for (int side = 0; Linearizes && side < group.sides; ++side)
                rows.jacobians[group.first_jacobian + side * group.rows + row.lane] =
                    own[side] * (times / rows.radius);
        }
        if (Linearizes) weigh(rows);
    }

    template <class Visit>
    TUMBLE_INLINE void each_rotor(const Visit& visit) const {
        for (int i = first_force_row_; has_passive_rows_ && i < count_; ++i) {
            if (rows_[i].feature == feature::passive)
                visit(rows_[i], block_->settings[rows_[i].coordinate].armature);
        }
    }

    TUMBLE_INLINE static bool bounces_at(const CoordinateSettings& s, double speed) {
        return s.bounciness > 0 && speed > s.bounce_speed;
    }

    float& load_of(const Row& row) const {
        CoordinateLoads& loads = block_->loads[row.coordinate];
        if (row.feature == feature::spring) return loads.spring;
        if (row.feature & (feature::motor | feature::governor)) return loads.motor;
        if (row.feature == feature::passive) return loads.passive;
        return row.feature == feature::friction ? loads.friction : loads.limit;
    }

    void list(int c, std::uint8_t features) {
        const CoordinateSettings& s = block_->settings[c];
        used_ |= (features != 0) << c;
        has_passive_rows_ |= (features & feature::passive) != 0;
        for (; features; features &= features - 1) {
            const std::uint8_t which = features & -features;
            const bool is_hard = which == feature::hard_limits;
            if (!is_hard || s.low > -no_limit) rows_[count_++] = {std::uint8_t(c), which, 1};
            if (is_hard && s.high < no_limit) rows_[count_++] = {std::uint8_t(c), which, -1};
        }
    }

    void add_group(Rows<N>& rows, const DirectJoint<N>& of, RowRole role, ImpulseSet set, int first,
                   int count) {
        const Index index = rows.add_group(role, set, of.a, of.b, count, of.is_gear ? 4 : 2);
        if (of.is_gear) {
            const RowGroup& gear = rows.groups[of.first_group];
            rows.groups[index].sides = gear.sides;
            std::copy_n(gear.bodies, gear.sides, rows.groups[index].bodies);
        }
        rows.groups[index].is_angular =
            !of.is_gear && std::all_of(rows_ + first, rows_ + first + count,
                                       [](const Row& row) { return coordinate::is_angle(row.coordinate); });
        RowState& state = rows.states[index];
        state.skin = tuning::limit_skin * min(rows.metre, rows.radius);
        state.allowed_overlap = 0;
        state.is_limit = role == RowRole::stop;
        for (int lane = 0; lane < count; ++lane) {
            Row& row = rows_[first + lane];
            row.group = std::uint8_t(index - first_group_);
            row.lane = std::uint8_t(lane);
            const double force = row.sign * load_of(row) / scale(rows, row.coordinate);
            state.force[lane] = role == RowRole::stop ? max(force, 0.0) : force;
            const CoordinateSettings& s = block_->settings[row.coordinate];
            if (!state.is_limit || !(s.bounciness > 0)) continue;
            const double threshold = max(s.bounce_speed * scale(rows, row.coordinate),
                                         tuning::least_limit_bounce * min(rows.metre, rows.radius));
            rows.bouncy_limits.grow() = {index, lane, min(double(s.bounciness), 1.0), threshold, 0};
        }
    }

    TUMBLE_INLINE JointPose<N> pose_of(const DirectJoint<N>& of, const Placement<N>& on_a,
                                       const Placement<N>& on_b) const {
        const Double4 arm_a = on_a.rotate(of.anchors[0]), arm_b = on_b.rotate(of.anchors[1]);
        return {linear_from<N>(arm_a),
                linear_from<N>(arm_b),
                linear_from<N>((on_b.center - on_a.center) + (arm_b - arm_a)),
                on_a.rotation * of.frames[0],
                on_b.rotation * of.frames[1],
                linear_from<N>(on_a.center + arm_a) - pulleys[0],
                linear_from<N>(on_b.center + arm_b) - pulleys[1],
                ratio,
                0,
                cone[0],
                cone[1]};
    }

    TUMBLE_INLINE void prepare_row(Rows<N>& rows, const Row& row, const Kick& kick) const {
        RowGroup& group = rows.groups[first_group_ + row.group];
        const int c = row.coordinate, r = row.lane;
        const CoordinateSettings& s = block_->settings[c];
        const double metres = scale(rows, c), q = values_[c];
        if (row.feature == feature::passive) return prepare_passive(group, row, metres, kick);
        if (row.feature == feature::governor) return prepare_governor(group, row, metres, rows.metre, kick);
        double cap = s.friction;
        if (row.feature == feature::motor) {
            double speed = s.motor_speed;
            // A bouncy limit is timed, and has to be met at full speed.
            if (kind->features[c] & feature::hard_limits && !bounces_at(s, abs(group.speed[r]) / metres)) {
                // The motor stops at a limit, but does not brake before the drift that reaches it.
                const double drift = max(kick.after, kick.h / tuning::most_strides);
                speed = clamp(speed, min(s.low - q, 0.0) / drift, max(s.high - q, 0.0) / drift);
            }
            group.speed[r] -= speed * metres;
            cap = s.motor_cap;
        } else if (row.feature != feature::friction) {
            prepare_spring(group, row, metres, kick);
            cap = row.feature == feature::spring ? s.spring_cap : infinity;
        }
        const double bound = min(cap / metres, most_force(group, r, rows.metre, kick)) * kick.span();
        const bool is_limit = row.feature == feature::soft_limits;
        group.high[r] = is_limit && q >= s.low ? 0 : bound;
        group.low[r] = is_limit && q <= s.high ? 0 : -bound;
        if (row.feature != feature::motor || s.free_spin == 0) return;
        if (s.motor_speed >= 0) group.low[r] = 0;
        if (s.motor_speed <= 0) group.high[r] = 0;
    }

    // Without a cap, a motor that met a wall would push ever harder, until the contact gave way. N
    TUMBLE_INLINE static double most_force(const RowGroup& group, int lane, double metre, const Kick& kick) {
        return tuning::drive_kick * metre / (kick.h * group.regularization[lane]);
    }

    // The spring's force at no speed, and without its cap.
    TUMBLE_INLINE double pull(int c) const {
        const CoordinateSettings& s = block_->settings[c];
        return s.stiffness * (s.target - values_[c]) + double(s.damping) * s.target_speed + block_->forces[c];
    }

    // It may cancel what the spring gives at the top speed, and then brake with the spring's cap.
    TUMBLE_INLINE void prepare_governor(RowGroup& group, const Row& row, double metres, double metre,
                                        const Kick& kick) const {
        const CoordinateSettings& s = block_->settings[row.coordinate];
        const int r = row.lane;
        const double force = pull(row.coordinate), way = force < 0 ? -1 : 1;
        const double cap = min(s.spring_cap / metres, most_force(group, r, metre, kick));
        const double speed = max(way * group.speed[r] / metres, double(s.max_speed));
        const double bound =
            (cap + clamp((abs(force) - s.damping * speed) / metres, -cap, cap)) * kick.span();
        group.speed[r] -= way * s.max_speed * metres;
        group.low[r] = way > 0 ? -bound : 0;
        group.high[r] = way > 0 ? 0 : bound;
    }

    // The spring force is explicit, from the present position, which conserves its energy. The impulse is
    // `kicked` − `drag` · dq/dt, in the coordinate's own units.
    TUMBLE_INLINE void prepare_spring(RowGroup& group, const Row& row, double metres,
                                      const Kick& kick) const {
        const CoordinateSettings& s = block_->settings[row.coordinate];
        const bool is_limit = row.feature == feature::soft_limits;
        const double q = values_[row.coordinate], span = kick.span();
        const double stiffness = is_limit ? s.limit_stiffness : s.stiffness;
        const double damping = is_limit ? s.limit_damping : s.damping;
        const double force = is_limit ? stiffness * (clamp(q, s.low, s.high) - q) : pull(row.coordinate);
        const double own_mass = metres * metres / group.inverse_mass[row.lane] + s.armature;
        const double safe_mass = tuning::explicit_share * own_mass;

        // The damper acts equally on the speeds before and after the kick (the trapezoidal rule), as far as
        // that cannot make it ring.
        const double earlier = min(damping * kick.before / 2, safe_mass);
        double drag = damping * span - earlier;
        double kicked = force * span - earlier * group.speed[row.lane] / metres;

        // The rest of the damping acts on a later speed. The spring looks equally far ahead, which preserves
        // the damping ratio.
        const double ahead = (damping * kick.before / 2 - earlier) * inverse_or_zero(damping);  // s
        drag += stiffness * ahead * span;
        if (!is_limit) kicked += stiffness * ahead * span * s.target_speed;

        // A soft limit can be hit at any speed, so its flywheel (flywheel.h) is held at rest.
        const double flywheel = max((stiffness * kick.h - damping) * kick.h - safe_mass, 0.0);
        const double coupling = is_limit ? flywheel : flywheel * flywheel_share(span, kick.h);
        if (!is_limit) kicked += coupling * flywheel_speeds_[row.coordinate];
        drag = max(drag + coupling, own_mass / tuning::softest_row);

        group.compliance[row.lane] = metres * metres / drag;
        group.speed[row.lane] -= kicked / drag * metres;
    }

    // That of a passive spring, with the joint force unless a drive has that.
    TUMBLE_INLINE double passive_force(int c, double stiffness) const {
        const CoordinateSettings& s = block_->settings[c];
        const double force = stiffness * (s.rest - values_[c]);
        if (kind->features[c] & feature::spring) return force;
        return force + clamp(block_->forces[c], -s.spring_cap, s.spring_cap);
    }

    // A ball's spring pulls back by the shortest turn, unless it has a rest for each coordinate.
    TUMBLE_INLINE void find_round_torque(const JointPose<N>& pose, const Jacobian<N>* jacobians) {
        if constexpr (N == 3) {
            if (!has_passive_rows_) return;
            const CoordinateSettings& s = block_->settings[coordinate::twist];
            const double each = s.rest == 0 ? 0 : s.passive_stiffness;
            Vec3 torque{};
            for (int c = coordinate::twist; c < coordinate::radial; ++c) {
                if (kind->has_round_passive(c)) torque += jacobians[c].angular_b * passive_force(c, each);
            }
            round_torque_ = inverse(pose.frame_b) * torque;
            if (s.passive_stiffness > each)
                round_torque_ -=
                    rotation_vector(inverse(pose.frame_a) * pose.frame_b) * double(s.passive_stiffness);
        }
    }

    // As `prepare_spring`. The rotor has a speed of its own, because the row turns between kicks: the bodies'
    // old velocities along the new row would give it a share of their centripetal acceleration.
    TUMBLE_INLINE void prepare_passive(RowGroup& group, const Row& row, double metres,
                                       const Kick& kick) const {
        const int c = row.coordinate, r = row.lane;
        const CoordinateSettings& s = block_->settings[c];
        const double span = kick.span(), damping = s.passive_damping;
        const double own_mass = metres * metres / group.inverse_mass[r] + s.armature;
        const double safe_mass = tuning::explicit_share * own_mass;
        const double force = kind->has_round_passive(c) ? round_torque_[c - coordinate::twist]
                                                        : passive_force(c, s.passive_stiffness);

        const double earlier = min(damping * kick.before / 2, safe_mass);
        const double flywheel = max((s.passive_stiffness * kick.h - damping) * span - safe_mass, 0.0);
        const double drag =
            max(s.armature + damping * span - earlier + flywheel, own_mass / tuning::softest_row);
        const double kicked = force * span + (s.armature - earlier) * rotor_speeds_[c];

        group.compliance[r] = metres * metres / drag;
        group.speed[r] -= kicked / drag * metres;
        group.low[r] = -infinity;
        group.high[r] = infinity;
        // The row has no bounds to find, so it needs no damping of its own, and one iteration solves it.
        group.regularization[r] = group.inverse_mass[r] / tuning::largest_penalty;
    }

    JointBlock* block_;
    Index first_group_, first_force_group_, end_group_;
    int count_, first_force_row_;
    std::uint8_t used_;  // A bit for each coordinate that has a row.
    bool counts_turns_, has_passive_rows_;
    Row rows_[7 * coordinate::count];  // Two hard limits, and one for each other feature.

    Angular<N> twist_axis_;
    Vec3 round_torque_;  // About the axes of b's frame. N·m
    double trial_angle_;
    double values_[coordinate::count], trial_values_[coordinate::count];
    double flywheel_speeds_[coordinate::count], rotor_speeds_[coordinate::count];
};

}  // namespace tumble
