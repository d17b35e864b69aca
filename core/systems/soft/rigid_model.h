// A stand-in for the rigid bodies around soft ones, which takes the soft bodies' short substeps with them.
//
// It has the bodies' masses, contacts and joints, so that a soft body meets a crate as something that stands
// on a floor, and a wheel as something on an axle. The real solver then gets the mean force of the soft
// bodies. That leaves out when in the step the force acted, so the model is run again with the mean force,
// and the difference between its two results corrects the real bodies' poses.
#pragma once

#include <unordered_map>

#include "state/world.h"
#include "systems/soft/geometry.h"

namespace tumble::soft {

struct Movement {
    Float4 linear{}, angular{};

    Float4 at(Float4 arm) const { return linear + cross3(angular, arm); }
};

struct Proxy {
    Movement velocity, moved;  // `moved` is since the step began.
    Movement received;         // The impulse from soft bodies, about its centre of mass.
    Float4 inverse_mass{};
    Float4 inverse_inertia[3] = {};  // Columns, along world axes.
    float inertia_bound = 0;         // At least the inverse inertia's largest eigenvalue.
    bool is_dynamic = false, has_rows = false;
    float burden =
        0;  // The mass of the vertices that have pushed it since its rows were solved, over its own.
    Float4 center{};  // When the step began, from the island's origin.

    Float4 spin_from(Float4 moment) const {
        return inverse_inertia[0] * moment[0] + inverse_inertia[1] * moment[1] +
               inverse_inertia[2] * moment[2];
    }
    void push(Movement& changed, Float4 impulse, Float4 moment) const {
        changed.linear += impulse * inverse_mass;
        changed.angular += spin_from(moment);
    }
};

// What the step must do to a real body.
template <int N>
struct Coupling {
    // Either added to what the real solver gives, or in place of it.
    template <class Place, class Rate>
    struct Correction {
        Place place;
        Rate velocity;
        bool replaces;
    };

    Index body;
    Vec<N> impulse;
    Angular<N> angular_impulse;
    Correction<Vec<N>, Vec<N>> linear;  // Of its centre of mass.
    Correction<Rotation<N>, Angular<N>> angular;
};

template <int N>
class RigidModel {
  public:
    std::vector<Proxy> proxies;  // The first is the ground.

    // Takes the bodies that move freely, and adds whatever holds them as bodies that keep their velocities.
    // `seen` has the pose from which each kinematic one sets out.
    void load(const World<N>& world, std::span<const Index> bodies,
              const std::unordered_map<Index, Pose<N>>& seen, const Vec<N>& origin, double dt, float h);

    Index body_of(Index proxy) const { return details_[proxy].body; }
    Index proxy_of(Index body) const { return places_.at(body); }
    bool has_rows() const { return !rows_.empty(); }

    // The pose of its body, from the island's origin: now, and at the end of the step if it keeps its
    // velocity.
    Pose<N> pose_of(Index proxy, float later = 0) const;

    // Turns the bodies' axes and the joints' rows to where the bodies are now.
    void relinearize();
    bool has_turned_far() const;
    void accelerate();
    void solve_rows();
    void solve_rows_of(Index proxy);
    void forget_impulses(float kept);  // Keeps this share of the substep's change to each.
    void move();

    // Call after the last substep. The run had `holds` calls of `relinearize`, each with `substeps` substeps
    // of `rounds` rounds.
    void conclude(Index holds, Index substeps, Index rounds, std::vector<Coupling<N>>& couplings);

  private:
    struct Detail {
        Index body;
        Rotation<N> rotation = Rotation<N>::identity();  // As of the last `relinearize`.
        Float4 turned{};                                 // Likewise.
        Movement acceleration;
        Float4 torque{};
    };

    struct Row {
        enum Role { lock, stop, friction, drive };

        Role role;
        Index a, b;
        Movement on_a, on_b;  // The Jacobian, with its signs.
        float mass = 0;
        float value = 0;  // Its error or its gap, when neither body has moved.
        float impulse = 0, warm_start = 0;
        float low = -3e38f, high = 3e38f;  // Of the impulse.
        float speed = 0;                   // The rate that it drives towards, or a stop's bounciness.
        float stiffness = 0, damping = 0;  // A drive with neither is rigid.
        float friction_share = 0;
        Index normal = none;  // A friction row's contact.
        Index joint = none;
        int coordinate = 0;
        float sign = 1, goal = 0;  // The error is sign · (coordinate's change) + goal.
    };

    struct JointRows {
        Index index, a, b, first_row, end_row;
        double angle;
        double start[coordinate::count];
    };

    Index add_proxy(Index body, bool is_free);
    void add_contact(const Manifold<N>& manifold, Index a, Index b);
    void add_joint(Index index, Index a, Index b);
    void measure_joint(JointRows& joint, bool is_first);
    void update_inertia(Index proxy);
    bool is_loose(Index proxy) const;
    void solve(Row& row);
    void weigh(Row& row) const;
    float along(const Row& row, Movement Proxy::* movement) const;
    void push(const Row& row, Movement Proxy::* movement, float amount);

    const World<N>* world_ = nullptr;
    const std::unordered_map<Index, Pose<N>>* seen_ = nullptr;
    Vec<N> origin_{};
    double dt_ = 0;
    float h_ = 0;

    std::unordered_map<Index, Index> places_;
    std::vector<Detail> details_, first_details_;
    std::vector<Row> rows_, first_rows_;
    std::vector<JointRows> joints_, first_joints_;
    std::vector<Proxy> first_proxies_;
    std::vector<std::vector<Index>> rows_by_proxy_;
};

}  // namespace tumble::soft
