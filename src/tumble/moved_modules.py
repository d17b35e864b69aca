"""Lets stored pickles find the modules that have moved since they were written."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# A row stays for good, and follows its module through any later move.
MOVED = {
    "tumble.physics.three": "tumble.physics.world3d",
    "tumble.physics.two": "tumble.physics.world2d",
    "tumble.physics.joints.three": "tumble.physics.joints.joints3d",
    "tumble.physics.joints.two": "tumble.physics.joints.joints2d",
    "tumble.physics.reasons": "tumble.physics.filter_explanation",
    "tumble.kits.character.footing": "tumble.kits.character.ground",
}


class MovedModuleFinder:
    """For `sys.meta_path`. It is also the loader of what it finds."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
