"""Results as Markdown."""

from collections.abc import Iterator, Sequence

from harness import targets
from harness.catalogue import ENGINES, SUFFIXES, TRIALS
from harness.results import Results

Row = Sequence[str]

RAYS = {"single_ray_ns": "A single ray, ns", "batched_ray_ns": "A ray in a batch, ns"}
GROWTH = {
    "us_per_body": "µs per awake body",
    "kb_per_body": "kB per body",
    "asleep_us": "µs per step, all asleep",
}
LABELS = {"step_ms": "ms per step", **GROWTH} | {
    figure: title[0].lower() + title[1:] for figure, title in (targets.CALLS | RAYS).items()
}


def number(value: float | None) -> str:
    if value is None:
        return ""
    if abs(value) < 0.001:
        return "0" if value == 0 else "< 0.001"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}×"


def table(head: Row, rows: list[Row], labels: int = 1) -> str:
    """Without the rows and columns that hold nothing. The first `labels` columns do not count."""
    rows = [row for row in rows if any(row[labels:])]
    kept = [i for i in range(len(head)) if any(row[i] for row in rows)]
    lines = [head, ["---"] * len(head), *rows] if rows else []
    return "\n".join("| " + " | ".join(line[i] for i in kept) + " |" for line in lines)


def cells(results: Results, trial: str, figure: str, dim: int, threads: int = 1) -> Iterator[str]:
    """One for each engine of this dimension."""
    for name, engine in ENGINES.items():
        if dim in engine.dims:
            record = results.find(trial, name, threads)
            text = number(record.get(figure)) if record else ""
            if record and record.error:
                text = "failed"
            yield f"{text} †" if text and record and record.faults() else text


def titles(dim: int) -> list[str]:
    return [engine.title for engine in ENGINES.values() if dim in engine.dims]


def named(group: str, dim: int = 3) -> list[str]:
    return [name for name, trial in TRIALS.items() if (trial.group, trial.dim) == (group, dim)]


def speed(results: Results, dim: int) -> str:
    rows: list[Row] = [
        [
            name,
            number(results.get(name, "tumble", "bodies", threads)),
            str(threads),
            *cells(results, name, "step_ms", dim, threads),
            times(results.lead(name, "step_ms", threads)),
        ]
        for name in named("speed", dim)
        for threads in results.about["threads"]
    ]
    return table([f"{dim}D scene", "Bodies", "Threads", *titles(dim), "Lead"], rows, labels=3)


def evenness(results: Results) -> str:
    def worst(name: str, figure: str) -> str:
        found = (results.get(name, "tumble", figure, n) for n in results.about["threads"])
        return times(max(filter(None, found), default=None))

    rows: list[Row] = [
        [
            name,
            number(results.get(name, "tumble", "step_ms")),
            times(targets.gain(results, name)),
            worst(name, "first_step"),
            worst(name, "worst_step"),
        ]
        for name in named("speed") + named("speed", 2) + named("small") + named("kits")
    ]
    head = ["Scene", "ms on one thread", "Gain from two", "First step", "Worst later step"]
    return table(head, rows)


def costs(results: Results, dim: int) -> str:
    suffix = SUFFIXES[dim]
    lines = [(f"calls{suffix}", figure, title) for figure, title in targets.CALLS.items()]
    lines += [(f"rays{suffix}", figure, title) for figure, title in RAYS.items()]
    for figure, title in GROWTH.items():
        for name in named("growth", dim):
            counts = (results.get(name, engine, "bodies") for engine in ENGINES)
            lines.append((name, figure, f"{number(next(filter(None, counts), 0))} cubes: {title}"))
    rows: list[Row] = [
        [title, *cells(results, trial, figure, dim), times(results.lead(trial, figure))]
        for trial, figure, title in lines
    ]
    return table([f"{dim}D", *titles(dim), "Lead"], rows)


def solidity(results: Results, dim: int) -> str:
    rows: list[Row] = [
        [row.title, row.goal, *cells(results, row.trial + SUFFIXES[dim], row.figure, dim)]
        for row in targets.SOLIDITY
    ]
    return table([f"{dim}D", "Goal", *titles(dim)], rows, labels=2)


def defeats(results: Results) -> Iterator[str]:
    for record in results.records:
        if record.engine != "tumble" or TRIALS[record.trial].group == "solidity":
            continue
        for figure in ["step_ms", *record.figures.keys() - {"bodies"}]:
            ours, best = record.get(figure), results.best_peer(record.trial, figure, record.threads)
            if ours and best and best[0] < ours:
                yield (
                    f"- {where(record.trial, record.threads)}, {LABELS[figure]}: "
                    f"{ENGINES[best[1]].title} {number(best[0])}, Tumble {number(ours)}."
                )


def where(trial: str, threads: int) -> str:
    return f"`{trial}`" + (f" on {threads} threads" if threads > 1 else "")


def markdown(results: Results, chart: str | None = None) -> str:
    about = results.about
    engines = ", ".join(f"{ENGINES[e].title} ({package})" for e, package in results.engines.items())
    opening = f"Measured on {about['date']}: {about['machine']}. {engines}."
    opening += f" Times are the best of {about['repeats']}."
    if about["scale"] != 1:
        opening += f" **Scenes have {about['scale']:g} times their usual number of bodies.**"
    for engine, reason in results.missing.items():
        opening += f" {ENGINES[engine].title} was left out: {reason}."
    goals: list[Row] = [[*v[:3], "yes" if v.met else "**no**"] for v in targets.verdicts(results)]
    faults = [
        f"- {ENGINES[r.engine].title} in {where(r.trial, r.threads)}: {'; '.join(r.faults())}."
        for r in results.records
        if r.faults()
    ]
    sections = {
        "Milliseconds per step": [
            f"![Each peer's time for a step over Tumble's, by scene]({chart})" if chart else "",
            *(speed(results, dim) for dim in SUFFIXES),
        ],
        "Tumble's threads and slowest steps": [evenness(results)],
        "Calls, rays and large worlds": [costs(results, dim) for dim in SUFFIXES],
        "Solidity": [solidity(results, dim) for dim in SUFFIXES],
        "Goals": [table(["Measure", "Goal", "Measured", "Met"], goals)],
        "Where a peer is faster or leaner": ["\n".join(sorted(defeats(results)))],
        "Unsound runs (†)": ["\n".join(faults)],
    }
    blocks = [opening]
    for title, parts in sections.items():
        if any(parts):
            blocks += [f"### {title}", *filter(None, parts)]
    return "\n\n".join(blocks) + "\n"
