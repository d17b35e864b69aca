"""The inspector panel, which finds, selects and edits a collider or body.

It also explains why the selection and the previous selection do or do not collide.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from tumble.debugger import properties
from tumble.debugger.panels.form import Form
from tumble.debugger.panels.widgets import (
    GREY,
    Html,
    Readout,
    caption,
    joined,
    note,
    strong,
    table,
    wired,
)
from tumble.debugger.properties import FLAGS, TEXTS, as_text, body_of, exists
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.errors import TumbleError
from tumble.physics import SoftBody
from tumble.scene import GameObject
from tumble.scene.finding import label

_MAX_MATCHES = 6
_UNITS = {"rotation": "Degrees.", "mass": "kg.", "angular_velocity": "rad/s."}


class Inspector:
    def __init__(self, gui: viser.GuiApi, session: Session, look_at: Callable[[Any], None]) -> None:
        self._session, self._look_at = session, look_at
        self._selected: Any = None
        self._previous: Any = None  # The previous selection.
        self._selections = 0  # Counts them, so that an edit can say which one it was typed for.
        self._matches: list[Any] = []
        self._first_match = 0  # The one on the first button.
        self._shown_flags: dict[str, Any] = {}
        wired(session.post, gui.add_text("Search", ""), self._search)
        self._buttons = [
            wired(
                session.post,
                gui.add_button("", visible=False, color=GREY),
                partial(self._pick, row),
            )
            for row in range(_MAX_MATCHES)
        ]
        self._more = wired(
            session.post,
            gui.add_button("", visible=False, color=GREY),
            lambda _: self._list_matches(self._first_match + _MAX_MATCHES),
        )
        self._no_match, self._heading = Readout(gui), Readout(gui)
        self._form = Form(
            gui, session.post, {name: _UNITS.get(name, "") for name in TEXTS}, self._apply
        )
        self._flags: dict[str, Any] = {
            name: wired(
                session.post,
                gui.add_checkbox(caption(name), False, visible=False),
                partial(self._set_flag, name),
            )
            for name in FLAGS
        }
        actions: dict[str, Callable[[], object]] = {
            "Look at": lambda: self._look_at(self.selected),
            "Clear": lambda: self.select(None),
        }
        self._actions = gui.add_button_group("Selection", list(actions), visible=False)
        wired(session.post, self._actions, lambda name: actions[name]())
        self._facts = Readout(gui)

    @property
    def selected(self) -> Any:
        """The selected item, if it exists at the time that is shown."""
        return self._selected if exists(self._selected) else None

    def select(self, item: Any) -> None:
        if item is not self._selected:
            self._selected, self._previous = item, item and self._selected
            self._selections += 1

    def show(self) -> None:
        item = self.selected
        values = properties.read(item) if item else {}
        texts = {name: value for name, value in values.items() if isinstance(value, str)}
        self._form.show(self._selections if item else None, texts)
        for name, box in self._flags.items():
            box.visible = name in values
            # Set a box only on a change, or a click that is on its way would be overwritten.
            if name in values and values[name] != self._shown_flags.get(name):
                box.value = self._shown_flags[name] = bool(values[name])
        self._actions.visible = item is not None
        self._facts.content = table(_facts(item)) if item else ""
        if item:
            self._heading.content = joined(note(strong(label(item))), self._why(item))
        elif self._selected is not None:
            self._heading.content = note(
                strong(self._selected.name), " does not exist at this time."
            )
        else:
            self._heading.content = note("Click something, or search for it by name.")

    def _why(self, item: Any) -> Html:
        other = self._previous
        if isinstance(item, GameObject):
            return note("It has no collider or body of its own.")
        if not exists(other) or isinstance(other, GameObject):
            return note("Select another to learn why the two do or do not collide.")
        if other._world is not item._world:
            return note(f"{other.name} and {item.name} never meet: one is 2D and the other 3D.")
        return note(str(item._world.why(other, item)), color="#ffd479")

    def _search(self, text: str) -> None:
        self._matches = properties.search(self._session.worlds, text)
        found_nothing = bool(text.strip()) and not self._matches
        self._no_match.content = note("Nothing has such a name." * found_nothing)
        self._list_matches(0)

    def _list_matches(self, first: int) -> None:
        count = len(self._matches)
        first = self._first_match = first if first < count else 0
        titles = properties.titles(self._matches, slice(first, first + _MAX_MATCHES))
        for row, button in enumerate(self._buttons):
            button.visible = row < len(titles)
            if button.visible:
                button.label = titles[row]
        self._more.visible = count > _MAX_MATCHES
        self._more.label = f"{first + 1:,} to {first + len(titles):,} of {count:,}: show others"

    def _pick(self, row: int, _: object) -> None:
        if self._first_match + row < len(self._matches):
            self.select(self._matches[self._first_match + row])

    def _apply(self, selection: int, changes: dict[str, str]) -> None:
        if selection != self._selections:
            raise TumbleError("nothing was set, because the selection changed meanwhile")
        self._write(changes)

    def _set_flag(self, name: str, value: bool) -> None:
        self._shown_flags.pop(name, None)  # If it is refused, the box must change back.
        self._write({name: value})

    def _write(self, changes: Any) -> None:
        if changes and self._selected is not None:
            self._session.edit(partial(properties.write, self._selected, changes))


def _facts(item: Any) -> list[tuple[str, str]]:
    if isinstance(item, GameObject):
        return []
    if isinstance(item, SoftBody):
        return [
            ("Soft body", f"a {item.kind} of {len(item.positions):,} vertices"),
            (
                "State",
                "inactive" if not item.enabled else "asleep" if item.is_sleeping else "awake",
            ),
            ("Centre of mass", as_text(item.center_of_mass)),
            ("Velocity", as_text(item.velocity)),
            ("Pinned vertices", f"{len(item.pinned):,}"),
            ("Torn elements", f"{len(item.torn):,}"),
        ]
    body = body_of(item)
    facts = [("Shape", repr(item.shape) if item.shape else "none")]
    if body is None:
        return [*facts, ("State", "static")]
    state = "kinematic" if body.is_kinematic else "asleep" if body.is_sleeping else "awake"
    facts += [
        ("State", state if body._enabled else "inactive"),
        ("Kinetic energy", as_text(body.kinetic_energy)),
        ("Centre of mass", as_text(body.world_center_of_mass)),
        ("Inertia", as_text(body.inertia_tensor)),
        ("Collision detection", body.collision_detection.name.lower()),
    ]
    for joint in body.joints[:5]:
        load = "broken" if joint.is_broken else f"{joint.reaction_force.magnitude:.4g} N"
        facts.append((f"{type(joint).__name__}: {joint.name}", load))
    return facts
