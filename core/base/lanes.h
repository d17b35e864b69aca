// Gather and scatter: transposes records between an array of structures in memory and SIMD lanes, where each
// field is a vector. F is a vector of 4, 8 or 16 floats, or a plain float for one lane.
#pragma once

#include <utility>

#include "base/scalar.h"

namespace tumble {

template <class F>
inline constexpr int lane_count = sizeof(F) / sizeof(float);

template <class F>
TUMBLE_INLINE float in_lane(F value, Index lane) {
    if constexpr (lane_count<F> == 1) {
        return value;
    } else {
        return value[lane];
    }
}

TUMBLE_INLINE Float4 load4(const void* from) {
    Float4 value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

TUMBLE_INLINE void store4(void* to, Float4 value) { __builtin_memcpy(to, &value, sizeof value); }

// Shuffles within each block of four lanes. `Picks` from 0 to 3 select from x's block, and 4 to 7 from y's.
template <int... Picks, class F, int... Lanes>
TUMBLE_INLINE F mix(F x, F y, std::integer_sequence<int, Lanes...>) {
    constexpr int picks[] = {Picks...};
    return __builtin_shufflevector(
        x, y, (Lanes / 4 * 4 + picks[Lanes % 4] % 4 + picks[Lanes % 4] / 4 * lane_count<F>)...);
}

// Transposes 4x4 blocks: one for each 128 bits of F.
template <class F>
TUMBLE_INLINE void transpose(F& a, F& b, F& c, F& d) {
    constexpr std::make_integer_sequence<int, lane_count<F>> all;
    const F p = mix<0, 4, 1, 5>(a, b, all), q = mix<2, 6, 3, 7>(a, b, all);
    const F r = mix<0, 4, 1, 5>(c, d, all), s = mix<2, 6, 3, 7>(c, d, all);
    a = mix<0, 1, 4, 5>(p, r, all);
    b = mix<2, 3, 6, 7>(p, r, all);
    c = mix<0, 1, 4, 5>(q, s, all);
    d = mix<2, 3, 6, 7>(q, s, all);
}

// Fills block k of an F from at(4 * k). Intrinsics merge straight from memory, which needs no shuffle.
template <class F, class At>
TUMBLE_INLINE F load_blocks(At at) {
#if defined(__AVX512F__)
    if constexpr (lane_count<F> == 16) {
        __m512 all = _mm512_maskz_broadcast_f32x4(0xffff, load4(at(0)));
        all = _mm512_mask_broadcast_f32x4(all, 0x00f0, load4(at(4)));
        all = _mm512_mask_broadcast_f32x4(all, 0x0f00, load4(at(8)));
        return _mm512_mask_broadcast_f32x4(all, 0xf000, load4(at(12)));
    }
#endif
#if defined(__AVX__)
    if constexpr (lane_count<F> == 8)
        return _mm256_insertf128_ps(_mm256_castps128_ps256(load4(at(0))), load4(at(4)), 1);
#endif
    if constexpr (lane_count<F> == 4) return load4(at(0));
}

template <class F, class At>
TUMBLE_INLINE void store_blocks(F value, At at) {
    store4(at(0), __builtin_shufflevector(value, value, 0, 1, 2, 3));
    if constexpr (lane_count<F> > 4) store4(at(4), __builtin_shufflevector(value, value, 4, 5, 6, 7));
#if defined(__AVX512F__)
    if constexpr (lane_count<F> > 8) {
        store4(at(8), _mm512_maskz_extractf32x4_ps(0xff, value, 2));
        store4(at(12), _mm512_maskz_extractf32x4_ps(0xff, value, 3));
    }
#endif
}

// Gathers the record at address(lane) for each lane. Row is that record with fields of type F.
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
                row.at[field + lane] = load_blocks<F>(
                    [&](int first) { return reinterpret_cast<const float*>(address(first + lane)) + field; });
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
                store_blocks(row.at[field + lane], [&](int first) {
                    return reinterpret_cast<float*>(address(first + lane)) + field;
                });
            }
        }
    }
}

// Gather and scatter for a table of rows, with an index for each lane.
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
