// Finds the colliders that form one surface with a given one, for internal edge removal.
#pragma once

#include "collision/internal_edges.h"
#include "dynamics/contacts.h"

namespace tumble {

// The other colliders of a's body that b collides with. All static colliders count as one body.
template <int N>
class SiblingColliders final : public Siblings<N> {
  public:
    SiblingColliders(const State<N>& world, const Collider<N>& a, const Collider<N>& b)
        : world_(world), a_(a), b_(b) {}

    // Null if there can be none.
    const Siblings<N>* if_any() const {
        const Body<N>& body = world_.bodies[a_.body];
        return a_.body == ground || body.first_collider != body.last_collider ? this : nullptr;
    }

    void find(const Vec<N>& point, double distance, std::vector<Sibling<N>>& found) const override {
        const BroadPhase<N>& broad = world_.space.broad_phase;
        const FloatBounds<N> box = round_out(Bounds<N>::around(a_.pose * point, filled<N>(distance)));
        broad.overlapping(broad.both, none, box, [&](Index index) {
            const Collider<N>& other = world_.collider(index);
            if (&other == &a_ || other.body != a_.body || other.is_trigger) return;
            if ((a_.is_one_way || !other.is_one_way) && should_collide(world_, other, b_))
                found.push_back({&*other.shape, frame_of(to_local(other.pose, a_.pose))});
        });
    }

  private:
    const State<N>& world_;
    const Collider<N>&a_, &b_;
};

}  // namespace tumble
