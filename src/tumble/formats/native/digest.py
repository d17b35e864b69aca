"""Ties a saved game's snapshots to the level that was saved with them.

The snapshots replace all of the level's physics. An edit to that would be undone without a word, or
leave the two at odds, so it is refused instead.
"""

import hashlib
import json
from typing import Any

# The fields that the snapshots know nothing of, wherever in a file they are.
_EDITABLE = frozenset(
    {
        *("scripts", "user_data", "tag", "color", "model", "sprite", "hidden", "running"),
        *("time_scale", "maximum_delta_time", "input_axes", "input_buttons"),
    }
)


def digest_of(plain: dict[str, Any]) -> str:
    """The same for a description's JSON values before they are written, and after they are read."""
    running = plain["running"]
    covered = _without_editable(plain), running["worlds"], running.get("hierarchy")
    text = json.dumps(covered, ensure_ascii=False, sort_keys=True, default=lambda x: x.tolist())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _without_editable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_editable(item) for key, item in value.items() if key not in _EDITABLE}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return list(map(_without_editable, value))
    return value
