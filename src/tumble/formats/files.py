"""What every reader shares: messages that name the place, and safe access to neighbouring files."""

from pathlib import Path

from tumble.errors import FormatError


def utf8_text(data: bytes, path: Path) -> str:
    """Decodes UTF-8 text, dropping a byte order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = line_and_column(error.object, error.start)
        fault = f"the text is not valid UTF-8 ({error.reason}); save the file as UTF-8"
        raise FormatError(f"{path}: {place}: {fault}") from None


def line_and_column(text: bytes, at: int) -> str:
    line, column = text.count(b"\n", 0, at) + 1, at - text.rfind(b"\n", 0, at)
    return f"line {line}, column {column}"


class Source:
    """The file being read, and the folder tree from which it may take other files."""

    def __init__(self, path: Path, root: Path | None = None) -> None:
        self.path = path
        self.root = (path.parent if root is None else root).resolve()
        self._warnings: dict[str, None] = {}

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    def error(self, place: str, fault: str) -> FormatError:
        return FormatError(f"{self.path}: {place}: {fault}")

    def warn(self, place: str, fault: str) -> None:
        self._warnings[f"{place}: {fault}"] = None

    def read(self) -> bytes:
        if self.path.exists() and not self.path.is_file():  # Reading a pipe would never end.
            raise FormatError(f"{self.path}: this is a folder or a device, not a file")
        return self.checked(self.path.read_bytes(), "start of the file")

    def checked(self, data: bytes, place: str) -> bytes:
        """Returns the data, or raises if it is a Git LFS pointer."""
        if data.startswith(b"version https://git-lfs"):
            raise self.error(place, "a Git LFS pointer stands in for the data; run `git lfs pull`")
        return data

    def neighbour(self, name: str, place: str) -> Path:
        """Resolves a path written in the file, following links. The target need not exist."""
        path = Path(name.replace("\\", "/"))
        # Resolving a path on a network share would make Windows log in to the host that it names.
        is_on_share = path.drive.startswith("\\\\")
        try:
            if not is_on_share or self.root.is_relative_to(path.anchor):
                path = (self.path.parent / path).resolve()
                path.is_file()  # Raises for a name that is too long.
        except (OSError, ValueError, RuntimeError) as error:
            raise self.error(place, f"{name[:200]!r} is not a usable path") from error
        if not path.is_relative_to(self.root):
            raise self.error(
                place,
                f"{name!r} lies outside {self.root}; to allow that, give a folder that holds both "
                "files as `root` (--root on the command line)",
            )
        return path
