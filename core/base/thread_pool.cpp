#include "base/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/thread_activity.h"

#if !defined(_WIN32)
#include <pthread.h>
#include <sched.h>
#endif

namespace tumble {
namespace {

// Waits a moment; gives the core away now and then, in case the awaited thread needs it.
void relax(unsigned& spins) {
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

    // The number of threads granted, the caller included; 0 if the pool is taken.
    int acquire(int threads) {
        if (taken_.exchange(true, std::memory_order_acquire)) return 0;
        try {
            for (; started_ + 1 < threads; ++started_) {
                std::thread(&ThreadPool::serve, this, started_ + 1).detach();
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

    // Notes in `own`, unless it is null, how long the caller waited for the others.
    void run(int threads, Index blocks, const void* job, TaskGroup::Call call, ThreadActivity* own) {
        job_ = job;
        call_ = call;
        target_ += blocks;
        for (int i = threads - 1; i >= 0; --i) {
            const std::uint64_t begin = (std::uint64_t(blocks) * i + threads - 1) / threads;
            const std::uint64_t end = (std::uint64_t(blocks) * (i + 1) + threads - 1) / threads;
            shares_[i].range.store(begin << 32 | end, std::memory_order_release);
        }
        target_ -= work(0, threads, true);
        const double idle_since = own ? clock_ms() : 0;
        for (unsigned spins = 0; done_.load(std::memory_order_acquire) != target_;) relax(spins);
        if (own) own->waiting += clock_ms() - idle_since;
        if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    }

  private:
    // The owner takes blocks from the front of a share, helpers from its back. A block that is
    // claimed keeps its loop alive, so the job can be read only after the claim.
    bool run_one(int share, int worker) {
        std::atomic<std::uint64_t>& range = shares_[share].range;
        std::uint64_t seen = range.load(std::memory_order_relaxed), rest;
        do {
            if (Index(seen >> 32) >= Index(seen)) return false;
            rest = share == worker ? seen + (std::uint64_t(1) << 32) : seen - 1;
        } while (!range.compare_exchange_weak(seen, rest, std::memory_order_acquire));
        try {
            call_(job_, share == worker ? Index(seen >> 32) : Index(rest), worker);
        } catch (...) {
            std::lock_guard lock(mutex_);
            error_ = std::current_exception();
        }
        return true;
    }

    Index work(int worker, int threads, bool always_help) {
        Index count = 0;
        while (run_one(worker, worker)) ++count;
        if (count == 0 && !always_help) return 0;
        for (int i = 1; i < threads; ++i) {
            while (run_one((worker + i) % threads, worker)) ++count;
        }
        return count;
    }

    void serve(int worker) {
        using Clock = std::chrono::steady_clock;
        constexpr auto linger = std::chrono::microseconds(100);  // Bridges steps in a tight loop.
        for (;;) {
            unsigned spins = 0;
            for (int threads; (threads = active_.load(std::memory_order_relaxed)) > worker;) {
                if (const Index count = work(worker, threads, false)) {
                    done_.fetch_add(count, std::memory_order_release);
                    spins = 0;
                } else {
                    relax(spins);
                }
            }
            const auto wanted = [&] { return active_.load(std::memory_order_relaxed) > worker; };
            for (const auto until = Clock::now() + linger; !wanted() && Clock::now() < until;) relax(spins);
            std::unique_lock lock(mutex_);
            wake_.wait(lock, wanted);
        }
    }

    struct alignas(128) Share {
        std::atomic<std::uint64_t> range{0};  // begin << 32 | end
    };
    Share shares_[max_threads];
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
