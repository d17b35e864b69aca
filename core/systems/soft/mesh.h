// What never changes in a soft body: its rest shape, its elements and its surface. Copies of a state share
// it.
//
// It is in three dimensions for both: a 2D body has z = 0.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "base/rotation.h"
#include "systems/soft/kernels.h"

namespace tumble::soft {

enum class Kind : std::uint8_t { rope, cloth, solid };

// Elements of one kind, as the kernels take them.
struct ElementSet {
    // A run of bundles. Chunks of one phase share no vertex, so threads can take them in any order.
    struct Chunk {
        Index begin, end, phase;
    };

    ElementKind kind = ElementKind::segment;
    std::vector<Bundled<Index>> corners;
    std::vector<Bundled<float>> constants;
    std::vector<Chunk> chunks;
    std::vector<std::array<Index, 2>>
        owners;  // By slot: the given elements, either of whose tearing ends it.
    // Bounds on the square of the highest frequency, for a unit of stiffness and a body of unit mass. The
    // second is for a cell's change of volume.
    double frequency = 0, swelling_frequency = 0;

    Index bundles() const { return chunks.empty() ? 0 : chunks.back().end; }
};

// What collides: a triangle of cloth or of a solid in 3D, and otherwise a segment. A solid's face outwards.
struct Facet {
    Index corners[3];  // A segment repeats its last.
    Index owners[2];   // The given elements. It is gone once both are torn.
};

// An edge of the surface in 3D.
struct Edge {
    Index ends[2];
    Index wings[2];  // The far corners of its facets, or `none`.
    Index owners[2];
    bool is_sharp;
};

// A bounding volume hierarchy over the facets, in depth-first order, so a node's first child follows it. Each
// vertex and edge of the surface belongs to one facet's leaf, so that a search meets it once.
struct Node {
    Index second = none;  // The other child. A leaf has none.
    Index first_facet = 0, end_facet = 0;
    Index first_vertex = 0, end_vertex = 0;  // In `surface_vertices`.
    Index first_edge = 0, end_edge = 0;
};

struct Mesh {
    Kind kind;
    int dimensions;
    std::vector<Vec3> rest;
    Index corner_count;           // Of an element.
    std::vector<Index> elements;  // As given.
    std::vector<float> measures;  // By element.
    std::vector<double> mass_shares;
    double measure = 0;  // Its length, area or volume.
    double spacing = 0;  // The mean length of its edges. m
    double size = 0;     // The diagonal of its bounds. m
    // What its surface encloses, or 0 if that is open. The facets of a closed one face outwards.
    double volume = 0;

    ElementSet stretching, bending;

    Index facet_corners;
    std::vector<Facet> facets;
    std::vector<Edge> edges;
    std::vector<Index> surface_vertices;
    std::vector<Node> nodes;

    Index vertex_count() const { return Index(rest.size()); }
    Index element_count() const { return Index(elements.size()) / corner_count; }
    std::span<const Index> element(Index i) const {
        return {elements.data() + i * corner_count, corner_count};
    }
};

// Throws std::invalid_argument, and names the vertex or the element, if the mesh cannot be simulated.
std::shared_ptr<const Mesh> make_mesh(Kind kind, int dimensions, std::vector<Vec3> rest,
                                      std::vector<Index> elements);

// The two halves of `make_mesh`. The second needs the facets' edges from the first.
void build_surface(Mesh& mesh);
void build_elements(Mesh& mesh);

// The length, the area or the volume of an element. A cell's is negative if it is inside out.
double measure_of(const Mesh& mesh, Index element);

// The gradients of a tetrahedron's shape functions, for all its corners but the first.
std::array<Vec3, 3> shape_gradients(const Vec3& a, const Vec3& b, const Vec3& c);

}  // namespace tumble::soft
