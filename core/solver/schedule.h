// Decides who solves what. A plan holds until the graph changes.
//
// Islands are packed into batches that share a substep count. A small batch is one section, which
// a single thread takes through the whole step without waiting for anyone. A large island's batch
// has a section for each thread, and they meet after every colour. Every body sees its constraints
// in colour order either way, so the plan may depend on the thread count while results do not.
#pragma once

#include <numeric>
#include <utility>

#include "base/thread_pool.h"
#include "solver/islands.h"
#include "solver/kernels.h"

namespace tumble {

struct alignas(64) CacheLine {
    char bytes[64];
};

struct alignas(128) Partition {
    // Slots hold its own bodies, then a private copy of the immovable body of each two-body
    // constraint, so that no two lanes or threads ever write to one.
    Index first_slot = 0, end_slot = 0;
    std::vector<Index> bodies, copies;
    std::vector<Index> edges;

    std::vector<ConstraintRef> lanes;
    std::vector<WideConstraint> wide_constraints;
    Index colour_starts[colour_count + 1] = {};
    std::uint64_t colours = 0;
    bool may_bounce = false, wants_more = false;
    std::size_t row_bytes = 0;  // That its bundles need while it is solved.
    char* rows = nullptr;       // Where they point into.
    std::vector<Index> counts;

    const WideConstraint* begin(int colour) const { return wide_constraints.data() + colour_starts[colour]; }
    const WideConstraint* end(int colour) const { return begin(colour + 1); }

    void move_rows(char* to) {
        const std::uintptr_t shift = std::uintptr_t(to) - std::uintptr_t(std::exchange(rows, to));
        if (shift == 0) return;
        for (WideConstraint& constraint : wide_constraints)
            constraint.rows = reinterpret_cast<void*>(std::uintptr_t(constraint.rows) + shift);
    }
};

struct IslandGroup {
    Index first_partition, partitions;
    int smallness;
    bool is_checked;  // Its islands' results may be rejected. Then it has one section.
    Index island;     // The root of its only one, if that may be firm (firm.h); else none.
};

class Schedule {
  public:
    std::vector<Partition> partitions;  // Only the first few may be in use; the rest keep their memory.
    std::vector<IslandGroup> small, large;
    std::vector<Index> slot;  // By body. Each batch counts from 0.
    int threads = 0;
    Index lanes = 0;

