// Kinematic bodies that go along with the body above them, on top of any motion of their own.
//
// Before a step, each is sent to where its carrier is expected to take it, so that it pushes and carries what
// it touches. After the step it is put exactly in place.
#pragma once

#include "hierarchy/hierarchy.h"

namespace tumble {

// Call after a change to the node's pose, its parent or its body.
void review_kinematic_child(const Scene& scene, Index index);

// If the node is such a child, moves it by as much as its carrier has moved since the last step.
void catch_up_kinematic_child(Scene& scene, Index index);

void lead_kinematic_children(Scene& scene);
void settle_kinematic_children(Scene& scene);

}  // namespace tumble
