#include "bindings/definitions.h"

#include <atomic>

namespace tumble {
namespace {

struct Stored {
    DefinitionValues values;
    Stored* next_dropped = nullptr;
};

// A lock-free stack of the definitions that wait to be released.
std::atomic<Stored*> dropped = nullptr;

int release_when_pending(void*) {
    release_dropped_definitions();
    return 0;
}

void drop(Stored* stored) {
    Stored* first = dropped.load();
    do {
        stored->next_dropped = first;
    } while (!dropped.compare_exchange_weak(first, stored));
    if (!first && Py_IsInitialized()) Py_AddPendingCall(release_when_pending, nullptr);
}

const DefinitionValues& values_of(const Definition& definition) {
    static const DefinitionValues empty;
    return definition ? static_cast<const Stored*>(definition.get())->values : empty;
}

}  // namespace

Definition make_definition(const DefinitionValues& values) {
    Stored* stored = new Stored{values};
    for (nb::handle value : values) value.inc_ref();
    return {stored, drop};
}

nb::object value_in(const Definition& definition, int place) {
    const nb::handle value = values_of(definition)[place];
    return value ? nb::borrow(value) : nb::none();
}

Definition with_value(const Definition& definition, int place, nb::handle value) {
    DefinitionValues values = values_of(definition);
    values[place] = value;
    return make_definition(values);
}

void release_dropped_definitions() {
    if (!dropped.load(std::memory_order_relaxed)) return;
    for (Stored* stored = dropped.exchange(nullptr); stored;) {
        for (nb::handle value : stored->values) value.dec_ref();
        delete std::exchange(stored, stored->next_dropped);
    }
}

}  // namespace tumble
