"""What to say when an optional package is missing."""

import sys
from importlib import import_module

# Pyodide has no threads and no processes, and there Tumble installs only NumPy with itself.
IN_BROWSER = sys.platform == "emscripten"

REQUIREMENTS = {
    "arcade": ["arcade>=3.3,<4", "shapely>=2.1"],
    "dask": ["distributed>=2024.9"],
    "debugger": ["viser==1.1.1"],
    "decompose": ["coacd>=1.0.7", "platformdirs>=4"],
    "draco": ["dracopy>=2"],
    "fbx": ["ufbx>=0.0.5"],
    "gym": ["gymnasium>=1.1"],
    "maps": ["defusedxml>=0.7.1", "shapely>=2.1", "zstandard>=0.23"],
    "meshopt": ["meshopt>=0.1"],
    "mjcf": ["defusedxml>=0.7.1", "mujoco>=3.3"],
    "outlines": ["shapely>=2.1"],
    "panda3d": ["panda3d>=1.10.15,<1.11"],
    "pictures": ["pillow>=10.3"],
    "plot": ["matplotlib>=3.8"],
    "pygame": ["pygame-ce>=2.5", "shapely>=2.1"],
    "unity": [
        "defusedxml>=0.7.1",
        "pillow>=10.3",
        "psd-tools>=1.29",
        "pycollada>=0.9.3",
        "shapely>=2.1",
        "ufbx>=0.0.5",
        "unitypy>=1.25.4",
    ],
    "urdf": ["defusedxml>=0.7.1", "trimesh>=4.6", "yourdfpy>=0.0.57"],
    "ursina": ["ursina>=7,<9"],
    "video": ["av>=14", "pillow>=10.3"],
    "window": ["raylib>=6.2,<7", "matplotlib>=3.8"],
}
# The other extras need threads, processes, a window or a library that is not built for browsers.
_BROWSER_EXTRAS = "gym", "outlines", "pictures", "plot", "pygame"


def missing_extra(feature: str, extra: str, cause: ImportError | None = None) -> str:
    """Never `pip install tumble[extra]`: on PyPI that name may be someone else's.

    The packages themselves come first, as that works however Tumble came, and compiles nothing.
    """
    if IN_BROWSER and extra in _BROWSER_EXTRAS:
        return f"{feature} needs the extra {extra}. Run: {_micropip(REQUIREMENTS[extra])}"
    if IN_BROWSER:
        return f"{feature} needs the extra {extra}, which does not work in a browser"
    packages = " ".join(f'"{requirement}"' for requirement in REQUIREMENTS[extra])
    why = f" ({cause})" if cause else ""
    return (
        f"{feature} needs the extra {extra}{why}. Run: pip install {packages} "
        f'(or in Tumble\'s source folder: pip install ".[{extra}]")'
    )


def require(feature: str, *packages: str) -> None:
    """Raises ImportError if a browser lacks these packages. Elsewhere they come with Tumble."""
    if not IN_BROWSER:
        return
    try:
        for package in packages:
            import_module(package)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{feature} needs {' and '.join(packages)}, which Tumble does not install in a "
            f"browser. Run: {_micropip(list(packages))}"
        ) from error


def _micropip(requirements: list[str]) -> str:
    return f"await micropip.install({requirements})"
