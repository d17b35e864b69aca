#include "raster/rasterizer.h"

#include <bit>

namespace tumble::raster {
namespace {

constexpr std::uint32_t on_outline = 1u << 31;  // Set beside a sample's facet index.
constexpr std::uint32_t red_and_blue = 0xff00ff, green = 0x00ff00;
constexpr int overhang = 3;  // Samples beyond the last, which a load of four may touch.
constexpr float farthest = -float(infinity);

// Whether all of a ball lies outside the view.
bool is_out_of_view(const Projection& grid, const Vec3& center, double radius) {
    const double depth = grid.is_orthographic ? 1 : center.z + radius;
    return center.z + radius < grid.near || (abs(center.x) - radius) * grid.scale > depth * grid.width / 2 ||
           (abs(center.y) - radius) * grid.scale > depth * grid.height / 2;
}

}  // namespace

// Calls `visit` with each triangle's index and corners.
template <class Visit>
void Rasterizer::for_triangles(const Projection& grid, const Mesh& mesh, const Affine& placement,
                               Visit visit) {
    const double stretch =
        sqrt(length_squared(placement.x) + length_squared(placement.y) + length_squared(placement.z));
    if (is_out_of_view(grid, placement.origin, stretch * mesh.radius)) return;
    corners_.resize(mesh.points.size());
    for (std::size_t i = 0; i < corners_.size(); ++i) {
        const Vec3 point = placement(as<double>(mesh.points[i]));
        corners_[i] = {point, grid(point)};
    }
    for (Index index = 0; index < mesh.triangles.size(); ++index) {
        const auto [a, b, c] = mesh.triangles[index];
        visit(index, std::array<const Corner*, 3>{&corners_[a], &corners_[b], &corners_[c]});
    }
}

Facet Rasterizer::facet_of(const Projection& view, const Instance& instance, const Mesh& mesh,
                           Index triangle) const {
    Facet facet{.color = instance.color * mesh.tones[triangle], .instance = &instance};
    if (!instance.has(Style::lit)) return facet;
    const auto [a, b, c] = mesh.triangles[triangle];
    const Vec3 origin = corners_[a].point;
    const Vec3 first = corners_[b].point - origin, second = corners_[c].point - origin;
    const Vec3 area = cross(first, second);
    const double inverse = 1 / length_squared(area);
    const float side = dot(area, view.is_orthographic ? Vec3{0, 0, 1} : origin) > 0 ? -1 : 1;
    // Shapes are stretched only along their normals or across them, so these need no inverse transpose.
    const auto normal = [&](Index i) {
        return as<float>(instance.placement.turned(as<double>(mesh.normals[i]))) * side;
    };
    facet.origin = as<float>(origin);
    facet.face = as<float>(area * sqrt(inverse)) * side;
    facet.normal = normal(a);
    facet.normal_steps[0] = normal(b) - facet.normal;
    facet.normal_steps[1] = normal(c) - facet.normal;
    facet.weights[0] = as<float>(cross(second, area) * inverse);
    facet.weights[1] = as<float>(cross(area, first) * inverse);
    return facet;
}

void Rasterizer::draw_shadow(const Environment& environment, const Instance& instance, const Mesh& mesh) {
    const Projection grid{environment.shadow_size, environment.shadow_size, 1, true, -infinity};
    const Affine& to = environment.to_shadow;
    const Affine& from = instance.placement;
    const Affine placement{to.turned(from.x), to.turned(from.y), to.turned(from.z), to(from.origin)};
    for_triangles(grid, mesh, placement, [&](Index, const auto& corners) {
        scan<1>(grid, corners, mesh.is_closed, [&](const Span span) {
            float* texels = &shadow_[span.begin];
            for (int i = 0; i < int(span.end - span.begin); ++i)
                texels[i] = max(span.nearness + span.slope * float(i), texels[i]);
        });
    });
}

void Rasterizer::draw_opaque(const Projection& view, const Instance& instance, const Mesh& mesh) {
    for_triangles(view, mesh, instance.placement, [&](Index triangle, const auto& corners) {
        const auto facet = std::uint32_t(facets_.size());
        int is_seen = false;
        scan<samples>(view, corners, mesh.is_closed, [&](const Span span) {
            float* __restrict nearest = &nearness_[span.begin];
            std::uint32_t* __restrict owners = &samples_[span.begin];
            const std::uint32_t owner = facet;
            int wins_any = 0;
            for (int i = 0; i < int(span.end - span.begin); ++i) {
                const float nearness = span.nearness + span.slope * float(i);
                const int wins = -int(nearness >= nearest[i]);  // At one depth, the later one wins.
                nearest[i] = max(nearness, nearest[i]);
                owners[i] = (owner & wins) | (owners[i] & ~wins);
                wins_any |= wins;
            }
            is_seen |= wins_any;
        });
        if (is_seen) facets_.push_back(facet_of(view, instance, mesh, triangle));
    });
}

void Rasterizer::mark_outlines(const Projection& view) {
    const auto compare = [&](std::uint32_t& a, std::uint32_t& b) {
        const Instance* one = facets_[a & ~on_outline].instance;
        const Instance* other = facets_[b & ~on_outline].instance;
        if (one == other || (one && other && one->group == other->group)) return;
        (!other || (one && one->group > other->group) ? a : b) |= on_outline;
    };
    const std::size_t width = view.width, below = samples * width, count = below * view.height;
    std::uint32_t* const all = samples_.data();
    const auto compare_runs = [&](std::size_t begin, std::size_t end, std::size_t offset) {
        for (std::size_t i = begin; i < end; i += 4) {
            if (!bits(Int4(load4(all + i)) != Int4(load4(all + i + offset)))) continue;
            for (std::size_t k = i; k < min(i + 4, end); ++k) compare(all[k], all[k + offset]);
        }
    };
    for (std::size_t start = 0; start < count; start += width) {
        compare_runs(start, start + width - 1, 1);
    }
    if (count > below) compare_runs(0, count - below, below);
}

// Takes four pixels at a time, and shades them together for each facet that shows in any of them.
TUMBLE_FLATTEN void Rasterizer::shade_samples(const Shader& shader) {
    const int width = shader.view.width;
    for (int row = 0; row < shader.view.height; ++row) {
        for (int column = 0; column < width; column += 4) {
            const std::size_t start = std::size_t(row) * samples * width + column;
            const Int4 is_inside = Int4{0, 1, 2, 3} < width - column;
            Int4 owners[samples], colors[samples], is_left[samples];
            for (int k = 0; k < samples; ++k) {
                owners[k] = colors[k] = Int4(load4(&samples_[start + k * width]));
                is_left[k] = is_inside;
            }
            for (int first = 0; first < samples; ++first) {
                while (const unsigned left = bits(is_left[first])) {
                    const int owner = owners[first][std::countr_zero(left)];
                    // Each pixel is shaded at the first of its samples that the facet covers.
                    Float4 x{}, y{}, nearness = splat<Float4>(1);
                    for (int k = samples - 1; k >= first; --k) {
                        const Int4 covers = owners[k] == owner;
                        x = select(covers, splat<Float4>(sample_offset<samples>(k)), x);
                        y = select(covers, splat<Float4>((k + 0.5) / samples), y);
                        nearness = select(covers, load4(&nearness_[start + k * width]), nearness);
                    }
                    const Facet& facet = facets_[owner & ~on_outline];
                    const float tone = owner & on_outline ? facet.instance->outline : 1;
                    x += Float4{0, 1, 2, 3} + float(column);
                    const Int4 color =
                        packed(shader.shade(facet, x, y + float(row), nearness) * splat<Float4>(tone));
                    for (int k = first; k < samples; ++k) {
                        const Int4 covers = (owners[k] == owner) & is_inside;
                        colors[k] = select(covers, color, colors[k]);
                        is_left[k] &= ~covers;
                    }
                }
            }
            for (int k = 0; k < samples; ++k) {
                std::uint32_t* to = &samples_[start + k * width];
                store4(to, Float4(select(is_inside, colors[k], Int4(load4(to)))));
            }
        }
    }
}

// Each triangle has one colour.
void Rasterizer::draw_blended(const Shader& shader, const Instance& instance, const Mesh& mesh) {
    const auto share = std::uint32_t(clamp(instance.opacity, 0, 1) * 256), rest = 256 - share;
    const bool is_on_top = instance.has(Style::on_top);
    for_triangles(shader.view, mesh, instance.placement, [&](Index triangle, const auto& corners) {
        std::uint32_t color = none;
        scan<samples>(shader.view, corners, mesh.is_closed, [&](const Span span) {
            if (color == none) {
                const Facet facet = facet_of(shader.view, instance, mesh, triangle);
                color = packed(shader.shade_whole(facet))[0];
            }
            for (int i = 0; i < int(span.end - span.begin); ++i) {
                if (!is_on_top && span.nearness + span.slope * float(i) < nearness_[span.begin + i]) continue;
                std::uint32_t& sample = samples_[span.begin + i];
                const auto mixed = [&](std::uint32_t mask) {
                    return ((color & mask) * share + (sample & mask) * rest) >> 8 & mask;
                };
                sample = mixed(red_and_blue) | mixed(green);
            }
        });
    });
}

void Rasterizer::draw(const Projection& view, const Environment& environment,
                      std::span<const Mesh* const> meshes, std::span<const Instance> instances,
                      std::uint8_t* pixels) {
    const std::size_t width = view.width, count = width * view.height * samples;
    shadow_.assign(std::size_t(environment.shadow_size) * environment.shadow_size, farthest);
    nearness_.assign(count + overhang, farthest);
    samples_.assign(count + overhang, 0);
    facets_.assign(1, {});
    for (const Instance& instance : instances) {
        if (instance.has(Style::casts_shadow)) draw_shadow(environment, instance, *meshes[instance.mesh]);
        if (!instance.has(Style::blended)) draw_opaque(view, instance, *meshes[instance.mesh]);
    }
    mark_outlines(view);
    const Shader shader{view, environment, shadow_.data()};
    shade_samples(shader);
    for (const Instance& instance : instances) {
        if (instance.has(Style::blended)) draw_blended(shader, instance, *meshes[instance.mesh]);
    }
    for (std::size_t start = 0; start < count; start += samples * width) {
        for (const std::uint32_t* at = &samples_[start]; at != &samples_[start] + width; ++at) {
            const auto mean = [&](std::uint32_t mask) {
                return ((at[0] & mask) + (at[width] & mask) + (at[2 * width] & mask) +
                        (at[3 * width] & mask)) /
                       samples;
            };
            const std::uint32_t both = mean(red_and_blue);
            *pixels++ = std::uint8_t(both);
            *pixels++ = std::uint8_t(mean(green) >> 8);
            *pixels++ = std::uint8_t(both >> 16);
        }
    }
}

}  // namespace tumble::raster
