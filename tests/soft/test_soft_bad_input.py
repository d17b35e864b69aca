"""A refused call names its cause and changes nothing. `tests/hardening` fuzzes the rest."""

import copy
import pickle

import numpy as np
import pytest
from dimensions import run
from soft_scenes import jelly, sheet

import tumble
from tumble import ForceMode

NAN = float("nan")


def setting(name, value):
    return lambda body: setattr(body, name, value)


def row(body, x):
    return [x] * body.positions.shape[1]


REFUSED = [
    (setting("mass", 0), ValueError, "mass"),
    (setting("thickness", NAN), ValueError, "thickness"),
    (setting("stretch_stiffness", "stiff"), TypeError, "stretch_stiffness"),
    (setting("poisson_ratio", 0.3), TypeError, "for a solid"),
    (setting("pressure", 5), ValueError, "closed surface"),
    (setting("layer", "Nowhere"), ValueError, "Nowhere"),
    (setting("material", 3), TypeError, "material"),
    (setting("positions", []), ValueError, "positions must have shape"),
    (lambda body: setattr(body, "positions", row(body, 0)), ValueError, "positions must have"),
    (lambda body: setattr(body, "positions", body.positions * NAN), ValueError, "finite"),
    (lambda body: setattr(body, "velocities", row(body, 1e7)), ValueError, "velocities"),
    (lambda body: body.pin([0, 99]), IndexError, "vertices must be below"),
    (lambda body: body.pin([0.5]), TypeError, "whole numbers"),
    (lambda body: body.pin([[0], [1, 2]]), ValueError, "vertices must have rows"),
    (lambda body: body.pin([True]), ValueError, "mask"),
    (lambda body: body.pin(0, body), TypeError, "to must be a body"),
    (lambda body: body.pin(0, at=row(body, NAN)), ValueError, "at must be finite"),
    (lambda body: body.pin([0, 1], at=[row(body, 0)] * 3), ValueError, "at must have shape"),
    (lambda body: body.unpin(-99), IndexError, "vertices"),
    (lambda body: body.tear([0, 10**6]), IndexError, "elements"),
    (lambda body: body.add_force(row(body, np.inf)), ValueError, "force must be finite"),
    (lambda body: body.add_force(row(body, 1e9), ForceMode.IMPULSE), ValueError, "force"),
    (lambda body: body.add_force(row(body, 1), "impulse"), TypeError, "mode"),
    (lambda body: body.on_tear(3), TypeError, "callable"),
    (lambda body: body.off(print), ValueError, "not registered"),
    (lambda body: body.is_touching("floor"), TypeError, "other"),
    (lambda body: body._world.ignore_collision(body, body), ValueError, "the same"),
    (
        lambda body: body._world.raycast(row(body, 0), row(body, 1), soft_bodies="no"),
        TypeError,
        "soft",
    ),
]
EDITS = [
    setting("mass", 2),
    setting("material", None),
    lambda body: setattr(body, "positions", body.rest_positions),
    lambda body: body.pin(0),
    lambda body: body.unpin(),
    lambda body: body.tear(0),
    lambda body: body.add_force(row(body, 1)),
    lambda body: body.wake_up(),
    lambda body: body.on_tear(print),
    lambda body: body._world.remove(body),
    lambda body: body._world.ignore_collision(body._world.colliders[0], body),
]


@pytest.mark.parametrize(("call", "error", "words"), REFUSED)
def test_a_bad_value(dim, call, error, words):
    world = dim.world()
    body = sheet(dim, world, (0, 0), (1, 0), 3, pinned=1)
    before = world.state_hash()
    with pytest.raises(error, match=words):
        call(body)
    assert world.state_hash() == before


@pytest.mark.parametrize("edit", [*EDITS, setting("name", "Flag")])
def test_an_edit_after_removal(dim, edit):
    world = dim.world()
    dim.floor(world)
    body = sheet(dim, world, (0, 0), (1, 0), 3, name="Sheet")
    world.remove(body)
    with pytest.raises(tumble.RemovedError):
        edit(body)
    assert body.name == pickle.loads(pickle.dumps(body)).name == copy.deepcopy(body).name == "Sheet"


@pytest.mark.parametrize("edit", [*EDITS, lambda body: body._world.add_rope(body.positions[:2])])
def test_an_edit_in_a_pre_solve_handler(dim, edit):
    world = dim.world()
    floor, body = dim.floor(world), sheet(dim, world, (5, 1), (6, 1), 3)
    dim.add(world, dim.cube(), y=0.5)
    twin = world.copy()
    floor.on_pre_solve(lambda _: edit(body))
    with pytest.raises(tumble.TumbleError, match="pre-solve"):
        world.step()
    twin.step()
    assert world.state_hash() == twin.state_hash() and world.soft_bodies == (body,)


def test_things_of_another_world(dim):
    world, other = dim.world(), dim.world()
    own, stranger, ball = jelly(dim, world), jelly(dim, other), dim.add(other, dim.ball(1))
    for call in (
        lambda: own.pin(0, ball),
        lambda: own.is_touching(stranger),
        lambda: world.remove(stranger),
        lambda: world.ignore_collision(own, stranger),
        lambda: world.ignore_collision(ball, own),
        lambda: world.why(own, stranger),
        lambda: world.raycast(dim.vec(0, 5), dim.vec(0, -1), ignore=stranger),
    ):
        with pytest.raises(ValueError, match="another world"):
            call()


def test_the_last_of_several_pins_for_a_vertex_holds(dim):
    world = dim.world()
    rope = world.add_rope(np.linspace(dim.vec(0, 0), dim.vec(2, 0), 3), pinned=[2, 1])
    rope.pin([1, 0, 1], at=[dim.vec(1, 0.3), dim.vec(0, 0), dim.vec(1, 0.1)])
    run(world, 1)
    assert rope.pinned.tolist() == [0, 1, 2] and tuple(rope.positions[1]) == dim.vec(1, 0.1)
