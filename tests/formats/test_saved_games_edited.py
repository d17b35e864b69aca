"""A saved game that was damaged or edited gives a FormatError, or a scene that is sound."""

import base64
import copy
import json
import random
import zlib

import numpy as np
import pytest
from dimensions import DIMENSIONS
from saved_games import SCRIPTS, Director, Witness, game, play

import tumble as t
from tumble import _core
from tumble.formats.native.digest import digest_of


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A game that was saved in an event, just after an object was destroyed."""
    path = tmp_path_factory.mktemp("games") / "game.tumble.json"

    def save(script, name):
        if name == "trigger_exit" and not path.exists():
            t.save(script.scene, path, running=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Witness, "on_note", save)
        play(game(DIMENSIONS["2D"]), 12)
    plain = json.loads(path.read_text())
    for script in (script for node in plain["nodes"] for script in node.get("scripts", ())):
        script.get("fields", {}).pop("log", None)
    return plain


@pytest.fixture
def plain(written):
    return copy.deepcopy(written)


def load(tmp_path, plain):
    (tmp_path / "a.tumble.json").write_text(json.dumps(plain, sort_keys=True))
    return t.load(tmp_path / "a.tumble.json", scripts=SCRIPTS)


def test_scripts_and_looks_may_be_edited(tmp_path, plain):
    plain["nodes"][0]["color"] = "red"
    plain["nodes"][1]["scripts"][0]["fields"]["lives"] = 99
    assert load(tmp_path, plain).find_behaviour(Director).lives == 99


def test_an_edit_that_the_snapshot_would_undo_is_refused(tmp_path, plain):
    plain["nodes"][2]["position"] = [0, 5, 0]
    with pytest.raises(t.FormatError, match=r"running\.digest: .*changed since it was saved"):
        load(tmp_path, plain)


@pytest.mark.parametrize("name", ["__init__", "__class__", "log", "enabled", "on_trigger_enter"])
def test_a_timer_can_only_call_a_method_that_takes_no_arguments(tmp_path, plain, name):
    (timer,) = (x for x in plain["running"]["timers"] if x.get("method") == "calm_down")
    timer["method"] = name
    assert load(tmp_path, plain).warnings == [
        f"a timer for {name!r} does not run: no script has it"
    ]


def places_in(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def check_sound(tmp_path, plain):
    """The digest is made to fit, so that the checks behind it are reached."""
    if "worlds" in plain["running"]:
        plain["running"]["digest"] = digest_of({k: v for k, v in plain.items() if k != "tumble"})
    try:
        scene = load(tmp_path, plain)
    except t.FormatError as error:
        assert "changed since" not in str(error)
        return False
    for _ in range(2):
        try:
            scene.run_frame(0.03)
        except (AttributeError, ValueError) as error:  # A script may trip over a strange value.
            frame = error.__traceback__
            while frame and "saved_games.py" not in frame.tb_frame.f_code.co_filename:
                frame = frame.tb_next
            assert frame, error
    for world in scene._worlds:
        _core.validate(world)
    return True


@pytest.mark.parametrize("seed", range(3))
def test_random_edits(tmp_path, written, seed):
    rng, outcomes = random.Random(seed), set()
    odd = [None, -1, 0, 2**70, "inf", "", "Floor", [], {}, True, {"$shared": 0}, {"$timer": 99}]
    for _ in range(40):
        plain = copy.deepcopy(written)
        places = list(places_in(plain["running"]))
        (holder, key), (other, other_key) = rng.sample(places, 2)
        if rng.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(rng.choice([other[other_key], rng.choice(odd)]))
        outcomes.add(check_sound(tmp_path, plain))
    assert outcomes == {True, False}


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")  # Of absurd speeds and sizes.
@pytest.mark.parametrize("number", [np.nan, 1e200, 0, 1, 4e9])
def test_any_numbers_in_the_hierarchy(tmp_path, written, number):
    for name, text in written["running"]["hierarchy"].items():
        plain = copy.deepcopy(written)
        count = len(zlib.decompress(base64.b64decode(text))) // 8
        column = zlib.compress(np.full(count, number, float).tobytes())
        plain["running"]["hierarchy"][name] = base64.b64encode(column).decode()
        check_sound(tmp_path, plain)
