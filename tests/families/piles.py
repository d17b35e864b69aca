"""Things that rest on each other: stacks, walls, heaps and ragdolls."""

import itertools
import math

import numpy as np

import tumble
from families import judges
from families.stage import X, Y, Z, heading


def stands(motion, drop=0):
    """Nothing sinks, rises or creeps, but for the last body's `drop`."""
    moved = motion.centers - motion.centers[0]
    height = motion.centers[0, :, 1].max()
    allowed = 0.002 + 0.001 * height
    judges.require_near("rise", moved[..., 1].max(), 0, 0.001)
    moved[:, -1, 1] = np.minimum(moved[:, -1, 1] + drop, 0)
    judges.require_near("sinking", moved[..., 1], 0, allowed)
    judges.require_near("creep", moved[..., ::2], 0, 2 * allowed)
    judges.gains_no_energy(motion)
    judges.comes_to_rest(motion, 0.01)


def stack(stage):
    """Boards or crates stand in a stack, and a heavy box may be set or dropped on top."""
    stage.open()
    stage.world.allow_sleep = stage.chance()
    stage.floor()
    width, is_equal = stage.spread(0.1, 2), stage.chance()
    thickness, mass = width * stage.spread(0.03, 1), stage.spread(0.1, 20)
    y = 0
    for _ in range(stage.count(2, min(40, round(12 * width / thickness)))):
        wide, high = (
            (width, thickness)
            if is_equal
            else (width * stage.uniform(1, 1.5), thickness * stage.uniform(0.5, 1.5))
        )
        at = stage.scatter(0.02 * width) * (1, 0, 1) + Y * (y + high / 2)
        own_mass = mass if is_equal else mass * stage.spread(0.3, 3)
        stage.add(stage.box(wide, high, wide), at, own_mass, about_y=stage.uniform(-20, 20))
        y += high
    drop = 0
    if stage.chance(0.6):
        size, drop = 0.6 * width, stage.choice([0, stage.uniform(0.01, 0.5)])
        at = X * stage.uniform(-0.1, 0.1) * width + Y * (y + size / 2 + drop)
        stage.add(stage.box(size, size, size), at, mass * stage.spread(1, 1000))
    stands(stage.run(4), drop)


def wall(stage):
    """Bricks stand as a pyramid or a tower of crossed blocks, perhaps under a heavy box."""
    stage.open()
    stage.floor()
    width, mass = stage.spread(0.15, 1.5), stage.spread(0.2, 20)
    height = width * stage.uniform(0.25, 1)
    if stage.is_3d and stage.chance():
        levels = stage.count(3, 18)
        for level, i in itertools.product(range(levels), (-1, 0, 1)):
            at = (X if level % 2 else Z) * i * width * 1.02 + Y * height * (level + 0.5)
            stage.add(stage.box(3 * width, height, width), at, mass, about_y=90 * (level % 2))
    else:
        levels = stage.count(2, 14)
        for level in range(levels):
            for i in range(levels - level):
                at = X * (i - (levels - level - 1) / 2) * width * 1.05 + Y * height * (level + 0.5)
                stage.add(stage.box(width, height, width), at, mass)
    if stage.chance():
        stage.add(
            stage.box(*[0.8 * width] * 3),
            Y * (height * levels + 0.4 * width),
            mass * stage.spread(1, 300),
        )
    stands(stage.run(4))


def slope(stage):
    """A heavy box on light boards holds on a slope, or slides with them, by Coulomb's law."""
    stage.open()
    degrees, slides = stage.uniform(5, 25), stage.chance()
    friction = math.tan(math.radians(degrees)) * (
        stage.uniform(0.2, 0.8) if slides else stage.uniform(1.2, 2)
    )
    slick = tumble.PhysicsMaterial(friction=friction, friction_combine=tumble.Combine.MINIMUM)
    rough = tumble.PhysicsMaterial(friction=1)
    up, width, y = heading(90 + degrees), stage.spread(0.3, 2), 0
    stage.fix(stage.box(200, 2, 200), -up, degrees, material=slick)
    layers = [(width, width / 20, stage.spread(0.5, 3)) for _ in range(stage.count(0, 5))]
    for wide, high, mass in [*layers, (width / 2, width / 4, stage.spread(1, 1000))]:
        stage.add(stage.box(wide, high, wide), up * (y + high / 2), mass, degrees, material=rough)
        y += high
    motion = stage.run(3)
    judges.gains_no_energy(motion)
    pull = 9.81 * max(
        math.sin(math.radians(degrees)) - friction * math.cos(math.radians(degrees)), 0
    )
    slid = pull * motion.times[:, None] ** 2 / 2
    judges.require_near(
        "slide", judges.norm(motion.centers - motion.centers[0]), slid, 0.003 + 0.01 * slid.max()
    )


