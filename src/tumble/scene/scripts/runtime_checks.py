"""Detects mistakes that show only while a scene runs. Each is reported once per source line."""

from __future__ import annotations

import math
import os
import sys
import threading
import warnings
import weakref
from functools import partial
from time import perf_counter
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from tumble import _core
from tumble.errors import PhysicsWarning
from tumble.physics import ForceMode
from tumble.physics.warning import _PACKAGE
from tumble.scene.finding import Finding, label

if TYPE_CHECKING:
    from tumble.scene.scripts.behaviour import Script
    from tumble.scene.scripts.loop import Loop

# A mistake is reported once it is made in this many frames or steps in a row. Fewer could be a
# deliberate one-off.
REPEAT_LIMIT = 3
# Steps in a row. A jump may apply a few impulses before it leaves the ground.
IMPULSE_REPEAT_LIMIT = 5
# m/s². A stronger force that lasts only one step was meant as an impulse.
IMPULSIVE_ACCELERATION = 50.0
SLOW_CALLBACK = 0.008  # s. Half a frame at 60 Hz.
STALLED_CALLBACK = 0.25  # s. A callback that takes longer is reported the first time.

STEPS, FRAMES, CALLS = range(3)  # The clocks by which `_core.EditWatch` counts repeats.

_DEMOS = _PACKAGE + "demos" + os.sep
_CONTINUOUS_MODES = ForceMode.FORCE, ForceMode.ACCELERATION
_ONE_SHOT_CALLBACKS = {"start", "on_enable"} | {
    f"on_{kind}_{phase}" for kind in ("collision", "trigger") for phase in ("enter", "exit")
}
_FIXES = {
    "force-in-update": "Do it in fixed_update. For a single kick, use ForceMode.IMPULSE.",
    "input-in-fixed-update": "Read it in update, keep it in an attribute, and act on that here.",
    "impulse-as-force": "Use ForceMode.IMPULSE for a single kick, and FORCE for a lasting push.",
    "transform-moves-dynamic": "Use forces or velocity in fixed_update, or make it kinematic.",
    "teleported-kinematic": "Use move_position and move_rotation, or write its transform.",
    "moving-static": "Give it a kinematic body: add_rigidbody(is_kinematic=True).",
    "slow-callback": "Spread the work over frames with a coroutine, or do it once in start.",
}


class _FileUse(threading.local):
    began_at = -math.inf  # By `perf_counter`, when this thread last saved or loaded.


_file_use = _FileUse()


def excuse_stall() -> None:
    """A save or a load cannot be spread over frames, so the callback that asks for it may stall."""
    _file_use.began_at = perf_counter()


class Site(NamedTuple):
    file: str
    line: int


def is_engine(frame: FrameType) -> bool:
    """Whether a stack frame is in Tumble itself. The demos count as user code, and are checked."""
    file = frame.f_code.co_filename
    return file.startswith(_PACKAGE) and not file.startswith(_DEMOS)


def _user_site() -> Site:
    frame = sys._getframe(1)
    while frame.f_back and is_engine(frame):
        frame = frame.f_back
    return Site(frame.f_code.co_filename, frame.f_lineno)


def _on_edit(
    checks_ref: weakref.ref[RuntimeChecks],
    dimensions: int,
    key: int,
    what: str,
    streak: int,
    *details: Any,
) -> None:
    """The core calls this in the first ticks in a row in which a line pushes or sets something."""
    checks = checks_ref()
    if checks is None or (what != "transform" and is_engine(sys._getframe(1))):
        return
    world = checks._loop._scene._world_for(dimensions)
    if body := world._bodies.get(key):
        if what == "push":
            checks.force_added(body, streak, *details)
        elif what in ("velocity", "angular_velocity"):
            checks.velocity_set(body)
        elif what in ("position", "transform") or (what == "rotation" and body.is_kinematic):
            checks.teleported(body)
    elif (collider := world._colliders.get(key)) and collider.rigidbody is None:
        checks.static_moved(collider)


