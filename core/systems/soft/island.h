// Takes soft bodies that may meet, and a model of the rigid bodies around them, through a step.
//
// The elements are explicit finite elements, integrated by the leapfrog method in substeps as short as their
// stiffness needs. So a material has exactly its stiffness whatever the step, and however heavy its load.
#pragma once

#include "systems/soft/contact_solver.h"
#include "systems/soft/walkers.h"

namespace tumble::soft {

template <int N>
struct Island {
    std::vector<SoftBody<N>*> bodies;           // In the order of their ids.
    std::vector<std::vector<Index>> obstacles;  // For each: colliders of moving bodies, body by body.
    std::vector<Index> rigid_bodies;
    std::vector<Coupling<N>> couplings;          // The result.
    std::vector<std::vector<Touch<N>>> touches;  // For each body.
    std::vector<Walker<N>> walkers;
    bool has_run_away = false;
};

template <int N>
class IslandSolver {
  public:
    // It changes only the island and its soft bodies.
    void run(const World<N>& world, Island<N>& island, TaskGroup& tasks, double dt);

  private:
    // A run of a part's bundles: of elements, or of vertices.
    struct Job {
        Index part, begin, end, phase;
    };

    void choose_substeps();
    void load_model();
    void load_part(Part<N>& part);
    void load_pins(Part<N>& part);
    void list_jobs();
    void run_elements(TaskGroup& tasks, const std::vector<Job>& jobs, ElementSet Mesh::* set,
                      ElementPass Part<N>::* pass);
    void renew_held_forces(TaskGroup& tasks);
    void turn_pins();
    void take_substep(TaskGroup& tasks);
    void store(Part<N>& part);

    const World<N>* world_;
    Island<N>* island_;
    const Kernels* kernels_;
    double dt_;
    Index holds_, substeps_, rounds_;  // Holds in the step, substeps in a hold, and rounds in a substep.
    Vec<N> origin_;
    VertexPass pass_;

    std::vector<Part<N>> parts_;
    Vertices vertices_;
    RigidModel<N> model_;
    Walkers<N> walkers_;
    ContactSet<N> contacts_;
    ContactSolver<N> contact_solver_;
    std::vector<Vec<N>> shifts_;  // By part, how fast it is being moved out of other solids.
    std::vector<PinRow> pin_rows_;
    std::vector<Pin<N>*> pins_;  // Of those rows.
    std::vector<Job> stretching_jobs_, kink_jobs_, hinge_jobs_, vertex_jobs_;
    std::unordered_map<Index, Pose<N>> seen_;
};

}  // namespace tumble::soft
