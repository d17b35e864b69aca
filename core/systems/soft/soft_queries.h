// Queries against soft bodies. They meet the surface as it is drawn: that of a rope has its thickness, and
// those of cloth and solids have none.
#pragma once

#include "queries/queries.h"
#include "systems/soft/soft_body.h"

namespace tumble {

// On a soft body, `collider` is its id, and `piece` the element of a rope or a cloth, or a solid's facet.
template <int N>
struct SoftHit : Hit<N> {
    Index vertex = none;  // The nearest corner of that piece.
};

// The soft bodies that a filter admits. It fits a body's tree when a query first comes near it, so threads
// may share it only after `fit_all`. Each method takes what the same query has found among the colliders.
template <int N>
class SoftQueries {
  public:
    SoftQueries(const State<N>& world, const Filter& filter) {
        SoftSystem<N>* system = world.systems.template find<SoftSystem<N>>();
        if (system && !system->records.empty()) admit(*system, filter, world.space.metre);
    }

    bool empty() const { return targets_.empty(); }
    void fit_all();

    SoftHit<N> raycast(const Hit<N>& rigid, const Ray<N>& ray) {
        return empty() ? SoftHit<N>{rigid} : cast(rigid, nullptr, {}, ray);
    }
    // A null shape is a ray.
    SoftHit<N> cast(const Hit<N>& rigid, const Shape<N>* shape, const Rotation<N>& rotation,
                    const Ray<N>& ray);
    std::vector<SoftHit<N>> cast_all(const std::vector<Hit<N>>& rigid, const Shape<N>* shape,
                                     const Rotation<N>& rotation, const Ray<N>& ray);
    std::vector<Id> overlap(std::vector<Id> rigid, const Shape<N>& shape, const Pose<N>& pose);
    SoftHit<N> closest_point(const Hit<N>& rigid, const Vec<N>& point, double limit);

  private:
    struct Target {
        const SoftBody<N>* body;
        soft::FittedTree<N>* tree;
        bool is_fitted = false;
    };

    void admit(SoftSystem<N>& system, const Filter& filter, double metre);
    const soft::FittedTree<N>& fitted(Target& target);
    void cast_at(Target& target, const Shape<N>* shape, const Rotation<N>& rotation, const Ray<N>& ray,
                 SoftHit<N>& best);

    std::vector<Target> targets_;
    double metre_ = 1;
};

extern template class SoftQueries<2>;
extern template class SoftQueries<3>;

// The triggers that it overlaps, with its thickness.
template <int N>
std::vector<Index> triggers_around(const World<N>& world, const SoftBody<N>& body);

}  // namespace tumble
