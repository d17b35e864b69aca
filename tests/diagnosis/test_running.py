"""Mistakes that show while a scene runs: each beside a near miss."""

import gc
import time
import warnings
from functools import partial

import pytest
from scripting import ball_on_floor, script

from tumble import Box, Constraints, ForceMode, PhysicsWarning, Rigidbody, Scene, doctor, load, save
from tumble.scene.scripts import loop, runtime_checks

IMPULSE, PUSH = ForceMode.IMPULSE, (1, 0, 0)
KINEMATIC, UPRIGHT = {"is_kinematic": True}, {"constraints": Constraints.FREEZE_ROTATION}


def once(self):
    self.calls = getattr(self, "calls", 0) + 1
    return self.calls == 2


def along(self):
    return (self.time.time, 2, 0)


def push(self, *_):
    self.rigidbody.add_force(PUSH)


def kick(self, *_):
    self.rigidbody.add_force(PUSH, mode=IMPULSE)


def shove(self):
    self.rigidbody.add_force((300, 0, 0))


def set_velocity(self):
    self.rigidbody.velocity = PUSH


def set_position(self):
    self.rigidbody.position = along(self)


def move_position(self):
    self.rigidbody.move_position(along(self))


def translate(self):
    self.transform.translate((0.01, 0, 0))


def rotate(self):
    self.transform.rotate((0, 1, 0))


def read_edge(self):
    self.input.get_key_down("space")


def read_held(self):
    self.input.get_key("space")


def move_floor(self):
    self.scene.find("Floor").transform.translate((0.01, 0, 0))


def move_floors_collider(self):
    self.scene.find("Floor").colliders[0].position = (self.time.time, -0.5, 0)


