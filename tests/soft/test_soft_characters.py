import numpy as np
import pytest
from dimensions import DT, G, run
from soft_scenes import jelly, sheet, taut_sheet

import tumble
from tumble import CollisionFlags

STANDING = 0.905  # Its centre over a rigid floor: half its height, and its skin.


def hero(dim, world, x=0, y=STANDING, speed=0, **settings):
    kind = tumble.CharacterController if dim.n == 3 else tumble.CharacterController2D
    character = kind(world, dim.vec(x, y), 0.3, 1.8, **settings)
    character.desired_velocity = None if speed is None else dim.vec(speed, 0)
    return character


def trampoline(dim, world):
    return taut_sheet(dim, world, (-1.5, 0), (1.5, 0), 7, 3, mass=3, stretch_stiffness=2e4, drag=30)


def hanging(dim, world, x):
    curtain = sheet(dim, world, (x, 2.5), (x, 0.1))
    curtain.pin(curtain.positions[:, 1] > 2.49)
    return curtain


def mean_force(world, soft_body, character, steps=60):
    """On the character."""
    impulses = []
    handler = character.body.on_collision_stay(
        lambda hit: hit.soft_body is soft_body and impulses.append(tuple(hit.impulse))
    )
    run(world, steps)
    character.body.off(handler)
    return np.sum(impulses, axis=0) / (steps * DT)


@pytest.mark.parametrize("way", ["desired_velocity", "simple_move", "move"])
def test_a_trampoline_bears_its_weight_as_it_does_a_rigid_capsule(dim, way):
    other = dim.world()
    trampoline(dim, other)
    frozen = tumble.Constraints.FREEZE_ROTATION
    dummy = dim.add(other, dim.capsule(0.3, 1.8), y=1.2, mass=70, constraints=frozen)
    run(other, 300)

    world = dim.world(allow_sleep=False)
    mat, character = trampoline(dim, world), hero(dim, world, y=1.2, speed=None)
    if way == "desired_velocity":
        character.desired_velocity = dim.vec(0, 0)
    fall = 0
    for _ in range(300):
        if way == "simple_move":
            character.simple_move(dim.vec(0, 0))
        elif way == "move":
            fall = 1 if character.is_grounded else fall + G * DT
            character.move(dim.vec(0, -fall * DT))
        world.step()
    assert dummy.position.y < STANDING - 0.2
    assert character.position.y == pytest.approx(dummy.position.y, abs=0.02)
    assert character.is_grounded and character.collision_flags == CollisionFlags.BELOW
    assert character.ground.soft_body is mat and character.slope_angle < 10
    assert [hit.collider for hit in character.hits] == [mat]
    assert mean_force(world, mat, character)[1] == pytest.approx(70 * G, rel=0.02)


def test_a_fall_onto_a_trampoline_bounces_and_gains_no_height(dim):
    world = dim.world(air_density=0)
    trampoline(dim, world).drag = 0
    character, heights = hero(dim, world, y=3), []
    for _ in range(120):
        world.step()
        heights.append(character.position.y)
    assert STANDING + 0.5 < max(heights[np.argmin(heights[:70]) :]) < 3


@pytest.mark.parametrize("ending", ["remove", "disable", "ignore", "jump", "knock"])
def test_it_sleeps_on_jelly_until_something_changes(dim, ending):
    world = dim.world()
    dim.floor(world)
    block = jelly(dim, world, y=0.51, density=200, stretch_stiffness=1e5, damping=0.05)
    character = hero(dim, world, y=2)
    run(world, 240)
    assert block.is_sleeping and character.ground.soft_body is block
    start = character.position.y
    assert STANDING + 0.9 < start < STANDING + 1 + block.thickness
    if ending in ("jump", "knock"):
        if ending == "jump":
            character.jump(4)
        else:
            character.knock_velocity = dim.vec(0, 4)
        run(world, 24)
        assert not character.is_grounded
        assert character.position.y - start == pytest.approx(4**2 / (2 * G), rel=0.1)
        run(world, 180)
        assert character.ground.soft_body is block and not any(character.knock_velocity)
        return
    if ending == "remove":
        world.remove(block)
    elif ending == "disable":
        block.enabled = False
    else:
        world.ignore_collision(character, block)
    run(world, 60)
    assert character.is_grounded and character.position.y == pytest.approx(STANDING, abs=1e-3)


def test_it_crosses_a_rope_bridge_without_leaving_the_ground(dim):
    world = dim.world()
    for x in (-5, 5):
        dim.fix(world, dim.box(4, 1), x, -0.5)
    bridge = sheet(dim, world, (-3, 0), (3, 0), 13, 1.5, mass=20, stretch_stiffness=1e5)
    bridge.pin(abs(bridge.positions[:, 0]) > 2.99)
    character, lowest = hero(dim, world, -4, speed=2), np.inf
    for _ in range(240):
        world.step()
        assert character.is_grounded
        lowest = min(lowest, character.position.y)
    assert lowest < STANDING - 0.3
    assert tuple(character.position)[:2] == pytest.approx((4, STANDING), abs=0.3)


