// The colour of a triangle or of the background, at four pixels at once.
//
// Light is added in linear RGB, for which a colour is squared: a sky that is brighter above, a little light
// from the eye, and a sun with Lambert's diffuse term and Phong's highlight.
#pragma once

#include "base/lanes.h"
#include "raster/input.h"
#include "raster/scan.h"

namespace tumble::raster {

using Int4 = std::int32_t __attribute__((vector_size(16)));
using Vec3x4 = Vec<3, Float4>;

inline constexpr int samples = 4;  // In a pixel.

// A triangle, ready to be shaded.
struct Facet {
    Vec3f color, origin;
    Vec3f face;                                 // Its own normal, on the side that is seen.
    Vec3f normal, normal_steps[2], weights[2];  // The normal at `origin`, and how it varies from there.
    const Instance* instance;                   // Null for the background.
};

// Red, green and blue as the low three bytes.
inline Int4 packed(const Vec3x4& color) {
    const auto byte = [](Float4 value) {
        return __builtin_convertvector(clamp(value, Float4{}, splat<Float4>(1)) * 255 + 0.5f, Int4);
    };
    return byte(color.x) | byte(color.y) << 8 | byte(color.z) << 16;
}

class Shader {
  public:
    Shader(const Projection& view, const Environment& environment, const float* shadow)
        : view(view), environment_(environment), shadow_(shadow) {}

    // `x` and `y` are in pixels.
    Vec3x4 shade(const Facet& facet, Float4 x, Float4 y, Float4 nearness) const {
        if (facet.instance && !facet.instance->has(Style::lit)) return wide(facet.color);
        x = (x - float(view.width) / 2) * pixel_;
        y = (y - float(view.height) / 2) * pixel_;
        if (view.is_orthographic) return facet.instance ? lit(facet, {x, y, -nearness}, ahead) : horizon_;
        const Vec3x4 ray = unit(Vec3x4{x, y, one});
        const Float4 height = 5 * max(dot(ray, up_), Float4{});
        const Vec3x4 sky = horizon_ + (zenith_ - horizon_) * (height / (1 + height));
        if (!facet.instance) return sky;
        const Vec3x4 point = Vec3x4{x, y, one} * (1 / nearness);
        return sky + (lit(facet, point, ray) - sky) * (1 / (1 + length_squared(point) * haze_));
    }

    // One colour for all of it.
    Vec3x4 shade_whole(const Facet& facet) const {
        return facet.instance->has(Style::lit) ? lit(facet, wide(facet.origin), ahead) : wide(facet.color);
    }

    const Projection& view;

  private:
    static constexpr Float4 one{1, 1, 1, 1};
    static constexpr Vec3x4 ahead{{}, {}, one};
    static constexpr Vec3f sunlight{0.80f, 0.74f, 0.62f};
    static constexpr Vec3f skylight{0.36f, 0.40f, 0.48f}, groundlight{0.22f, 0.21f, 0.21f};
    static constexpr float headlight = 0.14f;      // It gives form to what is in shade.
    static constexpr float gloss = 0.2f;           // The highlight's strength.
    static constexpr float chequer_depth = 0.03f;  // How much lighter and darker the squares are.
    // Texels. A point is tested this far off its surface, or the filter's outer taps would shadow it.
    static constexpr double shadow_lift = 2.2;

    template <class T>
    static Vec3x4 wide(const Vec<3, T>& v) {
        return {float(v.x) * one, float(v.y) * one, float(v.z) * one};
    }

    struct WideAffine {
        Vec3x4 x, y, z, origin;

        explicit WideAffine(const Affine& a)
            : x(wide(a.x)), y(wide(a.y)), z(wide(a.z)), origin(wide(a.origin)) {}
        Vec3x4 turned(const Vec3x4& v) const { return x * v.x + y * v.y + z * v.z; }
        Vec3x4 operator()(const Vec3x4& point) const { return turned(point) + origin; }
    };

    // The mean over `width` about `x` of a square wave that is 1 from 0 to 1, and -1 from 1 to 2.
    static Float4 square_wave(Float4 x, Float4 width) {
        const auto integral = [](Float4 at) {
            const Float4 periods = min(abs(at * 0.5f), 1e6f * one);
            const Float4 whole = __builtin_convertvector(__builtin_convertvector(periods, Int4), Float4);
            return 1 - abs(2 * (periods - whole) - 1);
        };
        return select(width < 8, (integral(x + width / 2) - integral(x - width / 2)) / width, Float4{});
    }

