// The contacts and the pins of soft bodies, and their solver.
//
// A row holds a weighted sum of up to four vertices against a rigid body or against zero. It is solved for
// velocities by warm-started Gauss-Seidel, without restitution: a soft body bounces by its own elasticity.
// Overlap is pushed out apart from that, and leaves no velocity behind.
#pragma once

#include "systems/soft/kernels.h"
#include "systems/soft/rigid_model.h"
#include "systems/soft/tuning.h"

namespace tumble::soft {

struct ContactRow {
    Index vertices[4];
    float weights[4];
    Index count;
    Index proxy = 0;
    Float4 normal{};  // Towards the vertices with positive weights.
    Float4 arm{};     // From the proxy's centre of mass.
    Float4 surface_velocity{};
    Float4 impulse{};  // Over a substep.
    float gap;         // As found, and after `anchor` as it would be if nothing had moved in this step. m
    float slop;        // m
    float static_friction, dynamic_friction;
    float mass = 0, friction_mass = 0;
    float burden = 0;  // The vertices' mass over the proxy's.

    // Against a tight curve, the row follows the nearest point. The curve is at `radius` from a point, or
    // from a line through it along `axis`.
    float radius = 0;
    Float4 pivot{}, axis{};  // The pivot is from the proxy's centre of mass, less its turn in this step.

    // What it is between, and how fast they near each other and move past each other. m/s
    Index part, feature, other_feature;
    Id other;
    float approach, speed;
    float reach;  // The allowances of both. m
};

// A vertex that is pinned to a dynamic body.
struct PinRow {
    Index vertex, proxy;
    Float4 arm{}, error{};  // The error is as it would be if nothing had moved in this step.
    Float4 impulse;
    float mass, push;  // `push` is how much of the error a substep may remove. m
};

class RowSolver {
  public:
    RowSolver(const VertexPass& vertices, Proxy* proxies) : v_(vertices), proxies_(proxies) {}

    Float4 sum(const ContactRow& row, const Float4* table) const {
        Float4 total = table[row.vertices[0]] * row.weights[0];
        for (Index k = 1; k < row.count; ++k) total += table[row.vertices[k]] * row.weights[k];
        return total;
    }

    Float4 relative(const ContactRow& row, const Float4* table, Movement Proxy::* movement) const {
        return row.proxy ? sum(row, table) - (proxies_[row.proxy].*movement).at(row.arm) : sum(row, table);
    }

    float gap_of(const ContactRow& row) const {
        return row.gap + dot3(row.normal, relative(row, v_.moved, &Proxy::moved));
    }

    // A bound on the inverse of the proxy's mass at `arm`, in any direction.
    static float mobility(const Proxy& proxy, Float4 arm) {
        const Float4 linear = proxy.inverse_mass;
        return max(max(linear[0], linear[1]), linear[2]) + dot3(arm, arm) * proxy.inertia_bound;
    }

    // Call when its geometry and its present gap have been set.
    void anchor(ContactRow& row) const {
        row.gap -= dot3(row.normal, relative(row, v_.moved, &Proxy::moved));
        float own = 0, lightest = 0;
        for (Index k = 0; k < row.count; ++k) {
            own += row.weights[k] * row.weights[k] * v_.inverse_mass[row.vertices[k]][0];
            lightest = max(lightest, v_.inverse_mass[row.vertices[k]][0]);
        }
        own = max(own, 0.05f * lightest);  // Next to a pin, a row would lever the other vertices away.
        const Proxy& proxy = proxies_[row.proxy];
        if (!proxy.is_dynamic) {
            row.mass = row.friction_mass = inverse_or_zero(own);
            return;
        }
        const Float4 lever = cross3(row.arm, row.normal);
        row.mass = inverse_or_zero(own + dot3(row.normal * proxy.inverse_mass, row.normal) +
                                   dot3(proxy.spin_from(lever), lever));
        row.friction_mass = inverse_or_zero(own + mobility(proxy, row.arm));
        row.burden = min(inverse_or_zero(own * row.mass) - 1, 1e6f);
    }

    void warm_start(ContactRow& row) {
        if (row.radius > 0) follow_curve(row);
        if (bits(row.impulse != 0)) apply(row, row.impulse);
    }

