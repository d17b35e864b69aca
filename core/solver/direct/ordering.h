// The symbolic factorisation: the order in which the direct solver eliminates bodies, and the resulting
// fill-in.
#pragma once

#include <utility>
#include <vector>

#include "base/assert.h"
#include "solver/direct/system.h"

namespace tumble {

// Minimum-degree ordering: the body with the fewest neighbours goes next. A chain or a tree has no fill-in.
class Ordering {
  public:
    std::vector<Index> rank;  // By body: its place in the order.

    void reset(Index body_count);
    // Records that two different bodies share a constraint.
    void couple(Index a, Index b) {
        TUMBLE_ASSERT(a != b && a < body_count_ && b < body_count_);
        edges_.emplace_back(a, b);
    }
    // Fills `rank` and the pattern.
    void analyze();

    FactorPattern pattern() const { return {column_starts_.data(), rows_.data()}; }
    std::size_t lower_block_count() const { return rows_.size(); }

  private:
    void eliminate(Index body);
    void enqueue(Index body);

    Index body_count_ = 0;
    std::vector<std::pair<Index, Index>> edges_;
    std::vector<Index> column_starts_, rows_;

    std::vector<std::vector<Index>> neighbours_;  // By body, ascending.
    // A first-in, first-out queue for each degree. An entry is skipped if its body's degree has since
    // changed.
    struct Queue {
        std::vector<Index> bodies;
        std::size_t next = 0;
    };
    std::vector<Queue> queues_;
    std::size_t least_degree_ = 0;
    std::vector<Index> merged_;
};

}  // namespace tumble
