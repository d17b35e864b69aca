"""Small changes to trees, bytes and text that leave most of their structure whole."""

import copy
import functools
import math
import random
import re
import struct

import numpy as np

WHOLE = 0, 1, 2, 3, -1, -2, 31, 32, 64, 255, 256, 65535, 10**6, 2**31 - 1, 2**31, 2**32 - 1, 2**53
REAL = 0.0, -0.0, -1.0, 0.5, 5e-324, 1e-40, 1e-15, 1e-6, 1e3, 1e9, -1e12, 1e19, 1e30, 3e38, 1e308
NOT_FINITE = math.nan, math.inf, -math.inf
OTHER = None, True, False, "", "inf", "nan", "0", "../x", "\0", "é" * 300, [], {}, [0], [[]], 2**63
NUMBER = re.compile(rb"-?\d+(?:\.\d+)?(?:e-?\d+)?")


def some_times(rng):
    return range(rng.choice((1, 1, 1, 2, 3, 8)))


def places(tree):
    """(holder, key) of every value; of a long list, only the first few."""
    found, holders = [], [tree]
    for holder in holders:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            value = holder[key]
            if isinstance(holder, dict) or key < 4 or isinstance(value, dict):
                found.append((holder, key))
                if isinstance(value, dict | list):
                    holders.append(value)
    return found


def mutated_tree(tree, rng):
    tree = copy.deepcopy(tree)
    for _ in some_times(rng):
        if not (found := places(tree)):
            break
        (holder, key), (donor, donor_key), way = rng.choice(found), rng.choice(found), rng.random()
        value = holder[key]
        if way < 0.1:
            del holder[key]
        elif way < 0.17:
            holder[key] = copy.deepcopy(rng.choice(OTHER))
        elif way < 0.35:  # What stands elsewhere under the same key is nearly valid here.
            holder[key] = copy.deepcopy(rng.choice([h[k] for h, k in found if k == key]))
        elif way < 0.42 and isinstance(holder, dict) and isinstance(donor, dict):
            holder[donor_key] = copy.deepcopy(donor[donor_key])
        else:
            holder[key] = _alike(value, [h[k] for h, k in found if type(h[k]) is type(value)], rng)
    return tree


def _alike(value, others, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice((value + 1, value - 1, rng.choice(others), rng.choice(WHOLE)))
    if isinstance(value, float):
        return rng.choice((*REAL, *NOT_FINITE, -value, value * 1e6, value * 1e-6))
    if isinstance(value, bytes):
        return mutated_words(value, rng, rng.choice("ddfI")) if value else bytes(8)
    if isinstance(value, list) and value and rng.random() < 0.8:
        if all(isinstance(item, float) for item in value):
            return [item * scale for scale in [rng.choice(REAL)] for item in value]
        return copy.deepcopy(rng.choice((value + value[-1:], value[::-1], value[:-1], value * 2)))
    return copy.deepcopy(rng.choice(others))


def mutated_words(data, rng, kind=None):
    """Aligned numbers are changed: `kind` is struct's letter for them, or any."""
    if len(data) < 8 or (kind and rng.random() < 0.1):
        return rng.choice((data[:-1], data[:-8], data + data[-8:], b""))
    data = bytearray(data)
    for _ in some_times(rng):
        letter = kind or rng.choice("BHIIfd")
        size = struct.calcsize(letter)
        at = rng.randrange(len(data) // size) * size
        (old,) = struct.unpack_from(letter, data, at)
        if letter in "fd":
            new = rng.choice((*REAL[: -1 if letter == "f" else None], *NOT_FINITE, -old, 2, 100))
        else:
            new = rng.choice((*WHOLE, old + 1, old - 1, old + 1, old - 1)) % 256**size
        struct.pack_into(letter, data, at, new)
    return bytes(data)


@functools.cache
def likely_numbers(data):
    """In memory's own layout, where nothing is aligned: where each kind of number may start."""
    words = np.ndarray(len(data) - 7, "<u4", data, strides=(1,))
    doubles = np.ndarray(len(data) - 7, "<f8", data, strides=(1,))
    with np.errstate(invalid="ignore"):
        sizes = {"f": abs(words.view("<f4")), "d": abs(doubles)}
        is_likely = {kind: (size > 1e-4) & (size < 1e4) for kind, size in sizes.items()}
    is_likely["I"] = ((words > 0) & (words < 256)) | (words == 2**32 - 1)
    is_likely["B"] = words % 256 < 64
    return is_likely


def mutated_record(data, is_likely, rng):
    # Padding holds stray bytes. Drawn this way, they can change one choice and none after it.
    rng = random.Random(rng.random())
    kind, data = rng.choice("IIIBfd"), bytearray(data)
    while not is_likely[kind][at := rng.randrange(len(data) - 7)]:
        pass
    if kind in "fd":
        new = rng.choice((*REAL[:-1], *NOT_FINITE))
    else:
        new = rng.choice((0, 1, -1, data[at] + 1, data[at] - 1, rng.randrange(16), 10**6))
        new %= 256 ** struct.calcsize(kind)
    struct.pack_into(kind, data, at, new)
    return bytes(data)


def mutated_text(text, rng):
    """Lines are dropped, repeated and swapped, and numbers and values replaced."""
    for _ in some_times(rng):
        lines, numbers, way = text.split(b"\n"), list(NUMBER.finditer(text)), rng.random()
        if way < 0.6 and numbers:
            found, other = rng.choice(numbers), rng.choice(numbers)[0].decode()
            new = rng.choice((*WHOLE, *REAL, "Infinity", "-Infinity", "NaN", *[other] * 8))
            text = text[: found.start()] + str(new).encode() + text[found.end() :]
            continue
        at, other = rng.randrange(len(lines)), rng.choice(lines)
        key = lines[at].partition(b":")[0]
        value = rng.choice((b"", b" []", b" {}", b" x", b" &a [*a]", b" {x: 1}", b" [1]", b" '"))
        lines[at : at + 1] = rng.choice(
            (
                *([], [other], [lines[at], other], [b" " + lines[at]], [lines[at][:-3]]),
                *([key + b":" + value], [key + b":" + other.partition(b":")[2]]),
            )
        )
        text = b"\n".join(lines)
    return text
