// Ropes, cloth and soft solids: their records, their settings, and the system that steps them.
#pragma once

#include "systems/record_system.h"
#include "systems/soft/mesh.h"

namespace tumble {
namespace soft {

using Vec3f = Vec<3, float>;

template <int N>
struct Pin {
    Index vertex, body;
    Vec<N> anchor;  // In the body's frame.
    Vec3f force{};  // On the vertex, from a dynamic body. N
};

// What the next search needs of a contact, to warm start it and to know which side it was on.
struct PastContact {
    Id other;
    Index feature, other_feature;
    float weights[2];
    Vec3f normal, force;
};

// A rigid body that was near it in the last step.
template <int N>
struct Neighbour {
    Index index;
    Id id;
    Pose<N> pose;  // Where the soft body last saw it, which a character or a teleported body has since left.
    bool is_held;  // It is dynamic, and they pushed each other.
};

// What it touched or overlapped in the last step. The vectors are means over that step, by the force.
template <int N>
struct Touch {
    Id other;
    Index collider = none;  // The other's slot, or `none` for a soft body.
    bool is_trigger = false;
    Vec<N> point{}, normal{}, impulse{};  // The normal and the impulse act on the soft body.
    Vec<N> relative_velocity{};           // The other's less its own, before the impact.
};

// The boxes of a mesh's nodes, for queries, and the positions that they were fitted to.
template <int N>
struct FittedTree {
    std::shared_ptr<const Mesh> mesh;
    std::vector<Vec<N>> positions;
    std::vector<Bounds<N>> boxes;
};

}  // namespace soft

template <int N>
struct SoftBody {
    Id id = 0;
    Definition definition;
    std::shared_ptr<const soft::Mesh> mesh;

    double mass = 1, stretch = 1, bend = 0, poisson_ratio = 0.3, damping = 0.02;
    double pressure = 0, bulk_modulus = 0, tear_strain = infinity, thickness = 0.01;
    double drag = 0, drag_coefficient = 0, gravity_scale = 1;
    std::uint32_t included_layers = 0, excluded_layers = 0;
    std::uint8_t layer = 0;
    bool self_collision = false, enabled = true, allow_sleep = true;
    Material material;

    std::vector<Vec<N>> positions, velocities;
    std::vector<Vec<N>> previous_positions;  // Before the last step.
    std::vector<Vec<N>> forces;              // For the next step, or empty.
    std::vector<soft::Pin<N>> pins;          // In the order of their vertices.
    std::vector<std::uint8_t> is_torn;       // By element.
    Index torn_count = 0;
    double since_tear = 1e9;  // s

    bool is_sleeping = false;
    double sleep_timer = 0;                 // s
    std::vector<Vec<N>> resting_positions;  // When the timer started.
    std::uint64_t surroundings = 0;         // A digest of what was around it when it fell asleep.

    // Of the last step. The lists of ids are sorted.
    std::vector<Index> tears;
    std::vector<Id> touching;             // Colliders and soft bodies.
    std::vector<soft::Touch<N>> touches;  // Those, and triggers, as its events have told of them.

    // Caches. The elements' memories are made afresh if they are empty.
    Bounds<N> bounds{};  // Of its vertices.
    std::vector<soft::Bundled<float>> stretching_memory, bending_memory;
    std::vector<soft::Vec3f> supports;  // By vertex, the force from static geometry. N
    std::vector<soft::PastContact> contacts;
    std::vector<Id> tangled;  // The newer solids that it is being moved out of (untangling.h).
    std::vector<soft::Neighbour<N>> neighbours;
    float unrest = 0;    // How fast its vertices left their straight paths. m/s
    float interval = 0;  // How long its last contacts lasted. s

