"""Soft bodies on the live page."""

from visitor import visiting
from watching import until

import tumble


def hanging_sheet(dim):
    world = dim.world(gravity=0)
    grid = tumble.cloth_grid(dim.vec(-1, 1), dim.vec(2, 0), dim.vec(0, -2), 5, 5)
    return world, world.add_cloth(*grid, name="Sheet", mass=3, allow_sleep=False)


def test_cloth_is_shown_torn_selected_edited_and_dragged(browser, dim):
    world, sheet = hanging_sheet(dim)
    debugger = tumble.Debugger(world, port=0, paused=True)
    debugger._session.speed = 1

    def program():
        while not debugger._session.is_closed:
            world.step()

    with visiting(browser, debugger, program) as user:
        whole = until(lambda: user.orange(100))
        user.ask(lambda: sheet.tear(range(16)))  # Its upper half.
        until(lambda: (user.orange(100) or whole)[1] > whole[1] + 5)
        user.open_tab("Inspect")
        user.page.mouse.click(*user.pixel(dim.vec(0, -0.5)))
        user.reads("a cloth of 25 vertices")
        user.has("Mass", "3")
        user.enter("Damping", "0.05")
        until(lambda: user.ask(lambda: sheet.damping) == 0.05)
        user.press("Go on")
        user.reads("Running")
        user.drag(user.pixel(dim.vec(0, -0.5)), user.pixel(dim.vec(1, -0.5)))
        until(lambda: user.ask(lambda: sheet.positions[17, 0]) > 0.5)
        user.page.mouse.up()
        until(lambda: user.session.mouse_joint.picked is None)
