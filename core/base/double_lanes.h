// SIMD vectors of doubles, and gathers that fill them from scattered records. T is such a vector, or a plain
// double for one lane. As in base/scalar.h, everything is inlined.
#pragma once

#include <utility>

#include "base/vector.h"

namespace tumble {

template <class Item, std::size_t Count>
struct WideOf {
    typedef Item type __attribute__((vector_size(Count * sizeof(Item))));
};

template <class Item, std::size_t Count>
using Wide = typename WideOf<Item, Count>::type;

template <class T>
inline constexpr int doubles_in = sizeof(T) / sizeof(double);

// Broadcasts `value` to every lane.
template <class T>
TUMBLE_INLINE T every(double value) {
    return value - T{};
}

// The square root of each lane.
template <class T>
TUMBLE_INLINE T root(T a) {
    if constexpr (doubles_in<T> == 1) {
        return __builtin_sqrt(a);
#if defined(__AVX512F__)
    } else if constexpr (doubles_in<T> == 8) {
        return _mm512_maskz_sqrt_pd(0xff, a);
#endif
#if defined(__AVX__)
    } else if constexpr (doubles_in<T> == 4) {
        return _mm256_sqrt_pd(a);
#endif
    } else {
        return T{__builtin_sqrt(a[0]), __builtin_sqrt(a[1])};
    }
}

// The condition of an early exit for scalar code. It is always false for SIMD, where the test would cost more
// than it saves.
template <class Mask>
TUMBLE_INLINE bool alone_and(Mask condition) {
    if constexpr (std::is_same_v<Mask, bool>) {
        return condition;
    } else {
        return false;
    }
}

template <class Half, std::size_t... I>
TUMBLE_INLINE auto side_by_side(Half low, Half high, std::index_sequence<I...>) {
    return __builtin_shufflevector(low, high, I...);
}

// Concatenates the 16 bytes at each of `Count` addresses into one vector.
template <class Item, int Count, int First = 0, class Address>
TUMBLE_INLINE Wide<Item, Count * 16 / sizeof(Item)> join_blocks(const Address& address) {
    if constexpr (Count == 1) {
        Wide<Item, 16 / sizeof(Item)> block;
        __builtin_memcpy(&block, address(First), sizeof block);
        return block;
    } else {
        return side_by_side(join_blocks<Item, Count / 2, First>(address),
                            join_blocks<Item, Count / 2, First + Count / 2>(address),
                            std::make_index_sequence<Count * 16 / sizeof(Item)>());
    }
}

// Picks element `Which` of every pair, from `even` for the even lanes and from `odd` for the odd ones.
template <int Which, class T, std::size_t... I>
TUMBLE_INLINE T from_pairs(T even, T odd, std::index_sequence<I...>) {
    return __builtin_shufflevector(even, odd, (I % 2 * sizeof...(I) + I / 2 * 2 + Which)...);
}

// Gathers the record of doubles at address(lane) for each lane. Row is that record with fields of type T.
template <class T, class Row, class Address>
TUMBLE_INLINE Row load_lanes(const Address& address) {
    constexpr int fields = sizeof(Row) / sizeof(T);
    constexpr int lanes = doubles_in<T>;
    static_assert(fields >= 2);
    struct {
        T at[fields];
    } row;
    if constexpr (lanes == 1) {
        __builtin_memcpy(&row, address(0), sizeof row);
    } else {
#pragma GCC unroll 8
        for (int pair = 0; pair < fields; pair += 2) {
            const int field = min(pair, fields - 2);  // An odd last field is read with the one before it.
            const auto at = [&](int lane) { return reinterpret_cast<const double*>(address(lane)) + field; };
            const T even = join_blocks<double, lanes / 2>([&](int i) { return at(2 * i); });
            const T odd = join_blocks<double, lanes / 2>([&](int i) { return at(2 * i + 1); });
            if (field == pair) row.at[field] = from_pairs<0>(even, odd, std::make_index_sequence<lanes>());
            row.at[field + 1] = from_pairs<1>(even, odd, std::make_index_sequence<lanes>());
        }
    }
    return __builtin_bit_cast(Row, row);
}

}  // namespace tumble
