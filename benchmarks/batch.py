"""1,024 cart-poles in a WorldBatch, against a Python loop over PyBullet that does the same.

./run uv pip install --only-binary :all: pybullet
./run python benchmarks/batch.py

PyBullet is no dependency of Tumble. Where it has no wheel, drop --only-binary, and it compiles.

Each round reads every cart's and pole's position and speed, chooses a force that keeps the pole up,
applies it, and takes one step of 20 ms. Both engines keep their default solver settings. PyBullet
is timed with every cart-pole in one world, and with them shared among 64, which suits it better.
"""

import os
import sys
import time
from collections.abc import Callable

import numpy as np

import tumble

COUNT, DT = 1024, 0.02
WORLDS = 64  # Each of PyBullet's takes 29 MB, so 1,024 of them do not fit most machines.
CART_MASS, POLE_MASS, POLE = 1.0, 0.1, 1.0  # kg, kg, m
GAINS = np.array([1.0, 2.0, 30.0, 6.0])  # N for each of place, speed, lean and its rate.
KICKS = np.random.default_rng(0).uniform(-20, 20, COUNT)  # N, in the first step.

Round = Callable[[], np.ndarray]  # Gives the state that it read, shaped (cart-poles, 4).


def controller(count: int) -> Callable[[np.ndarray], np.ndarray]:
    kicks = [KICKS[:count]]
    return lambda state: kicks.pop() if kicks else state @ GAINS


def in_tumble(dimensions: int, threads: int | None) -> Round:
    if dimensions == 3:
        world = tumble.World.textbook(fixed_delta_time=DT)
        cart = world.add_rigidbody(tumble.Box((0.5, 0.25, 0.25)), mass=CART_MASS)
        pole = world.add_rigidbody(
            tumble.Box((0.06, POLE, 0.06)), position=(0, POLE / 2, 0), mass=POLE_MASS
        )
        joints = tumble.SliderJoint(cart), tumble.HingeJoint(pole, cart, (0, 0, 0), (0, 0, -1))
        units = np.array([1, np.pi / 180]), np.ones(2)
    else:
        world = tumble.World2D.textbook(fixed_delta_time=DT)
        cart = world.add_rigidbody(tumble.Rectangle((0.5, 0.25)), mass=CART_MASS)
        pole = world.add_rigidbody(
            tumble.Rectangle((0.06, POLE)), position=(0, POLE / 2), mass=POLE_MASS
        )
        joints = tumble.SliderJoint2D(cart), tumble.HingeJoint2D(pole, cart, (0, 0))
        units = np.array([1, -np.pi / 180]), np.array([1, -1])
    for joint in joints:
        world.add_joint(joint)
    batch = tumble.WorldBatch(world, COUNT, threads=threads)
    both, rail, force = batch.joints(joints), batch.joints(joints[0]), controller(COUNT)

    def one_round() -> np.ndarray:
        state = np.stack([both.angles * units[0], both.speeds * units[1]], -1).reshape(-1, 4)
        rail.add_torques(force(state))
        batch.step()
        return state

    return one_round


def in_pybullet(worlds: int, each: int) -> Round:
    import pybullet as p

    clients, carts = [p.connect(p.DIRECT) for _ in range(worlds)], []
    for client in clients:
        own = {"physicsClientId": client}
        p.setGravity(0, 0, -9.81, **own)
        p.setTimeStep(DT, **own)
        sizes = (0.25, 0.125, 0.125), (0.03, 0.03, POLE / 2)
        shapes = [
            p.createCollisionShape(p.GEOM_BOX, halfExtents=size, collisionFramePosition=at, **own)
            for size, at in zip(sizes, [(0, 0, 0), (0, 0, POLE / 2)], strict=True)
        ]
        for i in range(each):
            body = p.createMultiBody(
                basePosition=(0, 3 * i, 0),
                linkMasses=[CART_MASS, POLE_MASS],
                linkCollisionShapeIndices=shapes,
                linkVisualShapeIndices=[-1, -1],
                linkPositions=[(0, 0, 0)] * 2,
                linkOrientations=[(0, 0, 0, 1)] * 2,
                linkInertialFramePositions=[(0, 0, 0), (0, 0, POLE / 2)],
                linkInertialFrameOrientations=[(0, 0, 0, 1)] * 2,
                linkParentIndices=[0, 1],
                linkJointTypes=[p.JOINT_PRISMATIC, p.JOINT_REVOLUTE],
                linkJointAxis=[(1, 0, 0), (0, 1, 0)],
                **own,
            )
            p.changeDynamics(body, -1, linearDamping=0, angularDamping=0, **own)
            p.setJointMotorControlArray(body, (0, 1), p.VELOCITY_CONTROL, forces=(0, 0), **own)
            carts.append((body, client))
    force = controller(len(carts))

    def one_round() -> np.ndarray:
        rows = []
        for body, client in carts:
            cart, pole = p.getJointStates(body, (0, 1), client)
            rows.append(cart[:2] + pole[:2])
        state = np.array(rows)
        for (body, client), push in zip(carts, force(state).tolist(), strict=True):
            p.setJointMotorControl2(body, 0, p.TORQUE_CONTROL, force=push, physicsClientId=client)
        for client in clients:
            p.stepSimulation(client)
        return state

    return one_round


def microseconds(one_round: Round) -> tuple[float, float]:
    """For each cart-pole, in the median of 100 rounds; and the farthest that a pole leaned."""
    times, lean = [], 0.0
    for _ in range(100):
        start = time.perf_counter()
        state = one_round()
        times.append((time.perf_counter() - start) / len(state))
        lean = max(lean, abs(state[:, 2]).max())
    if abs(state[:, 2]).max() > 0.05:
        sys.exit("A pole fell, so the engines did not do the same work.")
    return 1e6 * float(np.median(times)), float(np.degrees(lean))


def main() -> None:
    try:
        import pybullet  # noqa: F401
    except ImportError:
        sys.exit("This needs PyBullet: ./run uv pip install --only-binary :all: pybullet")
    theirs = {
        "PyBullet, all in one world": microseconds(in_pybullet(1, COUNT)),
        f"PyBullet, in {WORLDS} worlds": microseconds(in_pybullet(WORLDS, COUNT // WORLDS)),
    }
    ours = {
        f"Tumble {n}D, threads={threads}": microseconds(in_tumble(n, threads))
        for n in (3, 2)
        for threads in sorted({1, min(os.cpu_count() or 1, 8)})
    }
    print(f"| Engine | ms a round | Lead over one world | Over {WORLDS} | Farthest lean, ° |")
    print("| --- | --- | --- | --- | --- |")
    for name, (cost, lean) in (theirs | ours).items():
        leads = " | ".join(f"{other / cost:.1f}×" for other, _ in theirs.values())
        print(f"| {name} | {cost * COUNT / 1e3:.2f} | {leads} | {lean:.2f} |")


if __name__ == "__main__":
    main()
