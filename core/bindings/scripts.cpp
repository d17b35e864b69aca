// The inner loop of a round of updates, in which a frame may call thousands of scripts.
#include <chrono>

#include "bindings/module.h"

namespace tumble {
namespace {

nb::object attribute(nb::handle owner, nb::handle name) {
    PyObject* value = PyObject_GetAttr(owner.ptr(), name.ptr());
    if (!value) throw nb::python_error();
    return nb::steal(value);
}

nb::handle interned(const char* text) { return PyUnicode_InternFromString(text); }

// Each call of the method `name` first puts its script in `current[0]`.
nb::object call_scripts(nb::iterator scripts, nb::str name, nb::list current, double seconds) {
    using Clock = std::chrono::steady_clock;
    static const nb::handle due = interned("due");
    const Clock::time_point start = Clock::now();
    while (const nb::object script = nb::steal(PyIter_Next(scripts.ptr()))) {
        const nb::object behaviour = attribute(script, due);
        if (behaviour.is_none()) continue;
        if (PyList_SetItem(current.ptr(), 0, script.inc_ref().ptr())) break;
        const nb::object result = nb::steal(PyObject_CallMethodNoArgs(behaviour.ptr(), name.ptr()));
        if (!result.is_valid()) break;
        if (!result.is_none() || std::chrono::duration<double>(Clock::now() - start).count() >= seconds)
            return result;
    }
    if (PyErr_Occurred()) throw nb::python_error();
    return nb::none();
}

}  // namespace

void bind_scripts(nb::module_& m) {
    m.def("call_scripts", call_scripts,
          nb::sig("def call_scripts(scripts: collections.abc.Iterator[object], name: str, current: "
                  "list[typing.Any], "
                  "seconds: float, /) -> object"),
          "Calls a method of each script's `due` that is not None. It stops after a call that raises, that "
          "returns "
          "something, or that ends after `seconds`.");
}

}  // namespace tumble
