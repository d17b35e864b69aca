// A world as Python holds it, and handles to the things in it.
//
// One native class serves both dimensions: each binding is a lambda over N, chosen at run time.
// Short calls keep the GIL, which is all the lock they need. A long one releases it and marks the
// world busy, and every other call waits for that to end.
#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "bindings/module.h"
#include "world/edit.h"

namespace tumble {

class Host {
  public:
    static inline unsigned failed_allocations = 0;  // In any call. Each world then checks itself.

    explicit Host(int dimensions) {
        if (dimensions == 3) {
            world3_ = std::make_unique<World<3>>();
        } else {
            world2_ = std::make_unique<World<2>>();
        }
    }

    template <class Function>
    decltype(auto) by_dimension(Function&& function) {
        return world3_ ? function.template operator()<3>() : function.template operator()<2>();
    }

    // The reference is good until Python code runs or the GIL is released.
    template <int N>
    World<N>& open() {
        if (is_busy_) wait();
        if (failures_seen_ != failed_allocations) [[unlikely]]
            heal();
        if constexpr (N == 3) {
            if (world3_) return *world3_;
        } else {
            if (world2_) return *world2_;
        }
        throw nb::type_error("2D and 3D do not mix");
    }

    bool is_contended() const { return is_busy_ || waiting_ > 0; }

    // Call before the `open` that leads to `without_gil`: a thread that steps in a loop would
    // otherwise never let another in.
    void take_turn() {
        while (waiting_ > 0 && !is_busy_) {
            nb::gil_scoped_release released;
            std::this_thread::yield();
        }
    }

    template <class Work>
    auto without_gil(Work&& work) {
        struct Busy {
            bool& flag;
            ~Busy() { flag = false; }
        } busy{is_busy_ = true};
        std::unique_lock lock(mutex_);
        nb::gil_scoped_release released;
        const std::unique_lock held = std::move(lock);  // Let go before the GIL is taken back.
        return work();
    }

  private:
    void heal();

    void wait() {
        for (++waiting_; is_busy_;) {
            nb::gil_scoped_release released;
            mutex_.lock(), mutex_.unlock();
            std::this_thread::yield();
        }
        --waiting_;
    }

    std::unique_ptr<World<3>> world3_;
    std::unique_ptr<World<2>> world2_;
    bool is_busy_ = false;
    int waiting_ = 0;
    unsigned failures_seen_ = failed_allocations;
    std::mutex mutex_;
};

struct WorldHandle {
    std::shared_ptr<Host> host;
};

template <int N, class Record>
struct Opened {
    World<N>& world;
    Record& record;
};

struct Handle {
    std::shared_ptr<Host> host;
    Index index;
    Id id;
};

struct BodyHandle : Handle {
    static constexpr const char* noun = "body";
    template <int N>
    static auto* find(World<N>& world, Index index) {
        return world.bodies.find(index);
    }
};

struct ColliderHandle : Handle {
    static constexpr const char* noun = "collider";
    template <int N>
    static auto* find(World<N>& world, Index index) {
        return world.space.colliders.find(index);
    }
};

// An object of a Python subclass of H's class, made without its constructor. It needs `fill`.
template <class H>
nb::object allocate(nb::handle type) {
    static const nb::handle base = nb::type<H>();
    if (!PyType_Check(type.ptr()) || !PyType_IsSubtype((PyTypeObject*)type.ptr(), (PyTypeObject*)base.ptr()))
        throw nb::type_error("this is not the class of such a thing");
    return nb::inst_alloc(type);
}

inline void fill(nb::handle blank, Handle handle) {
    new (nb::inst_ptr<Handle>(blank)) Handle(std::move(handle));
    nb::inst_mark_ready(blank);
}

template <class H, int N>
bool exists(World<N>& world, Index index, Id id) {
    const auto* record = H::find(world, index);
    return record && record->id == id;
}

// The handle's world and record. Raises RemovedError if it is gone.
template <int N, class H>
auto open(const H& handle) {
    World<N>& world = handle.host->template open<N>();
    if (!exists<H>(world, handle.index, handle.id)) raise_removed(H::noun);
    auto& record = *H::find(world, handle.index);
    return Opened<N, std::remove_reference_t<decltype(record)>>{world, record};
}

template <int N>
Opened<N, Settings<N>> open(const WorldHandle& handle) {
    World<N>& world = handle.host->open<N>();
    return {world, world.settings};
}

// Adds properties to a class. read(world, record) gives a value; parse(tag, object, name) checks
// one; write(world, record, index, value) stores it.
template <class H>
struct Properties {
    nb::class_<H>& type;

