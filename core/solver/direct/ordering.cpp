#include "solver/direct/ordering.h"

#include <algorithm>
#include <iterator>

#include "base/pool.h"

namespace tumble {

void Ordering::reset(Index body_count) {
    body_count_ = body_count;
    edges_.clear();
}

void Ordering::enqueue(Index body) {
    const std::size_t degree = neighbours_[body].size();
    queues_[degree].bodies.push_back(body);
    least_degree_ = min(least_degree_, degree);
}

// The body's neighbours become its column of the factor, and become neighbours of each other.
void Ordering::eliminate(Index body) {
    const std::vector<Index>& column = neighbours_[body];
    rank[body] = Index(column_starts_.size() - 1);
    rows_.insert(rows_.end(), column.begin(), column.end());
    column_starts_.push_back(Index(rows_.size()));
    for (Index other : column) {
        TUMBLE_ASSERT(rank[other] == none);  // So the column lies below the diagonal.
        std::vector<Index>& theirs = neighbours_[other];
        if (column.size() == 1) {
            theirs.erase(std::ranges::lower_bound(theirs, body));
        } else {
            merged_.clear();
            std::ranges::set_union(theirs, column, std::back_inserter(merged_));
            std::erase_if(merged_, [&](Index i) { return i == body || i == other; });
            theirs = merged_;
        }
        enqueue(other);
    }
}

void Ordering::analyze() {
    if (neighbours_.size() < body_count_) {
        neighbours_.resize(body_count_);
        queues_.resize(body_count_);
    }
    for (Index i = 0; i < body_count_; ++i) {
        clear_each(neighbours_[i], queues_[i].bodies);
        queues_[i].next = 0;
    }
    for (const auto& [a, b] : edges_) {
        neighbours_[a].push_back(b);
        neighbours_[b].push_back(a);
    }
    for (Index i = 0; i < body_count_; ++i) {
        sort_unique(neighbours_[i]);
        enqueue(i);
    }

    rank.assign(body_count_, none);
    rows_.clear();
    column_starts_.assign(1, 0);
    for (least_degree_ = 0; column_starts_.size() <= body_count_;) {
        TUMBLE_ASSERT(least_degree_ < body_count_);
        Queue& queue = queues_[least_degree_];
        if (queue.next == queue.bodies.size()) {
            ++least_degree_;
            continue;
        }
        const Index body = queue.bodies[queue.next++];
        if (rank[body] == none && neighbours_[body].size() == least_degree_) eliminate(body);
    }
    for (Index& row : rows_) row = rank[row];
    for (Index i = 0; i < body_count_; ++i)
        std::sort(rows_.begin() + column_starts_[i], rows_.begin() + column_starts_[i + 1]);
}

}  // namespace tumble
