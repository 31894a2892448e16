"""What learning should look like, computed from a game's probabilities. See docs/dynamics.md."""

from heaters_lib.dynamics.batch_limit import batch
from heaters_lib.dynamics.mean_course import expected
from heaters_lib.dynamics.starts import grid

__all__ = ["batch", "expected", "grid"]
