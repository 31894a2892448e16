"""Tabular multi-agent reinforcement learning, with an exact number beside every learned one."""

from heaters_lib import agents, dynamics, envs, equilibria, exact, schedules, stats
from heaters_lib.support.interruptions import interrupted
from heaters_lib.training.overview import overview
from heaters_lib.training.self_play import self_play
from heaters_lib.training.sweeps.layout import StoreError
from heaters_lib.training.sweeps.store import read_sweep
from heaters_lib.training.sweeps.sweeping import sweep
from heaters_lib.training.train import train

__all__ = [
    "StoreError",
    "agents",
    "dynamics",
    "envs",
    "equilibria",
    "exact",
    "interrupted",
    "overview",
    "read_sweep",
    "schedules",
    "self_play",
    "stats",
    "sweep",
    "train",
]
