"""URDF. The file's (x, y, z) is (x, z, −y) in the world."""

import importlib.util
import math
import random
from pathlib import Path

import numpy as np
import pytest
from dimensions import run
from hardening.mutation import mutated_text

import tumble
from tumble.rendering import FrameExtractor

CUBE = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
FACES = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
CUBE_OBJ = "".join(
    ["v {} {} {}\n".format(*corner) for corner in CUBE]
    + ["f {} {} {} {}\n".format(*f) for f in FACES]
)


def inertial(mass, xyz="0 0 0", xx=1, yy=1, zz=1, xy=0, rpy="0 0 0"):
    return (
        f'<inertial><origin xyz="{xyz}" rpy="{rpy}"/><mass value="{mass}"/>'
        f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="{xy}" ixz="0" iyz="0"/></inertial>'
    )


def shape(geometry, xyz="0 0 0"):
    return f'<collision><origin xyz="{xyz}"/><geometry>{geometry}</geometry></collision>'


def link(name, *parts):
    return f'<link name="{name}">{"".join(parts)}</link>'


def joint(kind, parent, child, xyz="0 0 0", axis="0 0 1", more="", rpy="0 0 0"):
    return (
        f'<joint name="to {child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>{more}</joint>'
    )


@pytest.fixture
def load(tmp_path):
    def load(*parts, name="robot.urdf", **options):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'<robot name="r">{"".join(parts)}</robot>')
        return tumble.load(path, **options)

    return load


def test_origins_axes_and_up_come_out_right(load):
    scene = load(
        link("world"),
        link("a", inertial(1)),
        link("tip"),
        joint("continuous", "world", "a", "1 2 3", "0 1 0", rpy=f"{math.pi / 2} 0 {math.pi / 2}"),
        joint("fixed", "a", "tip", "1 0 0"),
    )
    (robot,) = scene.articulations
    # Roll and then yaw take the link's x, y and z to the file's y, z and x.
    assert scene.find("tip").transform.position == pytest.approx((1, 3, -3))
    assert robot.link_pose("tip", math.pi / 2)[0] == pytest.approx((0, 3, -2))
    assert robot.jacobian("tip")[:, 0] == pytest.approx((-1, 0, 0, 0, 1, 0))
    assert robot.inverse_kinematics(scene.find("tip"), (2, 3, -2)) == pytest.approx([-math.pi / 2])
    batch = tumble.WorldBatch(scene.world, 2)
    assert np.array_equal(batch.articulation(robot).jacobian("tip")[1], robot.jacobian("tip"))


def test_fixed_links_add_their_inertias(load):
    scene = load(
        link("world"),
        link("a", inertial(2, "1 0 0", 3, 4, 5, xy=0.5, rpy=f"0 0 {math.pi / 4}")),
        link("b", inertial(3, "0 0 1", xx=7)),
        joint("continuous", "world", "a", axis="1 0 0"),
        joint("fixed", "a", "b", "0 2 0"),
    )
    (robot,) = scene.articulations
    assert robot.mass_matrix()[0, 0] == pytest.approx((3 + 4) / 2 - 0.5 + 7 + 3 * (2**2 + 1))
    assert robot.inverse_dynamics() == pytest.approx([3 * 9.81 * 2])
    assert len(robot.links) == 2


@pytest.mark.parametrize(
    ("root", "is_free"),
    [
        (link("base", inertial(1)), True),
        (link("base", shape('<sphere radius="1"/>')), True),
        (link("base", inertial(0), shape('<sphere radius="1"/>')), False),
        (link("base"), False),
    ],
)
def test_a_root_without_mass_is_fixed(load, root, is_free):
    scene = load(root, link("a", inertial(1)), joint("continuous", "base", "a"))
    assert scene.articulations[0].has_free_base == is_free


def test_limits_efforts_and_dynamics(load):
    more = (
        '<limit lower="0.5" upper="1" effort="9" velocity="2"/><dynamics damping="3" friction="4"/>'
    )
    scene = load(
        *(link(name, inertial(1)) for name in ("world", "a", "b", "c")),
        joint("prismatic", "world", "a", more=more),
        joint("revolute", "a", "b", more='<limit lower="1" upper="-1"/>'),
        joint("revolute", "b", "c", more='<mimic joint="to a" multiplier="-2" offset="0.25"/>'),
        "<gazebo/>",
    )
    (robot,) = scene.articulations
    assert robot.joint_limits[:2].tolist() == [[0.5, 1], [-math.inf, math.inf]]
    assert robot.joint_positions == pytest.approx([0.5, 0, -0.75])
    assert (robot.max_forces[0], robot.joint_damping[0], robot.joint_friction[0]) == (9, 3, 4)
    assert scene.warnings == ["not simulated: <gazebo>"] and robot.max_speeds[0] == 2
    scene.world.gravity, robot.joint_friction, robot.joint_targets = (0, 0, 0), 0, {"to a": 0.75}
    run(scene.world, 300)
    assert robot.joint_positions[[0, 2]] == pytest.approx([0.75, -1.25], abs=1e-3)


