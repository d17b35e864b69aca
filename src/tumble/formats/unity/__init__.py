"""Unity's text scenes and prefabs, read together with the project around them."""

from tumble.formats.unity.reader import read_unity

__all__ = ["read_unity"]
