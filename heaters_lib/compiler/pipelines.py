"""Variations on Numba's compiler: for safety, for speed, and for code that is kept."""

import functools
from typing import Any

import numpy as np
from llvmlite.binding import Linkage, parse_assembly
from numba.core import ir
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard, resolve_func_from_module
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import IRProcessing

from heaters_lib.compiler.aliases import is_self
from heaters_lib.compiler.guards import indexed, refuse_other_meanings
from heaters_lib.compiler.shortcuts import SHORTCUTS, apart_from, flat, flat_index, without_nan
from heaters_lib.compiler.undisturbed import heed_ctrl_c, undisturbed

DISGUISE = "."
GREEDY = "heaters_lib.agents.exploration", "greedy"
ENVIRONMENT = "_ZN08NumbaEnv"  # begins the name of the global through which a function reaches Python objects


@register_pass(mutates_CFG=False, analysis_only=False)
class _Guard(FunctionPass):
    _name = "heaters_guard"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        refuse_other_meanings(state)
        for block in state.func_ir.blocks.values():
            for read in block.find_exprs("getattr"):
                # Numba takes every attribute called `view` for NumPy's method.
                if read.attr == "view" and is_self(state.typemap[read.value.name]):
                    read.attr = DISGUISE + read.attr
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _TakeShortcuts(FunctionPass):
    """Turns `x.max()` and `np.max(x)` into calls of `SHORTCUTS["max"]`, and so on.

    Where indices are checked, it also adds the checks that Numba leaves out.
    """

    _name = "heaters_shortcuts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        find = functools.partial(guard, get_definition, state.func_ir)
        for block in state.func_ir.blocks.values():
            for call in list(block.find_exprs("call")):
                method = find(call.func)
                if not (isinstance(method, ir.Expr) and method.op == "getattr" and method.attr in SHORTCUTS):
                    continue
                owner = find(method.value)
                is_numpys = isinstance(owner, ir.Global | ir.FreeVar) and owner.value is np
                arguments = [method.value] * (not is_numpys) + list(call.args)
                if len(arguments) == 1 and not (call.kws or call.vararg):
                    call.func = _named(block, SHORTCUTS[method.attr][is_numpys], call.loc)
                    call.args = arguments
            if state.flags.boundscheck:
                _add_checks(block, list(state.func_ir.blocks.values()))
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _LeaveOutGreedy(FunctionPass):
    """Turns a sole `return greedy(values)` into `return values`, which ranks alike and makes no array."""

    _name = "heaters_leave_out_greedy"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        find = functools.partial(guard, get_definition, state.func_ir)
        ends = [block for block in state.func_ir.blocks.values() if isinstance(block.terminator, ir.Return)]
        answer = find(ends[0].terminator.value).value
        for statement in [*ends[0].find_insts(ir.Assign)] if len(ends) == 1 and answer.is_temp else ():
            if statement.target.name == answer.name and getattr(call := statement.value, "op", "") == "call":
                name = find(call.func)
                called = resolve_func_from_module(state.func_ir, name) or getattr(name, "value", None)
                if (getattr(called, "__module__", 0), getattr(called, "__name__", 0)) == GREEDY and call.args:
                    call.func = _named(ends[0], without_nan, call.loc)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


def _add_checks(block: Any, blocks: list[Any]) -> None:
    for statement in list(block.find_insts(ir.Assign)):
        value, line = statement.value, statement.loc
        if isinstance(value, ir.Expr) and value.op == "getattr" and value.attr == "flat":
            is_a_table = value.value.name == "self"  # of the user's, that happens to have this name
            if is_a_table or not (accesses := _accesses(statement, blocks)):
                continue
            statement.value = ir.Expr.call(_named(block, flat, line), [value.value], (), line)
            for place, access in accesses:
                index = (access if isinstance(access, ir.SetItem) else access.value).index
                _call_before(access, place, flat_index, [index])
        elif isinstance(value, ir.Expr) and value.op == "inplace_binop":
            value.rhs = _call_before(statement, block, apart_from, [value.lhs, value.rhs])


