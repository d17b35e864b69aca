#include "systems/soft/material.h"

#include "base/instantiate.h"
#include "systems/soft/geometry.h"
#include "systems/soft/tuning.h"

namespace tumble {
namespace soft {
namespace {

// `ElementPass::stiffness` and `compression`.
template <int N>
std::pair<double, double> moduli_of(const SoftBody<N>& body) {
    const double ratio = body.poisson_ratio, spacing = body.mesh->spacing;
    // A 2D solid is in plane stress, so that a bar has the given Young's modulus.
    if (body.mesh->kind == Kind::solid) return {body.stretch / (1 + ratio), ratio / (1 - (N - 1) * ratio)};
    // An element carries compression as far as its bending would: 12 EI / l² is a strut's stiffness across.
    return {body.stretch,
            clamp(12 * body.bend / (body.stretch * spacing * spacing), tuning::least_compression, 1)};
}

// The leapfrog method is stable while ω² h² (1 + κ + 2 β) < 4, with the viscous branch κ and the damping β.
// These are the inverse squares of such times. Held forces lag, so they get half of that limit.
template <int N>
std::pair<double, double> squared_rates(const SoftBody<N>& body) {
    const Mesh& mesh = *body.mesh;
    const auto [stiffness, compression] = moduli_of(body);
    const double swelling = mesh.kind == Kind::solid ? compression * mesh.stretching.swelling_frequency : 0;
    const double branches = body.damping > 0 ? 2 : 1;
    return {stiffness * (mesh.stretching.frequency + swelling) / body.mass *
                (branches + 2 * tuning::stretch_damping) / (4 * tuning::stability),
            body.bend * mesh.bending.frequency / body.mass * (branches + 2 * tuning::bend_damping) / 2};
}

// The rotation nearest to a tetrahedron's deformation, roughly, by Shepperd's method.
Quat rough_rotation(const Vec3 (&columns)[3]) {
    const Vec3 x = unit(columns[0]), y = unit(columns[1]), z = unit(columns[2]);
    const Quat choices[] = {{{y.z - z.y, z.x - x.z, x.y - y.x}, 1 + x.x + y.y + z.z},
                            {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x}, y.z - z.y},
                            {{x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y}, z.x - x.z},
                            {{x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z}, x.y - y.x}};
    return unit(std::ranges::max(choices, {}, [](const Quat& q) { return norm_squared(q); }));
}

void guess_rotations(const ElementSet& set, const Float4* position, std::vector<Bundled<float>>& memory) {
    constexpr ElementLayout layout = layout_of(ElementKind::tetrahedron);
    for (Index slot = 0; slot < set.owners.size(); ++slot) {
        const Index bundle = slot / bundle_size, lane = slot % bundle_size;
        const auto corner = [&](Index k) {
            return position[set.corners[bundle * layout.corners + k].at[lane] / sizeof(Float4)];
        };
        Vec3 columns[3] = {};
        for (Index k = 0; k < 9; ++k) {
            columns[k % 3] += unpacked<3, double>(corner(1 + k / 3) - corner(0)) *
                              double(set.constants[bundle * layout.constants + 1 + k].at[lane]);
        }
        const Quat q = rough_rotation(columns);
        for (int k = 0; k < 4; ++k)
            memory[bundle * layout.memory + rotation_row + k].at[lane] = float(k < 3 ? q.v[k] : q.w);
    }
}

}  // namespace

Float4 mean_spin(const Mesh& mesh, const Float4* position, const Float4* velocity) {
    Symmetric3<double> inertia{};
    Vec3 momentum{};
    for (Index i = 0; i < mesh.element_count(); ++i) {
        const Index from = mesh.element(i)[0], to = mesh.element(i)[1];
        const Vec3 along = unpacked<3, double>(position[to] - position[from]);
        inertia = inertia + point_inertia(along);
        momentum += cross(along, unpacked<3, double>(velocity[to] - velocity[from]));
    }
    // A straight rope has no inertia about itself.
    inertia.diagonal += filled<3>(1e-4 * mesh.spacing * mesh.measure);
    const auto rows =
        shape_gradients(inertia * Vec3{1, 0, 0}, inertia * Vec3{0, 1, 0}, inertia * Vec3{0, 0, 1});
    return packed(Vec3{dot(rows[0], momentum), dot(rows[1], momentum), dot(rows[2], momentum)});
}

template <int N>
Passes passes_of(SoftBody<N>& body, double h, double hold) {
    const auto [stretching, bending] = squared_rates(body);
    const auto [stiffness, compression] = moduli_of(body);
    if (body.mesh->kind == Kind::rope) hold = h;
    // The damping is that of its own substep, so that stiffer neighbours do not change it.
    const double own_substeps = max(rates_of(body).substep / h, 1.0);
    const double bend_share = min(inverse_or_zero(bending * hold * hold), 1.0);
    const double stretch_share =
        min(max(1 - bend_share * bending * h * h / 2, 0.5) / (stretching * h * h), 1.0);
    const auto pass = [&](const ElementSet& set, std::vector<Bundled<float>>& memory, double k, double time,
                          double damping) {
        return ElementPass{.corners = set.corners.data(),
                           .constants = set.constants.data(),
                           .memory = memory.data(),
                           .stiffness = float(k),
                           .compression = float(compression),
                           .maxwell = float(body.damping > 0),
                           .retained = float(body.damping / (body.damping + time)),
                           .damping = float(damping)};
    };
    return {
        pass(body.mesh->stretching, body.stretching_memory, stiffness * stretch_share, h,
             tuning::stretch_damping * own_substeps),
        pass(body.mesh->bending, body.bending_memory, body.bend * bend_share, hold, tuning::bend_damping)};
}

template <int N>
void prime(SoftBody<N>& body, const Kernels& kernels, const Float4* position, Float4* scratch) {
    const auto fill = [&](const ElementSet& set, std::vector<Bundled<float>>& memory) {
        memory.assign(set.bundles() * layout_of(set.kind).memory, {});
        const bool turns = set.kind == ElementKind::tetrahedron;
        if (turns) guess_rotations(set, position, memory);
        const ElementPass pass{position,      scratch, set.corners.data(),           set.constants.data(),
                               memory.data(), 0,       float(moduli_of(body).second)};
        for (int round = 0; round < (turns ? 8 : 1); ++round)
            kernels.elements[int(set.kind)](pass, 0, set.bundles());
    };
    fill(body.mesh->stretching, body.stretching_memory);
    fill(body.mesh->bending, body.bending_memory);
    std::fill_n(scratch, body.mesh->rest.size(), Float4{});
    mark_torn(body);
}

template <int N>
void tear_overstretched(SoftBody<N>& body, const Float4* position, double elapsed) {
    const Mesh& mesh = *body.mesh;
    if (body.tear_strain == infinity || mesh.kind == Kind::solid) return;
    body.since_tear = min(body.since_tear + elapsed, 1e9);
    // A rope is strained alike all along. It would shatter if the first tear had no time to unload the rest.
    const bool is_rope = mesh.kind == Kind::rope;
    if (is_rope && body.since_tear < 2 * sqrt(mesh.measure * body.mass / body.stretch) + body.damping) return;
    std::vector<std::pair<double, Index>> strained;
    const double limit = (1 + body.tear_strain) * (1 + body.tear_strain);
    for (Index i = 0; i < mesh.element_count(); ++i) {
        const std::span<const Index> c = mesh.element(i);
        double most = 0;
        for (Index k = 0; k < (is_rope ? 1 : 3) && !body.is_torn[i]; ++k) {
            const Index a = c[k], b = c[k == 2 ? 0 : k + 1];
            const double now = dot3(position[a] - position[b], position[a] - position[b]);
            if (const double rest = length_squared(mesh.rest[a] - mesh.rest[b]); now > limit * rest)
                most = max(most, now / rest);
        }
        if (most > 0) strained.push_back({sqrt(most) - 1, i});
    }
    if (strained.empty()) return;
    const auto worst = std::ranges::max(strained);
    for (const auto& [strain, element] : strained) {
        if (is_rope ? element != worst.second : strain < tuning::tearing_share * worst.first) continue;
        tear_element(body, element);
        body.tears.push_back(element);
    }
    body.since_tear = 0;
    mark_torn(body);
}

TUMBLE_INSTANTIATE(passes_of, prime, tear_overstretched);

}  // namespace soft

