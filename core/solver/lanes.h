// Moves rows between memory, where each record is whole, and lanes, where each field is a vector.
// F is a vector of 4 or 8 floats, or a plain float for one lane.
#pragma once

#include "base/scalar.h"

namespace tumble {

template <class F>
inline constexpr int lane_count = sizeof(F) / sizeof(float);

// Transposes 4x4 blocks: one for each 128 bits of F.
template <class F>
TUMBLE_INLINE void transpose(F& a, F& b, F& c, F& d) {
#define TUMBLE_TRANSPOSE(MIX)                                                                 \
    const F p = MIX(a, b, 0, 0, 1, 1), q = MIX(a, b, 2, 2, 3, 3), r = MIX(c, d, 0, 0, 1, 1),  \
            s = MIX(c, d, 2, 2, 3, 3);                                                        \
    a = MIX##_HALVES(p, r, 0, 1), b = MIX##_HALVES(p, r, 2, 3), c = MIX##_HALVES(q, s, 0, 1), \
    d = MIX##_HALVES(q, s, 2, 3);
#define MIX4(x, y, i, j, k, l) __builtin_shufflevector(x, y, i, j + 4, k, l + 4)
#define MIX4_HALVES(x, y, i, j) __builtin_shufflevector(x, y, i, j, i + 4, j + 4)
#define MIX8(x, y, i, j, k, l) __builtin_shufflevector(x, y, i, j + 8, k, l + 8, i + 4, j + 12, k + 4, l + 12)
#define MIX8_HALVES(x, y, i, j) \
    __builtin_shufflevector(x, y, i, j, i + 8, j + 8, i + 4, j + 4, i + 12, j + 12)
    if constexpr (lane_count<F> == 8) {
        TUMBLE_TRANSPOSE(MIX8)
    } else {
        TUMBLE_TRANSPOSE(MIX4)
    }
#undef MIX4
#undef MIX4_HALVES
#undef MIX8
#undef MIX8_HALVES
#undef TUMBLE_TRANSPOSE
}

TUMBLE_INLINE Float4 load4(const void* from) {
    Float4 value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

TUMBLE_INLINE void store4(void* to, Float4 value) { __builtin_memcpy(to, &value, sizeof value); }

// Reads the record at address(lane) for each lane. Row is the record over F.
template <class F, class Row, class Address>
TUMBLE_INLINE Row gather(Address address) {
    constexpr int fields = sizeof(Row) / sizeof(F);
    static_assert(fields % 4 == 0);
    if constexpr (lane_count<F> == 1) {
        return *reinterpret_cast<const Row*>(address(0));
    } else {
        struct {
            F at[fields];
        } row;
#pragma GCC unroll 8
        for (int field = 0; field < fields; field += 4) {
#pragma GCC unroll 4
            for (int lane = 0; lane < 4; ++lane) {
                const Float4 low = load4(reinterpret_cast<const float*>(address(lane)) + field);
                if constexpr (lane_count<F> == 8) {
                    const Float4 high = load4(reinterpret_cast<const float*>(address(lane + 4)) + field);
                    row.at[field + lane] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
                } else {
                    row.at[field + lane] = low;
                }
            }
            transpose(row.at[field], row.at[field + 1], row.at[field + 2], row.at[field + 3]);
        }
        return __builtin_bit_cast(Row, row);
    }
}

template <class F, class Row, class Address>
TUMBLE_INLINE void scatter(const Row& value, Address address) {
    constexpr int fields = sizeof(Row) / sizeof(F);
    static_assert(fields % 4 == 0);
    if constexpr (lane_count<F> == 1) {
        *reinterpret_cast<Row*>(address(0)) = value;
    } else {
        struct Fields {
            F at[fields];
        } row = __builtin_bit_cast(Fields, value);
#pragma GCC unroll 8
        for (int field = 0; field < fields; field += 4) {
            transpose(row.at[field], row.at[field + 1], row.at[field + 2], row.at[field + 3]);
#pragma GCC unroll 4
            for (int lane = 0; lane < 4; ++lane) {
                const F both = row.at[field + lane];
                store4(reinterpret_cast<float*>(address(lane)) + field,
                       __builtin_shufflevector(both, both, 0, 1, 2, 3));
                if constexpr (lane_count<F> == 8) {
                    store4(reinterpret_cast<float*>(address(lane + 4)) + field,
                           __builtin_shufflevector(both, both, 4, 5, 6, 7));
                }
            }
        }
    }
}

// The same for a table of rows and an index for each lane.
template <class F, template <int, class> class Row, int N>
TUMBLE_INLINE Row<N, F> gather(const Row<N, float>* table, const Index* indices) {
    return gather<F, Row<N, F>>([=](int lane) { return table + indices[lane]; });
}

template <class F, template <int, class> class Row, int N>
TUMBLE_INLINE void scatter(const Row<N, F>& value, Row<N, float>* table, const Index* indices) {
    scatter<F>(value, [=](int lane) { return table + indices[lane]; });
}

template <class F>
struct Four {
    F at[4];
};

}  // namespace tumble
