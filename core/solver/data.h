// What the world hands to the solver: plain rows of floats.
//
// Each row is a template over the number type. With `float` it is one body's or one constraint's
// record in memory; with a vector type it is that record for several lanes, made by transposing
// four floats at a time. Rows are therefore padded to multiples of four.
#pragma once

#include "base/tuning.h"
#include "state/manifold.h"

namespace tumble {

// A velocity; also an acceleration, or the displacement since the step began.
template <int N, class F = float>
struct Motion;

template <class F>
struct Motion<3, F> {
    Vec<3, F> linear;
    F unused0;
    Vec<3, F> angular;
    F unused1;
};

template <class F>
struct Motion<2, F> {
    Vec<2, F> linear;
    F angular, unused;
};

template <int N>
TUMBLE_INLINE Motion<N> operator+(Motion<N> a, const Motion<N>& b) {
    a.linear += b.linear;
    a.angular += b.angular;
    return a;
}

template <int N>
TUMBLE_INLINE Motion<N> operator-(Motion<N> a, const Motion<N>& b) {
    a.linear -= b.linear;
    a.angular -= b.angular;
    return a;
}

template <int N, class F = float>
struct InverseMass {
    Vec<N, F> linear;       // By world axis: zero along a frozen one.
    Inertia<N, F> angular;  // In world axes, fixed for the step.
    F slenderness;          // The body's spin radius over its inner radius.
    [[no_unique_address]] std::conditional_t<N == 3, Vec<2, F>, std::false_type> unused;
};

// The rotation since the step began.
template <int N, class F = float>
struct Turn;

template <class F>
struct Turn<3, F> {
    Rotation<3, F> rotation;
};

template <class F>
struct Turn<2, F> {
    Rotation<2, F> rotation;
    F unused[2];
};

// What makes a spinning body wobble. Only 3D has it.
template <class F = float>
struct Gyroscope {
    Rotation<3, F> axes;  // Principal axes in the world, when the step began.
    Vec<3, F> moments;    // Principal moments, as shares of the largest.
    F active;             // 1, or 0 where there is no wobble.
};

// The mean distance of a patch's load from its centre, as a share of its points'.
TUMBLE_INLINE float twist_arm_share(std::uint32_t of_kind) {
    if (of_kind & kind::disc) return tuning::disc_twist_arm;
    return (of_kind & kind::points) == 1 ? tuning::line_twist_arm : tuning::square_twist_arm;
}

// Under even pressure, a patch that both slides and twists favours the faster of the two more than an
// ellipsoid does. Friction opposes (slide, κ ρ ω), with κ fitted to the exact law of a disc (Contensou,
// 1963). This gives the three rows' factors, scaled so that none is over 1, from the squares of the two
// speeds.
template <class F>
TUMBLE_INLINE Vec<3, F> slip_weights(F slide, F twist) {
    const F per_sum = inverse_or_zero(slide + twist), x = twist * per_sum, y = slide * per_sum;
    const F share = x * x * inverse_or_zero(x * x + y * y * tuning::twist_crossover);
    const F kappa =
        tuning::slow_twist_weight + share * (tuning::fast_twist_weight - tuning::slow_twist_weight);
    const F of_slide = 1.0f / max(kappa, splat<F>(1));
    return {of_slide, of_slide, kappa * of_slide};
}

// How deep a manifold may sink on the sweeps, however large its heap. m
template <int N>
float overload_depth(const Manifold<N>& m) { return float(tuning::overload_share) * m.extras.size; }

// Whether b is being pressed through something static.
template <int N>
bool is_pressed(const Manifold<N>& m) {
    float least = 0;
    for (int i = 0; i < m.count() && m.kind & kind::one_body; ++i) least = min(least, m.points[i].separation);
    return least < -float(tuning::pressed_share) * m.extras.size;
}

template <int N>
bool is_closed(const Manifold<N>& m) {
    for (int i = 0; i < m.count(); ++i) {
        if (m.force[i] > 0 || m.points[i].separation < float(tuning::met_gap) * m.head.slop) return true;
    }
    return false;
}

struct Substep {
    float per_dt;  // 1/s
    float metre;
    float h, per_h;           // s, 1/s
    float contact_frequency;  // Between dynamic bodies of ordinary size. rad/s
    float push_out_speed;     // The fastest that overlap is undone. m/s
    float bounce_speed;       // Below this, nothing bounces. m/s
    // How far this step's forces replace those that start the next. After a step much shorter than
    // its neighbours they are mostly noise over a tiny time.
    float warm_start_blend;

