"""Ropes, cloth and soft solids, among rigid bodies and each other."""

import math

import numpy as np

import tumble
from families import soft_motion as soft
from families.judges import require, require_near
from families.motion import norm
from families.soft_motion import SoftMotion
from families.stage import ORIGIN, X, Y, Z, heading


def rope(stage, start, end, count, **settings):
    return stage.world.add_rope(
        np.linspace(stage.vector(start), stage.vector(end), count), **settings
    )


def sheet(stage, middle, size, count, degrees=0, is_framed=False, **settings):
    """A square of cloth, or a rope in 2D."""
    across = heading(degrees) * size
    if not stage.is_3d:
        pinned = [0, -1] if is_framed else []
        return rope(
            stage, middle - across / 2, middle + across / 2, 2 * count, pinned=pinned, **settings
        )
    sides = map(stage.vector, (middle - (across + size * Z) / 2, across, size * Z))
    is_rim = np.pad(np.zeros((count - 2, count - 2), bool), 1, constant_values=is_framed)
    return stage.world.add_cloth(
        *tumble.cloth_grid(*sides, count, count), pinned=is_rim, **settings
    )


def jelly(stage, at, size, velocity=ORIGIN, **settings):
    width, height, depth = (size * stage.uniform(0.5, 1) for _ in "xyz")
    shape = stage.choice(
        [stage.box(width, height, depth), stage.ball(size / 2), stage.capsule(width / 3, size)]
    )
    return stage.world.add_soft_body(
        shape,
        position=stage.vector(at),
        rotation=stage.attitude(),
        velocity=stage.vector(velocity),
        resolution=stage.count(3, 5),
        **settings,
    )


def thin_floor(stage, size):
    """At y = 0: a slab, or a surface without thickness."""
    if stage.chance(0.3):
        return stage.floor()
    return stage.track([X * x for x in np.linspace(-60, 60, stage.count(2, 60)) * size], 120 * size)


def depth_in(stage, collider, points):
    """How far the deepest of the points is inside a static solid."""
    low, high = np.array(collider.bounds.min), np.array(collider.bounds.max)
    near = points[((points > low) & (points < high)).all(axis=1)]
    hits = (
        (point, stage.world.closest_point(point, 0, layer_mask=1 << collider.layer))
        for point in near
    )
    reach = norm(high - low)
    ways = [
        collider.raycast(p + np.array(hit.normal) * reach, -hit.normal) for p, hit in hits if hit
    ]
    return max((reach - way.distance for way in ways if way), default=0)


def drape(stage):
    """A sheet that falls on any solid stays outside it, and on the floor."""
    stage.open()
    size = stage.spread(0.3, 4)
    thin_floor(stage, size)
    place = {"position": stage.vector(0.3 * size * Y), "rotation": stage.attitude(), "layer": 5}
    solid = stage.world.add_collider(stage.solid(size * 0.6), **place)
    above = stage.scatter(0.15 * size) + size * stage.uniform(1.1, 2) * Y
    cloth = sheet(
        stage,
        above,
        size,
        stage.count(6, 14),
        stage.uniform(-30, 30),
        mass=size**2 * stage.spread(0.05, 2),
    )
    cloth.velocities = stage.vector(-Y * stage.choice([0, stage.uniform(0, 10)]))
    motion = SoftMotion(stage, 2 + size / 2)
    soft.gains_no_energy(motion)
    soft.stays_above_the_floor(motion)
    depth = max(depth_in(stage, solid, points) for points in motion.samples(cloth)[::5])
    require(
        depth < cloth.thickness / 2, f"through: {depth / cloth.thickness:.2g} thicknesses inside"
    )


def catch(stage):
    """Nothing slips through a framed sheet, however small, thin or fast it is."""
    stage.open()
    size, mass = stage.spread(0.5, 4), stage.spread(0.2, 5)
    cloth = sheet(stage, ORIGIN, size, stage.count(6, 14), is_framed=True, mass=mass)
    width, load = size * stage.spread(0.01, 0.3), mass * stage.spread(0.005, 30)
    # At most as fast as stretches it by about a third.
    speed = min(
        stage.spread(1, 80),
        math.sqrt(0.01 * cloth.stretch_stiffness * size ** (1 + stage.is_3d) / load),
    )
    shape = stage.ball(width / 2) if stage.chance(0.3) else stage.solid(width)
    at = stage.scatter(0.2 * size) * (1, 0, 1) + size * stage.uniform(0.2, 0.5) * Y
    body = stage.add(shape, at, load, velocity=-speed * Y)
    body.rotation = stage.attitude()
    motion = SoftMotion(stage, 1.5)
    soft.gains_no_energy(motion)
    for center, positions in zip(motion.rigid.centers[:, 0], motion.positions[cloth], strict=True):
        if np.abs(np.array(stage.yaw.inverse * tuple(center))[::2]).max() > 0.45 * size:
            break
        below = soft.crossings_below(center[None, : 2 + stage.is_3d], positions[cloth.surface])
        require(
            below[0] % 2 == 1, f"through: a body of {width / size:.2g} sizes at {speed:.2g} m/s"
        )


