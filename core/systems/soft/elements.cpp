// Works out the elements' constants (kernels.cpp names them) and frequencies, and lays them out in bundles.
#include <algorithm>
#include <bit>
#include <numeric>

#include "base/bounds.h"
#include "systems/soft/mesh.h"
#include "systems/soft/tuning.h"

namespace tumble::soft {
namespace {

struct Element {
    Index corners[4];
    std::array<Index, 2> owners;
    double constants[10];
    double measure;  // The share of the material that it stands for.
    // The energy is at most half of `rigidity` times |Σ xᵢ gᵢᵀ|², with these gradients for all corners but
    // the first.
    double rigidity;
    Vec3 gradients[3];
    double frequency, swelling_frequency;
};

// From −1 to 1, and the same on every machine.
double scattered(Index seed) {
    for (int round = 0; round < 2; ++round) seed = ((seed + 1) ^ seed >> 15) * 2654435761u;
    return double(seed >> 8) / (1 << 23) - 1;
}

Element stretching_element(const Mesh& mesh, Index index) {
    Element e{.owners = {index, index}, .measure = measure_of(mesh, index)};
    std::ranges::copy(mesh.element(index), e.corners);
    const auto side = [&](int k) { return mesh.rest[e.corners[k]] - mesh.rest[e.corners[0]]; };
    e.rigidity = e.constants[0] = e.measure;
    if (mesh.kind == Kind::rope) {
        e.constants[0] = 1;
        e.constants[1] = e.gradients[0].x = 1 / e.measure;
    } else if (mesh.kind == Kind::cloth) {
        const double a = length(side(1)), b = dot(side(1), side(2)) / a, c = 2 * e.measure / a;
        std::ranges::copy(std::array{1 / a, b, 1 / c}, e.constants + 1);
        e.gradients[0] = {1 / a, -b / (a * c), 0};
        e.gradients[1] = {0, 1 / c, 0};
    } else {
        const int n = mesh.dimensions;
        std::ranges::copy(shape_gradients(side(1), side(2), n == 3 ? side(3) : Vec3{0, 0, 1}), e.gradients);
        for (int k = 0; k < n * n; ++k) e.constants[1 + k] = e.gradients[k / n][k % n];
    }
    return e;
}

std::vector<Element> kinks_of(const Mesh& mesh) {
    std::vector<Element> all;
    std::vector<Index> arriving(mesh.rest.size(), none);
    for (Index i = 0; i < mesh.element_count(); ++i) arriving[mesh.element(i)[1]] = i;
    for (Index i = 0; i < mesh.element_count(); ++i) {
        const Index middle = mesh.element(i)[0], before = arriving[middle];
        if (before == none) continue;
        const double a = measure_of(mesh, before), b = measure_of(mesh, i), weight = 2 / (a + b);
        const auto flaw = [&](int k) {
            return k < mesh.dimensions ? tuning::imperfection * scattered(3 * i + k) : 0;
        };
        all.push_back({.corners = {middle, mesh.element(before)[0], mesh.element(i)[1]},
                       .owners = {before, i},
                       .constants = {weight, 1 / a, 1 / b, flaw(0), flaw(1), flaw(2)},
                       .measure = a + b,
                       .rigidity = weight,
                       .gradients = {{1 / a, 0, 0}, {1 / b, 0, 0}}});
    }
    return all;
}

std::vector<Element> hinges_of(const Mesh& mesh) {
    std::vector<Element> all;
    for (const Edge& shared : mesh.edges) {
        if (shared.wings[1] == none) continue;
        Element e{.corners = {shared.ends[0], shared.ends[1], shared.wings[0], shared.wings[1]},
                  .owners = {shared.owners[0], shared.owners[1]}};
        const auto side = [&](int k) { return mesh.rest[e.corners[k]] - mesh.rest[e.corners[0]]; };
        const Vec3 edge = side(1), a = cross(edge, side(2)), b = cross(side(3), edge);
        const double size = length(edge), left = size / length(a), right = size / length(b);
        const double end = -(left * dot(side(2), edge) + right * dot(side(3), edge)) / (size * size);
        const double first = left + right + end;
        e.measure = (length(a) + length(b)) / 2;
        e.constants[0] = size * size / e.measure;
        e.constants[1] = atan2(dot(cross(b, a), edge) / size, dot(a, b)) +
                         tuning::imperfection * scattered(Index(all.size()));
        constexpr double steepening = 1.3;
        e.constants[2] = steepening * (left * left + right * right + end * end + first * first);
        e.rigidity = steepening * e.constants[0];
        e.gradients[0].x = end;
        e.gradients[1].x = left;
        e.gradients[2].x = right;
        all.push_back(e);
    }
    return all;
}

// If each vertex's mass is shared among its elements, no mode of the whole is faster than the fastest
// element's.
void find_frequencies(const Mesh& mesh, std::vector<Element>& all, Index corners) {
    std::vector<double> valence(mesh.rest.size());
    for (const Element& e : all) {
        for (Index k = 0; k < corners; ++k) valence[e.corners[k]] += 1;
    }
    for (Element& e : all) {
        Symmetric3<double> sum{};
        Vec3 first{};
        for (Index k = corners; k-- > 0;) {
            const Vec3 g = k > 0 ? e.gradients[k - 1] : first;
            first -= g;
            const double weight = e.rigidity * valence[e.corners[k]] / mesh.mass_shares[e.corners[k]];
            sum = sum + Symmetric3<double>{g * g, {g.y * g.z, g.x * g.z, g.x * g.y}} * weight;
        }
        // The largest eigenvalue is at most the mean plus 2 / √6 of the deviator's norm, and at most the
        // norm.
        const double trace = sum.diagonal.x + sum.diagonal.y + sum.diagonal.z;
        const double square = length_squared(sum.diagonal) + 2 * length_squared(sum.off);
        e.frequency = trace / 3 + sqrt(max(square - trace * trace / 3, 0.0) * 2 / 3);
        e.swelling_frequency = trace;
    }
}

// Returns the frequency that the set is run for, and softens the elements that are faster.
double soften_slivers(std::vector<Element>& all, double Element::* frequency) {
    std::vector<std::pair<double, double>> ranked;
    double left = 0;
    for (const Element& e : all) {
        ranked.push_back({e.*frequency, e.measure});
        left += tuning::regular_share * e.measure;
    }
    std::ranges::sort(ranked);
    auto regular = ranked.begin();
    while ((left -= regular->second) > 0) ++regular;
    const double limit = min(ranked.back().first, tuning::sliver_excess * regular->first);
    for (Element& e : all) {
        const double share = min(limit / (e.*frequency), 1.0);
        e.constants[0] *= share;
        e.frequency *= share;
        e.swelling_frequency *= share;
    }
    return limit;
}

// Slabs across the longest axis share vertices only with their neighbours, so most bodies have two phases.
void cut_into_chunks(const Mesh& mesh, ElementSet& set) {
    constexpr Index chunk_bundles = 48, last_phase = 31;
    const Index corners = layout_of(set.kind).corners, bundles = Index(set.corners.size()) / corners;
    const Index count = (bundles + chunk_bundles - 1) / chunk_bundles;
    std::vector<std::uint32_t> phases(mesh.rest.size());
    for (Index i = 0, late = last_phase; i < count; ++i) {
        const Index begin = Index(std::uint64_t(bundles) * i / count),
                    end = Index(std::uint64_t(bundles) * (i + 1) / count);
        const std::span<const Bundled<Index>> rows(set.corners.data() + begin * corners,
                                                   (end - begin) * corners);
        std::uint32_t taken = 0;
        for (const auto& row : rows) {
            for (Index offset : row.at) taken |= phases[offset / sizeof(Float4)];
        }
        const Index phase = std::countr_one(taken);
        set.chunks.push_back({begin, end, phase < last_phase ? phase : late++});
        for (const auto& row : rows) {
            for (Index offset : row.at) phases[offset / sizeof(Float4)] |= 1u << min(phase, last_phase);
        }
    }
}

ElementSet bundled(const Mesh& mesh, ElementKind kind, std::vector<Element> all) {
    ElementSet set{kind};
    if (all.empty()) return set;
    const ElementLayout layout = layout_of(kind);
    find_frequencies(mesh, all, layout.corners);
    set.frequency = soften_slivers(all, &Element::frequency);
    for (const Element& e : all) set.swelling_frequency = max(set.swelling_frequency, e.swelling_frequency);

    Bounds<3> box = Bounds<3>::empty();
    for (const Vec3& point : mesh.rest) box = box.joined(point);
    const Vec3 half = box.half();
    const int axis = half.x >= half.y && half.x >= half.z ? 0 : half.y >= half.z ? 1 : 2;
    std::vector<Index> order(all.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return mesh.rest[all[i].corners[0]][axis]; });

