// The order in which the direct solver eliminates bodies, and the blocks that this fills in.
#pragma once

#include <utility>
#include <vector>

#include "solver/direct/system.h"

namespace tumble {

// Minimum degree: the body with the fewest neighbours goes next. A chain or a tree fills nothing in.
class Ordering {
  public:
    std::vector<Index> rank;  // By body: its place in the order.

    void reset(Index body_count);
    void couple(Index a, Index b) { edges_.emplace_back(a, b); }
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
    // By degree, first in and first out. An entry whose body's degree has since changed is passed over.
    struct Queue {
        std::vector<Index> bodies;
        std::size_t next = 0;
    };
    std::vector<Queue> queues_;
    std::size_t least_degree_ = 0;
    std::vector<Index> merged_;
};

}  // namespace tumble
