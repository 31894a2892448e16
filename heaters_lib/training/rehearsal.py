"""Before a user's learner trains compiled, see that its first steps are those of plain Python."""

import contextlib
import io
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from heaters_lib.compiler.completeness import is_numba_extended
from heaters_lib.learner import LearnerError
from heaters_lib.support.checks import Array
from heaters_lib.training.batch import Batch
from heaters_lib.training.diagnosis import advance_compiled, replay, suspects

STEPS = 40
CLOSE = 1e-4  # as a share of a table's largest number, since single precision rounds otherwise in each
_rehearsed: set[Any] = set()
_quiet = threading.Lock()  # since all threads share sys.stdout


def rehearse(sample: Batch) -> None:
    """Once for each version of the code, so that a sweep does not pay for it in every cell."""
    layout = sample.seating.layout
    code = layout, sample.seating.plans
    if code in _rehearsed or not any(part.checked for part in layout.parts.values()):
        return
    with _quiet, contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        # The two may round a sum otherwise, and so break a tie otherwise. Perturbed tables have no ties.
        if _difference(sample, STEPS, perturb=False) and (found := _difference(sample, 1, perturb=True)):
            raise LearnerError(
                f"{suspects(sample)} does not mean the same compiled as in plain Python: {found}. "
                "Whole numbers have 64 bits there, and a NumPy function may differ. "
                "train(..., compiled=False) plays what Python does."
            )
    _rehearsed.add(code)


def _difference(sample: Batch, stride: int, perturb: bool) -> str | None:
    protocol = sample.protocol._replace(episodes=None, budget=STEPS)
    plain, compiled = (Batch(sample.seating, range(1), protocol, sample.game) for _ in range(2))
    random = np.random.default_rng(0)
    for done in range(stride, STEPS + 1, stride):
        for _, table in _tables(plain) if perturb else ():
            if table.dtype.kind == "f" and table.ndim > 1:
                table *= 1 + np.sqrt(np.finfo(table.dtype).eps) / 10 * random.random(table.shape)
        compiled.records[...] = plain.records
        try:
            replay(plain, stride)
        except LearnerError:
            if is_numba_extended():  # with functions that Python may not be able to run
                return None
            raise
        advance_compiled(compiled, stride)
        for (name, wanted), (_, found) in zip(_tables(plain), _tables(compiled), strict=True):
            if wanted.tobytes() != found.tobytes():
                slack = CLOSE * max(1e-3, np.abs(1.0 * wanted[np.isfinite(wanted)]).max(initial=0))
                agree = np.isclose(found, wanted, 0, slack * (wanted.dtype.kind == "f"), equal_nan=True)
                for place in map(tuple, np.argwhere(~agree)[:1]):
                    return f"after step {done}, {name} holds {found[place]}, and not {wanted[place]}"
    return None


def _tables(batch: Batch) -> Iterator[tuple[str, Array]]:
    seats = range(len(batch.seating.learners))
    yield from ((f"the action of seat {seat}", batch.records["actions"][:, seat]) for seat in seats)
    for seat in seats:
        for name in batch.seating.layout.parts[f"seat{seat}"].fields:
            yield f"self.{name} in seat {seat}", batch.records[f"seat{seat}"][name]