def jellies(stage):
    """Soft solids and rigid ones fall on each other."""
    stage.open()
    size, density = stage.spread(0.1, 2), stage.spread(100, 2000)
    thin_floor(stage, size)
    mass = density * size ** (2 + stage.is_3d) / 2
    for level in range(stage.count(2, 4)):
        at = stage.scatter(0.2 * size) * (1, 0, 1) + (1 + 1.8 * level) * size * Y
        if level > 0 and stage.chance(0.3):
            stage.add(
                stage.solid(size), at, mass * stage.spread(0.01, 2)
            ).rotation = stage.attitude()
        else:
            jelly(
                stage,
                at,
                size,
                density=density,
                stretch_stiffness=density * 9.81 * size * stage.spread(30, 300),
            )
    volumes = [body.volume for body in stage.world.soft_bodies]
    motion = SoftMotion(stage, 3 * math.sqrt(size))
    soft.gains_no_energy(motion)
    soft.stays_above_the_floor(motion)
    for body, volume in zip(motion.bodies, volumes, strict=True):
        require_near("volume", body.volume / volume, 1, 0.15)
        others = [
            motion.positions[other][::4].mean(axis=1)
            for other in motion.bodies
            if other is not body
        ]
        others += (
            list(motion.rigid.centers[::4, :, : 2 + stage.is_3d].swapaxes(0, 1))
            if motion.rigid
            else []
        )
        for frame, positions in enumerate(motion.positions[body][::4] if others else ()):
            inside = soft.crossings_below(
                np.array([path[frame] for path in others]), positions[body.surface]
            )
            require(not (inside % 2).any(), "through: a centre is inside a solid")


def encounter(stage):
    """Two things meet in empty space."""
    stage.open(gravity=0, lossless=True)
    stage.world.air_density = 0
    size, speed = stage.spread(0.2, 2), stage.spread(0.5, 4)
    if stage.chance():
        jelly(
            stage,
            ORIGIN,
            size,
            mass=1,
            stretch_stiffness=stage.spread(300, 5000) / size**stage.is_3d,
        )
    else:
        sheet(stage, ORIGIN, 1.5 * size, stage.count(6, 10), stage.uniform(-20, 20))
    at, mass = stage.scatter(0.2 * size) + 1.8 * size * Y, stage.spread(0.1, 10)
    if stage.chance():
        jelly(
            stage,
            at,
            size,
            -speed * Y,
            mass=mass,
            stretch_stiffness=mass * stage.spread(300, 5000) / size**stage.is_3d,
        )
    else:
        stage.add(stage.solid(size), at, mass, velocity=-speed * Y).rotation = stage.attitude()
    motion = SoftMotion(stage, min(3 * size / speed, 3))
    soft.gains_no_energy(motion)
    soft.keeps_momentum(motion, size)


def tether(stage):
    """A load on a slack rope falls, snaps it taut and swings."""
    stage.open()
    length, mass = stage.spread(0.3, 5), stage.spread(0.05, 2)
    load = mass * stage.spread(0.1, 100)
    end = heading(stage.uniform(-80, 60)) * length
    line = rope(stage, ORIGIN, end, stage.count(6, 30), mass=mass, pinned=[0])
    body = stage.add(stage.solid(length / 5), end, load)
    line.pin(-1, body)
    anchor = body.inverse_transform_point(line.positions[-1])
    motion = SoftMotion(stage, 3)
    soft.gains_no_energy(motion)
    require_near("pin", norm(line.positions[-1] - body.transform_point(anchor)), 0, 0.002 * length)
    # All the energy of the longest fall could go into its stretch.
    strain = 2 * math.sqrt((load + mass) * 9.81 / line.stretch_stiffness) + 0.01
    reach = norm(motion.positions[line][:, -1]).max() / length - 1
    require(reach < 1.2 * strain, f"stretch: {reach:.1%}, where {strain:.1%} holds all its energy")


