"""Concave meshes as convex parts, by CoACD, with the results kept on disk.

CoACD runs in a process of its own, with this file as the script: a mesh that crashes it must not
take the game along, and its log must not reach the game's output. So nothing of Tumble's is
imported at the top.
"""

import contextlib
import hashlib
import io
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


def convex_parts(
    vertices: Points, triangles: NDArray[Any], tolerance: float, max_parts: int
) -> list[Points]:
    import importlib.metadata
    import zipfile

    from tumble.errors import TumbleError
    from tumble.extras import missing_extra

    try:
        version = importlib.metadata.version("coacd")
        from platformdirs import user_cache_path
    except ImportError:
        raise TumbleError(missing_extra("splitting a mesh", "decompose")) from None
    # Exporters split vertices along hard edges, which would make a closed mesh look open.
    points, merged = np.unique(vertices + 0.0, axis=0, return_inverse=True)
    faces = merged.reshape(-1)[triangles].astype(np.int32)
    options = np.array([tolerance, max_parts], dtype=np.float64)
    key = hashlib.sha256(version.encode() + options.tobytes() + points.tobytes() + faces.tobytes())
    folder = Path(os.environ.get("TUMBLE_CACHE") or user_cache_path("tumble")) / "decompose"
    cached = folder / f"{key.hexdigest()}.npz"
    with contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile):
        return _unpacked(cached.read_bytes())
    result = _run(_packed([points, faces, options]))
    with contextlib.suppress(OSError):  # Without a cache it is only slower.
        folder.mkdir(parents=True, exist_ok=True)
        draft = cached.with_suffix(f".{os.getpid()}.part")
        draft.write_bytes(result)
        draft.replace(cached)
    return _unpacked(result)


def _run(job: bytes) -> bytes:
    import subprocess
    import tempfile

    from tumble.errors import TumbleError

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "parts.npz")
        command = [sys.executable, "-P", __file__, str(output)]
        done = subprocess.run(command, input=job, capture_output=True, check=False)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise TumbleError(f"CoACD could not split the mesh: {said or done.returncode}")
        return output.read_bytes()


def _packed(arrays: list[Any]) -> bytes:
    np.savez(file := io.BytesIO(), *arrays)
    return file.getvalue()


def _unpacked(data: bytes) -> list[Any]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return list(archive.values())


if __name__ == "__main__":
    import coacd  # type: ignore[import-untyped]

    *mesh, (threshold, most) = _unpacked(sys.stdin.buffer.read())
    pieces = coacd.run_coacd(coacd.Mesh(*mesh), threshold, int(most), seed=0)
    Path(sys.argv[1]).write_bytes(_packed([corners for corners, _ in pieces]))
