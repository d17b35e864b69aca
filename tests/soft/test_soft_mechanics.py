"""Soft bodies against closed forms. tests/families/soft.py draws many more scenes."""

import hashlib
import math

import numpy as np
import pytest
from dimensions import G, material
from pytest import approx

import tumble


def line(dim, start, end, count):
    return np.linspace(dim.vec(*start), dim.vec(*end), count)


def trampoline(dim, world, count=16, **settings):
    if dim.n == 2:
        return world.add_rope(line(dim, (-1, 0), (1, 0), count), pinned=[0, -1], **settings)
    vertices, triangles = tumble.cloth_grid((-1, 0, -1), (2, 0, 0), (0, 0, 2), count, count)
    return world.add_cloth(vertices, triangles, pinned=abs(vertices).max(axis=1) > 0.99, **settings)


def balloon(dim, world, **settings):
    if dim.n == 2:
        angles = np.linspace(0, math.tau, 32, endpoint=False)
        return world.add_rope(0.3 * np.c_[np.cos(angles), np.sin(angles)], loop=True, **settings)
    turns = np.arange(200) * math.pi * (3 - math.sqrt(5))
    heights = np.linspace(-0.995, 0.995, 200)
    rims = np.sqrt(1 - heights**2)
    ball = tumble.ConvexHull(0.3 * np.c_[rims * np.cos(turns), heights, rims * np.sin(turns)])
    return world.add_cloth(ball.vertices, ball.triangles, **settings)


@pytest.mark.parametrize("count", [15, 41])
def test_a_rope_hangs_in_a_catenary(dim, count):
    """y = a cosh(x / a), where half its length is a sinh(half the span / a)."""
    world, a = dim.world(), 0.8
    half = a * math.sinh(1 / a)
    points = line(dim, (-1, 0), (1, 0), count)
    points[:, 1] = -math.sqrt(half**2 - 1) * (1 - abs(points[:, 0]))
    rope = world.add_rope(points, pinned=[0, -1], drag=2)
    world.advance(10)
    x, y = rope.positions[:, :2].T
    sag = a * (math.cosh(1 / a) - 1)
    assert y == approx(a * (np.cosh(x / a) - 1) - sag, abs=0.01 * sag)
    assert rope.is_sleeping


@pytest.mark.parametrize("hertz", [20, 200])
@pytest.mark.parametrize("resolution", [5, 10])
@pytest.mark.parametrize("strain", [0.01, 0.2, -0.01])
def test_a_bar_stretches_as_hookes_law_says(dim, hertz, resolution, strain):
    world, modulus = dim.world(0, fixed_delta_time=1 / hertz), 1e5
    bar = world.add_soft_body(
        dim.box(0.2, 1), density=1000, stretch_stiffness=modulus, resolution=resolution
    )
    heights = bar.positions[:, 1]
    bar.pin(heights > 0.499)
    for _ in range(4 * hertz):
        bar.add_force(dim.vec(0, -strain * modulus * 0.2 ** (dim.n - 1)), vertices=heights < -0.499)
        world.step()
    assert -bar.positions[heights < -0.499, 1].mean() - 0.5 == approx(strain, rel=0.05)


def test_a_stretched_bar_narrows_by_poissons_ratio(dim):
    world = dim.world(0)
    bar = world.add_soft_body(dim.box(0.2, 1), poisson_ratio=0.4, resolution=10)
    rest = bar.positions
    ends, middle = abs(rest[:, 1]) > 0.499, abs(rest[:, 1]) < 0.01
    bar.pin(ends, at=rest[ends] * dim.vec(1, 1.02, 1))
    world.advance(3)
    lengthening = np.ptp(bar.positions[abs(rest[:, 1]) < 0.21, 1]) / 0.4 - 1
    narrowing = 1 - np.ptp(bar.positions[middle, 0]) / 0.2
    assert narrowing == approx(0.4 * lengthening, rel=0.05)


