"""Things that hang and swing: pendulums, spinning assemblies, ropes, bridges and nets."""

import itertools
import math

import numpy as np

from families import judges
from families.stage import ORIGIN, X, Y, Z, heading


def pendulum(stage):
    """One to three rods swing without loss, let go from as high as level."""

    def build(stage):
        stage.open(lossless=True)
        length, start, above = stage.spread(0.3, 3), ORIGIN, None
        degrees = stage.uniform(-90, 0)
        for _ in range(stage.count(1, 3)):
            end = start + heading(degrees + stage.uniform(-10, 10)) * length * stage.uniform(
                0.6, 1.4
            )
            rod = stage.bar(start, end, stage.spread(0.5, 5), length * stage.uniform(0.03, 0.15))
            stage.choice([stage.pin, stage.hinge])(rod, above, start)
            start, above = end, rod
        if stage.chance():
            bob = stage.add(stage.ball(0.1 * length), start, stage.spread(0.5, 20))
            stage.weld(bob, above, start)
        stage.pass_through_each_other()
        return length

    length = build(stage)
    motion = stage.run(10)
    judges.joints_stay_closed(motion)
    judges.keeps_energy(motion)
    judges.agrees_with_finer_steps(motion, build, 0.5 * math.sqrt(length), length)


def spinner(stage):
    """A welded or hinged assembly turns steadily in empty space, freely or round an axle."""
    stage.open(gravity=0, lossless=True)
    size, rate, is_free = stage.spread(0.2, 3), stage.spread(1, 40), stage.chance()
    is_welded = is_free or stage.chance()
    start, parent, way = ORIGIN, None, heading(stage.uniform(0, 360))
    spin = Z * rate
    if is_free and stage.is_3d:
        spin = stage.scatter(rate)
    for _ in range(stage.count(1 + is_free, 5)):
        if is_welded:  # Hinged links turn steadily only in a straight line.
            way = heading(stage.uniform(0, 360)) + stage.scatter(0.5) * is_free
        end = start + way * size * stage.uniform(0.3, 1)
        velocity = np.cross(spin, (start + end) / 2)
        bar = stage.bar(
            start, end, stage.spread(0.1, 100), 0.1 * size, velocity=velocity, spin=spin
        )
        if parent:
            (stage.weld if is_welded else stage.hinge)(bar, parent, start)
        elif not is_free:
            stage.hinge(bar, None, start)
        start, parent = end, bar
    stage.pass_through_each_other()
    motion = stage.run(10)
    judges.joints_stay_closed(motion)
    judges.keeps_energy(motion)
    if is_free:
        judges.keeps_momentum(motion)


def rope(stage):
    """A rope of links or of beads hangs or swings, with a load of up to 10,000 links' mass."""
    stage.open()
    count, mass = stage.count(3, 40), stage.spread(0.05, 5)
    link = stage.spread(0.08, 0.6)
    hangs = stage.chance(0.4)
    way = heading(-90 if hangs else stage.uniform(-80, 10))
    kind = stage.choice(["pins", "pins", "hinges", "rods", "ropes"])
    above, is_round = None, stage.chance()
    for i in range(count):
        start, end = way * link * i, way * link * (i + 1)
        if kind in ("rods", "ropes"):
            body = stage.add(stage.ball(link / 5), end, mass)
            stage.rod(body, above, end, start, is_rope=kind == "ropes")
        else:
            body = stage.bar(start, end, mass, link / 5, is_round=is_round)
            (stage.pin if kind == "pins" else stage.hinge)(body, above, start)
        above = body
    if stage.chance(0.75):
        load = stage.add(stage.ball(link / 2), end + way * link * 0.75, mass * stage.spread(1, 1e4))
        stage.pin(load, above, end)
    if hangs:
        nudge = stage.uniform(0.05, 0.5)
        stage.bodies[-1].velocity = stage.vector(X * nudge)
    motion = stage.run(6)
    judges.is_sound(motion)
    if hangs:  # Waves in a rope are quickest at its free end, but stay of the nudge's size.
        judges.require_near("speed", judges.norm(motion.velocities), 0, 4 * nudge)


