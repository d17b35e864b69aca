"""What the doctor, and a running scene, say about a mistake."""

from dataclasses import dataclass
from typing import Any, ClassVar


class Label(str):
    """A name that remembers what it names, because several things may share the name."""

    source: Any = None


@dataclass(frozen=True)
class Finding:
    """One mistake: its kind, the path or name of what it concerns, the cause, and what to do."""

    code: str
    subject: str
    message: str
    fix: str
    location: str | None = None  # "file:line", for a mistake seen while the scene ran.

    # The object, body or collider that `subject` names, if it was given as a `Label`. It is not a
    # field, so it is neither compared nor copied.
    _source: ClassVar[Any] = None

    def __post_init__(self) -> None:
        if isinstance(self.subject, Label):
            vars(self).update(_source=self.subject.source, subject=str(self.subject))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_source"}

    def __str__(self) -> str:
        place = f" ({self.location})" if self.location else ""
        return f"{self.code}: {self.message} {self.fix}{place}"


def label(part: Any) -> Label:
    """The path of an object, or of the one that owns a body or collider; else the part's name."""
    owner = getattr(part, "game_object", None) or part
    name = Label(getattr(owner, "path", owner.name))
    name.source = part
    return name
