"""Unity's text scenes and prefabs, read together with the project around them."""
