"""Runs many generated scenes, and prints the share of each family that is right.

./run python tests/families/report.py -n 1000
./run python tests/families/report.py ropes "gear trains" --first 5000
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from families import FAMILIES, fault_of  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("-n", "--count", type=int, default=100, help="scenes of each family")
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--show", type=int, default=10, help="wrong scenes to list for each family")
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        parser.error(f"no such family: {', '.join(sorted(unknown))}")
    seeds = range(options.first, options.first + options.count)
    with multiprocessing.Pool() as pool:
        for name in options.families or FAMILIES:
            began = time.perf_counter()
            faults = pool.starmap(fault_of, [(name, seed) for seed in seeds], chunksize=1)
            wrong = [(seed, fault) for seed, fault in zip(seeds, faults, strict=True) if fault]
            right, seconds = len(seeds) - len(wrong), time.perf_counter() - began
            print(f"{name:12} {right / len(seeds):7.1%} right of {len(seeds)}, in {seconds:.1f} s")
            for seed, fault in wrong[: options.show]:
                print(f"    seed {seed}: {fault}")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
