// Decides who solves what. A plan holds until the graph changes.
//
// Islands are packed into batches that share a substep count. A small batch is one section, which
// a single thread takes through the whole step without waiting for anyone. A large island's batch
// has a section for each thread, and they meet after every colour. Every body sees its constraints
// in colour order either way, so the plan may depend on the thread count while results do not.
#pragma once

#include <numeric>
#include <utility>

#include "base/team.h"
#include "solver/graph.h"
#include "solver/kernels.h"

namespace tumble {

struct alignas(64) CacheLine {
    char bytes[64];
};

struct alignas(128) Section {
    // Slots hold its own bodies, then a private copy of the immovable body of each two-body
    // constraint, so that no two lanes or threads ever write to one.
    Index first_slot = 0, end_slot = 0;
    std::vector<Index> bodies, copies;
    std::vector<Index> links;

    std::vector<Lane> lanes;
    std::vector<Bundle> bundles;
    Index colour_starts[colour_count + 1] = {};
    std::uint64_t colours = 0;
    bool may_bounce = false, wants_more = false;
    std::size_t row_bytes = 0;  // That its bundles need while it is solved.
    char* rows = nullptr;       // Where they point into.
    std::vector<Index> counts;

    const Bundle* begin(int colour) const { return bundles.data() + colour_starts[colour]; }
    const Bundle* end(int colour) const { return begin(colour + 1); }

    void move_rows(char* to) {
        const std::uintptr_t shift = std::uintptr_t(to) - std::uintptr_t(std::exchange(rows, to));
        if (shift == 0) return;
        for (Bundle& bundle : bundles)
            bundle.rows = reinterpret_cast<void*>(std::uintptr_t(bundle.rows) + shift);
    }
};

struct Batch {
    Index first_section, sections;
    int level;
};

class Plan {
  public:
    std::vector<Section> sections;  // Only the first few may be in use; the rest keep their memory.
    std::vector<Batch> small, large;
    std::vector<Index> island;  // By place in graph.awake: the place of the island's first body.
    std::vector<Index> slot;    // By body. Each batch counts from 0.
    int threads = 0;
    Index lanes = 0;

    void build(const Graph& graph, Team& team, Index lane_count) {
        threads = team.size(), lanes = lane_count;
        find_islands(graph, team);
        assign_sections(graph);
        const Index count = used_, parts = min(count, Index(threads));
        team.for_blocks(parts, [&](Index part, int) {
            fill_sections(graph, (count * part + parts - 1) / parts,
                          (count * (part + 1) + parts - 1) / parts);
        });
        slot.resize(graph.nodes.size());
        for (const std::vector<Batch>* batches : {&small, &large}) {
            for (const Batch& batch : *batches) assign_slots(batch);
        }
    }

