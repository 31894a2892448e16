"""The annotations by which `public` checks what is to be drawn."""

from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Any

import numpy as np
import xarray as xr
from matplotlib.colors import is_color_like
from matplotlib.typing import ColorType
from pydantic import PlainValidator


def _only(test: Callable[[Any], bool], wanted: str) -> PlainValidator:
    """Hands on unchanged what passes the test."""

    def checked(value: Any) -> Any:
        if not test(value):
            raise ValueError(f"should be {wanted}")
        return value

    return PlainValidator(checked)


_VARIABLE = "a DataArray, such as a result's .returns or .policy_history"
Colour = Annotated[ColorType, _only(is_color_like, "a colour, such as 'red' or plots.colour(learner)")]
Variable = Annotated[xr.DataArray, _only(lambda value: isinstance(value, xr.DataArray), _VARIABLE)]
Names = Annotated[Sequence[Hashable], _only(np.iterable, "a list of names")]
