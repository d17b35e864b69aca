"""Reads MJCF from what MuJoCo's own compiler makes of it, in a second process."""

import functools
import io
import json
import math
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from tumble.errors import FormatError
from tumble.extras import missing_extra
from tumble.formats.files import Source
from tumble.formats.robots import model
from tumble.formats.robots.describing import Describer
from tumble.formats.robots.documents import MAX_LINKS, Files
from tumble.formats.robots.mjcf_document import Document
from tumble.formats.robots.mjcf_transmissions import Transmissions
from tumble.formats.robots.model import ALONG_Z, Geometry, Inertial, Joint, Link, Pose, Robot
from tumble.formats.worker import Worker, WorkerError
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d
from tumble.scene.appearance import MODELS

_MEMORY, _MEMORY_PER_BYTE = 1 << 30, 20  # What the compiler may take; the second is for meshes.
_ELLIPSOID_POINTS = 200
_PLAIN = 0.5, 0.5, 0.5, 1  # The colour of a geom that was given none.
_SHOWN_GROUPS = 3  # MuJoCo's viewer draws the geoms of the groups below this.


def read_mjcf(source: Source) -> d.Description:
    files = Files(source)
    document = Document(files)
    request = json.dumps([document.text(source.path, []), document.models]).encode()
    with closing(Worker(Path(__file__).with_name("mjcf_worker.py"), "mujoco")) as worker:
        if not worker.is_installed:
            raise FormatError(f"{source.path}: {missing_extra('an MJCF file', 'mjcf')}")
        try:
            memory = _MEMORY + _MEMORY_PER_BYTE * files.mesh_bytes
            answer, (packed,) = worker.read(request, memory, most_parts=MAX_LINKS)
        except WorkerError as error:
            raise source.error("MuJoCo's compiler", " ".join(str(error).split())) from None
    reader = _Reader(source, answer, SimpleNamespace(**np.load(io.BytesIO(packed))))
    try:
        robot = reader.read(document)
        return Describer(source, robot).describe(reader.collides)
    except ValueError as error:  # The compiler lets through numbers that are not finite.
        raise source.error("its numbers", str(error)) from error


