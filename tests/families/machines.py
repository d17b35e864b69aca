"""Machines: linkages, gear trains, servo arms, hoists, presses, carts and joints that break."""

import itertools
import math

import numpy as np

import tumble
from families import judges
from families.stage import ORIGIN, X, Y, Z, heading


def meeting(a, reach_a, b, reach_b):
    """The point that is so far from a and from b, on the left of the line between them."""
    apart = np.linalg.norm(b - a)
    along = (apart**2 + reach_a**2 - reach_b**2) / (2 * apart)
    way = (b - a) / apart
    return a + way * along + np.cross(Z, way) * math.sqrt(reach_a**2 - along**2)


def crank_linkage(stage, motor=None):
    """A crank that works a rocker or a slider. Returns its size and the crank's hinge."""
    stage.open(lossless=True)
    size, mass = stage.spread(0.3, 3), stage.spread(0.2, 10)
    crank_end = heading(stage.uniform(0, 360)) * size * stage.uniform(0.15, 0.35)
    crank = stage.bar(ORIGIN, crank_end, mass, size / 20)
    hinge = stage.hinge(crank, None, ORIGIN, motor=motor)
    if stage.chance():
        corner = meeting(
            crank_end, size * stage.uniform(0.85, 1.1), X * size, size * stage.uniform(0.65, 0.9)
        )
        follower = stage.bar(X * size, corner, mass * stage.spread(0.5, 5), size / 20)
        stage.hinge(follower, None, X * size)
    else:
        corner = X * size
        follower = stage.add(
            stage.box(size / 5, size / 8, size / 8), corner, mass * stage.spread(0.5, 20)
        )
        stage.slider(follower, None, corner, X)
    coupler = stage.bar(crank_end, corner, mass * stage.spread(0.5, 5), size / 20)
    stage.hinge(coupler, crank, crank_end)
    stage.hinge(coupler, follower, corner)
    stage.pass_through_each_other()
    return size, hinge


def scissor_lift(stage):
    stage.open()
    size, mass, rise = stage.spread(0.5, 3), stage.spread(0.5, 10), heading(stage.uniform(20, 60))
    across, up = X * rise[0] * size, Y * rise[1] * size
    runner = stage.add(stage.box(*[size / 10] * 3), across, mass)
    slider = stage.slider(runner, None, across, X, motor=tumble.Motor(-size / 50, math.inf))
    left, right = None, runner
    for level in range(stage.count(1, 5)):
        base = up * level
        rising = stage.bar(base, base + across + up, mass, size / 25)
        falling = stage.bar(base + across, base + up, mass, size / 25)
        stage.hinge(rising, left, base)
        stage.hinge(falling, right, base + across)
        stage.hinge(rising, falling, base + (across + up) / 2)
        left, right = falling, rising
    stage.weld(
        stage.add(stage.ball(size / 8), base + up, mass * stage.spread(1, 100)), left, base + up
    )
    stage.pass_through_each_other()
    motion = stage.run(4, lambda: slider.offset)
    judges.joints_stay_closed(motion)
    judges.require_near("runner", motion.readings, -size / 50 * motion.times, 0.002 * size)
    height = (level + 1) * np.sqrt(size**2 - (across[0] + motion.readings) ** 2)
    judges.require_near("lift", motion.centers[:, -1, 1], height, 0.002 * size)


def linkage(stage):
    """Closed loops: a four-bar or a slider-crank that swings or is driven, or a scissor lift."""
    kind = stage.choice(["free", "free", "driven", "lift"])
    if kind == "lift":
        return scissor_lift(stage)
    if kind == "driven":
        speed = stage.spread(1, 30)
        _, hinge = crank_linkage(stage, tumble.Motor(speed, math.inf))
        motion = stage.run(4, lambda: hinge.speed)
        judges.joints_stay_closed(motion)
        return judges.require_near("crank's speed", motion.readings[5:], speed, 0.01 * speed)

    def build(stage):
        stage.choice(range(4))
        crank_linkage(stage)

    size, _ = crank_linkage(stage)
    motion = stage.run(8)
    judges.joints_stay_closed(motion)
    judges.keeps_energy(motion)
    judges.agrees_with_finer_steps(motion, build, 0.5 * math.sqrt(size), size)


