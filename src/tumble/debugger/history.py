"""The rewind buffer: the last seconds of a run, as frames to view and snapshots to resume from.

Invariant: while the cursor (`back`) is in the past, the worlds are in the state of the entry at
`restored`, which has a snapshot. Nothing is discarded until `commit`, so rewinding and returning to
the present changes no result.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from tumble.physics.snapshot import Snapshot
from tumble.physics.world import AnyWorld
from tumble.rendering.debug_draw import ColoredLines
from tumble.rendering.frame import RenderFrame
from tumble.rendering.lines import Points
from tumble.scene import Scene
from tumble.scene.drawing import Line

_ENTRY_BYTES, _LINE_BYTES = 1500, 250  # The overhead of the Python objects.
# A scene's snapshot copies every object's transform, so snapshots are spaced to average no more
# than this many objects per step.
_OBJECTS_PER_STEP = 1000
_BYTES_PER_STEP = 100_000  # Snapshot bytes per step, on average. More would slow the run.
_RETRY_STEPS = 500  # Steps after which a snapshot that did not fit is tried again.


@dataclass(slots=True)
class HistoryEntry:
    """The state at the end of a step, with the impacts and queries since the previous entry."""

    frames: list[RenderFrame]  # By world.
    impacts: list[Points]  # By world. Empty in the entry before the first step.
    queries: list[ColoredLines]
    lines: tuple[Line, ...]
    steps: int = 1  # Since the previous entry.
    saved: Snapshot | None = None
    is_edited: bool = False  # Earlier snapshots lack that edit, so they do not stand in for it.
    nbytes: int = 0

    @property
    def time(self) -> float:
        return self.frames[0].time


class History:
    """The buffer of entries. For a scene, a snapshot of `world` covers the whole scene."""

    def __init__(self, world: AnyWorld, scene: Scene | None, seconds: float, budget: float) -> None:
        self._world, self._scene, self._seconds = world, scene, seconds
        self.budget = budget  # Bytes.
        self.entries: deque[HistoryEntry] = deque()
        self.nbytes = 0
        self.back = self.restored = 0  # Both count entries back from the newest.
        self._steps = 0  # The total of all entries.
        self.interval = 1.0  # Steps between snapshots; inf if none fits in the budget.
        self._since_saved = math.inf
        self._reserve = 0  # Bytes that are left free for a snapshot of the present.
        self._present: Snapshot | None = None

    @property
    def _length(self) -> float:
        """The buffer's length in steps."""
        return min(self._seconds / self._world.fixed_delta_time, 1e9)

    def at(self, back: int) -> HistoryEntry:
        return self.entries[-1 - back]

    def add(self, entry: HistoryEntry, may_save: bool = True) -> None:
        entry.nbytes = self._size_of(entry)
        self._since_saved += entry.steps
        wait = _RETRY_STEPS if self.interval == math.inf else self.interval
        if may_save and self._length >= 1 and self._since_saved >= wait:
            self._save(entry, self._length)
        self.entries.append(entry)
        self.nbytes += entry.nbytes
        self._steps += entry.steps
        while len(self.entries) > 1 and (
            self._steps - self.entries[0].steps > self._length + 0.5
            or self.nbytes + self._reserve > self.budget
        ):
            self._discard(self.entries.popleft())

    def amend(self, frames: list[RenderFrame], may_save: bool = True) -> None:
        """Makes the newest entry hold the worlds as they are now, so that an edit is kept in it.

        Unless it `may_save`, the next entry that may gets the snapshot.
        """
        if self.entries:
            entry = self.entries.pop()
            self._discard(entry)
            entry.frames, entry.saved, entry.is_edited = frames, None, True
            if self.interval < math.inf:
                self._since_saved = math.inf
            self.add(entry, may_save)

    def at_newest(self, work: Callable[[], object]) -> None:
        """Does `work` with the worlds at the newest entry's snapshot, and then puts them back."""
        saved, present = self.at(0).saved, self._world.snapshot()
        assert saved is not None
        try:
            self._world.restore(saved)
            work()
        finally:
            self._world.restore(present)

    def clear(self) -> None:
        self.entries.clear()
        self.nbytes, self._steps, self._since_saved = 0, 0, math.inf

    def look_back(self, back: int) -> None:
        """Moves the cursor, and restores the snapshot from which the run would go on."""
        self.back = min(max(back, 0), max(len(self.entries) - 1, 0))
        restored = self._resume_point(self.back) if self.back else 0
        if restored == self.restored:
            return
        if self.restored == 0:  # The present may have been edited since the newest entry.
            self._present = self._world.snapshot()
        saved = self.at(restored).saved if restored else self._present
        assert saved is not None
        self._world.restore(saved)
        self.restored, self._present = restored, self._present if restored else None

    def commit(self) -> None:
        """Makes the restored entry the present, and discards the later ones."""
        for _ in range(self.restored):
            self._discard(self.entries.pop())
            self._since_saved = 0
        self.back = self.restored = 0
        self._present = None

    def _resume_point(self, back: int) -> int:
        """The last snapshot up to an entry, if it has all the edits so far, or else the next."""
        for earlier in range(back, len(self.entries)):
            if self.at(earlier).saved:
                return earlier
            if self.at(earlier).is_edited:
                break
        return next((later for later in range(back - 1, 0, -1) if self.at(later).saved), 0)

    def _discard(self, entry: HistoryEntry) -> None:
        self.nbytes -= entry.nbytes
        self._steps -= entry.steps

    def _save(self, entry: HistoryEntry, length: float) -> None:
        """Takes a snapshot, and sets `interval` so that those which fit span the whole buffer.

        `length` is the buffer's length in steps. Pictures get at most half of the budget.
        """
        saved, self._since_saved = self._world.snapshot(), 0
        size, per_step = saved.nbytes, entry.nbytes / entry.steps
        length = min(length, self.budget / 2 / per_step)
        room = max(self.budget - length * per_step - entry.nbytes, self.budget / 2)
        # Leave room for the present's snapshot, and for one at each end of the buffer.
        count = room // size - 2
        if count < 1:
            self.interval, self._reserve = math.inf, 0
            return
        objects = len(self._scene._objects) if self._scene else 0
        affordable = max(objects // _OBJECTS_PER_STEP, size // _BYTES_PER_STEP, 1)
        self.interval = max(math.ceil(length / count), affordable)
        entry.saved, self._reserve = saved, size
        entry.nbytes += size

    def _size_of(self, entry: HistoryEntry) -> int:
        size = _ENTRY_BYTES + _LINE_BYTES * len(entry.lines)
        size += sum(rows.nbytes for rows in entry.impacts)
        size += sum(strokes.segments.nbytes for strokes in entry.queries)
        before = self.entries[-1].frames if self.entries else []
        for frame in entry.frames:
            arrays = frame.poses, frame.states, frame.joints, frame.ropes, *frame.wheels
            size += sum(array.nbytes for array in (*arrays, *frame.particles))
            size += 0 if frame.islands is None else frame.islands.nbytes
            shared = {id(body.positions) for earlier in before for body in earlier.soft_bodies}
            size += sum(
                b.positions.nbytes for b in frame.soft_bodies if id(b.positions) not in shared
            )
            # Frames share these for as long as they do not change.
            if not any(earlier.colliders is frame.colliders for earlier in before):
                size += 8 * len(frame.colliders) + frame.visible.nbytes
            if not any(earlier.colors is frame.colors for earlier in before):
                size += frame.colors.nbytes
        return size
