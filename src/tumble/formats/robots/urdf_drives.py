"""Gives a URDF robot its drives. The format rates a joint's motor, and has no gains."""

import math
from typing import NamedTuple

from tumble.formats.robots.model import Joint, Link, Robot
from tumble.scene import description as d

# A drive gives by this much under the whole robot's weight at its whole reach. rad
_SAG = 0.01


class Rating(NamedTuple):
    """From a joint's <limit>. Exporters write zero for what they were not told."""

    effort: float  # N·m or N
    speed: float  # rad/s or m/s


def add_drives(robot: Robot, ratings: dict[Joint, Rating | None]) -> list[Joint]:
    """Returns the joints that got a drive though they have no effort."""
    stiffness, lag, reach = _gains(robot)
    efforts = {joint: x.effort for joint, x in ratings.items() if x and x.effort > 0}
    held = _held_without_effort(robot, ratings, efforts)
    for joint, effort in (efforts | dict.fromkeys(held, math.inf)).items():
        own = stiffness / reach**2 if joint.kind == "slider" else stiffness
        rating = ratings[joint]
        speed = rating.speed if rating and rating.speed > 0 else math.inf
        joint.drive = d.AxisDrive(
            stiffness=own, damping=own * lag, max_force=effort, max_speed=speed
        )
    return held


def _held_without_effort(
    robot: Robot, ratings: dict[Joint, Rating | None], efforts: dict[Joint, float]
) -> list[Joint]:
    """A file that gives some efforts says which joints have motors. Another leaves that open.

    Its joints are then held, as in PyBullet, except for a pendulum's: those with no <limit> that
    hang from a fixed base. Ball joints count by themselves, as few files rate theirs.
    """
    is_told = {joint.kind == "ball" for joint in efforts}
    is_loose: dict[Link | None, bool] = {None: False}
    held: list[Joint] = []
    for link in robot.links:
        is_loose[link] = link.is_free or is_loose[link.parent]
        for joint in filter(ratings.__contains__, link.joints):
            if (joint.kind == "ball") not in is_told and (is_loose[link] or ratings[joint]):
                held.append(joint)
    return held


def _gains(robot: Robot) -> tuple[float, float, float]:
    """A hinge's stiffness (N·m/rad), its damping over that (s), and the robot's reach (m)."""
    mass = sum(link.inertial.mass for link in robot.links) or 1.0
    reaches: dict[Link | None, float] = {None: 0.0}
    for link in robot.links:
        is_placement = link.parent is None or link.parent.name == "world"
        reaches[link] = 0 if is_placement else reaches[link.parent] + link.pose.position.magnitude
    centers = [reaches[x] + math.hypot(*x.inertial.center) for x in robot.links]
    reach = max(0.05, *reaches.values(), *centers)
    stiffness = mass * 9.81 * reach / _SAG
    return stiffness, 2 * math.sqrt(mass * reach**2 / 2 / stiffness), reach  # Critical for a rod.