template <int N>
SoftRates rates_of(const SoftBody<N>& body) {
    const auto [stretching, bending] = soft::squared_rates(body);
    const auto time = [](double square) {
        return clamp(1 / sqrt(max(square, 1.0)), soft::tuning::shortest_substep, soft::tuning::longest_hold);
    };
    const double substep = min(time(max(stretching + bending / 2, bending)), soft::tuning::longest_substep);
    if (body.mesh->kind == soft::Kind::rope) return {substep, soft::tuning::longest_hold};
    double hold = time(bending);
    while (hold > substep && bending * hold * hold * hold > soft::tuning::held_substeps * substep)
        hold *= 0.9;
    return {substep, max(hold, substep)};
}

template <int N>
void tear_element(SoftBody<N>& body, Index element) {
    body.torn_count += !std::exchange(body.is_torn[element], 1);
}

template <int N>
void mark_torn(SoftBody<N>& body) {
    const auto mark = [&](const soft::ElementSet& set, std::vector<soft::Bundled<float>>& memory) {
        for (Index slot = 0; slot < set.owners.size() && !memory.empty(); ++slot) {
            memory[slot / soft::bundle_size * layout_of(set.kind).memory].at[slot % soft::bundle_size] =
                body.is_torn[set.owners[slot][0]] | body.is_torn[set.owners[slot][1]];
        }
    };
    mark(body.mesh->stretching, body.stretching_memory);
    mark(body.mesh->bending, body.bending_memory);
}

TUMBLE_INSTANTIATE(rates_of, tear_element, mark_torn);

}  // namespace tumble
