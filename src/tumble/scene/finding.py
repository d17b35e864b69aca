"""What the doctor, and a running scene, say about a mistake."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    """One mistake: its kind, the path or name of what it concerns, the cause, and what to do."""

    code: str
    subject: str
    message: str
    fix: str
    location: str | None = None  # "file:line", for a mistake seen while the scene ran.

    def __str__(self) -> str:
        place = f" ({self.location})" if self.location else ""
        return f"{self.code}: {self.message} {self.fix}{place}"


def label(part: Any) -> str:
    """The path of an object, or of the one that owns a body or collider; else the part's name."""
    owner = getattr(part, "game_object", None) or part
    return str(getattr(owner, "path", owner.name))