@pytest.mark.parametrize("count", [4, 13])
def test_hanging_cloth_stretches_by_half_its_weight_over_its_stiffness(dim, count):
    world = dim.world()
    sides = dim.vec(0, 0), dim.vec(0.5, 0), dim.vec(0, -1)
    grid = tumble.cloth_grid(*sides, count, count)
    cloth = world.add_cloth(*grid, mass=0.5, stretch_stiffness=200, pinned=range(count))
    world.advance(5)
    assert -cloth.positions[-count:, 1].mean() - 1 == approx(0.5 * G / 2 / (200 * 0.5), rel=0.02)


def test_a_stiff_rope_droops_as_a_cantilever(dim):
    """Its tip sinks by w l⁴ / 8 EI. The clamp is in the middle of the pinned segment."""
    world = dim.world()
    points = line(dim, (-0.0125, 0), (0.9875, 0), 41)
    rope = world.add_rope(points, pinned=[0, 1], bend_stiffness=10, stretch_stiffness=2e5, drag=20)
    world.advance(3)
    assert -rope.positions[-1, 1] == approx(G * 0.9875**4 / 80, rel=0.07)


@pytest.mark.parametrize("hertz", [20, 200])
def test_a_load_bobs_on_a_rope_at_its_frequency(dim, hertz):
    world = dim.world(fixed_delta_time=1 / hertz)
    points = line(dim, (0, 0), (0, -1), 11)
    rope = world.add_rope(points, mass=0.03, pinned=[0], stretch_stiffness=400, damping=0)
    load = dim.add(world, dim.ball(0.02), 0, -1, mass=10)
    rope.pin(-1, load)
    for _ in range(3 * hertz):
        world.step()
        sunk = 10 * G / 400 * (1 - math.cos(math.sqrt(40) * world.time))
        assert load.position.y == approx(-1 - sunk, abs=0.01)


@pytest.mark.parametrize("is_hinged", [False, True])
def test_atwoods_machine(dim, is_hinged):
    """The rope slides over a smooth peg, or turns a wheel without slipping."""
    world, surface = dim.world(), material(0.8 * is_hinged)
    shape = dim.ball(0.2) if dim.n == 2 else tumble.Cylinder(0.2, 0.4)
    place = {
        "material": surface,
        "rotation": 0 if dim.n == 2 else tumble.Quaternion.euler(90, 0, 0),
    }
    if not is_hinged:
        world.add_collider(shape, **place)
    elif dim.n == 2:
        world.add_joint(tumble.HingeJoint2D(world.add_rigidbody(shape, mass=2, **place), None))
    else:
        wheel = world.add_rigidbody(shape, mass=2, **place)
        world.add_joint(tumble.HingeJoint(wheel, None, axis=(0, 0, 1)))
    arcs = np.linspace(-2.33, 2.33, 81)
    angles = np.clip(arcs / 0.212, -math.pi / 2, math.pi / 2)
    points = [
        dim.vec(0.212 * math.sin(a), 0.212 * math.cos(a) - abs(s - 0.212 * a))
        for s, a in zip(arcs, angles, strict=True)
    ]
    rope = world.add_rope(
        points,
        mass=0.02,
        material=surface,
        thickness=0.02,
        stretch_stiffness=1e4,
        drag_coefficient=0,
    )
    loads = [
        world.add_rigidbody(dim.ball(0.05), mass=m, position=points[i])
        for m, i in ((2, 0), (3, -1))
    ]
    rope.pin(0, loads[0])
    rope.pin(-1, loads[1])
    world.advance(1)
    expected = G / (5.02 + is_hinged * (0.2 / 0.21) ** 2)
    assert (loads[0].velocity.y - loads[1].velocity.y) / 2 == approx(expected, rel=0.02)


def test_a_balloon_keeps_its_volume_under_a_plate(dim):
    world = dim.world()
    dim.fix(world, dim.box(10, 1), 0, -0.82)
    skin = balloon(dim, world, mass=0.2, pressure=300, stretch_stiffness=1000)
    upright = tumble.Constraints.FREEZE_ROTATION
    plate = dim.add(world, dim.box(0.8, 0.1), 0, 0.6, mass=3, constraints=upright)
    volume = skin.volume
    for _ in range(180):
        world.step()
        assert skin.volume == approx(volume, rel=0.02)
    assert 0.1 < plate.position.y < 0.38


