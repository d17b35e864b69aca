"""MJCF, and articulations against MuJoCo. The file's (x, y, z) is (x, z, −y) in the world."""

import functools
import math
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from dimensions import run

import tumble

mujoco = pytest.importorskip("mujoco")

GYMNASIUM = Path(gymnasium.__file__).parent / "envs" / "mujoco" / "assets"
UPRIGHT = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
# It has skew axes, a slider, a link with two joints, a welded link, references and passive forces.
ARM = """<mujoco model="arm">
<default><geom type="capsule" size="0.04" contype="0" conaffinity="0"/></default>
<worldbody><body name="a" pos="0 0 1" euler="10 20 30">
 <joint axis="0 0 1" armature="0.05" damping="0.1"/><geom fromto="0 0 0 0.1 0 0.2"/>
 <body name="b" pos="0.1 0 0.2">
  <joint axis="0 1 0.2" ref="20" stiffness="2" springref="-10"/><geom fromto="0 0 0 0.4 0 0"/>
  <body name="c" pos="0.4 0 0" euler="0 40 0">
   <joint axis="0 1 0" pos="0.02 0 0" armature="0.02"/><joint axis="1 0 1" armature="0.01"/>
   <geom fromto="0 0 0 0.3 0.1 0"/>
   <body name="d" pos="0.3 0.1 0"><geom type="box" size="0.05 0.03 0.02" euler="30 0 0"/>
    <body name="e" pos="0.1 0 0">
     <joint type="slide" axis="1 0 0" stiffness="200" damping="1"/>
     <geom type="ellipsoid" size="0.05 0.03 0.04"/><site name="tip" pos="0.05 0.01 0"/>
</body></body></body></body></body></worldbody></mujoco>"""
POSE, SPEEDS = np.array([0.3, -0.5, 0.8, 0.4, 0.02]), np.array([1, -0.5, 0.7, 1.2, 0.1])


@pytest.fixture
def load(tmp_path):
    def load(text):
        (path := tmp_path / "in" / "robot.xml").parent.mkdir(exist_ok=True)
        path.write_text(text if text.startswith("<mujoco") else f"<mujoco>{text}</mujoco>")
        return tumble.load(path)

    return load


@pytest.fixture(scope="module")
def arm_scene(tmp_path_factory):
    (path := tmp_path_factory.mktemp("arm") / "arm.xml").write_text(ARM)
    return tumble.load(path)


def both_arms(scene, step=0.005, integrator="EULER"):
    (robot,) = scene.articulations
    robot.joint_positions, robot.joint_velocities, robot.joint_forces = POSE, SPEEDS, 0
    model = mujoco.MjModel.from_xml_string(ARM)
    model.opt.timestep = step
    model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    data = mujoco.MjData(model)
    data.qpos, data.qvel = POSE, SPEEDS
    mujoco.mj_forward(model, data)
    return robot, model, data