def layers(stage):
    """Something soft falls on a framed sheet, and stays on top of it."""
    stage.open()
    size = stage.spread(0.5, 3)
    net = sheet(stage, ORIGIN, size, stage.count(6, 12), is_framed=True)
    at, mass = (
        stage.scatter(0.05 * size) + stage.uniform(0.4, 0.8) * size * Y,
        stage.spread(0.05, 5),
    )
    kind = stage.choice(["sheet", "rope", "jelly"])
    if kind == "sheet":
        top = sheet(stage, at, 0.4 * size, stage.count(4, 8), stage.uniform(-40, 40), mass=mass)
    elif kind == "rope":
        half = (heading(stage.uniform(-40, 40)) + stage.scatter(0.3)) * 0.2 * size
        top = rope(stage, at - half, at + half, stage.count(4, 12), mass=mass)
    else:
        top = jelly(stage, at, 0.3 * size, mass=mass)
    motion = SoftMotion(stage, 1.5)
    soft.gains_no_energy(motion)
    for own, under in zip(motion.positions[top][::5], motion.positions[net][::5], strict=True):
        if norm(own[:, ::2]).max() > 0.45 * size:
            break
        below = soft.crossings_below(own, under[net.surface])
        require((below % 2 == 1).all(), f"through: {np.sum(below % 2 == 0)} vertices of a {kind}")


def soft_slope(stage):
    """It stays on a slope, or slides down it, as Coulomb's law says."""
    stage.open()
    stage.world.air_density = 0
    size, degrees = stage.spread(0.2, 2), stage.uniform(5, 35)
    slope, sticks = math.tan(math.radians(degrees)), stage.chance()
    friction = slope * (stage.uniform(1.3, 2) if sticks else stage.uniform(0, 0.7))
    material, down, up = (
        tumble.PhysicsMaterial(friction=friction),
        heading(-degrees),
        heading(90 - degrees),
    )
    stage.track([down * x for x in np.linspace(-3, 12, stage.count(2, 30))], 8, material=material)
    if stage.chance():
        body = sheet(stage, ORIGIN, size, stage.count(4, 10), -degrees, material=material)
    else:
        place = {"position": stage.vector(up * size / 8), "rotation": stage.rotation(-degrees)}
        body = stage.world.add_soft_body(
            stage.box(size, size / 4, size), material=material, **place
        )
    body.positions = body.positions + stage.vector(up * body.thickness / 2)
    motion = SoftMotion(stage, 1.5)
    soft.gains_no_energy(motion)
    speeds = norm(motion.momentum) / body.mass
    frames = round(0.5 / stage.dt)
    found = (speeds[-1] - speeds[-1 - frames]) / (frames * stage.dt)
    pull = 9.81 * math.sin(math.radians(degrees))
    require_near("acceleration", found, 0 if sticks else pull * (1 - friction / slope), 0.03 * pull)
    require(not sticks or speeds[-1] < 0.01, f"creep: {speeds[-1]:.2g} m/s")


def underlay(stage):
    """A crate lands on a sheet that lies on the floor or on a loose slab, and rests there."""
    stage.open()
    size = stage.spread(0.5, 3)
    if stage.chance():
        thin_floor(stage, size)
    else:
        stage.fix(stage.box(40, 2, 40), -1.2 * Y)
        stage.add(stage.box(1.2 * size, 0.2, 1.2 * size), -0.1 * Y, stage.spread(5, 100))
    cloth = sheet(stage, 0.01 * Y, size, stage.count(8, 14), mass=stage.spread(0.1, 2))
    width = size * stage.uniform(0.2, 0.5)
    shape = stage.box(width, width * stage.uniform(0.3, 1), width)
    stage.add(
        shape, Y * (width + stage.uniform(0, 1)), stage.spread(0.5, 100), stage.uniform(-10, 10)
    )
    motion = SoftMotion(stage, 3)
    soft.gains_no_energy(motion)
    soft.stays_above_the_floor(motion, 0.005)
    soft.calms_down(motion, 1e-3)
    height = stage.bodies[-1].colliders[0].closest_point(stage.vector(-1000 * Y)).y
    require(-0.002 < height < cloth.thickness * 1.5, f"rest: the crate is {height:.3g} m up")


FAMILIES = {
    "drapes": drape,
    "catches": catch,
    "jellies": jellies,
    "encounters": encounter,
    "tethers": tether,
    "layers": layers,
    "soft slopes": soft_slope,
    "underlays": underlay,
}
