"""How far the loop has come in its step or frame.

A game that is saved from a callback keeps what is left of them, and the loaded game does that
first. Otherwise some scripts would miss a callback, or get one twice.
"""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tumble.scene.scripts.behaviour import CONTROLLER_HIT, EVENTS, TEAR, UPDATES, Script
from tumble.scene.scripts.event_dispatch import EventDispatcher
from tumble.scene.scripts.runtime_checks import CALLS

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject
    from tumble.scene.scripts.loop import Loop

# The stages of a frame, in order. Those from STEP to TIMERS make up each of its steps.
IDLE, FRAME, STEP, FIXED_UPDATE, EVENTS_3D, EVENTS_2D, HITS, TIMERS, UPDATE, LATE_UPDATE = range(10)
ROUNDS = dict(zip(UPDATES, (FIXED_UPDATE, UPDATE, LATE_UPDATE), strict=True))


class Call(NamedTuple):
    """A callback that these scripts have yet to get."""

    name: str
    scripts: list[Script]
    argument: Any = None
    collider: Any = None  # That of the event's dispatcher.


class Unfinished(NamedTuple):
    stage: int  # The last that was begun.
    is_in_frame: bool
    calls: list[Call]
    doomed: list[object]  # What is destroyed at the end of this round of callbacks.


class Progress:
    def __init__(self) -> None:
        self.owed: deque[Call] = deque()  # The calls of a loaded game, while they are being made.
        self.reset()

    def reset(self) -> None:
        self.stage = IDLE
        self.is_in_frame = False
        # The scripts that a round has yet to call, or the objects that have yet to hear of hits.
        self.remaining: Iterator[Any] | None = None
        # The running callback's script, name and arguments, and then the same for its caller.
        self.call: tuple[Any, ...] | None = None
        self.destroyed: object = None  # What is being destroyed.

    def begins(self, stage: int) -> bool:
        """Enters a stage, unless a loaded game had come that far before it was saved."""
        if stage <= self.stage:
            return False
        self.stage = stage
        return True


def unfinished_work(loop: Loop) -> Unfinished | None:
    """What the loop would still do before it returns to its caller."""
    progress = loop.progress
    doomed = [target for target in (progress.destroyed, *loop.doomed) if target is not None]
    calls = [*_rest_of_running_calls(progress), *progress.owed]
    if (loaded := loop.unfinished) is not None:
        return loaded._replace(calls=calls + loaded.calls, doomed=doomed + loaded.doomed)
    remaining = list(copy.copy(progress.remaining) or ())
    calls += (Call(name, remaining) for name, stage in ROUNDS.items() if stage == progress.stage)
    if progress.stage == HITS:
        for owner in remaining:
            character = owner.character_controller
            if character and character.desired_velocity is not None:
                calls += _hit_calls(owner, character.hits)
    for world in loop._scene._worlds:
        for _, _, handler, event in world._callbacks.due:
            if isinstance(handler, EventDispatcher):
                scripts = list(handler.game_object._scripts)
                calls.append(Call(handler.name, scripts, event, handler.collider))
    if progress.stage == IDLE and not calls and not doomed:
        return None
    return Unfinished(progress.stage, progress.is_in_frame, calls, doomed)


def _rest_of_running_calls(progress: Progress) -> Iterator[Call]:
    """An event or a hit that one script is hearing of goes on to its object's later scripts."""
    call = progress.call
    while call is not None:
        script, name, arguments, call = call
        if name not in (*EVENTS, CONTROLLER_HIT, TEAR) or script not in script.game_object._scripts:
            continue
        owner = script.game_object
        if later := owner._scripts[owner._scripts.index(script) + 1 :]:
            yield Call(name, list(later), *arguments)
        if name == CONTROLLER_HIT and (character := owner.character_controller):
            hits = character.hits
            if arguments[0] in hits:
                yield from _hit_calls(owner, hits[hits.index(arguments[0]) + 1 :])


def _hit_calls(owner: GameObject, hits: tuple[Any, ...]) -> list[Call]:
    return [Call(CONTROLLER_HIT, list(owner._scripts), hit) for hit in hits]


def finish(loop: Loop, work: Unfinished) -> None:
    """Does the rest of the step or frame in which a loaded game was saved."""
    progress = loop.progress
    loop.unfinished = None
    progress.stage, progress.is_in_frame = work.stage, work.is_in_frame
    progress.owed = deque(work.calls)
    try:
        with loop, loop.input._withheld():
            loop.doomed += work.doomed
            loop.frame_moves.is_updating = work.stage >= UPDATE
            if STEP <= work.stage <= TIMERS:
                loop.time._steps -= 1  # It was counted when it began.
                loop._run_observed(lambda: loop._step(CALLS, work.stage))
            else:
                make_owed_calls(loop)
            if work.is_in_frame:
                loop._finish_frame(work.stage)
    finally:
        progress.owed.clear()
        progress.reset()
        loop.frame_moves.is_updating = False
        loop.checks.watch.use_clock(CALLS)


def make_owed_calls(loop: Loop) -> None:
    while loop.progress.owed:
        name, scripts, argument, collider = loop.progress.owed.popleft()
        if name in ROUNDS:
            loop._call_all(name, scripts)
        elif name == CONTROLLER_HIT:
            for script in scripts:
                if script.transform._is_live and not script.is_removed:
                    loop.send(script, name, argument)
        elif scripts:
            EventDispatcher(scripts[0].game_object, name, collider)(argument, scripts)
