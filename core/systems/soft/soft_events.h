// Turns what soft bodies touch into the world's events, in which a soft body stands as its own collider.
//
// Invariant: a body's `touches` have each had an Enter and no Exit. Of two soft bodies, the older reports.
#pragma once

#include "systems/soft/soft_body.h"

namespace tumble::soft {

inline constexpr std::uint8_t tear_bit = 1 << 6;  // In `World::listeners`, beside those of `event_bit`.

// Reports the step's touches of a body. `solids` is null if it slept through the step, and so keeps its own.
template <int N>
void report_touches(World<N>& world, SoftBody<N>& body, const std::vector<Touch<N>>* solids);

// Call before a collider or a soft body is removed. The Exits come with the next step.
template <int N>
void end_touches(World<N>& world, Id removed);

// The event of a touch that lasts.
template <int N>
void write_stay(const World<N>& world, Events<N>& events, const SoftBody<N>& body, const Touch<N>& touch);

// Whether a body with a callback for that has torn in the last step.
template <int N>
bool has_awaited_tears(const World<N>& world);

// For the stored fields, and their validation.
template <int N>
void visit_touches(SoftBody<N>& body, FieldVisitor& visitor);

template <int N>
bool has_valid_touches(const State<N>& state, const SoftBody<N>& body);

}  // namespace tumble::soft
