// The thresholds of soft bodies, each with its unit and its reason. A body's `spacing` is the mean length of
// its edges, and its `radius` is half its thickness.
#pragma once

namespace tumble::soft::tuning {

// ---- Substeps ----

// The longest substep, and the longest time for which bending, wind and rigid bodies' axes are held. s
inline constexpr double longest_substep = 0.0025, longest_hold = 0.005;
// A material that would need a shorter substep than this is softened, which bounds the cost. s
inline constexpr double shortest_substep = 2e-5;
inline constexpr double most_substeps = 20000;
// The share of the stable substep's square that is used.
inline constexpr double stability = 0.9;
// Cloth's bending is held for several substeps, and a rope's for none. A held force pumps up faster
// vibrations, so one that is at its limit of stability lasts for at most this many.
inline constexpr double held_substeps = 3;
// Slivers must not set the substep. An element is softened if its frequency squared is over `sliver_excess`
// times that below which `regular_share` of the material lies.
inline constexpr double regular_share = 0.9, sliver_excess = 1.5;

// ---- Materials ----

// Damping in substeps, of stretching and of bending. It takes out vibration at the scale of the mesh, which a
// material that is softer in compression would otherwise pump up. Bending also makes up for being held.
inline constexpr double stretch_damping = 0.4, bend_damping = 1;
// Cloth and ropes wrinkle within an element, so they resist compression by only this share, unless they are
// stiff in bending. With more, a mesh could fold only along its edges.
inline constexpr double least_compression = 0.01;
// The rest angles differ from the given ones by up to this, so that what is dropped on its edge buckles. rad
inline constexpr double imperfection = 0.0005;
// The drag along a surface, as a share of that across it. A sheet in 2D has no other, and gets more.
inline constexpr double skin_friction = 0.02, planar_friction = 0.2;
// A gas that is squeezed below this share of its volume gets no stiffer.
inline constexpr double least_volume = 0.1;
// In one check, cloth tears only where its strain is within this share of the worst, so that cracks run.
inline constexpr double tearing_share = 0.9;

// A cell keeps this share of its volume under any load. It is watched once it nears the second share.
inline constexpr float least_cell_volume = 0.25f, watched_volume = 0.55f;

// ---- Contacts ----

// Contacts are found for a straight path, and within an allowance around it. They are found again when a
// vertex leaves that. The allowance follows how restless the body is, between these many spacings.
inline constexpr double least_allowance = 0.1, most_allowance = 0.6;
// Before an impact, it covers what is thrown before the next check, up to this many spacings.
inline constexpr double impact_allowance = 4;
inline constexpr double check_time = 0.0005;  // s, between checks of the allowance.
// They are also found again when surfaces have slid by this many spacings, or widths of a smaller rigid
// shape, but not within `least_interval` s.
inline constexpr double sliding = 0.4, least_interval = 0.00025;
// A round shape with a radius under this many spacings is followed exactly. Its tangent plane would lift what
// slides over it, and the work would be lost.
inline constexpr double tight_curve = 10;
// Edges whose cosine is over this are too nearly parallel for their nearest points to be followed.
inline constexpr float crossing_edges = 0.95f;
// Shares of the radius: the overlap that is left alone, and how far a shape may reach in between vertices.
inline constexpr double slop = 0.2, bulge = 0.5;
// Each substep removes this share of an overlap, at no more than `push_speed` m/s.
inline constexpr double push_share = 0.2, push_speed = 0.5;
// Vertices that a contact presses on static geometry are solved together with it, if they have under this
// share of the mass that presses them.
inline constexpr float backed_share = 0.25;
// Two contacts squeeze a vertex if their normals are opposite to within this cosine.
inline constexpr float opposed_normal = 0.9f;
// A contact on a facet that gives one vertex this much of its weight is left to that vertex.
inline constexpr double corner_weight = 0.98;
// A contact inherits the force of an old one whose normal is within this cosine.
inline constexpr double same_normal = 0.7;
// A solid's vertex meets only those faces of another whose normals have a cosine under this with its own.
// Otherwise the corner of a stacked box would be pushed out through the side of the one below.
inline constexpr double facing = 0.3;
// Solids meet edge to edge only where their faces' normals have a cosine under this.
inline constexpr double sharp_edge = 0.7;
// Solids that are placed over this many spacings inside each other are moved apart, at this many m/s.
inline constexpr double tangled_depth = 0.1, untangling_speed = 0.5;
// A body meets itself only where two points have come within this share of their distance at rest.
inline constexpr double folded = 0.6;

// ---- Rigid bodies ----

// A soft body's region reaches this share of its size beyond where it is heading.
inline constexpr double region_share = 0.05;
// The most dynamic bodies that are followed outside the regions. Those beyond keep their velocities.
inline constexpr unsigned most_followers = 64;
// The rigid bodies' rows get a round for each such time in a substep. s
inline constexpr double round_time = 0.0006;
// Contacts get this many rounds for each time that a vertex outweighs the rigid body that it pushes, up to a
// limit.
inline constexpr float burden_rounds = 2, most_rounds = 16;
// The warm start of a rigid body's contacts grows by at most this in a substep. Any more was a blow. m/s²
inline constexpr double load_growth = 10;
// A body that lands on backed vertices gets rounds until none changes its speed by this, in m/s.
inline constexpr double calm_speed = 0.002;
inline constexpr unsigned most_landing_rounds = 100;
// A loose body moves as it did in the model if the mean force would have left its velocity this far off. m/s
inline constexpr double replayed_speed = 0.05;
// The bodies' axes and rows are found again when one has turned by this. rad
inline constexpr float held_turn = 0.05f;
// A loose body that turns farther than this in a step turns as it did in the model. rad
inline constexpr float replayed_turn = 0.5f;
// A kinematic body that has been put this many extents away was teleported, and sweeps nothing aside.
inline constexpr double teleport_extents = 2;

// ---- Sleep ----

// A body rests while no vertex strays farther than the sleep threshold would take it in `resting_time` s, or
// by `resting_spacings`, and their root mean square is under `resting_share` of that.
inline constexpr double resting_time = 0.05, resting_spacings = 0.05, resting_share = 0.1;
inline constexpr double runaway_speed = 1e7;  // m/s

}  // namespace tumble::soft::tuning
