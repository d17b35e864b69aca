// The settings of a world as a whole.
#pragma once

#include "state/setting.h"

namespace tumble {

template <int N>
struct Settings {
    Vec<N> gravity{}, wind{};
    double air_density = 1.225;  // kg/m³
    double fixed_delta_time = 0.02;
    double sleep_threshold = 0.05, bounce_threshold = 1;  // m/s
    int substeps = 4;
    bool allow_sleep = true;
    double default_angular_drag = 0.05;     // Of new bodies. 1/s
    bool has_units = false;                 // Whether the user has said how many units make a metre.
    std::uint32_t ignored_layers[32] = {};  // Bit k of row i: layers i and k pass through each other.
};

template <int N>
inline constexpr Setting world_settings[] = {
    setting<&Settings<N>::gravity>({"gravity", Setting::vector, range::finite, Setting::wakes, "m/s²."}),
    setting<&Settings<N>::wind>({"wind", Setting::vector, range::finite, Setting::wakes,
                                 "The air's velocity, felt by bodies with a `drag_coefficient`. m/s."}),
    setting<&Settings<N>::air_density>(
        {"air_density", Setting::number, range::not_negative, Setting::wakes, "kg/m³."}),
    setting<&Settings<N>::fixed_delta_time>({"fixed_delta_time", Setting::number, range::time_step,
                                             Setting::nothing, "The length of a step, in seconds."}),
    setting<&Settings<N>::substeps>({"substeps",
                                     Setting::whole_number,
                                     {1, 256},
                                     Setting::nothing,
                                     "The least number of parts that a step is solved in."}),
    setting<&Settings<N>::allow_sleep>({"allow_sleep",
                                        Setting::flag,
                                        {},
                                        Setting::wakes,
                                        "Whether resting bodies may leave the simulation."}),
    setting<&Settings<N>::sleep_threshold>({"sleep_threshold", Setting::number, range::not_negative,
                                            Setting::nothing,
                                            "Bodies slower than this for half a second sleep. m/s."}),
    setting<&Settings<N>::bounce_threshold>({"bounce_threshold", Setting::number, range::not_negative,
                                             Setting::nothing,
                                             "Impacts slower than this do not bounce. m/s."}),
    setting<&Settings<N>::default_angular_drag>(
        {"_default_angular_drag", Setting::number, range::not_negative, Setting::nothing, "", false}),
    setting<&Settings<N>::has_units>({"_has_units", Setting::flag, {}, Setting::nothing, "", false}),
};

}  // namespace tumble
