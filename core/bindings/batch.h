// The native side of Python's WorldBatch: many copies of one world, which are stepped together.
//
// Invariant: nothing is added to a copy or removed from it, apart from the joints of wheels, so an
// object has the same index in every copy as in the origin.
#pragma once

#include <unordered_map>

#include "base/thread_pool.h"
#include "bindings/rows.h"
#include "dynamics/contacts.h"

namespace tumble {

enum class ObjectKind { body, collider, joint, character, vehicle, soft_body };

using Integers = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
// The indices of the copies that a call applies to, without repeats. None selects all of them.
using Selection = Integers;

template <int N>
struct BatchWorld : World<N> {
    // Values that were set for this copy alone. A reset applies them again.
    std::map<Index, double> mass_overrides;
    std::map<Index, Material> material_overrides;

    std::vector<Id> stopped;  // The bodies that ran away since the last reset.

    void set_mass(Index index, double mass) {
        this->bodies[index].mass = mass;
        this->bodies[index].density = 0;
        body_changed(*this, index);
    }
    void set_material(Index index, const Material& material) {
        this->collider(index).material = material;
        refilter_contacts(*this, index);
    }
};

struct WorldBatch {
    struct Location {
        ObjectKind kind;
        Index index;
        std::size_t vertices;  // Of a soft body; 1 for the rest.

        bool operator==(const Location&) const = default;
    };

    Host origin;  // The state that a reset restores. Its lock guards the copies too.
    std::unordered_map<Id, Location> locations;
    std::tuple<std::vector<BatchWorld<2>>, std::vector<BatchWorld<3>>> copies;
    std::size_t count = 0;
    int threads = 1;

    explicit WorldBatch(int dimensions) : origin(dimensions) {}

    bool is_3d() const { return origin.is_3d(); }

    template <int N>
    std::vector<BatchWorld<N>>& all() {
        return std::get<N - 2>(copies);
    }

    template <int N>
    std::vector<BatchWorld<N>*> select(const Selection& chosen) {
        std::vector<BatchWorld<N>*> result(chosen.is_valid() ? chosen.size() : count);
        std::vector<bool> is_taken(chosen.is_valid() ? count : 0);
        for (std::size_t i = 0; i < result.size(); ++i) {
            const std::size_t index = chosen.is_valid() ? std::size_t(chosen.data()[i]) : i;
            if (index >= count) throw nb::index_error("the batch has no such world");
            if (chosen.is_valid()) {
                if (is_taken[index]) throw nb::value_error("a world is chosen twice");
                is_taken[index] = true;
            }
            result[i] = &all<N>()[index];
        }
        return result;
    }

    const Location& location_of(std::int64_t id) const {
        const auto found = locations.find(Id(id));
        if (found == locations.end())
            throw nb::value_error("it was not in the world when the batch was made");
        return found->second;
    }

    Index index_of(std::int64_t id, ObjectKind kind) const {
        if (location_of(id).kind != kind) throw nb::type_error("it is the wrong sort of object");
        return location_of(id).index;
    }

    // Waits for other calls on the batch to end, then runs `work` without the GIL.
    template <int N, class Work>
    void locked(Work&& work) {
        origin.yield_to_waiters();
        origin.open<N>();
        origin.without_gil(work);
    }

    // Calls job(copy, its index in `list`) in parallel. `cost` estimates one call's time, in units of 0.1 µs.
    template <int N, class Job>
    void each(const std::vector<BatchWorld<N>*>& list, std::size_t cost, const Job& job) {
        locked<N>([&] {
            constexpr std::size_t min_parallel_cost = 500;
            TaskGroup tasks(list.size() * cost < min_parallel_cost ? 1 : threads);
            tasks.for_ranges(list.size(), max(64 / max(cost, 1), 1), [&](Index begin, Index end, int) {
                for (Index i = begin; i < end; ++i) job(*list[i], std::size_t(i));
            });
        });
    }
};

void bind_batch_fields(nb::class_<WorldBatch>& type);
void bind_batch_queries(nb::class_<WorldBatch>& type);

}  // namespace tumble
