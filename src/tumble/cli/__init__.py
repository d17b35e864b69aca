"""The `tumble` command."""

from collections.abc import Sequence

from tumble.extras import require


def main(args: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 0 when it is done, and 2 on bad input."""
    require("the tumble command", "msgspec", "rich", "typer")
    from tumble.cli.commands import run_app

    run_app(args)
