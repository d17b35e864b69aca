// The solver schedule: which thread solves which bodies and contacts. It is valid until the graph changes.
//
// Islands with the same substep count are packed into island groups. A small group is one partition, which a
// single thread takes through the whole step without synchronising. A large group has a partition for each
// thread, with a barrier after every colour. Every body sees its constraints in colour order either way, so
// the schedule may depend on the thread count while the results do not.
#pragma once

#include <numeric>
#include <utility>

#include "base/assert.h"
#include "base/thread_pool.h"
#include "solver/islands.h"
#include "solver/kernels.h"

namespace tumble {

struct alignas(64) CacheLine {
    char bytes[64];
};

// One thread's share of an island group.
struct alignas(128) Partition {
    // The slots hold the partition's own bodies, then a private copy of the immovable body of each two-body
    // constraint, so that no two lanes or threads ever write to the same slot.
    Index first_slot = 0, end_slot = 0;
    std::vector<Index> bodies, kinematic_copies;
    std::vector<Index> edges;

    std::vector<ConstraintRef> lanes;  // The constraints, sorted by colour and then by kind.
    std::vector<WideConstraint> wide_constraints;
    Index colour_starts[colour_count + 1] = {};  // Into `wide_constraints`.
    std::uint64_t colours = 0;                   // A bit for each colour in use.
    bool may_bounce = false, wants_more = false;
    std::size_t row_bytes = 0;  // The memory that the wide constraints need during the solve.
    char* rows = nullptr;       // The block that their `rows` point into.
    std::vector<Index> counts;  // Scratch space for the sort.

    const WideConstraint* begin(int colour) const { return wide_constraints.data() + colour_starts[colour]; }
    const WideConstraint* end(int colour) const { return begin(colour + 1); }

    void move_rows(char* to) {
        const std::uintptr_t shift = std::uintptr_t(to) - std::uintptr_t(std::exchange(rows, to));
        if (shift == 0) return;
        for (WideConstraint& constraint : wide_constraints)
            constraint.rows = reinterpret_cast<void*>(std::uintptr_t(constraint.rows) + shift);
    }
};

// Islands that the iterative solver takes through the step together.
struct IslandGroup {
    Index first_partition, partitions;
    int size_class;
    bool is_checked;  // Whether its islands' results may be rejected. If so, it has one partition.
    Index island;     // The root of its only island, if that may be firm (firm.h); otherwise none.
};

class Schedule {
  public:
    std::vector<Partition> partitions;  // Those past `used_` are idle, and keep their memory.
    std::vector<IslandGroup> small, large;
    std::vector<Index> slot;  // By body. Each island group counts from 0.
    int threads = 0;
    Index lanes = 0;

    void build(const Graph& graph, const Islands& islands, TaskGroup& tasks, Index lane_count) {
        threads = tasks.size();
        lanes = lane_count;
        assign_partitions(graph, islands);
        assign_edges(graph, islands, tasks);
        const Index count = used_, parts = min(count, Index(threads));
        tasks.for_blocks(parts, [&](Index part, int) {
            fill_partitions(graph, (count * part + parts - 1) / parts,
                            (count * (part + 1) + parts - 1) / parts);
        });
        slot.resize(graph.nodes.size());
        for (const std::vector<IslandGroup>* groups : {&small, &large}) {
            for (const IslandGroup& group : *groups) assign_slots(group);
        }
    }

    // The first partition of the group that contains this island.
    Index first_partition_of(Index island) const { return assignments_[island].partition; }

