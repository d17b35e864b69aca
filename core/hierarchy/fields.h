// The part of a hierarchy that a scene's description leaves out, for saved games: where bodies have been
// sent, what kinematic children remember, and the last bits of each frame.
#pragma once

#include "hierarchy/hierarchy.h"
#include "state/field_visitor.h"

namespace tumble {

// Visits nodes and mounts oldest first. The links between them are no fields, so no number can break them.
void visit_hierarchy(const Scene& scene, FieldVisitor& visitor);

}  // namespace tumble
