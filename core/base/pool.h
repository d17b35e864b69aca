// Index-based containers of plain data. They hold no pointers, so a state can be copied as a value.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "base/large_vector.h"
#include "base/members.h"
#include "base/scalar.h"

namespace tumble {

// Items keep their index for life. A free slot holds a default T.
template <class T>
class Pool {
  public:
    Pool() = default;
    explicit Pool(Index count) { items_.resize(count); }

    // With `in_order`, the item is appended, so that indices follow the order of creation, unless most of the
    // pool is free.
    Index add(bool in_order = false) {
        if (free_.empty() || (in_order && free_.size() < count() + 4096)) {
            items_.resize(items_.size() + 1);
            return Index(items_.size() - 1);
        }
        const Index index = free_.back();
        free_.pop_back();
        return index;
    }
    void remove(Index index) {
        TUMBLE_ASSERT(index < items_.size() && count() > 0);
        free_.push_back(index);
        items_[index] = T{};
    }

    // The slots that are free now will never be reused.
    void abandon_free_slots() {
        abandoned_ += free_.size();
        free_.clear();
    }

    // Abandons every slot for which `is_free` holds, and counts them again. The first `kept` slots are never
    // free.
    template <class IsFree>
    void recount(const IsFree& is_free, Index kept = 0) {
        free_.clear();
        abandoned_ = std::size_t(std::count_if(items_.begin() + kept, items_.end(), is_free));
    }

    // Makes an unused slot the next one that `add` returns.
    void reserve_slot(Index index) {
        abandon_free_slots();
        if (const std::size_t size = items_.size(); index >= size) {
            items_.resize(index + 1);
            abandoned_ += index + 1 - size;
        }
        --abandoned_;
        free_.push_back(index);
    }

    // Whether the free list is consistent with the items. The first `kept` slots are never free.
    template <class IsFree>
    bool is_valid(const IsFree& is_free, Index kept = 0) const {
        std::vector<bool> is_listed(items_.size());
        for (Index index : free_) {
            if (index < kept || index >= items_.size() || is_listed[index] || !is_free(items_[index]))
                return false;
            is_listed[index] = true;
        }
        return std::size_t(std::count_if(items_.begin() + kept, items_.end(), is_free)) - free_.size() ==
               abandoned_;
    }

    T& operator[](Index index) { return items_[index]; }
    const T& operator[](Index index) const { return items_[index]; }
    T* find(Index index) { return index < items_.size() ? &items_[index] : nullptr; }
    // For items whose `id` is 0 in a free slot.
    bool has(Index index) const { return index < items_.size() && items_[index].id; }
    T* data() { return items_.data(); }
    Index slots() const { return Index(items_.size()); }
    Index count() const { return Index(items_.size() - free_.size() - abandoned_); }
    std::size_t bytes() const { return items_.capacity() * sizeof(T); }

    TUMBLE_MEMBERS(items_, free_, abandoned_)

  private:
    std::conditional_t<std::is_trivially_copyable_v<T>, LargeVector<T>, std::vector<T>> items_;
    std::vector<Index> free_;
    std::size_t abandoned_ = 0;
};

// Removes list[at] by moving the last item there, and calls moved(item, at) for that item.
template <class T, class Moved>
void swap_remove(std::vector<T>& list, Index at, Moved moved) {
    TUMBLE_ASSERT(at < list.size());
    if (at + 1 != list.size()) {
        list[at] = list.back();
        moved(list[at], at);
    }
    list.pop_back();
}

// Prefetches the first `bytes` of a record.
template <class T>
void prefetch(const T& record, std::size_t bytes = sizeof(T)) {
    for (std::size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(&record) + at);
}

template <class T>
void sort_unique(std::vector<T>& list) {
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
}

// Empties the lists, which keep their memory.
void clear_each(auto&... lists) { (lists.clear(), ...); }

// For tables that share an index.
void resize_each(std::size_t size, auto&... lists) { (lists.resize(size), ...); }

// An unordered pair of indices as one number.
inline std::uint64_t pair_key(Index a, Index b) { return std::uint64_t(min(a, b)) << 32 | max(a, b); }

// A hash set of pair keys, with linear probing. 0 marks an empty slot: no index pairs with itself.
class PairSet {
  public:
    bool contains(std::uint64_t key) const { return slots_[find(key)] == key; }
    std::size_t bytes() const { return slots_.capacity() * sizeof(slots_[0]); }

    void reserve(std::size_t count) {
        if (2 * count <= slots_.size()) return;
        std::vector<std::uint64_t> old(std::bit_ceil(2 * count));
        old.swap(slots_);
        for (std::uint64_t kept : old) {
            if (kept) slots_[find(kept)] = kept;
        }
    }

    void insert(std::uint64_t key) {
        TUMBLE_ASSERT(key != 0 && !contains(key));
        reserve(count_ + 1);
        slots_[find(key)] = key;
        ++count_;
    }

    void erase(std::uint64_t key) {
        TUMBLE_ASSERT(contains(key));
        const std::size_t mask = slots_.size() - 1;
        std::size_t hole = find(key);
        for (std::size_t i = (hole + 1) & mask; slots_[i]; i = (i + 1) & mask) {
            if (((i - home(slots_[i])) & mask) >= ((i - hole) & mask)) {
                slots_[hole] = slots_[i];
                hole = i;
            }
        }
        slots_[hole] = 0;
        --count_;
    }

    TUMBLE_MEMBERS(slots_, count_)

  private:
    std::size_t home(std::uint64_t key) const {
        return ((key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32) & (slots_.size() - 1);
    }
    std::size_t find(std::uint64_t key) const {
        std::size_t i = home(key);
        while (slots_[i] && slots_[i] != key) i = (i + 1) & (slots_.size() - 1);
        return i;
    }

    std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(16);
    std::size_t count_ = 0;
};

}  // namespace tumble
