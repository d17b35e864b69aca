// A software rasteriser for pictures without a display: one sun with a shadow map, and 4x multisampling.
//
// It knows only triangles. Opaque ones go into a visibility buffer, so each pixel is shaded once for each
// triangle that shows in it, however many lie behind.
#pragma once

#include <span>
#include <vector>

#include "raster/shader.h"

namespace tumble::raster {

// Keeps its buffers from one picture to the next.
class Rasterizer {
  public:
    // Writes three bytes for each pixel.
    void draw(const Projection& view, const Environment& environment, std::span<const Mesh* const> meshes,
              std::span<const Instance> instances, std::uint8_t* pixels);

  private:
    template <class Visit>
    void for_triangles(const Projection& grid, const Mesh& mesh, const Affine& placement, Visit visit);
    Facet facet_of(const Projection& view, const Instance& instance, const Mesh& mesh, Index triangle) const;
    void draw_shadow(const Environment& environment, const Instance& instance, const Mesh& mesh);
    void draw_opaque(const Projection& view, const Instance& instance, const Mesh& mesh);
    void draw_blended(const Shader& shader, const Instance& instance, const Mesh& mesh);
    void mark_outlines(const Projection& view);
    void shade_samples(const Shader& shader);

    std::vector<Corner> corners_;  // Of the instance that is being drawn.
    std::vector<Facet> facets_;    // The first stands for the background.
    std::vector<float> shadow_, nearness_;
    std::vector<std::uint32_t> samples_;  // Each is its facet's index until it is shaded, and then a colour.
};

}  // namespace tumble::raster
