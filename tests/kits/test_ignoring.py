import pytest

import tumble


@pytest.mark.parametrize("kind", [tumble.CharacterController, tumble.Vehicle])
def test_a_kit_stands_for_its_body(kind):
    world = tumble.World(gravity=(0, 0, 0))
    if kind is tumble.Vehicle:
        kit = kind.car(world, position=(0, 0, 0))
    else:
        kit = kind(world, position=(0, 0, 0))
    ray = (0, 5, 0), (0, -1, 0)
    assert world.raycast(*ray).rigidbody is kit.body
    assert world.raycast(*ray, ignore=kit) is world.raycast(*ray, ignore=[kit]) is None
    ball = world.add_rigidbody(tumble.Sphere(0.1), position=(0, 5, 0), velocity=(0, -10, 0))
    world.ignore_collision(kit, ball)
    for _ in range(50):
        world.step()
    assert ball.position.y == pytest.approx(-5)
    with pytest.raises(ValueError, match="same"):
        world.ignore_collision(kit, kit.body)