    void build(const Graph& graph, const Islands& islands, TaskGroup& tasks, Index lane_count) {
        threads = tasks.size(), lanes = lane_count;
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

    // The first section of the batch that has this island.
    Index first_partition_of(Index island) const { return homes_[island].partition; }

    // Sorts a section's constraints by colour and kind, and cuts them into bundles.
    template <class BytesOf>
    void constraint(Partition& partition, const Graph& graph, BytesOf bytes_of) const {
        Index kinds = 1;
        partition.colours = 0;
        partition.may_bounce = false;
        for (Index i : partition.edges) {
            const GraphEdge& edge = graph.edges[i];
            kinds = max(kinds, edge.kind + 1u);
            partition.colours |= std::uint64_t(1) << edge.colour;
            partition.may_bounce |= edge.kind & kind::bouncing;
        }
        Index row_of[colour_count], row_count = 0;
        for (int colour = 0; colour < colour_count; ++colour) {
            row_of[colour] = row_count * kinds;
            row_count += partition.colours >> colour & 1;
        }
        std::vector<Index>& next = partition.counts;
        next.assign(row_count * kinds, 0);
        for (Index i : partition.edges) ++next[row_of[graph.edges[i].colour] + graph.edges[i].kind];

        partition.lanes.resize(partition.edges.size());
        partition.wide_constraints.clear();
        std::size_t bytes = 0;
        for (Index colour = 0, start = 0; colour < colour_count; ++colour) {
            partition.colour_starts[colour] = Index(partition.wide_constraints.size());
            if (!(partition.colours >> colour & 1)) continue;
            bytes = (bytes + 63) / 64 * 64;  // The overflow's rows are not whole vectors.
            const Index width = colour == overflow_colour ? 1 : lanes;
            for (Index kind = 0; kind < kinds; ++kind) {
                const Index count = std::exchange(next[row_of[colour] + kind], start);
                const std::size_t size = count ? bytes_of(kind, colour) : 0;
                for (Index i = 0; i < count; i += width, bytes += size) {
                    partition.wide_constraints.push_back({&partition.lanes[start + i], reinterpret_cast<void*>(bytes),
                                               kind, min(width, count - i)});
                }
                start += count;
            }
        }
        partition.colour_starts[colour_count] = Index(partition.wide_constraints.size());
        partition.row_bytes = bytes, partition.rows = nullptr;

        Index copy = partition.first_slot + Index(partition.bodies.size());
        for (Index i : partition.edges) {
            const GraphEdge& edge = graph.edges[i];
            const Index other = needs_copy(edge) ? copy++ : none;
            partition.lanes[next[row_of[edge.colour] + edge.kind]++] = {
                edge.id, edge.a_is_dynamic ? slot[edge.a] : other, slot[edge.b]};
        }
    }

  private:
    static constexpr Index large_island = 600;  // Bodies and constraints: worth the threads' meetings.
    static constexpr Index group_size = 1200;   // Fills most bundles, and fits the second-level cache.

    // Where an island is swept.
    struct Home {
        Index partition = none;  // Its batch's first.
        Index kind = none;     // In a large batch: which of the kinds of batch.
    };

    struct Kind {
        Index partition = none, room = 0;                        // The small batch being filled.
        Index group = none, size = 0, assigned = 0, slab = 0;  // The large one.
    };

    static bool needs_copy(const GraphEdge& edge) { return !edge.a_is_dynamic && !(edge.kind & kind::one_body); }

    // A link goes with its owner, but one thread takes an island's overflow, in order.
    void assign_edges(const Graph& graph, const Islands& islands, TaskGroup& tasks) {
        edge_partitions_.resize(graph.edges.size());
        tasks.for_ranges(graph.edges.size(), 1024, [&](Index begin, Index end, int) {
            for (Index i = begin; i < end; ++i) {
                const GraphEdge& edge = graph.edges[i];
                const Index owner = Islands::owner(graph, edge);
                const Index partition =
                    edge.colour == overflow_colour ? homes_[islands.root[owner]].partition : partition_of_[owner];
                const bool is_swept =
                    partition != none && (islands.is_coupled.empty() || !islands.is_coupled[i]);
                edge_partitions_[i] = is_swept ? partition | (needs_copy(edge) ? copies : 0) : none;
            }
        });
    }

    // Hands the sections from `first` to before `end` their bodies and links.
    void fill_partitions(const Graph& graph, Index first, Index end) {
        for (Index i = 0; i < partition_of_.size(); ++i) {
            if (partition_of_[i] - first < end - first)
                partitions[partition_of_[i]].bodies.emplace_back(graph.awake[i]);
        }
        for (Index i = 0; i < edge_partitions_.size(); ++i) {
            const Index index = edge_partitions_[i] & ~copies;
            if (index - first >= end - first) continue;
            partitions[index].edges.push_back(i);
            if (edge_partitions_[i] & copies) partitions[index].copies.push_back(graph.edges[i].a);
        }
    }

    void assign_slots(const IslandGroup& group) {
        for (Index i = 0, next = 0; i < group.partitions; ++i) {
            Partition& partition = partitions[group.first_partition + i];
            partition.first_slot = next;
            for (Index body : partition.bodies) slot[body] = next++;
            partition.end_slot = next = (next + Index(partition.copies.size()) + lanes - 1) / lanes * lanes;
        }
    }

    Index open_partitions(Index count) {
        if (partitions.size() < used_ + count) partitions.resize(used_ + count);
        for (Index i = used_; i < used_ + count; ++i) {
            partitions[i].bodies.clear(), partitions[i].copies.clear(), partitions[i].edges.clear();
        }
        return (used_ += count) - count;
    }

    void assign_partitions(const Graph& graph, const Islands& islands) {
        // Islands share a batch if they take as many substeps, and are checked alike. One that may be firm
        // shares none, since its rounds must not depend on others.
        kinds_.assign(2 * (tuning::largest_smallness + 1), {});
        small.clear();
        large.clear();
        used_ = 0;
        const Index count = Index(graph.awake.size()), total = Index(count + graph.edges.size());
        const Index rounds = total / (group_size * threads) + 1;
        const Index room = total / (rounds * threads) + 1;
        homes_.assign(count, {});
        for (Index i = 0; i < count; ++i) {
            const Island& island = islands.islands[i];
            const bool is_checked = island.regime == Regime::checked;
            if (islands.root[i] != i || !(is_checked || island.regime == Regime::heap)) continue;
            const Index alone = island.may_be_firm() ? i : none;
            const Index which = alone != none ? Index(kinds_.size()) : 2 * island.smallness + is_checked;
            if (alone != none) kinds_.emplace_back();
            Kind& kind = kinds_[which];
            if (threads > 1 && !is_checked && island.size() / 2 > max(large_island, total / (8 * threads))) {
                if (kind.group == none) {
                    kind.group = Index(large.size());
                    large.push_back({open_partitions(threads), Index(threads), island.smallness, false, alone});
                }
                homes_[i] = {large[kind.group].first_partition, which};
                kind.size += island.size();
                continue;
            }
            if (kind.room == 0) {
                kind.partition = open_partitions(1);
                kind.room = room;
                small.push_back({kind.partition, 1, island.smallness, is_checked, alone});
            }
            homes_[i].partition = kind.partition;
            kind.room -= min(kind.room, island.size() / 2);
        }
        // The awake bodies are kept roughly in order along the world, so each thread gets a slab.
        partition_of_.resize(count);
        for (Index i = 0; i < count; ++i) {
            const Home& home = homes_[islands.root[i]];
            partition_of_[i] = home.partition;
            if (home.kind == none) continue;
            Kind& kind = kinds_[home.kind];
            while (std::uint64_t(kind.assigned) * threads >= (kind.slab + 1ull) * kind.size) ++kind.slab;
            partition_of_[i] += kind.slab;
            kind.assigned += 2 + graph.nodes[graph.awake[i]].edge_ends;
        }
    }

    std::vector<Kind> kinds_;
    std::vector<Home> homes_;           // By island.
    std::vector<Index> partition_of_;     // By place; none for a body that is not swept.
    std::vector<Index> edge_partitions_;  // By link, with this flag; none for one that is not swept.
    static constexpr Index copies = 1u << 31;
    Index used_ = 0;
};

}  // namespace tumble
