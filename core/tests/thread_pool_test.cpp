// The thread pool, and the disjoint sets that its threads share.
//
// Jobs write plain memory wherever the pool promises to order it, so that ThreadSanitizer tests the promise.
#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "base/union_find.h"
#include "tests/support.h"

namespace tumble::tests {
namespace {

// Whether a loop ran each block once, on one of the group's workers.
bool runs_each_block_once(TaskGroup& tasks, Index blocks) {
    std::vector<int> runs(blocks);
    std::vector<Index> by_worker(tasks.size());
    tasks.for_blocks(blocks, [&](Index block, int worker) {
        ++runs.at(block);
        ++by_worker.at(worker);
        if (block % 64 == 1) std::this_thread::yield();  // Or on a busy machine the caller would do them all.
    });
    return runs == std::vector<int>(blocks, 1) &&
           std::accumulate(by_worker.begin(), by_worker.end(), Index(0)) == blocks;
}

// Holds each thread that arrives until all have. It gives up in the end, so that a fault fails and does not
// hang.
class Rendezvous {
  public:
    explicit Rendezvous(int threads) : missing_(threads) {}

    void arrive() {
        // Relaxed, so that it orders nothing that the pool should.
        missing_.fetch_sub(1, std::memory_order_relaxed);
        while (missing_.load(std::memory_order_relaxed) > 0 && Clock::now() < deadline_)
            std::this_thread::yield();
    }

  private:
    using Clock = std::chrono::steady_clock;
    std::atomic<int> missing_;
    Clock::time_point deadline_ = Clock::now() + std::chrono::seconds(30);
};

// For each member, the lowest one that it is connected to.
std::vector<Index> lowest_connected(Index count, const std::vector<std::pair<Index, Index>>& links) {
    std::vector<Index> lowest(count);
    std::iota(lowest.begin(), lowest.end(), 0);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const auto& [a, b] : links) {
            has_changed |= lowest[a] != lowest[b];
            lowest[a] = lowest[b] = min(lowest[a], lowest[b]);
        }
    }
    return lowest;
}

TEST_SUITE_BEGIN("thread pool");

TEST_CASE("each block runs once, on a worker of the group") {
    // A smaller group after a larger one has idle workers that must stay out of it.
    for (const int threads : {1, 2, 8, 3, 5, 2}) {
        CAPTURE(threads);
        TaskGroup tasks(threads);
        REQUIRE(tasks.size() == threads);
        for (const Index blocks : {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 100, 1000}) {
            CAPTURE(blocks);
            CHECK(runs_each_block_once(tasks, blocks));
        }
    }
}

TEST_CASE("ranges cover each item once, and are no shorter than the grain") {
    for (const int threads : {1, 2, 3, 8}) {
        TaskGroup tasks(threads);
        for (const Index count : {0, 1, 2, 7, 63, 64, 65, 129, 1001}) {
            for (const Index grain : {1, 3, 64}) {
                INFO(threads, " threads, count ", count, ", grain ", grain);
                std::vector<int> runs(count);
                std::vector<Index> shortest(threads, none);
                tasks.for_ranges(count, grain, [&](Index begin, Index end, int worker) {
                    for (Index i = begin; i < end; ++i) ++runs.at(i);
                    shortest.at(worker) = min(shortest.at(worker), end - begin);
                });
                CHECK(runs == std::vector<int>(count, 1));
                CHECK(*std::min_element(shortest.begin(), shortest.end()) >= clamp(count, 1, grain));
            }
        }
    }
}

TEST_CASE("all workers run at once, each starting on its own share") {
    for (const int threads : {2, 5, max_threads}) {
        CAPTURE(threads);
        std::this_thread::sleep_for(std::chrono::milliseconds(2));  // They must wake from sleep too.
        TaskGroup tasks(threads);
        Rendezvous all(threads);
        std::vector<int> workers(threads, -1);
        tasks.for_blocks(threads, [&](Index block, int worker) {
            all.arrive();
            workers[block] = worker;
        });
        for (int block = 0; block < threads; ++block) CHECK(workers[block] == block);
    }
}