def test_a_drive_keeps_to_the_velocity_limit_and_a_torque_does_not(load):
    more = '<limit effort="100" velocity="0.5"/>'  # With neither end, it has no limits.
    scene = load(link("world"), link("a", inertial(1)), joint("revolute", "world", "a", more=more))
    (robot,) = scene.articulations
    robot.drive_stiffness, robot.drive_damping, robot.joint_targets = 1000, 50, 2
    run(scene.world, 100)
    assert robot.joint_positions == pytest.approx([1], abs=0.003)
    robot.drive_stiffness, robot.drive_damping, robot.joint_forces = 0, 0, 3
    run(scene.world, 50)
    assert robot.joint_velocities == pytest.approx([3.5], abs=1e-3)


UNRATED, RATED = '<limit effort="0" velocity="0"/>', '<limit effort="5"/>'


@pytest.mark.parametrize(
    ("base", "first", "second", "driven"),
    [
        ("torso", ("continuous", ""), ("continuous", ""), [True, True]),
        ("world", ("continuous", ""), ("continuous", ""), [False, False]),
        ("world", ("revolute", UNRATED), ("prismatic", UNRATED), [True, True]),
        ("torso", ("prismatic", RATED), ("continuous", ""), [True, False]),
        ("torso", ("revolute", RATED), ("revolute", UNRATED), [True, False]),
        ("torso", ("revolute", RATED), ("spherical", ""), [True] * 4),
    ],
)
def test_joints_without_an_effort_are_held_where_the_file_leaves_that_open(
    load, base, first, second, driven
):
    scene = load(
        *(link(name, inertial(1)) for name in (base, "a", "b")),
        joint(first[0], base, "a", more=first[1]),
        joint(second[0], "a", "b", more=second[1]),
    )
    assert (scene.articulations[0].drive_stiffness > 0).tolist() == driven
    assert any("no effort" in text and "to b" in text for text in scene.warnings) == driven[1]


def test_a_chain_of_mimics_starts_at_its_offsets_in_any_order(load):
    scene = load(
        *(link(name, inertial(1)) for name in ("world", "a", "b", "c")),
        joint("continuous", "world", "a", more='<mimic joint="to b" multiplier="2" offset="0.1"/>'),
        joint("continuous", "a", "b", more='<mimic joint="to c" multiplier="3" offset="0.2"/>'),
        joint("revolute", "b", "c", more='<limit lower="0.1" upper="1"/>'),
    )
    assert scene.articulations[0].joint_positions == pytest.approx([1.1, 0.5, 0.1])


def test_launch_substitutions_take_their_defaults(load, tmp_path, monkeypatch):
    monkeypatch.setenv("PLACE", "9 9 9")
    (tmp_path / "cube.obj").write_text(CUBE_OBJ)
    scene = load(
        link("world"),
        link("a", shape('<mesh filename="$(find arm)/cube.obj"/>')),
        joint("fixed", "world", "a", "$(optenv PLACE 1 2 3)"),
    )
    assert scene.world.colliders[0].bounds.min == pytest.approx((1, 3, -3))


def test_slips_that_pybullet_forgives_are_read_with_a_warning(load):
    scene = load(
        link("world"),
        link("a", inertial(1)),
        joint("revolute", "world", "a", "1, 2, 3, 4", more='<limit effort="1" upper="1.5."/>'),
    )
    assert scene.articulations[0].joint_limits.tolist() == [[0, pytest.approx(1.5)]]
    assert scene.find("a").transform.position == pytest.approx((1, 3, -2))
    assert len(scene.warnings) == 2 and "upper='1.5.' is read as '1.5'" in scene.warnings[1]


def test_misspelt_elements_and_a_stray_link_are_named(load):
    scene = load(
        link("world"),
        link("a", inertial(1), "<colision/>"),
        link("stray", inertial(1)),
        joint("continuous", "world", "a", more="<dynamic/>"),
    )
    assert scene.warnings == [
        "link 'stray': no joint holds it, so it is apart from the robot",
        "not simulated: <colision>, <dynamic>",
    ]


def visual(name, more=""):
    mesh = f'<geometry><mesh filename="{name}" scale="1 2 3"/></geometry>'
    return f"<visual>{more}{mesh}</visual>"


