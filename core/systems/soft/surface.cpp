// Finds a soft body's surface, and builds the tree over it.
#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>

#include "base/bounds.h"
#include "systems/soft/mesh.h"
#include "systems/soft/tuning.h"

namespace tumble::soft {
namespace {

using Corners = std::array<Index, 3>;

Corners sorted(const Facet& facet, Index count) {
    Corners key{facet.corners[0], facet.corners[1], count == 3 ? facet.corners[2] : none};
    std::ranges::sort(key);
    return key;
}

Facet segment(Index a, Index b, Index owner) { return {{a, b, b}, {owner, owner}}; }

// Every side of every element, facing out of a cell.
std::vector<Facet> sides_of(const Mesh& mesh) {
    std::vector<Facet> sides;
    for (Index i = 0; i < mesh.element_count(); ++i) {
        const std::span<const Index> c = mesh.element(i);
        if (mesh.kind == Kind::rope) {
            sides.push_back(segment(c[0], c[1], i));
        } else if (mesh.dimensions == 2) {
            for (int k = 0; k < 3; ++k) sides.push_back(segment(c[k], c[(k + 1) % 3], i));
        } else if (mesh.kind == Kind::cloth) {
            sides.push_back({{c[0], c[1], c[2]}, {i, i}});
        } else {
            for (const Corners& k : {Corners{0, 2, 1}, Corners{0, 1, 3}, Corners{1, 2, 3}, Corners{2, 0, 3}})
                sides.push_back({{c[k[0]], c[k[1]], c[k[2]]}, {i, i}});
        }
    }
    return sides;
}

// A solid keeps the sides that only one cell has. A sheet in 2D keeps all, since it folds and tears.
void find_facets(Mesh& mesh) {
    std::map<Corners, Index> places;
    for (const Facet& side : sides_of(mesh)) {
        const auto [place, is_new] =
            places.try_emplace(sorted(side, mesh.facet_corners), Index(mesh.facets.size()));
        if (is_new) {
            mesh.facets.push_back(side);
        } else if (mesh.facet_corners == mesh.corner_count) {
            throw std::invalid_argument(std::string(mesh.kind == Kind::rope ? "segments " : "triangles ") +
                                        std::to_string(mesh.facets[place->second].owners[0]) + " and " +
                                        std::to_string(side.owners[0]) + " have the same corners");
        } else {
            mesh.facets[place->second].owners[1] = side.owners[0];
        }
    }
    if (mesh.kind != Kind::solid) return;
    std::erase_if(mesh.facets, [](const Facet& facet) { return facet.owners[0] != facet.owners[1]; });
    if (mesh.facets.empty()) throw std::invalid_argument("its cells have no outside: each is given twice");
}

// A surface is closed if each of its facets' sides is met once in each direction.
void find_volume(Mesh& mesh) {
    if (mesh.facet_corners != Index(mesh.dimensions) || (mesh.dimensions == 2 && mesh.kind == Kind::cloth))
        return;
    std::map<std::pair<Index, Index>, int> balance;
    double volume = 0;
    for (const Facet& facet : mesh.facets) {
        const auto at = [&](int k) { return mesh.rest[facet.corners[k]] - mesh.rest[0]; };
        volume += mesh.dimensions == 3 ? dot(cross(at(0), at(1)), at(2)) / 6 : cross(at(0), at(1)).z / 2;
        for (Index k = 0; k < mesh.facet_corners; ++k) {
            const Index a = facet.corners[k], b = mesh.dimensions == 3 ? facet.corners[(k + 1) % 3] : a;
            balance[std::minmax(a, b)] += (mesh.dimensions == 3 ? a < b : k == 0) ? 1 : -1;
        }
    }
    if (std::ranges::any_of(balance, [](const auto& entry) { return entry.second != 0; })) return;
    if (volume < 0) {
        for (Facet& facet : mesh.facets) {
            std::swap(facet.corners[0], facet.corners[1]);
            if (mesh.facet_corners == 2) facet.corners[2] = facet.corners[1];
        }
    }
    mesh.volume = abs(volume);
}

void split(Mesh& mesh, Index begin, Index end) {
    constexpr Index leaf_size = 8;
    const Index own = Index(mesh.nodes.size());
    mesh.nodes.push_back({.first_facet = begin, .end_facet = end});
    if (end - begin <= leaf_size) return;
    const auto center = [&](const Facet& facet) {
        return mesh.rest[facet.corners[0]] + mesh.rest[facet.corners[1]] + mesh.rest[facet.corners[2]];
    };
    Bounds<3> box = Bounds<3>::empty();
    for (Index i = begin; i < end; ++i) box = box.joined(center(mesh.facets[i]));
    const Vec3 half = box.half();
    const int axis = half.x >= half.y && half.x >= half.z ? 0 : half.y >= half.z ? 1 : 2;
    std::stable_sort(mesh.facets.begin() + begin, mesh.facets.begin() + end,
                     [&](const Facet& a, const Facet& b) { return center(a)[axis] < center(b)[axis]; });
    const Index middle = begin + (end - begin + leaf_size) / (2 * leaf_size) * leaf_size;
    split(mesh, begin, middle);
    mesh.nodes[own].second = Index(mesh.nodes.size());
    split(mesh, middle, end);
}

// Gives each vertex and each edge to the first leaf that has it.
void share_out(Mesh& mesh) {
    std::vector<bool> is_taken(mesh.rest.size());
    std::map<std::pair<Index, Index>, Index> places;
    for (Node& node : mesh.nodes) {
        if (node.second != none) continue;
        node.first_vertex = Index(mesh.surface_vertices.size());
        node.first_edge = Index(mesh.edges.size());
        for (Index i = node.first_facet; i < node.end_facet; ++i) {
            const Facet& facet = mesh.facets[i];
            for (Index corner : facet.corners) {
                if (!is_taken[corner]) mesh.surface_vertices.push_back(corner);
                is_taken[corner] = true;
            }
            const Index sides = mesh.dimensions == 2 ? 0 : mesh.facet_corners == 3 ? 3 : 1;
            for (Index k = 0; k < sides; ++k) {
                const Index a = facet.corners[k], b = facet.corners[(k + 1) % 3];
                const Index wing = sides == 3 ? facet.corners[(k + 2) % 3] : none, owner = facet.owners[0];
                const auto [place, is_new] = places.try_emplace(std::minmax(a, b), Index(mesh.edges.size()));
                if (is_new) {
                    mesh.edges.push_back({{a, b}, {wing, none}, {owner, owner}, true});
                    continue;
                }
                Edge& edge = mesh.edges[place->second];
                const auto normal = [&](Index far) {
                    return unit(cross(mesh.rest[b] - mesh.rest[a], mesh.rest[far] - mesh.rest[a]));
                };
                edge.wings[1] = wing;
                edge.owners[1] = owner;
                edge.is_sharp = -dot(normal(edge.wings[0]), normal(wing)) < tuning::sharp_edge;
            }
        }
        node.end_vertex = Index(mesh.surface_vertices.size());
        node.end_edge = Index(mesh.edges.size());
    }
}

}  // namespace

void build_surface(Mesh& mesh) {
    mesh.facet_corners = mesh.kind == Kind::rope ? 2 : mesh.dimensions;
    find_facets(mesh);
    find_volume(mesh);
    split(mesh, 0, Index(mesh.facets.size()));
    share_out(mesh);
}

}  // namespace tumble::soft
