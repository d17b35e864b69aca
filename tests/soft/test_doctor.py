"""What the doctor says of soft bodies, and of the rigid ones that they hold."""

import numpy as np
from dimensions import run

import tumble


def findings(subject):
    return [(finding.code, finding.subject) for finding in tumble.doctor(subject)]


def add_rope(dim, world, y=3, **settings):
    return world.add_rope(np.linspace(dim.vec(0, y), dim.vec(1, y), 11), name="Rope", **settings)


def test_the_defaults_are_sound(dim):
    world = dim.world()
    dim.floor(world)
    add_rope(dim, world, self_collision=True)
    grid = tumble.cloth_grid(dim.vec(2, 3), dim.vec(2, 0), dim.vec(0, -1.4, 1.4), 64, 64)
    world.add_cloth(*grid, self_collision=True)
    world.add_soft_body(dim.ball(0.3), position=dim.vec(-2, 1), self_collision=True)
    assert findings(world) == []


def test_a_steel_rope_of_a_kilogram_is_softened(dim):
    world = dim.world()
    rope = add_rope(dim, world, stretch_stiffness=1e9)  # Sound crosses an edge in 3 µs.
    (finding,) = tumble.doctor(world)
    assert finding.code == "too-stiff" and "softer" in finding.message
    rope.enabled = False
    assert findings(world) == []


def test_a_fine_stiff_sheet_is_slow(dim):
    world = dim.world()
    grid = tumble.cloth_grid(dim.vec(0, 0), dim.vec(2, 0), dim.vec(0, 2), 150, 150)
    world.add_cloth(*grid, stretch_stiffness=2000, bend_stiffness=0)
    (finding,) = tumble.doctor(world)
    assert finding.code == "too-stiff" and "slower than real time" in finding.message


def test_thickness_matters_only_with_self_collision(dim):
    world = dim.world()
    rope = add_rope(dim, world, thickness=0.1)
    assert findings(world) == []
    rope.self_collision = True
    assert findings(world) == [("too-thick", "Rope")]


def test_an_overstretched_rope_unless_it_is_torn_there(dim):
    world = dim.world()
    rope = add_rope(dim, world)
    rope.positions = np.vstack([rope.positions[:-1], dim.vec(1.4, 3)])
    (finding,) = tumble.doctor(world)
    assert "5.0 times its length between its vertices 9 and 10" in finding.message
    rope.tear([9])
    assert findings(world) == []


def test_what_has_missed_the_floor_falls_for_ever(dim):
    world = dim.world()
    rope = add_rope(dim, world, y=-2)
    assert findings(world) == []
    dim.floor(world, size=10)
    assert findings(world) == [("falls-for-ever", "Rope")]
    rope.pin(0)
    assert findings(world) == []


def test_nothing_falls_past_a_plane():
    world = tumble.World()
    world.add_collider(tumble.Plane(), position=(0, -5, 0))
    world.add_rope([(0, -2, 0), (1, -2, 0)])
    assert findings(world) == []


def test_a_layer_that_ignores_the_floor(dim):
    world = dim.world()
    dim.floor(world)
    rope = add_rope(dim, world, layer=2)
    world.ignore_layer_collision(0, 2)
    assert findings(world) == [("layers-never-collide", "Rope")]
    rope.include_layers = 1
    assert findings(world) == []


def test_a_body_that_a_soft_one_holds_need_not_meet_the_floor(dim):
    world = dim.world()
    dim.floor(world)
    world.ignore_layer_collision(0, 2)
    lamp = dim.add(world, dim.ball(0.1), 1, 3, layer=2, name="Lamp")
    rope = add_rope(dim, world, pinned=[0])
    assert findings(world) == [("layers-never-collide", "Lamp")]
    rope.pin(-1, lamp)
    run(world, 2)
    assert findings(world) == []
    rope.pin(-1)
    rope.layer = 3  # Now it is a net that the lamp could lie in.
    assert findings(world) == []


def test_a_soft_body_counts_as_something_to_collide_with(dim):
    class Listener(tumble.Behaviour):
        def on_collision_enter(self, collision):
            pass

    scene = tumble.Scene()
    floor = scene.create("Floor")
    floor.add_collider(dim.cube())
    floor.add_behaviour(Listener)
    assert findings(scene) == [("no-rigidbody", "Floor")]
    jelly = scene.create("Jelly", position=(0, 2, 0))
    jelly.add_soft_body(dim.cube(), resolution=2)
    jelly.add_behaviour(Listener)
    assert findings(scene) == []
