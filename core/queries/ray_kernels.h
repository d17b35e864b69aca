// The two loops of a batch of rays, compiled for each instruction set, and the lists that they work on.
#pragma once

#include "geometry/ray_convex.h"

namespace tumble {

// How many rays go through the trees together: enough to fill the lanes when few are left.
inline constexpr int packet_size = 256;
// A list has room for its last item to be repeated up to a whole vector.
inline constexpr int list_size = packet_size + 8;

// One ray on its way through one tree.
template <int N>
struct alignas(64) Traversal {
    // From a child on a stack to its distance, in words. Whole pages apart they would share cache sets.
    static constexpr int to_distance = packet_size * walk_stack_size + 528;

    Float4 above, below;  // The origin, rounded up and down.
    Float4 rate;          // 1 / direction. The last lane is the distance beyond which nothing matters.
    const TreeNode<N>* nodes;
    Index* top;  // Just past the children that are yet to be visited: nearest on top, `none` at the bottom.
};

// Every walk that has not ended is in one of these lists.
template <int N>
struct Traversals {
    struct Opening {
        Traversal<N>* walk;
        const TreeNode<N>* node;
    };
    struct Arrival {
        Traversal<N>* walk;
        Index item;
    };

    Opening openings[list_size];
    Arrival arrivals[list_size];

    struct Counts {
        std::size_t openings = 0, arrivals = 0;
    };

    // Takes the child below `top` off the stack. What it is cannot be predicted, so both lists are written.
    TUMBLE_INLINE void advance(Traversal<N>* walk, Index* top, Counts& counts) {
        constexpr Index leaf = TreeNode<N>::leaf;
        const Index child = *(walk->top = top - 1);
        const TreeNode<N>* node = walk->nodes + (child < leaf ? child : 0);
        __builtin_prefetch(node), __builtin_prefetch(node->child);
        openings[counts.openings] = {walk, node}, arrivals[counts.arrivals] = {walk, child - leaf};
        counts.openings += child < leaf, counts.arrivals += child - leaf < none - leaf;
    }
};

// Exact tests of rays against convexes of one form.
template <int N>
struct RayTests {
    const Ray<N>* rays[list_size];
    const Pose<N>* poses[list_size];
    const Convex<N>* convexes[list_size];
};

// Their results, in the world's frame.
template <int N>
struct RayEntries {
    alignas(64) double distances[list_size], normals[N][list_size];
};

template <int N>
struct RayKernels {
    // Takes each opening one node further.
    typename Traversals<N>::Counts (*open)(Traversals<N>&, typename Traversals<N>::Counts);
    void (*enter)(int form, RayTests<N>&, int count, RayEntries<N>&);
};

struct RayInstructionSet {
    RayKernels<2> in_2d;
    RayKernels<3> in_3d;
};

namespace ray_simd {
extern const RayInstructionSet sse2, avx2, avx512, neon, portable;
}

}  // namespace tumble
