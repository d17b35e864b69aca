// Lets a class with private members be archived (state/archive.h). An aggregate needs no such list, because
// its members are found automatically.
#pragma once

// Defines members(visit), which calls visit(first, second, ...). The names bind by position, so a
// list that leaves out a member does not compile.
#define TUMBLE_MEMBERS(...)                 \
    template <class Visit>                  \
    decltype(auto) members(Visit&& visit) { \
        auto& [__VA_ARGS__] = *this;        \
        return visit(__VA_ARGS__);          \
    }