def _accesses(definition: Any, blocks: list[Any]) -> list[tuple[Any, Any]]:
    """Each statement that indexes a variable, with its block; or none, if it has any other use."""
    names, accesses = [definition.target.name], []
    others = [(block, each) for block in blocks for each in block.body if each is not definition]
    for name in names:  # which grows: a variable gets another name when its index holds an `if`, for example
        for block, each in others:
            if (table := indexed(each)) and table.name == name:
                accesses.append((block, each))
            elif isinstance(each, ir.Assign) and isinstance(each.value, ir.Var):
                if each.value.name == name and each.target.name not in names:
                    names.append(each.target.name)
            elif name in [used.name for used in each.list_vars()]:
                return []
    return accesses


def _call_before(statement: Any, block: Any, function: Any, arguments: list[Any]) -> Any:
    """The variable that holds the answer."""
    line = statement.loc
    call = ir.Expr.call(_named(block, function, line), arguments, (), line)
    answer = block.scope.redefine("$checked", line)
    place = next(index for index, each in enumerate(block.body) if each is statement)
    block.body.insert(place, ir.Assign(call, answer, line))
    return answer


def _named(block: Any, function: Any, line: Any) -> Any:
    name = block.scope.redefine("$shortcut", line)
    block.prepend(ir.Assign(ir.Global(function.__name__, function, line), name, line))
    return name


class Guarded(Compiler):
    """Numba's usual passes, some shortcuts, and a check on what is stored."""

    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_Guard, NopythonTypeInference)
        passes.add_pass_after(_TakeShortcuts, IRProcessing)
        passes.finalize()
        return [passes]


class ForLinking(Compiler):
    """For a helper, which is copied into its callers. It is optimised, and made machine code, only there.

    Optimised alone, a helper's loops are vectorised for long rows, and can then no longer be unrolled.
    """

    def __init__(self, typing_context: Any, target_context: Any, _: Any, *rest: Any) -> None:
        heed_ctrl_c()
        library = target_context.codegen().create_library("helper")

        def emit_environments() -> None:
            """All that Numba looks up in the helper's own machine code."""
            stub = library.create_ir_module("environments")
            for variable in library._final_module.global_variables:
                if variable.name.startswith(ENVIRONMENT):
                    target_context.declare_env_global(stub, variable.name)
            library.codegen._add_module(parse_assembly(str(stub)))
            library._finalize_specific()
            library._finalize_dynamic_globals()
            library._finalized = True

        library._optimize_final_module = lambda: None
        library._finalize_final_module = emit_environments
        super().__init__(typing_context, target_context, library, *rest)


class ForInlining(Guarded, ForLinking):
    """For a learner's methods and helpers."""


class ForRanking(ForInlining):
    """For a `policy` of which only the likeliest action is wanted."""

    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_LeaveOutGreedy, IRProcessing)
        passes.finalize()
        return [passes]


class SelfContained(Compiler):
    """Hides the helpers that are linked in.

    Numba tells functions apart by a count, which starts again in each process. Code from the cache could
    otherwise be bound to another version of a helper, or lend its own to newer code.
    """

    def __init__(self, typing_context: Any, target_context: Any, _: Any, *rest: Any) -> None:
        library = target_context.codegen().create_library("whole")
        optimise = library._optimize_final_module

        def optimise_and_hide() -> None:
            optimise()
            for function in library._final_module.functions:
                if function.linkage == Linkage.linkonce_odr:
                    function.linkage = Linkage.internal

        library._optimize_final_module = optimise_and_hide
        library.enable_object_caching()
        super().__init__(typing_context, target_context, library, *rest)

    def compile_extra(self, function: Any) -> Any:
        with undisturbed():
            return super().compile_extra(function)


class Compact(SelfContained):
    """For the solvers that learners call. Vectorising their short loops would only take time to compile."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        add = self.state.library.add_ir_module

        def add_compactly(module: Any) -> None:
            for function in module.functions:
                if function.blocks:
                    function.attributes.add("optsize")
            add(module)

        self.state.library.add_ir_module = add_compactly