def test_visual_meshes_stand_in_for_shapes_where_models_are_drawn(load, tmp_path):
    (tmp_path / "cube.obj").write_text(CUBE_OBJ)
    origin = '<origin xyz="1 2 3" rpy="0.3 0.5 0.7"/>'
    red, ball = '<material><color rgba="1 0 0 1"/></material>', shape('<sphere radius="1"/>')
    scene = load(
        link("a", ball, visual("cube.obj", origin + red)),
        link("b", ball, visual("cube.obj"), visual("../outside.obj")),
        joint("fixed", "a", "b", "1 2 3", rpy="0.3 0.5 0.7"),
    )
    (drawn,) = (thing for thing in scene.objects if thing.model)
    assert (drawn.model, drawn.color) == (tmp_path.resolve() / "cube.obj", "#ff0000")
    corner = scene.find("b").transform.transform_point((1, 2, 3))
    assert drawn.transform.transform_point((1, 1, 1)) == pytest.approx(corner)
    for assets, visible in ((True, [False, True]), (False, [True, True])):
        assert FrameExtractor(scene.world, assets=assets).extract().visible.tolist() == visible
    assert "'../outside.obj'" in scene.warnings[0]


def test_planar_floating_and_spherical_joints(load):
    scene = load(
        *(link(name, inertial(2)) for name in ("world", "puck", "ball", "loose")),
        joint("planar", "world", "puck"),
        joint("spherical", "puck", "ball"),
        joint("floating", "world", "loose"),
    )
    (robot,) = scene.articulations
    robot.joint_forces = 4, 8, 0, 0, 0, 0
    run(scene.world, 50)
    assert scene.find("puck").transform.position == pytest.approx((0.5, 0, -1), abs=1e-4)
    assert scene.find("loose").transform.position.y == pytest.approx(-9.81 / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("geometry", "size", "volume"),
    [
        ('<box size="1 2 3"/>', (1, 3, 2), 6),
        ('<cylinder radius="0.5" length="2"/>', (1, 2, 1), math.pi / 2),
        ('<capsule radius="0.5" length="2"/>', (1, 3, 1), math.pi / 2 + math.pi / 6),
        ('<mesh filename="cube.obj" scale="-1 2 3"/>', (1, 3, 2), 6),
    ],
)
def test_shapes_and_the_mass_that_they_give(load, tmp_path, geometry, size, volume):
    (tmp_path / "cube.obj").write_text(CUBE_OBJ)
    (body,) = load(link("a", shape(geometry))).world.rigidbodies
    assert body.colliders[0].bounds.size == pytest.approx(size, abs=1e-6)
    assert body.mass == pytest.approx(1000 * volume)


def test_a_collada_mesh_keeps_its_unit(load, tmp_path):
    trimesh = pytest.importorskip("trimesh")
    text = trimesh.creation.box((100, 200, 300)).export(file_type="dae").decode()
    (tmp_path / "a.dae").write_text(text.replace("<asset>", '<asset><unit meter="0.01"/>'))
    (collider,) = load(link("a", shape('<mesh filename="a.dae"/>'))).world.colliders
    assert collider.bounds.size == pytest.approx((1, 3, 2), abs=1e-6)


def test_an_inertia_of_zero_is_taken_from_the_shapes(load):
    scene = load(link("a", inertial(5, "0 0 0", 0, 0, 0), shape('<sphere radius="1"/>')))
    assert scene.world.rigidbodies[0].inertia_tensor == pytest.approx((2, 2, 2))
    assert "taken from its shapes" in scene.warnings[0]


def test_a_robots_links_pass_through_each_other_but_not_through_a_twin(load, tmp_path):
    ball = shape('<sphere radius="1"/>')
    scene = load(
        *(link(name, ball) for name in "abc"),
        joint("continuous", "a", "b"),
        joint("continuous", "b", "c"),
    )
    scene.step()
    assert not scene.world.collision_events()
    tumble.load_additive(scene, tmp_path / "robot.urdf", position=(1.9, 0, 0))
    scene.step()
    assert scene.world.collision_events() and len(scene.articulations) == 2


def test_packages_are_found_within_what_may_be_read(load, tmp_path):
    (tmp_path / "arm" / "meshes").mkdir(parents=True)
    (tmp_path / "arm" / "meshes" / "cube.obj").write_text(CUBE_OBJ)
    part = link("a", shape('<mesh filename="package://arm/meshes/cube.obj"/>'))
    with pytest.raises(tumble.FormatError, match=r"link 'a': .* lies outside"):
        load(part, name="arm/urdf/a.urdf")
    assert load(part, name="arm/urdf/a.urdf", root=tmp_path).world.colliders
    (tmp_path / "arm" / "package.xml").touch()
    assert load(part, name="arm/urdf/a.urdf").world.colliders
    assert "is missing" in load(part, name="other/a.urdf").warnings[0]


