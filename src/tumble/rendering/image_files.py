"""Writes pictures as PNG and GIF files with Pillow, and as MP4 files with PyAV."""

import errno
import importlib
import os
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import numpy as np

from tumble.extras import missing_extra
from tumble.rendering.software import Pixels

_MAX_GIF_PIXELS = 1_000_000_000  # Pillow holds all the frames of a GIF, at a byte for a pixel.
_MAX_FRAMES = 20_000
_GIF_TICK, _SHORTEST_GIF_FRAME = 10, 20  # ms. Browsers slow down frames that are any shorter.
_MP4_TICKS = 90_000  # In a second.


def library(module: str, extra: str, feature: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(missing_extra(feature, extra, error)) from None


def checked_output(path: str | os.PathLike[str], size: tuple[int, int]) -> Path:
    """Raises now what writing the file would raise after the run."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a Path, got {path!r}")
    file, ending = Path(path), Path(path).suffix.lower()
    if ending not in (".png", ".gif", ".mp4"):
        raise ValueError(f"{file}: the name must end in .png or .gif or .mp4")
    if ending == ".mp4":
        library("av", "video", "An MP4 file")
        if size[0] % 2 or size[1] % 2:
            raise ValueError(f"an MP4 file needs an even width and height, got {size}")
    library("PIL.Image", "video" if ending == ".mp4" else "pictures", f"A {ending} file")
    if file.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(file))
    if not file.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", str(file))
    if not os.access(file.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "its folder cannot be written to", str(file))
    return file.absolute()


def frame_limit(path: Path | None, size: tuple[int, int]) -> int:
    is_gif = path is not None and path.suffix.lower() == ".gif"
    return min(_MAX_FRAMES, _MAX_GIF_PIXELS // (size[0] * size[1])) if is_gif else _MAX_FRAMES


def write_png(file: IO[bytes], picture: Pixels) -> None:
    library("PIL.Image", "pictures", "A .png file").fromarray(picture).save(file, "PNG")


def write_gif(
    file: IO[bytes], pictures: Iterable[Pixels], times: Sequence[float], samples: Iterable[Pixels]
) -> None:
    """`times` are when each picture begins, and when the last one ends, in seconds.

    All frames share a palette, chosen from `samples`, and are not dithered. What stands still then
    neither flickers nor takes room.
    """
    image = library("PIL.Image", "pictures", "A .gif file")
    palette = _Palette(samples)
    first, *rest = (image.fromarray(palette.indices(picture)) for picture in pictures)
    for frame in (first, *rest):
        frame.putpalette(palette.colors.tobytes())
    ends = np.round(np.multiply(times, 1000 / _GIF_TICK)).astype(int) * _GIF_TICK
    durations = np.maximum(np.diff(ends), _SHORTEST_GIF_FRAME).tolist()
    duration = durations if rest else durations[0]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)


class _Palette:
    """Pillow maps colours at six bits a channel, which would leave a white background grey."""

    _SHIFTS = np.array([16, 8, 0])

    def __init__(self, samples: Iterable[Pixels]) -> None:
        packed, counts = np.unique([*map(self._packed, samples)], return_counts=True)
        colors = (packed[:, None] >> self._SHIFTS).astype(np.uint8)
        image = library("PIL.Image", "pictures", "A .gif file")
        swatch = image.fromarray(colors.repeat(np.ceil(counts**0.6).astype(int), axis=0)[None])
        # Median cut serves the wide gradients of sky and ground, and maximum coverage small things.
        # One more colour is the commonest exactly, and the 256th is left to mean "unchanged".
        shares = (94, image.Quantize.MEDIANCUT), (160, image.Quantize.MAXCOVERAGE)
        chosen = [
            swatch.quantize(n, method, kmeans=50).getpalette()[: 3 * n] for n, method in shares
        ]
        every = np.concatenate([*chosen, colors[counts.argmax()]]).reshape(-1, 3)
        self.colors = np.unique(every, axis=0).astype(np.uint8)
        self._known = np.zeros(1 << 24, np.uint8)  # For each colour met so far, 1 + its index.

    def indices(self, picture: Pixels) -> Pixels:
        packed, own = self._packed(picture), self.colors.astype(np.float32)
        new = np.unique(packed[self._known[packed] == 0])
        colors = (new[:, None] >> self._SHIFTS & 255).astype(np.float32)
        products = np.einsum("ik,jk->ij", colors, own)  # `@` would set idle threads spinning.
        self._known[new] = 1 + ((own**2).sum(axis=1) - 2 * products).argmin(axis=1)
        return np.asarray(self._known[packed] - 1, np.uint8)

    @staticmethod
    def _packed(picture: Pixels) -> Any:
        red, green, blue = (picture[..., k].astype(np.int32) for k in range(3))
        return red << 16 | green << 8 | blue


def write_mp4(
    file: IO[bytes], pictures: Iterable[Pixels], times: Sequence[float], size: tuple[int, int]
) -> None:
    """H.264 in the colour format that browsers and slide programs play."""
    av = library("av", "video", "An MP4 file")
    rate = Fraction(min(1 / float(np.median(np.diff(times))), 1000)).limit_denominator(1001)
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate, options={"crf": "18", "preset": "fast"})
        codec = stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt = "yuv420p"
        codec.time_base = Fraction(1, _MP4_TICKS)
        tick = -1
        for picture, time in zip(pictures, times, strict=False):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = tick = max(round(time * _MP4_TICKS), tick + 1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
