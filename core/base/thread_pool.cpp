#include "base/thread_pool.h"

#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/thread_activity.h"

#if defined(_WIN32)
// Declared here because the macros of <windows.h> would reach the other files of a unity build.
extern "C" __declspec(dllimport) void* GetCurrentProcess();
extern "C" __declspec(dllimport) int GetProcessAffinityMask(void* process, std::uint64_t* allowed,
                                                            std::uint64_t* all);
#else
#include <pthread.h>
#include <sched.h>
#endif

namespace tumble {
namespace {

// One iteration of a spin wait. It yields now and then, in case the awaited thread needs this core.
void spin_wait(unsigned& spins) {
    if (++spins % 512 == 0) return std::this_thread::yield();
#if defined(__SSE2__)
    _mm_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

}  // namespace

class ThreadPool {
  public:
    static ThreadPool& instance() {
        // Never destroyed: workers may still be waiting on it when the process exits.
        static ThreadPool* pool = [] {
#if !defined(_WIN32)
            pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });
#endif
            return new ThreadPool;
        }();
        return *pool;
    }

    // Returns the number of threads granted, including the caller, or 0 if the pool is in use.
    int acquire(int threads) {
        if (taken_.exchange(true, std::memory_order_acquire)) return 0;
        try {
            for (; started_ + 1 < threads; ++started_) {
                std::thread(&ThreadPool::worker_loop, this, started_ + 1).detach();
            }
        } catch (const std::system_error&) {
            threads = started_ + 1;  // The system has no more threads to give; results are the same.
        }
        {
            std::lock_guard lock(mutex_);
            active_.store(threads, std::memory_order_relaxed);
        }
        wake_.notify_all();
        return threads;
    }

    void release() {
        active_.store(0, std::memory_order_relaxed);
        taken_.store(false, std::memory_order_release);
    }

    // Runs one parallel loop. Unless `activity` is null, it records how long the caller waited for the
    // others.
    void run(int threads, Index blocks, const void* job, TaskGroup::Call call, ThreadActivity* activity) {
        job_ = job;
        call_ = call;
        target_ += blocks;
        for (int i = threads - 1; i >= 0; --i) {
            const std::uint64_t begin = (std::uint64_t(blocks) * i + threads - 1) / threads;
            const std::uint64_t end = (std::uint64_t(blocks) * (i + 1) + threads - 1) / threads;
            queues_[i].range.store(begin << 32 | end, std::memory_order_release);
        }
        target_ -= work(0, threads, true);
        const double idle_since = activity ? clock_ms() : 0;
        for (unsigned spins = 0; done_.load(std::memory_order_acquire) != target_;) spin_wait(spins);
        if (activity) activity->waiting += clock_ms() - idle_since;
        if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    }

  private:
    // Claims and runs one block. A queue's owner takes from the front, and other workers steal from the back.
    // Only a claimed block keeps its loop alive, so the job may be read only after the claim.
    bool run_one(int queue, int worker) {
        std::atomic<std::uint64_t>& range = queues_[queue].range;
        std::uint64_t seen = range.load(std::memory_order_relaxed), rest;
        do {
            if (Index(seen >> 32) >= Index(seen)) return false;
            rest = queue == worker ? seen + (std::uint64_t(1) << 32) : seen - 1;
        } while (!range.compare_exchange_weak(seen, rest, std::memory_order_acquire));
        try {
            call_(job_, queue == worker ? Index(seen >> 32) : Index(rest), worker);
        } catch (...) {
            std::lock_guard lock(mutex_);
            error_ = std::current_exception();
        }
        return true;
    }

    // Empties the worker's own queue, then steals from the others. Returns the number of blocks that it ran.
    Index work(int worker, int threads, bool always_steal) {
        Index count = 0;
        while (run_one(worker, worker)) ++count;
        if (count == 0 && !always_steal) return 0;
        for (int i = 1; i < threads; ++i) {
            while (run_one((worker + i) % threads, worker)) ++count;
        }
        return count;
    }

    void worker_loop(int worker) {
        using Clock = std::chrono::steady_clock;
        // Keeps spinning between steps in a tight loop.
        constexpr auto linger = std::chrono::microseconds(100);
        for (;;) {
            unsigned spins = 0;
            for (int threads; (threads = active_.load(std::memory_order_relaxed)) > worker;) {
                if (const Index count = work(worker, threads, false)) {
                    done_.fetch_add(count, std::memory_order_release);
                    spins = 0;
                } else {
                    spin_wait(spins);
                }
            }
            const auto wanted = [&] { return active_.load(std::memory_order_relaxed) > worker; };
            for (const auto until = Clock::now() + linger; !wanted() && Clock::now() < until;)
                spin_wait(spins);
            std::unique_lock lock(mutex_);
            wake_.wait(lock, wanted);
        }
    }

    struct alignas(128) Queue {
        std::atomic<std::uint64_t> range{0};  // begin << 32 | end
    };
    Queue queues_[max_threads];
    alignas(128) std::atomic<Index> done_{0};  // Blocks finished by workers, ever.
    alignas(128) std::atomic<int> active_{0};
    alignas(128) const void* job_ = nullptr;
    TaskGroup::Call call_ = nullptr;
    alignas(128) Index target_ = 0;
    int started_ = 0;
    std::atomic<bool> taken_{false};
    std::exception_ptr error_;
    std::mutex mutex_;
    std::condition_variable wake_;
};

int default_thread_count() {
    int cores = int(std::thread::hardware_concurrency());
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#elif defined(_WIN32)
    std::uint64_t allowed = 0, all = 0;  // Both stay 0 for a process that spans several processor groups.
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    if (allowed != 0) cores = std::popcount(allowed);
#endif
    return clamp(cores, 1, 8);
}

TaskGroup::TaskGroup(int threads) {
    if (threads <= 1) return;
    ThreadPool& pool = ThreadPool::instance();
    if (const int granted = pool.acquire(threads)) {
        pool_ = &pool;
        size_ = granted;
    }
}

TaskGroup::~TaskGroup() {
    if (pool_) pool_->release();
}

void TaskGroup::run(Index blocks, const void* job, Call call) {
    if (!activities_) return pool_->run(size_, blocks, job, call, nullptr);
    const auto timed = [job, call, activities = activities_](Index block, int worker) {
        const double began = clock_ms();
        call(job, block, worker);
        activities[worker].add(began, clock_ms());
    };
    const Call call_timed = [](const void* erased, Index block, int worker) {
        (*static_cast<decltype(&timed)>(erased))(block, worker);
    };
    pool_->run(size_, blocks, &timed, call_timed, activities_);
}

}  // namespace tumble
