"""COLLADA models. Unity mirrors a model in X, and Tumble mirrors Unity in Z."""

import sys

import numpy as np
import pytest
from fbx_maker import CORNERS, FACES
from pytest import approx
from unity_maker import ref, warned

CUBE = -5495902117074765545  # Unity's id for a mesh of that name.
SOLID = "ModelImporter:\n  meshes: {addColliders: 1, globalScale: 1}\n"
USE = """<instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="m" target="#missing"/></technique_common></bind_material>
    </instance_geometry>"""


def words(rows):
    return " ".join(str(number) for row in rows for number in row)


def dae(nodes=f'<node name="Cube">{USE}</node>', up="Y_UP", points=CORNERS, faces=FACES, more=""):
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0,01"/><up_axis>{up}</up_axis></asset>
<library_geometries><geometry id="g" name="Other"><mesh>
  <source id="p"><float_array id="a" count="{3 * len(points)}">{words(points)}</float_array>
    <technique_common><accessor source="#a" count="{len(points)}" stride="3">
      <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
    </accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <lines count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1</p></lines>
  <polylist count="{len(faces)}"><input semantic="VERTEX" source="#v" offset="0"/>
    <vcount>{words([map(len, faces)])}</vcount><p>{words(faces)}</p></polylist>
</mesh></geometry></library_geometries>{more}
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def mesh_of(project, content, name="a.dae"):
    project.thing("It", MeshCollider={"m_Mesh": ref(CUBE, project.asset(name, content))})
    return project.load().find("It").colliders[0].shape


def box(collider):
    return approx((*collider.bounds.min, *collider.bounds.max), abs=1e-4)


@pytest.mark.parametrize("is_odd", [False, True])
def test_a_mesh_has_its_nodes_name_and_takes_no_unit(project, is_odd):
    text = "\ufeff" + dae().replace("\n", "\r\n") if is_odd else dae()
    mesh = mesh_of(project, text, "a.DaE" if is_odd else "a.dae")
    assert (*mesh.vertices.min(axis=0), *mesh.vertices.max(axis=0)) == approx((-1, 0, -3, 0, 2, 0))
    assert np.linalg.det(mesh.vertices[mesh.triangles]).sum() / 6 == approx(1)


def test_a_concave_face_keeps_its_area(project):
    points = [(2, 0, 1), (1, 0, 1), (1, 0, 2), (0, 0, 2), (0, 0, 0), (2, 0, 0)]
    mesh = mesh_of(project, dae(points=points, faces=[range(6)]))
    a, b, c = mesh.vertices[mesh.triangles.T]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == approx(3)


def test_a_skinned_mesh_is_found(project):
    skin = '<controller id="c"><skin source="#g"/></controller>'
    skin = f"<library_controllers>{skin}</library_controllers>"
    nodes = '<node name="Cube"><instance_controller url="#c"/></node>'
    assert len(mesh_of(project, dae(nodes, more=skin)).triangles) == 4


@pytest.mark.parametrize(
    ("up", "expected"),
    [
        ("Y_UP", (-7, 0, -6, -5, 4, 0)),
        ("Z_UP", (-7, 0, 0, -5, 6, 4)),
        ("X_UP", (0, 5, -6, 4, 7, 0)),
    ],
)
def test_parts_and_instances_stand_upright_where_the_file_has_them(project, up, expected):
    library = f'<library_nodes><node id="n" name="Rock">{USE}</node></library_nodes>'
    moved = '<translate>5 0 0</translate><scale>2 2 2</scale><instance_node url="#n"/>'
    nodes = f'<node name="Moved">{moved}</node><node name="Lamp"><instance_light url="#l"/></node>'
    project.instance(project.asset("a.dae", dae(nodes, up, more=library), SOLID))
    scene = project.load()
    assert expected == box(scene.find("Rock").colliders[0]) and not scene.warnings


def doubling(depth):
    twice = '<node id="n{0}"><instance_node url="#n{1}"/><instance_node url="#n{1}"/></node>'
    library = "".join(twice.format(k + 1, k) for k in range(depth))
    more = f'<library_nodes><node id="n0"/>{library}</library_nodes>'
    return dae(f'<node><instance_node url="#n{depth}"/></node>', more=more)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (dae()[:400], "not valid"),
        (dae().replace("<COLLADA", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA'), "entities"),
        (dae(faces=[(0, 1, 9)]), "cannot be read"),
        (dae(faces=[(0, 1, -1)]), "do not fit"),
        (dae(points=[(1e30, 0, 0)] * 4), "too large"),
        (dae('<node id="n"><instance_node url="#n"/></node>'), "cannot be read"),
        (doubling(40), "100,000 nodes"),
    ],
    ids=range(7),
)
def test_a_bad_model_costs_only_its_collider(project, content, fault):
    mesh = {"m_Mesh": ref(CUBE, project.asset("a.dae", content))}
    project.thing("It", MeshCollider=mesh, BoxCollider={})
    scene = project.load()
    assert (len(scene.world.colliders), warned(scene, "a.dae", fault)) == (1, 1)


def test_without_the_extra_it_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "collada", None)
    project.instance(project.asset("a.dae", dae()))
    assert warned(project.load(), ".[unity]") == 1
