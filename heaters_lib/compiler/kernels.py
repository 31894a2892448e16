"""Compile each solver once, when it is first needed, and keep it.

Numba copies a function into every caller and optimises it there again, which costs a second per level of
calls, and again for each new pairing of learners. A call through a symbol for its address avoids that.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import config, njit, types
from numba import objmode as objmode
from numba.core import cgutils
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from heaters_lib.compiler.fingerprint import fingerprint
from heaters_lib.compiler.pipelines import Compact, ForLinking, SelfContained
from heaters_lib.compiler.stored import link, stored
from heaters_lib.support.checks import checked_on_failure

F = TypeVar("F", bound=Callable[..., Any])
DISABLED = bool(config.DISABLE_JIT)  # type: ignore[attr-defined]

# No fastmath, so that results hold on every processor. Options left unset would be the caller's.
_OPTIONS: Any = {"forceinline": False, "fastmath": False, "_nrt": True}
_HELPER = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "pipeline_class": ForLinking}
_SHORT_ROWS = "heaters_lib.agents", "heaters_lib.equilibria"  # packages whose loops run over actions
_helpers: list[Any] = []  # since Numba's types do not keep them alive


def helper(function: F, **options: Any) -> F:
    """A function that is copied into its compiled callers, and stays plain Python for the others."""
    if not DISABLED:
        compiled = njit(**_HELPER | options)(function)
        typed = compiled.get_call_template  # which would compile it again for each constant that it is given
        compiled.get_call_template = lambda given, named: typed(tuple(map(types.unliteral, given)), named)
        _helpers.append(compiled)
        infer_global(function, types.Dispatcher(compiled))
    return function


def in_place(function: F) -> F:
    """A `helper` that makes no array, and calls none that does.

    It then counts no references, which would take as long as its arithmetic.
    """
    return helper(function, _nrt=False, error_model="numpy")


def inlined(function: F) -> F:
    """An `in_place` function for an innermost loop."""
    return helper(function, _nrt=False, error_model="numpy", forceinline=True)


def seldom(method: F) -> F:
    """Marks a learner's long and rarely called method. It stays out of the loop, which compiles sooner."""
    vars(method)["is_seldom"] = True
    return method


def kernel(function: F) -> F:
    """A function that runs compiled, whether Python or compiled code calls it. Arguments go by position."""
    if DISABLED:
        return function
    compiled = stored(function, lambda: f"{fingerprint(function)} for Python", nogil=True, **_OPTIONS)
    # Compiled callers get a second version, without the wrapper for Python. Stored last, it keeps the name.
    members = {"_numba_type_": _by_symbol(function), "__call__": _call_from_python}
    compiled.__class__ = type("Kernel", (type(compiled),), members)
    return compiled


def _call_from_python(compiled: Any, *arguments: Any, **named: Any) -> Any:
    try:
        return Dispatcher.__call__(compiled, *arguments, **named)
    except SystemError as error:  # what Numba makes of a signal that waits while it returns an array
        cause: BaseException = error
        while isinstance(cause, SystemError) and cause.__cause__:
            cause = cause.__cause__
        raise cause from cause.__cause__


def public_kernel(function: F) -> F:
    """A `kernel` that users call, with the signature and the errors of any public function."""
    compiled: Any = kernel(function)
    guarded: Any = checked_on_failure(compiled)
    if not DISABLED:
        infer_global(guarded, compiled._numba_type_)
    return guarded


def generic(function: F) -> F:
    """A `kernel` for compiled callers, which stays plain Python for the others.

    The code that works on floats then also works on arrays of `Fraction`, if it mixes no float into them.
    """
    if not DISABLED:
        infer_global(function, _by_symbol(function))
    return function


def _by_symbol(function: Any) -> Any:
    """The Numba type of a function that is stored on its own. Callers know only where its address will be."""
    pipeline = Compact if function.__module__.startswith(_SHORT_ROWS) else SelfContained
    compiled = stored(function, lambda: fingerprint(function), **_HELPER | {"pipeline_class": pipeline})

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            kinds = tuple(map(types.unliteral, arguments))
            if function.__annotations__["return"] is None:  # so it can wait for its first call
                return types.none(*kinds)
            compiled.compile(kinds)
            return compiled.overloads[kinds].signature.return_type(*kinds)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, (signature.return_type, signature.args)
        address = _address(context, builder, link(compiled, signature.args))
        callee = builder.bitcast(address, convention.get_function_type(*kinds).as_pointer())
        status, result = convention.call_function(builder, callee, *kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.Function(Call)


def _address(context: Any, builder: Any, symbol: str) -> Any:
    """Code that reads a `Link`, and first asks Python to fill it if it is empty."""
    python, module = context.get_python_api(builder), builder.module
    pair = module.globals.get(symbol) or ir.GlobalVariable(module, ir.ArrayType(python.pyobj, 2), symbol)
    address, fill = (cgutils.gep_inbounds(builder, pair, 0, field) for field in range(2))
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(address))):
        lock = python.gil_ensure()
        answer = python.call_function_objargs(builder.load(fill), ())
        python.decref(answer)
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, answer)):
            context.call_conv.return_exc(builder)
    return builder.load(address)
