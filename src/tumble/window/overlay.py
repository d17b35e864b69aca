"""What goes over the picture: the game's text, the status and the help."""

from tumble.rendering.palette import parsed
from tumble.scene.drawing import Text
from tumble.scene.finding import label
from tumble.scene.shown_world import awake_counts, metre
from tumble.window.controls import Controls
from tumble.window.display import rl
from tumble.window.game import Game
from tumble.window.lettering import Lettering
from tumble.window.view import paper_square

_MARGIN, _PADDING, _GAP = 16, 10, 4  # Pixels.
_PANEL = (12, 16, 28, 170)


class Overlay:
    def __init__(self, game: Game, controls: Controls, shows_status: bool) -> None:
        self._shows_status = shows_status
        self._game, self._controls, self._letters = game, controls, Lettering()

    def draw(self, width: int, height: int) -> None:
        texts = self._game.scene.draw.texts
        if listed := [text for text in texts if text.position is None]:
            self._panel(listed, _MARGIN, _MARGIN, (0, 0))
        for text, position, color, size in texts:
            if position is not None:
                self._letters.write(text, position.x, position.y, size, parsed(color))
        if self._shows_status or self._controls.shows_help:
            self._panel(_small(self._status()), _MARGIN, height - _MARGIN, (0, 1))
        if self._controls.shows_help:
            self._panel(_small(*self._help()), width - _MARGIN, _MARGIN, (1, 0))
        if (picked := self._controls.picker.picked) is not None:
            name = label(picked)
            x, y = self._controls.pointer
            text = f"{name}   {picked.mass:.3g} kg"
            self._panel(_small(text), x + _MARGIN, y + _MARGIN, (0, 0))

    def _status(self) -> str:
        stats = [world.stats for world in self._game.worlds]
        awake, bodies = awake_counts(self._game.worlds)
        state = "Paused" if self._game.is_paused else f"{rl.GetFPS()} fps"
        camera = self._controls.view().camera
        square = paper_square(camera.span / metre(self._game.world)) if camera.is_2d else 1
        return (
            f"{self._game.world.time:.1f} s    {awake} of {bodies} awake    "
            f"{sum(s.step_ms for s in stats):.1f} ms a step    {state}    "
            f"squares of {square:g} m    F1: help"
        )

    def _help(self) -> list[str]:
        turn = "orbit" if self._game.world._dimensions == 3 else "pan"
        if self._game.scene.input.cursor_locked:
            rows = ["Escape: free the pointer"]
        elif self._game.scene._main_camera.in_use():
            rows = ["Left drag: pull a body"] * self._controls.may_drag
        else:
            rows = [f"Left drag: pull a body, or {turn}"] * self._controls.may_drag
            rows += [f"Right drag: {turn}", "Middle drag: pan", "Wheel: zoom"]
        rows += ["F2: pause", "F3: one step"]
        if self._game.quit_key:
            rows.append(f"{self._game.quit_key.capitalize()}: quit")
        return rows

    def _panel(self, rows: list[Text], x: float, y: float, corner: tuple[int, int]) -> None:
        """`corner` says which of its corners is at x and y: (0, 0) is the top left."""
        widths, heights = zip(*(self._letters.measure(r.text, r.size) for r in rows), strict=True)
        width, height = max(widths) + 2 * _PADDING, sum(heights) + _GAP * (len(rows) + 2)
        x, y = x - corner[0] * width, y - corner[1] * height
        rl.DrawRectangleRounded((x, y, width, height), 12 / min(width, height), 6, _PANEL)
        y += 1.5 * _GAP
        for row, row_height in zip(rows, heights, strict=True):
            self._letters.write(row.text, x + _PADDING, y, row.size, parsed(row.color))
            y += row_height + _GAP


def _small(*rows: str) -> list[Text]:
    return [Text(row, None, "#d6deeb", 16) for row in rows]
