"""Reads URDF through yourdfpy, with the additions that PyBullet's files make to it."""

import functools
import io
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal
from xml.etree.ElementTree import Element, tostring

import numpy as np
import yourdfpy  # type: ignore[import-untyped]

from tumble import _core
from tumble.formats.files import Source
from tumble.formats.model import hull_of
from tumble.formats.robots import model
from tumble.formats.robots.describing import Describer
from tumble.formats.robots.documents import MAX_LINKS, Files
from tumble.formats.robots.meshes import Meshes
from tumble.formats.robots.model import ALONG_Z, Geometry, Inertial, Joint, Link, Pose, Robot
from tumble.formats.robots.urdf_drives import Rating, add_drives
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d

_KINDS: dict[str, Literal["hinge", "slider", "ball"]] = {
    "revolute": "hinge",
    "continuous": "hinge",
    "prismatic": "slider",
    "spherical": "ball",
}
_SHAPES = "box", "sphere", "cylinder", "capsule", "mesh"
_CONTACT = "lateral_friction", "restitution"
# The elements within each that are read, or that have no effect on a simulation.
_KNOWN = {
    ".": "link joint material transmission",
    "link": "inertial collision visual contact material",
    "link/inertial": "origin mass inertia",
    "link/collision": "origin geometry material",
    "joint": "origin parent child axis limit dynamics mimic calibration",
}
_PACKAGE_DEPTH = 4  # Folders above the file in which its ROS package's manifest is looked for.
# What roslaunch would put in: an environment variable's default, and a package's folder.
_OPTIONAL, _FOUND = (
    re.compile(r"\$\(optenv \w+ ?([^()]*)\)"),
    re.compile(r"^(?:file://)?\$\(find (\w+)\)"),
)
# How many numbers these attributes hold. PyBullet forgives more, and a point after one.
_NUMBERS = {"xyz": 3, "rpy": 3, "scale": 3, "lower": 1, "upper": 1}
_STRAY_POINT = re.compile(r"^(-?\d*\.\d+)\.$")
_XACRO = "it has xacro macros; run `xacro` on it, and load the URDF that it writes"


def read_urdf(source: Source, has_root: bool, keeps_meshes: bool) -> d.Description:
    """With `keeps_meshes`, a link's meshes are not replaced by their hulls."""
    if not has_root:
        folders = source.path.resolve().parents[:_PACKAGE_DEPTH]
        source.root = next((x for x in folders if (x / "package.xml").is_file()), source.root)
    robot = _Reader(source, keeps_meshes).read()
    parts: dict[Link | None, int] = {None: 0}
    for link in robot.links:
        parts[link] = len(parts) if link.is_free else parts[link.parent]
    part_of = {geometry: parts[link] for link in robot.links for geometry in link.geometry}

    def collides(first: list[Geometry], second: list[Geometry]) -> Any:
        return np.not_equal.outer([part_of[x] for x in first], [part_of[x] for x in second])

    with _errors_at(source, robot.name):
        return Describer(source, robot).describe(collides)


