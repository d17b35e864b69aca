// The systems that a world can have, in the order in which each stage calls them.
#include "base/instantiate.h"
#include "state/archive.h"
#include "systems/character/character.h"
#include "systems/effector/effector.h"
#include "systems/soft/soft_body.h"
#include "systems/vehicle/vehicle.h"

namespace tumble {

template <int N>
std::vector<std::unique_ptr<System<N>>> make_systems() {
    std::vector<std::unique_ptr<System<N>>> all;
    all.push_back(std::make_unique<CharacterSystem<N>>());
    if constexpr (N == 3) all.push_back(std::make_unique<VehicleSystem>());
    all.push_back(std::make_unique<EffectorSystem<N>>());
    all.push_back(
        std::make_unique<SoftSystem<N>>());  // Last, since it models what the others do to the bodies.
    return all;
}

template <int N>
Walking<N>& walking_in(const State<N>& state) {
    return *state.systems.template find<CharacterSystem<N>>();
}

TUMBLE_INSTANTIATE(make_systems, walking_in);

template <int N>
void Systems<N>::archive_to(Archive& out) {
    if (out.size(all_.size(), 1) > 0) install();
    for (const auto& system : all_) system->archive_to(out);
}

template class Systems<2>;
template class Systems<3>;

}  // namespace tumble