def bridge(stage):
    """Planks hang between two posts, empty or under a load that is set down or dropped on them."""
    stage.open()
    count, plank, mass = stage.count(4, 25), stage.uniform(0.3, 1.2), stage.spread(1, 30)
    xs = (np.arange(count + 1) - count / 2) * plank
    sag = xs[-1] * stage.spread(0.01, 0.3)
    points = [np.array([x, sag * ((x / xs[-1]) ** 2 - 1), 0]) for x in xs]
    drag, has_two_ropes = stage.choice([0, 2]), stage.is_3d and stage.chance(0.3)
    planks = [
        stage.bar(a, b, mass, plank / 10, 3 * plank, drag=drag, angular_drag=max(drag, 0.05))
        for a, b in itertools.pairwise(points)
    ]
    for a, b, at in zip([*planks, None], [None, *planks], points, strict=True):
        a, b = (a, b) if a else (b, a)
        if has_two_ropes:
            stage.pin(a, b, at + Z * plank)
            stage.pin(a, b, at - Z * plank)
        else:
            stage.hinge(a, b, at)
    if stage.chance(0.75):
        size, x = plank * stage.uniform(0.6, 1.5), stage.uniform(-0.2, 0.2) * xs[-1]
        deck = sag * (((abs(x) + size / 2 + plank) / xs[-1]) ** 2 - 1) + plank / 10
        at = np.array([x, deck + size / 2 + stage.choice([0.01, stage.uniform(0, 1)]), 0])
        stage.add(
            stage.box(size, size, size),
            at,
            mass * stage.spread(1, 300),
            drag=drag,
            angular_drag=drag,
        )
    motion = stage.run(8)
    judges.is_sound(motion)
    if drag:
        judges.comes_to_rest(motion)
    if len(stage.bodies) > count and drag:
        above = motion.centers[:, -1, 1] - motion.centers[:, :count, 1].min(axis=1)
        judges.require(above.min() > 0, "load: it fell through")


def net(stage):
    """Knots on rods or ropes hang from two or four corners, with a weight tied to one of them."""
    stage.open()
    columns, rows = stage.count(3, 9), stage.count(3, 9)
    mesh, mass, is_rope = stage.spread(0.15, 1), stage.spread(0.05, 2), stage.chance()
    is_hammock = stage.is_3d and stage.chance()
    down = Z if is_hammock else -Y if not stage.is_3d else -Y * 0.8 + Z * 0.6
    sag, drag = stage.uniform(0.05, 0.3) * mesh * columns, stage.choice([0, 2])
    places, knots = {}, {}
    for i, k in itertools.product(range(columns), range(rows)):
        droop = math.sin(math.pi * i / (columns - 1)) + is_hammock * math.sin(
            math.pi * k / (rows - 1)
        )
        places[i, k] = (X * i + down * k) * mesh - Y * sag * droop
        is_held = i in (0, columns - 1) and (k == 0 or (is_hammock and k == rows - 1))
        knots[i, k] = (
            None if is_held else stage.add(stage.ball(mesh / 10), places[i, k], mass, drag=drag)
        )
    for (i, k), knot in knots.items():
        for other in (i - 1, k), (i, k - 1):
            if other in knots:
                (a, at_a), (b, at_b) = (knot, places[i, k]), (knots[other], places[other])
                stage.rod(*((a, b, at_a, at_b) if a else (b, a, at_b, at_a)), is_rope=is_rope)
    stage.choice(stage.bodies).mass *= stage.spread(1, 1000)
    motion = stage.run(5)
    judges.is_sound(motion)


