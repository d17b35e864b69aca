// Finds the islands of the constraint graph, and chooses how each is solved.
//
// The direct solver gives the rigid answer, and the sweeps come near it at a fraction of the cost.
//
// - An island with joints is solved directly.
// - One without is swept, and the result is checked. If its contacts sank by more than its tolerance, or its
//   bodies turned so far that fixed arms err by more, that result is thrown away and the island is solved
//   directly, until its loads are ones that the sweeps can bear.
// - A heap with too many contacts for that is always swept, and so is a jointed island in which many tumble.
//   Its jointed things and its few overloaded contacts form subsystems, which are solved directly between
//   the sweeps. With joints, a heavy body or many such contacts, it is firm (firm.h).
//
// Any island of many contacts is also firm while it stands, and where it tumbles too much for the direct
// solver. The tolerance for standing is about a millimetre, and that for tumbling grows smoothly with the
// island's tangle, up to that of a large heap. So which way an island goes never changes its result by more
// than that.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "solver/data.h"
#include "state/graph.h"

namespace tumble {

enum class Regime : std::uint8_t { kinematic, direct, checked, heap };

// Reasons, beyond sinking and turning, why an island may need the direct solver. They are bits.
using FallbackReasons = std::uint16_t;
enum FallbackReason : FallbackReasons {
    has_lead = 1,    // Only the direct solver can pass a force's lead through contacts.
    is_crushed = 2,  // A contact is overloaded.
    is_between_belts =
        4,  // Which belt wins depends on how they share the load, and the sweeps favour the first.
    was_overloaded = 8,      // The direct solver has found that the sweeps would let it sink.
    is_on_track = 16,        // See dynamics/recollision.h.
    has_simultaneous_impacts = 32,  // See `ImpactTally`.
    has_stiff_forces = 64,           // See systems/effector/buoyancy.h.
    is_broken_up =
        128,  // Tangled bounces have run through bodies that were at rest together, as in a rack of balls.
    is_rocking = 256,  // As a roly-poly toy, a plank on a log or a ring on a peg does.
};

// What the sweeps did to an island's contacts. The sums are of whole numbers, so that their order does not
// matter.
struct SweepError {
    static constexpr float unit = 65536;
    std::uint64_t sinking_before = 0, sinking_after = 0;  // Slops, times `unit`.
    std::uint64_t tumbling = 0;  // Contacts whose bodies move past each other, times `unit`.
    std::uint64_t turning =
        0;  // How far its points of contact strayed from straight paths. Slops, times `unit`.
    Index were_tumbling = 0;  // Contacts that were as the step began. Counted only while it `is_broken_up`.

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
    Index overloaded_contacts = 0;
    Index used_contacts = 0, tumbling_contacts = 0;  // Counted only if it `is_borderline`.
    Index log_masses = 0;                            // The sum of its bodies'.
    Regime regime = Regime::checked;
    std::uint8_t smallness = 0;
    std::uint8_t heaviest = 0;  // The largest `log_mass`.
    bool has_joints = false;

    // What the sweeps' work grows with, in halves of a body or a contact.
    Index size() const { return 2 * bodies + dynamic_ends + 2 * immovable_contacts; }
    // Whether one far outweighs its usual body.
    bool has_heavy_body() const;
    bool is_overloaded() const { return overloaded_contacts > tuning::most_coupled_contacts; }
    // Whether it has joints, and a number of contacts that may suit either solver.
    bool is_borderline() const {
        return has_joints && dynamic_ends / 2 > tuning::least_firm_contacts &&
               dynamic_ends / 2 <= tuning::most_standing_contacts;
    }
    bool is_heap(Index most_contacts) const;
    bool may_be_firm() const {
        return regime == Regime::heap || dynamic_ends / 2 > tuning::least_firm_contacts;
    }
    // Whether it is a heap that is firm whatever it does.
    bool is_loaded() const {
        return regime == Regime::heap && (has_joints || is_overloaded() || has_heavy_body());
    }
    // The most rounds in a solve, while it is firm.
    int firm_rounds(bool is_landing = false) const;
    // Share of their size. If its contacts would yet sink by more on average, it is firm while it stands.
    double standing_sag(Index loaded_contacts) const;
    bool is_small() const { return dynamic_ends / 2 <= tuning::small_island_contacts; }
    double loops() const;
    // How far its contacts may sink in all, while it stands and while it tumbles. In slops.
    double standing_tolerance() const;
    double tumbling_tolerance() const;
    // Whether the sweeps' result is near enough to the rigid one.
    bool admits(const SweepError& sweep_error, FallbackReasons reasons = 0) const;
    // If not, whether firm sweeps are to try it, in place of the direct solver.
    bool churns(const SweepError& sweep_error, FallbackReasons reasons) const;
};

// The bodies and the links of a subsystem.
struct IslandMembers {
    std::span<const Index> bodies, edges;
    Index root;  // Of its island.
    Island island;
};

// What a contact between dynamic bodies is doing.
enum class Use { idle, standing, tumbling };
using UseOf = std::function<Use(const GraphEdge&)>;

class Islands {
  public:
    std::vector<Index> root;      // By place in graph.awake: the place of the island's first body.
    std::vector<Island> islands;  // By root.
    std::vector<Index> kinematic_bodies;

    // The subsystems inside heaps, and for each link whether it is in one. Both are empty without any.
    std::vector<IslandMembers> coupled;
    std::vector<std::uint8_t> is_coupled;

    // Whether the last `find` asked how contacts are used, which can change while the graph does not.
    bool depends_on_use = false;

    // An island with more than `most_contacts` between dynamic bodies is a heap. With joints, that also
    // depends on their use.
    void find(const Graph& graph, TaskGroup& tasks, Index most_contacts, const UseOf& use_of);

    // The islands that are solved directly: those with joints, and those that `is_rejected`, by root.
    const std::vector<IslandMembers>& standalone(const Graph& graph, const std::vector<std::uint8_t>& is_rejected);

    // The place of a dynamic body of the link.
    static Index owner(const Graph& graph, const GraphEdge& edge) {
        return graph.nodes[edge.b_is_dynamic ? edge.b : edge.a].place;
    }

  private:
    // Sorts bodies and links by subsystem.
    struct Grouping {
        std::vector<Index> bodies, edges, starts;

        // `group_of` is by place, and none for a body that is in no subsystem.
        void fill(const Graph& graph, const std::vector<Index>& group_of, const std::uint8_t* admits_edge,
                  std::vector<IslandMembers>& members);
    };

    // Bodies of a heap that are solved together.
    struct Set {
        Index assemblies = 0;  // Jointed things.
        bool is_subsystem = false;
    };

    void unite(const Graph& graph, TaskGroup& tasks);
    void count_contacts(const Graph& graph, const UseOf& use_of);
    void unite_subsystems(const Graph& graph);
    void couple(const Graph& graph);

    std::vector<std::uint8_t> flags_;  // By place.
    std::vector<Index> group_of_;
    std::vector<Index> parents_;  // By place, as `sets_` is.
    std::vector<Set> sets_;
    std::vector<IslandMembers> standalone_;
    Grouping standalone_lists_, coupled_lists_;
    bool has_direct_ = false;
};

}  // namespace tumble
