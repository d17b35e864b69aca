"""A snapshot that was changed and given a right checksum opens as a sound world, or is refused."""

import contextlib
import functools
import hashlib
import random
import zlib

import everything
import msgspec
import pytest
from hardening.driver import Driver
from hardening.exercise import exercise
from hardening.mutation import likely_numbers, mutated_record, mutated_tree, mutated_words
from views import view

import tumble
from tumble.formats import portable, snapshots

pytestmark = pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning", "ignore:nanobind")
HEAD = snapshots.MARK + snapshots.VERSION.to_bytes(4, "little")


@functools.cache
def message_of(dim, number):
    """World 0 has everything. The others are small, and have had random lives."""
    if number == 0:
        parts = everything.build(dim)
        everything.run(parts, 35)
        everything.act(parts)
        world = parts.world
    else:
        driver = Driver(dim, number)
        for action in ("create", "edit", "step") * 8 + ("edit",) * 2:
            getattr(driver, action)(False)
        world = driver.world
    return decoded(world.snapshot())


def decoded(snapshot):
    return msgspec.msgpack.decode(zlib.decompress(bytes(snapshot)[len(HEAD) : -32]))


def signed(message):
    content = HEAD + zlib.compress(msgspec.msgpack.encode(message), 0)
    return content + hashlib.sha256(content).digest()


def forged_caches(message, rng):
    """Changes that slip past the checks pile up, and then comes one that may not."""
    caches, is_likely = message["caches"], likely_numbers(message["caches"])
    stored = snapshots.unpack(signed(message))
    world, last_id = portable.build(stored.portable, 10**6), stored.portable.last_id
    departed = {item.id: item.awaits_exit for item in stored.portable.departed}
    for _ in range(rng.choice((0, 10, 60))):
        with contextlib.suppress(ValueError):
            changed = mutated_record(caches, is_likely, rng)
            tumble._core.take_caches(world, changed, departed, last_id)
            caches = changed
    return mutated_record(caches, is_likely, rng)


def forged(message, part, rng):
    message = dict(message)
    if part == "caches":
        message["caches"] = forged_caches(message, rng)
    elif part == "columns":
        columns = dict(message["portable"]["columns"])
        for name in rng.sample(sorted(columns), rng.choice((1, 2, 5))):
            columns[name] = mutated_words(columns[name], rng, "d")
        message["portable"] = message["portable"] | {"columns": columns}
    else:
        columns = message["portable"]["columns"]
        message["portable"] = message["portable"] | {"columns": {}}
        message = mutated_tree(message, rng)
        with contextlib.suppress(KeyError, TypeError):
            message["portable"]["columns"] = columns
    return signed(message)


def opens(dim, part, rng):
    data = forged(message_of(dim, rng.randrange(12)), part, rng)
    exact = part == "caches" or (part == "description" and rng.random() < 0.5)
    try:
        world = tumble.Snapshot.from_bytes(data, exact=exact).to_world()
    except tumble.FormatError:
        return False
    view(world)
    exercise(world)
    return True


@pytest.mark.parametrize("part", ["caches", "columns", "description"])
def test_forged_snapshots(dim, part, seeds):
    outcomes = [opens(dim, part, random.Random(seed)) for seed in seeds(50)]
    assert not seeds.is_fixed or 0 < sum(outcomes) < len(outcomes)
