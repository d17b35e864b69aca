"""Learns to balance a pole, with NumPy and the cross-entropy method.

./run python examples/learn_to_balance.py

A policy is four weights: it pushes right if they and the observation have a positive dot product.
Each generation tries many policies at once, one to a world, and draws the next from the best.
"""

import time

import gymnasium
import numpy as np

import tumble.gym  # noqa: F401  Registers the environments.

POPULATION, ELITE = 128, 12
SOLVED = 475  # Of at most 500 steps.


def episode_lengths(envs, weights, seed):
    """Of one episode in each world, with a row of weights for each."""
    observations, _ = envs.reset(seed=seed)
    total, is_running = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while is_running.any():
        actions = (observations * weights).sum(axis=1) > 0
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        total += rewards * is_running
        is_running &= ~(terminated | truncated)
    return total


def learn(seed=0):
    envs = gymnasium.make_vec("tumble/CartPole-v0", POPULATION)
    rng = np.random.default_rng(seed)
    mean, spread = np.zeros(4), np.ones(4)
    for generation in range(1, 31):
        weights = rng.normal(mean, spread, (POPULATION, 4))
        lengths = episode_lengths(envs, weights, int(rng.integers(2**31)))
        best = weights[np.argsort(lengths)[-ELITE:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.02
        print(f"Generation {generation}: the pole stays up for {lengths.mean():.0f} steps")
        if lengths.mean() >= SOLVED:
            break
    return mean


if __name__ == "__main__":
    start = time.perf_counter()
    policy = learn()
    print(f"Learned {policy.round(2)} in {time.perf_counter() - start:.1f} s")
    lengths = episode_lengths(gymnasium.make_vec("tumble/CartPole-v0", 100), policy, seed=12345)
    print(f"From 100 new starts it lasts {lengths.mean():.0f} steps of 500")
