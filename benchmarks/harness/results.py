"""What a run measured, and its JSON."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.judges import Check

VERSION = 1
NEIGHBOURS = 5  # Steps on each side that a step is compared with.


@dataclass
class Record:
    """One engine's result in one trial."""

    trial: str
    engine: str
    threads: int
    figures: dict[str, float] = field(default_factory=dict)
    checks: list[Any] = field(default_factory=list)  # The fields of each `Check`.
    steps_ms: list[float] = field(default_factory=list)
    error: str = ""

    def faults(self) -> list[str]:
        failed = [check for fields in self.checks if not (check := Check(*fields)).passed]
        found = [f"{c.name}: {c.value:.3g}, over {c.most:g}" for c in failed]
        return [self.error] if self.error else found

    def keep_best(self, other: "Record") -> None:
        """The least of each time, and the worst of each check. An error in any repeat stays."""
        if other.error:
            self.error = other.error
            return
        self.steps_ms = list(map(min, self.steps_ms, other.steps_ms))
        self.figures = {name: min(x, other.figures[name]) for name, x in self.figures.items()}
        pairs = zip(self.checks, other.checks, strict=True)
        self.checks = [max(pair, key=lambda c: (math.isnan(c[1]), c[1])) for pair in pairs]

    def get(self, figure: str) -> float | None:
        """A figure, or one that follows from the times of the steps."""
        if self.error:
            return None
        times = self.steps_ms
        match figure if times else "":
            case "step_ms":
                return fmean(times)
            case "us_per_body":
                return fmean(times) * 1000 / self.figures["bodies"]
            case "first_step":
                return spike(times, 0)
            case "worst_step":
                return max(spike(times[1:], i) for i in range(len(times) - 1))
        return self.figures.get(figure)


def spike(times: list[float], i: int) -> float:
    """A step's time over the mean of the steps around it."""
    return times[i] / fmean(times[max(0, i - NEIGHBOURS) : i] + times[i + 1 : i + 1 + NEIGHBOURS])


@dataclass
class Results:
    about: dict[str, Any]
    engines: dict[str, str]  # The package and version of each that ran.
    missing: dict[str, str]  # Why each of the others did not.
    records: list[Record] = field(default_factory=list)

    def find(self, trial: str, engine: str, threads: int = 1) -> Record | None:
        key = trial, engine, threads
        return next((r for r in self.records if (r.trial, r.engine, r.threads) == key), None)

    def get(self, trial: str, engine: str, figure: str, threads: int = 1) -> float | None:
        record = self.find(trial, engine, threads)
        return record.get(figure) if record else None

    def best_peer(self, trial: str, figure: str, threads: int = 1) -> tuple[float, str] | None:
        """The least figure among the peers that were sound, and whose it is."""
        return min(
            (
                (value, r.engine)
                for r in self.records
                if (r.trial, r.threads) == (trial, threads) and r.engine != "tumble"
                if not r.faults() and (value := r.get(figure)) is not None
            ),
            default=None,
        )

    def lead(self, trial: str, figure: str, threads: int = 1) -> float | None:
        """The best sound peer's figure over Tumble's."""
        ours, best = (
            self.get(trial, "tumble", figure, threads),
            self.best_peer(trial, figure, threads),
        )
        return best[0] / ours if ours and best else None

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Results":
        data = json.loads(path.read_text())
        if not isinstance(data, dict) or data.pop("version", None) != VERSION:
            raise ValueError(f"{path} does not hold results of version {VERSION}")
        return cls(**data | {"records": [Record(**record) for record in data["records"]]})
