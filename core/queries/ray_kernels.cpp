// Compiled once for each instruction set, like solver/kernels.cpp and under the same rule: apart from
// its one entry point, nothing here may have external linkage.
#include "queries/ray_kernels.h"

namespace tumble {
namespace {

// A ray takes four lanes, one for each child of its node, so a vector holds one, two or four rays.
constexpr int rays_in_vector = TUMBLE_LANES / 4;
using F = Wide<float, TUMBLE_LANES>;
using I = Wide<std::int32_t, TUMBLE_LANES>;
using D = Wide<double, TUMBLE_LANES / 2>;
using Lanes = std::make_index_sequence<TUMBLE_LANES>;

// Rearranges each ray's four lanes. From 4 up they are taken from y.
template <int A, int B, int C, int E, class V, std::size_t... ConstraintRef>
TUMBLE_INLINE V mixed(V x, V y, std::index_sequence<ConstraintRef...>) {
    constexpr int from[] = {A, B, C, E};
    return __builtin_shufflevector(
        x, y, (ConstraintRef / 4 * 4 + from[ConstraintRef % 4] % 4 + from[ConstraintRef % 4] / 4 * TUMBLE_LANES)...);
}

template <int A, int B, int C, int E, class V>
TUMBLE_INLINE V mixed(V x) {
    return mixed<A, B, C, E>(x, x, Lanes());
}

// Compares each lane with its partner, and leaves the farther child in the lower lane.
template <int A, int B, int C, int E>
TUMBLE_INLINE void order(F& distance, I& child) {
    const F other = mixed<A, B, C, E>(distance);
    const F sorted = mixed<4 * (A < 0), 1 + 4 * (B < 1), 2 + 4 * (C < 2), 3 + 4 * (E < 3)>(
        max(distance, other), min(distance, other), Lanes());
    child = select(sorted == distance, child, mixed<A, B, C, E>(child));
    distance = sorted;
}

template <int N>
TUMBLE_FLATTEN typename Traversals<N>::Counts open(Traversals<N>& walks, typename Traversals<N>::Counts counts) {
    const std::size_t count = counts.openings;
    alignas(F) float distances[list_size * 4];
    alignas(F) std::int32_t children[list_size * 4], met_counts[list_size * 4];
    for (int i = 1; i < rays_in_vector; ++i) walks.openings[count - 1 + i] = walks.openings[count - 1];

    for (std::size_t first = 0; first < count; first += rays_in_vector) {
        const auto* group = walks.openings + first;
        const F above = join_blocks<float, rays_in_vector>([&](int i) { return &group[i].walk->above; });
        const F below = join_blocks<float, rays_in_vector>([&](int i) { return &group[i].walk->below; });
        const F rate = join_blocks<float, rays_in_vector>([&](int i) { return &group[i].walk->rate; });
        F near{}, far = mixed<3, 3, 3, 3>(rate);
        const auto clip = [&]<int K>() {
            const F low =
                join_blocks<float, rays_in_vector>([&](int i) { return &group[i].node->side[0][K]; });
            const F high =
                join_blocks<float, rays_in_vector>([&](int i) { return &group[i].node->side[1][K]; });
            const F to_low = (low - mixed<K, K, K, K>(above)) * mixed<K, K, K, K>(rate);
            const F to_high = (high - mixed<K, K, K, K>(below)) * mixed<K, K, K, K>(rate);
            if (K == 0) far = select(low <= high, far, splat<F>(-1));  // An empty slot is inside out.
            near = max(near, min(to_low, to_high)), far = min(far, max(to_low, to_high));
        };
        clip.template operator()<0>(), clip.template operator()<1>();
        if constexpr (N == 3) clip.template operator()<2>();
        near *= 0.999999f;

        F distance = select(near <= far, near, splat<F>(-1));  // A miss sorts last.
        I met = select(near <= far, I{} + 1, I{});
        I child = join_blocks<std::int32_t, rays_in_vector>([&](int i) { return group[i].node->child; });
        order<1, 0, 3, 2>(distance, child), order<2, 3, 0, 1>(distance, child),
            order<0, 2, 1, 3>(distance, child);
        met += mixed<1, 0, 3, 2>(met), met += mixed<2, 3, 0, 1>(met);
        __builtin_memcpy(distances + 4 * first, &distance, sizeof distance);
        __builtin_memcpy(children + 4 * first, &child, sizeof child);
        __builtin_memcpy(met_counts + 4 * first, &met, sizeof met);
    }

    // In a loop of its own this does not wait for the long chain of arithmetic above.
    counts.openings = 0;
    for (std::size_t i = 0; i < count; ++i) {
        Traversal<N>* walk = walks.openings[i].walk;
        Index* top = walk->top;
        __builtin_memcpy(top, children + 4 * i, 16);
        __builtin_memcpy(top + Traversal<N>::to_distance, distances + 4 * i, 16);
        walks.advance(walk, top + met_counts[4 * i], counts);
    }
    return counts;
}

template <int N, int Form>
TUMBLE_FLATTEN [[gnu::noinline]] void enter_form(const RayTests<N>& trials, int count, RayEntries<N>& entries) {
    struct Line {
        Vec<N, D> origin, direction;
    };
    struct Place {
        Vec<N, D> position;
        Rotation<N, D> rotation;
    };
    for (int first = 0; first < count; first += doubles_in<D>) {
        const Line ray = load_lanes<D, Line>([&](int lane) { return trials.rays[first + lane]; });
        const Place pose = load_lanes<D, Place>([&](int lane) { return trials.poses[first + lane]; });
        const Rotation<N, D> back = inverse(pose.rotation);
        const RayEntry<N, D> entry = enter_lanes<Form, D>(
            trials.convexes + first, back * (ray.origin - pose.position), back * ray.direction);
        const Vec<N, D> normal = pose.rotation * entry.normal;
        __builtin_memcpy(entries.distances + first, &entry.distance, sizeof(D));
        for (int k = 0; k < N; ++k) __builtin_memcpy(entries.normals[k] + first, &normal[k], sizeof(D));
    }
}

template <int N, int Form = 0>
void enter_all(int form, RayTests<N>& trials, int count, RayEntries<N>& entries) {
    if constexpr (Form + 1 < form_count<N>) {
        if (form != Form) return enter_all<N, Form + 1>(form, trials, count, entries);
    }
    for (int i = count; i < count + doubles_in<D> - 1; ++i) {
        trials.rays[i] = trials.rays[count - 1], trials.poses[i] = trials.poses[count - 1];
        trials.convexes[i] = trials.convexes[count - 1];
    }
    enter_form<N, Form>(trials, count, entries);
}

}  // namespace

const RayInstructionSet ray_simd::TUMBLE_SIMD = {{open<2>, enter_all<2>}, {open<3>, enter_all<3>}};

}  // namespace tumble
