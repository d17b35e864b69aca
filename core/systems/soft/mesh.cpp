// Checks a soft body's mesh, and finds its masses.
#include "systems/soft/mesh.h"

#include <stdexcept>
#include <string>

#include "base/bounds.h"

namespace tumble::soft {
namespace {

[[noreturn]] void refuse(const char* what, std::size_t index, const char* fault) {
    throw std::invalid_argument(std::string(what) + " " + std::to_string(index) + " " + fault);
}

}  // namespace

double measure_of(const Mesh& mesh, Index element) {
    const std::span<const Index> corners = mesh.element(element);
    const auto side = [&](int k) { return mesh.rest[corners[k]] - mesh.rest[corners[0]]; };
    if (mesh.kind == Kind::rope) return length(side(1));
    const Vec3 area = cross(side(1), side(2)) / 2;
    if (mesh.kind == Kind::cloth) return length(area);
    return mesh.dimensions == 2 ? area.z : dot(area, side(3)) / 3;
}

std::array<Vec3, 3> shape_gradients(const Vec3& a, const Vec3& b, const Vec3& c) {
    const double determinant = dot(cross(a, b), c);
    return {cross(b, c) / determinant, cross(c, a) / determinant, cross(a, b) / determinant};
}

std::shared_ptr<const Mesh> make_mesh(Kind kind, int dimensions, std::vector<Vec3> rest,
                                      std::vector<Index> elements) {
    const auto made = std::make_shared<Mesh>();
    Mesh& mesh = *made;
    mesh.kind = kind;
    mesh.dimensions = dimensions;
    mesh.rest = std::move(rest);
    mesh.elements = std::move(elements);
    mesh.corner_count = kind == Kind::rope ? 2 : kind == Kind::cloth ? 3 : dimensions + 1;
    const char* noun = kind == Kind::rope ? "segment" : kind == Kind::cloth ? "triangle" : "cell";
    if (mesh.elements.empty() || mesh.elements.size() % mesh.corner_count != 0)
        throw std::invalid_argument(std::string("there must be at least one ") + noun);

    Bounds<3> box = Bounds<3>::empty();
    for (const Vec3& point : mesh.rest) box = box.joined(point);
    mesh.size = length(box.high - box.low);
    mesh.mass_shares.resize(mesh.rest.size());
    for (Index i = 0; i < mesh.element_count(); ++i) {
        const std::span<const Index> corners = mesh.element(i);
        if (std::ranges::max(corners) >= mesh.rest.size())
            refuse(noun, i, "names a vertex that does not exist");
        // First, so that a mesh that is made again from these elements has the same bits.
        if (measure_of(mesh, i) < 0)
            std::swap(mesh.elements[i * mesh.corner_count], mesh.elements[i * mesh.corner_count + 1]);
        double sum = 0, longest = 0;
        for (Index k = 0; k < corners.size(); ++k) {
            for (Index other : corners.first(k)) {
                sum += length(mesh.rest[corners[k]] - mesh.rest[other]);
                longest = max(longest, length(mesh.rest[corners[k]] - mesh.rest[other]));
            }
        }
        const double measure = measure_of(mesh, i);
        double height = measure;
        for (Index k = 2; k < corners.size(); ++k) height *= inverse_or_zero(longest);
        // Floats could not tell the corners of a smaller one apart.
        if (!(height > 1e-6 * mesh.size && height > 1e-7))
            refuse(noun, i,
                   kind == Kind::rope ? "has no length: its points are the same"
                                      : "is flat: its corners are in line");
        mesh.measures.push_back(float(measure));
        mesh.measure += measure;
        mesh.spacing += measure * sum / (corners.size() * (corners.size() - 1) / 2);
        for (Index corner : corners) mesh.mass_shares[corner] += measure / corners.size();
    }
    if (mesh.size > 1e7) throw std::invalid_argument("it must be under 1e7 m across");
    mesh.spacing /= mesh.measure;
    for (Index i = 0; i < mesh.rest.size(); ++i) {
        if (mesh.mass_shares[i] == 0) refuse("vertex", i, (std::string("is in no ") + noun).c_str());
        mesh.mass_shares[i] /= mesh.measure;
    }
    build_surface(mesh);
    build_elements(mesh);
    return made;
}

}  // namespace tumble::soft
