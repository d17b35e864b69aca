// Collision and trigger events.
//
// Invariant: a contact is reported from its Enter to its Exit, and ending a reported contact in any
// way writes that Exit. Enter and Exit are written as they happen; Stay, of which there can be
// thousands, only when someone asks.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
Event<N>& add_event(const State<N>& world, Events<N>& events, Index index_a, Index index_b, bool is_trigger,
                    Phase phase);

// The world's time moves on as a step ends, so while it `is_stepping` the step's end is yet to come.
template <int N>
void describe(const State<N>& world, Events<N>& events, const Contact<N>& contact, Phase phase,
              bool is_stepping = false);

template <int N>
void report(World<N>& world, Index index, bool touching);

// Settles the solid contacts whose manifolds began or ceased to touch in this step.
template <int N>
void report_collisions(World<N>& world);

enum class Wanted { triggers, collisions, awaited };

// The last step's events: triggers first; within each kind Enter and Exit as they happened, then Stay.
template <int N>
Events<N> collect_events(const State<N>& world, Wanted wanted, bool with_stays);

}  // namespace tumble
