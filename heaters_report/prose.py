"""Which code cells only put results into words. They alone are collapsed."""

import ast

from nbformat import NotebookNode

SPEAKING = {"say", "abstract", "finding"}
WORDING = {"abs", "all", "any", "bool", "float", "format", "int", "len", "max", "min", "round", "str", "sum"}
WORDING |= {"dict", "enumerate", "list", "range", "sorted", "tuple", "zip"}


def prose_cells(notebook: NotebookNode) -> set[str]:
    """The sources of the cells that call `nb.say` or its kin, and otherwise only choose and format words."""
    trees = {}
    for cell in notebook.cells:
        try:
            trees[cell.source] = ast.parse(cell.source if cell.cell_type == "code" else "")
        except SyntaxError:  # a magic command, or a slip that running the cell will name
            continue
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    imported = {(it.asname or it.name).partition(".")[0] for it in nodes if isinstance(it, ast.alias)}
    return {source for source, tree in trees.items() if _is_prose(tree, imported)}


def _is_prose(tree: ast.Module, imported: set[str]) -> bool:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    others = [call.func for call in calls if not _speaks(call)]
    return (
        len(others) < len(calls)
        and all(map(_handles_words, tree.body))
        and all(_reads_a_result(function, imported) for function in others)
    )


def _speaks(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="nb"), attr=name)):
            return name in SPEAKING
    return False


def _handles_words(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value) | ast.Assign(value=value) | ast.AugAssign(value=value):
            return _handles_words(value)
        case ast.If(body=first, orelse=second):
            return all(map(_handles_words, first + second))
        case ast.IfExp(body=first, orelse=second):
            return all(_handles_words(it) or isinstance(it, ast.Name) for it in (first, second))
        case ast.BinOp(left=first, right=second):
            return _handles_words(first) or _handles_words(second)
        case ast.Call(func=ast.Attribute(value=text)) if not _speaks(node):  # as in ", ".join(names)
            return _handles_words(text)
        case ast.Constant(value):
            return isinstance(value, str)
    return _speaks(node) or isinstance(node, ast.JoinedStr | ast.Import | ast.ImportFrom)


def _reads_a_result(function: ast.expr, imported: set[str]) -> bool:
    """A simple built-in or a value's method, such as `mean`: no function of a module or a cell."""
    if isinstance(function, ast.Name):
        return function.id in WORDING
    while isinstance(function, ast.Attribute):
        function = function.value
    return not (isinstance(function, ast.Name) and function.id in imported)
