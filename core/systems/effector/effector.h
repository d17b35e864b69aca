// Effectors: triggers that act on the dynamic bodies in them, as force zones or as water. They push only
// awake bodies. In 2D a solid collider may have a surface effector, which drives what touches it. A stream,
// or a zone whose own body is awake, keeps the bodies in it awake. A force zone may also be a solid's
// surface.
#pragma once

#include <compare>
#include <span>

#include "dynamics/stiff_forces.h"
#include "systems/record_system.h"

namespace tumble {

template <int N>
struct Effector {
    enum class Kind { area, point, buoyancy, surface };

    Kind kind = Kind::area;
    Vec<N> vector{};      // An area's force in the trigger's frame, or the water's flow in the world's.
    double strength = 0;  // A point effector's force at 1 m, the water's density, or a surface's force scale.
    int falloff = 0;      // The power of the distance that a point effector's force is divided by.
    bool ignores_mass = false;
    double drag = 0, angular_drag = 0;  // 1/s
    double level = infinity;            // Of the water above the trigger's origin; infinite for its top.
    bool is_global = false;             // An area's force is in the world's frame.
    bool is_from_body = false;          // A point effector acts from its body's centre of mass.
    bool is_off_center = false;         // It acts at the colliders' mean origin, or a surface at the contact.
    double speed = 0;                   // Of a surface, clockwise. m/s
    bool is_on_contact = false;         // A force zone's collider is solid, and it acts on what touches it.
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
    std::optional<Zone<N>> zone_of(const State<N>& state, Index collider) const override;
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
    void apply_surface(World<N>& world, Index surface, const Effector<N>& effector, double dt) const;
    void find_submerged_parts(World<N>& world, Index water, double dt);
    void hold_water(World<N>& world, const SubmergedPart& part, double dt) const;

    // Sorted, and valid within a step. Once the forces are applied, only the parts that bob fast remain.
    std::vector<SubmergedPart> submerged_;
};

extern template class EffectorSystem<2>;
extern template class EffectorSystem<3>;

}  // namespace tumble