    template <class Out, class Read>
    static auto getter(Read read) {
        return [read](const H& self) {
            return self.host->by_dimension([&]<int N>() -> Out {
                const auto [world, record] = open<N>(self);
                return to_python(read(world, record));
            });
        };
    }

    template <class Out, class Read>
    void reading(const char* name, const char* doc, Read read) {
        type.def_prop_ro(name, getter<Out>(read), doc);
    }

    template <class Out, class In, class Read, class Parse, class Write>
    void writing(const char* name, const char* doc, Read read, Parse parse, Write write) {
        const auto setter = [=](const H& self, In given) {
            self.host->by_dimension([&]<int N>() {
                const auto value = parse.template operator()<N>(given, name);
                const auto [world, record] = open<N>(self);
                if constexpr (std::is_same_v<H, WorldHandle>) {
                    write(world, record, none, value);
                } else {
                    write(world, record, self.index, value);
                }
            });
        };
        type.def_prop_rw(name, getter<Out>(read), setter, nb::for_getter(doc),
                         nb::for_setter("value"_a.none()));
    }

    // A plain field, with `changed(world, index)` called after it is set.
    template <class Out, class In, class Field, class Parse, class Changed>
    void field(const char* name, const char* doc, Field of, Parse parse, Changed changed) {
        writing<Out, In>(
            name, doc, [of](auto&, auto& record) { return of(record); }, parse,
            [=](auto& world, auto& record, Index index, auto value) {
                of(record) = value, changed(world, index);
            });
    }

    void identity() {
        type.def_prop_ro(
            "id", [](const H& self) { return self.id; },
            "A number that no other object of its world ever has.");
        type.def_prop_ro("is_removed", [](const H& self) {
            return self.host->by_dimension(
                [&]<int N>() { return !exists<H>(self.host->template open<N>(), self.index, self.id); });
        });
    }
};

#define TUMBLE_FIELD(member) [](auto& record) -> auto& { return record.member; }

namespace parse {
inline auto number(const Range& range) {
    return [&range]<int N>(nb::handle value, const char* name) { return tumble::number(value, name, range); };
}
template <class Enum>
auto choice(const char* expected) {
    return [expected]<int N>(nb::handle value, const char* name) {
        return tumble::choice<Enum>(value, name, expected);
    };
}
inline constexpr auto flag = []<int N>(nb::handle value, const char* name) {
    return tumble::flag(value, name);
};
inline constexpr auto vector = []<int N>(nb::handle value, const char* name) {
    return tumble::vector<N>(value, name);
};
inline constexpr auto point = []<int N>(nb::handle value, const char* name) {
    return tumble::point<N>(value, name);
};
inline constexpr auto angular = []<int N>(nb::handle value, const char* name) {
    return tumble::angular<N>(value, name);
};
inline constexpr auto rotation = []<int N>(nb::handle value, const char* name) {
    return tumble::rotation<N>(value, name);
};
}  // namespace parse

// A shape of either dimension.
struct ShapeHandle {
    ShapePtr<3> in_3d;
    ShapePtr<2> in_2d;

    template <int N>
    const ShapePtr<N>& get() const {
        if constexpr (N == 3) {
            if (in_3d) return in_3d;
        } else {
            if (in_2d) return in_2d;
        }
        throw nb::type_error("2D and 3D shapes do not mix");
    }
};

void bind_queries(nb::class_<WorldHandle>& type);

}  // namespace tumble
