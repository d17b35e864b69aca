"""Whether a run was sound. A time counts only if the engine did the job.

The limits are wide on purpose: they catch what a player would see as broken, and rank nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.model import DT, GRAVITY, Array, Scene, compose, inverse, turn, volume


class Check(NamedTuple):
    name: str
    value: float
    most: float

    @property
    def passed(self) -> bool:
        return self.value <= self.most  # NaN fails.


@dataclass
class Film:
    """Poses as in `Scene.start`, taken now and then in pairs that are one step apart."""

    scene: Scene
    frames: list[Array]
    seconds: float

    def places(self, frame: int = -1) -> Array:
        """Of the dynamic bodies."""
        return np.asarray(self.frames[frame][self.scene.dynamic(), :3])

    def shifts(self) -> Array:
        return np.asarray(self.places() - self.scene.start()[self.scene.dynamic(), :3])


Judge = Callable[[Film], list[Check]]


def count_not(condition: Array) -> int:
    """Conditions say what is right, so that a NaN counts as wrong."""
    return int((~condition).sum())


def above_ground(film: Film) -> list[Check]:
    return [Check("bodies under the ground", count_not(film.places()[:, 1] > 0), 0)]


def passive(film: Film) -> list[Check]:
    """Unless something is driven, the energy never rises above the least that it has had.

    Poses alone do not give the energy of spin, so that is bounded: no shape's radius of gyration
    is over 0.5 m. A gain that would lift everything by 2 cm is let pass.
    """
    scene = film.scene
    if any(body.kind == "kinematic" for body in scene.bodies):
        return []
    masses = np.array([body.mass for body in scene.bodies])
    before, after = np.array(film.frames[::2]), np.array(film.frames[1::2])
    heights = (before + after)[..., 1] / 2 - scene.start()[:, 1]
    speeds = np.linalg.norm((after - before)[..., :3], axis=2) / DT
    turns = before[..., 3:] * np.sign((before * after)[..., 3:].sum(axis=2, keepdims=True))
    spins = 2 * np.linalg.norm(after[..., 3:] - turns, axis=2) / DT
    least = (scene.gravity * heights + speeds**2 / 2) @ masses
    most = least + (0.5 * spins) ** 2 / 2 @ masses
    start = np.square([body.velocity for body in scene.bodies]).sum(axis=1) / 2 @ masses
    gain = np.max(least - np.minimum.accumulate([start, *most[:-1]]))
    in_play = start - min((scene.gravity * heights @ masses).min(), 0)
    unseen = 0.02 * GRAVITY * masses.sum()
    return [Check("energy gained, as a share of that allowed", gain / (0.05 * in_play + unseen), 1)]


def standing(film: Film) -> list[Check]:
    shifts = film.shifts()
    top = int(np.argmax((film.places() - shifts)[:, 1]))
    height = film.places()[top, 1] - shifts[top, 1]
    return [
        Check("bodies that slid 20 cm", count_not(np.hypot(*shifts[:, ::2].T) < 0.2), 0),
        Check("% of its height that the top moved", abs(shifts[top, 1]) / height * 100, 2),
        *above_ground(film),
    ]


def piled(width: float) -> Judge:
    def judge(film: Film) -> list[Check]:
        scene, places = film.scene, film.places()
        inside = (np.abs(places[:, ::2]).max(axis=1) < width / 2) & (places[:, 1] > 0)
        solid = sum(volume(body.shape, scene.dim) for body in scene.bodies if body.mass)
        filled = width ** (scene.dim - 1) * 2 * places[:, 1].mean()
        speeds = np.linalg.norm(places - film.places(-2), axis=1) / DT
        return [
            Check("bodies out of the bin", count_not(inside), 0),
            # Loose shapes pack to about 0.65 in 3D and 0.85 in 2D; much more is overlap.
            Check("solid share of the pile", solid / filled, 0.8 if scene.dim == 3 else 0.95),
            Check("median speed at the end, m/s", float(np.median(speeds)), 0.1),
        ]

    return judge


def on_terrain(height: Callable[[Array, Array], Array]) -> Judge:
    def judge(film: Film) -> list[Check]:
        x, y, z = film.places().T
        return [
            Check("bodies under the terrain", count_not(y > height(x, z) - 0.1), 0),
            Check("median height over it, m", float(np.median(y - height(x, z))), 1),
        ]

    return judge


def joint_gaps(scene: Scene, frames: list[Array]) -> Array:
    """Metres between the two halves of each joint, shaped (frames, joints)."""
    start, poses = scene.start(), np.array(frames)
    anchors = np.array([joint.anchor for joint in scene.joints])

    def ends(bodies: list[int]) -> Array:
        arms = turn(inverse(start[bodies, 3:]), anchors - start[bodies, :3])
        return np.asarray(poses[:, bodies, :3] + turn(poses[:, bodies, 3:], arms))

    gaps = ends([j.parent for j in scene.joints]) - ends([j.child for j in scene.joints])
    return np.asarray(np.linalg.norm(gaps, axis=2))


def swinging(film: Film) -> list[Check]:
    start = film.scene.start()
    rise = np.max([(frame - start)[:, 1].mean() for frame in film.frames])
    return [
        Check("widest joint gap, mm", joint_gaps(film.scene, film.frames).max() * 1000, 50),
        Check("rise of the centre of mass, m", rise, 0),
    ]


def limp(film: Film) -> list[Check]:
    """Judged once they lie still: every engine lets a joint give in a hard landing."""
    start, end = film.scene.start()[:, 3:], film.frames[-1][:, 3:]
    excess = []
    for joint in film.scene.joints:
        if joint.hinge and joint.limit:
            parent, child = (
                compose(end[i], inverse(start[i])) for i in (joint.parent, joint.child)
            )
            cosine = np.clip(abs(np.dot(parent, child)), 0, 1)
            excess.append(np.degrees(2 * np.arccos(cosine) - joint.limit))
    return [
        Check("widest joint gap, mm", joint_gaps(film.scene, film.frames[-1:]).max() * 1000, 50),
        Check(
            "% of hinges 15° past a limit", count_not(np.less(excess, 15)) / len(excess) * 100, 2
        ),
        *above_ground(film),
    ]


def undisturbed(struck: list[int], spared: list[int]) -> Judge:
    def judge(film: Film) -> list[Check]:
        moved = np.linalg.norm((film.frames[-1] - film.scene.start())[:, :3], axis=1)
        return [
            Check("struck crates that stayed put", count_not(moved[struck] > 0.2), 0),
            Check("spared crates that moved", count_not(moved[spared] < 0.2), 0),
            *above_ground(film),
        ]

    return judge


def tumbling(radius: float, depth: float) -> Judge:
    """For a drum that is body 0, and turns about the Z axis."""

    def judge(film: Film) -> list[Check]:
        x, y, z = film.places().T
        inside = (np.hypot(x, y) < radius) & (np.abs(z) < depth / 2)
        angle = 2 * math.atan2(*film.frames[-1][0, 5:])
        lag = (angle - film.scene.bodies[0].spin * film.seconds + math.pi) % math.tau - math.pi
        return [
            Check("bodies out of the drum", count_not(inside), 0),
            Check("degrees that the drum is off", abs(math.degrees(lag)), 5),
            Check("m that the load leans against the turn", -x.mean(), 0),
        ]

    return judge