def heap(stage):
    """Mixed shapes and masses fall into a bin, and something heavy may fall on them."""
    stage.open()
    stage.floor()
    size, count, ratio = (
        stage.spread(0.08, 1),
        round(stage.spread(8, 400)),
        stage.choice([1, 3, 30]),
    )
    across = max(round(count ** (1 / 3) * 1.3 if stage.is_3d else math.sqrt(count) * 1.3), 3)
    pitch = 1.5 * size
    half = pitch * (across + 0.4) / 2
    for side in (X, -X, Z, -Z)[: 4 if stage.is_3d else 2]:
        extents = np.full(3, 2 * half + 4) - np.abs(side) * (2 * half + 2) + Y * 60
        stage.fix(stage.box(*extents), side * (half + 1))
    spots = itertools.product(range(count), range(across), range(across if stage.is_3d else 1))
    rolling = tumble.PhysicsMaterial(rolling_friction=0.05)  # Or a ball might roll for ever.
    for level, i, k in itertools.islice(spots, count):
        at = (np.array([i, level, k]) - np.array([across - 1, -1, across - 1]) / 2) * pitch
        sides = size * stage.random.uniform(0.4, 0.8, 3)
        shape = stage.choice(
            [stage.box(*sides), stage.ball(size / 2), stage.capsule(size / 4, size)]
        )
        turn = {"degrees": stage.uniform(0, 360), "about_y": stage.uniform(0, 360)}
        stage.add(
            shape, at + stage.scatter(0.04 * size), stage.spread(1, ratio), **turn, material=rolling
        )
    if stage.chance(0.3):
        stage.add(
            stage.box(2 * size, size, 2 * size), Y * pitch * (level + 2), stage.spread(10, 500)
        )
    motion = stage.run(10)
    # A large heap is springy: it may give back a little of what it sank by as it landed.
    judges.gains_no_energy(motion, lift=0.001 + 0.02 * size * (count > 100))
    judges.require(motion.centers[-1, :, 1].min() > 0.15 * size, "heap: a body is in the floor")
    judges.require(
        judges.norm(motion.centers[-1, :, ::2]).max() < 1.5 * half, "heap: a body escaped"
    )
    overlap = max(
        -stage.world.closest_points(*pair).distance for pair in touching(stage, motion, size)
    )
    judges.require_near("overlap", max(overlap, 0), 0, 0.1 * size)
    fastest = np.quantile(motion.speeds[-1], 0.95)
    judges.require(fastest < judges.REST_SPEED, f"rest: still moving at {fastest:.3g} m/s")


def touching(stage, motion, size):
    """The pairs of colliders that may touch at the end."""
    centers = motion.centers[-1]
    near = judges.norm(centers[:, None] - centers) < 2.5 * size
    for i, k in zip(*np.nonzero(np.triu(near, 1)), strict=True):
        yield stage.bodies[i].colliders[0], stage.bodies[k].colliders[0]


def flat_doll(stage, at, height, mass):
    """A figure seen from the side, with one arm and one leg in each direction."""

    def limb(parent, start, end, share, thickness, limits):
        start, end = (at + np.array([*point, 0]) * height for point in (start, end))
        body = stage.bar(start, end, share * mass, thickness * height, is_round=True)
        if parent:
            stage.hinge(body, parent, start, limits=limits, friction=0.003 * mass * height)
        return body

    trunk = limb(None, (0, 0.5), (0, 0.82), 0.5, 0.14, None)
    limb(trunk, (0, 0.84), (0, 1), 0.08, 0.12, (-40, 40))
    for side in (-1, 1):
        arm = limb(trunk, (0.08 * side, 0.8), (0.25 * side, 0.8), 0.03, 0.05, (-80, 80))
        limb(arm, (0.25 * side, 0.8), (0.42 * side, 0.8), 0.02, 0.04, (-10, 130))
        thigh = limb(trunk, (0.05 * side, 0.5), (0.1 * side, 0.26), 0.1, 0.08, (-40, 80))
        limb(thigh, (0.1 * side, 0.26), (0.12 * side, 0.02), 0.06, 0.06, (-130, 0))


