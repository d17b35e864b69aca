"""Records measurements of chosen bodies over time."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from tumble import _core
from tumble.kinematics import plotting
from tumble.kinematics.files import csv_writer, replacing
from tumble.kinematics.sampling import Sample, Sampler, chosen_quantities
from tumble.physics.arrays import Floats, read_only
from tumble.physics.body import AnyBody
from tumble.physics.world import AnyWorld, WorldBase

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFAULT_PLOTS = ("position", "speed", "energy", "normal_force", "friction_force")


class Trace:
    """Samples one body, several bodies, or all that a world has now. It takes a sample at once.

    `quantities` limits what is measured, to save time and memory. `names` maps bodies to their
    labels in the CSV and the plot.
    """

    def __init__(
        self,
        bodies: AnyBody | Iterable[AnyBody] | AnyWorld,
        quantities: Iterable[str] | None = None,
        *,
        names: Mapping[AnyBody, str] | None = None,
    ) -> None:
        if isinstance(bodies, WorldBase):
            self._sampler = Sampler(bodies.rigidbodies, quantities, bodies)
        else:
            self._sampler = Sampler(bodies, quantities)
        if not isinstance(names, Mapping | None):
            raise TypeError(f"names must map bodies to text, got {names!r:.120}")
        self._names = [str((names or {}).get(body, body.name)) for body in self._sampler.bodies]
        self._times: list[float] = []
        self._samples: list[Sample] = []
        self.record()

    def record(self, dt: float | None = None) -> None:
        """Takes a sample; call it after a step. It replaces an earlier one of the same time.

        `dt` is the length of that step, if it was not the world's `fixed_delta_time`.
        """
        now, sample = self._sampler.world.time, self._sampler.sample(dt)
        if self._times and self._times[-1] == now:
            del self._times[-1], self._samples[-1]
        self._times.append(now)
        self._samples.append(sample)

    def run(self, seconds: float, step: Callable[[], object] | None = None) -> Self:
        """Steps the world, or calls `step` (such as `scene.step`), and records each step."""
        world = self._sampler.world
        steps = _core.check_not_negative(seconds, "seconds") / world.fixed_delta_time
        for _ in range(math.ceil(steps - 1e-9)):
            before = world.time
            (step or world.step)()
            if world.time == before:
                raise ValueError("step must step the world, as world.step and scene.step do")
            self.record()
        return self

    @property
    def time(self) -> Floats:
        """The world's time at each sample."""
        return read_only(np.array(self._times))

    def __getitem__(self, key: str | tuple[AnyBody | str, str]) -> Floats:
        """`trace[body, "speed"]` has a row per sample; `trace["speed"]` also a column per body."""
        who, name = key if isinstance(key, tuple) and len(key) == 2 else (None, key)
        if name not in self._sampler.quantities:
            raise KeyError(
                f"{name!r} is not a quantity of this trace: use trace[body, quantity] with one of "
                + ", ".join(self._sampler.quantities)
            )
        row = slice(None) if who is None else self._row(who)
        return read_only(np.array([sample[str(name)][row] for sample in self._filled()]))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes a row for each body at each sample."""
        with csv_writer(Path(path), self._sampler) as write:
            for time, sample in zip(self._times, self._filled(), strict=True):
                write(time, sample, self._names)

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        quantities: Iterable[str] | None = None,
        *,
        title: str | None = None,
    ) -> Figure:
        """Returns a matplotlib figure of quantities against time, and saves it to any `path`."""
        recorded = self._sampler.quantities
        if quantities is None:
            quantities = [name for name in _DEFAULT_PLOTS if name in recorded] or recorded
        shown, figure = chosen_quantities(quantities, recorded), plotting.new_figure()
        plotting.draw(figure, self.time, self.__getitem__, recorded, shown, self._names, title)
        if path is not None:
            kind = plotting.picture_format(Path(path))
            with replacing(Path(path)) as temporary:
                plotting.save(figure, temporary, kind)
        return figure

    def _add(self, names: Mapping[AnyBody, str]) -> None:
        """Adds more bodies. Their values in the earlier samples are NaN."""
        self._sampler.add(names)
        self._names += names.values()

    def _filled(self) -> list[Sample]:
        """Returns the samples, padded with NaN so that each has a row for every body."""
        for sample in self._samples:
            for name, values in sample.items():
                if missing := len(self._names) - len(values):
                    padding = np.full((missing, *values.shape[1:]), np.nan)
                    sample[name] = np.concatenate((values, padding))
        return self._samples

    def _row(self, who: AnyBody | str) -> int:
        known = self._names if isinstance(who, str) else self._sampler.bodies
        rows = [row for row, candidate in enumerate(known) if candidate == who]
        if len(rows) != 1:
            raise KeyError(f"{who!r} matches {len(rows)} bodies of this trace, and must match one")
        return rows[0]

    def __len__(self) -> int:
        return len(self._times)

    def __repr__(self) -> str:
        return f"<Trace of {len(self._names)} bodies, with {len(self)} samples>"
