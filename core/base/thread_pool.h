// The thread pool, and the task group that runs the parallel loops of one step or one batch of queries on it.
//
// One pool serves the whole process. Its workers start on first use, spin only while a task group holds the
// pool, and are replaced after a fork. A loop ends when its blocks are done, not when every worker has joined
// in, so the calling thread can always finish alone.
#pragma once

#include <algorithm>
#include <vector>

#include "base/scalar.h"

namespace tumble {

inline constexpr int max_threads = 64;

// A world's default thread count: the number of cores that this process may run on, at most 8.
int default_thread_count();

class ThreadPool;
struct ThreadActivity;

class TaskGroup {
  public:
    // Runs on the calling thread alone if another task group holds the pool.
    explicit TaskGroup(int threads);
    ~TaskGroup();
    TaskGroup(const TaskGroup&) = delete;
    TaskGroup& operator=(const TaskGroup&) = delete;

    int size() const { return size_; }

    // From now on, each thread records its time in parallel loops in activities[worker].
    void report_to(ThreadActivity* activities) { activities_ = activities; }

    // Calls job(block, worker) for each block. A worker starts on its own range of blocks, so that it sees
    // the same data in every pass, and then steals from the others.
    template <class Job>
    void for_blocks(Index blocks, const Job& job) {
        if (size_ == 1 || blocks <= 1) {
            for (Index block = 0; block < blocks; ++block) job(block, 0);
            return;
        }
        run(blocks, &job, [](const void* erased, Index block, int worker) {
            (*static_cast<const Job*>(erased))(block, worker);
        });
    }

    // Calls job(begin, end, worker) over [0, count), in ranges of at least `grain` items.
    template <class Job>
    void for_ranges(std::size_t count, std::size_t grain, const Job& job) {
        if (count == 0) return;
        const std::size_t blocks = size_ == 1 ? 1 : clamp(count / grain, 1, 32 * std::size_t(size_));
        for_blocks(Index(blocks), [&](Index block, int worker) {
            job(Index(count * block / blocks), Index(count * (block + 1) / blocks), worker);
        });
    }

    // As `for_ranges`, but it calls job(index, worker) for each index.
    template <class Job>
    void for_each(std::size_t count, std::size_t grain, const Job& job) {
        for_ranges(count, grain, [&](Index begin, Index end, int worker) {
            for (Index i = begin; i < end; ++i) job(i, worker);
        });
    }

    using Call = void (*)(const void* job, Index block, int worker);

  private:
    void run(Index blocks, const void* job, Call call);

    ThreadPool* pool_ = nullptr;
    ThreadActivity* activities_ = nullptr;
    int size_ = 1;
};

// Relaxed atomics, for the rare word that several threads use within one loop. The end of the loop orders all
// other memory accesses.
template <class T>
T shared_load(const T& word) {
    return __atomic_load_n(&word, __ATOMIC_RELAXED);
}
template <class T>
void shared_store(T& word, T value) {
    __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}
template <class T>
void shared_or(T& word, std::type_identity_t<T> bits) {
    if ((shared_load(word) & bits) != bits) __atomic_fetch_or(&word, bits, __ATOMIC_RELAXED);
}
template <class T>
bool shared_replace(T& word, T expected, T value) {
    return __atomic_compare_exchange_n(&word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

// A T for each worker, each on cache lines of its own.
template <class T>
class PerWorker {
  public:
    void prepare(const TaskGroup& tasks) {
        if (slots_.size() < std::size_t(tasks.size())) slots_.resize(tasks.size());
    }
    T& operator[](int worker) { return slots_[worker].value; }

    template <class Item>
    bool has_any(std::vector<Item> T::* list) const {
        return std::ranges::any_of(slots_, [&](const Slot& slot) { return !(slot.value.*list).empty(); });
    }

    // Moves every worker's `list` into `all`. The order depends on timing: sort before use.
    template <class Item>
    void drain(std::vector<Item> T::* list, std::vector<Item>& all) {
        all.clear();
        for (Slot& slot : slots_) {
            std::vector<Item>& own = slot.value.*list;
            if (own.empty()) continue;
            all.insert(all.end(), own.begin(), own.end());
            own.clear();
        }
    }

  private:
    struct alignas(128) Slot {
        T value;
    };
    std::vector<Slot> slots_ = std::vector<Slot>(1);
};

}  // namespace tumble
