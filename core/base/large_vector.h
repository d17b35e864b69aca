// A vector for the tables that grow with a world.
#pragma once

#include <new>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace tumble {

// Asks for huge pages once a table can fill one. A step reads all over its tables, and with 4 kB
// pages it spends up to a fifth of its time on finding them.
template <class T>
struct LargeAllocator {
    using value_type = T;
    static constexpr std::size_t huge_page = 2 << 20;

    LargeAllocator() = default;
    template <class Other>
    LargeAllocator(const LargeAllocator<Other>&) {}
    bool operator==(const LargeAllocator&) const = default;

    T* allocate(std::size_t count) {
#if defined(MADV_HUGEPAGE) && !defined(TUMBLE_SANITIZE)
        if (const std::size_t bytes = count * sizeof(T); bytes >= huge_page) {
            // Mapped with a page to spare, and trimmed to start on one.
            void* mapped = mmap(nullptr, in_pages(bytes) + huge_page, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (mapped == MAP_FAILED) throw std::bad_alloc();
            const std::size_t lead = -reinterpret_cast<std::size_t>(mapped) % huge_page;
            char* start = static_cast<char*>(mapped) + lead;
            if (lead > 0) munmap(mapped, lead);
            munmap(start + in_pages(bytes), huge_page - lead);
            madvise(start, in_pages(bytes), MADV_HUGEPAGE);
            return reinterpret_cast<T*>(start);
        }
#endif
        return std::allocator<T>().allocate(count);
    }

    void deallocate(T* start, std::size_t count) {
#if defined(MADV_HUGEPAGE) && !defined(TUMBLE_SANITIZE)
        if (const std::size_t bytes = count * sizeof(T); bytes >= huge_page)
            return void(munmap(start, in_pages(bytes)));
#endif
        std::allocator<T>().deallocate(start, count);
    }

  private:
    // Whole ordinary pages, of any size that Linux uses.
    static std::size_t in_pages(std::size_t bytes) { return (bytes + 0xffff) & ~std::size_t(0xffff); }
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace tumble
