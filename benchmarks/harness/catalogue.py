"""Every engine and every trial, by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from harness import kits, scenes, solidity, timing


class Engine(NamedTuple):
    title: str
    package: str
    version: str  # Pinned, as some adapters reach below a package's public interface.
    dims: tuple[int, ...]
    python: tuple[int, int] = (3, 11)  # The oldest that it runs on.


ENGINES = {
    "tumble": Engine("Tumble", "tumble", "", (3, 2)),
    "box3d": Engine("Box3D", "robox3d", "0.1.0", (3,)),
    "rapier": Engine("Rapier", "rapier3d", "0.36.1", (3,)),
    "jolt": Engine("Jolt", "culverin", "0.15.0", (3,), python=(3, 12)),
    "box2d": Engine("Box2D", "pyb2d3", "0.11.1", (2,)),
    "chipmunk": Engine("Chipmunk", "pymunk", "7.4.0", (2,)),
}


class Trial(NamedTuple):
    group: str
    dim: int
    run: Callable[[timing.Setup], timing.Measured]

    @property
    def threaded(self) -> bool:
        return self.group in ("speed", "small")

    def takes(self, engine: str) -> bool:
        alone = self.group in ("small", "kits")
        return self.dim in ENGINES[engine].dims and (engine == "tumble" or not alone)


CLASSIC = (scenes.pyramid, scenes.pile, scenes.hulls_on_mesh, scenes.chains)
GAMELIKE = (scenes.ragdolls, scenes.city, scenes.drum, scenes.islands)
SOLIDITY = (
    solidity.column,
    solidity.heavy,
    solidity.loaded_chain,
    solidity.bullets,
    solidity.slide,
    solidity.bounce,
)
SUFFIXES = {3: "", 2: "2d"}

TRIALS = {
    **{s.__name__: Trial("speed", 3, partial(timing.stepping, s)) for s in CLASSIC + GAMELIKE},
    **{f"{s.__name__}2d": Trial("speed", 2, partial(timing.stepping, s)) for s in CLASSIC},
    **{f"pile_{n}": Trial("small", 3, partial(timing.small, n / 4000)) for n in (20, 100, 400)},
    **{f"stacks_{n}k": Trial("growth", 3, partial(timing.growth, n * 1000)) for n in (10, 100)},
    **{run.__name__: Trial("kits", 3, run) for run in (kits.cars, kits.characters)},
    **{
        run.__name__ + suffix: Trial(group, dim, run)
        for group, runs in (("python", (timing.calls, timing.rays)), ("solidity", SOLIDITY))
        for run in runs
        for dim, suffix in SUFFIXES.items()
    },
}
GROUPS = list(dict.fromkeys(trial.group for trial in TRIALS.values()))
