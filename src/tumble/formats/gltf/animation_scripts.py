"""Makes a node's script from its tracks, in the axes and the sizes of what they change."""

from collections import defaultdict

import numpy as np

from tumble.formats.gltf.deformation import Deformations, NotBakedError
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.library import Library, wheel_materials
from tumble.formats.gltf.schema_physics import FARTHEST
from tumble.formats.gltf.schema_vehicles import Wheel
from tumble.formats.gltf.tracks import Track
from tumble.physics import Vector3
from tumble.scene import description as d
from tumble.scene.frame import Frame
from tumble.scene.implicit_shapes import as_hull, implicit_shape, keeps_its_type
from tumble.scene.scripts.keyframe_animation import KeyframeAnimation
from tumble.scene.scripts.played_shapes import SPECK, is_one_sided, sizes_now

Tracks = dict[str, Track]
Part = dict[str, d.Value]  # An entry of a script's `shapes`.

# The tracks whose greater values the engine would refuse in the middle of a run.
_BOUNDED = "local_", "center_of_mass", "shape/", "wheel/", "GravityField/", "VehicleControl/"


class Scripts:
    """`libraries` has OMI's under True, and Khronos's under False."""

    def __init__(
        self,
        document: Document,
        tree: Hierarchy,
        libraries: dict[bool, Library],
        deformations: Deformations,
        wheels: dict[int, Wheel],
    ) -> None:
        self._document, self._tree, self._libraries = document, tree, libraries
        self._deformations, self._wheels = deformations, wheels
        self._sized = defaultdict[tuple[int, bool, int], list[d.Collider]](list)
        for is_omi, library in libraries.items():
            for number, users in library.shape_users.items():
                for index, collider in users:
                    self._sized[index, is_omi, number].append(collider)

    def of_world(self, tracks: Tracks, clock: dict[str, d.Value]) -> d.Script:
        world = self._document.gltf.extensions.omi_gravity
        assert world is not None
        down = tuple(Vector3(*world.direction).normalized)
        return _script({k: x._replace(values=x.values * down) for k, x in tracks.items()}, clock)

    def of_node(
        self, index: int, tracks: Tracks, clock: dict[str, d.Value], *, is_omi: bool
    ) -> d.Script:
        frame = self._tree.world[index]
        for name, track in tracks.items():
            field = name.rpartition("/")[2]
            is_bounded = name.startswith(_BOUNDED) and field != "max_speed"
            if is_bounded and np.abs(track.keys).max() > FARTHEST:
                fault = f"its animation of {field} has a value of over {FARTHEST:,.0f}"
                raise self._document.error(self._tree.label(index), fault)
        tracks = {
            name: track._replace(values=_in_body_axes(name, track.values, frame, is_omi))
            for name, track in tracks.items()
        }
        if any(name.startswith(("wheel/material", "wheel/friction")) for name in tracks):
            tracks = self._grips(index, tracks) | tracks
        fields = clock | ({"is_omi": True} if is_omi else {})
        if shapes := self._resized(index, tracks) + self._deformed(index, tracks):
            fields["shapes"] = shapes
        return _script(tracks, fields)

    def _grips(self, index: int, tracks: Tracks) -> Tracks:
        """A wheel's material, and the friction of each that it takes, as the file has them."""
        chosen = tracks.get("wheel/material", Track.constant(self._wheels[index].physics_material))
        place, numbers = self._tree.label(index), np.unique(chosen.values)
        if chosen.interpolation != "STEP" or (numbers != numbers.round()).any() or numbers[0] < -1:
            fault = "an animation of its physicsMaterial needs indices, and STEP interpolation"
            raise self._document.error(place, fault)
        grips = {"wheel/material": chosen}
        for number in map(int, numbers):
            material, listed = d.Material(), wheel_materials(self._libraries)
            if number >= 0:
                material = self._document.item(listed, number, "material", place)
            grips[f"wheel/friction/{number}"] = Track.constant(material.static_friction)
        return grips

    def _resized(self, index: int, tracks: Tracks) -> list[Part]:
        """Also gives the colliders the shapes with which the clip begins."""
        first = {name: x.at(0) for name, x in tracks.items() if name.startswith("shape/")}
        parts: list[Part] = []
        for track in dict.fromkeys(name.rpartition("/")[0] for name in first):
            _, family, listed = track.split("/")
            is_omi, number = family == "OMI", int(listed)
            part = {"track": track, "sizes": self._libraries[is_omi].shapes[number].sizes}
            sizes = sizes_now(part, first)
            shape = implicit_shape(sizes) or SPECK
            if not keeps_its_type(shape, self._tree.world[index]):
                shape = as_hull(shape)
            for collider in self._sized[index, is_omi, number]:
                collider.shape, collider.one_sided = shape, is_one_sided(sizes)
                parts.append(part | _reference(collider, f"{index}:{track} {len(parts)}"))
        return parts

    def _deformed(self, index: int, tracks: Tracks) -> list[Part]:
        """Replaces the tracks that deform a collider by one of its vertices."""
        causes = defaultdict[int, dict[tuple[int, str], Track]](dict)
        for name in [name for name in tracks if name.startswith("form/")]:
            _, number, node, path = name.split("/", 3)
            causes[int(number)][int(node), path] = tracks.pop(name)
        parts: list[Part] = []
        for geometry, own in causes.items():
            collider, name = self._deformations.geometries[geometry].collider, f"form/{geometry}"
            try:
                tracks[name], mesh = self._deformations.bake(geometry, own)
            except NotBakedError as error:
                fault = f"its animation would deform a collider, which keeps its form, as {error}"
                self._document.warn(self._tree.label(index), fault)
                continue
            is_mesh = isinstance(collider.shape, d.Mesh)
            part: Part = {
                "track": name,
                "triangles": {"$array": mesh.triangles} if is_mesh else None,
            }
            parts.append(part | _reference(collider, f"{index}:{name}"))
        return parts


def _reference(collider: d.Collider, key: str) -> Part:
    collider.id = collider.id or key
    return {"collider": {"$ref": collider.id}}


def _script(tracks: Tracks, fields: dict[str, d.Value]) -> d.Script:
    plain = {name: track.plain() for name, track in tracks.items()}
    return d.Script(name=KeyframeAnimation._tumble_name, fields={"tracks": plain} | fields)


def _in_body_axes(name: str, values: d.Points, frame: Frame, is_omi: bool) -> d.Points:
    """A body and a wheel have no scale and no mirror, so their fields take the node's."""
    polar, axial = np.array(frame.signs), np.array(frame.signs * frame.handedness)
    across, up, _ = map(abs, frame.scale)
    if name == "center_of_mass":
        return np.asarray(values @ frame.stretch.T)
    if name == "inertia_tensor_rotation":
        return np.asarray(values * np.append(axial, 1))
    if name in ("velocity", "angular_velocity") and not is_omi:
        return np.asarray(values * (polar if name == "velocity" else axial))
    # The file's travel is to either side.
    if factor := {"wheel/radius": up, "wheel/width": across, "wheel/travel": 2 * up}.get(name):
        return values * factor
    return values