    const Index bundles = Index(all.size() + bundle_size - 1) / bundle_size;
    set.corners.resize(bundles * layout.corners);
    set.constants.resize(bundles * layout.constants);
    for (Index slot = 0; slot < bundles * bundle_size; ++slot) {
        Element e = all[order[min(slot, Index(all.size()) - 1)]];
        if (slot >= all.size())
            e.constants[0] = 0;  // Spare lanes repeat the last element, without its weight.
        const Index bundle = slot / bundle_size, lane = slot % bundle_size;
        for (Index k = 0; k < layout.corners; ++k)
            set.corners[bundle * layout.corners + k].at[lane] = e.corners[k] * sizeof(Float4);
        for (Index k = 0; k < layout.constants; ++k)
            set.constants[bundle * layout.constants + k].at[lane] = float(e.constants[k]);
        set.owners.push_back(e.owners);
    }
    cut_into_chunks(mesh, set);
    return set;
}

}  // namespace

void build_elements(Mesh& mesh) {
    std::vector<Element> all;
    for (Index i = 0; i < mesh.element_count(); ++i) all.push_back(stretching_element(mesh, i));
    const ElementKind cell = mesh.dimensions == 3 ? ElementKind::tetrahedron : ElementKind::triangle_cell;
    const ElementKind kinds[] = {ElementKind::segment, ElementKind::triangle, cell};
    mesh.stretching = bundled(mesh, kinds[int(mesh.kind)], std::move(all));
    if (mesh.kind == Kind::rope) mesh.bending = bundled(mesh, ElementKind::kink, kinks_of(mesh));
    if (mesh.kind == Kind::cloth) mesh.bending = bundled(mesh, ElementKind::hinge, hinges_of(mesh));
}

}  // namespace tumble::soft
