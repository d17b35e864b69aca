// The base of a system that has a record for some bodies, or for some colliders.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N, class Record>
class RecordSystem : public System<N> {
  public:
    std::map<Index, Record> records;

    void assign(const System<N>& other) final { records = static_cast<const RecordSystem&>(other).records; }

    Record* find(Index index) {
        const auto found = records.find(index);
        return found == records.end() ? nullptr : &found->second;
    }
};

// The record that the system `Kind` has for this body or collider, or null.
template <class Kind, int N>
auto* find_record(const State<N>& state, Index index) {
    Kind* system = state.systems.template find<Kind>();
    return system ? system->find(index) : nullptr;
}

}  // namespace tumble
