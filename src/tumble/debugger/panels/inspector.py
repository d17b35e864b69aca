"""The inspector panel, which finds, selects and edits a collider or body.

It also explains why the selection and the previous selection do or do not collide.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from tumble.debugger import properties
from tumble.debugger.panels.widgets import (
    Html,
    Readout,
    caption,
    joined,
    note,
    strong,
    table,
    wired,
)
from tumble.debugger.properties import FLAGS, TEXTS, as_text, body_of
from tumble.debugger.server import viser
from tumble.debugger.session import Session
from tumble.scene.finding import label

_MAX_MATCHES = 6
_UNITS = {"rotation": "Degrees.", "mass": "kg.", "angular_velocity": "rad/s."}


class Inspector:
    def __init__(self, gui: viser.GuiApi, session: Session, look_at: Callable[[Any], None]) -> None:
        self._session, self._look_at = session, look_at
        self._selected: Any = None
        self._previous: Any = None  # The previous selection.
        self._namesakes: list[Any] = []  # Others with the same name, which are highlighted too.
        self._matches: list[Any] = []
        self._typed: dict[str, str] = {}  # Edits not yet applied, which `show` must not overwrite.
        wired(session.post, gui.add_text("Search", ""), self._search)
        self._buttons = [
            wired(
                session.post,
                gui.add_button("", visible=False, color="gray"),
                partial(self._pick, row),
            )
            for row in range(_MAX_MATCHES)
        ]
        self._match_count, self._heading = Readout(gui), Readout(gui)
        self._fields: dict[str, Any] = {}
        with gui.add_form(None) as form:
            for name in TEXTS:
                field = gui.add_text(caption(name), "", visible=False, hint=_UNITS.get(name))
                self._fields[name] = wired(
                    session.post, field, partial(self._typed.__setitem__, name)
                )

        @form.on_submit
        async def submitted(_: object) -> None:
            session.post(self._apply)

        for name in FLAGS:
            box = gui.add_checkbox(caption(name), False, visible=False)
            self._fields[name] = wired(session.post, box, partial(self._set_flag, name))
        actions: dict[str, Callable[[], object]] = {
            "Apply": self._apply,
            "Look at": self._look,
            "Clear": lambda: self.select(None),
        }
        self._actions = gui.add_button_group("Selection", list(actions), visible=False)
        wired(session.post, self._actions, lambda name: actions[name]())
        self._facts = Readout(gui)

    @property
    def chosen(self) -> list[Any]:
        """The colliders to highlight."""
        items = [
            t for t in (self._selected, *self._namesakes) if t is not None and not t.is_removed
        ]
        return [c for t in items for c in (body_of(t).colliders if body_of(t) else (t,))]

    def select(self, item: Any, *namesakes: Any) -> None:
        if item is not self._selected:
            self._selected, self._previous = item, item and self._selected
            self._typed.clear()
        self._namesakes = list(namesakes)

    def show(self) -> None:
        item = None if self._selected is None or self._selected.is_removed else self._selected
        values = properties.read(item) if item else {}
        for name, field in self._fields.items():
            field.visible = name in values
            if name in values and name not in self._typed and not self._session.has_commands:
                field.value = values[name]
        self._actions.visible = item is not None
        self._facts.content = table(_facts(item)) if item else ""
        if item:
            namesakes = len(self._namesakes)
            more = f", and {namesakes} more of that name" * (namesakes > 0)
            self._heading.content = joined(note(strong(label(item)), more), self._why(item))
        elif self._selected is not None:
            self._heading.content = note(
                strong(self._selected.name), " does not exist at this time."
            )
        else:
            self._heading.content = note("Click something, or search for it by name.")

    def _why(self, item: Any) -> Html:
        other = self._previous
        if other is None or other.is_removed:
            return note("Select another to learn why the two do or do not collide.")
        if other._world is not item._world:
            return note(f"{other.name} and {item.name} never meet: one is 2D and the other 3D.")
        return note(str(item._world.why(other, item)), color="#ffd479")

    def _search(self, text: str) -> None:
        self._matches = properties.search(self._session.worlds, text)
        for row, button in enumerate(self._buttons):
            button.visible = row < len(self._matches)
            if button.visible:
                button.label = label(self._matches[row]).encode(errors="replace").decode()[-60:]
        more = len(self._matches) - _MAX_MATCHES
        found_nothing = text.strip() and not self._matches
        self._match_count.content = note(
            "Nothing has such a name." if found_nothing else f"And {more:,} more." * (more > 0)
        )

    def _pick(self, row: int, _: object) -> None:
        if row < len(self._matches):
            self.select(self._matches[row])

    def _look(self) -> None:
        if self._selected is not None:
            self._look_at(self._selected)

    def _apply(self) -> None:
        changes = dict(self._typed)
        self._typed.clear()
        self._write(changes)

    def _set_flag(self, name: str, value: bool) -> None:
        self._write({name: value})

    def _write(self, changes: Any) -> None:
        if changes and self._selected is not None:
            properties.write(self._selected, changes)
            self._session.history.commit()


def _facts(item: Any) -> list[tuple[str, str]]:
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
