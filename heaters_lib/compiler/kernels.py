"""Compile each solver once, and keep it.

Numba copies a function into every caller and optimises it there again, which costs a second per level of
calls, and again for each new pairing of learners. A call through a symbol for its address avoids that.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import config, types
from numba import objmode as objmode
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.extending import register_jitable as register_jitable

from heaters_lib.compiler.fingerprint import fingerprint
from heaters_lib.compiler.stored import link, stored
from heaters_lib.support.checks import checked_on_failure

F = TypeVar("F", bound=Callable[..., Any])
DISABLED = bool(config.DISABLE_JIT)  # type: ignore[attr-defined]

# No fastmath, so that results hold on every processor. Options left unset would be the caller's.
_OPTIONS: Any = {"forceinline": False, "fastmath": False}

# For a function that makes no array, and calls none that does. It then counts no references, which would
# take as long as its arithmetic. Like a `generic` function, it stays plain Python for plain callers.
in_place: Any = register_jitable(_nrt=False, error_model="numpy")


def kernel(function: F) -> F:
    """A function that runs compiled, whether Python or compiled code calls it. Arguments go by position."""
    if DISABLED:
        return function
    forward = _forwarder(function)
    return stored(forward, lambda: fingerprint(forward), nogil=True, **_OPTIONS)


def public_kernel(function: F) -> F:
    """A `kernel` that users call, with the signature and the errors of any public function."""
    compiled: Any = kernel(function)
    if DISABLED:
        return checked_on_failure(function)  # type: ignore[return-value]
    compiled.__wrapped__ = function
    guarded: Any = checked_on_failure(compiled)
    return _with_twin(guarded, compiled.py_func)


def generic(function: F) -> F:
    """A function that is compiled for compiled callers, and stays plain Python for the others.

    The code that works on floats then also works on arrays of `Fraction`, if it mixes no float into them.
    """
    return function if DISABLED else _with_twin(function, _forwarder(function))


def _with_twin(function: F, forward: Any) -> F:
    """Compiled callers of the function get `forward` instead."""
    options = _OPTIONS | {"no_cfunc_wrapper": True}
    overload(function, jit_options=options, strict=False)(lambda *arguments: forward)
    return function


def _forwarder(function: Callable[..., Any]) -> Any:
    compiled = stored(function, lambda: fingerprint(function), no_cpython_wrapper=True, **_OPTIONS)

    def forward(*arguments: Any) -> Any:
        return _call_by_symbol(compiled, arguments)  # type: ignore[call-arg]

    for name in ("__name__", "__qualname__", "__doc__"):
        setattr(forward, name, getattr(function, name))
    return forward


@intrinsic
def _call_by_symbol(_: Any, function: Any, arguments: Any) -> Any:
    kinds = tuple(types.unliteral(kind) for kind in arguments)
    symbol = link(function.dispatcher, kinds)
    returned = function.dispatcher.overloads[kinds].signature.return_type

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, module = context.call_conv, builder.module
        address = module.globals.get(symbol) or ir.GlobalVariable(module, ir.IntType(8), symbol)
        callee = builder.bitcast(address, convention.get_function_type(returned, kinds).as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1], len(kinds))
        status, result = convention.call_function(builder, callee, returned, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return returned(function, arguments), generate
