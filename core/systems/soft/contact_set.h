// An island's contacts: when they are searched for, and what one search hands on to the next.
//
// A search assumes that everything goes straight on, within an allowance, as a Verlet list does. Its contacts
// last until something leaves its allowance or has slid too far, so calm bodies search once in a step, and
// nothing that is thrown about can pass through.
#pragma once

#include "base/thread_pool.h"
#include "systems/soft/obstacle_search.h"
#include "systems/soft/pair_search.h"
#include "systems/soft/sandwiches.h"

namespace tumble::soft {

template <int N>
class ContactSet {
  public:
    std::vector<ContactRow> rows;
    Sandwiches sandwiches;

    // The arguments must last until `finish`.
    void begin(const World<N>& world, std::span<Part<N>> parts, Vertices& vertices, RigidModel<N>& model,
               const VertexPass& pass, const Kernels& kernels);

    // Call before each substep, with the time that is left of the step. Returns false if something has run
    // away.
    bool update(TaskGroup& tasks, float left);

    bool is_sound() const;

    // Leaves the contacts with their bodies, and lists what each has touched.
    void finish();

  private:
    struct Searches {
        ObstacleSearch<N> obstacles;
        PairSearch<N> pairs;
    };

    struct Job {
        Index a, b;  // Parts. With `none` for b, a meets the rigid bodies.
        std::vector<ContactRow> rows;
        float lifetime;
    };

    bool has_strayed();
    void remember();
    void fit_boxes(Part<N>& part, const SearchSettings& settings);
    void list_jobs();
    void search(TaskGroup& tasks, float left);
    bool widen_for_impacts();
    void inherit_forces();

    const World<N>* world_;
    std::span<Part<N>> parts_;
    Vertices* vertices_;
    RigidModel<N>* model_;
    VertexPass pass_;
    const Kernels* kernels_;

    float elapsed_, lifetime_, since_check_;  // s
    std::vector<Proxy> expected_;             // The proxies as of the last search.
    std::vector<Job> jobs_;
    Index job_count_;
    std::vector<Index> order_;
    PerWorker<Searches> searches_;
};

}  // namespace tumble::soft