    void solve(ContactRow& row) {
        const float gap = gap_of(row);
        const Float4 velocity = relative(row, v_.velocity, &Proxy::velocity) - row.surface_velocity;
        const float rate = dot3(velocity, row.normal), before = dot3(row.impulse, row.normal);
        if (gap < -row.slop) {
            const float push = min((-gap - row.slop) * float(tuning::push_share), v_.push);
            displace(row, row.normal * (push * row.mass));
        }
        const float pressed = before - row.mass * (rate + max(gap, 0.0f) / v_.h);
        Float4 impulse{};
        if (pressed > 0) {
            Float4 friction =
                row.impulse - row.normal * before - (velocity - row.normal * rate) * row.friction_mass;
            const float square = dot3(friction, friction), most = row.static_friction * pressed;
            if (square > most * most) friction *= min(row.dynamic_friction * pressed / sqrt(square), 1.0f);
            impulse = row.normal * pressed + friction;
        } else if (!bits(row.impulse != 0)) {
            return;
        }
        apply(row, impulse - std::exchange(row.impulse, impulse));
    }

    void warm_start(const PinRow& pin) { apply(pin, pin.impulse); }

    void solve(PinRow& pin) {
        Proxy& proxy = proxies_[pin.proxy];
        const Float4 error = pin.error + v_.moved[pin.vertex] - proxy.moved.at(pin.arm);
        const Float4 push =
            error * (-pin.mass * min(pin.push * inverse_or_zero(length3(error)), float(tuning::push_share)));
        v_.moved[pin.vertex] += push * v_.inverse_mass[pin.vertex];
        proxy.push(proxy.moved, -push, cross3(push, pin.arm));
        const Float4 change = (proxy.velocity.at(pin.arm) - v_.velocity[pin.vertex]) * pin.mass;
        pin.impulse += change;
        apply(pin, change);
    }

  private:
    void follow_curve(ContactRow& row) const {
        const Proxy& proxy = proxies_[row.proxy];
        const Float4 center = proxy.center + proxy.moved.linear;
        const Float4 pivot =
            row.pivot + center + (row.proxy ? cross3(proxy.moved.angular, row.pivot) : Float4{});
        Vec3f corners[3];
        for (Index k = 0; k < row.count; ++k) {
            const Float4 from = v_.position[row.vertices[k]] - pivot;
            corners[k] = unpacked(from - row.axis * dot3(from, row.axis));
        }
        const Nearest<float> nearest = nearest_on(corners, row.count);
        const Float4 normal = unit3(packed(nearest.point));
        if (dot3(normal, row.normal) < tuning::same_normal) return;  // It is at the pivot, or has passed it.
        std::copy_n(nearest.weights, 3, row.weights);
        row.normal = normal;
        row.gap = length(nearest.point) - row.radius;
        row.arm = sum(row, v_.position) - center;
        anchor(row);
    }

    static void react(Proxy& proxy, Float4 arm, Float4 impulse) {
        const Float4 moment = cross3(impulse, arm);
        proxy.push(proxy.velocity, -impulse, moment);
        proxy.received.linear -= impulse;
        proxy.received.angular += moment;
    }

    void spread(const ContactRow& row, Float4* table, Float4 impulse) const {
        for (Index k = 0; k < row.count; ++k)
            table[row.vertices[k]] += impulse * row.weights[k] * v_.inverse_mass[row.vertices[k]];
    }

    void apply(const ContactRow& row, Float4 impulse) {
        spread(row, v_.velocity, impulse);
        if (proxies_[row.proxy].is_dynamic) react(proxies_[row.proxy], row.arm, impulse);
    }

    void displace(const ContactRow& row, Float4 push) {
        spread(row, v_.moved, push);
        if (Proxy& proxy = proxies_[row.proxy]; proxy.is_dynamic)
            proxy.push(proxy.moved, -push, cross3(push, row.arm));
    }

    void apply(const PinRow& pin, Float4 impulse) {
        v_.velocity[pin.vertex] += impulse * v_.inverse_mass[pin.vertex];
        react(proxies_[pin.proxy], pin.arm, impulse);
    }

    const VertexPass v_;
    Proxy* const proxies_;
};

}  // namespace tumble::soft
