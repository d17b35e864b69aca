// What making a collider takes, whether alone or with its body.
#pragma once

#include "bindings/host.h"

namespace tumble {

template <int N>
Collider<N> draft_collider(const Material& material, nb::handle is_trigger, unsigned layer) {
    Collider<N> collider;
    collider.material = material;
    collider.is_trigger = flag(is_trigger, "is_trigger");
    collider.layer = std::uint8_t(layer % 32);
    return collider;
}

}  // namespace tumble