TEST_CASE("a group within a group gets one thread, and leaves the pool to the outer one") {
    TaskGroup outer(3);
    Rendezvous all(3);
    std::vector<int> sizes(3);
    std::vector<int> is_right(3);
    outer.for_blocks(3, [&](Index block, int) {
        all.arrive();
        TaskGroup inner(4);
        sizes[block] = inner.size();
        is_right[block] = runs_each_block_once(inner, 10);
    });
    CHECK(sizes == std::vector<int>(3, 1));
    CHECK(is_right == std::vector<int>(3, true));
    CHECK(TaskGroup(2).size() == 1);
    CHECK(runs_each_block_once(outer, 100));
}

TEST_CASE("an exception reaches the caller from any worker, and the group carries on") {
    for (const int threads : {1, 3}) {
        TaskGroup tasks(threads);
        for (int thrower = 0; thrower <= threads; ++thrower) {
            INFO(threads, " threads, thrower ", thrower);
            Rendezvous all(threads);
            const auto job = [&](Index, int worker) {
                all.arrive();
                const bool all_throw = thrower == threads;
                if (all_throw || worker == thrower) throw std::domain_error("from a job");
            };
            CHECK_THROWS_WITH_AS(tasks.for_blocks(threads, job), "from a job", std::domain_error);
            CHECK(runs_each_block_once(tasks, 20));
        }
    }
}

TEST_CASE("of two threads that ask at once, one gets the pool, and both get their work done") {
    for (int round = 0; round < 10; ++round) {
        CAPTURE(round);
        Rendezvous ready(2);
        Rendezvous holding(2);
        int sizes[2] = {};
        int failures[2] = {};
        const auto use_pool = [&](int user) {
            ready.arrive();
            {
                TaskGroup tasks(3);
                sizes[user] = tasks.size();
                holding.arrive();
                failures[user] += !runs_each_block_once(tasks, 50);
            }
            // Now the pool passes between them with nothing else to order its state.
            for (int i = 0; i < 10; ++i) {
                TaskGroup tasks(2 + user);
                failures[user] += !runs_each_block_once(tasks, 10);
            }
        };
        std::thread other(use_pool, 1);
        use_pool(0);
        other.join();
        CHECK(min(sizes[0], sizes[1]) == 1);
        CHECK(max(sizes[0], sizes[1]) == 3);
        CHECK(failures[0] + failures[1] == 0);
    }
}

TEST_CASE("a set's root is its lowest member, however many threads unite them") {
    constexpr Index count = 400;
    for (const int threads : {1, 2, 4}) {
        for (const Index link_count :
             {100, 250, 1000}) {  // From many small sets to one that holds nearly all.
            INFO(threads, " threads, ", link_count, " links");
            Random random(link_count + threads);
            std::vector<std::pair<Index, Index>> links;
            for (Index i = 0; i < link_count; ++i)
                links.push_back({random.below(count), random.below(count)});
            std::vector<Index> parents(count);
            std::iota(parents.begin(), parents.end(), 0);

            TaskGroup tasks(threads);
            Rendezvous all(threads);
            std::vector<Index> merges(threads);
            tasks.for_blocks(threads, [&](Index block, int) {
                all.arrive();
                for (Index i = block; i < link_count; i += threads)
                    merges[block] += unite_sets(parents.data(), links[i].first, links[i].second);
            });

            const std::vector<Index> expected = lowest_connected(count, links);
            std::vector<Index> roots;
            Index sets = 0;
            for (Index i = 0; i < count; ++i) {
                roots.push_back(root_of(parents.data(), i));
                sets += expected[i] == i;
            }
            CHECK(roots == expected);
            CHECK(std::accumulate(merges.begin(), merges.end(), Index(0)) == count - sets);
        }
    }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tumble::tests
