"""Collects what a file could not hold, and reports each cause once."""

LOST = "not saved"


class Omissions:
    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}

    def add(self, what: str, where: str | None = None) -> None:
        self._places.setdefault(what, []).extend([] if where is None else [where])

    def texts(self, verdict: str = LOST) -> list[str]:
        return [f"{verdict}: {what}{_located(places)}" for what, places in self._places.items()]


def _located(places: list[str]) -> str:
    others = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
    return f" (on {places[0]!r}{others})" if places else ""
