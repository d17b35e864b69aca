"""Vehicles: wheels on a body, the parts that tune them, and four ready-made kinds."""
