// Collision and trigger events.
//
// Invariant: a contact `is_reported` from its Enter to its Exit, and removing a reported contact in any way
// writes that Exit. Enter and Exit are written as they happen. Stay events, of which there can be thousands,
// are written only on request.
#pragma once

#include "state/world.h"

namespace tumble {

// Appends the contact's event, with its points, impulse and time. The world's time advances only as a step
// ends, so `is_stepping` says that the event lies in the step that begins at that time.
template <int N>
void write_event(const State<N>& world, Events<N>& events, const Contact<N>& contact, Phase phase,
                 bool is_stepping = false);

// Writes an Enter or an Exit if `touching` differs from what was last reported.
template <int N>
void report_touching(World<N>& world, Index index, bool touching);

// Writes both an Enter and an Exit for a collider that passed through a trigger, unless they still overlap.
template <int N>
void report_crossing(State<N>& world, Index a, Index b);

// Reports the solid contacts whose manifolds began or ceased to touch in this step.
template <int N>
void report_collisions(World<N>& world);

// `awaited` selects the events, of either kind, that a callback listens for.
enum class Wanted { triggers, collisions, awaited };

// The last step's events: triggers first; within each kind Enter and Exit as they happened, then Stay.
template <int N>
Events<N> collect_events(const State<N>& world, Wanted wanted, bool with_stays);

}  // namespace tumble