def doll(stage, at, height, mass):
    if not stage.is_3d:
        return flat_doll(stage, at, height, mass)
    turn = tumble.Quaternion.euler(*stage.scatter(50))
    made = tumble.Ragdoll.humanoid(
        stage.world, stage.vector(at), rotation=turn, height=height, mass=mass
    )
    stage.bodies.extend(made.bodies.values())
    stage.pins += [
        [(b, b.inverse_transform_point(j.anchor)) for b in (j.a, j.b)] for j in made.joints
    ]


def ragdolls(stage):
    """One to three dolls are thrown at the ground, over a few crates."""
    stage.open()
    stage.floor()
    height, mass = stage.uniform(1, 2.2), stage.spread(20, 150)
    for i in range(stage.choice([1, 1, 2, 3])):
        at, first = Y * (stage.uniform(0.7, 2) + 3.5 * i), len(stage.bodies)
        doll(stage, at, height, mass)
        velocity = stage.vector(stage.scatter(3))
        for body in stage.bodies[first:]:
            body.velocity = velocity
    for i in range(stage.count(0, 3)):
        stage.add(stage.box(0.4, 0.4, 0.4), X * 0.7 * (i - 1) + Y * 0.2, stage.spread(1, 30))
    motion = stage.run(10)
    judges.is_sound(motion)
    judges.comes_to_rest(motion)
    judges.require(motion.centers[..., 1].min() > 0, "doll: a limb went into the ground")


def pavement(stage):
    """A doll, a chain, a car or a heavy box comes down on too many bricks to solve together."""
    stage.open()
    stage.floor()
    size, mass, courses = stage.spread(0.25, 0.8), stage.spread(1, 20), stage.count(3, 6)
    is_bonded = stage.chance(0.7)  # Or they stand in columns.
    across = 10 if stage.is_3d else 160
    for course in range(courses):
        count = across - course if is_bonded else round(0.8 * across)
        row = (np.arange(count) - (count - 1) / 2) * 1.02 * size
        for x, z in itertools.product(row, row if stage.is_3d else [0]):
            stage.add(stage.box(size, size / 2, size), (x, (course + 0.5) * size / 2, z), mass)
    stage.world.advance(stage.choice([0.4, 1.5]))  # They settle, or also fall asleep.
    top = courses * size / 2
    at, kind = Y * (top + stage.uniform(0, 0.5)), stage.choice(["doll", "chain", "car", "box"])
    if kind == "doll":
        doll(stage, at + Y * 0.7, stage.uniform(1, 2), stage.spread(20, 150))
    elif kind == "chain":
        ends, last = (
            [at + Y * 0.05 + heading(20) * size * (i / 3) - X * size for i in range(10)],
            None,
        )
        for start, end in itertools.pairwise(ends):
            link = stage.bar(start, end, mass * stage.spread(0.05, 3), size / 6)
            if last:
                stage.pin(link, last, start)
            last = link
    elif kind == "car":
        load = mass * stage.spread(10, 500)
        chassis = stage.add(stage.box(4 * size, size / 2, size), at + Y * size, load)
        for x, z in itertools.product((-1.5, 1.5), (-1.2, 1.2) if stage.is_3d else (0,)):
            hub = at + np.array([x, 0.5, z]) * size
            wheel = stage.add(stage.ball(size / 2), hub, load / 50)
            stage.hinge(wheel, chassis, hub, motor=tumble.Motor(0, 10 * load * size))
    else:
        stage.add(stage.box(*[size * 1.5] * 3), at + Y * size * 0.75, mass * stage.spread(1, 500))
    motion = stage.run(6)
    judges.joints_stay_closed(motion)
    judges.comes_to_rest(motion)
    judges.gains_no_energy(motion)
    if kind == "box":
        judges.require_near("box", motion.centers[-1, -1, 1], top + size * 0.75, 0.03 * top)


FAMILIES = {
    "stacks": stack,
    "walls": wall,
    "slopes": slope,
    "heaps": heap,
    "ragdolls": ragdolls,
    "pavements": pavement,
}