    // Sorts a partition's constraints by colour and kind (a counting sort), and cuts them into wide
    // constraints. Their `rows` are offsets until `Partition::move_rows` gives them memory.
    template <class BytesOf>
    void build_wide_constraints(Partition& partition, const Graph& graph, BytesOf bytes_of) const {
        Index kinds = 1;
        partition.colours = 0;
        partition.may_bounce = false;
        for (Index i : partition.edges) {
            const GraphEdge& edge = graph.edges[i];
            TUMBLE_ASSERT(!edge.is_joint() && edge.b_is_dynamic && edge.colour < colour_count);
            TUMBLE_ASSERT(edge.colour == overflow_colour || (graph.nodes[edge.b].colours >> edge.colour & 1));
            kinds = max(kinds, edge.kind + 1u);
            partition.colours |= std::uint64_t(1) << edge.colour;
            partition.may_bounce |= edge.kind & kind::bouncing;
        }
        Index bucket_of[colour_count], used_colours = 0;
        for (int colour = 0; colour < colour_count; ++colour) {
            bucket_of[colour] = used_colours * kinds;
            used_colours += partition.colours >> colour & 1;
        }
        std::vector<Index>& next = partition.counts;
        next.assign(used_colours * kinds, 0);
        for (Index i : partition.edges) ++next[bucket_of[graph.edges[i].colour] + graph.edges[i].kind];

        partition.lanes.resize(partition.edges.size());
        partition.wide_constraints.clear();
        std::size_t bytes = 0;
        for (Index colour = 0, start = 0; colour < colour_count; ++colour) {
            partition.colour_starts[colour] = Index(partition.wide_constraints.size());
            if (!(partition.colours >> colour & 1)) continue;
            bytes = (bytes + 63) / 64 * 64;  // The overflow colour's rows are not whole vectors.
            const Index width = colour == overflow_colour ? 1 : lanes;
            for (Index kind = 0; kind < kinds; ++kind) {
                const Index count = std::exchange(next[bucket_of[colour] + kind], start);
                const std::size_t size = count ? bytes_of(kind, colour) : 0;
                for (Index i = 0; i < count; i += width, bytes += size) {
                    partition.wide_constraints.push_back({&partition.lanes[start + i],
                                                          reinterpret_cast<void*>(bytes), kind,
                                                          min(width, count - i)});
                }
                start += count;
            }
        }
        partition.colour_starts[colour_count] = Index(partition.wide_constraints.size());
        partition.row_bytes = bytes;
        partition.rows = nullptr;

        Index copy = partition.first_slot + Index(partition.bodies.size());
        for (Index i : partition.edges) {
            const GraphEdge& edge = graph.edges[i];
            const Index other = needs_copy(edge) ? copy++ : none;
            partition.lanes[next[bucket_of[edge.colour] + edge.kind]++] = {
                edge.id, edge.a_is_dynamic ? slot[edge.a] : other, slot[edge.b]};
        }
        TUMBLE_ASSERT(copy ==
                      partition.first_slot + partition.bodies.size() + partition.kinematic_copies.size());
    }

  private:
    // In bodies plus constraints. A larger island is worth the cost of barriers between threads.
    static constexpr Index large_island = 600;
    // In the same unit. A group this large fills most wide constraints, and fits the second-level cache.
    static constexpr Index group_size = 1200;

    // Where the iterative solver takes an island.
    struct Assignment {
        Index partition = none;  // The first of its group.
        Index builder = none;    // Its index in `builders_`, if the group is large.
    };

    // Fills the groups for one class of islands that may share a group.
    struct GroupBuilder {
        Index partition = none, room = 0;                      // The small group being filled.
        Index group = none, size = 0, assigned = 0, slab = 0;  // The large group.
    };

    static bool needs_copy(const GraphEdge& edge) {
        return !edge.a_is_dynamic && !(edge.kind & kind::one_body);
    }

    // An edge goes to the partition of its owner body. But all of an island's edges of the overflow colour go
    // to one partition, so that one thread solves them in order.
    void assign_edges(const Graph& graph, const Islands& islands, TaskGroup& tasks) {
        edge_partitions_.resize(graph.edges.size());
        tasks.for_each(graph.edges.size(), 1024, [&](Index i, int) {
            const GraphEdge& edge = graph.edges[i];
            const Index owner = Islands::owner(graph, edge);
            const Index partition = edge.colour == overflow_colour
                                        ? assignments_[islands.root[owner]].partition
                                        : partition_of_[owner];
            const bool is_iterative =
                partition != none && (islands.is_in_subsystem.empty() || !islands.is_in_subsystem[i]);
            edge_partitions_[i] = is_iterative ? partition | (needs_copy(edge) ? copy_flag : 0) : none;
        });
    }

