"""A batch of worlds for Stable-Baselines3, which does not take Gymnasium's vector environments.

Stable-Baselines3 is no extra of Tumble's, because it brings PyTorch. Whoever imports this has it.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common import vec_env

from tumble.gym.environments import VectorEnv


class VecEnv(vec_env.VecEnv):  # type: ignore[misc]
    """Takes what `gymnasium.make_vec` does, for a task that is registered. `envs` is its result."""

    def __init__(self, id: str, num_envs: int, **options: Any) -> None:
        envs = gymnasium.make_vec(id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        if not isinstance(envs, VectorEnv):
            raise TypeError(f"{id!r} must be a task of Tumble's, with no wrappers, got {envs!r}")
        self.envs = envs
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        is_over = terminated | truncated
        last, ends = info.pop("final_info", info), info.pop("final_obs", None)
        names = [name for name in info if not name.startswith("_")]
        infos = [{name: last[name][k] for name in names} for k in range(self.num_envs)]
        for k in np.flatnonzero(is_over):
            infos[k]["terminal_observation"] = ends[k]
            infos[k]["TimeLimit.truncated"] = bool(truncated[k] and not terminated[k])
        return observations, rewards.astype(np.float32), is_over, infos

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """The worlds share their attributes and their methods."""
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        result = getattr(self.envs, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.envs.close()
