// Every threshold that changes what a step does, with its unit and its reason.
//
// Lengths and speeds are in metres, and are scaled by the world's units in one. A "share" has no unit. A
// shape's size is its inner radius. What is not here are guards against rounding, and the sizes into which
// work is cut for threads, which change no result.
#pragma once

namespace tumble::tuning {

// ---- Finding contacts ----

// m. The overlap that counts as resting contact, and the unit in which sinking is measured.
inline constexpr double slop = 0.005;
// Share of a small shape's size that replaces it, so that a coin rests as truly as a crate.
inline constexpr double slop_share = 0.1;
// Share of the slop. A narrower gap is closed, so that rounding does not make a contact flicker.
inline constexpr double touching_share = 0.02;
// m. Shapes this near get a manifold. It is what a body falls in about three steps from rest.
inline constexpr double contact_margin = 0.02;
// m. Contacts are looked for this far along a body's path, and along that of one which time of impact serves
// badly: it has joints, or follows a track.
inline constexpr double look_ahead = 2, held_look_ahead = 4;
// Sizes, and m at most. A joint can fling its body this far within a step, beyond what its velocity
// foretells.
inline constexpr double fling_sizes = 2, fling_reach = 0.1;
// m at most. Contacts are also looked for as far as a spring or a motor can take its body in the step.
inline constexpr double drive_reach = 0.25;
// rad in a step. Swept contact points move straight, so a wider turn is left to time of impact.
inline constexpr double slight_turn = 0.25;
// m, and share of the size at most. A bounding box has this much to spare, so that it is seldom refitted.
inline constexpr double box_slack = 0.05, box_slack_share = 0.25;
// Slops, and share of the size at most. A manifold is kept while its bodies have moved by less. Fixed arms
// keep tall stacks steady.
inline constexpr double recycling_slops = 2, recycling_share = 0.025;
// rad. Two bodies that lean together by less keep their manifold, or soft contacts would buckle a column.
inline constexpr float recycling_lean = 0.035f;
// Cosine, 26°. A new manifold starts from the forces of an old one whose normal is this near.
inline constexpr float inherited_normal = 0.9f;
// Share of the slop. Pieces that are this near each other form one surface.
inline constexpr double flush_share = 0.4;
// Share of a straight path's length, and slops at most. Blocks that meet at their tops gape by this where the
// path has got to.
inline constexpr double gaping_share = 0.02, widest_gaping = 0.5;
// Share of the flush distance. A piece that stands out farther beyond a contact's plane covers the contact.
inline constexpr double cover_share = 0.05;
// Share of its size. A body that is no deeper behind a face may slide onto it from the next piece.
inline constexpr double face_leeway = 0.5;
// Slops in a step. A shorter path cuts into a bend by less than is flush, which only a round body feels.
inline constexpr double cutting_travel = 4;
// Slops in a second, and sine. A body that passes an edge this fast, and no more steeply, is sliding over it.
inline constexpr double gliding_speed = 100, gliding_slope = 0.2;
// Slops. A contact that is deeper looks for a way out that no other piece covers.
inline constexpr double deep_overlap = 2;
// Slops. Looking ahead stops this near, or for a curved surface, whose normal depends on the spot, this near.
inline constexpr double met_gap = 0.5, curved_met_gap = 1.0 / 32;
// Cosine, 1.8°. Patches whose normals are this near are merged, unless a body would leave the one for the
// other at this many slops in a second.
inline constexpr double merged_normal = 0.9995, merging_error = 3.5;
// Cosine, 0.3°. A normal this near a face's is that face's, when the seams between colliders are smoothed.
inline constexpr double flush_normal = 0.99999;
// Cosine, 2.6°. Normals this near belong to one flat landing, or to the face that a contact turns with.
inline constexpr double facing_face = 0.999;
// Cosine, 73°. A one-way platform holds what meets it less steeply, so that its rounded ends hold too.
inline constexpr double one_way_normal = 0.3;
// Slops. It holds what was no deeper than the first, and lets one that drops through go after the second.
inline constexpr double one_way_depth = 2, one_way_release = 4;

// ---- Contacts in either solver ----

// m/s. Below it static friction applies. It is above the noise of a loaded stack.
inline constexpr double sliding_speed = 0.01;
// Shares. A patch's points are its corners, but its load is spread over it, on average this far out: along a
// line, over a square, and over a disc.
inline constexpr float line_twist_arm = 0.5f, square_twist_arm = 0.541f, disc_twist_arm = 2.0f / 3;
// Factors. The first two values of κ in `slip_weights` are exact for a disc that twists slowly and fast
// beside its slide, and the third places the change between them.
inline constexpr float slow_twist_weight = 0.5625f, fast_twist_weight = 1.5f, twist_crossover = 0.85f;
// Share of a cylinder's diameter. A patch that spans this much of it is its whole cap.
inline constexpr double whole_cap = 0.95;
// m/s. The fastest that overlap is undone, so that bodies made inside each other part without a jump.
inline constexpr double push_out_speed = 3;
// Substeps of falling, and m/s. A slower approach is resting, and never bounces.
inline constexpr double resting_substeps = 2, resting_speed = 1e-4;
// Impacts that may follow each other in a substep. It is the length of a Newton's cradle.
inline constexpr int bounce_waves = 32;

// ---- The sweeps ----

// rad for each substep: an eighth of their rate. Twice that makes large stacks ring.
inline constexpr double contact_frequency = 3.14159265358979323846 / 4;
// Factor. A contact with something immovable is stiffer, so that a heap does not press through the floor.
inline constexpr double static_contact_stiffening = 2;
// Damping ratios. They are far past critical, so that overlap is undone without a bounce. A heap as a
// whole swings far more slowly than one contact, and is that much less damped.
inline constexpr double contact_damping = 12, static_contact_damping = 5;
// Factor. Small bodies' contacts are stiffer by at most this, which takes as many times the substeps.
inline constexpr double stiffest_small_contact = 8;
// Halvings of the size that go with that factor, since the frequency goes with its square root.
inline constexpr int largest_smallness = 6;
// Factor. A body this much below a size still takes that size's substeps, so that most props take the usual.
inline constexpr double smallness_leeway = 1.3;
// Bodies. Fewer cannot form a stack, and stay steady without more substeps.
inline constexpr unsigned smallest_stack = 3;
// m/s. A manifold whose points changed by more is swept again, or a flat landing would set its body spinning.
inline constexpr float landing_speed = 0.25f;
// It then goes on for this many rounds, or until the change is this share of that speed.
inline constexpr int landing_rounds = 8;
inline constexpr float landing_share = 1.0f / 32;
// Rounds over the points of a single impact. With few, a flat bounce would set its body spinning.
inline constexpr int impact_rounds = 24;
// Share that is kept in each step. The longest recent step sets the stiffness, and fades over 200 steps.
inline constexpr double step_memory = 0.995;

// ---- Firm heaps (solver/firm.h) ----

// Slops in a second, and share of the speed at which two bodies pass. The rounds end within their sum, which
// is calm enough to sleep.
inline constexpr double firm_tolerance = 0.25, firm_relative_tolerance = 0.05;
// Rounds in a solve. With fewer than the first, rigid contacts ring more than soft ones. The second hold a
// wall of twenty courses, and the third a body that outweighs what it touches a hundred times.
inline constexpr int least_firm_rounds = 16, standing_rounds = 40, most_firm_rounds = 160;
// Share of a round's change that is repeated at most, and the rounds in which that rises to a half. A faster
// rise would overshoot, and throw a heavy body back.
inline constexpr double firm_momentum = 0.9, momentum_delay = 4;
// Share of the rounds, at their end, that repeat nothing. They take out the shiver that momentum leaves,
// which would walk a slender stack over.
inline constexpr double plain_round_share = 0.25;
// Rounds times contacts, which bounds the cost between those.
inline constexpr double firm_work = 300'000;
// Contacts. An island with more is swept by itself, so that it can be firm. Up to the second, it is while it
// stands.
inline constexpr unsigned least_firm_contacts = 100, most_standing_contacts = 3000;
// Share. One that bears nothing, as between stacks that stand side by side, counts this much towards the
// second, since it needs no rounds of its own.
inline constexpr double idle_contact_share = 0.2;
// Share of their size that its contacts would sink by on average, if it has half of those. Nearer to all of
// them it may sink ever more, which joins it to the soft heaps.
inline constexpr double standing_sag = 0.004;
// Share of its contacts. With more tumbling it does not stand.
inline constexpr double standing_share = 0.1;
// Share of its contacts with what is immovable. If more close at the landing speed, it lands as a whole.
inline constexpr double struck_share = 0.5;
// Slops. Less overlap is left alone. Loads shift between a heap's contacts, and pushing out each that is
// relieved would lift it.
inline constexpr float firm_overlap = 0.5f;
// Share of its contacts. With more tumbling, firm sweeps take the place of the direct solver.
inline constexpr double churning_share = 0.2;
// Factor for each step. A force that grows faster is an impact's.
inline constexpr float firm_force_growth = 4;
// Contacts. A body with as many is a container, since a packed ball has twelve.
inline constexpr unsigned container_contacts = 20;
// rad/s. A container that turns more slowly loses under 1% of its load's angular momentum in a minute to
// fixed rows.
inline constexpr float container_spin = 0.1f;
// Sizes that a contact's force would move its bodies by in a substep. Under more, its rows stay fixed for the
// step, since turning them would be unstable (solver/relinearize.h).
inline constexpr float followed_load = 2;
// rad in a step. The rows turn no farther than this with a body, or with the line between two round ones.
inline constexpr float followed_turn = 0.5f;

// ---- Choosing the solver (solver/islands.h) ----

// Contacts between dynamic bodies. A larger island is a heap: it would take most of a frame to factor.
// Blocks in 2D are a quarter the size, and fill less.
template <int N>
inline constexpr unsigned most_direct_contacts = N == 3 ? 600 : 1200;
// Contacts between jointed bodies. A tangle of limbs fills the factor and takes all of Newton's rounds, so it
// is a heap sooner.
inline constexpr unsigned most_jointed_contacts = 150;
// Contacts between dynamic bodies. A larger island is a pile, and one body on a track or one clattering
// bounce is not worth solving it directly for.
inline constexpr unsigned small_island_contacts = 32;
// Jointed things that one of a heap's subsystems unites, for the same reason. It is a limb and what pinches
// it.
inline constexpr unsigned coupled_assemblies = 3;
// Overloaded contacts that a heap's subsystems take. More are no pinch, but the weight of the heap itself.
inline constexpr unsigned most_coupled_contacts = 48;
// Slops in all, and for each contact with something immovable. A standing island may sink by this, which is
// about what a body's own weight gives at 30 steps a second.
inline constexpr double standing_sinking = 0.2, supported_sinking = 0.05;
// Slops for each loop of contacts, and for its square. A tumbling island may sink by this, which its motion
// hides.
inline constexpr double tumbling_sinking = 0.4, tumbling_sinking_growth = 0.005;
// m/s. Bodies that pass each other faster begin to count as tumbling, and do so wholly at twice it.
inline constexpr double tumbling_speed = 0.1;
// Share of its contacts. An island in which more are tumbling is judged by the sweeps' result alone.
inline constexpr double falling_share = 0.5;
// Share of a round surface's radius, and rad/s. A body whose centre of mass is off by more than the first is
// rocking if it turns faster than the second.
inline constexpr float off_centre_share = 0.005f, rocking_spin = 0.01f;
// Bodies. A larger island is a pile, in which bodies seem to rock on each other, but friction soon stops
// them.
inline constexpr unsigned rocking_bodies = 8;
// Factor for each step. A heap that has stopped tumbling may go on settling by this.
inline constexpr double settling_growth = 1.02;
// Share of the thinner collider's size. A contact that its load sinks deeper is overloaded.
inline constexpr double overload_share = 0.15;
// Factors of that depth. It stays overloaded down to the first and is pushed out only past the second, so
// that it does not go back and forth between the solvers.
inline constexpr double overload_release = 0.5, overloaded_overlap = 1.25;
// Factor over an island's usual mass. The sweeps give a heavier body a tenth or more of its energy back.
inline constexpr float outweighing = 7;
// Factor. The direct solver leaves the sweeps at most this times the least force of its step, so that an
// impact's force does not go on pushing.
inline constexpr double steady_force = 1.5;

// ---- The direct solver: Newton's method ----

// Factors of the subsystem's mass: the augmented Lagrangian's penalties. Higher ones need fewer updates of
// the multipliers, and more rounds to find which rows are active. Locks are always active.
inline constexpr double lock_penalty = 1e7, stop_penalty = 100, friction_penalty = 10, drive_penalty = 10;
// Share. Jointed things' contacts go on with this much of theirs once a solve has run out of rounds. Light
// bodies under a great load, such as a chain round a post, would otherwise change sides one at a time.
inline constexpr double eased_penalty = 1e-3;
// Factor of a row's own mass. Beyond it, doubles would lose that mass beside the penalty.
inline constexpr double largest_penalty = 1e12;
// m/s for each metre of the subsystem's size, and share of its speed. A solve ends within their sum.
inline constexpr double speed_tolerance = 1e-4, relative_tolerance = 0.003;
// Contacts, and s. With fewer, or in a shorter substep, rows that have bounds are held to less of that.
inline constexpr double tangled_contacts = 20, usual_substep = 0.004;
// Rounds, and updates of the multipliers, in one solve. Only hard impacts need them all.
inline constexpr int newton_rounds = 20, multiplier_updates = 8;
// Share. Friction's bound follows the load when that has changed by more.
inline constexpr double friction_tolerance = 0.01;
// Cosine. A slipping row whose impulse faces its slip this well is taken to have found its direction.
inline constexpr double facing_slip = 0.9;
// Share. Weights that have changed by less keep their factor, and the rounds make up the difference.
inline constexpr double refactor_change = 0.3;
// Halvings in a line search. A row that changes sides can end the step at a thousandth of its length.
inline constexpr int search_halvings = 12;
// Share. An error that an update changes by less comes from rows that contradict each other.
inline constexpr double stalled_share = 0.02;
// Rounds that project onto a round force cap. They converge quadratically.
inline constexpr int cap_rounds = 3;

// ---- The direct solver: rows ----

// Factor of its radius of gyration: the size of a small subsystem, which scales its tolerances.
inline constexpr double size_per_radius = 4;
// Share of the slop. Less overlap is never pushed out, so that resting bodies are left alone.
inline constexpr double allowed_overlap = 0.1;
// Share of the subsystem's radius. A limit this near is met.
inline constexpr double limit_skin = 1e-4;
// Share. The weight in the centre of pressure of a point that touches and bears nothing.
inline constexpr double unloaded_share = 1e-3;
// Cosine. A cylinder whose axis is this nearly across the normal touches with its side.
inline constexpr double across_axis = 0.05;
// Share of the radii. Axes that are nearer give no normal.
inline constexpr double least_axis_gap = 1e-3;
// Share of the radii. Round bodies that overlap by more keep the normal that they were found with.
inline constexpr double deepest_round_overlap = 0.5;
// Factor. Twist and swing have no rate where the axes turn opposite, and their rows stop growing here.
inline constexpr double steepest_row = 20;
// m/s. A drive without a cap gives at most the impulse that would change its penalty's mass by this.
inline constexpr double drive_kick = 1;
// Share of a row's mass. Stiffness and damping up to it are integrated explicitly, which keeps energy.
inline constexpr double explicit_share = 0.25;
// Factor of a row's inverse mass. The compliance of a spring without damping stays finite at this.
inline constexpr double softest_row = 1e9;
// m. A shorter rope resists sideways motion as one this long does.
inline constexpr double shortest_rope = 1e-3;

// ---- The direct solver: integration ----

// (rad for each substep)². Energy errs by about this share, so faster turns under load split the substep.
inline constexpr double turn_squared = 0.002;
// rad for each substep. A body that can wobble, and touches something, splits the substep beyond this.
inline constexpr double widest_spin = 0.6;
// Parts that a substep is split into at most, which bounds the cost of a whip's crack.
inline constexpr double most_splits = 16;
// s. They are kept up for about this long, which outlasts a turn of a crank that needs them.
inline constexpr double split_memory = 1;
// rad². A vibration that turns its joints by less than the root of this is not followed.
inline constexpr double vibration_share = 0.005;
// m/s for a subsystem of a metre. Energy below that of this speed is not worth shorter substeps.
inline constexpr double visible_speed = 0.3;
// m/s for each metre of size, and share of the kinetic energy. A drift's curve is followed to within both.
inline constexpr double curve_tolerance = 1e-3, curve_work = 1e-4;
// (m/s)² for each square metre of size. Work below this, for each kilogram, is rounding.
inline constexpr double negligible_work = 1e-10;
// Rounds for that, and the share of the last error that each must get below. Else the substep is halved.
inline constexpr int curve_rounds = 8;
inline constexpr double curve_progress = 0.7;
// Share of the kinetic energy. Contacts that do more work in one kick are throwing their bodies.
inline constexpr double contact_work = 0.05;
// Share of the kinetic energy. Rigid rows that did more work in a step have erred. Less comes back by itself.
inline constexpr double surplus_share = 0.01;
// rad, or share of the subsystem's radius. Rows are kept for less motion. Staler ones would pump energy.
inline constexpr double still_motion = 1e-7;
// Impacts that get their own moment in a substep, and the share of one within which they count as together.
// For time of impact, that share is of the step.
inline constexpr int impact_splits = 4;
inline constexpr double impact_window = 1.0 / 32;

// ---- The direct solver: flywheels (solver/direct/flywheel.h) ----

// Factor over the inertia that is just stable, since the load changes within a substep.
inline constexpr double flywheel_margin = 1.3;
// Factor. It lingers at no more than this times the need. A kick that finds it needed this much more is taken
// again, up to so many times.
inline constexpr double flywheel_growth = 2;
inline constexpr int flywheel_restarts = 3;
// Links. A longer row is a chain, which is free to zigzag and to whip. Trying each would cost a solve.
inline constexpr unsigned most_held_links = 16;
// s. A flywheel outlasts its load by about this, which is longer than most swings.
inline constexpr double flywheel_memory = 1;
// Factor. A flywheel that shrinks by more gives up energy, and is not spun up to keep it.
inline constexpr double flywheel_shrink = 1.5;
// Share of the kinetic energy that flywheels may hold, and so the most that they can give back.
inline constexpr double flywheel_energy = 0.008;

// ---- The direct solver: closing errors of position ----

// Share of the subsystem's size. A wider joint is closed by moving its bodies. Impulses mend a narrower one,
// such as a solve leaves, because they keep the angular momentum.
inline constexpr double joint_gap = 4e-5;
// Rounds in a step, and rad that each may turn a body by, within which its rows are near enough straight.
inline constexpr int closing_rounds = 6;
inline constexpr double closing_turn = 0.2;
// Factor over a contact's weight. Where the two contradict each other, it is the contact that gives way.
inline constexpr double limit_precedence = 1000;
// Share of the error that a round must take away, and the factor by which the next is damped if it does not.
inline constexpr double closing_progress = 0.01, closing_damping = 100;

// ---- Fast bodies on tracks (dynamics/recollision.h) ----

// Share of its size, and m at most. A body that goes less far in a step stays near enough to its straight
// path.
inline constexpr double track_share = 0.5, track_travel = 0.1;
// Share of its speed. A body whose corners turn faster is tumbling, and loses more at each than a bend takes.
inline constexpr double tumbling_share = 0.6;
// Sine, 30°. A surface that is met more steeply is a wall.
inline constexpr double steepest_bend = 0.5;
// Sizes, and that travel at most. The longest stride, after which a corner of 7° has taken the straight path
// half a size deep.
inline constexpr double stride_sizes = 4;
// Strides in a substep at most, which bounds the cost of a thin body.
inline constexpr double most_strides = 16;
// Sine, 0.6°. Corners that add up to less are taken as one, at a loss of 1.5% of the speed in half a turn.
inline constexpr double least_corner = 0.01;
// Factor over the first facet's closing speed. It lies between those of one corner and of two.
inline constexpr double second_corner = 1.5;
// m/s. A slower ball loses too little at a corner for its moment to matter.
inline constexpr double cornering_speed = 0.25;
// Factor. Contacts are looked for this much farther, since the speed changes within a stride.
inline constexpr double stride_overrun = 1.25;

// ---- Wheels (systems/vehicle/wheels.h) ----

// Cosine, 78°. A wheel does not stand on what is steeper.
inline constexpr double steepest_road = 0.2;
// Share of a wheel's way. A point of contact that goes on by less is held back by an edge.
inline constexpr double clinging_share = 0.9;

// ---- Water (systems/effector/buoyancy.h) ----

// rad of a body's bobbing. Its forces are found again after this, or they would pump it up.
inline constexpr double bobbing_turn = 0.3;
// Share of the water that a body pushes aside which takes its speed, as for a ball. Water with a drag below
// one over the time (s) slams less, and that without any keeps energy.
inline constexpr double slam_share = 0.5, slam_time = 0.25;
// Waters whose overlap with another is taken out of it. The work doubles with each, and tiles meet in fours.
inline constexpr unsigned most_overlapping_waters = 7;

// ---- Forces (dynamics/forces.h) ----

// Factor. A force leads by at most this times its change in a step, so that a steady one has no lead.
inline constexpr double lead_per_change = 1e4;
// s. A force that moves nothing for this long is taken for a load.
inline constexpr double balance_time = 0.25;
// Share. So is one that gives less of its acceleration from the start.
inline constexpr double unmoved_share = 1e-3;
// Factor. A force that starts within this of the body's weight is taken to hold it up.
inline constexpr double holding_factor = 2;
// Share of the velocity. Drag up to this in a step is spread over it, and the rest is taken at once.
inline constexpr double spread_drag = 0.05;

// ---- Moving to a pose (dynamics/targets.h) ----

// rad in a step. The chord of a smaller turn stays within 0.2% of the radius from its arc.
inline constexpr double swing_turn = 0.125;
// Share of its centre's travel. A body whose origin moves less is being swung about that.
inline constexpr double handle_share = 0.5;

// ---- Crushing (dynamics/crushing.h) ----

// Factor of a kinematic body's speed, and m/s. Its push gives their sum in a step. An elastic blow gives
// twice its speed, and three times to the end of a rod.
inline constexpr double crushing_gain = 4, crushing_speed = 1;

// ---- Time of impact ----

// Share of its size that a body must travel in a step to miss anything. A kinematic one uses the margin.
inline constexpr double fast_share = 0.5;
// Share of the thinner shape's size. A path that sinks in by less, and less than the margin, is no impact.
inline constexpr double impact_depth_share = 0.25;
// Share of that depth for a trigger, which is to see even a graze.
inline constexpr double trigger_depth_share = 0.01;
// Share of both shapes' sizes, counting at most so many m of the obstacle. A jointed body is stopped only
// that deep, where it would pass through.
inline constexpr double jointed_depth_share = 0.7, jointed_depth = 0.2;
// Slops, and share of how far its turn takes a body's points. A straight path that grazes by less is no
// impact.
inline constexpr double graze_depth = 0.25, graze_turn_share = 0.25;
// Share of its size: the radius of a body's core, which nothing can push into something static.
inline constexpr double core_share = 0.25;
// Share of its size. A body that is this deep in something static is being pressed through it.
inline constexpr double pressed_share = 0.25;
// Cosine, 60°. Shapes whose normal has turned farther in a step may have passed through each other.
inline constexpr double same_side = 0.5;
// Factor of gravity. A body that gained more speed in the step was not in free flight.
inline constexpr double free_flight = 1.5;
// Impacts of one body in a step. After them it waits, which bounds the work in a wedge.
inline constexpr int most_impacts = 16;

// ---- Sleep ----

// s. It outlasts the still moment at the top of a swing.
inline constexpr float sleep_delay = 0.5f;
// Share of the sleep threshold. A body that has gathered this much speed has begun to slide or to topple.
inline constexpr double gathered_speed = 0.2;
// Factor of the sleep threshold, and s at that threshold. A pinched body may tremble this fast, as long as it
// stays within that distance.
inline constexpr double trembling_speed = 4, trembling_time = 0.05;
// Sleep thresholds in a second: that of a ball on a slope of 0.02°. A greater steady acceleration is no rest.
inline constexpr double least_acceleration = 0.04;
// Share. An acceleration is steady if the change of velocity during the wait was at least this much of what
// it would have made, and the other way round.
inline constexpr double steady_share = 0.25;
// Share of the sleep threshold. Nothing stops a jointed body that touches nothing immovable, so it must be
// this slow on average, or a slow swing would be frozen in the middle. The second is for one that hangs on
// something immovable, as a balance does. The limbs of a heap creep faster than that.
inline constexpr double swinging_speed = 0.3, hung_swinging_speed = 0.05;
// Share of a stream's speed. A body that goes with it faster is drifting.
inline constexpr double drifting_share = 0.05;
// Share of the sleep threshold. A drive that moves its joint faster is still on its way.
inline constexpr double driven_speed = 0.05;
// m/s and rad/s. A body past it is stopped and named, long before floats overflow.
inline constexpr double runaway_speed = 1e9;

}  // namespace tumble::tuning