def gear_train(stage):
    """A motor spins up a row of geared wheels, which it feels as one inertia."""
    stage.open(lossless=True)
    hinges, shares, inertia = [], [], 0  # Each wheel turns by its share of the first one's angle.
    for i in range(stage.count(2, 7)):
        radius, mass = stage.spread(0.03, 1), stage.spread(0.1, 1000)
        hinges.append(stage.hinge(stage.wheel(X * 3 * i, radius, mass), None, X * 3 * i))
        ratio = stage.spread(1, 8) if stage.chance(0.75) else 1 / stage.spread(1, 3)
        shares.append(-shares[-1] / ratio if i else 1)
        inertia += mass * radius**2 / 2 * shares[-1] ** 2
        if i:
            stage.join("Gear", hinges[-2], hinges[-1], ratio)
    speed, seconds = stage.spread(1, 100) / np.abs(shares).max(), stage.spread(0.005, 2)
    hinges[0].motor = tumble.Motor(speed, inertia * speed / seconds)
    motion = stage.run(4, lambda: [[hinge.speed, hinge.angle] for hinge in hinges])
    judges.joints_stay_closed(motion)
    speeds, angles = (motion.readings / np.array(shares)[:, None]).T
    judges.require_near(
        "speeds", speeds, speed * np.minimum(motion.times / seconds, 1), 0.01 * speed
    )
    judges.require_near("teeth", (angles - angles[0]) * np.abs(shares)[:, None], 0, 0.1)


def servo_arm(stage):
    """Stiff, well-damped drives take an arm and its load to a pose, and hold it still."""

    def build(stage):
        stage.open()
        count, link, mass = stage.count(1, 7), stage.spread(0.1, 1), stage.spread(0.2, 20)
        load = mass * stage.spread(0.1, 30)
        torque = (count * mass + load) * 9.81 * link * count  # At most, from gravity.
        inertia = (count * mass + load) * (link * count) ** 2
        stiffness = max(torque * stage.spread(100, 1e4), inertia * 100)
        damping = max(stiffness * stage.uniform(0.05, 0.3), 1.5 * math.sqrt(stiffness * inertia))
        cap = stage.choice([math.inf, max(torque, inertia * 20) * stage.spread(3, 30)])
        parent, hinges = None, []
        for i in range(count):
            body = stage.bar(Y * link * i, Y * link * (i + 1), mass, link / 3)
            drive = tumble.Drive(stage.uniform(-70, 70), stiffness, damping, cap)
            hinges.append(
                stage.hinge(body, parent, Y * link * i, stage.choice([X, Y, Z]), drive=drive)
            )
            parent = body
        tip = Y * link * count
        stage.weld(stage.add(stage.ball(link / 4), tip, load), parent, tip)
        stage.pass_through_each_other()
        return hinges, math.degrees(torque / stiffness), link * count

    hinges, sag, size = build(stage)
    motion = stage.run(6, lambda: [hinge.angle for hinge in hinges])
    judges.joints_stay_closed(motion)
    judges.comes_to_rest(motion, 0.002)
    judges.require_near("pose", motion.readings[-1], [h.drive.target for h in hinges], sag + 0.1)
    errors = np.radians(motion.readings - [hinge.drive.target for hinge in hinges])
    if hinges[0].drive.max_force == math.inf:
        judges.gains_no_energy(motion, hinges[0].drive.stiffness / 2 * (errors**2).sum(axis=1))
    judges.agrees_with_finer_steps(motion, build, 1, size * 5)


def hoist(stage):
    """Two weights on a pulley, perhaps hung from light hooks, move as Atwood's machine does."""
    stage.open(lossless=True)
    ratio, masses, hooks = stage.choice([1, 1, 2, 0.5]), [], []
    for x in (-2, 2):
        masses.append(stage.spread(1, 1000))
        at = X * x - Y * 30
        hooks.append(stage.add(stage.ball(0.2), at, masses[-1]))
        if stage.chance():
            hooks[-1].mass = 0.1
            stage.pin(stage.add(stage.ball(0.3), at - Y, masses[-1] - 0.1), hooks[-1], at - Y * 0.2)
    points = [stage.vector(X * x - Y * y) for y in (29.8, 0) for x in (-2, 2)]
    stage.join("Pulley", *hooks, *points, ratio=ratio)
    motion = stage.run(1.5)
    judges.is_sound(motion)
    falling = 9.81 * (masses[0] - masses[1] / ratio) / (masses[0] + masses[1] / ratio**2)
    drop = motion.centers[0, 0, 1] - motion.centers[:, 0, 1]
    judges.require_near("drop", drop, falling * motion.times**2 / 2, 0.002)


