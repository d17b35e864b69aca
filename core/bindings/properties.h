// Adds properties and simple methods to a handle's Python class, for both dimensions at once.
#pragma once

#include "bindings/host.h"

namespace tumble {

// A setting's value is passed as up to three doubles (state/setting.h).
nb::object setting_to_python(const Setting& setting, const double* numbers, int dimensions);
void parse_setting(const Setting& setting, nb::handle value, int dimensions, double* numbers);
// Sets a record's settings from the keywords that name them.
void parse_keywords(SettingTable table, nb::dict keywords, int dimensions, void* record);
// Signatures for the stub, _core.pyi.
std::string getter_signature(const char* name, const Setting& setting);
std::string setter_signature(const char* name, const Setting& setting);
// Maps each public setting's name to the name of the Python type that it accepts.
nb::dict setting_types(SettingTable table);

template <class H>
struct Properties {
    nb::class_<H>& type;

    // read(world, record) gives the value. It must capture nothing.
    template <class Out, class Read>
    void read_only(const char* name, const char* doc, Read) {
        type.def_prop_ro(name, &get<Out, Read>, doc);
    }

    // parse<N>(object, name) checks a value, and write(world, record, index, value) stores it. None of the
    // three may capture anything.
    template <class Out, class In, class Read, class Parse, class Write>
    void writable(const char* name, const char* doc, Read, Parse, Write) {
        const auto setter = per_dimension([]<int N>(const H& self, In given, const char* property) {
            const auto value = Parse{}.template operator()<N>(given, property);
            const auto [world, record] = open_for_property<N>(self);
            Write{}(world, record, self.index, value);
            if constexpr (!std::is_same_v<H, WorldHandle>) self.report_edit(property);
        });
        type.def_prop_rw(name, &get<Out, Read>, with_name(setter, name), nb::for_getter(doc),
                         nb::for_setter("value"_a.none()));
    }

    // A method without arguments, which returns act(world, record, index). `act` must capture nothing.
    template <class Act>
    void action(const char* name, const char* doc, Act) {
        type.def(name, per_dimension([]<int N>(const H& self) {
                     const auto [world, record] = open<N>(self);
                     return Act{}(world, record, self.index);
                 }),
                 doc);
    }

    // A method of one argument, which `parse` checks. It returns act(world, record, index, value).
    // Neither may capture anything.
    template <class Parse, class Act>
    void method(const char* name, const char* argument, const char* doc, Parse, Act) {
        const auto call = per_dimension([]<int N>(const H& self, VectorIn given, const char* called) {
            const auto value = Parse{}.template operator()<N>(given, called);
            // A method that returns something only reads.
            constexpr bool writes = std::is_void_v<decltype(Act{}(
                std::declval<World<N>&>(), *H::find(std::declval<World<N>&>(), 0), 0, value))>;
            const auto [world, record] = open<N>(self, writes ? Access::write : Access::read);
            return Act{}(world, record, self.index, value);
        });
        type.def(name, with_name(call, argument), nb::arg(argument).none(), doc);
    }

    // A property for each row of the handle's settings table. The one named `wrapped` gets a leading
    // underscore, so that the Python subclass can wrap it under the public name.
    void settings(std::string_view wrapped = {}) {
        const SettingTable table = H::template settings<3>();
        for (std::size_t row = 0; row < table.size(); ++row) {
            const auto getter = [row](const H& self) {
                return self.host->by_dimension([&]<int N>() {
                    const Setting& setting = H::template settings<N>()[row];
                    double numbers[3];
                    setting.read(&open_unfinished<N>(self, Access::read).record, numbers);
                    return setting_to_python(setting, numbers, N);
                });
            };
            const auto setter = [row](const H& self, nb::handle value) {
                self.host->by_dimension([&]<int N>() {
                    const Setting& setting = H::template settings<N>()[row];
                    double numbers[3];
                    parse_setting(setting, value, N, numbers);
                    H::change(open_unfinished<N>(self).world, self.index, setting, numbers);
                });
            };
            const std::string name = (table[row].name == wrapped ? "_" : "") + std::string(table[row].name);
            type.def_prop_rw(name.c_str(), getter, setter, nb::for_getter(table[row].doc),
                             nb::for_setter("value"_a.none()),
                             nb::for_getter(nb::sig(getter_signature(name.c_str(), table[row]).c_str())),
                             nb::for_setter(nb::sig(setter_signature(name.c_str(), table[row]).c_str())));
        }
    }

    // A property for each value of the object's Definition, in order.
    void definition(std::initializer_list<const char*> names) {
        for (int place = 0; const char* name : names) {
            const auto getter = [place](const H& self)->Typed<"typing.Any"> {
                return value_in(current_definition(self), place);
            };
            const auto setter = [place](const H& self, Typed<"typing.Any"> value) {
                release_dropped_definitions();
                Definition& current = current_definition(self);
                self.last_definition = current = with_value(current, place, value);
            };
            type.def_prop_rw(name, getter, setter, nb::for_setter("value"_a.none()));
            ++place;
        }
    }

    void identity() {
        type.def_prop_ro(
            "id", [](const H& self) { return self.id; },
            "A number that no other object of its world ever has.");
        type.def_prop_ro("is_removed", per_dimension([]<int N>(const H& self) {
                             return !exists<H>(self.host->template open_unfinished<N>(Access::read),
                                               self.index, self.id);
                         }));
        type.def("_require_alive",
                 per_dimension([]<int N>(const H& self) { open_unfinished<N>(self, Access::read); }));
    }

  private:
    // A plain function, not a lambda, so that nanobind instantiates one dispatcher per signature.
    template <class Out, class Read>
    static Out get(const H& self) {
        return self.host->by_dimension([&]<int N>() {
            const auto [world, record] = open_for_property<N>(self, Access::read);
            return to_python(Read{}(world, record));
        });
    }

    // Supplies the name that errors give the value. The result's type depends only on the signature.
    template <class Result, class In>
    static auto with_name(Result (*function)(const H&, In, const char*), const char* name) {
        return [=](const H& self, In given) { return function(self, std::move(given), name); };
    }

    // A collider's properties leave edits pending, so that a run of them updates the compound only once.
    template <int N>
    static auto open_for_property(const H& self, Access access = Access::write) {
        return std::is_same_v<H, ColliderHandle> ? open_unfinished<N>(self, access) : open<N>(self, access);
    }

    static Definition& current_definition(const H& self) {
        return self.host->by_dimension([&]<int N>() -> Definition& {
            World<N>& world = self.host->template open_unfinished<N>(Access::read);
            if (!exists<H>(world, self.index, self.id)) return self.last_definition;
            self.last_definition = H::definition(world, self.index);
            return H::definition(world, self.index);
        });
    }
};

// The usual `parse` arguments of `writable` and `method`.
namespace parse {
template <const Range& range>
inline constexpr auto number =
    []<int N>(nb::handle value, const char* name) { return tumble::number(value, name, range); };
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

}  // namespace tumble
