"""Seeded families of ordinary scenes, each judged by mechanics on every step.

A family is a function that builds a scene on a `Stage`, runs it, and calls the judges that apply.
Odd seeds are 2D. `test_families.py` runs a few of each, and `report.py` as many as are asked for.
"""

from families import (
    crowds,
    driving,
    hanging,
    machines,
    piles,
    shots,
    soft,
    swings,
    tracks,
    turning,
    water,
)
from families.judges import Fault
from families.stage import Stage

# Unlike a merge, a call refuses a name that is given twice.
FAMILIES = dict(
    **hanging.FAMILIES,
    **machines.FAMILIES,
    **piles.FAMILIES,
    **tracks.FAMILIES,
    **turning.FAMILIES,
    **shots.FAMILIES,
    **swings.FAMILIES,
    **crowds.FAMILIES,
    **water.FAMILIES,
    **driving.FAMILIES,
    **soft.FAMILIES,
)


def fault_of(name, seed):
    """What is wrong with one scene of a family, or None."""
    try:
        FAMILIES[name](Stage(name, seed))
    except Fault as fault:
        return str(fault)
    return None
