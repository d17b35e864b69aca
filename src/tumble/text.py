"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """Control characters spelled out, so that a name in a file cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