    // Sorts a section's constraints by colour and kind, and cuts them into bundles.
    template <class BytesOf>
    void bundle(Section& section, const Graph& graph, BytesOf bytes_of) const {
        Index kinds = 1;
        section.colours = 0;
        section.may_bounce = false;
        for (Index i : section.links) {
            const Link& link = graph.links[i];
            kinds = max(kinds, link.kind + 1);
            section.colours |= std::uint64_t(1) << link.colour;
            section.may_bounce |= link.kind < kind::first_joint && (link.kind & kind::bouncing);
        }
        Index row_of[colour_count], row_count = 0;
        for (int colour = 0; colour < colour_count; ++colour) {
            row_of[colour] = row_count * kinds;
            row_count += section.colours >> colour & 1;
        }
        std::vector<Index>& next = section.counts;
        next.assign(row_count * kinds, 0);
        for (Index i : section.links) ++next[row_of[graph.links[i].colour] + graph.links[i].kind];

        section.lanes.resize(section.links.size());
        section.bundles.clear();
        std::size_t bytes = 0;
        for (Index colour = 0, start = 0; colour < colour_count; ++colour) {
            section.colour_starts[colour] = Index(section.bundles.size());
            if (!(section.colours >> colour & 1)) continue;
            bytes = (bytes + 63) / 64 * 64;  // The overflow's rows are not whole vectors.
            const Index width = colour == overflow_colour ? 1 : lanes;
            for (Index kind = 0; kind < kinds; ++kind) {
                const Index count = std::exchange(next[row_of[colour] + kind], start);
                const std::size_t size = count ? bytes_of(kind, colour) : 0;
                for (Index i = 0; i < count; i += width, bytes += size) {
                    section.bundles.push_back({&section.lanes[start + i], reinterpret_cast<void*>(bytes),
                                               kind, min(width, count - i)});
                }
                start += count;
            }
        }
        section.colour_starts[colour_count] = Index(section.bundles.size());
        section.row_bytes = bytes, section.rows = nullptr;

        Index copy = section.first_slot + Index(section.bodies.size());
        for (Index i : section.links) {
            const Link& link = graph.links[i];
            const Index other = needs_copy(link) ? copy++ : none;
            section.lanes[next[row_of[link.colour] + link.kind]++] = {
                link.id, link.a_is_dynamic ? slot[link.a] : other, link.b_is_dynamic ? slot[link.b] : other};
        }
    }

  private:
    static constexpr Index large_island = 600;  // Bodies and constraints: worth the threads' meetings.
    static constexpr Index batch_size = 1200;   // Fills most bundles, and fits the second-level cache.

    // Extra substeps may grow an island's work up to that of a plain one of this size, and no further.
    // Joints get more: an open joint shows, and a sunken heap does not.
    static constexpr Index work_budget = 24000, jointed_work_budget = 32000;

    struct Island {
        Index size, section;
        int level;
        Index batch;  // In `large`, or none.
        bool has_joints = false;
    };

    static bool needs_copy(const Link& link) {
        const bool is_one_body = link.kind < kind::first_joint && (link.kind & kind::one_body);
        return !is_one_body && !(link.a_is_dynamic && link.b_is_dynamic);
    }

    // Threads unite islands at once. A parent is always lower than its child, so each island ends up
    // with its first body as the root, whatever the timing.
    void find_islands(const Graph& graph, Team& team) {
        island.resize(graph.awake.size());
        std::iota(island.begin(), island.end(), 0);
        is_jointed_.assign(graph.awake.size(), false);
        owners_.resize(graph.links.size());
        Index* const parents = island.data();
        const auto root = [parents](Index i) {
            for (Index parent; (parent = shared_load(parents[i])) != i;) {
                const Index above = shared_load(parents[parent]);
                if (above != parent) shared_store(parents[i], above);
                i = above;
            }
            return i;
        };
        team.for_ranges(graph.links.size(), 1024, [&](Index begin, Index end, int) {
            for (Index i = begin; i < end; ++i) {
                const Link& link = graph.links[i];
                const Index owner = graph.nodes[link.b_is_dynamic ? link.b : link.a].place;
                owners_[i] = owner | (link.colour == overflow_colour ? overflows : 0) |
                             (needs_copy(link) ? copies : 0);
                if (link.kind >= kind::first_joint) shared_store(is_jointed_[owner], std::uint8_t(true));
                if (!link.a_is_dynamic || !link.b_is_dynamic) continue;
                for (Index a = graph.nodes[link.a].place, b = owner; (a = root(a)) != (b = root(b));) {
                    if (shared_replace(parents[max(a, b)], max(a, b), min(a, b))) break;
                }
            }
        });
        islands_.assign(graph.awake.size(), {0, none, 0, none});
        weight_.resize(graph.awake.size());
        for (Index i = 0; i < island.size(); ++i) {
            const Graph::Node& node = graph.nodes[graph.awake[i]];
            Island& whole = islands_[island[i] = island[island[i]]];
            whole.size += weight_[i] = 2 + node.link_ends;
            whole.has_joints |= is_jointed_[i];
            whole.level = max(whole.level, node.level);
        }
    }

