"""The last seconds of a run: pictures to look at, and snapshots to go on from.

Invariant: while the cursor is in the past, the worlds stand at `footing`, which is a moment with a
snapshot. Nothing is forgotten until `commit`, so looking back and returning changes no result.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

from tumble.looks.marks import Strokes
from tumble.looks.picture import Picture
from tumble.looks.strokes import Points
from tumble.physics.snapshot import Snapshot
from tumble.physics.world import AnyWorld
from tumble.scene import Scene
from tumble.scene.drawing import Line

_MOMENT_BYTES, _LINE_BYTES = 1500, 250  # Of Python's own objects.
_OBJECTS_A_STEP = 50  # A scene's snapshot reads every object in Python, so a large one takes fewer.
_BYTES_A_STEP = 100_000  # Of snapshots, on average: copying more would slow the run.
_RETRY = 500  # Steps after which a snapshot that did not fit is tried again.


@dataclass(slots=True)
class Moment:
    """The end of a step, with the impacts and queries since the moment before."""

    pictures: list[Picture]  # By world.
    impacts: list[Points]  # By world; none in the moment before the first step.
    queries: list[Strokes]
    lines: tuple[Line, ...]
    steps: int = 1  # Since the moment before.
    saved: Snapshot | None = None
    nbytes: int = 0

    @property
    def time(self) -> float:
        return self.pictures[0].time


class History:
    """A snapshot of a scene's `world` is one of the whole scene."""

    def __init__(self, world: AnyWorld, scene: Scene | None, seconds: float, budget: float) -> None:
        self._world, self._scene, self._seconds = world, scene, seconds
        self.budget = budget  # Bytes.
        self.moments: deque[Moment] = deque()
        self.nbytes = 0
        self.back = self.footing = 0  # In moments before the newest.
        self._steps = 0  # Of all the moments.
        self.interval = 1.0  # Steps between snapshots; inf if none fits in the budget.
        self._since_saved = math.inf
        self._reserve = 0  # Bytes that are left free for a snapshot of the present.
        self._present: Snapshot | None = None

    def at(self, back: int) -> Moment:
        return self.moments[-1 - back]

    def add(self, moment: Moment, may_save: bool = True) -> None:
        moment.nbytes = self._weigh(moment)
        length = min(self._seconds / self._world.fixed_delta_time, 1e9)  # Steps.
        self._since_saved += moment.steps
        wait = _RETRY if self.interval == math.inf else self.interval
        if may_save and length >= 1 and self._since_saved >= wait:
            self._save(moment, length)
        self.moments.append(moment)
        self.nbytes += moment.nbytes
        self._steps += moment.steps
        while len(self.moments) > 1 and (
            self._steps - self.moments[0].steps > length + 0.5
            or self.nbytes + self._reserve > self.budget
        ):
            self._forget(self.moments.popleft())

    def clear(self) -> None:
        self.moments.clear()
        self.nbytes, self._steps, self._since_saved = 0, 0, math.inf

    def look_back(self, back: int) -> None:
        """Puts the worlds at the last snapshot up to then; if there is none, at the next one."""
        self.back = min(max(back, 0), max(len(self.moments) - 1, 0))
        candidates = [*range(self.back, len(self.moments)), *range(self.back - 1, 0, -1)]
        footing = next((n for n in candidates if self.at(n).saved), 0) if self.back else 0
        if footing == self.footing:
            return
        if self.footing == 0:  # It may have been edited since its moment.
            self._present = self._world.snapshot()
        saved = self.at(footing).saved if footing else self._present
        assert saved is not None
        self._world.restore(saved)
        self.footing, self._present = footing, self._present if footing else None

    def commit(self) -> None:
        """Makes the footing the present, and forgets what came after it."""
        for _ in range(self.footing):
            self._forget(self.moments.pop())
            self._since_saved = 0
        self.back = self.footing = 0
        self._present = None

    def _forget(self, moment: Moment) -> None:
        self.nbytes -= moment.nbytes
        self._steps -= moment.steps

    def _save(self, moment: Moment, length: float) -> None:
        """Spreads the snapshots that fit over the whole length. Pictures get half at most."""
        saved, self._since_saved = self._world.snapshot(), 0
        size, per_step = saved.nbytes, moment.nbytes / moment.steps
        length = min(length, self.budget / 2 / per_step)
        room = max(self.budget - length * per_step - moment.nbytes, self.budget / 2)
        count = room // size - 2  # The present's is one, and both ends of the length may have one.
        if count < 1:
            self.interval, self._reserve = math.inf, 0
            return
        objects = len(self._scene._objects) if self._scene else 0
        affordable = max(objects // _OBJECTS_A_STEP, size // _BYTES_A_STEP, 1)
        self.interval = max(math.ceil(length / count), affordable)
        moment.saved, self._reserve = saved, size
        moment.nbytes += size

    def _weigh(self, moment: Moment) -> int:
        size = _MOMENT_BYTES + _LINE_BYTES * len(moment.lines)
        size += sum(rows.nbytes for rows in moment.impacts)
        size += sum(strokes.segments.nbytes for strokes in moment.queries)
        before = [p.parts for p in self.moments[-1].pictures] if self.moments else []
        for picture in moment.pictures:
            size += picture.poses.nbytes + picture.standings.nbytes
            size += 0 if picture.islands is None else picture.islands.nbytes
            if not any(parts is picture.parts for parts in before):
                size += 8 * len(picture.parts)
        return size
