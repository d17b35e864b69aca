#include "systems/soft/walkers.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "systems/soft/soft_queries.h"

namespace tumble::soft {
namespace {

// A walker regains its speed at least this fast while nothing is in its way. m/s²
constexpr double recovery = 10;

template <int N>
Index wearer_of(const SoftBody<N>& body) {
    const auto is_like_first = [&](const Pin<N>& pin) { return pin.body == body.pins[0].body; };
    return !body.pins.empty() && std::ranges::all_of(body.pins, is_like_first) ? body.pins[0].body : none;
}

}  // namespace

template <int N>
void Walkers<N>::load(const World<N>& world, std::span<const Part<N>> parts, RigidModel<N>& model,
                      const Vec<N>& origin, double dt, float h) {
    world_ = &world;
    model_ = &model;
    h_ = h;
    elapsed_ = 0;
    clear_each(walkers_, wearers_);
    std::vector<Index> near;
    for (const Part<N>& part : parts) {
        const Index wearer = wearers_.emplace_back(wearer_of(*part.body));
        const auto offer = [&](Index body) {
            if (body != wearer && body != ground && !world.bodies[body].is_suspended &&
                world.bodies[body].is_kinematic)
                near.push_back(body);
        };
        for (Index collider : part.obstacles) offer(world.collider(collider).body);
        for (const Pin<N>& pin : part.body->pins) offer(pin.body);
    }
    sort_unique(near);
    for (Index body : near) {
        Proxy& proxy = model.proxies[model.proxy_of(body)];
        const auto walker =
            walking_in(world).begin_walk(world, body, unpacked<N, double>(proxy.velocity.linear), dt);
        if (!walker) continue;
        walkers_.push_back({*walker, model.proxy_of(body)});
        proxy.is_dynamic = true;
        proxy.inverse_mass = packed(filled<N>(1 / walker->mass));
        proxy.center = packed(world.bodies[body].center - walker->own * dt - origin);
        proxy.velocity.linear = packed(walker->velocity);
    }
}

// The capsule's lower end grips as a wheel would that rolls at the speed of its walk. So it is carried by
// what it stands on, does not drag that along, and climbs onto what is no higher than a step. It climbs
// nothing that it also leans on, and its sides slip while it walks or is blocked, or it would hang in a net.
template <int N>
void Walkers<N>::grip(Member& walker, std::span<ContactRow> rows) const {
    const Id capsule = world_->collider(walker.collider).id;
    const Float4 up = packed(walker.up), walk = packed(walker.level(walker.own));
    const auto is_own = [&](const ContactRow& row) {
        return row.other == capsule && wearers_[row.part] != walker.body;
    };
    walker.leans = std::ranges::any_of(rows, [&](const ContactRow& row) {
        return is_own(row) && -dot3(row.normal, up) < walker.min_step_up && bits(row.impulse != 0);
    });
    const bool is_stopped = walker.leans && (walker.is_on_floor || walker.was_blocked);
    const double gripped_up = is_stopped     ? infinity
                              : walker.leans ? walker.min_ground_up
                                             : walker.min_step_up;
    const bool slips = walker.was_blocked || bits(walk != 0);
    for (ContactRow& row : rows) {
        const float upward = -dot3(row.normal, up);
        if (!is_own(row) || (upward < gripped_up && !slips)) continue;
        row.static_friction = row.dynamic_friction = upward < gripped_up ? 0 : float(walker.friction);
        row.surface_velocity = -up * dot3(walk, row.normal) - walk * upward;
    }
}

template <int N>
void Walkers<N>::accelerate(std::span<ContactRow> rows) {
    for (Member& walker : walkers_) {
        if (walker.gravity <= 0) continue;
        // In the air, its own moves hold its fall.
        if (walker.is_on_floor || walker.is_on_soft)
            model_->proxies[walker.proxy].velocity.linear -= packed(walker.up * (walker.gravity * h_));
        grip(walker, rows);
    }
}

template <int N>
void Walkers<N>::steer() {
    for (const Member& walker : walkers_) {
        if (walker.is_on_soft && !walker.leans) continue;  // Its feet do this.
        Proxy& proxy = model_->proxies[walker.proxy];
        Vec<N> velocity = unpacked<N, double>(proxy.velocity.linear);
        const Vec<N> lag = walker.level(velocity - walker.own), way = unit(lag);
        // Standing, it holds firm. Walking into something, it gives way until only its drive pushes.
        const double inwards = max(-dot(walker.own, way), 0.0);
        const double backwards =
            (length(lag) - inwards) * (inwards > 0 ? h_ / tumble::tuning::bracing_time : 1);
        const bool is_free = !walker.was_blocked && !bits(proxy.received.linear != 0);
        const double drive = is_free ? max(walker.drive, recovery * world_->space.metre) : walker.drive;
        velocity -= way * min(clamp(backwards, 0, walker.brace * h_) + drive * h_, length(lag));
        if (walker.is_on_floor && walker.gravity > 0) {
            const double height =
                dot(unpacked<N, double>(proxy.moved.linear) - walker.own * elapsed_, walker.up);
            velocity += walker.up * max(dot(walker.own - velocity, walker.up) - max(height, 0.0) / h_, 0.0);
        }
        proxy.velocity.linear = packed(velocity);
    }
    elapsed_ += h_;
}

template <int N>
std::vector<Walker<N>> Walkers<N>::finish() {
    for (Member& walker : walkers_) {
        Proxy& proxy = model_->proxies[walker.proxy];
        walker.velocity = unpacked<N, double>(proxy.velocity.linear);
        walker.shift = unpacked<N, double>(proxy.moved.linear) - walker.own * elapsed_;
        // What only passes near a soft body is not moved by rounding.
        const double rounding = 1e-4 * (length(walker.own) + 0.01 * world_->space.metre);
        if (length(walker.shift) / elapsed_ + length(walker.velocity - walker.own) < rounding) {
            walker.shift = {};
            walker.velocity = walker.own;
        }
        proxy.received = {};
        proxy.is_dynamic = false;
    }
    return {walkers_.begin(), walkers_.end()};
}

template <int N>
SoftSurroundings<N> surroundings_of_walkers(const World<N>& world, const NewTouches<N>& touches) {
    const auto& records = world.systems.template find<SoftSystem<N>>()->records;
    const auto pushes_on = [&](const Collider<N>& capsule) {
        std::vector<SoftPush<N>> pushes;
        for (const auto& [index, body] : records) {
            const auto fresh = touches.find(body.id);
            for (const Touch<N>& touch : fresh == touches.end() ? body.touches : *fresh->second) {
                if (touch.other == capsule.id && body.enabled && wearer_of(body) != capsule.body)
                    pushes.push_back({body.id, touch.point, -touch.normal, -touch.impulse});
            }
        }
        return pushes;
    };
    const auto cast = [&](const Collider<N>& capsule, const Rotation<N>& rotation,
                          const Ray<N>& ray) -> Hit<N> {
        Filter filter;
        for (const auto& [index, body] : records) {
            if (wearer_of(body) == capsule.body || !meets(world, filter_of(body), capsule))
                filter.ignored.push_back(body.id);
        }
        return SoftQueries<N>(world, filter).cast({}, capsule.shape, rotation, ray);
    };
    return {pushes_on, cast};
}

template class Walkers<2>;
template class Walkers<3>;

TUMBLE_INSTANTIATE(surroundings_of_walkers);

}  // namespace tumble::soft
