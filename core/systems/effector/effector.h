// Effectors: triggers that act on the dynamic bodies in them, as force zones or as water. They push only
// awake bodies. A stream, or a zone whose own body is awake, keeps the bodies in it awake.
#pragma once

#include <compare>
#include <span>

#include "dynamics/stiff_forces.h"
#include "systems/record_system.h"

namespace tumble {

template <int N>
struct Effector {
    enum class Kind { area, point, buoyancy };

    Kind kind = Kind::area;
    Vec<N> vector{};      // An area's force in the trigger's frame, or the water's flow in the world's.
    double strength = 0;  // A point effector's force at 1 m, or the water's density.
    int falloff = 0;      // The power of the distance that a point effector's force is divided by.
    bool ignores_mass = false;
    double drag = 0, angular_drag = 0;  // 1/s
    double level = infinity;            // Of the water above the trigger's origin; infinite for its top.
};

// A collider that is in some water, or may get there within the step (systems/effector/buoyancy.h).
struct SubmergedPart {
    Index body, collider, water;

    auto operator<=>(const SubmergedPart&) const = default;
};

// Its records are by collider.
template <int N>
class EffectorSystem final : public RecordSystem<N, Effector<N>>, public StiffForces<N> {
  public:
    void apply_forces(World<N>& world, TaskGroup& tasks, double dt) override;
    void removing_collider(World<N>& world, Index collider) override;
    void visit_collider(const State<N>& state, Index collider, FieldVisitor& visitor) override;
    void validate(const State<N>& state) const override;
    void archive_to(Archive& out) override;

    bool acts_on(Index body) const override;
    double frequency(const World<N>& world, Index body) const override;
    BodyForces<N> forces_at(const World<N>& world, Index body, const BodyState<N>& now,
                            double time) const override;
    void apply_as_constant(World<N>& world, Index body, double dt) const override;

    std::span<const SubmergedPart> submerged_parts(Index body) const;

  private:
    void apply_zones(World<N>& world, double dt) const;
    void find_submerged_parts(World<N>& world, Index water, double dt);
    void hold_water(World<N>& world, const SubmergedPart& part, double dt) const;

    // Sorted, and valid within a step. Once the forces are applied, only the parts that bob fast remain.
    std::vector<SubmergedPart> submerged_;
};

extern template class EffectorSystem<2>;
extern template class EffectorSystem<3>;

}  // namespace tumble
