// Visits every byte that a state owns, in order to count, write or read it.
//
// Trivially copyable records are archived whole, so their layouts can change freely. Shapes and definitions
// are shared between states, and are skipped.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "base/large_vector.h"

namespace tumble {

class Archive {
  public:
    const bool is_reading;  // While reading, containers start empty.

    // `mask` has one byte for each byte of a record: 0 for padding, and 255 otherwise.
    virtual void records(void* first, std::size_t count, std::span<const std::uint8_t> mask) = 0;
    // Returns the size that a container is to have. Each of its items takes at least `least_bytes`.
    virtual std::size_t size(std::size_t present, std::size_t least_bytes) = 0;

  protected:
    explicit Archive(bool reads) : is_reading(reads) {}
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

// Calls visit(first, second, ...) with all the members of a struct. The build generates a case for each
// count.
template <class T, class Visit>
void with_members(T& record, const Visit& visit) {
    if constexpr (is_a<T, std::pair>) {
        visit(record.first, record.second);
    } else if constexpr (!std::is_aggregate_v<T>) {
        record.members(visit);
    } else
#include "member_cases.inc"
}

// Sets the bytes of `mask` that belong to `value`, which is a part of `record`, except for its padding.
template <class T>
void mark_members(T& value, const void* record, std::uint8_t* mask) {
    if constexpr (std::is_empty_v<T>) {
        return;
    } else if constexpr (std::is_array_v<T>) {
        for (auto& item : value) mark_members(item, record, mask);
    } else if constexpr (std::is_class_v<T> && !std::has_unique_object_representations_v<T>) {
        with_members(value, [&](auto&... members) { (mark_members(members, record, mask), ...); });
    } else {
        std::memset(mask + (reinterpret_cast<const char*>(&value) - static_cast<const char*>(record)), 255,
                    sizeof value);
    }
}

template <class T>
void archive_records(Archive& stream, T* first, std::size_t count) {
    static std::uint8_t mask[sizeof(T)];
    [[maybe_unused]] static const bool is_marked = [] {
        T sample{};
        mark_members(sample, &sample, mask);
        return true;
    }();
    if (count > 0) stream.records(first, count, mask);
}

template <class T>
void archive(Archive& stream, T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
        archive_records(stream, &value, 1);
    } else if constexpr (std::is_array_v<T>) {
        for (auto& item : value) archive(stream, item);
    } else if constexpr (is_a<T, std::shared_ptr>) {
        // Takes a byte, so that a corrupt count cannot ask for more items than there are bytes.
        char placeholder = 0;
        archive(stream, placeholder);
    } else if constexpr (is_a<T, std::vector> || is_a<T, LargeVector>) {
        using Item = typename T::value_type;
        if constexpr (std::is_trivially_copyable_v<Item>) {
            value.resize(stream.size(value.size(), sizeof(Item)));
            archive_records(stream, value.data(), value.size());
        } else {
            const std::size_t count = stream.size(value.size(), 1);
            if (stream.is_reading) value.clear();
            for (std::size_t i = 0; i < count; ++i)
                archive(stream, stream.is_reading ? value.emplace_back() : value[i]);
        }
    } else if constexpr (is_a<T, std::map> || is_a<T, std::set>) {
        auto entry = value.begin();
        for (std::size_t left = stream.size(value.size(), 1); left > 0; --left) {
            typename T::key_type key{};
            if constexpr (is_a<T, std::map>) {
                if (!stream.is_reading) key = entry++->first;
                archive(stream, key);
                archive(stream, value[key]);
            } else {
                if (!stream.is_reading) key = *entry++;
                archive(stream, key);
                if (stream.is_reading) value.insert(key);
            }
        }
    } else if constexpr (requires { value.archive_to(stream); }) {
        value.archive_to(stream);
    } else {
        with_members(value, [&](auto&... members) { (archive(stream, members), ...); });
    }
}

}  // namespace tumble
