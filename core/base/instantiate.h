// Compiles a source file's function templates for both dimensions. Their header then needs only to declare
// them, and no other file compiles them again.
#pragma once

// TUMBLE_INSTANTIATE(f, g) instantiates f<2>, f<3>, g<2> and g<3>. It takes up to 16 names.
#define TUMBLE_INSTANTIATE(...) TUMBLE_RESCAN(TUMBLE_RESCAN(TUMBLE_INSTANTIATE_FIRST(__VA_ARGS__)))

// A macro cannot call itself. So each step leaves the next one unexpanded, and each rescan takes one more.
#define TUMBLE_INSTANTIATE_FIRST(name, ...) \
    template decltype(name<2>) name<2>;     \
    template decltype(name<3>) name<3> __VA_OPT__(; TUMBLE_INSTANTIATE_NEXT TUMBLE_PARENTHESES(__VA_ARGS__))
#define TUMBLE_INSTANTIATE_NEXT() TUMBLE_INSTANTIATE_FIRST
#define TUMBLE_PARENTHESES ()
#define TUMBLE_RESCAN(...) \
    TUMBLE_SCAN(TUMBLE_SCAN(TUMBLE_SCAN(TUMBLE_SCAN(TUMBLE_SCAN(TUMBLE_SCAN(TUMBLE_SCAN(__VA_ARGS__)))))))
#define TUMBLE_SCAN(...) __VA_ARGS__
