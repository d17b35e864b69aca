"""Records runs to files and plays them back. Only `page`, `player` and `showing` need viser."""

from tumble.extras import require

require("a recording", "msgspec")
