// The contacts and the pins of soft bodies, and how each is solved.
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
    Float4 summed_impulse{};
    float gap;   // As found, and after `anchor` as it would be if nothing had moved in this step. m
    float slop;  // m
    float static_friction, dynamic_friction;
    float mass = 0, friction_mass = 0;
    float proxy_mobility = 0;  // The inverse of the proxy's mass along the normal.
    unsigned backed = 0;       // A bit for each light vertex that it presses towards that vertex's plane.
    float burden = 0;          // The vertices' mass over the proxy's.

    // A row whose normal turns quickly follows the nearest points in each substep: a stale normal would lift
    // what slides, and pump up vibrations. They are `radius` apart when they touch.
    enum Following : std::uint8_t { nothing, curve, corner, facet, edges } following = nothing;
    float radius = 0;
    // A rigid curve is around a point, or around a line through it along `axis`. So is a corner or an edge.
    Float4 pivot{}, axis{},
        turned{};  // The pivot is from the proxy's centre of mass, when that had so turned.

    // What it is between, and how fast they near each other and move past each other. m/s
    Index part, feature, other_feature;
    Id other;
    float approach, speed;
    bool is_cell = false;  // It keeps a cell from being crushed.
    float reach;           // The allowances of both. m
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
    bool is_sinking =
        false;  // A rigid body or a cell is going further into an overlap, faster than that is pushed out.
    float unrest = 0;  // The square of the most by which a backed row has changed a rigid body's speed.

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
        const Proxy& proxy = proxies_[row.proxy];
        if (proxy.is_dynamic) {
            const Float4 lever = cross3(row.arm, row.normal);
            row.proxy_mobility =
                dot3(row.normal * proxy.inverse_mass, row.normal) + dot3(proxy.spin_from(lever), lever);
        }
        float own = 0, lightest = 0, backed = 0;
        row.backed = 0;
        for (Index k = 0; k < row.count; ++k) {
            const float inverse_mass = v_.inverse_mass[row.vertices[k]][0],
                        share = row.weights[k] * row.weights[k] * inverse_mass;
            own += share;
            lightest = max(lightest, inverse_mass);
            if (dot3(v_.plane[row.vertices[k]], row.normal) * row.weights[k] >=
                -float(tuning::same_normal) * abs(row.weights[k]))
                continue;
            row.backed |= 1u << k;
            backed += share;
        }
        const float rest = own - backed + row.proxy_mobility;
        if (rest > backed * tuning::backed_share || (row.proxy_mobility == 0 && rest < 1e-5f * own))
            row.backed = 0;
        own = max(own, 0.05f * lightest);  // Next to a pin, a row would lever the other vertices away.
        row.mass = inverse_or_zero(own + row.proxy_mobility);
        row.friction_mass = inverse_or_zero(own + mobility(proxy, row.arm));
        row.burden = row.proxy_mobility * min(inverse_or_zero(own), 1e20f);
    }

    void warm_start(ContactRow& row) {
        const bool is_loaded = bits(row.impulse != 0);
        if (row.following == ContactRow::curve || (is_loaded && row.following != ContactRow::nothing))
            follow(row);
        if (is_loaded) apply(row, row.impulse);
    }

    void solve(ContactRow& row) {
        if (row.backed) settle_backed(row);
        const float gap = gap_of(row);
        if (gap < -row.slop) displace(row, row.normal * (push_for(row, gap) * row.mass));
        const Float4 velocity = velocity_of(row);
        const Float4 impulse = impulse_for(row, gap, velocity, row.mass, row.friction_mass);
        is_sinking |= gap < -2 * row.slop && (row.proxy_mobility > 0 || row.is_cell) &&
                      dot3(velocity, row.normal) * v_.h < -v_.push / 4;
        if (bits(impulse != row.impulse)) apply(row, impulse - std::exchange(row.impulse, impulse));
        if (const unsigned backed = row.backed && bits(impulse != 0) ? settle_backed(row) : 0)
            solve_backed(row, backed);
    }

    // The row's whole impulse, if these masses were right.
    Float4 impulse_for(const ContactRow& row, float gap, Float4 velocity, float mass,
                       float friction_mass) const {
        const float rate = dot3(velocity, row.normal), before = dot3(row.impulse, row.normal);
        const float pressed = before - mass * (rate + max(gap, 0.0f) / v_.h);
        if (!(pressed > 0)) return Float4{};
        const Float4 slip = velocity - row.surface_velocity - row.normal * rate;
        Float4 friction = row.impulse - row.normal * before - slip * friction_mass;
        const float square = dot3(friction, friction), most = row.static_friction * pressed;
        if (square > most * most) friction *= min(row.dynamic_friction * pressed / sqrt(square), 1.0f);
        return row.normal * pressed + friction;
    }

    Float4 velocity_of(const ContactRow& row) const { return relative(row, v_.velocity, &Proxy::velocity); }
    float mobility_of(const ContactRow& row) const { return mobility(proxies_[row.proxy], row.arm); }

    // For a change that is found with the rigid body's whole mass.
    void add_impulse(ContactRow& row, Float4 change) {
        row.impulse += change;
        unrest = max(unrest, dot3(change, change) * row.proxy_mobility * row.proxy_mobility);
        apply(row, change);
    }

    // Moves a vertex without changing its velocity, but not into static geometry.
    void shift(Index i, Float4 by) const {
        const Float4 up = v_.plane[i] * Float4{1, 1, 1, 0};
        v_.moved[i] += by - up * min(dot3(up, by) + max(v_.plane[i][3] + dot3(up, v_.moved[i]), 0.0f), 0.0f);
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
    float push_for(const ContactRow& row, float gap) const {
        return min((-gap - row.slop) * float(tuning::push_share), v_.push);
    }

    // Solves the planes of the vertices that the row presses on them. Returns those that theirs hold up.
    unsigned settle_backed(const ContactRow& row) const {
        unsigned touching = 0;
        for (Index k = 0; k < row.count; ++k) {
            const Index i = row.vertices[k];
            const float gap = v_.plane[i][3] + dot3(v_.plane[i], v_.moved[i]);
            if (!(row.backed >> k & 1) || gap > row.slop) continue;
            const Float4 grip = v_.grip[i], free = v_.velocity[i] - v_.support[i] * (grip[2] * v_.h);
            const Float4 change =
                packed(plane_response(unpacked(v_.plane[i]), gap, unpacked(free), grip[0], grip[1], v_.h));
            v_.velocity[i] = free + change;
            v_.support[i] = change * (grip[3] / v_.h);
            if (bits(change != 0)) touching |= 1u << k;
        }
        return touching;
    }

    // A light vertex between a crate and the floor would pass on only its own mass's worth in each substep,
    // and the crate would sink and rock as on a spring. So the row is solved together with the floor: the
    // vertex is immovable if the floor's friction can hold it, and otherwise it moves only along the floor.
    void solve_backed(ContactRow& row, unsigned backed) {
        float free = 0, squeezed = 0;
        Float4 ways[4];
        for (Index k = 0; k < row.count; ++k) {
            const Index i = row.vertices[k];
            const Float4 up = backed >> k & 1 ? v_.plane[i] * Float4{1, 1, 1, 0} : Float4{};
            ways[k] = (row.normal - up * dot3(up, row.normal)) * (row.weights[k] * v_.inverse_mass[i][0]);
            (backed >> k & 1 ? squeezed : free) += max(dot3(ways[k], row.normal) * row.weights[k], 0.0f);
        }
        Proxy& proxy = proxies_[row.proxy];
        const float gap = gap_of(row), mass = inverse_or_zero(free + squeezed + row.proxy_mobility);
        if (gap < -row.slop) {
            const float push = push_for(row, gap) * mass;
            for (Index k = 0; k < row.count; ++k) v_.moved[row.vertices[k]] += ways[k] * push;
            if (proxy.is_dynamic)
                proxy.push(proxy.moved, row.normal * -push, cross3(row.normal * push, row.arm));
        }
        const Float4 velocity = velocity_of(row);
        Float4 impulse = impulse_for(row, gap, velocity, inverse_or_zero(free + row.proxy_mobility),
                                     inverse_or_zero(free + mobility(proxy, row.arm)));
        for (Index k = 0; k < row.count; ++k) {
            const Index i = row.vertices[k];
            const Float4 needed = v_.support[i] * v_.h - (impulse - row.impulse) * row.weights[k];
            const float pressed = dot3(needed, v_.plane[i]), most = pressed * v_.grip[i][0];
            const Float4 slip = cross3(v_.velocity[i], v_.plane[i]) * v_.h;
            const bool is_stuck = length3(slip) < 1e-3f * row.slop;
            if (!(backed >> k & 1) ||
                (is_stuck && pressed >= 0 && dot3(needed, needed) - pressed * pressed <= most * most))
                continue;
            impulse = impulse_for(row, gap, velocity, mass, row.friction_mass);
            break;
        }
        add_impulse(row, impulse - row.impulse);
        settle_backed(row);
    }

    void follow(ContactRow& row) const {
        const auto position = [&](Index k) { return v_.position[row.vertices[k]]; };
        const Proxy& proxy = proxies_[row.proxy];
        const Float4 center = proxy.center + proxy.moved.linear;
        float weights[4] = {1};
        Float4 apart;
        Vec3f corners[3];
        if (row.following == ContactRow::edges) {
            const Crossing crossing = crossing_of(position(0), position(1), position(2), position(3));
            if (!crossing.is_within(0)) return;
            std::ranges::copy(crossing.weights(), weights);
            apart = crossing.normal * crossing.distance;
        } else if (row.following == ContactRow::facet) {
            for (Index k = 1; k < row.count; ++k) corners[k - 1] = unpacked(position(k) - position(0));
            const Nearest<float> nearest = nearest_on(corners, row.count - 1);
            for (Index k = 1; k < 4; ++k) weights[k] = -nearest.weights[k - 1];
            apart = -packed(nearest.point);
        } else {
            const Float4 turn = proxy.moved.angular - row.turned,
                         pivot = center + row.pivot + cross3(turn, row.pivot);
            const Float4 axis = row.axis + cross3(turn, row.axis);
            const float per_square = inverse_or_zero(dot3(axis, axis));
            for (Index k = 0; k < row.count; ++k)
                corners[k] =
                    unpacked(position(k) - pivot - axis * (dot3(position(k) - pivot, axis) * per_square));
            const Nearest<float> nearest = nearest_on(corners, row.count);
            std::copy_n(nearest.weights, 3, weights);
            apart = packed(nearest.point);
        }
        const float distance = length3(apart);
        // The points may have met, or passed each other.
        if (distance < row.slop || dot3(apart, row.normal) < float(tuning::same_normal) * distance) return;
        const float pressed = dot3(row.impulse, row.normal);
        row.impulse -= row.normal * pressed;
        row.normal = apart / distance;
        row.impulse += row.normal * (pressed - dot3(row.impulse, row.normal));
        std::ranges::copy(weights, row.weights);
        row.gap = distance - row.radius;
        row.arm = sum(row, v_.position) - center;
        anchor(row);
    }

    static void react(Proxy& proxy, Float4 arm, Float4 impulse) {
        const Float4 moment = cross3(impulse, arm);
        proxy.push(proxy.velocity, -impulse, moment);
        proxy.received.linear -= impulse;
        proxy.received.angular += moment;
    }

    void apply(const ContactRow& row, Float4 impulse) {
        for (Index k = 0; k < row.count; ++k)
            v_.velocity[row.vertices[k]] += impulse * row.weights[k] * v_.inverse_mass[row.vertices[k]];
        if (proxies_[row.proxy].is_dynamic) react(proxies_[row.proxy], row.arm, impulse);
    }

    void displace(const ContactRow& row, Float4 push) {
        for (Index k = 0; k < row.count; ++k)
            shift(row.vertices[k], push * row.weights[k] * v_.inverse_mass[row.vertices[k]]);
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
