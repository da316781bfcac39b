"""Optional dependencies."""

import importlib.util

from gym_nmrdp.checks import InputError

EXTRAS = {"deep": ("torch", "stable_baselines3", "sb3_contrib"), "cluster": ("distributed",)}


def require(extra: str, user: str) -> None:
    if not all(importlib.util.find_spec(name) for name in EXTRAS[extra]):
        raise InputError(
            f"{user} needs the {extra} extra. Install it with pip install '.[{extra}]' in a clone of gym-nmrdp"
        )
