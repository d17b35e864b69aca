// Finds the islands of the constraint graph, and chooses how each is solved.
//
// The direct solver gives the rigid answer, and the sweeps come near it at a fraction of the cost.
//
// - An island with joints is solved directly.
// - One without is swept, and the result is checked. If its contacts sank by more than its tolerance, or its
//   bodies turned so far that fixed arms err by more, that result is thrown away and the island is solved
//   directly, until its loads are ones that the sweeps can bear.
// - A heap with too many contacts for that is always swept. The parts that the sweeps would get wrong
//   form subsystems, which are solved directly between them (coupling.h).
//
// The tolerance starts below a millimetre and grows smoothly with the island's tangle, up to that of a
// large heap. So which way an island goes never changes its result by more than that.
#pragma once

#include <span>
#include <vector>

#include "base/team.h"
#include "solver/coupling.h"

namespace tumble {

enum class Regime : std::uint8_t { kinematic, direct, checked, heap };

// Reasons, beyond sinking and turning, why an island may need the direct solver. They are bits.
enum Objection : std::uint8_t {
    has_lead = 1,    // Only the direct solver can pass a force's lead through contacts.
    is_crushed = 2,  // A contact is overloaded.
    is_between_belts =
        4,  // Which belt wins depends on how they share the load, and the sweeps favour the first.
    was_overloaded = 8,  // The direct solver has found that the sweeps would let it sink.
    is_on_track = 16,    // See world/recollision.h.
    clatters = 32,       // The sweeps know when a body's first bounce comes, but not its next.
};

// What the sweeps did to an island's contacts. The sums are of whole numbers, so that their order does not
// matter.
struct Evidence {
    static constexpr float unit = 65536;
    std::uint64_t sinking_before = 0, sinking_after = 0;  // Slops, times `unit`.
    std::uint64_t tumbling = 0;  // Contacts whose bodies move past each other, times `unit`.
    std::uint64_t turning =
        0;  // How far its points of contact strayed from straight paths. Slops, times `unit`.

    // `speed` is that of one dynamic body from the other. m/s
    void add(const Sinking& sinking, float speed) {
        const auto whole = [](float x) { return std::uint32_t(clamp(x * unit, 0, 4e9f)); };
        turning += whole(sinking.turning);
        sinking_before += whole(sinking.before);
        sinking_after += whole(sinking.after);
        tumbling += whole(min(speed / float(tuning::tumbling_speed) - 1, 1));
    }
};

struct Island {
    Index bodies = 0;
    Index dynamic_ends = 0, immovable_contacts = 0;  // A contact between dynamic bodies has two ends.
    Index jointed_contacts = 0;                      // Between two bodies that both have joints.
    Index log_masses = 0;                            // The sum of its bodies'.
    Regime regime = Regime::checked;
    std::uint8_t smallness = 0;
    std::uint8_t heaviest = 0;  // The largest `log_mass`.
    bool has_joints = false, has_overload = false;

    // What the sweeps' work grows with, in halves of a body or a contact.
    Index size() const { return 2 * bodies + dynamic_ends + 2 * immovable_contacts; }
    // What far outweighs its usual body. kg
    float heavy_mass() const;
    bool has_heavy_body() const { return Graph::mass_of(heaviest) > heavy_mass(); }
    bool is_small() const { return dynamic_ends / 2 <= tuning::small_island_contacts; }
    double loops() const;
    // How far its contacts may sink in all, while it stands and while it tumbles. In slops.
    double standing_tolerance() const;
    double tumbling_tolerance() const;
    // Whether the sweeps' result is near enough to the rigid one.
    bool admits(const Evidence& evidence, std::uint8_t objections = 0) const;
};

// The bodies and the links of a subsystem.
struct Members {
    std::span<const Index> bodies, links;
    Index root;  // Of its island.
    Island island;
};

class Islands {
  public:
    std::vector<Index> root;      // By place in graph.awake: the place of the island's first body.
    std::vector<Island> islands;  // By root.
    std::vector<Index> kinematic_bodies;

    // The subsystems inside heaps, and for each link whether it is in one. Both are empty without any.
    std::vector<Members> coupled;
    std::vector<std::uint8_t> is_coupled;

    // An island with more than `most_contacts` between dynamic bodies is a heap.
    void find(const Graph& graph, Team& team, Index most_contacts);

    // The islands that are solved directly: those with joints, and those that `is_rejected`, by root.
    const std::vector<Members>& standalone(const Graph& graph, const std::vector<std::uint8_t>& is_rejected);

    // The place of a dynamic body of the link.
    static Index owner(const Graph& graph, const Link& link) {
        return graph.nodes[link.b_is_dynamic ? link.b : link.a].place;
    }

  private:
    // Sorts bodies and links by subsystem.
    struct Grouping {
        std::vector<Index> bodies, links, starts;

        // `group_of` is by place, and none for a body that is in no subsystem.
        void fill(const Graph& graph, const std::vector<Index>& group_of, const std::uint8_t* admits_link,
                  std::vector<Members>& members);
    };

    void unite(const Graph& graph, Team& team);
    void count_jointed_contacts(const Graph& graph);
    void couple(const Graph& graph, Index most_contacts);

    std::vector<std::uint8_t> flags_;  // By place.
    std::vector<Index> group_of_;
    std::vector<float> heavy_masses_;
    Coupling coupling_;
    std::vector<Members> standalone_;
    Grouping standalone_lists_, coupled_lists_;
    bool has_direct_ = false;
};

}  // namespace tumble