    // Fills the partitions in [first, end) with their bodies and edges.
    void fill_partitions(const Graph& graph, Index first, Index end) {
        for (Index i = 0; i < partition_of_.size(); ++i) {
            if (partition_of_[i] - first < end - first)
                partitions[partition_of_[i]].bodies.emplace_back(graph.awake[i]);
        }
        for (Index i = 0; i < edge_partitions_.size(); ++i) {
            const Index index = edge_partitions_[i] & ~copy_flag;
            if (index - first >= end - first) continue;
            partitions[index].edges.push_back(i);
            if (edge_partitions_[i] & copy_flag)
                partitions[index].kinematic_copies.push_back(graph.edges[i].a);
        }
    }

    void assign_slots(const IslandGroup& group) {
        for (Index i = 0, next = 0; i < group.partitions; ++i) {
            Partition& partition = partitions[group.first_partition + i];
            partition.first_slot = next;
            for (Index body : partition.bodies) slot[body] = next++;
            partition.end_slot = next =
                (next + Index(partition.kinematic_copies.size()) + lanes - 1) / lanes * lanes;
        }
    }

    Index open_partitions(Index count) {
        if (partitions.size() < used_ + count) partitions.resize(used_ + count);
        for (Index i = used_; i < used_ + count; ++i) {
            clear_each(partitions[i].bodies, partitions[i].kinematic_copies, partitions[i].edges);
        }
        return std::exchange(used_, used_ + count);
    }

    void assign_partitions(const Graph& graph, const Islands& islands) {
        // Islands may share a group if they take the same number of substeps, and are both checked or both
        // not. An island that may be firm gets a group to itself, because its iteration count must not depend
        // on other islands.
        builders_.assign(2 * (tuning::largest_smallness + 1), {});
        clear_each(small, large);
        used_ = 0;
        const Index count = Index(graph.awake.size()), total = Index(count + graph.edges.size());
        const Index groups_per_thread = total / (group_size * threads) + 1;
        const Index room = total / (groups_per_thread * threads) + 1;
        assignments_.assign(count, {});
        for (Index i = 0; i < count; ++i) {
            const Island& island = islands.islands[i];
            const bool is_checked = island.regime == Regime::checked;
            if (islands.root[i] != i || !(is_checked || island.regime == Regime::heap)) continue;
            const Index firm_island = island.may_be_firm() ? i : none;
            const Index which =
                firm_island != none ? Index(builders_.size()) : 2 * island.size_class + is_checked;
            if (firm_island != none) builders_.emplace_back();
            GroupBuilder& builder = builders_[which];
            if (threads > 1 && !is_checked && island.size() / 2 > max(large_island, total / (8 * threads))) {
                if (builder.group == none) {
                    builder.group = Index(large.size());
                    large.push_back(
                        {open_partitions(threads), Index(threads), island.size_class, false, firm_island});
                }
                assignments_[i] = {large[builder.group].first_partition, which};
                builder.size += island.size();
                continue;
            }
            if (builder.room == 0) {
                builder.partition = open_partitions(1);
                builder.room = room;
                small.push_back({builder.partition, 1, island.size_class, is_checked, firm_island});
            }
            assignments_[i].partition = builder.partition;
            builder.room -= min(builder.room, island.size() / 2);
        }
        // The awake bodies are roughly sorted in space, so a run of them gives each thread a slab of the
        // world.
        partition_of_.resize(count);
        for (Index i = 0; i < count; ++i) {
            const Assignment& assignment = assignments_[islands.root[i]];
            partition_of_[i] = assignment.partition;
            if (assignment.builder == none) continue;
            GroupBuilder& builder = builders_[assignment.builder];
            while (std::uint64_t(builder.assigned) * threads >= (builder.slab + 1ull) * builder.size)
                ++builder.slab;
            TUMBLE_ASSERT(builder.slab < Index(threads));
            partition_of_[i] += builder.slab;
            builder.assigned += 2 + graph.nodes[graph.awake[i]].edge_ends;
        }
    }

    std::vector<GroupBuilder> builders_;
    std::vector<Assignment> assignments_;  // By island.
    std::vector<Index> partition_of_;      // By place; none if the iterative solver skips the body.
    std::vector<Index> edge_partitions_;   // By edge, perhaps with `copy_flag`; none if it is skipped.
    static constexpr Index copy_flag = 1u << 31;
    Index used_ = 0;
};

}  // namespace tumble
