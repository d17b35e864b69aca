"""The scripts and the style that Tumble adds to viser's page, whether it is served or exported."""

from importlib.resources import files


def extended(page: str, head: str) -> str:
    """Returns viser's page with Tumble's additions, and with `head` in place of its title."""
    style, camera, controls = (
        files(__name__).joinpath(name).read_text(encoding="utf-8")
        for name in ("style.css", "camera.js", "controls.js")
    )
    script = f"window.tumble = {{}};\n{camera}{controls}"
    before, _, rest = page.partition("<title>")
    after = rest.partition("</title>")[2]
    return f"{before}{head}<style>{style}</style><script>{script}</script>{after}"
