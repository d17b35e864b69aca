// Finds the contacts of a soft body with rigid ones.
//
// Each vertex is measured against each convex piece near it. A facet gets contacts of its own only where a
// piece could reach in between its vertices, which on flat or gently curved ground is nowhere.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

template <int N>
class ObstacleSearch {
  public:
    // Appends rows, and fills the planes of the part's vertices. Returns how long those may be kept. s
    float run(const World<N>& world, const RigidModel<N>& model, const Part<N>& part, Vertices& vertices,
              const SearchSettings& settings, std::vector<ContactRow>& rows);

  private:
    struct Piece {
        Convex<N> convex;
        Frame<N> frame;  // From the island's origin.
        const Collider<N>* collider;
        Index index;
        Box box;
        Index first_leaf, end_leaf;
    };

    // A plane that has the piece behind it, in the island's frame.
    struct Separation {
        Vec<N> normal;
        double distance;  // Of the vertex or the facet, without its radius.
    };

    struct Candidate {
        Index vertex, piece;
        Separation separation;
        bool is_hidden = false,
             hides = false;  // It is behind the nearest one's plane, or is such a nearest one.
    };

    void search_body(Index proxy, std::span<const Index> colliders);
    void list_pieces(const Collider<N>& collider);
    void exempt_pins();
    double depth_of(Index vertex) const;
    void measure_vertices();
    void keep_sides();
    void add_vertex(const Candidate& candidate, bool is_nearest);
    bool is_small(const Piece& piece) const;
    bool is_shielded(const Piece& piece, const Facet& facet) const;
    void add_facet(const Piece& piece, Index facet);

    Vec<N> position(Index vertex) const {
        return unpacked<N, double>(vertices_->position[part_->first + vertex]);
    }
    Float4 velocity_past(Float4 velocity, Float4 point) const;
    bool is_behind(const Piece& piece, const Candidate& nearest) const;
    bool admits(const Piece& piece, const Vec<N>& point, const Separation& separation) const;
    ContactRow row_for(const Piece& piece, const Separation& separation) const;
    bool complete(ContactRow& row, const Piece& piece) const;
    void find_pivot(ContactRow& row, const Piece& piece, Float4 point) const;

    const World<N>* world_;
    const RigidModel<N>* model_;
    const Part<N>* part_;
    Vertices* vertices_;
    SearchSettings settings_;
    std::vector<ContactRow>* rows_;
    float lifetime_;

    // Of the rigid body in hand.
    Index proxy_;
    float reach_, swing_;  // Both allowances in m, and how fast its turning can move its surface in m/s.
    std::vector<Index> statics_, leaves_;
    std::vector<Piece> pieces_;
    std::vector<Candidate> candidates_;
    std::vector<Index> nearest_;  // By vertex, in `candidates_`.
    std::vector<Float4> planes_;  // By vertex, that one's normal and distance.
    std::vector<std::uint8_t> is_exempt_;
};

}  // namespace tumble::soft
