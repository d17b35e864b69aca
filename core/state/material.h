// Physics materials, and the rules that combine two of them at a contact.
#pragma once

#include "base/scalar.h"

namespace tumble {

// Of two modes with equal priority, the later one here wins.
enum class Combine : std::uint8_t { average, geometric_mean, minimum, multiply, maximum };

struct Material {
    struct Rule {
        Combine mode = Combine::average;
        std::int16_t priority = 0;
    };

    float static_friction = 0.6f, dynamic_friction = 0.6f, bounciness = 0, rolling_friction = 0;
    Rule friction_rule, bounce_rule;
};

inline float combine(Material::Rule rule_a, Material::Rule rule_b, float a, float b) {
    const bool a_wins =
        rule_a.priority != rule_b.priority ? rule_a.priority > rule_b.priority : rule_a.mode > rule_b.mode;
    switch (a_wins ? rule_a.mode : rule_b.mode) {
        case Combine::average:
            return (a + b) / 2;
        case Combine::geometric_mean:
            return sqrt(a * b);
        case Combine::minimum:
            return min(a, b);
        case Combine::multiply:
            return a * b;
        default:
            return max(a, b);
    }
}

}  // namespace tumble
