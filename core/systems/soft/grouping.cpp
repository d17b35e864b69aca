#include "systems/soft/grouping.h"

#include <numeric>

#include "base/instantiate.h"
#include "base/tuning.h"
#include "base/union_find.h"
#include "systems/soft/zones.h"

namespace tumble::soft {
namespace {

// Where the body may be within the step.
template <int N>
Bounds<N> region_of(const World<N>& world, const SoftBody<N>& body, double dt) {
    Bounds<N> region = body.bounds;
    for (Index i = 0; !body.is_sleeping && i < body.positions.size(); ++i)
        region = region.joined(body.positions[i] + body.velocities[i] * dt);
    for (const Pin<N>& pin : body.pins) region = region.joined(world.bodies[pin.body].pose * pin.anchor);
    const double falling = length(world.settings.gravity * body.gravity_scale) * dt * dt;
    const Mesh& mesh = *body.mesh;
    const double size = length(body.bounds.high - body.bounds.low);
    return region.grown(body.radius() + max(tuning::region_share * size, mesh.spacing / 2) +
                        body.unrest * dt + falling);
}

// The broad phase does not hold the whole path of a fast body.
template <int N>
std::vector<std::pair<Bounds<N>, Index>> fast_colliders(const World<N>& world, double dt) {
    std::vector<std::pair<Bounds<N>, Index>> found;
    const auto& broad = world.space.broad_phase;
    for (Index index : world.graph.awake) {
        const Body<N>& body = world.bodies[index];
        const double swing = min(length(body.angular_velocity) * dt, 2.0) * body.rotation_radius;
        if (length(body.velocity) * dt + swing < tumble::tuning::contact_margin * world.space.metre) continue;
        world.colliders_of(index, [&](Index c) {
            if (broad.has(c))
                found.push_back({widen(broad.box(c)).swept(body.velocity * dt).grown(swing), c});
        });
    }
    return found;
}

// Calls visit(body) for the dynamic bodies that a contact or a joint ties to this one.
template <int N, class Visit>
void partners_of(const World<N>& world, Index body, const Visit& visit) {
    const auto offer = [&](Index a, Index b) {
        if (const Index other = a == body ? b : a;
            world.is_dynamic(other) && !world.bodies[other].is_suspended)
            visit(other);
    };
    contacts_of_body(world, body, [&](Index index) {
        const Contact<N>& contact = world.contacts[index];
        if (contact.first_manifold != none)
            offer(world.collider(contact.a()).body, world.collider(contact.b()).body);
    });
    world.joints_of(body, [&](Index index) {
        if (const Joint<N>& joint = world.joints[index]; joint.is_enabled)
            offer(joint.bodies[0], joint.bodies[1]);
    });
}

template <int N>
class Grouping {
  public:
    Grouping(const World<N>& world, std::map<Index, SoftBody<N>>& records, double dt) : world_(world) {
        const auto fast = fast_colliders(world, dt);
        for (auto& [index, body] : records) {
            if (!body.enabled) continue;
            Member& member = members_.emplace_back(Member{&body, region_of(world, body, dt)});
            find_neighbours(member, fast, dt);
        }
    }

    std::vector<Island<N>> islands() {
        if (std::ranges::none_of(members_, &Member::is_awake)) return {};
        parents_.resize(members_.size());
        std::iota(parents_.begin(), parents_.end(), 0);
        join_overlapping();
        join_by_rigid_bodies();
        std::vector<Index> places(members_.size(), none);
        std::vector<Island<N>> found;
        for (Index i = 0; i < members_.size(); ++i) {
            Index& place = places[root_of(parents_.data(), i)];
            if (place != none || !members_[i].is_awake) continue;
            place = Index(found.size());
            found.emplace_back();
        }
        for (Index i = 0; i < members_.size(); ++i) {
            const Index place = places[root_of(parents_.data(), i)];
            if (place == none) continue;
            Island<N>& island = found[place];
            island.bodies.push_back(members_[i].body);
            island.obstacles.push_back(std::move(members_[i].obstacles));
            std::ranges::copy(members_[i].rigid_bodies, std::back_inserter(island.rigid_bodies));
        }
        for (Island<N>& island : found) {
            sort_unique(island.rigid_bodies);
            std::ranges::sort(island.rigid_bodies, {}, [&](Index body) { return world_.bodies[body].id; });
        }
        return found;
    }

  private:
    struct Member {
        SoftBody<N>* body;
        Bounds<N> region;
        std::vector<Index> obstacles, rigid_bodies;
        bool is_awake = false;
    };

