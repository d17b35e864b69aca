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
#include "solver/islands.h"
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
    int smallness;
    bool is_checked;  // Its islands' results may be rejected. Then it has one section.
    Index island;     // The root of its only one, if that may be firm (firm.h); else none.
};

class Plan {
  public:
    std::vector<Section> sections;  // Only the first few may be in use; the rest keep their memory.
    std::vector<Batch> small, large;
    std::vector<Index> slot;  // By body. Each batch counts from 0.
    int threads = 0;
    Index lanes = 0;

    void build(const Graph& graph, const Islands& islands, Team& team, Index lane_count) {
        threads = team.size(), lanes = lane_count;
        assign_sections(graph, islands);
        assign_links(graph, islands, team);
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

    // The first section of the batch that has this island.
    Index first_section_of(Index island) const { return homes_[island].section; }

    // Sorts a section's constraints by colour and kind, and cuts them into bundles.
    template <class BytesOf>
    void bundle(Section& section, const Graph& graph, BytesOf bytes_of) const {
        Index kinds = 1;
        section.colours = 0;
        section.may_bounce = false;
        for (Index i : section.links) {
            const Link& link = graph.links[i];
            kinds = max(kinds, link.kind + 1u);
            section.colours |= std::uint64_t(1) << link.colour;
            section.may_bounce |= link.kind & kind::bouncing;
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
                link.id, link.a_is_dynamic ? slot[link.a] : other, slot[link.b]};
        }
    }

  private:
    static constexpr Index large_island = 600;  // Bodies and constraints: worth the threads' meetings.
    static constexpr Index batch_size = 1200;   // Fills most bundles, and fits the second-level cache.

    // Where an island is swept.
    struct Home {
        Index section = none;  // Its batch's first.
        Index kind = none;     // In a large batch: which of the kinds of batch.
    };

    struct Kind {
        Index section = none, room = 0;                        // The small batch being filled.
        Index batch = none, size = 0, assigned = 0, slab = 0;  // The large one.
    };

    static bool needs_copy(const Link& link) { return !link.a_is_dynamic && !(link.kind & kind::one_body); }

    // A link goes with its owner, but one thread takes an island's overflow, in order.
    void assign_links(const Graph& graph, const Islands& islands, Team& team) {
        link_sections_.resize(graph.links.size());
        team.for_ranges(graph.links.size(), 1024, [&](Index begin, Index end, int) {
            for (Index i = begin; i < end; ++i) {
                const Link& link = graph.links[i];
                const Index owner = Islands::owner(graph, link);
                const Index section =
                    link.colour == overflow_colour ? homes_[islands.root[owner]].section : section_of_[owner];
                const bool is_swept =
                    section != none && (islands.is_coupled.empty() || !islands.is_coupled[i]);
                link_sections_[i] = is_swept ? section | (needs_copy(link) ? copies : 0) : none;
            }
        });
    }

    // Hands the sections from `first` to before `end` their bodies and links.
    void fill_sections(const Graph& graph, Index first, Index end) {
        for (Index i = 0; i < section_of_.size(); ++i) {
            if (section_of_[i] - first < end - first)
                sections[section_of_[i]].bodies.emplace_back(graph.awake[i]);
        }
        for (Index i = 0; i < link_sections_.size(); ++i) {
            const Index index = link_sections_[i] & ~copies;
            if (index - first >= end - first) continue;
            sections[index].links.push_back(i);
            if (link_sections_[i] & copies) sections[index].copies.push_back(graph.links[i].a);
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

    void assign_sections(const Graph& graph, const Islands& islands) {
        // Islands share a batch if they take as many substeps, and are checked alike. One that may be firm
        // shares none, since its rounds must not depend on others.
        kinds_.assign(2 * (tuning::largest_smallness + 1), {});
        small.clear();
        large.clear();
        used_ = 0;
        const Index count = Index(graph.awake.size()), total = Index(count + graph.links.size());
        const Index rounds = total / (batch_size * threads) + 1;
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
                if (kind.batch == none) {
                    kind.batch = Index(large.size());
                    large.push_back({open_sections(threads), Index(threads), island.smallness, false, alone});
                }
                homes_[i] = {large[kind.batch].first_section, which};
                kind.size += island.size();
                continue;
            }
            if (kind.room == 0) {
                kind.section = open_sections(1);
                kind.room = room;
                small.push_back({kind.section, 1, island.smallness, is_checked, alone});
            }
            homes_[i].section = kind.section;
            kind.room -= min(kind.room, island.size() / 2);
        }
        // The awake bodies are kept roughly in order along the world, so each thread gets a slab.
        section_of_.resize(count);
        for (Index i = 0; i < count; ++i) {
            const Home& home = homes_[islands.root[i]];
            section_of_[i] = home.section;
            if (home.kind == none) continue;
            Kind& kind = kinds_[home.kind];
            while (std::uint64_t(kind.assigned) * threads >= (kind.slab + 1ull) * kind.size) ++kind.slab;
            section_of_[i] += kind.slab;
            kind.assigned += 2 + graph.nodes[graph.awake[i]].link_ends;
        }
    }

    std::vector<Kind> kinds_;
    std::vector<Home> homes_;           // By island.
    std::vector<Index> section_of_;     // By place; none for a body that is not swept.
    std::vector<Index> link_sections_;  // By link, with this flag; none for one that is not swept.
    static constexpr Index copies = 1u << 31;
    Index used_ = 0;
};

}  // namespace tumble
