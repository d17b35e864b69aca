import json

import pytest

import tumble


@pytest.mark.parametrize(
    ("points", "fault"),
    [([[0, 0, 0], [0, 0, 0]], "two different points"), ([[0, 0, 0], [1e12, 0, 0]], "finite")],
)
def test_a_track_in_a_file_is_checked_like_any_other(tmp_path, points, fault):
    world, file = tumble.World(), tmp_path / "train.tumble.json"
    tumble.Vehicle.train(world, track=[(0, 0, 0), (0, 0, -100)], wagons=0)
    tumble.save(world, file)
    data = json.loads(file.read_text(encoding="utf-8"))
    data["tracks"] = dict.fromkeys(data["tracks"], points)
    file.write_text(json.dumps(data))
    with pytest.raises(tumble.FormatError, match=f"track .*{fault}"):
        tumble.load(file)