def play(callback, action, is_once=False, options=None, rate=60):
    scene = Scene()
    method = (lambda self: once(self) and action(self)) if is_once else action
    ball_on_floor(scene, **options or {}).add_behaviour(script(**{callback: method}))
    for _ in range(rate // 2):
        scene.run_frame(1 / rate)
    return scene


@pytest.mark.parametrize("rate", [30, 144])
@pytest.mark.parametrize(
    ("code", "callback", "action", "is_once", "options"),
    [
        ("force-in-update", "update", push, False, None),
        ("force-in-update", "late_update", push, True, None),
        ("force-in-update", "update", kick, False, None),
        ("force-in-update", "update", set_velocity, False, None),
        ("input-in-fixed-update", "fixed_update", read_edge, False, None),
        ("impulse-as-force", "start", push, False, None),
        ("impulse-as-force", "on_collision_enter", push, False, None),
        ("impulse-as-force", "fixed_update", shove, True, None),
        ("impulse-as-force", "fixed_update", kick, False, None),
        ("transform-moves-dynamic", "update", translate, False, None),
        ("transform-moves-dynamic", "fixed_update", rotate, False, None),
        ("transform-moves-dynamic", "fixed_update", set_position, False, None),
        ("teleported-kinematic", "fixed_update", set_position, False, KINEMATIC),
        ("moving-static", "update", move_floor, False, None),
        ("moving-static", "fixed_update", move_floors_collider, False, None),
    ],
)
def test_a_mistake_warns_once_at_its_own_line(code, callback, action, is_once, options, rate):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        (finding,) = doctor(play(callback, action, is_once, options, rate))
    (warning,) = caught
    line = action.__code__.co_firstlineno + 1
    assert (warning.category, warning.filename, warning.lineno) == (PhysicsWarning, __file__, line)
    assert (finding.code, finding.location) == (code, f"{__file__}:{line}")
    assert finding.subject == ("Floor" if code == "moving-static" else "Ball")
    assert str(warning.message) == f"{code}: {finding.message} {finding.fix}"


@pytest.mark.parametrize(
    ("callback", "action", "is_once", "options"),
    [
        ("fixed_update", push, False, None),
        ("fixed_update", push, True, None),
        ("fixed_update", shove, False, None),
        ("fixed_update", set_velocity, False, None),
        ("fixed_update", kick, True, None),
        ("update", kick, True, None),
        ("update", set_velocity, True, None),
        ("start", kick, False, None),
        ("on_collision_stay", push, False, None),
        ("update", read_edge, False, None),
        ("fixed_update", read_held, False, None),
        ("update", translate, True, None),
        ("update", translate, False, KINEMATIC),
        ("update", rotate, False, UPRIGHT),
        ("fixed_update", move_position, False, KINEMATIC),
        ("fixed_update", set_position, True, KINEMATIC),
        ("update", move_floor, True, None),
    ],
)
def test_a_near_miss_gives_nothing(callback, action, is_once, options):
    assert doctor(play(callback, action, is_once, options)) == []


def test_a_loop_without_scripts_is_watched_too_and_triggers_may_move():
    scene = Scene()
    door, zone = scene.create("Door"), scene.create("Zone")
    door.add_collider(Box((1, 1, 1)))
    zone.add_collider(Box((1, 1, 1)), is_trigger=True)
    with pytest.warns(PhysicsWarning, match="moving-static: Door"):
        for _ in range(3):
            zone.transform.translate(PUSH)
            door.transform.translate(PUSH)
            scene.step()
    assert [finding.subject for finding in doctor(scene)] == ["Door"]


def test_a_callback_that_is_kept_waiting_is_not_slow(monkeypatch):
    monkeypatch.setattr(loop, "thread_time", time.thread_time)
    scene = Scene()
    scene.create().add_behaviour(script(update=lambda self: time.sleep(0.3)))
    scene.run_frame(0.01)
    assert doctor(scene) == []


@pytest.mark.parametrize(
    ("costs", "is_slow"),
    [([9, 9, 9], True), ([300], True), ([7] * 9, False), ([9, 9, 1, 9, 9], False)],
)
def test_slow_callback(monkeypatch, recwarn, costs, is_slow):
    scene, now = Scene(), [0]
    for clock in ("perf_counter", "thread_time"):
        monkeypatch.setattr(loop, clock, lambda: now[0] / 1000)
    monkeypatch.setattr(runtime_checks._file_use, "began_at", -1)

    def update(self):
        now[0] += costs[self.time.frame_count - 1]

    scene.create().add_behaviour(script(update=update))
    for _ in costs:
        scene.run_frame(0.01)
    assert [finding.code for finding in doctor(scene)] == ["slow-callback"] * is_slow
    assert [w.lineno for w in recwarn] == [update.__code__.co_firstlineno] * is_slow


@pytest.mark.parametrize(("frames", "is_slow"), [(1, False), (3, True)])
def test_one_garbage_collection_may_stall(monkeypatch, recwarn, frames, is_slow):
    scene, now = Scene(), [1]
    for clock in ("perf_counter", "thread_time"):
        monkeypatch.setattr(loop, clock, lambda: now[0])
    monkeypatch.setattr(runtime_checks._file_use, "began_at", -1)

    def update(self):
        gc.collect()
        now[0] += 1

    scene.create().add_behaviour(script(update=update))
    for _ in range(frames):
        scene.run_frame(0.01)
    assert [finding.code for finding in doctor(scene)] == ["slow-callback"] * is_slow


@pytest.mark.parametrize("use", [load, partial(save, Scene())], ids=["load", "save"])
@pytest.mark.parametrize(
    ("frames", "is_slow"), [("file", False), ("file other", True), ("file file file", True)]
)
def test_one_save_or_load_may_stall(monkeypatch, recwarn, tmp_path, use, frames, is_slow):
    scene, now, path = Scene(), [0], tmp_path / "level.tumble.json"
    for module, clock in (loop, "perf_counter"), (loop, "thread_time"):
        monkeypatch.setattr(module, clock, lambda: now[0])
    monkeypatch.setattr(runtime_checks, "perf_counter", lambda: now[0])
    save(scene, path)
    now[0] += 1

    def update(self):
        if frames.split()[self.time.frame_count - 1] == "file":
            use(path)
        now[0] += 1

    scene.create().add_behaviour(script(update=update))
    for _ in frames.split():
        scene.run_frame(0.01)
    assert [finding.code for finding in doctor(scene)] == ["slow-callback"] * is_slow


def test_bodies_stay_native_in_scenes_without_scripts():
    Scene().create().add_behaviour(script())
    assert type(ball_on_floor(Scene()).rigidbody) is Rigidbody
    assert "add_force" not in vars(Rigidbody)