    // From -1 to 1, averaged over the pixel, so that far squares fade instead of flickering.
    Float4 chequer(const Vec3x4& point, const Vec3x4& face, const Vec3x4& ray) const {
        const Float4 size = pixel_ * (view.is_orthographic ? one : point.z);
        const Vec3x4 along = to_squares_.turned(ray) * (1 / dot(face, ray));
        const Vec3x4 right = to_squares_.x - along * face.x, down = to_squares_.y - along * face.y;
        const Vec3x4 widths = (max(right, -right) + max(down, -down)) * size + filled<3>(1e-3f * one);
        const Vec3x4 at = to_squares_(point), normal = to_squares_.turned(face), most = max(normal, -normal);
        // Slopes of up to 63° have the floor's pattern, so that it runs on over terrain.
        const bool is_floor = 2 * most.y[0] >= max(most.x[0], most.z[0]);
        const bool faces_x = !is_floor && most.x[0] > most.z[0];
        return (faces_x ? square_wave(at.z, widths.z) : square_wave(at.x, widths.x)) *
               (is_floor ? square_wave(at.z, widths.z) : square_wave(at.y, widths.y));
    }

    // The share of the sun that reaches each point, through a box filter three texels wide.
    Float4 sunshine(const Vec3x4& point) const {
        const Vec3x4 at = to_shadow_(point);
        const int size = environment_.shadow_size;
        const float half = float(size) / 2;
        const Int4 is_mapped = (abs(at.x) < half - 3) & (abs(at.y) < half - 3);
        Float4 shaded{};
        for (int lane = 0; lane < 4; ++lane) {
            if (!is_mapped[lane]) continue;
            const float x = at.x[lane] + (half - 1.5f), y = at.y[lane] + (half - 1.5f);
            const int column = int(x), row = int(y);
            Int4 hidden[4];
            for (int k = 0; k < 4; ++k) hidden[k] = load4(shadow_ + (row + k) * size + column) > -at.z[lane];
            if (!bits(hidden[0] | hidden[1] | hidden[2] | hidden[3])) continue;
            const float right = x - float(column), down = y - float(row);
            const auto taps = [&](int k) {
                return select(hidden[k], Float4{1 - right, 1, 1, right}, Float4{});
            };
            const Float4 sum = taps(0) * (1 - down) + taps(1) + taps(2) + taps(3) * down;
            const float to_border = 1 - max(abs(at.x[lane]), abs(at.y[lane])) / half;
            shaded[lane] =
                min(8 * to_border, 1) * (sum[0] + sum[1] + sum[2] + sum[3]) / 9;  // It fades there.
        }
        return 1 - shaded;
    }

    // `ray` is a unit vector from the eye.
    Vec3x4 lit(const Facet& facet, const Vec3x4& point, const Vec3x4& ray) const {
        const Vec3x4 offset = point - wide(facet.origin), face = wide(facet.face);
        Vec3x4 normal = wide(facet.normal);
        for (int k = 0; k < 2; ++k)
            normal += wide(facet.normal_steps[k]) * dot(wide(facet.weights[k]), offset);
        normal = unit(normal);
        Float4 direct = max(dot(normal, sun_), Float4{});
        if (bits(direct > 0)) direct *= sunshine(point + face * lift_);
        const Float4 facing = -dot(normal, ray);
        const Vec3x4 light = wide(groundlight) +
                             wide(skylight - groundlight) * (0.5f + 0.5f * dot(normal, up_)) +
                             wide(sunlight) * direct + filled<3>(headlight * max(facing, Float4{}));
        Vec3x4 color = wide(facet.color);
        Float4 highlight{};
        if (facet.instance->has(Style::chequered)) {
            color = color * (1 + chequer_depth * chequer(point, face, ray));
        } else {
            highlight = max(dot(ray + normal * (2 * facing), sun_), 0.5f * one);
            for (int i = 0; i < 4; ++i) highlight *= highlight;
        }
        const Vec3x4 linear = color * color * light + filled<3>(gloss * highlight * direct);
        return {sqrt(linear.x), sqrt(linear.y), sqrt(linear.z)};
    }

    const Environment& environment_;
    const float* shadow_;
    Vec3x4 sun_ = wide(environment_.sun), up_ = wide(environment_.up);
    Vec3x4 horizon_ = wide(environment_.horizon), zenith_ = wide(environment_.zenith);
    WideAffine to_squares_{environment_.to_squares}, to_shadow_{environment_.to_shadow};
    Float4 lift_ = splat<Float4>(shadow_lift / length(environment_.to_shadow.x));
    float pixel_ = float(1 / view.scale);
    float haze_ = float(1 / (environment_.haze * environment_.haze));
};

}  // namespace tumble::raster
