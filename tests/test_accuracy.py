"""The errors against closed forms are those that docs/accuracy.md gives.

Run as a program, it prints the rows of that page's table.
"""

import math
from pathlib import Path

import pytest

import tumble

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
SETTINGS = {}, {"substeps": 16}, {"fixed_delta_time": 0.005}
G = 9.81


def steps(world, seconds):
    for _ in range(round(seconds / world.fixed_delta_time)):
        yield world.step()


def run(world, seconds):
    for _ in steps(world, seconds):
        pass


def period(world, read, seconds):
    """The mean time between upward crossings of zero."""
    times, before = [], read()
    for _ in steps(world, seconds):
        if before < 0 <= (now := read()):
            times.append(world.time - world.fixed_delta_time * now / (now - before))
        before = read()
    return (times[-1] - times[0]) / (len(times) - 1)


def fall(world):
    """Distance fallen in 2 s"""
    stone = world.add_rigidbody()
    run(world, 2)
    return -stone.position.y, G * 2**2 / 2


def dragged_fall(world):
    """Speed after a fall of 4 s through air"""
    diver = world.add_rigidbody(mass=80, drag_coefficient=1, drag_area=0.7)
    run(world, 4)
    limit = math.sqrt(2 * 80 * G / (1.225 * 0.7))
    return -diver.velocity.y, limit * math.tanh(G * 4 / limit)


def on_a_slope(world, shape, friction):
    material, tilt = tumble.PhysicsMaterial(friction=friction), tumble.Quaternion.euler(0, 0, 30)
    world.add_collider(tumble.Plane(), rotation=tilt, material=material)
    start = tilt * tumble.Vector3(0, 0.25, 0)
    body = world.add_rigidbody(shape, position=start, rotation=tilt, material=material)
    run(world, 2)
    return body.position.distance(start)


def slide(world):
    """Distance slid in 2 s down 30°, with friction 0.3"""
    return on_a_slope(world, tumble.Box((1, 0.5, 1)), 0.3), 2 * G * (0.5 - 0.3 * math.sqrt(0.75))


def roll(world):
    """Distance that a ball rolls there"""
    return on_a_slope(world, tumble.Sphere(0.25), 0.3), 2 * G * 0.5 * 5 / 7


def bounce(world):
    """Energy of an elastic ball, 10 s after a drop of 2 m"""
    rubber = tumble.PhysicsMaterial(bounciness=1)
    world.add_collider(tumble.Plane(), material=rubber)
    ball = world.add_rigidbody(tumble.Sphere(0.1), position=(0, 2.1, 0), material=rubber)
    run(world, 10)
    return ball.kinetic_energy + G * (ball.position.y - 0.1), 2 * G


def pendulum(world):
    bob = world.add_rigidbody(position=(0.5, -math.sqrt(0.75), 0))
    world.add_joint(tumble.DistanceJoint(bob, anchor_b=(0, 0, 0)))
    return bob


def pendulum_period(world):
    """Period of a 1 m pendulum, from 30°"""
    bob = pendulum(world)
    a, b = 1, math.cos(math.radians(15))
    for _ in range(5):  # The exact period is the small swing's, over this mean.
        a, b = (a + b) / 2, math.sqrt(a * b)
    return period(world, lambda: bob.position.x, 5), math.tau / math.sqrt(G) / a


def pendulum_energy(world):
    """Its energy after 20 s"""
    bob = pendulum(world)
    run(world, 20)
    return bob.kinetic_energy + G * (1 + bob.position.y), G * (1 - math.sqrt(0.75))


def spring(world):
    weight = world.add_rigidbody(position=(1.2, 0, 0), use_gravity=False)
    joint = tumble.SpringJoint(weight, anchor_b=(0, 0, 0), rest_length=1, stiffness=math.tau**2)
    world.add_joint(joint)
    return weight


def spring_period(world):
    """Period of a `SpringJoint` of 1 Hz"""
    weight = spring(world)
    return period(world, lambda: weight.position.x - 1, 5), 1


def spring_energy(world):
    """Its energy after 10 s"""
    weight = spring(world)
    run(world, 10)
    stored = math.tau**2 * (weight.position.x - 1) ** 2 / 2
    return weight.kinetic_energy + stored, math.tau**2 * 0.2**2 / 2


def orbit(world):
    """Radius after 10¼ orbits of 4 s, by `add_force`"""
    rate = math.tau / 4
    moon = world.add_rigidbody(position=(1, 0, 0), velocity=(0, 0, rate), use_gravity=False)
    for _ in range(round(41 / world.fixed_delta_time)):
        moon.add_force(moon.position * (-(rate**2) / moon.position.magnitude**3))
        world.step()
    return moon.position.magnitude, 1


def tumbling(world):
    """Energy of a box that tumbles at 5 rad/s for 10 s"""
    box = world.add_rigidbody(tumble.Box((1, 2, 3)), angular_velocity=(3, 4, 0), use_gravity=False)
    start = box.kinetic_energy
    run(world, 10)
    return box.kinetic_energy, start


CASES = [fall, dragged_fall, slide, roll, bounce, pendulum_period, pendulum_energy]
CASES += [spring_period, spring_energy, orbit, tumbling]


def errors(case):
    """In percent, for each of the settings."""
    results = (case(tumble.World.textbook(**settings)) for settings in SETTINGS)
    return [100 * (simulated / exact - 1) for simulated, exact in results]


@pytest.mark.parametrize("case", CASES)
def test_the_error_is_as_the_manual_says(case):
    rows = [line.split(" | ") for line in PAGE.read_text(encoding="utf-8").splitlines()]
    (cells,) = (row[1:] for row in rows if row[0] == f"| {case.__doc__}")
    stated = [float(cell.strip("% |").replace("−", "-")) for cell in cells]
    assert errors(case) == pytest.approx(stated, rel=0.05, abs=0.01)


if __name__ == "__main__":
    for case in CASES:
        cells = (f"{error:+.2f}%".replace("-", "−") for error in errors(case))
        row = " | ".join("0.00%" if cell[1:] == "0.00%" else cell for cell in cells)
        print(f"| {case.__doc__} | {row} |")