    void find_neighbours(Member& member, const std::vector<std::pair<Bounds<N>, Index>>& fast, double dt) {
        const SoftBody<N>& body = *member.body;
        const Collider<N> own = filter_of(body);
        const auto admits = [&](Index c) {
            return !world_.collider(c).is_trigger && meets(world_, own, world_.collider(c));
        };
        // What strikes it may carry it along.
        const Bounds<N> first = member.region;
        for (const auto& [box, collider] : fast) {
            if (!box.overlaps(first) || !admits(collider)) continue;
            member.obstacles.push_back(collider);
            member.region = member.region.joined(
                first.swept(world_.bodies[world_.collider(collider).body].velocity * dt));
        }
        const auto& broad = world_.space.broad_phase;
        broad.overlapping(broad.moving, none, round_out(member.region), [&](Index collider) {
            if (admits(collider)) member.obstacles.push_back(collider);
        });
        sort_unique(member.obstacles);
        std::ranges::sort(member.obstacles, {}, [&](Index c) {
            return std::pair(world_.collider(c).body_id, world_.collider(c).id);
        });
        for (Index collider : member.obstacles) member.rigid_bodies.push_back(world_.collider(collider).body);
        for (const Pin<N>& pin : body.pins) {
            if (pin.body != ground && !world_.bodies[pin.body].is_suspended)
                member.rigid_bodies.push_back(pin.body);
        }
        const auto stirs = [&](Index index) {
            return world_.graph.is_awake(index) &&
                   (world_.is_dynamic(index) || !world_.bodies[index].is_still());
        };
        member.is_awake = !body.is_sleeping || std::ranges::any_of(member.rigid_bodies, stirs);
    }

    void join_overlapping() {
        std::vector<Index> order = parents_;
        std::ranges::sort(order, {}, [&](Index i) { return members_[i].region.low.x; });
        for (Index i = 0; i < order.size(); ++i) {
            const Member& a = members_[order[i]];
            for (Index j = i + 1; j < order.size() && members_[order[j]].region.low.x <= a.region.high.x;
                 ++j) {
                const Member& b = members_[order[j]];
                if (a.region.overlaps(b.region) && meets(world_, filter_of(*a.body), filter_of(*b.body)))
                    unite_sets(parents_.data(), order[i], order[j]);
            }
        }
    }

    // A dynamic body is in one island, and brings in what it touches or is joined to. So is a character.
    void join_by_rigid_bodies() {
        std::unordered_map<Index, Index> owners;
        const auto claim = [&](Index body, Index member) {
            const auto [place, is_new] = owners.try_emplace(body, member);
            unite_sets(parents_.data(), place->second, member);
            return is_new;
        };
        std::vector<std::vector<Index>> queues(members_.size());
        for (Index i = 0; i < members_.size(); ++i) {
            for (Index body : members_[i].rigid_bodies) {
                if (world_.is_dynamic(body) && claim(body, i)) queues[i].push_back(body);
                const auto steers = [&](const auto& system) { return system->steers(body); };
                if (!world_.is_dynamic(body) && std::ranges::any_of(world_.systems, steers)) claim(body, i);
            }
        }
        for (Index i = 0; i < members_.size(); ++i) {
            std::vector<Index>& queue = queues[i];
            const std::size_t most = queue.size() + tuning::most_followers;
            for (std::size_t next = 0; next < queue.size(); ++next) {
                partners_of(world_, queue[next], [&](Index other) {
                    if ((queue.size() >= most && !owners.contains(other)) || !claim(other, i)) return;
                    queue.push_back(other);
                    members_[i].rigid_bodies.push_back(other);
                });
            }
        }
    }

    const World<N>& world_;
    std::vector<Member> members_;
    std::vector<Index> parents_;
};

}  // namespace

template <int N>
std::vector<Island<N>> find_islands(const World<N>& world, std::map<Index, SoftBody<N>>& records, double dt) {
    return Grouping<N>(world, records, dt).islands();
}

template <int N>
std::uint64_t surroundings_of(const World<N>& world, const SoftBody<N>& body) {
    const auto digest_of = [](const auto&... values) {
        Digest digest;
        (numbers_in(values, [&](auto x) { digest.add(double(x)); }), ...);
        return digest.value;
    };
    const Settings<N>& settings = world.settings;
    std::uint64_t sum = digest_of(settings.gravity, settings.wind, settings.air_density, settings.allow_sleep,
                                  settings.ignored_layers[body.layer]);
    for (const Pin<N>& pin : body.pins)
        sum += digest_of(world.bodies[pin.body].pose * pin.anchor, world.bodies[pin.body].is_suspended);
    const Collider<N> own = filter_of(body);
    const Bounds<N> near = body.bounds.grown(body.thickness);
    const auto& broad = world.space.broad_phase;
    broad.overlapping(broad.both, none, round_out(near), [&](Index index) {
        const Collider<N>& c = world.collider(index);
        if (c.is_trigger || !meets(world, own, c)) return;
        const Shape<N>& shape = *c.shape;
        const Pose<N> pose = c.body == ground ? c.pose : world.bodies[c.body].pose * c.local;
        if (!shape.convex.is_plane() && !shape.bounds(frame_of(pose)).overlaps(near)) return;
        sum += digest_of(pose.position, pose.rotation, shape.core.low, shape.core.high, shape.convex.radius,
                         shape.mass.mass, shape.grid ? shape.grid->digest() >> 12 : 0,
                         c.material.static_friction, c.surface_velocity, c.tangent_speed, c.is_one_way);
    });
    zones_around(world, body, near, [&](const Collider<N>& c, const Zone<N>& zone) {
        sum += digest_of(c.pose.position, c.pose.rotation, c.shape->core.high, zone.force, zone.acceleration,
                         zone.density, zone.level, zone.flow);
    });
    return sum;
}

TUMBLE_INSTANTIATE(find_islands, surroundings_of);

}  // namespace tumble::soft