def press(stage):
    """A motor pushes a row of blocks against a wall, where they stop under its full force."""
    stage.open(gravity=0)
    size, force, speed = stage.spread(0.02, 1), stage.spread(10, 1e5), stage.spread(0.05, 1)
    count, gap = stage.count(0, 4), speed * stage.uniform(0.05, 0.3)
    stage.fix(stage.box(1, 4, 4), X * 0.5)
    mass = min(stage.spread(200, 8000) * size**3, force / 20)
    for i in range(count):
        stage.add(stage.box(size, size, size), -X * size * (i + 0.5), mass * stage.spread(0.1, 1))
    at = -X * (size * (count + 0.5) + gap)
    finger = stage.add(stage.box(size, size, size), at, mass)
    slider = stage.slider(finger, None, at, X, motor=tumble.Motor(speed, force))
    motion = stage.run(2, lambda: (slider.offset, slider.reaction_force.magnitude))
    offsets, forces = motion.readings.T
    judges.require_near("depth", max(offsets.max(), gap), gap, 0.02 * size)
    judges.require_near("stop", offsets[-1], gap, 0.02 * size)
    judges.require_near("force", forces[-1], force, 0.01 * force)
    judges.comes_to_rest(motion, 0.002)


def engine(stage):
    """A flywheel with one to four pistons coasts at any speed, and keeps its energy."""
    stage.open(gravity=0, lossless=True)
    throw, mass = stage.spread(0.03, 0.4), stage.spread(1, 100)
    flywheel = stage.wheel(ORIGIN, 1.5 * throw, mass, spin=Z * stage.spread(5, 300))
    stage.hinge(flywheel, None, ORIGIN)
    for _ in range(stage.count(1, 4)):
        way, reach = heading(stage.uniform(0, 360)), throw * stage.uniform(3.5, 6)
        rod = stage.bar(way * throw, way * reach, mass * stage.spread(0.002, 0.05), throw / 4)
        piston = stage.add(
            stage.box(throw, throw, throw), way * reach, mass * stage.spread(0.01, 0.2)
        )
        stage.hinge(rod, flywheel, way * throw)
        stage.hinge(rod, piston, way * reach)
        stage.slider(piston, None, way * reach, way)
    stage.pass_through_each_other()
    stage.world.step()  # The rods take up the flywheel's speed.
    motion = stage.run(10)
    judges.joints_stay_closed(motion)
    judges.keeps_energy(motion)


def lift(stage):
    """A lift that brakes harder than gravity leaves its load behind, however fast it rose."""
    stage.open(lossless=True)
    size, speed, braking = stage.spread(0.1, 1), stage.spread(0.5, 40), 9.81 * stage.uniform(1.1, 2)
    count = stage.choice([1, 3, 30])
    floor = stage.add(
        stage.box(4 * count * size, size, 2 * size),
        ORIGIN,
        1e4,
        velocity=Y * speed,
        use_gravity=False,
    )
    stage.slider(floor, None, ORIGIN, Y)
    for i in range(count):
        at = (X * (2 * i - count + 1) + Y) * size
        stage.add(stage.box(size, size, size), at, stage.spread(0.5, 20), velocity=Y * speed)
    stage.world.advance(0.1)
    pull = stage.vector(-Y * braking * floor.mass)
    motion = stage.run(0.3, before_step=lambda: floor.add_force(pull))
    lost = motion.velocities[0, 1:, 1] - motion.velocities[-1, 1:, 1]
    judges.require_near("free flight", lost / motion.times[-1], 9.81, 0.2)


