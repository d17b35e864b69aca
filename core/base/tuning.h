// The thresholds that change what a step does, each with its unit and its reason.
//
// Lengths and speeds are in metres, and are scaled by the world's units per metre. Guards against rounding
// and the grain sizes of parallel loops are not here, because they change no result.
//
// Terms:
// - A `share` is a fraction, without a unit. A `round` is one iteration of a solver.
// - A shape's size is its inner radius. Some lengths are given in sizes, and some in multiples of the slop.
// - A heap is a large island that always takes the iterative (Gauss-Seidel) solver.
// - A firm island is one whose iterations are rigid and run until they converge (solver/firm.h).
// - A subsystem is a set of bodies and constraints that the direct solver solves at once.
// - A stride is a part of a substep, before which a fast body's contacts are found again.
#pragma once

namespace tumble::tuning {

// ---- Meshes and chains on dynamic bodies ----

// These are fractions of the surface's bounding radius.
// Half the thickness of its shell. It is too thin to see, and more than a resting body sinks in.
inline constexpr double shell_skin = 0.002;
// What stands for a shell's inner radius. With the skin itself, any motion would count as fast.
inline constexpr double shell_size = 0.02;
// The way out of a crossing ends where the two skins overlap by no more than this share of them. Nearer to
// the crossing, rounding would decide the contacts' normals.
inline constexpr double exit_overlap = 0.75;
// A way out is shortened by this factor for as long as it stays one.
inline constexpr double exit_precision = 0.8;
// Of more manifolds than twice this, a shell keeps so many of the deepest, and about as many of the rest. To
// compare them with each other takes time in the square of their number.
inline constexpr int shell_manifolds = 128;
// A closed mesh with no hollow deeper than this collides as its hull, which is much cheaper.
inline constexpr double convex_tolerance = 0.005;
// Vertices that round to the same multiple of this are one, in the test of whether a mesh is closed.
inline constexpr double weld_tolerance = 1e-6;

// ---- Finding contacts ----

// The overlap that counts as resting contact, in m. It is also the unit in which sinking is measured.
inline constexpr double slop = 0.005;
// A small shape's slop is this fraction of its size, so that a coin rests as accurately as a crate.
inline constexpr double slop_share = 0.1;
// A separation below this fraction of the slop counts as touching, so that rounding does not make a contact
// flicker.
inline constexpr double touching_share = 0.02;
// Shapes within this distance get a manifold, in m. A body falls this far in about three steps from rest.
inline constexpr double contact_margin = 0.02;
// How far along a body's path speculative contacts are searched for, in m. The second is for a body that time
// of impact serves badly, because it has joints or follows a track.
inline constexpr double look_ahead = 2, held_look_ahead = 4;
// How far beyond its predicted path a joint can throw a body within a step: in sizes, and an upper limit in
// m.
inline constexpr double joint_margin_sizes = 2, most_joint_margin = 0.1;
// Contacts are also searched for as far as a spring or a motor can move a body in the step, up to this limit
// in m.
inline constexpr double drive_reach = 0.25;
// Speculative contact points move in straight lines, so a larger rotation is left to time of impact. In rad
// per step.
inline constexpr double slight_turn = 0.25;
// The margin of a fat box, so that it is seldom refitted: in m, and at most this fraction of the size.
inline constexpr double box_slack = 0.05, box_slack_share = 0.25;
// A manifold is recycled while its bodies have moved less than this: in slops, and at most this fraction of
// the size. Fixed lever arms keep tall stacks steady.
inline constexpr double recycling_slops = 2, recycling_share = 0.025;
// A body that touches no other dynamic one gets only this share of that.
inline constexpr double lone_recycling = 0.01;
// Two bodies that tilt together by less than this many radians keep their manifold. Otherwise soft contacts
// would buckle a column.
inline constexpr float recycling_lean = 0.035f;
// A new manifold is warm started from an old one whose normal is within this cosine (26°).
inline constexpr float inherited_normal = 0.9f;
// Pieces within this fraction of the slop of each other are flush: they form one surface.
inline constexpr double flush_share = 0.4;
// In slops. A separating axis is taken without EPA up to this depth, if its manifold's depth agrees with it
// to this much. Deeper, another direction may lead out sooner.
inline constexpr double trusted_axis_depth = 2, axis_agreement = 0.1;
// Blocks on a curve meet at their tops and leave a wedge-shaped opening below. Its allowed width is this
// fraction of the length of the straight path that reaches it, and at most this many slops.
inline constexpr double seam_gap_share = 0.02, widest_seam_gap = 0.5;
// A piece covers a contact if it stands out beyond the contact's plane by this fraction of the flush
// distance.
inline constexpr double cover_share = 0.05;
// A body may slide onto a face from the next piece if it is behind that face by at most this fraction of its
// size.
inline constexpr double face_leeway = 0.5;
// A path shorter than this many slops per step cuts into a bend by less than the flush distance, which
// affects only round bodies.
inline constexpr double cutting_travel = 4;
// A body slides over an edge if it passes at least this fast, in slops per second, and its approach angle has
// at most this sine.
inline constexpr double edge_slide_speed = 100, edge_slide_slope = 0.2;
// A contact deeper than this many slops is pushed out through a face that no other piece covers.
inline constexpr double deep_overlap = 2;
// Advancing a pair to its predicted contact stops at this distance, in slops. The second is for a curved
// surface, whose normal depends on where it is touched.
inline constexpr double met_gap = 0.5, curved_met_gap = 1.0 / 32;
// A body that is lifted out of edited ground carries those whose contact normal leans towards the lift by
// more than this cosine. That is 75°, which takes in the balls of a close-packed pile, but not a neighbour
// beside it.
inline constexpr double carrying_normal = 0.25;
// Manifolds whose normals are within this cosine (1.8°) are merged, unless that would change a body's normal
// speed by more than this many slops per second. With more, a slow swing in a faceted dish would grow.
inline constexpr double merged_normal = 0.9995, merging_error = 0.002;
// The same for a body that goes end over end. Its impacts hide the error.
inline constexpr double tumbling_merging_error = 3.5;
// When seams between colliders are smoothed, a normal within this cosine (0.3°) of a face's counts as that
// face's.
inline constexpr double flush_normal = 0.99999;
// Normals within this cosine (2.6°) belong to the same flat landing, or to the face that a contact rotates
// with.
inline constexpr double facing_face = 0.999;
// A one-way platform holds contacts whose normal is within this cosine (73°) of its top, so that its rounded
// ends hold too.
inline constexpr double one_way_normal = 0.3;
// A body that is this many slops into a one-sided surface, and leaves by as many in a step, is passing
// through.
inline constexpr double emerging_depth = 2;
// Added to a platform's arcs, so that one of 180° takes in upright sides whatever the rounding. rad
inline constexpr double arc_leeway = 1e-4;
// A one-way platform holds a body that was no deeper than the first, in slops. A body that drops through
// stops being marked as dropping past the second.
inline constexpr double one_way_depth = 2, one_way_release = 4;

// ---- Contacts in either solver ----

// Static friction applies below this speed, in m/s. It is above the noise of a loaded stack.
inline constexpr double sliding_speed = 0.01;
// A manifold's points are its corners, but its load is spread over its area. These are the mean lever arms of
// twist friction, as fractions of the corners' arm, for a line, a square and a disc.
inline constexpr float line_twist_arm = 0.5f, square_twist_arm = 0.541f, disc_twist_arm = 2.0f / 3;
// The first two are values of κ in `slip_weights`. They are exact for a disc that twists slowly, and one that
// twists fast, compared with its sliding. The third places the transition between them.
inline constexpr float slow_twist_weight = 0.5625f, fast_twist_weight = 1.5f, twist_crossover = 0.85f;
// A manifold that spans this fraction of a cylinder's diameter is its whole cap.
inline constexpr double whole_cap = 0.95;
// The maximum depenetration speed, in m/s, so that bodies created inside each other separate without a jump.
inline constexpr double push_out_speed = 3;
// A contact is resting, and never bounces, below the speed gained in this many substeps of falling plus this
// many m/s.
inline constexpr double resting_substeps = 2, resting_speed = 1e-4;
// The most impacts that may follow each other in a substep. It bounds the length of a Newton's cradle.
inline constexpr int bounce_waves = 32;

// ---- The iterative solver ----

// The natural frequency of a soft contact, in rad per substep: an eighth of the substep rate. Twice that
// makes large stacks ring.
inline constexpr double contact_frequency = 3.14159265358979323846 / 4;
// A contact with an immovable body has this many times the frequency, so that a heap does not press through
// the floor.
inline constexpr double static_contact_stiffening = 2;
// Damping ratios of soft contacts. They are far above critical, so that overlap is removed without a bounce.
// A whole heap oscillates far more slowly than one contact, and is that much less damped.
inline constexpr double contact_damping = 12, static_contact_damping = 5;
// Small bodies' contacts have at most this many times the frequency, which takes as many times the substeps.
inline constexpr double stiffest_small_contact = 8;
// The number of halvings of the size that give that factor: the frequency goes as 1 / √size.
inline constexpr int largest_smallness = 6;
// A body must be smaller than a size class by this factor to take more substeps, so that most props take the
// usual number.
inline constexpr double smallness_leeway = 1.3;
// Fewer bodies than this cannot form a stack, and stay steady without extra substeps.
inline constexpr unsigned smallest_stack = 3;
// A manifold is iterated again if its points' speeds changed by more than this many m/s. Otherwise a flat
// landing would set its body spinning.
inline constexpr float landing_speed = 0.25f;
// That continues for this many iterations, or until the change is below this fraction of `landing_speed`.
inline constexpr int landing_rounds = 8;
inline constexpr float landing_share = 1.0f / 32;
// Iterations over the points of a single impact. With few, a flat bounce would set its body spinning.
inline constexpr int impact_rounds = 24;
// The longest recent time step sets the contact stiffness. It decays by this factor per step, so over about
// 200 steps.
inline constexpr double step_memory = 0.995;

// ---- Firm heaps (solver/firm.h) ----

// The iterations end when the error is below the sum of this many slops per second and this fraction of the
// two bodies' relative speed. That is slow enough to sleep.
inline constexpr double firm_tolerance = 0.25, firm_relative_tolerance = 0.05;
// Iterations per solve. With fewer than the first, rigid contacts ring more than soft ones. The second is
// enough for a wall twenty bricks high, and the third for a mass ratio of a hundred.
inline constexpr int least_firm_rounds = 16, standing_rounds = 40, most_firm_rounds = 160;
// The largest coefficient of Nesterov's momentum, and the iterations that it takes to rise to a half. A
// faster rise would overshoot, and throw a heavy body back.
inline constexpr double firm_momentum = 0.9, momentum_delay = 4;
// This last fraction of the iterations has no momentum. It removes the jitter that momentum leaves, which
// would topple a slender stack.
inline constexpr double plain_round_share = 0.25;
// The budget of iterations times contacts, which picks the number of iterations between the limits above.
inline constexpr double firm_work = 300'000;
// An island with more contacts than the first is solved on its own, so that it can be firm. With up to the
// second, it is firm while it stands still.
inline constexpr unsigned least_firm_contacts = 100, most_standing_contacts = 3000;
// A contact without load, as between stacks that stand side by side, counts this much towards
// `most_standing_contacts`, since it needs no iterations of its own.
inline constexpr double idle_contact_share = 0.2;
// An island with half of `most_standing_contacts` turns firm if its contacts would sink by this fraction of
// their size on average. The allowance grows without bound towards the full count, which blends into the soft
// heaps.
inline constexpr double standing_sag = 0.004;
// An island is not standing if more than this fraction of its contacts are tumbling.
inline constexpr double standing_share = 0.1;
// An island lands as a whole if more than this fraction of its contacts with immovable bodies close at
// `landing_speed`.
inline constexpr double landing_contact_share = 0.5;
// Overlap below this many slops is left alone. Loads shift between a heap's contacts, and pushing out each
// one that is relieved would lift the heap.
inline constexpr float firm_overlap = 0.5f;
// If more than this fraction of an island's contacts are tumbling, firm iterations replace the direct solver.
inline constexpr double churning_share = 0.2;
// A force that grows by more than this factor in a step comes from an impact.
inline constexpr float firm_force_growth = 4;
// A body with this many contacts is a container, since a close-packed ball has only twelve.
inline constexpr unsigned container_contacts = 20;
// Below this angular speed, in rad/s, a container's load loses under 1% of its angular momentum per minute to
// rows that are not relinearized.
inline constexpr float container_angular_speed = 0.1f;
// If a contact's force would move its bodies by more than this many sizes in a substep, its rows stay fixed
// for the step, since rotating them would be unstable (solver/relinearize.h).
inline constexpr float followed_load = 2;
// Rows rotate at most this many radians per step, with a body or with the line between two round bodies.
inline constexpr float followed_turn = 0.5f;

// ---- Choosing the solver (solver/islands.h) ----

// An island with more contacts between dynamic bodies is a heap, because factoring it would take most of a
// frame. In 2D the blocks are a quarter of the size, and there is less fill-in.
template <int N>
inline constexpr unsigned most_direct_contacts = N == 3 ? 600 : 1200;
// The same limit for contacts between jointed bodies. It is lower because a tangle of limbs fills in the
// factor and takes all of Newton's iterations.
inline constexpr unsigned most_jointed_contacts = 150;
// An island with more contacts between dynamic bodies is not solved directly just because one bounce repeats.
inline constexpr unsigned small_island_contacts = 32;
// A larger one takes no strides if its loops and its tumbling contacts both pass `churning_share` of its
// contacts, and this number, which one body that strikes it can have by itself.
inline constexpr double least_churning_contacts = 4;
// The most jointed assemblies that one subsystem of a heap joins, again to bound the cost. Three are a limb
// and the two things that pinch it.
inline constexpr unsigned coupled_assemblies = 3;
// The most overloaded contacts that a heap's subsystems take. More than that come from the weight of the heap
// itself, and not from a pinch.
inline constexpr unsigned most_coupled_contacts = 48;
// How far a standing island may sink, in slops: in total, plus for each contact with an immovable body. It is
// about what a body's own weight gives at 30 steps per second.
inline constexpr double standing_sinking = 0.2, supported_sinking = 0.05;
// How far a tumbling island may sink, in slops: the linear and the quadratic coefficient of the number of
// loops among its contacts. Its motion hides that much.
inline constexpr double tumbling_sinking = 0.4, tumbling_sinking_growth = 0.005;
// A contact begins to count as tumbling at this relative speed, in m/s, and counts fully at twice that.
inline constexpr double tumbling_speed = 0.1;
// If more than this fraction of an island's contacts are tumbling, only the iterative solver's result is used
// to judge it.
inline constexpr double falling_share = 0.5;
// A round body is rocking if its centre of mass is off centre by more than this fraction of its radius, and
// it turns faster than this many rad/s.
inline constexpr float off_centre_share = 0.005f, rocking_angular_speed = 0.01f;
// In radii. A centre of mass that is higher lies outside the wheel, which is then only a part of its body.
inline constexpr double highest_wheel_centre = 2;
// An island with more bodies is a pile. Its bodies seem to rock on each other, but friction soon stops them.
inline constexpr unsigned rocking_bodies = 8;
// A body that turns about a corner or an edge faster than this, in rad/s, is pivoting. With fixed lever arms
// it would rise off its pivot in each step, and lose that height: g dt² / r of its energy, at any speed.
inline constexpr float pivoting_angular_speed = 0.25f;
// A normal that differs by more than this from the last manifold's, in rad, is going round an edge.
inline constexpr float turning_normal = 0.002f;
// The sinking of a heap that has stopped tumbling may keep growing by this factor per step.
inline constexpr double settling_growth = 1.02;
// A contact is overloaded if its load sinks it deeper than this fraction of the thinner collider's size.
inline constexpr double overload_share = 0.15;
// Hysteresis, as factors of that depth. A contact stays overloaded down to the first, and is pushed out only
// past the second, so that it does not alternate between the solvers.
inline constexpr double overload_release = 0.5, overloaded_overlap = 1.25;
// A body is heavy if it has this many times its island's typical mass. The iterative solver would give it
// back a tenth or more of its energy.
inline constexpr float outweighing = 7;
// The direct solver leaves a warm start of at most this many times the least force of its step, so that the
// iterative solver does not go on applying an impact's force.
inline constexpr double steady_force = 1.5;

// ---- The direct solver: Newton's method ----

// The augmented Lagrangian's penalties, as multiples of the subsystem's mass. Higher ones need fewer
// multiplier updates, but more iterations to find the active set. Locks are always active.
inline constexpr double lock_penalty = 1e7, stop_penalty = 100, friction_penalty = 10, drive_penalty = 10;
// When a solve with joints runs out of iterations, it continues with its contact penalties scaled by this.
// Light bodies under a great load, such as a chain round a post, would otherwise enter the active set one at
// a time.
inline constexpr double eased_penalty = 1e-3;
// The largest penalty, as a multiple of a row's own mass. Beyond it, that mass would be lost in a double's
// rounding.
inline constexpr double largest_penalty = 1e12;
// A solve ends when its error is below the sum of this many m/s per metre of the subsystem's size and this
// fraction of its speed.
inline constexpr double speed_tolerance = 1e-4, relative_tolerance = 0.003;
// Rows with bounds get a tighter tolerance if there are fewer contacts than the first, or if the substep is
// shorter than the second, in s.
inline constexpr double tangled_contacts = 20, usual_substep = 0.004;
// The most Newton iterations and multiplier updates in one solve. Only hard impacts need them all.
inline constexpr int newton_rounds = 20, multiplier_updates = 8;
// Friction's bound is updated when the normal load has changed by more than this fraction.
inline constexpr double friction_tolerance = 0.01;
// A slipping row has found its direction when its impulse is within this cosine of its slip.
inline constexpr double facing_slip = 0.9;
// The matrix is not factored again while its weights have changed by less than this fraction. Further
// iterations make up the difference.
inline constexpr double refactor_change = 0.3;
// The most halvings in a line search. A row that becomes active can cut a Newton step to a thousandth of its
// length.
inline constexpr int search_halvings = 12;
// If a multiplier update changes the error by less than this fraction, the rows contradict each other.
inline constexpr double stalled_share = 0.02;
// Iterations of the projection onto a round force cap. They converge quadratically.
inline constexpr int cap_rounds = 3;

// ---- The direct solver: rows ----

// A small subsystem's size, which scales its tolerances, is this many times its radius of gyration.
inline constexpr double size_per_radius = 4;
// Overlap below this fraction of the slop is never pushed out, so that resting bodies are left alone.
inline constexpr double allowed_overlap = 0.1;
// A joint limit counts as reached within this fraction of the subsystem's radius.
inline constexpr double limit_skin = 1e-4;
// A contact without a load counts as closed only within this fraction of its skin.
inline constexpr double unloaded_skin = 0.01;
// A body slides from facet to facet if it is faster than this, in slops per second.
inline constexpr double facet_speed = 0.1;
// A substep is split at this fraction of the time until a corner lands, so that it has not landed yet.
inline constexpr double corner_approach = 0.9;
// The weight, in the centre of pressure, of a point that touches but carries no load.
inline constexpr double unloaded_share = 1e-3;
// A cylinder touches with its side if the cosine between its axis and the normal is below this.
inline constexpr double across_axis = 0.05;
// Two round shapes' axes define no normal if they are nearer than this fraction of the radii.
inline constexpr double least_axis_gap = 1e-3;
// Round bodies that overlap by more than this fraction of their radii keep the narrow phase's normal.
inline constexpr double deepest_round_overlap = 0.5;
// The Jacobians of twist and swing are singular where the axes point opposite ways. They stop growing at this
// factor.
inline constexpr double steepest_row = 20;
// A drive without a force cap gives at most the impulse that would change the speed of its penalty mass by
// this many m/s.
inline constexpr double drive_kick = 1;
// Stiffness and damping up to this fraction of a row's mass are integrated explicitly, which conserves
// energy.
inline constexpr double explicit_share = 0.25;
// A row's compliance is at most this many times its inverse mass, which keeps it finite for a spring without
// damping.
inline constexpr double softest_row = 1e9;
// A rope shorter than this many metres resists sideways motion as one of this length does.
inline constexpr double shortest_rope = 1e-3;

// ---- The direct solver: integration ----

// A substep is split if loaded joints turn by more than the root of this, in rad. The relative error in
// energy is about this value.
inline constexpr double turn_squared = 0.002;
// An error in energy is no reason to split if the joints' passive damping dissipates as much in this many
// seconds.
inline constexpr double damped_time = 0.002;
// A substep is split if a gyroscopic body that touches something turns by more than this many radians in it.
inline constexpr double widest_spin = 0.6;
// The most parts that a substep is split into, which bounds the cost of a whip's crack.
inline constexpr double most_splits = 16;
// A substep is halved only while it is longer than this many of the shortest, so that rounding cannot halve
// the shortest.
inline constexpr double least_halved_substep = 1.5;
// A split is kept for about this many seconds, which outlasts one revolution of a crank that needs it.
inline constexpr double split_memory = 1;
// A vibration causes no split if it turns its joints by less than the root of this, in rad.
inline constexpr double vibration_share = 0.005;
// Energy below that of this speed is not worth shorter substeps. In m/s, for a subsystem a metre in size.
inline constexpr double visible_speed = 0.3;
// The correction for the curvature of a drift converges to within both of these: m/s per metre of size, and a
// fraction of the kinetic energy.
inline constexpr double curve_tolerance = 1e-3, curve_work = 1e-4;
// Less work than this is rounding error. In J/kg per square metre of size.
inline constexpr double negligible_work = 1e-10;
// The most iterations of that correction, and the fraction of the last error that each must get below. If one
// does not, the substep is halved.
inline constexpr int curve_rounds = 8;
inline constexpr double curve_progress = 0.7;
// Contacts that do more work in one kick than this fraction of the kinetic energy are throwing their bodies.
inline constexpr double contact_work = 0.05;
// If rigid rows add more than this fraction of the kinetic energy in a step, it is an error. A smaller
// surplus cancels by itself.
inline constexpr double excess_energy_share = 0.01;
// Rows are linearized again after this much motion, in rad or as a fraction of the subsystem's radius. Staler
// rows would add energy.
inline constexpr double still_motion = 1e-7;
// The most impacts in a substep that are solved at their own time, and the fraction of a substep within which
// impacts count as simultaneous. For time of impact it is a fraction of the step.
inline constexpr int impact_splits = 4;
inline constexpr double impact_window = 1.0 / 32;
// A joint that meets its limit more slowly than this, in m/s, throws nothing and makes nothing rebound.
inline constexpr double limit_impact_speed = 0.25;
// A bouncy limit that is met more slowly than this, in the subsystem's radii each second, does not bounce.
inline constexpr double least_limit_bounce = 0.02;

// ---- The direct solver: flywheels (solver/direct/flywheel.h) ----

// The safety factor over the inertia that is just stable, since the load changes within a substep.
inline constexpr double flywheel_margin = 1.3;
// A flywheel that outlasts its load keeps at most this many times the inertia that is needed. A kick that
// turns out to need this many times more is repeated, up to `flywheel_restarts` times.
inline constexpr double flywheel_growth = 2;
inline constexpr int flywheel_restarts = 3;
// More light links than this form a chain, which is free to zigzag and to whip. Testing each link would cost
// a solve.
inline constexpr unsigned most_held_links = 16;
// A flywheel outlasts its load by about this many seconds, which is longer than most swings.
inline constexpr double flywheel_memory = 1;
// A shrinking flywheel speeds up to keep its energy. If it shrinks by more than this factor, it loses the
// rest.
inline constexpr double flywheel_shrink = 1.5;
// The fraction of the kinetic energy that flywheels may hold, and so the most that they can give back.
inline constexpr double flywheel_energy = 0.008;

// ---- The direct solver: position projection (solver/direct/position_projection.h) ----

// A joint error above this fraction of the subsystem's size is removed by moving the bodies. A smaller one,
// such as a solve leaves, is removed by impulses, because they conserve angular momentum.
inline constexpr double joint_gap = 4e-5;
// The most iterations in a step, and the most that each may turn a body, in rad, so that its rows stay nearly
// linear.
inline constexpr int closing_rounds = 6;
inline constexpr double closing_turn = 0.2;
// A joint limit has this many times a contact's weight, so that the contact gives way where the two conflict.
inline constexpr double limit_precedence = 1000;
// The fraction of the error that an iteration must remove, and the factor by which the damping rises if it
// does not.
inline constexpr double closing_progress = 0.01, closing_damping = 100;

// ---- Fast bodies on tracks (dynamics/recollision.h) ----

// A body stays near enough to its straight path if it travels less than this in a step: a fraction of its
// size, and an upper limit in m.
inline constexpr double track_share = 0.5, track_travel = 0.1;
// A hull or a polygon with this many sides is a wheel, whose strides are so short that it sinks by no more
// than this many metres in one.
inline constexpr unsigned wheel_sides = 16;
inline constexpr double wheel_sinking = 0.0003;
// A body is tumbling if its rotation moves its corners faster than this fraction of its speed. It then loses
// more at each corner than a bend takes.
inline constexpr double tumbling_share = 0.6;
// A surface that is met at an angle with a larger sine (30°) is a wall, and not a bend.
inline constexpr double steepest_bend = 0.5;
// The most that a wheel goes round an edge in a stride, in rad. It then loses under 1% of its energy on a
// kerb.
inline constexpr double edge_turn = 0.005;
// A wheel may climb an edge that it meets at an angle with a smaller sine (72°).
inline constexpr double steepest_kerb = 0.95;
// The longest stride, in sizes, and at most `track_travel`. Over that length a 7° corner takes the straight
// path half a size deep.
inline constexpr double stride_sizes = 4;
// The most that a swinging body turns in a stride, in rad. A ball that it carries past a corner then leaves
// within a few per cent of the right speed.
inline constexpr double stride_turn = 0.04;
// What a mesh or a chain carries takes strides if it turns further than this in a step, in rad.
inline constexpr double carried_turn = 0.2;
// A jointed body takes strides if it turns by more than this many radians in a step against a loose one.
inline constexpr double throwing_turn = 0.01;
// The arc of a swing is searched for loose bodies over this many steps, since a motor may be speeding it up.
inline constexpr double swing_overrun = 1.5;
// A contact or a limit that is open by fewer skins than this only rattles.
inline constexpr double open_stop = 12;
// The most strides in a substep, which bounds the cost of a thin body.
inline constexpr double most_strides = 16;
// The budget of strides in a substep times contacts, which lowers that limit in a large island.
inline constexpr double stride_work = 2048;
// Corners that add up to a smaller sine (0.6°) are taken as one. That loses 1.5% of the speed in half a turn.
inline constexpr double least_corner = 0.01;
// A facet lies past a second corner if it closes at this many times the first facet's speed. The value lies
// between those for one corner and for two.
inline constexpr double second_corner = 1.5;
// A ball slower than this many m/s loses too little at a corner for the timing to matter.
inline constexpr double cornering_speed = 0.25;
// Contacts are searched for this many times farther than a stride, since the speed changes within it.
inline constexpr double stride_overrun = 1.25;

// ---- Knocked characters (systems/character/blows.h and knock.h) ----

// A body that comes at a character more slowly than this, in m/s, only leans on it, as a bobbing boat does.
inline constexpr double least_blow_speed = 0.25;
// A character holds a lasting force that would give it its `knock_threshold` in this time, in s. By default
// that is twice its weight.
inline constexpr double bracing_time = 0.05;
// A wall holds a character against a push whose cosine with the wall's normal is above this (26°), where
// the default friction keeps it from sliding out.
inline constexpr double pinning_wall = 0.9;
// A blow can come through loose things, such as a crate, from this far away. m
inline constexpr double relay_reach = 2;
// Strikers that travel less than this in a step are found by a search around each character. m
inline constexpr double striker_search = 0.5;
// The momentum behind a striker is summed over at most this many bodies, which are the nearest in a heap.
inline constexpr unsigned most_backing_bodies = 32;
// A script that moves a character faster than this is placing it, and gives it no momentum. m/s
inline constexpr double fastest_walk = 20;
// A knock that lifts a character faster than this takes it off the ground, in m/s. Less would be a hop of 1
// cm.
inline constexpr double take_off_speed = 0.5;
// A slower knock has ended, in m/s. It is well above the rounding of the solver's floats.
inline constexpr double least_knock_speed = 1e-3;
// A character's feet have at least this coefficient of friction, so that it comes to rest on ice too.
inline constexpr double least_skid_friction = 0.1;
// The friction of a weightless character is what it would be under this gravity. m/s²
inline constexpr double standard_gravity = 9.81;

// ---- Wheels (systems/vehicle/wheels.h) ----

// A wheel does not stand on a slope steeper than this cosine (78°).
inline constexpr double steepest_road = 0.2;
// A wheel takes the ground for a plane if it is that flat to within this fraction of the wheel's radius.
inline constexpr double unfelt_bump = 0.003;
// A wheel's contact point is held back by an edge if it advances by less than this fraction of the wheel's
// travel.
inline constexpr double edge_hold_share = 0.9;

// ---- Water (systems/effector/buoyancy.h) ----

// Buoyancy is computed again after this phase of a body's bobbing, in rad. Staler forces would add energy.
inline constexpr double bobbing_turn = 0.3;
// The added mass as a fraction of the displaced water, as for a ball, and a time in s. Water whose drag is
// below 1 / time has less added mass, so that water without drag conserves energy.
inline constexpr double slam_share = 0.5, slam_time = 0.25;
// The most water volumes whose overlap is subtracted from another. The work doubles with each, and tiles meet
// in fours.
inline constexpr unsigned most_overlapping_waters = 7;

// ---- Forces (dynamics/forces.h) ----

// A force's lead, which makes up for its being held for a whole step, is at most this many times its change
// in a step. So a constant force has none.
inline constexpr double lead_per_change = 1e4;
// A force that moves nothing for this many seconds is taken to be balanced by a constraint.
inline constexpr double balance_time = 0.25;
// So is a new force that produces less than this fraction of its acceleration.
inline constexpr double unmoved_share = 1e-3;
// A force that starts within this factor of the body's weight is taken to be holding it up.
inline constexpr double holding_factor = 2;
// Drag is spread over the step up to this fraction of the velocity. The rest is applied at once.
inline constexpr double spread_drag = 0.05;

// ---- Kinematic targets (dynamics/targets.h) ----

// Below this many radians per step, a rotation's chord stays within 0.2% of the radius from its arc.
inline constexpr double swing_turn = 0.125;
// A body is swinging about its origin if that moves by less than this fraction of its centre of mass's
// travel.
inline constexpr double handle_share = 0.5;
// A dynamic body's move is slid along its contacts this many times, which settles it in a corner.
inline constexpr int move_slide_rounds = 8;
// A contact cannot block a turn if the sine between its normal and the turn's axis is below this.
inline constexpr double free_turn_slope = 0.02;
// A moved body carries what presses on it within 45° of straight down. This is the cosine.
inline constexpr double load_cosine = 0.7;

// ---- Crushing (dynamics/crushing.h) ----

// In one step, a kinematic body gives what it pushes this many times its own speed, plus this many m/s. An
// elastic impact gives twice its speed, and three times to the end of a rod.
inline constexpr double crushing_gain = 4, crushing_speed = 1;

// ---- Time of impact ----

// A body can tunnel only if it travels more than this fraction of its size in a step. A kinematic body uses
// `contact_margin` instead.
inline constexpr double fast_share = 0.5;
// A path is no impact if it penetrates by less than both `contact_margin` and this fraction of the thinner
// shape's size.
inline constexpr double impact_depth_share = 0.25;
// A trigger uses this fraction of that depth, so that it detects even a graze.
inline constexpr double trigger_depth_share = 0.01;
// A jointed body is stopped only where it would tunnel: at this fraction of the sum of both shapes' sizes.
// The obstacle's size counts up to the second value, in m.
inline constexpr double jointed_depth_share = 0.7, jointed_depth = 0.2;
// A straight path is no impact if it grazes by less than this many slops, plus this fraction of the distance
// that rotation moves the body's points.
inline constexpr double graze_depth = 0.25, graze_turn_share = 0.25;
// The radius of the ball at a body's centre that nothing can push into static geometry, as a fraction of its
// size.
inline constexpr double core_share = 0.25;
// A body that is deeper in static geometry than this fraction of its size is being pressed through it.
inline constexpr double pressed_share = 0.25;
// Shapes whose normal has turned past this cosine (60°) in a step may have passed through each other.
inline constexpr double same_side = 0.5;
// A body that accelerated by more than this many times gravity during the step was not in free flight.
inline constexpr double free_flight = 1.5;
// The most impacts of one body in a step. It then stops until the next step, which bounds the work in a
// wedge.
inline constexpr int most_impacts = 16;

// ---- Sleep ----

// How long a body must rest before it sleeps, in s. It outlasts the still moment at the top of a swing.
inline constexpr float sleep_delay = 0.5f;
// A body whose speed has risen by this fraction of the sleep threshold has begun to slide or to topple.
inline constexpr double gathered_speed = 0.2;
// A pinched body may jitter at this many times the sleep threshold and still sleep, provided that it stays
// within the distance covered in this many seconds at the threshold.
inline constexpr double jitter_speed = 4, jitter_time = 0.05;
// A body is not at rest if it accelerates steadily by more than this many sleep thresholds per second. That
// is the acceleration of a ball on a slope of 0.02°.
inline constexpr double least_acceleration = 0.04;
// The same for a body that hangs from something immovable. A balance swings so slowly that it would otherwise
// freeze at its turning point.
inline constexpr double least_hung_acceleration = 0.004;
// An acceleration is steady if the change of velocity that it predicts and the one observed while the sleep
// timer ran are each at least this fraction of the other.
inline constexpr double steady_share = 0.25;
// Nothing stops a jointed body that touches nothing immovable, so to sleep its mean speed must be below this
// fraction of the sleep threshold. Otherwise a slow swing would freeze halfway. The second is for a body that
// hangs from something immovable, as a balance does, or that touches nothing, as in water. The limbs in a
// heap creep faster than that.
inline constexpr double swinging_speed = 0.3, hung_swinging_speed = 0.05;
// A body glides if its speed is less than this fraction below its mean while the sleep timer ran.
inline constexpr double gliding_loss = 1e-3;
// A body is drifting if it moves with a current at more than this fraction of the current's speed.
inline constexpr double drifting_share = 0.05;
// m. A point effector's force stops growing this near, so that it stays finite for the smallest body.
inline constexpr double least_effector_distance = 1e-3;
// A drive has not yet arrived while it moves its joint faster than this fraction of the sleep threshold.
inline constexpr double driven_speed = 0.05;
// A body that exceeds this, in m/s or rad/s, is stopped and reported, long before floats overflow.
inline constexpr double runaway_speed = 1e9;

}  // namespace tumble::tuning
