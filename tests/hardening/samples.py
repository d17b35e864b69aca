"""Valid files to start from: those that the readers' own tests write, which use every feature."""

import contextlib
import importlib
import inspect
from pathlib import Path

from gltf_maker import Maker
from unity_maker import Project

TESTS = Path(__file__).parents[1]
REAL_FILES = TESTS.parents[1] / "shared" / "data"


class Written(BaseException):
    """Ends a test as soon as its file is on disk."""


class StoppingProject(Project):
    def load(self, **_):
        self.path.write_text(self.text(), encoding="utf-8")
        raise Written(self.path)


class StoppingMaker(Maker):
    def write(self, *args, **keywords):
        raise Written(super().write(*args, **keywords))


def written_by(pattern, fixture, maker, folder):
    """The first file of each test that takes only that fixture."""
    for file in sorted(TESTS.glob(pattern)):
        if "real" in file.name or "bad" in file.name:
            continue
        module = importlib.import_module(".".join(file.relative_to(TESTS).with_suffix("").parts))
        for name, test in vars(module).items():
            if name.startswith("test_") and list(inspect.signature(test).parameters) == [fixture]:
                (home := folder / f"{file.stem}-{name}").mkdir()
                try:
                    test(maker(home))
                except Written as written:
                    yield written.args[0]


def unity_scenes(folder):
    return list(written_by("formats/unity/test_*.py", "project", StoppingProject, folder))


def gltf_files(folder):
    return list(written_by("formats/test_gltf_*.py", "gltf", StoppingMaker, folder))


@contextlib.contextmanager
def replaced(path, data):
    before = path.read_bytes()
    path.write_bytes(data)
    try:
        yield
    finally:
        path.write_bytes(before)