    template <class T>
    TUMBLE_INLINE void remember(T& force, const T& latest) const {
        force = warm_start_blend < 1 ? force + (latest - force) * warm_start_blend : latest;
    }
};

// A swept contact is a damped spring of frequency ω and damping ratio ζ, integrated implicitly (Catto,
// "Soft Constraints", 2011). With m its effective mass, C its separation and u its speed,
//
//     λ ← mass_scale · (λ − m (u + rate · C)).
template <class F>
struct Softness {
    F rate;        // ω / (2ζ + hω): how fast an overlap is taken out. 1/s
    F mass_scale;  // hω (2ζ + hω) / (1 + hω (2ζ + hω))
    F compliance;  // 1 / ω²: a steady force sinks it by this times force / m. s²
};

// ω depends on the bodies' size and never on their load: a loaded spring that stiffens gains energy. Small
// bodies have ω² ∝ 1 / size, so that they sink by the same share of their size as ordinary ones.
template <class F>
TUMBLE_INLINE Softness<F> contact_softness(F slop, bool is_static, const Substep& substep) {
    const F smallness = clamp(sqrt(float(tuning::slop * substep.metre) / slop), splat<F>(1),
                              splat<F>(tuning::stiffest_small_contact));
    const F omega =
        smallness * (substep.contact_frequency * float(is_static ? tuning::static_contact_stiffening : 1));
    const F damping =
        omega * substep.h + float(2 * (is_static ? tuning::static_contact_damping : tuning::contact_damping));
    const F give = 1.0f / (1.0f + omega * substep.h * damping);
    return {omega / damping, 1.0f - give, 1.0f / (omega * omega)};
}

// Slower than a few substeps of falling, an approach is just resting. `acceleration` is along the normal.
template <class F, class T>
TUMBLE_INLINE F resting_speed(F acceleration, T h, T metre) {
    return abs(acceleration) * (T(tuning::resting_substeps) * h) + T(tuning::resting_speed) * metre;
}

// The awake bodies, by slot.
template <int N>
struct BodyRows {
    Motion<N>* velocity;
    Motion<N>* unconstrained;  // The velocity before this substep's constraints acted.
    Motion<N>* acceleration;
    Motion<N>* second_half;  // Of the substep's change in velocity, which comes after the move.
    Motion<N>* displacement;
    Motion<N>* last_round;  // What the constraints had added to the velocity in a firm heap's last round.
    InverseMass<N>* inverse_mass;
    Turn<N>* turn;
    Gyroscope<>* gyroscope;
};

// One constraint, and the slots of its bodies.
struct ConstraintRef {
    Index id, a, b;
};

// Constraints of one kind and colour that are solved together.
struct WideConstraint {
    const ConstraintRef* lanes;
    void* rows;
    std::uint32_t kind;
    std::uint32_t count;

    // Spare lanes repeat the last constraint: they compute and write the very same values.
    TUMBLE_INLINE const ConstraintRef& lane(Index i) const { return lanes[min(i, count - 1)]; }
};

// How deep a contact's load had pressed it in when the step began, and how deep now. In slops.
struct Sinking {
    float before, after;
    float turning =
        0;  // How far turning took its points from their straight paths, in slops of a small body.
    bool slips_on_belt = false;
};

// The blows that a body has taken from others in the step. The sweeps take those of a substep in the order of
// their lists, and know when its first bounce comes but not its next.
struct ImpactTally {
    std::int16_t last = -1;  // The substep.
    bool are_simultaneous = false, has_bounce = false;

    TUMBLE_INLINE void add(int substep, bool is_bounce) {
        are_simultaneous |= is_bounce ? last >= 0 : last == substep;
        has_bounce |= is_bounce;
        last = std::int16_t(substep);
    }
};

// How a manifold's normal and points follow its bodies (relinearize.h).
template <class F = float>
struct Curvature {
    F radius_a, radius_b;  // Of each surface at the points: zero for a face or a corner. m
    F form;                // A `ContactForm`.
    F is_followed;         // 1, or 0 if its rows stay as they are.
    Vec<3, F> lead;        // How far b was from where its points were found, as the step began. m
    F unused;
};

enum class ContactForm : std::uint8_t { face_on_a, face_on_b, both_round, ball_on_face };

enum class Pass {
    prepare,
    warm_start,
    note_bounces,
    bounce,
    update_separations,
    relinearize,
    biased_solve,
    relax,
    converge,
    firm_biased_solve,
    forget_impact,
    assess,
    store
};

template <int N>
struct Solve {
    BodyRows<N> bodies;
    Manifold<N>* manifolds;
    Sinking* sinkings;  // By lane from `first_lane`, for the pass that assesses.
    const ConstraintRef* first_lane;
    const std::uint8_t* is_rejected;  // By slot, or null: its island's results are to be thrown away.
    Substep substep;
    ImpactTally* impacts = nullptr;                   // By slot, if the result is to be checked.
    const Curvature<>* curvatures = nullptr;  // By manifold, if the rows are made anew in each substep.
    int substeps_taken = 0;
    bool has_moved = false;  // In the present substep.
    float momentum = 0;      // Of a firm heap's present round.

    TUMBLE_INLINE Manifold<N>& manifold(const WideConstraint& constraint, Index lane) const {
        return manifolds[constraint.lane(lane).id];
    }
};

}  // namespace tumble
