"""Writes profiled steps in Chrome's Trace Event Format, whose times are in microseconds."""

import json
import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tumble.kinematics.files import replacing
from tumble.profiling.figures import StepProfile
from tumble.profiling.monitor import clock_shift


def save(steps: Sequence[StepProfile], path: str | os.PathLike[str]) -> None:
    with replacing(Path(path)) as temporary:
        write(steps, temporary)


def write(steps: Sequence[StepProfile], path: Path) -> None:
    with path.open("w", encoding="ascii") as file:
        file.write('{"displayTimeUnit": "ms", "traceEvents": [\n')
        file.write(json.dumps(_metadata("process_name", 0, "Tumble")))
        file.writelines(f",\n{json.dumps(event)}" for event in _events(steps))
        file.write("\n]}\n")


def _metadata(kind: str, thread: int, name: str) -> dict[str, Any]:
    return {"ph": "M", "name": kind, "pid": 1, "tid": thread + 1, "args": {"name": name}}


def _events(steps: Sequence[StepProfile]) -> Iterator[dict[str, Any]]:
    timed = [(step, step._timeline) for step in steps if step._timeline]
    zero = min((began for _, line in timed for _, began, _ in line.spans), default=0.0)

    def timestamp(ms: float) -> float:
        # Round to eighths of a microsecond, which add up exactly, so that rounding cannot make a
        # span outlast its parent.
        return round(8000 * (ms - zero)) / 8

    def span(name: str, thread: int, began: float, ended: float) -> dict[str, Any]:
        times = {"ts": timestamp(began), "dur": timestamp(ended) - timestamp(began)}
        return {"ph": "X", "name": name, "pid": 1, "tid": thread + 1, **times}

    for thread in range(max((len(step.threads) for step in steps), default=1)):
        yield _metadata("thread_name", thread, f"Worker {thread}" if thread else "Stepping thread")
    for step, timeline in timed:
        for name, began, ended in sorted(timeline.spans, key=lambda s: (s[1], -s[2])):
            details = {"args": {"time": step.time}} if name.endswith(".step") else {}
            yield span(name, 0, began, ended) | details
        for thread, packed in timeline.workers:
            for began, ended in struct.iter_unpack("dd", packed):
                yield span("Work", thread, began + clock_shift(), ended + clock_shift())
        now = timestamp(max(ended for _, _, ended in timeline.spans))
        for name, count in step.counts.items():
            yield {"ph": "C", "name": name, "pid": 1, "ts": now, "args": {"count": count}}
        yield {"ph": "C", "name": "bytes", "pid": 1, "ts": now, "args": step.memory}
