"""Nodes and bodies stay together, whichever of them is moved, removed or restored."""

import gc
import math
import sys

import numpy as np
import pytest
from frameworks_3d import IS_URSINA, at, height, vertices
from panda3d.core import NodePath
from pytest import approx

import tumble
from tumble import Box, Quaternion, Sphere, Vector3

G, STEP = 9.81, 0.02
FLOATING = {"use_gravity": False, "angular_drag": 0}
# The position, angles and scale of a parent, and the scale of its child.
NESTINGS = {
    "no parent": (None, (1, 2, 3)),
    "mirrored": (None, (-1, 2, 3)),
    "in a group": (((0, 0, 0), (0, 0, 0), 1), (1, 2, 3)),
    "in a turned parent": (((1, 2, 3), (30, 40, 50), 2), (1, 2, 3)),
    "in a stretched parent": (((1, 2, 3), (30, 40, 50), (3, 1, 0.5)), (1, 2, 3)),
    "in a mirrored parent": (((1, 2, 3), (30, 40, 50), (2, -2, 2)), (1, 2, 3)),
    "mirrored twice": (((1, 2, 3), (30, 40, 50), (2, 1, -1)), (-1, 2, 3)),
}


def in_body(body, points):
    back = body.render_rotation.inverse
    return np.array([tuple(back * (Vector3(*point) - body.render_position)) for point in points])


def set_pos(node, position):
    NodePath.set_pos(node, *position)


@pytest.mark.parametrize("nesting", NESTINGS)
def test_a_model_stays_rigid_on_its_tumbling_body(either, nesting):
    above, scale = NESTINGS[nesting]
    parent = above and either.node(None, *above)
    node = either.node("cube", (1, -1, 2), (10, 20, 70), scale, parent)
    drawn = vertices(node, either.root)
    body = either.body(node, velocity=(1, 2, 3), angular_velocity=(2, -3, 1))
    assert vertices(node, either.root) == approx(drawn, abs=1e-4)
    # The collider is the model: every vertex is on it, and it is no larger.
    (collider,) = body.colliders
    assert max(math.dist(collider.closest_point(point), point) for point in drawn) < 1e-4
    assert tuple(collider.bounds.size) == approx(np.ptp(drawn, axis=0), abs=1e-4)

    at_first, rotation = in_body(body, drawn), body.rotation
    either.run(0.5, rate=70)
    assert body.rotation.angle(rotation) > 30
    assert in_body(body, vertices(node, either.root)) == approx(at_first, abs=1e-4)


@pytest.mark.parametrize("rate", [24, 50, 60, 144])
def test_motion_is_even_at_any_frame_rate(either, rate):
    node = either.node()
    either.body(node, velocity=(3, 0, 0), **FLOATING)
    either.run(0.25, rate)
    xs = []
    for _ in range(30):
        either.frame(1 / rate)
        xs.append(either.position(node).x)
    assert np.diff(xs) == approx(3 / rate, abs=1e-5)


def test_things_fall_down_and_rest_on_the_floor(either):
    either.floor()
    node = either.node(position=at(1, 2, 5))
    body = either.body(node)
    either.run(0.5)
    # What is drawn is one step late.
    assert height(either.position(node)) == approx(5 - G * (0.5 - STEP) ** 2 / 2, abs=1e-3)
    either.run(2)
    assert body.is_sleeping and tuple(either.position(node)) == approx(at(1, 2, 0.5), abs=2e-3)


def lines_of_python_in_a_frame(game):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += event == "line"
        return trace

    gc.collect()  # So that no finaliser of something else is counted.
    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        game.adapter.advance(STEP)
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("velocity", [(0, 0, 0), (0, 1, 1)], ids=["asleep", "moving"])
@pytest.mark.parametrize("is_grouped", [False, True])
def test_a_frame_runs_no_python_for_each_node(game, velocity, is_grouped):
    parent = game.node(None) if is_grouped else None
    counts = []
    for batch in range(2):
        for i in range(30):
            node = game.node(None, (3 * (30 * batch + i), 0, 0), parent=parent)
            game.body(node, Sphere(1), velocity=velocity, **FLOATING)
            game.collider(game.node(None, (3 * i, -9, -9), parent=parent), Sphere(1))
        game.run(1)
        counts.append(lines_of_python_in_a_frame(game))
    assert counts[0] == counts[1]


