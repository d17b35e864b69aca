"""Ragdolls: a body for each bone of a skeleton, and a joint to its parent."""
