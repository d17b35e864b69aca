"""The goals that Tumble is held to, and whether a run met them."""

from collections.abc import Callable, Iterator
from statistics import geometric_mean
from typing import NamedTuple

from harness.catalogue import CLASSIC, SUFFIXES, TRIALS
from harness.results import Results


class Solid(NamedTuple):
    trial: str
    figure: str
    title: str
    goal: str
    holds: Callable[[float], bool]


SOLIDITY = (
    Solid("column", "column", "Cubes that stand in a column, awake", "50", lambda x: x >= 50),
    Solid("heavy", "sink_100_mm", "Sinking on a cube 100× lighter, mm", "< 3", lambda x: x < 3),
    Solid("heavy", "sink_1000_mm", "On one 1,000× lighter, mm", "< 10", lambda x: x < 10),
    Solid(
        "loaded_chain", "stretch_percent", "Stretch of a loaded chain, %", "< 1", lambda x: x < 1
    ),
    Solid("bullets", "bullets_through", "Bullets through a wall, of 200", "0", lambda x: x == 0),
    Solid("slide", "kick_mm_per_s", "Kick when sliding on a mesh, mm/s", "< 1", lambda x: x < 1),
    Solid(
        "bounce",
        "tenth_bounce",
        "Tenth bounce over the first",
        "0.99 to 1.01",
        lambda x: 0.99 <= x <= 1.01,
    ),
)
CALLS = {
    "position_ns": "Reading a position, ns",
    "force_ns": "Adding a force, ns",
    "empty_step_ns": "Stepping an empty world, ns",
    "tiny_step_ns": "Stepping a world of one body, ns",
    "create_ms": "Creating 10,000 bodies, ms",
    "create_and_step_ms": "Creating them and their first step, ms",
}


class Verdict(NamedTuple):
    title: str
    goal: str
    measured: str
    met: bool


Ratios = dict[str, float | None]


def least(title: str, goal: float, ratios: Ratios) -> Iterator[Verdict]:
    """Nothing is said of a goal unless all that it covers was measured."""
    if known := complete(ratios):
        where = min(known, key=known.__getitem__)
        yield Verdict(title, f"≥ {goal:g}×", at(known, where), known[where] >= goal)


def most(title: str, goal: float, ratios: Ratios) -> Iterator[Verdict]:
    if known := complete(ratios):
        where = max(known, key=known.__getitem__)
        yield Verdict(title, f"≤ {goal:g}×", at(known, where), known[where] <= goal)


def complete(ratios: Ratios) -> dict[str, float]:
    known = {name: ratio for name, ratio in ratios.items() if ratio is not None}
    return known if len(known) == len(ratios) else {}


def at(ratios: dict[str, float], where: str) -> str:
    return f"{ratios[where]:.2f}×" + (f" ({where})" if len(ratios) > 1 else "")


def over(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


def gain(results: Results, trial: str) -> float | None:
    """Tumble's time on one thread over its time on two."""
    return over(*(results.get(trial, "tumble", "step_ms", threads) for threads in (1, 2)))


def verdicts(results: Results) -> Iterator[Verdict]:
    classic = [scene.__name__ for scene in CLASSIC]
    for threads, on in ((1, "one thread"), (2, "two threads")):
        leads = {name: results.lead(name, "step_ms", threads) for name in classic}
        if known := complete(leads):
            mean = geometric_mean(known.values())
            yield from least(
                f"Lead in the first four scenes, {on}: geometric mean", 1.5, {"": mean}
            )
        yield from least(f"Lead in the first four scenes, {on}: least", 1, leads)
        flat = {
            name: over(*(results.get(name, e, "step_ms", threads) for e in ("box2d", "tumble")))
            for name in ("pyramid2d", "pile2d")
        }
        yield from least(f"Lead over Box2D in the pyramid and pile, {on}", 1.2, flat)

    large = [*classic, "pyramid2d", "pile2d"]
    small = [name for name, trial in TRIALS.items() if trial.group == "small"]
    yield from least(
        "Two threads against one, those six", 1.7, {n: gain(results, n) for n in large}
    )
    # A world that stays on one thread gives 1 and noise, so 3% is allowed for the noise.
    yield from least("Two threads against one, small", 0.97, {n: gain(results, n) for n in small})

    rates = [results.best_peer("rays", f"{way}_ray_ns") for way in ("single", "batched")]
    best = min((rate[0] for rate in rates if rate), default=None)
    ours = results.get("rays", "tumble", "batched_ray_ns")
    yield from least("Lead in batched rays", 2.5, {"": over(best, ours)})
    for dim, suffix in SUFFIXES.items():
        leads = {f.rpartition("_")[0]: results.lead(f"calls{suffix}", f) for f in CALLS}
        yield from least(f"Lead in calls and creation, {dim}D", 1, leads)

    timed = [
        r for r in results.records if r.engine == "tumble" and TRIALS[r.trial].group == "speed"
    ]
    for figure, title in (("first_step", "First step"), ("worst_step", "Worst later step")):
        spikes = {f"{r.trial} on {r.threads}": r.get(figure) for r in timed}
        yield from most(f"{title} against its neighbours, in large scenes", 3, spikes)

    times = (results.get(name, "tumble", "us_per_body") for name in ("stacks_100k", "stacks_10k"))
    yield from most("Time per body, 100,000 against 10,000", 1.5, {"": over(*times)})
    memory = over(1, results.lead("stacks_100k", "kb_per_body"))
    yield from most("Memory at 100,000 against the leanest peer", 1, {"": memory})

    held = [
        row.holds(value)
        for row in SOLIDITY
        for suffix in SUFFIXES.values()
        if (value := results.get(row.trial + suffix, "tumble", row.figure)) is not None
    ]
    if held:
        yield Verdict("Solidity goals", "all", f"{sum(held)} of {len(held)}", all(held))
    if sound := [not r.faults() for r in results.records if r.engine == "tumble"]:
        yield Verdict("Sound runs", "all", f"{sum(sound)} of {len(sound)}", all(sound))