def test_the_node_of_a_sleeping_body_is_not_written(game):
    node, other = game.node(), game.node(position=(5, 0, 0))
    body = game.body(node, **FLOATING)
    game.body(other, velocity=(1, 0, 0), **FLOATING)
    game.run(1)
    assert body.is_sleeping
    # A write of the position would also end a fluid move.
    mark = NodePath.get_transform(other)
    NodePath.set_prev_transform(node, mark)
    game.body(game.node(position=(-5, 0, 0)))
    game.adapter.advance(0.1)
    assert NodePath.get_prev_transform(node) == mark


def test_moving_a_node_teleports_its_body(either):
    node = either.node()
    body = either.body(node, velocity=(1, 0, 0), **FLOATING)
    either.run(0.11, rate=100)
    NodePath.set_pos_hpr(node, (7, 8, 9), (90, 0, 0))
    either.frame(0)
    assert tuple(body.position) == approx((7, 8, 9)) and body.velocity == (1, 0, 0)
    # A heading of 90° is a left turn.
    assert tuple(body.rotation * at(0, 1, 0)) == approx(at(-1, 0, 0), abs=1e-6)
    assert tuple(either.position(node)) == approx((7, 8, 9))


def test_turning_a_node_in_each_frame_does_not_slow_its_fall(game):
    node = game.node()
    body = game.body(node)
    for frame in range(60):
        NodePath.set_h(node, frame)
        game.frame(1 / 60)
    assert height(body.position) == approx(-G / 2, abs=1e-3)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_new_scale_is_kept(game, is_nested):
    parent = game.node(None, (1, 1, 1), (20, 0, 0), 2) if is_nested else None
    node = game.node(parent=parent)
    game.body(node, angular_velocity=(1, 2, 3))
    game.run(0.1)
    NodePath.set_scale(node, 3)
    game.run(0.1)
    assert tuple(NodePath.get_scale(node)) == approx((3, 3, 3), rel=1e-4)


