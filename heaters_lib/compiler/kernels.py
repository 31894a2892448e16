"""Compile each solver once per process.

Numba copies a function into every caller and optimises it there again, which costs a second per level of
calls, and again for each new pairing of learners. A call through the function's address avoids that.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import config, njit, types
from numba import objmode as objmode
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.extending import register_jitable as register_jitable

F = TypeVar("F", bound=Callable[..., Any])
DISABLED = bool(config.DISABLE_JIT)  # type: ignore[attr-defined]

# No fastmath, so that results hold on every processor. Options left unset would be the caller's.
_OPTIONS: Any = {"forceinline": False, "fastmath": False, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """A function that runs compiled, whether Python or compiled code calls it. Arguments go by position."""
    return function if DISABLED else njit(nogil=True, **_OPTIONS)(_forwarder(function))


def generic(function: F) -> F:
    """A function that is compiled for compiled callers, and stays plain Python for the others.

    The code that works on floats then also works on arrays of `Fraction`, if it mixes no float into them.
    """
    forward = _forwarder(function)
    overload(function, jit_options=_OPTIONS, strict=False)(lambda *arguments: forward)
    return function


def _forwarder(function: Callable[..., Any]) -> Any:
    compiled = njit(**_OPTIONS | {"no_cpython_wrapper": True})(function)

    def forward(*arguments: Any) -> Any:
        return _call_by_address(compiled, arguments)  # type: ignore[call-arg]

    for name in ("__name__", "__qualname__", "__doc__"):
        setattr(forward, name, getattr(function, name))
    return forward


@intrinsic
def _call_by_address(_: Any, function: Any, arguments: Any) -> Any:
    kinds = tuple(types.unliteral(kind) for kind in arguments)
    function.dispatcher.compile(kinds)
    target = function.dispatcher.overloads[kinds]
    returned = target.signature.return_type
    address = target.library.get_pointer_to_function(target.fndesc.llvm_func_name)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention = context.call_conv
        pointer = convention.get_function_type(returned, kinds).as_pointer()
        callee = builder.inttoptr(context.get_constant(types.uintp, address), pointer)
        unpacked = cgutils.unpack_tuple(builder, values[1], len(kinds))
        status, result = convention.call_function(builder, callee, returned, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return returned(function, arguments), generate