def test_pressure_stretches_a_skin_as_laplaces_law_says(dim):
    world = dim.world(0)
    skin = balloon(dim, world, pressure=100, bulk_modulus=0, stretch_stiffness=3000)
    volume = skin.volume
    world.advance(3)
    assert (skin.volume / volume) ** (1 / dim.n) - 1 == approx(
        100 * 0.3 / (dim.n - 1) / 3000, rel=0.05
    )


def test_a_heavy_crate_rests_on_a_light_trampoline(dim):
    world = dim.world()
    sheet = trampoline(dim, world, mass=1)
    crate = dim.add(world, dim.box(0.7, 0.3), 0, 0.3, mass=30)
    world.advance(30)
    assert crate.is_sleeping and sheet.is_sleeping
    assert crate.position.y > sheet.positions[:, 1].min() + 0.1
    world.remove(sheet)
    world.advance(1)
    assert crate.velocity.y == approx(-G, rel=1e-3)


def test_a_heavy_jelly_stays_on_a_light_plank(dim):
    world = dim.world()
    dim.floor(world)
    plank = dim.add(world, dim.box(1, 0.05), 0, 0.025, mass=0.5)
    jelly = world.add_soft_body(dim.cube(0.5), position=dim.vec(0, 0.8), mass=125)
    for _ in range(300):
        world.step()
        assert jelly.positions[:, 1].min() > 0.04
    assert plank.position.y == approx(0.025, abs=0.001)
    assert jelly.is_sleeping and plank.is_sleeping


def test_a_flat_sheet_falls_at_its_terminal_speed():
    world = tumble.World()
    cloth = world.add_cloth(*tumble.cloth_grid((0, 0, 0), (1, 0, 0), (0, 0, 1), 6, 6), mass=0.2)
    world.advance(0.7)
    assert -cloth.velocity.y == approx(math.sqrt(2 * 0.2 * G / (1.225 * 1.2)), rel=0.01)


def test_what_is_dropped_on_its_end_buckles(dim):
    world = dim.world()
    dim.floor(world)
    world.add_rope(line(dim, (3, 0.1), (3, 2.1), 30))
    if dim.n == 3:
        world.add_cloth(*tumble.cloth_grid((0, 1.2, 0), (1, 0, 0), (0, -1, 0), 12, 12))
    world.advance(3)
    assert max(body.positions[:, 1].max() for body in world.soft_bodies) < 0.1


@pytest.mark.parametrize(("load", "tears"), [(4, False), (30, True)])
def test_a_rope_tears_once_under_too_great_a_load(dim, load, tears):
    world, points = dim.world(), line(dim, (0, 0), (0, -1), 20)
    rope = world.add_rope(points, mass=0.1, pinned=[0], stretch_stiffness=2000, tear_strain=0.05)
    weight = dim.add(world, dim.ball(0.05), 0, -1, mass=load)
    rope.pin(-1, weight)
    world.advance(2)
    assert len(rope.torn) == tears
    assert (weight.position.y < -10) == tears


def test_a_sleeping_body_wakes_when_its_floor_goes(dim):
    world = dim.world()
    floor = dim.floor(world)
    jelly = world.add_soft_body(dim.cube(0.5), position=dim.vec(0, 0.26))
    world.advance(3)
    assert jelly.is_sleeping
    world.remove(floor)
    world.advance(0.5)
    assert jelly.velocity.y == approx(-G / 2, rel=1e-3)