def test_it_steps_onto_a_low_mat_and_does_not_drag_it(dim):
    world = dim.world()
    dim.floor(world)
    mat = world.add_soft_body(
        dim.box(2, 0.15), position=dim.vec(2, 0.08), density=200, stretch_stiffness=1e5
    )
    character = hero(dim, world, speed=1.5)
    run(world, 90)
    assert character.ground.soft_body is mat
    assert character.position.y == pytest.approx(STANDING + 0.15, abs=0.03)
    assert mat.center_of_mass.x == pytest.approx(2, abs=0.03)


@pytest.mark.parametrize("push_force", [100, 300])
@pytest.mark.parametrize("obstacle", ["net", "jelly", "leash"])
def test_what_stops_it_takes_its_push_force(dim, obstacle, push_force):
    world = dim.world()
    dim.floor(world)
    character = hero(dim, world, speed=2, push_force=push_force)
    if obstacle == "net":
        soft = taut_sheet(dim, world, (1, 0), (1, 2.4), 7, mass=3, stretch_stiffness=2e4)
    elif obstacle == "jelly":
        soft = jelly(dim, world, 1.75, 0.77, 1.5, mass=500)
    else:
        soft = world.add_rope(np.linspace(dim.vec(-2, 1), dim.vec(-0.3, 1), 5), pinned=0)
        soft.stretch_stiffness = 1e4
        soft.pin(-1, character)
    run(world, 240)
    assert character.position.x < 1.1 and abs(character.velocity.x) < 0.05
    assert character.is_grounded and character.position.y == pytest.approx(STANDING, abs=1e-3)
    if obstacle == "leash":  # Hooke's law.
        assert character.position.x == pytest.approx(1.7 * push_force / 1e4, rel=0.2)
    else:
        assert CollisionFlags.SIDES in character.collision_flags
        assert soft in [hit.soft_body for hit in character.hits]
        assert mean_force(world, soft, character)[0] == pytest.approx(-push_force, rel=0.1)
    stopped = character.position.x
    character.desired_velocity = dim.vec(0, 0)
    run(world, 30)
    assert character.position.x == pytest.approx(stopped, abs=0.01)
    character.desired_velocity = dim.vec(-1, 0)
    run(world, 30)
    assert character.position.x == pytest.approx(stopped - 0.5, abs=0.02)


@pytest.mark.parametrize("frames_a_second", [30, 144])
def test_moves_out_of_time_with_the_steps_do_not_ram_a_net_in_each_frame(dim, frames_a_second):
    world = dim.world()
    dim.floor(world)
    net = taut_sheet(dim, world, (1, 0), (1, 2.4), 7, mass=3, stretch_stiffness=2e4)
    character, frame = hero(dim, world, speed=None), 1 / frames_a_second
    impulses = []
    character.body.on_collision_stay(lambda hit: impulses.append((hit.time, hit.impulse.x)))
    for _ in range(3 * frames_a_second):
        character.move(dim.vec(3 * frame, -frame))
        world.advance(frame)
    assert net.is_touching(character)
    force = -sum(impulse for time, impulse in impulses if time > 2)  # Over the last second.
    ramming = character.mass * 3 * 30  # Its momentum, 30 times a second.
    assert 0.9 * character.push_force < force < ramming / 2


def test_it_brushes_through_a_curtain_in_a_cape(dim):
    world = dim.world()
    dim.floor(world)
    character, curtain = hero(dim, world, speed=2), hanging(dim, world, 1)
    cape = sheet(dim, world, (-0.33, 1.5), (-0.4, 0.5), 5, 0.5)
    cape.pin(cape.positions[:, 1] > 1.49, character)
    swing = 0
    for _ in range(120):
        world.step()
        assert character.collision_flags == CollisionFlags.BELOW
        swing = max(swing, curtain.center_of_mass.x - 1)
    assert swing > 0.3 and character.position.x == pytest.approx(4, abs=0.05)
    assert cape.positions[0, 0] == pytest.approx(character.position.x - 0.33, abs=0.01)


def test_what_it_only_passes_leaves_its_walk_exactly_alone(dim):
    places = []
    for has_banner in (False, True):
        world = dim.world()
        dim.floor(world)
        character = hero(dim, world, speed=2.3)
        if has_banner:
            sheet(dim, world, (-1, 1.9), (3, 1.9), gravity_scale=0)
        run(world, 60)
        places.append(character.position)
    assert places[0] == places[1]


def test_it_shares_its_momentum_with_a_jelly_that_it_lands_on(dim):
    world = dim.world(gravity=0, air_density=0)
    block = jelly(dim, world, mass=70, stretch_stiffness=1e5)
    character = hero(dim, world, y=1.5, gravity=1e-6)
    character.rise_speed = -3
    run(world, 30)
    assert block.velocity.y < -1.4
    assert character.velocity.y + block.velocity.y == pytest.approx(-3, abs=0.01)


def test_a_restore_repeats_a_bounce(dim):
    world = dim.world()
    trampoline(dim, world)
    character = hero(dim, world, y=1.2, speed=0.5)
    run(world, 25)
    assert character.is_grounded
    snapshot = world.snapshot()
    run(world, 30)
    expected = world.state_hash()
    world.restore(snapshot)
    run(world, 30)
    assert world.state_hash() == expected