@pytest.mark.parametrize(
    "name", ["../cube.obj", "package://x/../../cube.obj", "file://{}/cube.obj"]
)
def test_a_mesh_outside_is_refused(load, tmp_path, name):
    (tmp_path / "cube.obj").write_text(CUBE_OBJ)
    with pytest.raises(tumble.FormatError, match="lies outside"):
        load(link("a", shape(f'<mesh filename="{name.format(tmp_path)}"/>')), name="in/a.urdf")


@pytest.mark.parametrize("ending", ["urdf", "xml"])
def test_entities_are_refused(tmp_path, ending):
    (tmp_path / "secret").write_text("<link name='a'/>")
    (path := tmp_path / f"a.{ending}").write_text(
        '<!DOCTYPE r [<!ENTITY x SYSTEM "secret">]><robot>&x;</robot>'
    )
    with pytest.raises(tumble.FormatError, match="declares XML entities"):
        tumble.load(path)


def chain(count):
    yield link(0)
    for k in range(count):
        yield link(k + 1) + joint("fixed", k, k + 1)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([], "it has no links"),
        ([link("a"), link("a")], "link 'a': there are two"),
        ([link("a"), joint("fixed", "a", "b")], "there is no link 'b'"),
        ([link("a"), link("b"), joint("fixed", "a", "b"), joint("fixed", "b", "a")], "a loop"),
        ([link("a"), link("b"), joint("screw", "a", "b")], "no joint of the type 'screw'"),
        ([link("a"), link("b"), joint("revolute", "a", "b", axis="0 0 0")], "axis is zero"),
        ([link("a"), link("b"), joint("fixed", "a", "b", "1 x 2")], "joint 'to b': its numbers"),
        ([link("a", inertial("nan"))], "link 'a': mass"),
        ([link("a", shape('<sphere radius="-1"/>'))], "'a': radius"),
        (['<x:m xmlns:x="http://www.ros.org/wiki/xacro"/>'], "run `xacro`"),
        ([link("a"), link("b"), joint("fixed", "a", "b", "${x} 0 0")], "run `xacro`"),
        ([link("a"), link("b"), joint("fixed", "a", "b", "0 1")], "'to b': xyz must be 3 numbers"),
        (["<link"], "XML: it is not valid"),
        (["<a>" * 300 + "</a>" * 300], "nested over 256 deep"),
        (list(chain(300)), "over 256 links deep"),
        ([" " * (17 << 20)], "more than 16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(load, parts, words):
    with pytest.raises(tumble.FormatError, match=words):
        load(*parts)


def test_a_changed_file_runs_or_is_refused(tmp_path):
    text, outcomes = (Path(__file__).parents[2] / "examples" / "arm.urdf").read_text(), set()
    numbers = "0", "-1", "1e30", "1e-30", "nan", "inf", "", "1 2", "x", "1 2 3 4", "0 0 0"
    for seed in range(150):
        rng, pieces = random.Random(seed), text.split('"')
        pieces[rng.randrange(3, len(pieces), 2)] = rng.choice(numbers)
        changed = '"'.join(pieces).encode() if seed % 3 else mutated_text(text.encode(), rng)
        (tmp_path / "a.urdf").write_bytes(changed)
        try:
            tumble.load(tmp_path / "a.urdf").step()
            outcomes.add("ran")
        except tumble.FormatError:
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}


@pytest.mark.parametrize(
    ("name", "pose", "height"),
    [
        ("kuka_iiwa/model.urdf", (0.3, 0.8, 0, -1.2, 0, 0.9, 0), None),
        ("franka_panda/panda.urdf", (0, -0.3, 0, -2.2, 0, 2, 0.8, 0.02, 0.02), None),
        ("a1/a1.urdf", (0, 0.9, -1.8) * 4, 0.28),
        ("mini_cheetah/mini_cheetah.urdf", (0, -0.8, 1.6) * 4, 0.31),
        ("husky/husky.urdf", (0,) * 4, 0),
    ],
)
def test_pybullets_robots_hold_a_pose(name, pose, height):
    if not (found := importlib.util.find_spec("pybullet_data")):
        pytest.skip("PyBullet is installed only where it has a wheel")
    scene = tumble.load(Path(found.origin).parent / name)
    (robot,), world = scene.articulations, scene.world
    world.allow_sleep, robot.base.is_kinematic = False, height is None
    world.add_collider(tumble.Plane())
    robot.joint_positions = robot.joint_targets = pose
    robot.base_position = 0, height or 0, 0
    run(world, 150)
    assert robot.joint_positions == pytest.approx(pose, abs=0.01)
    assert abs(robot.joint_velocities).max() < 1e-3
