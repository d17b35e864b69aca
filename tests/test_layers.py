"""Imports and includes point one way. `lint-imports` holds Python's packages to their layers."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE, SOURCE = ROOT / "core", ROOT / "src"
# A folder includes only itself and those before it.
LAYERS = ["base", "raster", "geometry", "collision", "state", "solver", "queries", "dynamics"]
LAYERS += ["hierarchy", "systems", "serialize", "world"]


def includes():
    files = (path for path in CORE.rglob("*") if path.suffix in (".h", ".cpp"))
    return {
        path.relative_to(CORE).as_posix(): re.findall(
            r'^#include "(.*\.h)"', path.read_text(encoding="utf-8"), re.MULTILINE
        )
        for path in files
    }


def reached_from(graph, start):
    found = [start]
    for file in found:
        found += (other for other in graph[file] if other not in found)
    return found


def test_the_cores_folders_include_only_those_below():
    rank = {name: i for i, name in enumerate([*LAYERS, "bindings", "tests"])}
    upward = [
        (file, other)
        for file, others in includes().items()
        for other in others
        if rank[other.split("/")[0]] > rank[file.split("/")[0]]
    ]
    assert upward == []


def test_no_headers_include_each_other():
    graphlib.TopologicalSorter(includes()).prepare()


def test_no_binding_depends_on_the_solver_or_its_tuning():
    graph = includes()
    for file in (file for file in graph if file.startswith("bindings/")):
        reached = reached_from(graph, file)
        assert [f for f in reached if f.startswith("solver/") or f == "base/tuning.h"] == [], file


def test_only_the_bindings_and_the_registry_know_a_system():
    def system_of(file):
        return file.split("/")[1] if re.match(r"systems/\w+/", file) else None

    for file, others in includes().items():
        if not file.startswith(("bindings/", "systems/registry")):
            assert {system_of(other) for other in others} <= {None, system_of(file)}, file


def imported_at_run_time(node):
    """Late imports count too, but not those that only a type checker follows."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, None) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from ((node.module, alias.name) for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_at_run_time(child)


def test_no_modules_import_each_other():
    paths = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in SOURCE.rglob("*.py")
    }
    known = {*paths, "tumble._core"}
    graph = {
        module: {
            f"{source}.{name}" if f"{source}.{name}" in known else source
            for source, name in imported_at_run_time(ast.parse(path.read_text(encoding="utf-8")))
        }
        for module, path in paths.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" <- ".join(error.args[1]))
