// Copies of one world, as Python holds them.
//
// Invariant: nothing is added to a copy or removed from it, apart from the joints of wheels, so an
// object has the same index in every copy as in the origin.
#pragma once

#include <unordered_map>

#include "base/thread_pool.h"
#include "bindings/rows.h"
#include "dynamics/contacts.h"

namespace tumble {

enum class ObjectKind { body, collider, joint, character, vehicle };

// The copies that a call is about, each at most once; all of them if it is None.
using Chosen = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Numbers = Chosen;

template <int N>
struct BatchWorld : World<N> {
    // What was set for this copy alone, and outlasts a reset.
    std::map<Index, double> own_masses;
    std::map<Index, Material> own_materials;

    std::vector<Id> stopped;  // The bodies that ran away since the last reset.

    void set_mass(Index index, double mass) {
        this->bodies[index].mass = mass, this->bodies[index].density = 0;
        body_changed(*this, index);
    }
    void set_material(Index index, const Material& material) {
        this->collider(index).material = material;
        review_contacts(*this, index);
    }
};

struct WorldBatch {
    struct Place {
        ObjectKind sort;
        Index index;
    };

    Host origin;  // What a reset returns to. Its lock guards the copies too.
    std::unordered_map<Id, Place> places;
    std::tuple<std::vector<BatchWorld<2>>, std::vector<BatchWorld<3>>> copies;
    std::size_t count = 0;
    int threads = 1;

    explicit WorldBatch(int dimensions) : origin(dimensions) {}

    template <int N>
    std::vector<BatchWorld<N>>& all() {
        return std::get<N - 2>(copies);
    }

    template <int N>
    std::vector<BatchWorld<N>*> choose(const Chosen& chosen) {
        std::vector<BatchWorld<N>*> result(chosen.is_valid() ? chosen.size() : count);
        std::vector<bool> is_taken(chosen.is_valid() ? count : 0);
        for (std::size_t i = 0; i < result.size(); ++i) {
            const std::size_t index = chosen.is_valid() ? std::size_t(chosen.data()[i]) : i;
            if (index >= count) throw nb::index_error("the batch has no such world");
            if (chosen.is_valid() && is_taken[index]) throw nb::value_error("a world is chosen twice");
            if (chosen.is_valid()) is_taken[index] = true;
            result[i] = &all<N>()[index];
        }
        return result;
    }

    const Place& place_of(std::int64_t id) const {
        const auto found = places.find(Id(id));
        if (found == places.end()) throw nb::value_error("it was not in the world when the batch was made");
        return found->second;
    }

    Index index_of(std::int64_t id, ObjectKind sort) const {
        if (place_of(id).sort != sort) throw nb::type_error("it is the wrong sort of object");
        return place_of(id).index;
    }

    // Runs `work` without the GIL, once no other call is at work.
    template <int N, class Work>
    void locked(Work&& work) {
        origin.take_turn();
        origin.open<N>();
        origin.without_gil(work);
    }

    // Calls job(copy, its place in the list). `cost` is about the tenths of a microsecond that one takes.
    template <int N, class Job>
    void each(const std::vector<BatchWorld<N>*>& list, std::size_t cost, const Job& job) {
        locked<N>([&] {
            constexpr std::size_t worth_threads = 500;
            TaskGroup tasks(list.size() * cost < worth_threads ? 1 : threads);
            tasks.for_ranges(list.size(), max(64 / max(cost, 1), 1), [&](Index begin, Index end, int) {
                for (Index i = begin; i < end; ++i) job(*list[i], std::size_t(i));
            });
        });
    }
};

void bind_batch_fields(nb::class_<WorldBatch>& type);
void bind_batch_senses(nb::class_<WorldBatch>& type);

}  // namespace tumble