def tree(stage):
    """Links of any size and mass, joined in any way, fall from a hook or tumble in empty space."""
    is_free = stage.chance(0.3)
    stage.open(gravity=0 if is_free else 9.81, lossless=is_free)
    size, ratio = stage.spread(0.1, 2), stage.spread(1, 1e4)
    spin = stage.scatter(6) * is_free if stage.is_3d else Z * stage.uniform(-6, 6) * is_free
    tips, hinges = [(None, ORIGIN)], []
    for i in range(stage.count(2, 12)):
        parent, start = tips[-1] if i < 2 or stage.chance(0.7) else stage.choice(tips[1:])
        way = heading(stage.uniform(0, 360)) + stage.scatter(0.7)
        end = start + way / np.linalg.norm(way) * size * stage.spread(0.5, 2)
        velocity = np.cross(spin, (start + end) / 2)
        mass, thickness = stage.spread(1, ratio), size * stage.spread(0.05, 0.4)
        link = stage.bar(start, end, mass, thickness, velocity=velocity, spin=spin)
        tips.append((link, end))
        kind = stage.choice(["pin", "pin", "hinge", "limited", "weld"]) if parent else "pin"
        if parent is None and is_free:
            continue
        if kind == "limited":
            limits = (-stage.uniform(5, 80), stage.uniform(5, 80))
            hinges.append(stage.hinge(link, parent, start, Z + stage.scatter(1), limits=limits))
        elif kind == "hinge":
            stage.hinge(link, parent, start, Z + stage.scatter(1))
        else:
            getattr(stage, kind)(link, parent, start)
    stage.pass_through_each_other()
    motion = stage.run(4, lambda: [hinge.angle for hinge in hinges])
    judges.is_sound(motion)
    for hinge, angles in zip(hinges, motion.readings.T, strict=True):
        judges.require_near("limit", angles, angles.clip(*hinge.limits), 1)
    if is_free:
        judges.keeps_momentum(motion)


def springs(stage):
    """Masses hang in a row on springs of any stiffness, or on one that a script applies."""
    stage.open(lossless=True)
    length, is_scripted = stage.spread(0.3, 2), stage.chance(0.3)
    hertz = stage.spread(0.4, 2) if is_scripted or stage.chance(0.7) else stage.spread(2, 500)
    masses = [stage.spread(0.1, 50) for _ in range(1 if is_scripted else stage.count(1, 4))]
    stiffness = sum(masses) * (2 * math.pi * hertz) ** 2
    bodies = [stage.add(None, -Y * length * (i + 1), mass) for i, mass in enumerate(masses)]
    if is_scripted:
        if stage.chance():
            stage.slider(bodies[0], None, -Y * length, Y)

        def pull():
            bodies[0].add_force(stage.vector(-Y * stiffness * (bodies[0].position.y + length)))

        heights = stage.run(20, before_step=pull).centers[:, 0, 1]
        swing = 2 * 9.81 * masses[0] / stiffness
        first, last = np.ptp(heights[: len(heights) // 4]), np.ptp(heights[-len(heights) // 4 :])
        judges.require_near("scripted swing", [first, last], swing, 0.06 * swing)
        return
    for body, above in zip(bodies, [None, *bodies], strict=False):
        top = above.position if above else stage.vector(ORIGIN)
        stage.join(
            "Spring",
            body,
            above,
            body.position,
            top,
            rest_length=length,
            stiffness=stiffness,
            damping=0,
        )
    motion = stage.run(8)
    stretches = -np.diff(motion.centers[..., 1], prepend=0, axis=1) - length
    stored = stiffness / 2 * (stretches**2).sum(axis=1)
    judges.gains_no_energy(motion, stored)
    if len(masses) == 1 and hertz < 2:
        judges.keeps_energy(motion, stored)


FAMILIES = {
    "pendulums": pendulum,
    "spinners": spinner,
    "ropes": rope,
    "bridges": bridge,
    "nets": net,
    "trees": tree,
    "springs": springs,
}