@contextmanager
def _errors_at(source: Source, place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        raise source.error(place, str(error)) from error


class _Reader:
    def __init__(self, source: Source, keeps_meshes: bool) -> None:
        self._source, self._files, self._keeps_meshes = source, Files(source), keeps_meshes
        self._meshes = Meshes(self._files)
        self._scaled = functools.cache(_scaled)  # So that links share their shapes.
        self._capsules: set[Element] = set()
        self._joints: dict[str, Joint] = {}
        self._ratings: dict[Joint, Rating | None] = {}
        self._colors: dict[str | None, Element | None] = {}
        self._unseen: list[str] = []  # Visual meshes that cannot be drawn.

    def read(self) -> Robot:
        root = self._files.xml(self._source.path, "robot")
        for element in root.iter():
            if "xacro}" in element.tag:
                raise self._source.error("<robot>", _XACRO)
            for key, text in element.items():
                element.set(key, _FOUND.sub(r"package://\1", _OPTIONAL.sub(r"\1", text)))
        name = root.get("name") or self._source.path.stem
        if len(root.findall("link")) > MAX_LINKS:
            raise self._source.error(name, f"it has more than {MAX_LINKS:,} links")
        self._colors = {x.get("name"): x.find("color") for x in root.findall("material")}
        links = [(x, self._parse(x)) for x in root.findall("link")]
        joints = [self._parse(x) for x in root.findall("joint")]
        robot = Robot(name, self._tree(links, joints))
        for joint in joints:
            if joint.mimic and joint.name in self._joints:
                with _errors_at(self._source, f"joint {joint.name!r}"):
                    robot.couplings += self._coupling(joint)
        if held := add_drives(robot, self._ratings):
            names = ", ".join(joint.name for joint in held)
            self._source.warn(
                "no effort is given, so drives of any strength hold these joints", names
            )
        if self._unseen:
            fault = "cannot be found or read, so their links are drawn as their collision shapes"
            self._source.warn("looks", f"visual meshes such as {self._unseen[0]!r} {fault}")
        self._name_what_is_left_out(root)
        return robot

    def _parse(self, element: Element) -> Any:
        """The library reads each link and joint alone, so that a fault has a place."""
        place = f"{element.tag} {element.get('name', '')!r}"
        for tag in ("parent", "child") if element.tag == "joint" else ():
            if element.find(f"{tag}[@link]") is None:
                raise self._source.error(place, f"it has no <{tag} link=...>")
        if "name" not in element.attrib:
            raise self._source.error(f"<{element.tag}>", "it has no name")
        for collision in element.findall("collision"):
            shape = collision.find("geometry/*")
            if shape is None or shape.tag not in _SHAPES:
                what = "no geometry" if shape is None else f"a <{shape.tag}>"
                self._source.warn(place, f"a collision shape with {what} is left out")
                element.remove(collision)
            elif shape.tag == "capsule":  # The library knows none, and a cylinder has its numbers.
                shape.tag = "cylinder"
                self._capsules.add(collision)
        for part in (x for child in element if child.tag != "visual" for x in child.iter()):
            for key in part.attrib.keys() & _NUMBERS.keys():
                words = part.attrib[key].replace(",", " ").split()
                kept = [_STRAY_POINT.sub(r"\1", word) for word in words[: _NUMBERS[key]]]
                if key in ("xyz", "rpy") and len(kept) < 3 and "$" not in part.attrib[key]:
                    fault = f"{key} must be 3 numbers, got {part.attrib[key][:80]!r}"
                    raise self._source.error(place, fault)
                if kept != words:
                    fault = f"{key}={part.attrib[key][:80]!r} is read as {' '.join(kept)[:80]!r}"
                    self._source.warn(place, fault)
                part.set(key, " ".join(kept))
        bare, holder = Element(element.tag, element.attrib), Element("robot", name="")
        bare.extend(child for child in element if child.tag != "visual")
        holder.append(bare)
        file = io.BytesIO(tostring(holder))
        try:
            with np.errstate(all="ignore"):
                parsed = yourdfpy.URDF.load(file, build_scene_graph=False, load_meshes=False)
        except KeyError as error:
            raise self._source.error(place, f"the attribute {error} is missing") from error
        except (ValueError, TypeError, IndexError) as error:
            fault = _XACRO if "'$" in str(error) else f"its numbers are not valid: {error}"
            raise self._source.error(place, fault) from error
        return (parsed.robot.links or parsed.robot.joints)[0]

    def _tree(self, links: list[tuple[Element, Any]], joints: list[Any]) -> list[Link]:
        """Depth first, as PyBullet numbers them."""
        error = self._source.error
        by_name = {parsed.name: (element, parsed) for element, parsed in links}
        for kind, names in (
            ("link", [parsed.name for _, parsed in links]),
            ("joint", [joint.name for joint in joints]),
        ):
            for name, count in Counter(names).items():
                if count > 1:
                    raise error(f"{kind} {name!r}", "there are two of that name")
        above, below = dict[str, Any](), defaultdict[str, list[str]](list)
        for joint in joints:
            if missing := {joint.parent, joint.child} - by_name.keys():
                raise error(f"joint {joint.name!r}", f"there is no link {min(missing)!r}")
            if above.setdefault(joint.child, joint) is not joint:
                raise error(f"link {joint.child!r}", "it is the child of two joints")
            below[joint.parent].append(joint.child)
        made: dict[str, Link] = {}
        stack = [name for name in reversed(by_name) if name not in above]
        for name in stack[-2::-1]:
            self._source.warn(f"link {name!r}", "no joint holds it, so it is apart from the robot")
        while stack:
            name, joint = stack[-1], above.get(stack.pop())
            with _errors_at(self._source, f"link {name!r}"):
                made[name] = link = self._link(*by_name[name])
            if joint is None:
                has_no_mass = by_name[name][1].inertial and link.inertial.mass == 0
                link.is_free = name != "world" and not has_no_mass
            else:
                with _errors_at(self._source, f"joint {joint.name!r}"):
                    self._attach(link, made[joint.parent], joint)
            stack += reversed(below[name])
        if not made or len(made) < len(by_name):
            raise error("<robot>", "its joints make a loop" if by_name else "it has no links")
        _fix_massless_roots(list(made.values()))
        return list(made.values())

    def _link(self, element: Element, parsed: Any) -> Link:
        link, visuals = Link(parsed.name, None, Pose()), element.findall("visual")
        colors = [self._color(visual, link) for visual in visuals]
        link.color = next(filter(None, colors), None)
        found = list(map(self._visual, visuals, colors))
        link.visuals = list(filter(None, found)) if all(found) else []
        if given := parsed.inertial:
            mass = _core.check_not_negative(given.mass or 0, "mass")
            tensor = np.zeros((3, 3)) if given.inertia is None else given.inertia
            for number in tensor.flat:
                _core.check_finite(number, "inertia")
            link.inertial = Inertial(mass, np.zeros(3), tensor * (mass > 0)).moved(_pose(given))
        material, place = _material(element), f"link {parsed.name!r}"
        for collision, own in zip(parsed.collisions, element.findall("collision"), strict=True):
            pose = _pose(collision)
            if collision.geometry.cylinder:
                pose = pose.then(Pose(rotation=ALONG_Z))
            for shape in self._shapes(collision.geometry, own, place):
                link.geometry.append(Geometry(shape, pose, collision.name, material))
        if not parsed.inertial:
            link.inertial = model.solid([(x.shape, x.pose) for x in link.geometry])
        return link

    def _shapes(self, geometry: Any, collision: Element, place: str) -> list[d.Shape]:
        if box := geometry.box:
            return [d.Box(tuple(_core.check_point(box.size, "size", 3)))]
        if sphere := geometry.sphere:
            return [d.Sphere(sphere.radius)]
        if rod := geometry.cylinder:
            if collision in self._capsules:
                return [d.Capsule(rod.radius, rod.length + 2 * rod.radius)]
            return [d.Cylinder(rod.radius, rod.length)]
        if not geometry.mesh.filename:
            raise ValueError("a mesh has no filename")
        scale = _scale(1 if geometry.mesh.scale is None else geometry.mesh.scale)
        is_concave = self._keeps_meshes or collision.get("concave") in ("yes", "true")
        pieces = self._meshes.pieces(geometry.mesh.filename, place)
        return [self._scaled(piece, tuple(scale), is_concave) for piece in pieces]

    def _color(self, visual: Element, link: Link) -> str | None:
        if (material := visual.find("material")) is None:
            return None
        if (own := material.find("color")) is not None:
            self._colors[material.get("name")] = own
        if (color := self._colors.get(material.get("name"))) is not None:
            try:
                return model.color_of(_numbers(color, "rgba", "")[[0, 1, 2]])
            except (ValueError, IndexError):
                self._source.warn(f"link {link.name!r}", "its colour is not valid")
        return None

    def _visual(self, visual: Element, color: str | None) -> model.Visual | None:
        """The library would refuse the whole file for a fault in its looks."""
        if (mesh := visual.find("geometry/mesh")) is None:
            return None
        name, origin = mesh.get("filename", ""), visual.find("origin")
        with suppress(ValueError, TypeError):
            position = _core.check_point(_numbers(origin, "xyz", "0 0 0"), "xyz", 3)
            roll, pitch, yaw = map(math.degrees, _numbers(origin, "rpy", "0 0 0"))
            rotation = Quaternion.euler(0, 0, yaw) * Quaternion.euler(roll, pitch, 0)
            scale = _scale(_numbers(mesh, "scale", "1"))
            if all(scale) and (path := self._meshes.visual(name)):
                return model.Visual(path, Pose(position, rotation), scale, color)
        self._unseen.append(name)
        return None

    def _attach(self, link: Link, parent: Link, given: Any) -> None:
        link.parent, link.pose, link.is_free = parent, _pose(given), given.type == "floating"
        if given.type in ("fixed", "floating"):
            return
        axis = _core.check_point(given.axis, "axis", 3).normalized
        if given.type == "spherical":
            axis = Vector3.right
        elif axis.magnitude == 0:
            raise ValueError("its axis is zero")
        if given.type == "planar":
            first = axis.cross(Vector3.up if abs(axis.y) < 0.9 else Vector3.right).normalized * -1
            link.joints = [
                Joint(f"{given.name}.x", "slider", axis=first),
                Joint(f"{given.name}.y", "slider", axis=axis.cross(first)),
                Joint(f"{given.name}.angle", "hinge", axis=axis),
            ]
            return
        if given.type not in _KINDS:
            raise ValueError(f"there is no joint of the type {given.type!r}")
        joint = self._joints[given.name] = Joint(given.name, _KINDS[given.type], axis=axis)
        self._ratings[joint] = None
        if limit := given.limit:
            low, high = (_core.check_bound(x or 0, "limit") for x in (limit.lower, limit.upper))
            # PyBullet's files turn a limit off by reversing it, or by giving neither end.
            is_given = (limit.lower, limit.upper) != (None, None)
            if given.type in ("revolute", "prismatic") and is_given and low <= high:
                joint.limits = low, high
            effort = _core.check_bound(limit.effort or 0, "effort")
            self._ratings[joint] = Rating(
                effort, _core.check_bound(limit.velocity or 0, "velocity")
            )
        if dynamics := given.dynamics:
            joint.damping = _core.check_not_negative(float(dynamics.damping or 0), "damping")
            joint.friction = _core.check_not_negative(float(dynamics.friction or 0), "friction")
        joint.start_within_limits()
        link.joints = [joint]

    def _coupling(self, given: Any) -> list[model.Coupling]:
        follower, leader = self._joints[given.name], self._joints.get(given.mimic.joint)
        multiplier = _core.check_finite(given.mimic.multiplier, "multiplier")
        offset = _core.check_finite(given.mimic.offset, "offset")
        if leader is None or leader is follower or "ball" in (leader.kind, follower.kind):
            fault = f"it cannot mimic {given.mimic.joint!r}, which is no other hinge or slider"
            self._source.warn(f"joint {given.name!r}", fault)
            return []
        del self._ratings[follower]
        if multiplier == 0:
            follower.limits, follower.start = (offset, offset), offset
            return []
        return [model.Coupling(follower, leader, multiplier, offset)]

    def _name_what_is_left_out(self, root: Element) -> None:
        names = [
            f"<{child.tag}>"
            for path, known in _KNOWN.items()
            for child in root.findall(f"{path}/*")
            if child.tag not in known.split()
        ]
        contacts = root.findall("link/contact/*")
        names += (f"a contact's <{x.tag}>" for x in contacts if x.tag not in _CONTACT)
        limited = (
            x
            for x in root.findall("joint[@type='spherical']/limit")
            if "swing_limit" in x.attrib or "upper" in x.attrib
        )
        names += ("spherical joints' limits" for _ in limited)
        if names:
            self._source.warn("not simulated", ", ".join(dict.fromkeys(names)))


def _scaled(mesh: d.Mesh, scale: tuple[float, ...], is_concave: bool) -> d.Shape:
    winding = slice(None, None, -1 if math.prod(scale) < 0 else 1)
    scaled = d.Mesh(mesh.vertices * scale, mesh.triangles[:, winding])
    return scaled if is_concave else hull_of(scaled)


def _scale(given: Any) -> Vector3:
    sides = np.full(3, given) if np.size(given) == 1 else given
    return Vector3(*_core.check_point(sides, "scale", 3))


def _numbers(holder: Element | None, name: str, absent: str) -> d.Points:
    text = absent if holder is None else holder.get(name, absent)
    return np.array(text.replace(",", " ").split()[:3], float)


def _pose(holder: Any) -> Pose:
    if (matrix := holder.origin) is None:
        return Pose()
    return Pose(_core.check_point(matrix[:3, 3], "xyz", 3), model.rotation_of(matrix[:3, :3]))


def _material(link: Element) -> d.Material | None:
    found = [link.find(f"contact/{tag}[@value]") for tag in _CONTACT]
    if all(x is None for x in found):
        return None
    usual = d.Material().dynamic_friction, 0.0
    friction, bounce = (
        default if x is None else float(x.attrib["value"])
        for x, default in zip(found, usual, strict=True)
    )
    return d.Material(
        static_friction=friction, dynamic_friction=friction, bounciness=min(bounce, 1)
    )


def _fix_massless_roots(links: list[Link]) -> None:
    """A root is also fixed if nothing that is welded to it has a mass or a shape."""
    roots: dict[Link | None, Link] = {}
    solid = set()
    for link in links:
        if link.parent is None or (link.parent in roots and not link.joints and not link.is_free):
            roots[link] = roots.get(link.parent, link)
            if link.geometry or link.inertial.mass:
                solid.add(roots[link])
    for root in roots.values():
        root.is_free &= root in solid
