// Walks every byte that a state owns, to count, write or read it.
//
// Plain records are taken whole, so their layouts can change freely. Any other class lists its
// members with TUMBLE_MEMBERS, or this does not compile. Geometry is shared and is passed over.
#pragma once

#include "world/world.h"

namespace tumble {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

// The walker has records(first, count) for plain data, count(size), which gives the size that a
// container is to have, and `fills`, if containers start empty.
template <class Walker, class T>
void walk(Walker& walker, T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
        walker.records(&value, 1);
    } else if constexpr (std::is_array_v<T>) {
        for (auto& item : value) walk(walker, item);
    } else if constexpr (is_a<T, std::pair>) {
        walk(walker, value.first), walk(walker, value.second);
    } else if constexpr (is_a<T, std::shared_ptr>) {
        walker.shared(value);
    } else if constexpr (is_a<T, std::vector> || is_a<T, LargeVector>) {
        using Item = typename T::value_type;
        constexpr bool is_plain = std::is_trivially_copyable_v<Item>;
        const std::size_t count = walker.count(value.size(), is_plain ? sizeof(Item) : 1);
        if constexpr (is_plain) {
            if constexpr (Walker::fills) value.resize(count);
            walker.records(value.data(), count);
        } else {
            if constexpr (Walker::fills) value.clear();
            for (std::size_t i = 0; i < count; ++i)
                walk(walker, Walker::fills ? value.emplace_back() : value[i]);
        }
    } else if constexpr (is_a<T, std::map> || is_a<T, std::set>) {
        const std::size_t count = walker.count(value.size(), 1);
        auto entry = value.begin();
        for (std::size_t i = 0; i < count; ++i) {
            typename T::key_type key{};
            if constexpr (is_a<T, std::map>) {
                if constexpr (!Walker::fills) key = entry->first;
                walk(walker, key), walk(walker, Walker::fills ? value[key] : entry++->second);
            } else {
                if constexpr (!Walker::fills) key = *entry++;
                walk(walker, key);
                if constexpr (Walker::fills) value.insert(key);
            }
        }
    } else {
        value.members([&](auto&... members) { (walk(walker, members), ...); });
    }
}

struct ByteCounter {
    static constexpr bool fills = false;
    std::size_t bytes = 0;

    template <class T>
    void records(T*, std::size_t count) {
        bytes += count * sizeof(T);
    }
    template <class T>
    void shared(T&) {
        bytes += sizeof(T);
    }
    std::size_t count(std::size_t size, std::size_t) { return bytes += sizeof size, size; }
};

template <int N>
std::size_t bytes_in(State<N>& state) {
    ByteCounter counter;
    walk(counter, state);
    return counter.bytes;
}

// Gives the world this state. Ids go on counting from where they were.
template <int N>
void restore(World<N>& world, const State<N>& state) {
    static_cast<State<N>&>(world) = state;
    world.graph.changed = true;  // The plan is not state.
    world.runaways.clear(), world.broken.clear();
}

}  // namespace tumble