def cart(stage):
    """Motors drive a cart on rigid or sprung axles over level ground, or over loose boards."""
    stage.open()
    stage.floor()
    radius, mass = stage.spread(0.15, 0.6), stage.spread(20, 2000)
    speed, has_boards, is_sprung = stage.uniform(1, 4), stage.chance(0.6), stage.chance()
    chassis = stage.add(stage.box(7 * radius, radius, 3 * radius), Y * 1.6 * radius, mass)
    torque, hinges, struts = mass * radius * stage.uniform(0.5, 1), [], []
    for x, z in itertools.product((-3, 3), (-2, 2) if stage.is_3d else (0,)):
        at = np.array([x, 1, z]) * radius
        carrier = chassis
        if is_sprung:
            carrier = stage.add(None, at, mass / 100)
            spring = tumble.Drive(0, 100 * mass, 5 * mass)
            travel = (-radius / 2, radius / 2)
            struts.append(stage.slider(carrier, chassis, at, Y, drive=spring, limits=travel))
        wheel = stage.wheel(at, radius, mass / stage.uniform(20, 100))
        hinges.append(stage.hinge(wheel, carrier, at, motor=tumble.Motor(-speed / radius, torque)))
    stage.pass_through_each_other()
    thickness = radius * stage.uniform(0.04, 0.12)
    for i in range(stage.count(2, 8) * has_boards):
        at = X * radius * (6 + 3 * i) + Y * thickness / 2
        shape = stage.box(radius * stage.uniform(1, 2), thickness, 7 * radius)
        stage.add(shape, at, stage.spread(0.5, 5), about_y=stage.uniform(-5, 5))
    motion = stage.run(6, lambda: [sum(s.offset**2 for s in struts), *(h.angle for h in hinges)])
    # A motor puts in at most its torque times the angle that it turns by.
    turns = np.abs(np.diff(np.radians(motion.readings[:, 1:]), axis=0, prepend=0))
    judges.is_sound(motion, 50 * mass * motion.readings[:, 0], torque * turns.sum(axis=1).cumsum())
    wheels = [motion.of(hinge.a) for hinge in hinges]
    judges.require_near(
        "wheel's depth", np.minimum(motion.centers[:, wheels, 1], radius), radius, 0.003
    )
    boards = motion.centers[:, max(wheels) + 1 :, 1]
    judges.require(
        boards.size == 0 or boards.min() > thickness / 2 - 0.003, "board: pressed into the ground"
    )
    if not has_boards:
        judges.require_near("speed", judges.norm(motion.velocities[-1, 0]), speed, 0.01 * speed)


def breaking(stage):
    """A blow tears a pane off a weak joint, or a weight snaps the one weak link of its chain."""
    if stage.chance():
        stage.open(gravity=0, lossless=True)
        mass, speed = stage.spread(0.5, 50), stage.uniform(2, 15)
        pane = stage.add(stage.box(0.3, 1, 1), ORIGIN, mass * stage.spread(0.2, 5))
        strength = mass * speed / stage.dt * stage.spread(1e-3, 0.1)
        joint = stage.join("Fixed", pane, None, stage.vector(ORIGIN), break_force=strength)
        stage.add(stage.ball(0.3), -X * stage.uniform(0.6, 1.5), mass, velocity=X * speed)
        motion = stage.run(1)
        judges.require(joint.is_broken, "joint: it held")
        judges.gains_no_energy(motion)
        taken = judges.norm(motion.momentum[0] - motion.momentum[-1])
        return judges.require(
            taken <= 2.01 * strength * stage.dt, f"joint: it took {taken:.3g} N s"
        )
    stage.open()
    count, load = stage.count(2, 12), stage.spread(10, 5000)
    weak, is_overloaded = stage.count(0, count - 1), stage.chance()
    above, joints = None, []
    for i in range(count):
        link = stage.bar(-Y * 0.3 * i, -Y * 0.3 * (i + 1), load if i == count - 1 else 1, 0.05)
        margin = stage.uniform(0.5, 0.95) if is_overloaded and i == weak else stage.uniform(1.05, 2)
        strength = (load + count - 1 - i) * 9.81 * margin
        joints.append(stage.pin(link, above, -Y * 0.3 * i, break_force=strength))
        above = link
    judges.gains_no_energy(stage.run(1))
    broken = [i for i, joint in enumerate(joints) if joint.is_broken]
    judges.require(broken == [weak] * is_overloaded, f"joints: {broken} broke")


FAMILIES = {
    "linkages": linkage,
    "gear trains": gear_train,
    "servo arms": servo_arm,
    "hoists": hoist,
    "presses": press,
    "engines": engine,
    "lifts": lift,
    "carts": cart,
    "breaking": breaking,
}