class RuntimeChecks:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self.findings: dict[tuple[str, Site], Finding] = {}
        # The number of consecutive slow calls of each function of each script.
        self.slow: dict[Script | None, dict[Any, int]] = {}
        # The garbage collector cannot see references in the core, so a strong one would leak.
        hook = partial(_on_edit, weakref.ref(self))
        self.watch = _core.EditWatch(hook, REPEAT_LIMIT, IMPULSE_REPEAT_LIMIT)
        # Strong forces that have acted for one step so far, with their size and that step.
        self._kicks: dict[tuple[Any, Site], tuple[float, int]] = {}

    def forget_streaks(self) -> None:
        self.watch.clear()
        self._kicks = {}

    def force_added(self, body: Any, streak: int, mode: ForceMode, force: Any) -> None:
        """Checks a force or a torque that was just added. `force` is None for a torque."""
        callback, is_continuous = self._loop.callback, mode in _CONTINUOUS_MODES
        if callback is None:
            return
        if callback in _ONE_SHOT_CALLBACKS:
            if is_continuous:
                why = f"is given a force in {callback}, which acts for one step only"
                self._report("impulse-as-force", body, why)
        elif not self._loop.time._in_step:
            if is_continuous or streak >= REPEAT_LIMIT:
                why = f"is pushed in {callback}, so the push depends on the frame rate"
                self._report("force-in-update", body, why)
        elif mode is ForceMode.IMPULSE:
            if streak >= IMPULSE_REPEAT_LIMIT:
                why = "gets an impulse in every step, so the push depends on the step's length"
                self._report("impulse-as-force", body, why)
        elif streak > 1:
            self._kicks.pop((body, _user_site()), None)
        elif is_continuous and force is not None:
            size = math.hypot(*force)
            mass = body.mass if mode is ForceMode.FORCE else 1
            if size >= IMPULSIVE_ACCELERATION * mass * body._world._units_per_metre:
                self._kicks[body, _user_site()] = size, self._loop.time._steps

    def velocity_set(self, body: Any) -> None:
        callback = self._loop.callback
        if callback is not None and not self._loop.time._in_step:
            why = f"has its velocity set in every {callback}, so it depends on the frame rate"
            self._report("force-in-update", body, why)

    def teleported(self, body: Any) -> None:
        if body.is_kinematic:
            why = "is teleported again and again, so it has no velocity to push or carry with"
            self._report("teleported-kinematic", body, why)
        else:
            why = "is dynamic, yet is put in place again and again, so it can pass through things"
            self._report("transform-moves-dynamic", body, why)

    def static_moved(self, collider: Any) -> None:
        if not collider.is_trigger and collider.enabled:
            why = "has no rigidbody, yet keeps moving, so it neither carries nor properly pushes"
            self._report("moving-static", collider, why)

    def edge_read(self) -> None:
        """Checks a query of whether a key went down or up."""
        callback, script = self._loop.callback or "", self._loop.script
        if script is not None and (callback == "fixed_update" or callback.endswith("_stay")):
            why = (
                f"asks in {callback} whether a key went down or up. Steps do not keep time with "
                "frames: presses between two steps count as one, and those in a pause are lost"
            )
            self._report("input-in-fixed-update", script.game_object, why)

    def callback_timed(
        self, source: Any, start: float, seconds: float, has_collected: bool
    ) -> None:
        """Checks a callback's duration. `source` is the function or generator that just ran.

        A full garbage collection stalls whichever callback it falls in, through no fault of that.
        """
        code = getattr(source, "__code__", None) or getattr(source, "gi_code", None)
        script = self._loop.script
        counts = self.slow.pop(script, {})
        count = counts.pop(code, 0) + 1
        if counts:
            self.slow[script] = counts
        if seconds > SLOW_CALLBACK and code and self._loop.callback not in ("start", "on_enable"):
            self.slow.setdefault(script, {})[code] = count
            is_excused = has_collected or _file_use.began_at >= start
            has_stalled = seconds > STALLED_CALLBACK and not is_excused
            if count >= REPEAT_LIMIT or has_stalled:
                site = Site(code.co_filename, code.co_firstlineno)
                why = (
                    f"spent {1000 * seconds:.0f} ms in {code.co_qualname}, which holds up the game"
                )
                self._report("slow-callback", script and script.game_object, why, site)

    def after_step(self) -> None:
        for (body, site), (size, step) in list(self._kicks.items()):
            if step < self._loop.time._steps:
                del self._kicks[body, site]
                why = f"is kicked by a force of {size:g} for one step, whose length sets the speed"
                self._report("impulse-as-force", body, why, site)

    def _report(self, code: str, part: Any, why: str, site: Site | None = None) -> None:
        site = site or _user_site()
        if (code, site) not in self.findings:
            subject = "The scene" if part is None else label(part)
            place = f"{site.file}:{site.line}"
            finding = Finding(code, subject, f"{subject} {why}.", _FIXES[code], place)
            self.findings[code, site] = finding
            text = f"{code}: {finding.message} {finding.fix}"
            warnings.warn_explicit(text, PhysicsWarning, *site)
