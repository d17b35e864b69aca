"""What becomes of a file that is written over."""

import os
import stat
import sys

import pytest

import tumble as t
from tumble.kinematics.files import replacing

with_modes = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
as_root = pytest.mark.skipif(
    sys.platform == "win32" or os.geteuid() != 0, reason="only root can give a file away"
)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.tumble.json").write_text("old")
    return tmp_path / "a.tumble.json"


def save(path):
    t.save(t.World(threads=1), path)
    assert path.read_text().startswith("{")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_it_is_replaced_whole(path):
    save(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "win32", reason="other systems replace an open file")
def test_a_file_that_is_held_open_is_named_and_kept(path):
    with path.open(), pytest.raises(PermissionError) as caught:
        save(path)
    assert caught.value.filename == str(path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@with_modes
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o444, 0o755], ids=oct)
def test_it_keeps_its_permissions(path, mode):
    path.chmod(mode)
    save(path)
    assert mode_of(path) == mode and list(path.parent.iterdir()) == [path]


@with_modes
def test_a_new_file_follows_the_umask(tmp_path):
    save(tmp_path / "new.tumble.json")
    assert mode_of(tmp_path / "new.tumble.json") == 0o644


@with_modes
def test_the_draft_is_private_and_a_failure_changes_nothing(path):
    path.chmod(0o640)
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        assert mode_of(draft) == 0o600
        raise KeyboardInterrupt
    assert (path.read_text(), mode_of(path), list(path.parent.iterdir())) == ("old", 0o640, [path])


@with_modes
def test_a_link_stays_and_its_target_keeps_its_permissions(path):
    path.chmod(0o600)
    (link := path.with_name("link.tumble.json")).symlink_to(path.name)
    save(link)
    assert link.is_symlink() and mode_of(path) == 0o600


@with_modes
def test_a_link_to_nothing_makes_its_target(tmp_path):
    (link := tmp_path / "link.tumble.json").symlink_to("new.tumble.json")
    save(link)
    assert link.is_symlink() and mode_of(tmp_path / "new.tumble.json") == 0o644


@with_modes
def test_a_link_to_itself_is_an_os_error(tmp_path):
    (link := tmp_path / "link.tumble.json").symlink_to("link.tumble.json")
    with pytest.raises(OSError, match="symbolic links"):
        save(link)


@as_root
def test_it_keeps_its_owner_and_group(path):
    os.chown(path, 1234, 5678)
    save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@as_root
def test_a_group_that_cannot_be_kept_does_not_pass_its_rights_on(path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    os.chown(path, -1, 5678)
    path.chmod(0o664)
    monkeypatch.setattr(os, "chown", refuse)
    save(path)
    assert mode_of(path) == 0o644