    // Hands the sections from `first` to before `end` their bodies and links.
    void fill_sections(const Graph& graph, Index first, Index end) {
        for (Index i = 0; i < section_of_.size(); ++i) {
            if (section_of_[i] - first < end - first)
                sections[section_of_[i]].bodies.emplace_back(graph.awake[i]);
        }
        for (Index i = 0; i < owners_.size(); ++i) {
            const Index owner = owners_[i] & ~(overflows | copies);
            // One thread takes the overflow, in order.
            const Index index = owners_[i] & overflows ? islands_[island[owner]].section : section_of_[owner];
            if (index - first >= end - first) continue;
            sections[index].links.push_back(i);
            if (!(owners_[i] & copies)) continue;
            const Link& link = graph.links[i];
            sections[index].copies.push_back(link.a_is_dynamic ? link.b : link.a);
        }
    }

    void assign_slots(const Batch& batch) {
        for (Index i = 0, next = 0; i < batch.sections; ++i) {
            Section& section = sections[batch.first_section + i];
            section.first_slot = next;
            for (Index body : section.bodies) slot[body] = next++;
            section.end_slot = next = (next + Index(section.copies.size()) + lanes - 1) / lanes * lanes;
        }
    }

    Index open_sections(Index count) {
        if (sections.size() < used_ + count) sections.resize(used_ + count);
        for (Index i = used_; i < used_ + count; ++i) {
            sections[i].bodies.clear(), sections[i].copies.clear(), sections[i].links.clear();
        }
        return (used_ += count) - count;
    }

    void assign_sections(const Graph& graph) {
        struct Level {
            Index section = none, room = 0;                        // The small batch being filled.
            Index batch = none, size = 0, assigned = 0, slab = 0;  // The large one.
        } levels[max_level + 1];
        small.clear(), large.clear();
        used_ = 0;
        const Index total = Index(graph.awake.size() + graph.links.size());
        const Index rounds = total / (batch_size * threads) + 1;
        const Index room = total / (rounds * threads) + 1;
        for (Index i = 0; i < island.size(); ++i) {
            if (island[i] != i) continue;
            Island& whole = islands_[i];
            const Index budget = whole.has_joints ? jointed_work_budget : work_budget;
            while (whole.level > 0 && std::uint64_t(whole.size / 2) << (whole.level + 1) / 2 > budget)
                --whole.level;

            Level& level = levels[whole.level];
            if (threads > 1 && whole.size / 2 > max(large_island, total / (8 * threads))) {
                if (level.batch == none) {
                    level.batch = Index(large.size());
                    large.push_back({open_sections(threads), Index(threads), whole.level});
                }
                whole.batch = level.batch;
                whole.section = large[level.batch].first_section;
                level.size += whole.size;
                continue;
            }
            if (level.room == 0) {
                level.section = open_sections(1), level.room = room;
                small.push_back({level.section, 1, whole.level});
            }
            whole.section = level.section;
            level.room -= min(level.room, whole.size / 2);
        }
        // The awake bodies are kept roughly in order along the world, so each thread gets a slab.
        section_of_.resize(island.size());
        for (Index i = 0; i < island.size(); ++i) {
            const Island& whole = islands_[island[i]];
            section_of_[i] = whole.section;
            if (whole.batch != none) {
                Level& level = levels[whole.level];
                while (std::uint64_t(level.assigned) * threads >= (level.slab + 1ull) * level.size)
                    ++level.slab;
                section_of_[i] += level.slab;
                level.assigned += weight_[i];
            }
        }
    }

    std::vector<Island> islands_;
    std::vector<Index> weight_, section_of_;  // By place. Weights and sizes count halves.
    std::vector<std::uint8_t> is_jointed_;
    std::vector<Index> owners_;  // By link: the place of the body whose section solves it, and these flags.
    static constexpr Index overflows = 1u << 31, copies = 1u << 30;
    Index used_ = 0;
};

}  // namespace tumble
