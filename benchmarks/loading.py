"""Time and peak memory for loading a large .tumble.json: python benchmarks/loading.py MEGABYTES"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tumble
from tumble.formats.native.writer import write_native
from tumble.scene import description as d


def objects(megabytes):
    places = np.random.default_rng(0).uniform(0, 500, (int(megabytes * 2560), 3))
    nodes = [
        d.Node(
            name=f"Crate {i}",
            position=tuple(place),
            rotation=tuple(tumble.Quaternion.euler(0, i, 0)),
            body=d.Body(mass=2.0),
            colliders=[d.Collider(shape=d.Box((1.0, 1.0, 1.0)))],
        )
        for i, place in enumerate(places.tolist())
    ]
    return d.Description(nodes=nodes)


def mesh(megabytes):
    side = int((megabytes * 9300) ** 0.5)
    land = tumble.HeightField(np.random.default_rng(0).random((side, side)))
    return d.Description(colliders=[d.Collider(shape=d.Mesh(land.vertices, land.triangles))])


def write(make, megabytes, path):
    path.write_bytes(write_native(make(megabytes), path.parent)[0])


def load(make, _, path):
    start = time.process_time()
    tumble.load(path)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    size = path.stat().st_size / 1e6
    print(f"{make.__name__}: {size:.0f} MB in {seconds:.1f} s, peak {peak / 1024:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for kind in (objects, mesh):
            for job in (write, load):  # Each in its own process, so that the peak is its own.
                arguments = kind, float(sys.argv[1]), Path(folder, "big.tumble.json")
                process = multiprocessing.Process(target=job, args=arguments)
                process.start()
                process.join()
