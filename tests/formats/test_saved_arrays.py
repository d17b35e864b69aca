"""Arrays in `user_data` and in scripts' fields."""

import json

import numpy as np
import pytest

import tumble as t


def saved_and_loaded(tmp_path, value):
    scene = t.Scene(threads=1)
    scene.create("A").user_data = value
    assert t.save(scene, tmp_path / "a.tumble.json") == []
    return t.load(tmp_path / "a.tumble.json").find("A").user_data


def loaded(tmp_path, content):
    nodes = [{"name": "A", "user_data": {"$array": content}}]
    (tmp_path / "a.tumble.json").write_text(json.dumps({"tumble": 1, "nodes": nodes}))
    return t.load(tmp_path / "a.tumble.json").find("A").user_data


def stated(dtype, shape, values):
    return {"dtype": dtype, "shape": shape, "values": values}


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
)
def test_an_array_keeps_its_dtype_shape_and_values(tmp_path, dtype):
    arrays = [np.ones(shape, dtype) for shape in [(), (2,), (2, 1, 3), (0,), (0, 3), (3, 0, 2)]]
    if dtype[0] in "iu":
        arrays.append(np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype))
    elif dtype[0] == "f":
        limits = np.finfo(dtype)
        arrays.append(np.array([0.1, limits.min, limits.tiny, np.inf, -np.inf, np.nan], dtype))
    for got, expected in zip(saved_and_loaded(tmp_path, arrays), arrays, strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("values", [[[1, 2], [3, 4]], [0.5, 2], [True], [], 3])
def test_a_bare_list_still_opens(tmp_path, values):
    np.testing.assert_array_equal(loaded(tmp_path, values), np.array(values), strict=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (["one"], "only numbers"),
        ({"dtype": "int8", "values": [1]}, "have just dtype, shape and values"),
        (stated("object", [1], [1]), "dtype must be one of bool, .*got 'object'"),
        (stated(["int8"], [1], [1]), "dtype must be one of"),
        (stated("int8", 1, [1]), "list of lengths"),
        (stated("int8", [-1], [1]), "list of lengths"),
        (stated("int8", [1.5], [1]), "list of lengths"),
        (stated("int8", [0] * 1000, []), "list of lengths"),
        (stated("int8", [2, 1], [[1, 2]]), r"shape is \[2, 1\], but its values make \[1, 2\]"),
        (stated("int8", [2, 2], [[1, 2], [3]]), "but its values make"),
        (stated("int8", [0], [1]), "but its values make"),
        (stated("int8", [10**9, 10**9], []), "but its values make"),
        (stated("int8", [10**12, 0], []), "too large"),
        (stated("uint8", [1], [256]), "uint8 cannot hold 256"),
        (stated("uint8", [1], [-1]), "uint8 cannot hold -1"),
        (stated("int32", [1], [1.5]), "cannot hold 1.5"),
        (stated("int32", [1], [{"$float": "nan"}]), "cannot hold nan"),
        (stated("float32", [1], [1e300]), "float32 cannot hold"),
        (stated("float32", [2], ["1", None]), "cannot hold '1'"),
        (stated("bool", [1], [2]), "bool cannot hold 2"),
    ],
)
def test_a_bad_array_is_refused(tmp_path, content, message):
    with pytest.raises(t.FormatError, match=f"user_data: .*{message}"):
        loaded(tmp_path, content)


@pytest.mark.parametrize("array", [np.ones(2, complex), np.empty((10**9, 0))], ids=["odd", "vast"])
def test_an_array_that_would_not_load_is_reported_on_saving(tmp_path, array):
    scene = t.Scene(threads=1)
    scene.create("A").user_data = array
    with pytest.warns(t.PhysicsWarning, match="not saved"):
        t.save(scene, tmp_path / "a.tumble.json")