def crowd(dim, threads):
    """Made without NumPy's sines, whose last bits differ between machines."""
    world = dim.world(threads=threads, wind=dim.vec(2, 0))
    dim.fix(world, dim.box(20, 1), 0, -1)
    trampoline(dim, world, 36)
    world.add_rope(line(dim, (-0.5, 0.1), (0.5, 0.2), 12), self_collision=True)
    dim.add(world, dim.cube(0.2), 0.1, 0.4, mass=3)
    for i in range(4):
        world.add_soft_body(
            dim.convex(["box", "ball"][i % 2], 0.3), position=dim.vec(2 * (i // 2), 0.7 + 0.4 * i)
        )
    return world


PINNED = {2: "e4c6e8f310e08e23", 3: "ccc9cd19947d56a8"}


@pytest.mark.parametrize(("simd", "threads"), [("sse2", 1), ("avx2", 3), ("avx512", 2)])
def test_the_soft_result_is_the_pinned_one(dim, threads, simd, monkeypatch):
    monkeypatch.setenv("TUMBLE_SIMD", simd)
    world = crowd(dim, threads)
    world.advance(0.8)
    digest = hashlib.sha256(b"".join((b.positions + 0.0).tobytes() for b in world.soft_bodies))
    assert digest.hexdigest()[:16] == PINNED[dim.n]


@pytest.mark.parametrize("resolution", range(5, 11))
def test_a_filled_ball_has_its_outside_on_the_ball(dim, resolution):
    ball = dim.world().add_soft_body(dim.ball(0.4), resolution=resolution)
    assert np.linalg.norm(ball.positions[np.unique(ball.surface)], axis=1) == approx(0.4, rel=0.02)
    assert ball.volume == approx(math.pi * 0.4**dim.n * (dim.n + 1) / 3, rel=0.1)


def test_a_filled_star_has_its_area():
    turns = np.arange(10) * math.pi / 5
    star = tumble.Polygon(np.c_[np.cos(turns), np.sin(turns)] * np.tile([[0.5], [0.25]], (5, 1)))
    assert tumble.World2D().add_soft_body(star, resolution=8).volume == approx(star.area, rel=0.01)


def test_a_flag_that_has_flapped_keeps_no_crease():
    world = tumble.World()
    vertices, triangles = tumble.cloth_grid((0, 0, 0), (2.1, 0, 0), (0, -1.4, 0), 20, 14)
    flag = world.add_cloth(vertices, triangles, mass=0.4, pinned=vertices[:, 0] == 0)
    for _ in range(150):
        world.wind = 6.5, 0, 2 * math.sin(13 * world.time)
        world.step()
    world.wind, world.gravity, flag.drag = (0, 0, 0), (G, 0, 0), 2
    world.advance(8)
    assert flag.positions == approx(vertices, abs=0.03)


def test_a_brick_lands_on_the_cloth_of_a_loose_table_and_stays(dim):
    world = dim.world()
    dim.floor(world)
    dim.add(world, dim.box(1.2, 0.8), 0, 0.4, mass=20)
    cloth = trampoline(dim, world, 20, mass=0.3, thickness=0.02)
    cloth.unpin()
    cloth.positions = cloth.positions + dim.vec(0, 0.82)
    brick = dim.add(world, dim.cube(0.25), 0.3, 1.1, mass=20)
    world.advance(2)
    assert brick.position == approx(dim.vec(0.3, 0.8 + 0.02 + 0.125), abs=0.004)


def test_solids_that_are_placed_in_each_other_come_apart_gently(dim):
    world = dim.world(0)
    a, b = (world.add_soft_body(dim.cube(0.5), position=dim.vec(x, x / 6)) for x in (0, 0.3))
    world.advance(2)
    assert b.positions[:, 0].min() > a.positions[:, 0].max() - 0.001
    assert max(a.velocity.magnitude, b.velocity.magnitude) < 0.1


def test_a_load_beyond_its_modulus_does_not_flatten_a_solid(dim):
    world = dim.world()
    dim.floor(world)
    jelly = world.add_soft_body(dim.cube(0.5), position=dim.vec(0, 0.26), stretch_stiffness=400)
    upright = tumble.Constraints.FREEZE_ROTATION
    dim.add(world, dim.box(2, 0.2), 0, 0.62, mass=0.5 ** (dim.n - 1) * 60, constraints=upright)
    world.advance(2)
    assert jelly.volume > 0.2 * 0.5**dim.n


def test_any_hull_can_be_filled():
    random = np.random.default_rng(0)
    for _ in range(5):
        hull = tumble.ConvexHull(random.normal(size=(12, 3)))
        assert tumble.World().add_soft_body(hull).volume == approx(hull.volume, rel=0.25)


@pytest.mark.parametrize("form", ["loop", "solid"])
def test_what_spins_freely_keeps_its_angular_momentum(dim, form):
    world = dim.world(0, air_density=0)
    if form == "loop":
        turns = np.linspace(0, math.tau, 24, endpoint=False)
        points = [dim.vec(math.cos(a) / 2, math.sin(a) / 2) for a in turns]
        body = world.add_rope(points, loop=True, mass=0.3, stretch_stiffness=200)
    else:
        body = world.add_soft_body(dim.box(0.5, 0.3))
    body.velocities = [dim.vec(-10 * p[1], 10 * p[0]) for p in body.positions]

    def momentum():
        p, v = body.positions, body.velocities
        return body.masses @ (p[:, 0] * v[:, 1] - p[:, 1] * v[:, 0])

    before = momentum()
    world.advance(4)
    assert momentum() == approx(before, rel=0.003)


@pytest.mark.parametrize("density", [50, 250, 800, 1500])
def test_a_solid_floats_as_archimedes_says_and_drifts_with_the_stream(dim, density):
    world, water = dim.world(), tumble.BuoyancyEffector(flow=dim.vec(1, 0))
    dim.fix(world, dim.box(60, 60), 0, -30, is_trigger=True, effector=water)
    raft = world.add_soft_body(
        dim.box(1, 0.4), density=density, resolution=3, stretch_stiffness=1e6
    )
    world.advance(8)
    assert raft.velocity.x == approx(1, rel=0.01)
    if density < 1000:
        assert raft.center_of_mass.y == approx(0.2 - 0.4 * density / 1000, abs=0.002)
    else:
        assert raft.velocity.y == approx(-G / 3 / water.drag, rel=0.01)


def test_a_zone_that_appears_wakes_and_pushes_a_body(dim):
    world = dim.world(0)
    jelly = world.add_soft_body(dim.cube(0.5), mass=2)
    world.advance(1)
    assert jelly.is_sleeping
    dim.fix(world, dim.cube(20), is_trigger=True, effector=tumble.AreaEffector(dim.vec(6, 0)))
    world.advance(1)
    assert jelly.velocity.x == approx(3, rel=0.01)


@pytest.mark.parametrize("form", ["rope", "pinned rope", "solid"])
def test_ground_that_is_raised_through_a_body_lifts_it(dim, form):
    world = dim.world()
    if dim.n == 3:
        land = world.add_collider(tumble.HeightField(np.zeros((33, 33)), spacing=0.25))
    else:
        land = dim.fix(world, tumble.Tilemap([[1] * 9, [0] * 9, [0] * 9]), -4.5, -1)
    if form == "solid":
        body = world.add_soft_body(dim.cube(0.5), position=dim.vec(0, 0.26))
    else:
        body = world.add_rope(line(dim, (-0.4, 0.02), (0.4, 0.02), 9))
    if form == "pinned rope":
        body.pin(0, at=dim.vec(-0.4, 0.5))
    world.advance(2)
    assert world.raycast(dim.vec(-0.1, 5), dim.vec(0, -1)).point.y < 0.6
    top = 0.3 if dim.n == 3 else 1
    if form == "pinned rope" and dim.n == 2:
        body.unpin()  # The tile would bury its pin.
    if dim.n == 3:
        land.set_heights(4, 4, np.full((25, 25), top))
    else:
        land.set_tile(4, 1, 1)
    hit = world.raycast(dim.vec(-0.1, 5), dim.vec(0, -1))
    assert hit.soft_body is body or form == "pinned rope"
    world.advance(2)
    assert body.positions[:, 1].min() == approx(top + body.thickness / 2, abs=0.003)