@pytest.mark.parametrize("rate", [24, 60, 144])
@pytest.mark.parametrize("mover", ["itself", "its parent"])
def test_a_kinematic_body_goes_with_its_node_and_carries_a_load(either, rate, mover):
    parent = either.node(None)
    platform = either.node(scale=at(6, 6, 1), parent=parent)
    body = either.body(platform, is_kinematic=True)
    load = either.body(either.node(position=at(0, 0, 1)))
    xs = []
    either.adapter.on_step(lambda: xs.append(body.position.x))
    for frame in range(1, rate + 1):
        set_pos(platform if mover == "itself" else parent, (0.5 * frame / rate, 0, 0))
        either.frame(1 / rate)
        assert either.position(platform).x == approx(0.5 * frame / rate)
    assert np.diff(xs) == approx(0.5 * STEP, abs=1e-6)
    assert load.velocity.x == approx(0.5, abs=1e-3)
    for _ in range(rate // 4):  # It stops without a step back.
        either.frame(1 / rate)
        assert either.position(platform).x == approx(0.5)
    assert body.position.x == approx(0.5)


def test_a_kinematic_body_that_is_left_alone_leads_its_node(either):
    node = either.node()
    body = either.body(node, is_kinematic=True)
    set_pos(node, (1, 0, 0))
    either.run(0.2)
    body.velocity = (2, 0, 0)
    either.run(1)
    assert either.position(node).x == approx(1 + 2 * (1 - STEP), abs=1e-4)


def test_a_body_that_was_held_falls_from_where_its_node_was_put(game):
    node = game.node()
    body = game.body(node)
    body.is_kinematic = True
    set_pos(node, at(3, 0, 4))
    game.run(0.1)
    body.is_kinematic = False
    game.run(0.5)
    assert tuple(body.position) == approx(at(3, 0, 4 - G / 8), abs=1e-3)
    assert tuple(game.position(node)) == approx(body.render_position, abs=1e-5)


def test_static_colliders_go_with_a_parent_and_dynamic_bodies_stay(either):
    parent = either.node(None)
    wall, ball = (either.node(position=at(x, 0, 0), parent=parent) for x in (2, 5))
    collider, body = either.collider(wall), either.body(ball, **FLOATING)
    either.run(1)
    NodePath.set_h(parent, 90)
    either.frame()
    assert tuple(collider.bounds.center) == approx(at(0, 2, 0), abs=1e-5)
    assert body.is_sleeping and tuple(either.position(ball)) == approx(at(5, 0, 0), abs=1e-5)


def test_a_body_below_another_goes_its_own_way(game):
    outer = game.node()
    inner = game.node(position=(3, 0, 0), parent=outer)
    game.body(inner, **FLOATING)
    body = game.body(outer, velocity=(-1, 0, 0), angular_velocity=(1, 2, 3), **FLOATING)
    assert body.shape.size == (1, 1, 1)  # The child has a body already, so it is no part.
    drawn = vertices(inner, game.root)
    for _ in range(40):
        game.frame()
        assert vertices(inner, game.root) == approx(drawn, abs=1e-4)


@pytest.mark.parametrize("is_nested", [False, True])
def test_reparenting_in_place_does_not_disturb_a_body(game, is_nested):
    node = game.node(parent=game.node(None) if is_nested else None)
    body = game.body(node, velocity=(1, 0, 0), **FLOATING)
    game.run(0.5)
    NodePath.wrt_reparent_to(node, game.node(None, (4, 4, 4), (10, 20, 30), 2))
    game.run(0.5)
    assert tuple(body.position) == approx((1, 0, 0))
    assert tuple(game.position(node)) == approx(body.render_position, abs=1e-5)


def test_a_child_adds_a_part_to_the_body_above_it(either):
    handle = either.node(position=(5, 0, 0), hpr=(90, 0, 0), scale=2)
    body = either.body(handle, **FLOATING)
    head = either.node("sphere", at(0, 1, 0), parent=handle)
    part = either.collider(head)
    assert part.rigidbody is body and either.node_of(part) is head
    assert tuple(part.bounds.center) == approx((3, 0, 0), abs=0.01)
    set_pos(head, at(0, 2, 0))
    either.frame()
    assert tuple(part.bounds.center) == approx((1, 0, 0), abs=0.01)
    either.destroy(head)
    either.frame()
    assert len(body.colliders) == 1


@pytest.mark.parametrize("target", ["itself", "its parent"])
def test_what_was_made_from_a_node_goes_with_it(either, target):
    parents = [either.node(None) for _ in range(3)]
    nodes = [either.node(position=(3 * i, 0, 0), parent=p) for i, p in enumerate(parents)]
    either.body(nodes[0])
    either.collider(nodes[1])
    followed = either.world.add_rigidbody(Sphere(1), position=(0, 0, 9))
    either.adapter.follow(nodes[2], followed)
    either.frame()
    for node in nodes if target == "itself" else parents:
        either.destroy(node)
    assert either.adapter.raycast((-5, 0, 0), (1, 0, 0)) is None
    either.frame()
    assert either.world.rigidbodies == (followed,) and len(either.world.colliders) == 1


def test_a_node_that_is_moved_to_another_graph_loses_its_body(game):
    node, elsewhere = game.node(), NodePath("elsewhere").attach_new_node("below")
    body = game.body(node)
    NodePath.reparent_to(
        node, elsewhere if IS_URSINA else elsewhere.get_top()
    )  # As deep as it was.
    game.frame()
    assert body.is_removed


@pytest.mark.parametrize("event", ["on_collision_stay", "on_pre_solve"])
def test_a_node_can_be_destroyed_in_a_callback(either, event):
    either.floor()
    node = either.node(position=at(0, 0, 0.6))
    body, calls = either.body(node), []
    getattr(body, event)(lambda collision: calls.append(either.destroy(node)))
    either.run(1, rate=5 if event == "on_collision_stay" else 50)
    assert len(calls) == 1 and body.is_removed


@pytest.mark.parametrize("form", ["snapshot", "bytes"])
def test_a_removed_body_hides_its_node_until_a_restore(game, form):
    node, other = game.node(position=at(0, 0, 5)), game.node(position=at(3, 0, 5))
    game.body(node)
    game.body(other)
    saved = game.world.snapshot()
    saved = saved if form == "snapshot" else saved.to_bytes()
    game.run(0.5)
    game.world.remove(game.adapter.rigidbody_of(node))
    late = game.node()
    game.body(late)
    game.run(0.1)
    assert NodePath.is_stashed(node) and game.adapter.rigidbody_of(node) is None
    assert tuple(game.position(other)) == approx(game.world.rigidbodies[0].render_position)

    game.world.restore(saved)
    game.frame(0)
    assert not NodePath.is_stashed(node) and NodePath.is_stashed(late)
    assert game.position(node) == at(0, 0, 5) and game.position(other) == at(3, 0, 5)
    game.run(0.5)
    assert height(game.position(node)) == approx(5 - G * (0.5 - STEP) ** 2 / 2, abs=1e-3)


def test_a_restore_puts_back_static_nodes_parts_and_disabled_nodes(either):
    wall, coin, crate, door = (either.node(position=(3 * i, 0, 0), hpr=(9, 0, 0)) for i in range(4))
    handle = either.node(position=(0, 0, 1), parent=crate)
    either.body(crate, **FLOATING)
    colliders = [either.collider(node) for node in (wall, coin, door, handle)]
    drawn = [vertices(node, either.root) for node in (wall, crate)]
    saved = either.world.snapshot()

    for node in (wall, handle, crate):
        NodePath.set_pos_hpr(node, (1, 5, 5), (10, 20, 30))
    either.set_enabled(coin, False)
    owner = colliders[2].game_object
    owner.scene.destroy(owner) if owner else either.world.remove(colliders[2])
    late = either.node(position=(0, 9, 0))
    either.collider(late)
    either.frame()
    assert NodePath.is_stashed(door) and not NodePath.is_stashed(late)

    either.world.restore(saved)
    either.run(0.1)
    for node, expected in zip((wall, crate), drawn, strict=True):
        assert vertices(node, either.root) == approx(expected, abs=1e-4)
    assert [NodePath.is_stashed(node) for node in (coin, door, late)] == [False, False, True]
    for node in (wall, coin, door):
        start = either.position(node) - (0, 0, 5)
        assert either.adapter.raycast(start, (0, 0, 1))[0] is node


def test_a_restore_brings_back_no_body_without_its_node(either):
    nodes = either.node(), either.node(position=(3, 0, 0))
    either.body(nodes[0])
    either.collider(nodes[1])
    saved = either.world.snapshot()
    for node in nodes:
        either.destroy(node)
    either.frame()
    either.world.restore(saved)
    either.frame()
    assert either.world.colliders == ()


def test_a_disabled_node_is_out_of_the_physics(either):
    group = either.node(None)
    door, ball = either.node(parent=group), either.node(position=at(0, 0, 5))
    either.collider(door)
    body = either.body(ball)
    for is_enabled in (False, True):
        either.set_enabled(group, is_enabled)
        either.set_enabled(ball, is_enabled)
        either.run(0.5)
        assert bool(either.world.raycast((-5, 0, 0), (1, 0, 0))) == is_enabled
        assert height(body.position) == approx(5 - is_enabled * G / 8, abs=1e-3)
        assert NodePath.is_stashed(door) == NodePath.is_stashed(ball) == (not is_enabled)


def test_following_with_an_offset_or_without_turning(game):
    body = game.world.add_rigidbody(Sphere(1), position=(1, 2, 3), **FLOATING)
    flag = game.adapter.follow(game.node(), body, offset=(2, 0, 0))
    label = game.adapter.follow(game.node(hpr=(10, 0, 0)), body, offset=(2, 0, 0), rotate=False)
    assert game.position(flag) == game.position(label) == (3, 2, 3)
    body.rotation = Quaternion.angle_axis(90, (0, 0, 1))
    game.frame()
    assert tuple(game.position(flag)) == approx((1, 4, 3)) and game.position(label) == (3, 2, 3)
    assert NodePath.get_h(label) == approx(10)

    game.adapter.unfollow(flag)
    body.position = (0, 0, 0)
    game.frame()
    assert tuple(game.position(flag)) == approx((1, 4, 3)) and game.position(label) == (2, 0, 0)


def axis_of(game, node, way):
    return tuple(game.root.get_relative_vector(node, tuple(way)))


def test_the_models_of_a_car_and_a_character_stand_up_and_face_forward(game):
    game.floor()
    car = tumble.Vehicle.car(game.world, at(0, 0, 0))
    hero = tumble.CharacterController(game.world, at(9, 0, 1.01))
    targets = car, car.wheels[0], hero
    chassis, wheel, figure = (game.adapter.follow(game.node(), target) for target in targets)
    car.throttle = 1
    game.run(1)
    assert axis_of(game, chassis, at(0, 1, 0)) == approx(car.body.velocity.normalized, abs=0.05)
    assert axis_of(game, chassis, at(0, 0, 1)) == approx(at(0, 0, 1), abs=0.05)
    assert axis_of(game, wheel, (1, 0, 0)) == approx(axis_of(game, chassis, (1, 0, 0)), abs=0.01)
    assert height(game.position(wheel)) == approx(car.wheels[0].radius, abs=0.01)
    assert axis_of(game, figure, at(0, 1, 1)) == approx(at(0, 1, 1), abs=1e-6)

    car.steer, right = 1, Vector3(*axis_of(game, chassis, (1, 0, 0)))
    game.run(0.5)
    assert (car.body.velocity.dot(right) > 0) != IS_URSINA  # As the manual says.
    game.world.remove(car)
    game.frame()
    assert NodePath.is_stashed(chassis) and NodePath.is_stashed(wheel)


def test_a_scene_runs_its_scripts_and_nodes_follow_its_objects(game):
    class Slide(tumble.Behaviour):
        def update(self):
            self.transform.translate((self.time.delta_time, 0, 0))

    scene = game.use_scene()
    thing = scene.create("thing")
    thing.add_behaviour(Slide)
    thing.add_rigidbody(is_kinematic=True)
    part = scene.create("part", parent=thing)
    collider = part.add_collider(Sphere(0.1))
    node, crate = game.adapter.follow(game.node(), thing), game.node(position=(0, 9, 9))
    owner = game.body(crate, name="crate", tag="loot").game_object
    assert scene.find("crate") is scene.find_with_tag("loot") is owner
    game.run(1, rate=30)
    assert game.position(node).x == approx(1) and game.node_of(collider) is node

    saved = scene.snapshot()
    thing.active = owner.active = False
    game.frame()
    assert NodePath.is_stashed(node) and NodePath.is_stashed(crate)
    thing.active = owner.active = True
    game.frame()
    assert not NodePath.is_stashed(node) and not NodePath.is_stashed(crate)
    scene.destroy(thing)
    scene.destroy(owner)
    game.frame()
    assert NodePath.is_stashed(node) and NodePath.is_stashed(crate)
    scene.restore(saved)
    game.frame(0)
    assert not NodePath.is_stashed(node) and not NodePath.is_stashed(crate)
    assert game.position(node).x == approx(1)


@pytest.mark.parametrize("rate", [25, 200])
def test_a_force_in_each_step_does_not_depend_on_the_frame_rate(either, rate):
    body = either.body(either.node(), mass=2, **FLOATING)
    push = either.adapter.on_step(lambda: body.add_force((6, 0, 0)))
    either.run(1, rate)
    either.adapter.off(push)
    either.run(0.2, rate)
    assert body.velocity.x == approx(6 / 2, rel=1e-5)


def test_a_game_can_step_the_world_itself(game):
    game.use(None, auto_advance=False)
    node, platform = game.node(), game.node(position=(5, 0, 0))
    body = game.body(node, interpolation=tumble.Interpolation.NONE)
    kinematic = game.body(platform, is_kinematic=True)
    game.run(0.1)
    assert game.world.time == 0
    set_pos(platform, (6, 0, 0))
    game.world.step()
    game.adapter.update()
    assert height(body.position) < 0 and tuple(game.position(node)) == approx(body.position)
    assert kinematic.position.x == approx(6)


def test_a_stall_is_not_caught_up_and_a_closed_adapter_stops(game):
    game.frame(10)
    assert game.world.time == approx(1 / 3, abs=STEP)
    game.adapter.close()
    game.run(1)
    assert game.world.time == approx(1 / 3, abs=STEP)


def test_bad_input_is_named_and_leaves_nothing_behind(either):
    adapter, node = either.adapter, either.node()
    gone, outside = either.node(), either.node()
    either.destroy(gone)
    NodePath.detach_node(outside)
    foreign = tumble.World().add_rigidbody()
    for error, text, call in [
        (TypeError, "must be of the type", lambda: either.body("cube")),
        (tumble.RemovedError, "has been removed", lambda: either.body(gone)),
        (ValueError, "must be below", lambda: either.collider(outside)),
        (ValueError, "'box', 'sphere'", lambda: either.body(node, "cube")),
        (TypeError, "a 3D shape", lambda: either.body(node, tumble.Circle(1))),
        (TypeError, "one shape", lambda: either.collider(node, [Sphere(1), Sphere(2)])),
        (ValueError, "no triangles", lambda: either.body(either.node(None))),
        (ValueError, "scale of 0", lambda: either.body(either.node(scale=(1, 0, 1)))),
        (TypeError, "position is that of", lambda: either.body(node, position=(1, 2, 3))),
        (ValueError, "mass", lambda: either.body(node, mass=-1)),
        (ValueError, "Plane", lambda: either.body(node, [Box((1, 1, 1)), tumble.Plane()])),
        (TypeError, "material", lambda: either.collider(node, material=3)),
        (TypeError, "target must be", lambda: adapter.follow(node, node)),
        (ValueError, "another world", lambda: adapter.follow(node, foreign)),
        (ValueError, "elapsed", lambda: adapter.advance(math.nan)),
        (TypeError, "3D World", lambda: either.module.Adapter(tumble.World2D())),
    ]:
        with pytest.raises(error, match=text):
            call()
        assert either.world.rigidbodies == either.world.colliders == ()
    either.body(node)
    with pytest.raises(ValueError, match="already goes with"):
        either.body(node)


def test_the_models_of_a_humanoids_bones_stand_as_a_cars_does(either):
    car = either.adapter.follow(either.node(), tumble.Vehicle.car(either.world, at(9, 0, 0)))
    doll = tumble.Ragdoll.humanoid(either.world, name="Old Tom")
    targets = [doll, *doll.bodies.values()]
    if (scene := either.adapter._scene) is not None:
        (owner := scene.create("Tom")).adopt_ragdoll(doll)
        targets.append(owner.transform.find("head"))
    for target in targets:
        node = either.adapter.follow(either.node(), target)
        assert axis_of(either, node, at(0, 0, 1)) == approx(at(0, 0, 1), abs=1e-6)
        ahead = axis_of(either, node, at(0, 1, 0))
        assert ahead == approx(axis_of(either, car, at(0, 1, 0)), abs=1e-6)
        assert ahead == approx(doll.bodies["head"].rotation * Vector3.forward, abs=1e-6)


def test_a_bone_of_ones_own_skeleton_keeps_its_frame(game):
    bones = [tumble.Bone("chest", None, at(0, 0, 1), at(0, 0, 2))]
    bones.append(tumble.Bone("head", "chest", at(0, 0, 2), at(0, 0, 3)))
    node = game.adapter.follow(game.node(), tumble.Ragdoll(game.world, bones).bodies["head"])
    assert axis_of(game, node, (1, 2, 3)) == approx((1, 2, 3), abs=1e-6)


def test_a_misspelt_keyword_is_blamed_on_the_call_that_got_it(either):
    adapter, node = either.adapter, either.node()
    for name, call in {
        "rigidbody_from_[a-z]+": lambda: either.body(node, mas=1),
        "collider_from_[a-z]+": lambda: either.collider(node, mas=1),
        "raycast": lambda: adapter.raycast((0, 0, 0), (1, 0, 0), mas=1),
        "pick": lambda: adapter.pick((0, 0), mas=1),
    }.items():
        with pytest.raises(TypeError, match=rf"^{name}\(\) got an unexpected keyword .* 'mas'"):
            call()
