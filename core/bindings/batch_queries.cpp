// Contact queries and ray casts over all the worlds of a WorldBatch. Python checks the numbers and allocates
// the arrays for the results.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "bindings/batch.h"
#include "bindings/filter.h"
#include "dynamics/events.h"
#include "dynamics/proxies.h"
#include "systems/soft/soft_queries.h"

namespace tumble {
namespace {

using Others = std::optional<std::vector<Id>>;  // Sorted ids of what counts. None means all.

// Fills a row with the number of touching pairs, their total impulse, their mean point and their mean normal.
template <int N>
void sum_contacts(World<N>& world, const WorldBatch::Location& subject, const Others& others, double* row) {
    thread_local Events<N> events;
    const auto is_named = [&](Id id) {
        return others && std::binary_search(others->begin(), others->end(), id);
    };
    Vec<N> impulse{}, point{}, normal{};
    double pairs = 0, points = 0;
    const auto add = [&](Index own) {
        world.contacts_of(own, [&](Index index) {
            const Contact<N>& contact = world.contacts[index];
            const Collider<N>& other = world.collider(contact.a() == own ? contact.b() : contact.a());
            if (!contact.is_reported || (others && !is_named(other.id) && !is_named(other.body_id))) return;
            // A trigger counts only if it was asked for by id: a foot that enters a zone has not landed.
            if (contact.has_trigger_events()) {
                pairs += (world.collider(own).is_trigger && subject.kind == ObjectKind::collider) ||
                         (other.is_trigger && is_named(other.id));
                return;
            }
            events.clear();
            write_event(world, events, contact, Phase::stay);
            const double sign = contact.b() == own ? 1 : -1;
            impulse += events.list[0].impulse * sign;
            for (const auto& p : events.points) {
                point += p.point;
                normal += p.normal * sign;
                ++points;
            }
            ++pairs;
        });
    };
    // A soft body keeps its own touches, as it feels them.
    const auto add_soft = [&](const SoftBody<N>& body, bool is_subject) {
        for (const soft::Touch<N>& touch : body.touches) {
            const Collider<N>* rigid = touch.collider == none ? nullptr : &world.collider(touch.collider);
            const bool is_own_collider =
                subject.kind == ObjectKind::collider && touch.collider == subject.index;
            const bool is_on_own_body =
                subject.kind == ObjectKind::body && rigid && rigid->body == subject.index;
            if (is_subject ? others && !is_named(touch.other) && !(rigid && is_named(rigid->body_id))
                           : !(is_own_collider || is_on_own_body) || (others && !is_named(body.id)))
                continue;
            if (touch.is_trigger) {
                pairs += is_subject ? is_named(touch.other) : is_own_collider;
                continue;
            }
            const double sign = is_subject ? 1 : -1;
            impulse += touch.impulse * sign;
            point += touch.point;
            normal += touch.normal * sign;
            ++points;
            ++pairs;
        }
    };
    if (subject.kind == ObjectKind::soft_body) {
        add_soft(*find_record<SoftSystem<N>>(world, subject.index), true);
    } else {
        subject.kind == ObjectKind::body ? world.colliders_of(subject.index, add) : add(subject.index);
        if (const auto* system = world.systems.template find<SoftSystem<N>>()) {
            for (const auto& [index, body] : system->records) add_soft(body, false);
        }
    }
    row[0] = pairs;
    put(row + 1, impulse);
    put(row + 1 + N, point * inverse_or_zero(points));
    put(row + 1 + 2 * N, normal * inverse_or_zero(length(normal)));
}

template <int N>
void contacts(WorldBatch& self, const std::vector<Id>& ids, Others others, const Output& out) {
    constexpr std::size_t width = 1 + 3 * N;
    std::vector<WorldBatch::Location> subjects;
    for (Id id : ids) {
        subjects.push_back(self.location_of(id));
        // Raises unless it is a body, a soft body or a collider.
        if (const ObjectKind kind = subjects.back().kind;
            kind != ObjectKind::body && kind != ObjectKind::soft_body)
            self.index_of(id, ObjectKind::collider);
    }
    if (others) sort_unique(*others);
    if (out.size() != self.count * ids.size() * width)
        throw nb::value_error("the array needs a row for each object of each world");
    self.each<N>(self.select<N>({}), 2 * ids.size(), [&](BatchWorld<N>& copy, std::size_t i) {
        for (std::size_t k = 0; k < subjects.size(); ++k)
            sum_contacts<N>(copy, subjects[k], others, out.data() + (i * subjects.size() + k) * width);
    });
}

// A ray's row is its origin, direction and length, in the frame of the body `frame`. A hit's row is the
// collider's id (-1 for a miss), the piece, the distance, the point and the normal.
template <int N>
void cast_rays(WorldBatch& self, const Filter& filter, Index frame, const Input& rays, const Output& out) {
    constexpr std::size_t ray_width = 2 * N + 1, hit_width = 2 * N + 3;
    const std::size_t count = out.size() / (self.count * hit_width);
    const bool are_shared = rays.size() == count * ray_width;
    if (out.size() != self.count * count * hit_width ||
        (!are_shared && rays.size() != self.count * count * ray_width))
        throw nb::value_error("the arrays must have a row for each ray");
    self.each<N>(self.select<N>({}), 1 + 3 * count, [&](BatchWorld<N>& copy, std::size_t i) {
        expose_edits_to_queries(copy);
        SoftQueries<N> soft(copy, filter);
        for (std::size_t k = 0; k < count; ++k) {
            const double* given = rays.data() + (are_shared ? k : i * count + k) * ray_width;
            Ray<N> ray{take<Vec<N>>(given), take<Vec<N>>(given + N), given[2 * N]};
            if (const Pose<N>& pose = copy.bodies[frame].pose; frame != ground) {
                ray.origin = pose * ray.origin;
                ray.direction = pose.rotation * ray.direction;
            }
            ray.direction = ray.direction / length(ray.direction);
            const Hit<N> hit = soft.raycast(raycast(copy.space, filter, ray), ray);
            double* row = out.data() + (i * count + k) * hit_width;
            row[0] = hit.collider ? double(hit.collider) : -1;
            row[1] = std::int32_t(hit.piece);
            row[2] = hit.collider ? hit.distance : infinity;
            put(row + 3, hit.point);
            put(row + 3 + N, hit.normal);
        }
    });
}

}  // namespace

void bind_batch_queries(nb::class_<WorldBatch>& type) {
    type.def("contacts",
             per_dimension([]<int N>(WorldBatch& self, std::vector<Id> ids, Others others, Output out) {
                 contacts<N>(self, ids, others, out);
             }),
             "ids"_a, "others"_a.none(), "out"_a.noconvert());
    type.def("raycast",
             per_dimension(
                 []<int N>(WorldBatch& self, FilterIn given, std::optional<Id> body, Input rays, Output out) {
                     const Filter filter = filter_of(given);
                     const Index frame = body ? self.index_of(*body, ObjectKind::body) : ground;
                     cast_rays<N>(self, filter, frame, rays, out);
                 }),
             "filter"_a.none(), "body"_a.none(), "rays"_a, "out"_a.noconvert());
}

}  // namespace tumble