class _Reader:
    def __init__(self, source: Source, answer: dict[str, Any], arrays: Any) -> None:
        self._source, self._answer, self._m = source, answer, arrays
        self._enum = SimpleNamespace(**answer["enums"])
        self._links: list[Link | None] = [None]
        self._joints: dict[int, Joint] = {}
        self._geoms: dict[Geometry, int] = {}
        self._left_out: list[str] = []
        self._hull = functools.cache(self._make_hull)
        self._paired = {*arrays.pair_geom1.tolist(), *arrays.pair_geom2.tolist()}

    def _name(self, kind: str, index: int) -> str:
        return str(self._answer["names"][kind][index] or f"{kind} {index}")

    def _is_disabled(self, what: str) -> bool:
        return bool(self._answer["disabled"] & getattr(self._enum, f"mjDSBL_{what}"))

    def read(self, document: Document) -> Robot:
        m, answer = self._m, self._answer
        for body in range(1, len(m.body_mass)):
            self._links.append(self._link(body))
        name = answer["model"] if answer["model"] != "MuJoCo Model" else self._source.path.stem
        robot = Robot(name, list(filter(None, self._links)))
        robot.gravity = Vector3(*answer["gravity"]) * (not self._is_disabled("GRAVITY"))
        for geom in range(len(m.geom_type)):
            self._add_geom(geom, robot)
        self._add_visuals(document.shifted_meshes)
        for site, own in enumerate(answer["names"]["site"]):
            if own:
                pose = _pose(m.site_pos[site], m.site_quat[site])
                robot.links.append(Link(own, self._links[m.site_bodyid[site]], pose))
        transmissions = Transmissions(m, self._enum, self._name, self._links, self._joints, robot)
        self._left_out += transmissions.read() + document.left_out
        self._left_out += ["the fluid's density and viscosity"] * answer["has_fluid"]
        self._left_out += ["plugins"] * answer["has_plugins"]
        if self._left_out:
            self._source.warn("not simulated", ", ".join(dict.fromkeys(self._left_out)))
        return robot

    def _link(self, body: int) -> Link:
        m = self._m
        axes = _rotation(m.body_iquat[body])
        link = Link(
            self._name("body", body),
            self._links[m.body_parentid[body]],
            _pose(m.body_pos[body], m.body_quat[body]),
            Inertial.of(float(m.body_mass[body]), m.body_ipos[body], axes, m.body_inertia[body]),
            is_kinematic=bool(m.body_mocapid[body] >= 0),
            gravity_scale=1 - float(m.body_gravcomp[body]),
        )
        for index in range(m.body_jntadr[body], m.body_jntadr[body] + m.body_jntnum[body]):
            if m.jnt_type[index] != self._enum.mjJNT_FREE:
                link.joints.append(self._joint(index))
                continue
            link.is_free, dof = True, m.jnt_dofadr[index]
            if m.dof_armature[dof] or m.dof_damping[dof] or m.jnt_stiffness[index]:
                self._left_out.append("a free joint's armature, damping and stiffness")
        return link

    def _joint(self, index: int) -> Joint:
        m, enum = self._m, self._enum
        kinds: dict[int, Any] = {enum.mjJNT_HINGE: "hinge", enum.mjJNT_SLIDE: "slider"}
        joint = Joint(self._name("joint", index), kinds.get(m.jnt_type[index], "ball"))
        dof, address = m.jnt_dofadr[index], m.jnt_qposadr[index]
        joint.anchor = Vector3(*m.jnt_pos[index])
        if joint.kind != "ball":
            joint.axis = Vector3(*m.jnt_axis[index])
            joint.reference, joint.rest = float(m.qpos0[address]), float(m.qpos_spring[address])
        if m.jnt_limited[index] and not self._is_disabled("LIMIT"):
            joint.limits = tuple(m.jnt_range[index].tolist())
        joint.armature, joint.damping = float(m.dof_armature[dof]), float(m.dof_damping[dof])
        joint.friction = float(m.dof_frictionloss[dof])
        joint.stiffness = float(m.jnt_stiffness[index])
        joint.start_within_limits()
        self._joints[index] = joint
        return joint

    def _add_geom(self, geom: int, robot: Robot) -> None:
        m, link = self._m, self._links[self._m.geom_bodyid[geom]]
        if link and not link.color:
            link.color = model.color_of(self._rgba(geom))
        if not (m.geom_contype[geom] or m.geom_conaffinity[geom] or geom in self._paired):
            return
        shape, stands = self._shape(geom)
        pose = _pose(m.geom_pos[geom], m.geom_quat[geom])
        if m.geom_condim[geom] > 3:
            self._left_out.append("torsional and rolling friction")
        friction = float(m.geom_friction[geom, 0]) * bool(m.geom_condim[geom] > 1)
        geometry = Geometry(
            shape,
            pose.then(Pose(rotation=ALONG_Z)) if stands else pose,
            self._answer["names"]["geom"][geom] or None,
            d.Material(
                static_friction=friction, dynamic_friction=friction, friction_combine="maximum"
            ),
        )
        if link is None and (m.geom_matid[geom] >= 0 or tuple(m.geom_rgba[geom]) != _PLAIN):
            geometry.color = model.color_of(self._rgba(geom))
        self._geoms[geometry] = geom
        (link or robot).geometry.append(geometry)

    def _rgba(self, geom: int) -> Any:
        material = self._m.geom_matid[geom]
        return self._m.mat_rgba[material] if material >= 0 else self._m.geom_rgba[geom]

    def _add_visuals(self, shifted: set[Path]) -> None:
        """A link gets them only if all that MuJoCo would show of it is mesh files."""
        m, found = self._m, defaultdict[Link, list[model.Visual | None]](list)
        for geom in np.flatnonzero(m.geom_group < _SHOWN_GROUPS).tolist():
            if (link := self._links[m.geom_bodyid[geom]]) and self._rgba(geom)[3] > 0:
                found[link].append(self._visual(geom, shifted))
        for link, visuals in found.items():
            link.visuals = list(filter(None, visuals)) if all(visuals) else []

    def _visual(self, geom: int, shifted: set[Path]) -> model.Visual | None:
        m, mesh = self._m, self._m.geom_dataid[geom]
        if m.geom_type[geom] != self._enum.mjGEOM_MESH:
            return None
        path = Path(self._answer["mesh_files"][mesh])
        if path.suffix.lower() not in MODELS or path in shifted:
            return None
        # The compiler has moved the mesh to its centre of mass and its principal axes.
        centred = _pose(m.mesh_pos[mesh], m.mesh_quat[mesh])
        pose = _pose(m.geom_pos[geom], m.geom_quat[geom]).then(centred.inverse)
        color = model.color_of(self._rgba(geom))
        return model.Visual(path, pose, Vector3(*m.mesh_scale[mesh]), color)

    def _shape(self, geom: int) -> tuple[d.Shape, bool]:
        """With whether it must be turned to stand along +Z."""
        m, enum = self._m, self._enum
        kind, (x, y, z) = m.geom_type[geom], m.geom_size[geom].tolist()
        if kind == enum.mjGEOM_PLANE:
            return d.Plane(), True
        if kind == enum.mjGEOM_HFIELD:
            return self._height_field(m.geom_dataid[geom]), True
        if kind == enum.mjGEOM_CAPSULE:
            return d.Capsule(x, 2 * (x + y)), True
        if kind == enum.mjGEOM_CYLINDER:
            return d.Cylinder(x, 2 * y), True
        if kind == enum.mjGEOM_SPHERE:
            return d.Sphere(x), False
        if kind == enum.mjGEOM_BOX:
            return d.Box((2 * x, 2 * y, 2 * z)), False
        if kind == enum.mjGEOM_ELLIPSOID:
            return d.ConvexHull(_ball_points() * (x, y, z)), False
        if kind != enum.mjGEOM_MESH:
            self._left_out.append("the hollows of signed distance fields")
        return self._hull(int(m.geom_dataid[geom])), False

    def _make_hull(self, mesh: int) -> d.ConvexHull:
        first = self._m.mesh_vertadr[mesh]
        return d.ConvexHull(self._m.mesh_vert[first:][: self._m.mesh_vertnum[mesh]].astype(float))

    def _height_field(self, index: int) -> d.HeightField:
        m = self._m
        rows, columns = int(m.hfield_nrow[index]), int(m.hfield_ncol[index])
        x, y, height, _ = m.hfield_size[index].tolist()
        data = m.hfield_data[m.hfield_adr[index] :][: rows * columns].reshape(rows, columns)
        spacing = 2 * x / max(columns - 1, 1), 2 * y / max(rows - 1, 1)
        return d.HeightField(data[::-1].astype(float) * height, spacing)  # Its rows run along −y.

    def collides(self, first: list[Geometry], second: list[Geometry]) -> Any:
        m = self._m
        a = np.array([self._geoms[x] for x in first], np.int64)[:, None]
        b = np.array([self._geoms[x] for x in second], np.int64)[None]
        table = (
            m.geom_contype[a] & m.geom_conaffinity[b] | m.geom_contype[b] & m.geom_conaffinity[a]
        )
        excluded = np.isin(_signature(m.geom_bodyid[a], m.geom_bodyid[b]), m.exclude_signature)
        paired = np.isin(_signature(a, b), _signature(m.pair_geom1, m.pair_geom2))
        return ((table != 0) & ~excluded | paired) & (not self._is_disabled("CONTACT"))


def _signature(a: Any, b: Any) -> Any:
    """One number for a pair, as MuJoCo makes it."""
    return (np.minimum(a, b).astype(np.int64) << 16) + np.maximum(a, b)


def _rotation(wxyz: Any) -> Quaternion:
    w, x, y, z = wxyz
    return Quaternion(x, y, z, w)


def _pose(position: Any, wxyz: Any) -> Pose:
    return Pose(Vector3(*position), _rotation(wxyz))


def _ball_points() -> d.Points:
    """A Fibonacci spiral over the unit sphere, and the ends of its axes."""
    steps = np.arange(_ELLIPSOID_POINTS) + 0.5
    z, angle = 1 - 2 * steps / _ELLIPSOID_POINTS, math.pi * (3 - math.sqrt(5)) * steps
    ring = np.sqrt(1 - z * z)
    spiral = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])
    return np.vstack([spiral, np.eye(3), -np.eye(3)])
