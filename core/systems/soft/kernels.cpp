// The elements' forces and the vertices' motion. This file is compiled once for each instruction set, so
// apart from its table nothing here may have external linkage.
//
// Each element turns its strain into a stress S, of which `viscous` makes a standard linear solid. The forces
// are added lane by lane, so each vertex gets them in the order of the elements whatever the width.
#include "systems/soft/kernels.h"

#include "base/rotation.h"
#include "systems/soft/tuning.h"

namespace tumble::soft {
namespace {

using F = float __attribute__((vector_size(4 * TUMBLE_LANES)));
using V = Vec<3, F>;
constexpr Index lanes = TUMBLE_LANES;

struct Padded {
    V v;
    F w;
};

TUMBLE_INLINE F load(const void* from) {
    F value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

TUMBLE_INLINE void store(void* to, F value) { __builtin_memcpy(to, &value, sizeof value); }

TUMBLE_INLINE F one() { return splat<F>(1); }

// As many elements of a bundle as there are lanes.
template <ElementKind kind>
struct Elements {
    static constexpr ElementLayout layout = layout_of(kind);
    const ElementPass& pass;
    const Index bundle, lane;
    // From the first corner to each other one. `apply` replaces them by the energy's gradients for those
    // corners.
    V* const sides;

    TUMBLE_INLINE const Index* offsets(Index k) const {
        return pass.corners[bundle * layout.corners + k].at + lane;
    }
    TUMBLE_INLINE F constant(Index k) const {
        return load(pass.constants[bundle * layout.constants + k].at + lane);
    }
    TUMBLE_INLINE float* memory(Index k) const { return pass.memory[bundle * layout.memory + k].at + lane; }

    TUMBLE_INLINE void gather_sides() const {
        const auto position = [&](Index k) {
            const Index* at = offsets(k);
            const char* table = reinterpret_cast<const char*>(pass.position);
            return gather<F, Padded>([=](int i) { return table + at[i]; }).v;
        };
        const V first = position(0);
#pragma GCC unroll 3
        for (Index k = 1; k < layout.corners; ++k) sides[k - 1] = position(k) - first;
    }

    TUMBLE_INLINE F stiffness() const { return constant(0) * (one() - load(memory(0))) * pass.stiffness; }

    // A spring in parallel with a Maxwell element, whose dashpot lags behind S: the total is S + κ (S − lag).
    // Unlike a dashpot alone, that damps slow motion well and stays stable. The `k`th stress has two rows of
    // memory.
    TUMBLE_INLINE F viscous(F stress, Index k) const {
        const F tiny =
            splat<F>(1e-12);  // Adding it and taking it away keeps a decaying stress from being subnormal.
        const F excess = ((stress - load(memory(1 + 2 * k))) * pass.retained + tiny) - tiny;
        const F change = stress - load(memory(2 + 2 * k));
        store(memory(1 + 2 * k), stress - excess);
        store(memory(2 + 2 * k), stress);
        return stress + excess * pass.maxwell + change * pass.damping;
    }

    TUMBLE_INLINE void apply(const V (&gradients)[layout.corners - 1]) const {
#pragma GCC unroll 3
        for (Index k = 0; k + 1 < layout.corners; ++k) sides[k] = gradients[k];
    }

    // The first corner gets the reaction.
    TUMBLE_INLINE void scatter_forces() const {
        Float4 rows[layout.corners][lanes];
        F sum[4] = {};
#pragma GCC unroll 3
        for (Index k = 1; k < layout.corners; ++k) {
            F at[4] = {sides[k - 1].x, sides[k - 1].y, sides[k - 1].z, F{}};
            transpose(at[0], at[1], at[2], at[3]);
#pragma GCC unroll 4
            for (Index i = 0; i < 4; ++i) {
                store(rows[k] + i * lanes / 4, at[i]);
                sum[i] = k == 1 ? -at[i] : sum[i] - at[i];
            }
        }
#pragma GCC unroll 4
        for (Index i = 0; i < 4; ++i) store(rows[0] + i * lanes / 4, sum[i]);
        asm("" : "+m"(rows));  // Reloading the rows is quicker than taking them out of registers.
        char* table = reinterpret_cast<char*>(pass.force);
        const Index* at = offsets(0);
#pragma GCC unroll 16
        for (Index i = 0; i < lanes; ++i) {
#pragma GCC unroll 4
            for (Index k = 0; k < layout.corners; ++k)
                *reinterpret_cast<Float4*>(table + at[k * bundle_size + i]) -=
                    rows[k][i % 4 * (lanes / 4) + i / 4];
        }
    }
};

// Constants: weight, 1 / length. The force is EA times the strain.
TUMBLE_INLINE void add_forces(const Elements<ElementKind::segment>& e) {
    const V along = e.sides[0];
    const F size = length(along), strain = size * e.constant(1) - one();
    const F stress = select(strain > F{}, strain, strain * e.pass.compression);
    const F force = e.viscous(stress, 0) * e.stiffness() * inverse_or_zero(size);
    // A taut rope's sideways vibration hardly strains it, and would ring for ever. So its tension leads a
    // little.
    V change;
    for (int k = 0; k < 3; ++k) {
        change[k] = along[k] - load(e.memory(3 + k));
        store(e.memory(3 + k), along[k]);
    }
    const Float4 turn = e.pass.turn;
    change -= cross(V{turn[0] - F{}, turn[1] - F{}, turn[2] - F{}}, along);
    e.apply({along * force + change * (max(force, F{}) * e.pass.damping)});
}

// A rope's bending at its corner 0. Constants: weight, 1 / length of each side, the imperfection. The energy
// is EI |t₁ − t₀|² / (2 l), with the sides divided by their rest lengths, so that its stiffness is constant.
TUMBLE_INLINE void add_forces(const Elements<ElementKind::kink>& e) {
    const V bend = e.sides[0] * e.constant(1) + e.sides[1] * e.constant(2) +
                   V{e.constant(3), e.constant(4), e.constant(5)};
    const F size = length(bend);
    const F factor =
        clamp(e.viscous(size, 0) * inverse_or_zero(size), F{}, splat<F>(2 + tuning::bend_damping));
    const V moment = bend * (factor * e.stiffness());
    e.apply({moment * e.constant(1), moment * e.constant(2)});
}

// A membrane. At rest its sides are (a, 0) and (b, c). Constants: weight, 1 / a, b, 1 / c.
//
// The second Piola stress along a principal stretch σ is (σ² − 1) / (1.5 σ² + 0.5) in tension. That is
// Hooke's law to 3% at a strain of a half, needs no root, and never stiffens.
TUMBLE_INLINE void add_forces(const Elements<ElementKind::triangle>& e) {
    const V u = e.sides[0] * e.constant(1);
    const V v = (e.sides[1] - u * e.constant(2)) * e.constant(3);
    const F uu = dot(u, u), vv = dot(v, v), uv = dot(u, v);
    const F mean = (uu + vv) * 0.5f, half = (uu - vv) * 0.5f, spread = sqrt(half * half + uv * uv);
    const F most = mean + spread, least = mean - spread;
    const F over_most = most * 1.5f + 0.5f, over_least = abs(least) * 1.5f + 0.5f;
    const F both = over_most * over_least, width = max(spread, splat<F>(1e-12));
    const F inverse = one() / (both * width), shared = inverse * width,
            slack = splat<F>(0.5) * e.pass.compression;
    const F high = (most - one()) * select(most > one(), over_least * shared, slack);
    const F low = (least - one()) * select(least > one(), over_most * shared, slack);
    const F middle = (high + low) * 0.5f, slope = (high - low) * 0.5f * (inverse * both);
    const F k = e.stiffness();
    const F s_uu = e.viscous(middle + slope * half, 0) * k, s_vv = e.viscous(middle - slope * half, 1) * k;
    const F s_uv = e.viscous(slope * uv, 2) * k;
    const V second = (u * s_uv + v * s_vv) * e.constant(3);
    e.apply({(u * s_uu + v * s_uv - second * e.constant(2)) * e.constant(1), second});
}

// Cloth's bending about the edge from corner 0 to 1 (Grinspun's discrete shells). Constants: weight, the rest
// angle, and the most that the squared gradient may be. Past that the triangles are crumpled, and would be
// too stiff.
TUMBLE_INLINE void add_forces(const Elements<ElementKind::hinge>& e) {
    const V edge = e.sides[0], left = e.sides[1], right = e.sides[2];
    const V a = cross(edge, left), b = cross(right, edge);
    const F size = length(edge), per_size = inverse_or_zero(size), tiny = splat<F>(1e-30);
    const F angle = atan2(dot(cross(b, a), edge) * per_size, dot(a, b)) - e.constant(1);
    // Where the cloth folds through itself the angle jumps by a turn, which is no motion to be damped.
    const F jump = angle - load(e.memory(2));
    const auto has_jumped = abs(jump) > splat<F>(pi);
    store(e.memory(1), select(has_jumped, angle, load(e.memory(1))));
    store(e.memory(2), select(has_jumped, angle, load(e.memory(2))));
    const V on_left = a * (size / max(dot(a, a), tiny)), on_right = b * (size / max(dot(b, b), tiny));
    const V on_end = -(on_left * dot(left, edge) + on_right * dot(right, edge)) * (per_size * per_size);
    const F steepness = length_squared(on_left) + length_squared(on_right) + length_squared(on_end) +
                        length_squared(on_left + on_right + on_end);
    const F moment = e.viscous(angle, 0) * e.stiffness() * e.constant(2) / max(steepness, e.constant(2));
    e.apply({on_end * moment, on_left * moment, on_right * moment});
}

// Cells are corotated: with F = R S, the stress is R (2 μ (S − I) + λ tr(S − I) I). That is Hooke's law at
// any strain, never stiffens, and turns an inverted cell back. Constants: weight, and the shape functions'
// gradients.
TUMBLE_INLINE void add_forces(const Elements<ElementKind::triangle_cell>& e) {
    const V a = e.sides[0], b = e.sides[1];
    const V u = a * e.constant(1) + b * e.constant(3), v = a * e.constant(2) + b * e.constant(4);
    const V x = unit(V{u.x + v.y, u.y - v.x, F{}}), y{-x.y, x.x, F{}};
    const F xx = e.viscous(dot(x, u) - one(), 0), yy = e.viscous(dot(y, v) - one(), 1);
    const F xy = e.viscous(dot(x, v), 2), swelling = (xx + yy) * e.pass.compression, k = e.stiffness();
    // A lagging stress is not along the strain, and would turn the cell. A skew part cancels that.
    const F skew = (dot(x, v) * (yy - xx) + (dot(x, u) - dot(y, v)) * xy) / max(dot(x, u) + dot(y, v), one());
    const V p = (x * (xx + swelling) + y * (xy - skew)) * k, q = (x * (xy + skew) + y * (yy + swelling)) * k;
    e.apply({p * e.constant(1) + q * e.constant(2), p * e.constant(3) + q * e.constant(4)});
}

TUMBLE_INLINE void add_forces(const Elements<ElementKind::tetrahedron>& e) {
    const V* sides = e.sides;
    V f[3];
#pragma GCC unroll 3
    for (Index j = 0; j < 3; ++j)
        f[j] = sides[0] * e.constant(1 + j) + sides[1] * e.constant(4 + j) + sides[2] * e.constant(7 + j);

    // R changes little in a substep, so one step of Newton's method from the last one keeps up with it.
    const auto row = [&](Index k) { return e.memory(rotation_row + k); };
    Rotation<3, F> q{{load(row(0)), load(row(1)), load(row(2))}, load(row(3))};
    const Frame<3, F> old = frame_of(q);
    const F trace = dot(old.axis[0], f[0]) + dot(old.axis[1], f[1]) + dot(old.axis[2], f[2]);
    const V torque = cross(old.axis[0], f[0]) + cross(old.axis[1], f[1]) + cross(old.axis[2], f[2]);
    q = unit(Rotation<3, F>{torque, max(abs(trace), one()) * (4.0f / 3)} * q);
    store(row(0), q.v.x);
    store(row(1), q.v.y);
    store(row(2), q.v.z);
    store(row(3), q.w);

    const Frame<3, F> r = frame_of(q);
    const V x = r.unrotate(f[0]), y = r.unrotate(f[1]), z = r.unrotate(f[2]);
    const V diagonal{e.viscous(x.x - one(), 0), e.viscous(y.y - one(), 1), e.viscous(z.z - one(), 2)};
    const V off{e.viscous((y.z + z.y) * 0.5f, 3), e.viscous((x.z + z.x) * 0.5f, 4),
                e.viscous((x.y + y.x) * 0.5f, 5)};
    const F swelling = (diagonal.x + diagonal.y + diagonal.z) * e.pass.compression;
    const Symmetric3<F> stress = Symmetric3<F>{diagonal + filled<3>(swelling), off} * e.stiffness();
    // As in 2D, a skew part cancels the stress's torque.
    const V moment = cross(x, V{stress.diagonal.x, stress.off.z, stress.off.y}) +
                     cross(y, V{stress.off.z, stress.diagonal.y, stress.off.x}) +
                     cross(z, V{stress.off.y, stress.off.x, stress.diagonal.z});
    const V skew = moment * (splat<F>(-1.5) / max(x.x + y.y + z.z, splat<F>(1.5)));
    const auto gradient = [&](Index k) {
        const V g{e.constant(k), e.constant(k + 1), e.constant(k + 2)};
        return r.rotate(stress * g + cross(skew, g));
    };
    e.apply({gradient(1), gradient(4), gradient(7)});
}

// One element's work is a chain too long for the processor to overlap with the next. So each stage takes a
// run of them.
template <ElementKind kind>
TUMBLE_FLATTEN void elements(const ElementPass& pass, Index begin, Index end) {
    constexpr Index run = 8;
    const ElementPass own = pass;
    V sides[run * bundle_size / lanes][layout_of(kind).corners - 1];
    for (Index first = begin; first < end; first += run) {
        const auto each = [&](const auto& stage) {
            for (Index i = 0; i < min(run, end - first) * bundle_size; i += lanes)
                stage(Elements<kind>{own, first + i / bundle_size, i % bundle_size, sides[i / lanes]});
        };
        each([](const Elements<kind>& e) { e.gather_sides(); });
        each([](const Elements<kind>& e) { add_forces(e); });
        each([](const Elements<kind>& e) { e.scatter_forces(); });
    }
}

TUMBLE_FLATTEN void accelerate(const VertexPass& pass, Index begin, Index end) {
    const VertexPass p = pass;
    for (Index bundle = begin; bundle < end; ++bundle) {
        const bool has_plane = p.has_plane[bundle];
        for (Index i = bundle * bundle_size; i < (bundle + 1) * bundle_size; i += lanes / 4) {
            F force = load(p.force + i) + load(p.held + i);
            if (has_plane) force += load(p.support + i);
            store(p.velocity + i, load(p.velocity + i) + force * load(p.inverse_mass + i) * p.h);
            store(p.force + i, F{});
        }
    }
}

// One point against one plane with Coulomb friction has an exact solution. The last substep's force, which
// `accelerate` applied for the sake of the other contacts, is taken back first.
TUMBLE_INLINE void meet_planes(const VertexPass& p, float slop, Index first) {
    // The order of the lanes does not matter, so whole vectors are transposed.
    const auto read = [&](const Float4* table) {
        const Float4* at = table + first;
        Padded row{{load(at), load(at + lanes / 4), load(at + lanes / 2)}, load(at + 3 * lanes / 4)};
        transpose(row.v.x, row.v.y, row.v.z, row.w);
        return row;
    };
    const auto write = [&](Float4* table, const V& value) {
        F at[4] = {value.x, value.y, value.z, F{}};
        transpose(at[0], at[1], at[2], at[3]);
        __builtin_memcpy(table + first, at, sizeof at);
    };
    const Padded plane = read(p.plane), grip = read(p.grip);
    const V moved = read(p.moved).v, velocity = read(p.velocity).v;
    const V free = velocity - read(p.support).v * (grip.v.z * p.h);
    const F gap = plane.w + dot(plane.v, moved);
    const V change = plane_response(plane.v, gap, free, grip.v.x, grip.v.y, p.h);
    const auto has_plane = grip.w > F{};
    write(p.velocity, select(has_plane, free + change, velocity));
    // A vertex in an overlap keeps a trace of a force, by which the next search knows its side.
    const V trace = plane.v * select(gap < F{}, grip.w * 1e-6f, F{});
    write(p.support, select(has_plane, change * (grip.w * (1 / p.h)) + trace, V{}));
    const F push = min((-gap - slop) * float(tuning::push_share), p.push - F{});
    if (bits(push > F{})) write(p.moved, select(push > F{}, moved + plane.v * push, moved));
}

TUMBLE_FLATTEN void move(const VertexPass& pass, float slop, Index begin, Index end) {
    const VertexPass p = pass;
    for (Index bundle = begin; bundle < end; ++bundle) {
        const Index first = bundle * bundle_size;
        for (Index i = first; p.has_plane[bundle] && i < first + bundle_size; i += lanes)
            meet_planes(p, slop, i);
        for (Index i = first; i < first + bundle_size; i += lanes / 4) {
            const F moved = load(p.moved + i) + load(p.velocity + i) * p.h;
            store(p.moved + i, moved);
            store(p.position + i, load(p.start + i) + moved);
        }
    }
}

TUMBLE_FLATTEN float deviation(const VertexPass& p, float elapsed, float ahead, Index begin, Index end) {
    F most{};
    for (Index i = begin * bundle_size; i < end * bundle_size; i += lanes / 4) {
        const F expected = load(p.expected + i) + load(p.expected_velocity + i) * (elapsed + ahead);
        most = max(abs(load(p.moved + i) + load(p.velocity + i) * ahead - expected), most);
    }
    float result = 0;
    for (Index lane = 0; lane < lanes; ++lane) result = max(most[lane], result);
    return result;
}

}  // namespace

const Kernels TUMBLE_TABLE(soft) = {
    {elements<ElementKind::segment>, elements<ElementKind::kink>, elements<ElementKind::triangle>,
     elements<ElementKind::hinge>, elements<ElementKind::triangle_cell>, elements<ElementKind::tetrahedron>},
    accelerate,
    move,
    deviation};

}  // namespace tumble::soft