    double radius() const { return thickness / 2; }
};

template <int N>
inline constexpr Setting soft_body_settings[] = {
    setting<&SoftBody<N>::mass>({"mass",
                                 Setting::number,
                                 {1e-9, 1e12, false, "positive, from 1e-9 to 1e12"},
                                 Setting::wakes,
                                 "Of the whole, spread evenly over its material. kg."}),
    setting<&SoftBody<N>::stretch>({"stretch_stiffness", Setting::number, range::positive, Setting::wakes,
                                    "The load for each unit of strain: a rope's EA in N, a cloth's Et in "
                                    "N/m, a solid's Young's modulus in Pa."}),
    setting<&SoftBody<N>::bend>({"bend_stiffness", Setting::number, range::not_negative, Setting::wakes,
                                 "A rope's EI in N·m², or a cloth's flexural rigidity in N·m."}),
    setting<&SoftBody<N>::poisson_ratio>({"poisson_ratio",
                                          Setting::number,
                                          {0, 0.49, false, "from 0 to 0.49"},
                                          Setting::wakes,
                                          "How well a solid keeps its volume: near 0.5, fully."}),
    setting<&SoftBody<N>::damping>({"damping", Setting::number, range::not_negative, Setting::wakes,
                                    "The time in which the material relaxes. It slows no rigid motion. s."}),
    setting<&SoftBody<N>::pressure>(
        {"pressure",
         Setting::number,
         {0, 1e12, false, "from 0 to 1e12"},
         Setting::wakes,
         "Of what fills a closed surface, at its rest volume, over that outside. Pa."}),
    setting<&SoftBody<N>::bulk_modulus>(
        {"bulk_modulus",
         Setting::number,
         {0, 1e12, false, "from 0 to 1e12"},
         Setting::wakes,
         "How hard what fills a closed surface resists a change of volume. Pa."}),
    setting<&SoftBody<N>::tear_strain>(
        {"tear_strain",
         Setting::number,
         {1e-6, 1e30, true, "positive (inf for never)"},
         Setting::wakes,
         "Cloth or a rope tears where it is stretched by more than this share."}),
    setting<&SoftBody<N>::thickness>({"thickness", Setting::number, range::size, Setting::wakes,
                                      "Other things stay half of this from its surface. m."}),
    setting<&SoftBody<N>::drag>({"drag", Setting::number, range::not_negative, Setting::wakes,
                                 "The rate at which each vertex loses its velocity. 1/s."}),
    setting<&SoftBody<N>::drag_coefficient>({"drag_coefficient", Setting::number, range::not_negative,
                                             Setting::wakes,
                                             "C in the air's drag on each part of its surface, ½ρ·C·A·v²."}),
    setting<&SoftBody<N>::gravity_scale>(
        {"gravity_scale", Setting::number, range::finite, Setting::wakes, "Multiplies the gravity on it."}),
    setting<&SoftBody<N>::layer>({"layer", Setting::whole_number, {0, 31}, Setting::wakes, "0 to 31."}),
    setting<&SoftBody<N>::included_layers>(
        {"include_layers",
         Setting::layer_mask,
         {},
         Setting::wakes,
         "A mask of layers that it meets even if the world's layers ignore each other."}),
    setting<&SoftBody<N>::excluded_layers>({"exclude_layers",
                                            Setting::layer_mask,
                                            {},
                                            Setting::wakes,
                                            "A mask of layers that it passes through."}),
    setting<&SoftBody<N>::self_collision>(
        {"self_collision", Setting::flag, {}, Setting::wakes, "Whether it collides with itself."}),
    setting<&SoftBody<N>::enabled>(
        {"enabled",
         Setting::flag,
         {},
         Setting::wakes,
         "A disabled one keeps its state, and takes no part in steps or queries."}),
    setting<&SoftBody<N>::allow_sleep>(
        {"allow_sleep", Setting::flag, {}, Setting::wakes, "Whether it may fall asleep."}),
};

template <int N>
struct SoftWorkspace;

// The records are in the order of their ids, whose low bits are their indices.
template <int N>
class SoftSystem final : public RecordSystem<N, SoftBody<N>> {
  public:
    SoftSystem();
    ~SoftSystem() override;

    std::map<Index, soft::FittedTree<N>> trees;  // A cache, which is no part of the state.

    std::size_t workload() const override;
    double Timings::* own_stage() const override;
    void before_solve(World<N>& world, TaskGroup& tasks, double dt) override;
    void after_solve(World<N>& world, double dt) override;
    void after_impacts(World<N>& world, double dt) override;
    void removing_collider(World<N>& world, Index collider) override;
    void removing_body(World<N>& world, Index body) override;
    void editing_grid(World<N>& world, Index grid, const Shape<N>& after, const Bounds<N>& changed) override;

    void visit_objects(const State<N>& state, FieldVisitor& visitor) override;
    void fields_written(State<N>& state) override;
    void validate(const State<N>& state) const override;
    void take_shared(const System<N>& built) override;
    void archive_to(Archive& out) override;

  private:
    std::unique_ptr<SoftWorkspace<N>> workspace_;
};

// Edits. Each wakes the body, and what it holds up.

// `given` has its mesh, its settings and its positions. Returns its index.
template <int N>
Index add_soft_body(World<N>& world, SoftBody<N> given);

template <int N>
void remove_soft_body(World<N>& world, Index index);

template <int N>
void wake_soft_body(World<N>& world, SoftBody<N>& body);

// Call after its positions were written. Its material forgets how it was strained before.
template <int N>
void soft_body_placed(SoftBody<N>& body);

// Replaces any pins that these vertices have. Of several for one vertex, the last holds.
template <int N>
void set_pins(SoftBody<N>& body, std::vector<soft::Pin<N>> pins);

template <int N>
void tear_element(SoftBody<N>& body, Index element);

// Tells the elements' memories which are torn. Call it after a run of `tear_element`.
template <int N>
void mark_torn(SoftBody<N>& body);

// The length of the substeps that its material needs, and of the time for which its bending may be held. s
struct SoftRates {
    double substep, hold;
};

template <int N>
SoftRates rates_of(const SoftBody<N>& body);

}  // namespace tumble