def mass_matrix(model, data):
    columns = np.empty((model.nv, model.nv))
    for column, unit in zip(columns, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    return columns


def test_an_arms_matrices_are_mujocos(arm_scene):
    robot, model, data = both_arms(arm_scene)
    linear, angular = np.empty((2, 3, model.nv))
    mujoco.mj_jacSite(model, data, linear, angular, 0)
    assert arm_scene.find("tip").transform.position == pytest.approx(UPRIGHT @ data.site_xpos[0])
    assert robot.jacobian("tip") == pytest.approx(np.vstack([UPRIGHT @ linear, UPRIGHT @ angular]))
    assert robot.mass_matrix() == pytest.approx(mass_matrix(model, data), abs=1e-5)
    assert robot.inverse_dynamics(data.qacc) == pytest.approx(np.zeros(5), abs=1e-4)


@pytest.mark.parametrize("forces", [(0, 0, 0, 0, 0), (2, -12, -3, 0.5, 1)])
def test_an_arm_moves_as_near_to_the_truth_as_mujoco_does_at_our_substep(arm_scene, forces):
    def in_mujoco(step, integrator):
        _, model, data = both_arms(arm_scene, step, integrator)
        data.qfrc_applied = forces
        mujoco.mj_step(model, data, round(0.5 / step))
        return data.qpos

    truth, theirs = in_mujoco(1e-4, "RK4"), in_mujoco(0.005, "EULER")
    (robot,) = arm_scene.articulations
    robot.joint_forces = forces
    run(arm_scene.world, 25)
    assert abs(robot.joint_positions - truth).max() < abs(theirs - truth).max()


@functools.cache
def gymnasiums(name):
    return tumble.load(GYMNASIUM / f"{name}.xml")


@pytest.mark.parametrize("name", ["ant", "humanoid"])
def test_gymnasiums_models_have_mujocos_masses_and_motors(name):
    (robot,) = gymnasiums(name).world.copy().articulations
    model = mujoco.MjModel.from_xml_path(str(GYMNASIUM / f"{name}.xml"))
    data = mujoco.MjData(model)
    robot.joint_positions = data.qpos[7:] = np.random.default_rng(0).uniform(*robot.joint_limits.T)
    mujoco.mj_forward(model, data)
    assert robot.mass_matrix()[6:, 6:] == pytest.approx(mass_matrix(model, data)[6:, 6:], abs=1e-4)
    assert robot.mass_matrix()[0, 0] == pytest.approx(model.body_mass.sum(), rel=1e-5)
    strongest = model.actuator_gear[:, 0] * model.actuator_ctrlrange[:, 1]
    assert robot.max_forces[model.actuator_trnid[:, 0] - 1] == pytest.approx(strongest)
    assert gymnasiums(name).warnings == [] and tumble.doctor(gymnasiums(name)) == []


@pytest.mark.parametrize("name", ["ant", "humanoid"])
def test_gymnasiums_models_hold_a_pose_without_shaking(name):
    """The humanoid's feet are balls, on which nothing stands still, so it hangs by its chest."""
    world = gymnasiums(name).world.copy()
    (robot,) = world.articulations
    world.allow_sleep, robot.base.is_kinematic = False, name == "humanoid"
    robot.drive_stiffness, robot.drive_damping = 3000, 100
    pose = robot.joint_limits.mean(axis=1) if name == "ant" else robot.joint_positions
    robot.joint_positions = robot.joint_targets = pose
    run(world, 150)
    assert robot.joint_positions == pytest.approx(pose, abs=0.01)
    assert abs(robot.joint_velocities).max() < 1e-3
    if name == "ant":  # Its lower legs are 0.4 √2 m long, and bent down by 50°.
        standing = 0.4 * math.sqrt(2) * math.sin(math.radians(50)) + 0.08
        assert robot.base_position[1] == pytest.approx(standing, abs=0.002)


def test_actuators_couplings_loops_and_what_is_left_out(load):
    scene = load("""<option gravity="0 1 -2" density="1"/><worldbody>
    <body name="a"><joint name="a"/><geom size="0.1"/><site name="hook"/>
     <body name="b" pos="1 0 0"><joint name="b" type="slide"/><geom size="0.1"/></body></body>
    <body name="c" pos="0 3 0" gravcomp="1"><freejoint/><geom size="0.1"/><site name="eye"/></body>
    </worldbody><equality><joint joint1="b" joint2="a" polycoef="0.1 2 0 0 0"/>
     <connect body1="c" anchor="0 0 1"/></equality>
    <tendon><spatial name="cord" stiffness="1">
     <site site="hook"/><site site="eye"/><site site="hook"/></spatial></tendon>
    <actuator><position joint="a" kp="500" kv="40" gear="2" forcerange="-30 40"/>
     <motor name="winch" site="hook"/></actuator><sensor><jointpos joint="a"/></sensor>""")
    (robot,) = scene.articulations
    assert scene.world.gravity == (0, -2, -1) and scene.find("c").rigidbody.gravity_scale == 0
    assert (robot.drive_stiffness[0], robot.drive_damping[0], robot.max_forces[0]) == (
        2000,
        160,
        80,
    )
    assert scene.world.joints[-1].anchor == pytest.approx((0, 1, -3))
    for words in ("the actuator 'winch'", "<sensor>", "the tendon 'cord'", "density"):
        assert words in scene.warnings[0]
    robot.joint_targets = 0.3, 0
    run(scene.world, 100)
    assert robot.joint_positions == pytest.approx([0.3, 0.7], abs=0.02)


@pytest.mark.parametrize(
    ("actuator", "lost"),
    [
        ('motor gear="-2" ctrlrange="-1 1"', "reversed direction"),
        ('motor ctrlrange="0 1"', "one-sided ctrlrange"),
        ('position forcerange="-1 2"', "one-sided forcerange"),
        ('position kp="20" ctrlrange="-0.5 0.5"', "ctrlrange"),
        ('position kp="20" gear="-2" ctrlrange="-3.14 0"', None),
    ],
)
def test_what_a_drive_cannot_keep_of_an_actuator_is_named(load, actuator, lost):
    body = '<worldbody><body><joint name="j" range="0 90"/><geom size="1"/></body></worldbody>'
    scene = load(f'{body}<actuator><{actuator} name="m" joint="j"/></actuator>')
    assert scene.warnings == [f"not simulated: the {lost} of the actuator 'm'"] * bool(lost)


def test_a_grippers_tendon_drives_its_coupled_fingers(load):
    finger = '<body><joint name="{}" type="slide"/><geom size="0.1" contype="0"/></body>'.format
    scene = load(f"""<worldbody><body>{finger("a")}{finger("b")}</body></worldbody>
    <equality><joint joint1="b" joint2="a" polycoef="0 -1 0 0 0"/></equality>
    <tendon><fixed name="t"><joint joint="a" coef="1"/><joint joint="b" coef="-2"/></fixed></tendon>
    <actuator><position tendon="t" kp="100" kv="10" forcerange="-5 5"/></actuator>""")
    (hand,) = scene.articulations
    assert (hand.drive_stiffness[0], hand.drive_damping[0], hand.max_forces[0]) == (900, 90, 15)
    assert scene.warnings == []


def fixed(settings, **coefficients):
    joints = "".join(f'<joint joint="{name}" coef="{x}"/>' for name, x in coefficients.items())
    return f'<tendon><fixed name="t" {settings}>{joints}</fixed></tendon>'


STIFF = 'solreflimit="0.001 1" solimplimit="0.999 0.999"'
LEG = """<mujoco><default><geom type="capsule" size="0.04" contype="0"/></default><worldbody>
<site name="hook" pos="0 0 0.5"/>
<body><joint name="hip" axis="0 1 0" ref="10"/><geom fromto="0 0 0 0.4 0 0"/>
 <body pos="0.4 0 0"><joint name="knee" axis="0 1 0.3"/><geom fromto="0 0 0 0.3 0 0"/>
  <body pos="0.3 0 0"><joint name="toe" type="slide" axis="1 0 0" stiffness="300"/>
   <geom size="0.05 0.01"/><site name="tip"/></body></body></body></worldbody>{}</mujoco>"""


@pytest.mark.parametrize(
    "tendon",
    [
        fixed('stiffness="20" damping="0.5"', hip=-1.5, knee=0.5),
        fixed('stiffness="200" springlength="0.05"', toe=2, hip=0.3),
        fixed('stiffness="2" springlength="-0.1 0.5"', hip=1, knee=-2),
        fixed(f'range="-0.3 0.2" {STIFF}', hip=-0.5, knee=0.5),
        fixed(
            'frictionloss="3" solreffriction="0.001 1" solimpfriction="0.999 0.999"', hip=2, knee=1
        ),
        fixed('stiffness="10" damping="0.2" springlength="0.3"', hip=-2),
        fixed("", hip=1, knee=-2) + '<equality><tendon tendon1="t" solref="0.001 1"/></equality>',
        f'<tendon><spatial range="0 1" stiffness="30" {STIFF}>'
        '<site site="hook"/><site site="tip"/></spatial></tendon>',
    ],
    ids=["spring", "slider", "slack", "limit", "friction", "alone", "equality", "cable"],
)
def test_tendons_move_a_leg_as_in_mujoco(load, tendon):
    def in_mujoco(text):
        model = mujoco.MjModel.from_xml_string(LEG.format(text))
        model.opt.timestep, data = 5e-5, mujoco.MjData(model)
        mujoco.mj_step(model, data, 8000)
        return data.qpos

    scene, truth = load(LEG.format(tendon)), in_mujoco(tendon)
    run(scene.world, 20)
    assert scene.articulations[0].joint_positions == pytest.approx(truth, abs=0.01)
    assert abs(truth - in_mujoco("")).max() > 0.1 and scene.warnings == []


def test_a_servo_on_a_tendon_drives_the_sum_of_its_joints(load):
    servo = '<actuator><position tendon="t" kp="100" kv="10"/></actuator><option gravity="0 0 0"/>'
    scene = load(LEG.format(fixed("", hip=2, knee=1) + servo))
    tendon = scene.world.joints[-1]
    assert (tendon.name, tendon.drive.stiffness, tendon.drive.target) == (
        "t",
        400,
        pytest.approx(10),
    )
    tendon.drive = replace(tendon.drive, target=30)
    run(scene.world, 50)
    assert scene.articulations[0].joint_positions @ (1, 0.5, 0) == pytest.approx(
        math.pi / 6, abs=0.01
    )


def test_the_worlds_own_geoms_keep_their_colours(load):
    scene = load("""<asset><material name="m" rgba="0 0 1 1"/></asset><worldbody>
    <geom size="1" rgba="1 0 0 1"/><geom size="1" material="m"/><geom size="1"/></worldbody>""")
    assert [thing.color for thing in scene.objects] == ["#ff0000", "#0000ff", None]


def test_a_welded_links_weight_is_compensated_by_itself(load):
    scene = load("""<worldbody><body><freejoint/><geom size="1" mass="1"/>
    <body gravcomp="1"><geom size="1" mass="3"/></body></body></worldbody>""")
    assert scene.world.rigidbodies[0].gravity_scale == 0.25


def test_collision_masks_and_a_height_field(load):
    def ball(name, x, more=""):
        geom = f'<geom name="{name}" size="0.1" {more}/>'
        return f'<body name="{name}" pos="{x} 0 3"><freejoint/>{geom}</body>'

    apart = 'contype="2" conaffinity="2"'
    scene = load(f"""<asset>
    <hfield name="h" nrow="2" ncol="2" size="1 1 2 1" elevation="1 1 0 0"/></asset>
    <worldbody><geom name="floor" type="plane" size="1 1 1"/>
    <geom type="hfield" hfield="h" pos="9 0 0"/>
    {ball("lands", 0)}{ball("falls", 1, apart)}{ball("paired", 2, apart)}{ball("excluded", 3)}
    </worldbody><contact><pair geom1="floor" geom2="paired"/>
    <exclude body1="world" body2="excluded"/></contact>""")
    run(scene.world, 60)
    assert [body.position.y > 0 for body in scene.world.rigidbodies] == [True, False, True, False]
    # The elevation's first row is the one at +y.
    assert scene.world.raycast((9, 5, -0.5), (0, -1, 0)).point.y == pytest.approx(1.5)


def test_includes_meshes_and_attached_models_are_read_and_textures_are_not(load, tmp_path):
    (meshes := tmp_path / "in" / "meshes").mkdir(parents=True)
    corners = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    (meshes / "wedge.obj").write_text(corners)
    (meshes.parent / "assets.xml").write_text(
        '<mujoco><asset><mesh file="wedge.obj"/><texture name="t" file="/missing.png"/>'
        '<material name="m" texture="t" rgba="1 0 0 1"/><model name="hand" file="hand.xml"/>'
        "</asset></mujoco>"
    )
    (meshes.parent / "hand.xml").write_text(
        '<mujoco><worldbody><body name="palm"><joint/><geom size="1"/></body></worldbody></mujoco>'
    )
    scene = load("""<compiler meshdir="meshes"/><include file="assets.xml"/><worldbody>
    <body name="a"><freejoint/><geom type="mesh" mesh="wedge" material="m"/>
    <attach model="hand" body="palm" prefix="left "/></body></worldbody>""")
    wedge = scene.find("a")
    assert wedge.colliders[0].bounds.size == pytest.approx((1, 3, 2), abs=1e-5)
    assert wedge.rigidbody.mass == pytest.approx(1000) and wedge.color == "#ff0000"
    (drawn,) = (thing for thing in scene.objects if thing.model)
    assert drawn.transform.transform_point((1, 2, 3)) == pytest.approx((1, 3, -2), abs=1e-5)
    assert scene.articulations[0].links[1].name == "left palm"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<include file="../outside.xml"/>', "lies outside"),
        ('<asset><model file="../outside.xml"/></asset>', "lies outside"),
        ('<compiler meshdir=".."/><asset><mesh file="outside.xml"/></asset>', "lies outside"),
        ('<asset><hfield file="../outside.xml"/></asset>', "lies outside"),
        ('<replicate count="999"><replicate count="999"><geom/></replicate></replicate>', "10,000"),
        ('<include file="robot.xml"/>', "includes itself"),
        ('<asset><mesh file="none.stl"/></asset>', "'none.stl' is missing"),
        ("<worldbody><wheel/></worldbody>", "MuJoCo's compiler: .*wheel"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, tmp_path, text, words):
    (tmp_path / "outside.xml").write_text("<mujoco/>")
    with pytest.raises(tumble.FormatError, match=words):
        load(text)
