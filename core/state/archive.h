// Walks every byte that a state owns, to count, write or read it.
//
// Plain records are taken whole, so their layouts can change freely. Shapes and definitions are shared between
// states, and are passed over.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "base/large_vector.h"

namespace tumble {

class Archive {
  public:
    const bool is_reading;  // Containers then start empty.

    // `mask` has a byte for each of a record's: 0 for padding, else 255.
    virtual void records(void* first, std::size_t count, std::span<const std::uint8_t> mask) = 0;
    // Returns the size that a container is to have. Each of its items takes at least `least_bytes`.
    virtual std::size_t size(std::size_t present, std::size_t least_bytes) = 0;

  protected:
    explicit Archive(bool reads) : is_reading(reads) {}
};

// Calls visit(first, second, ...) with all the members of a struct. The build generates a case for each count.
template <class T, class Visit>
void with_members(T& record, const Visit& visit) {
    if constexpr (!std::is_aggregate_v<T>) {
        record.members(visit);
    } else
#include "member_cases.inc"
}

template <class T>
void mark_members(T& value, const void* record, std::uint8_t* mask) {
    if constexpr (std::is_empty_v<T>) {
        return;
    } else if constexpr (std::is_array_v<T>) {
        for (auto& item : value) mark_members(item, record, mask);
    } else if constexpr (std::is_class_v<T> && !std::has_unique_object_representations_v<T>) {
        with_members(value, [&](auto&... members) { (mark_members(members, record, mask), ...); });
    } else {
        std::memset(mask + (reinterpret_cast<const char*>(&value) - static_cast<const char*>(record)), 255, sizeof value);
    }
}

template <class T>
void archive_records(Archive& out, T* first, std::size_t count) {
    static std::uint8_t mask[sizeof(T)];
    [[maybe_unused]] static const bool is_marked = [] {
        T sample{};
        mark_members(sample, &sample, mask);
        return true;
    }();
    if (count > 0) out.records(first, count, mask);
}

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
void archive(Archive& out, T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
        archive_records(out, &value, 1);
    } else if constexpr (std::is_array_v<T>) {
        for (auto& item : value) archive(out, item);
    } else if constexpr (is_a<T, std::pair>) {
        archive(out, value.first);
        archive(out, value.second);
    } else if constexpr (is_a<T, std::shared_ptr>) {
        char placeholder = 0;  // So that a false count cannot ask for more items than there are bytes.
        archive(out, placeholder);
    } else if constexpr (is_a<T, std::vector> || is_a<T, LargeVector>) {
        using Item = typename T::value_type;
        if constexpr (std::is_trivially_copyable_v<Item>) {
            value.resize(out.size(value.size(), sizeof(Item)));
            archive_records(out, value.data(), value.size());
        } else {
            const std::size_t count = out.size(value.size(), 1);
            if (out.is_reading) value.clear();
            for (std::size_t i = 0; i < count; ++i) archive(out, out.is_reading ? value.emplace_back() : value[i]);
        }
    } else if constexpr (is_a<T, std::map> || is_a<T, std::set>) {
        auto entry = value.begin();
        for (std::size_t left = out.size(value.size(), 1); left > 0; --left) {
            typename T::key_type key{};
            if constexpr (is_a<T, std::map>) {
                if (!out.is_reading) key = entry++->first;
                archive(out, key);
                archive(out, value[key]);
            } else {
                if (!out.is_reading) key = *entry++;
                archive(out, key);
                if (out.is_reading) value.insert(key);
            }
        }
    } else if constexpr (requires { value.archive_to(out); }) {
        value.archive_to(out);
    } else {
        with_members(value, [&](auto&... members) { (archive(out, members), ...); });
    }
}

}  // namespace tumble
