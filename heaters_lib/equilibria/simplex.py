"""Small dense linear programs, by the dual simplex method (Lemke, 1954), with every answer checked."""

import numpy as np

from heaters_lib.compiler.kernels import generic, in_place, objmode, public_kernel
from heaters_lib.equilibria.tableaus import change_basis, first_basis, fractions, pivot
from heaters_lib.equilibria.tables import GAP, TIE, Matrix, Vector, require_finite
from heaters_lib.support.checks import Array

OPTIMAL, INFEASIBLE, UNBOUNDED = range(3)
ATTEMPTS = 40
GOLDEN = 0.6180339887498949  # its multiples, modulo 1, are all different and evenly spread


@public_kernel
def maximise(objective: Vector, constraints: Matrix, limits: Vector) -> tuple[Array, Array]:
    """Solve a small linear program by the simplex method, in a form that compiled code can call.

    The program is::

        maximise objective @ x, subject to constraints @ x <= limits and x >= 0

    Parameters
    ----------
    objective : ndarray
        What one unit of each variable is worth, [variable].
    constraints : ndarray
        The coefficients [constraint, variable].
    limits : ndarray
        The upper limit of each constraint, [constraint].

    Returns
    -------
    x : ndarray
        An optimal solution, [variable].
    duals : ndarray
        The dual solution, [constraint]: what one more unit of each limit would add to the objective.

    Raises
    ------
    ValueError
        If the program is infeasible or unbounded.

    Notes
    -----
    Scale the numbers to be of order 1, because the answer meets the constraints, and is optimal, to within
    1e-9. If rounding spoils that, the program is solved again in exact fractions, which is slow. The method
    is the dual simplex method of Lemke (1954).

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import equilibria
    >>> constraints = np.array([[1.0, 1.0], [1.0, 0.0]])
    >>> x, duals = equilibria.maximise(np.array([3.0, 2.0]), constraints, np.array([4.0, 1.0]))
    >>> x.round(6), duals.round(6)
    (array([1., 3.]), array([2., 1.]))
    """
    m, n = constraints.shape
    if len(objective) != n or len(limits) != m:
        raise ValueError("constraints must have the shape (len(limits), len(objective))")
    program = np.zeros((m + 1, n + 1))
    for i in range(m):
        program[i, n] = limits[i]
        for j in range(n):
            program[i, j] = -constraints[i, j]
    for j in range(n):
        program[m, j] = objective[j]
    require_finite(program)
    x, duals = np.empty(n), np.empty(m)
    solve_program(program, np.empty(n + m, np.bool_), x, duals)
    return x, duals


@generic
def solve_program(program: Array, basis: Array, x: Array, duals: Array) -> None:
    """`maximise` into given arrays, for the tableau [[-constraints, limits], [objective, 0]].

    `basis` gets a flag for each variable and then for each constraint's slack: whether it is basic.
    """
    for attempt in range(ATTEMPTS):
        # An attempt rebuilds the tableau at the last one's basis, which clears its rounding errors.
        if attempt % 3 == 0:  # unless that basis leads nowhere
            basis.fill(False)
        simplex(program if attempt < 2 else _perturbed(program, attempt), TIE, basis, x, duals)
        if _is_optimal(program, x, duals):
            return
    _leave_compiled_code(program, basis, x, duals)


@generic
def _perturbed(program: Array, seed: int) -> Array:
    """The program with its ties broken: limits eased and the objective tilted, unevenly and within `GAP`."""
    m, n = program.shape[0] - 1, program.shape[1] - 1
    perturbed = program.copy()
    for i in range(m):
        perturbed[i, n] += GAP / 10 * (1 + seed * i * GOLDEN % 1)
    for j in range(n):
        perturbed[m, j] -= GAP / 50 * (seed * j * GOLDEN % 1)
    return perturbed


@generic
def _leave_compiled_code(program: Array, basis: Array, x: Array, duals: Array) -> None:
    with objmode():
        _solve_exactly(program, basis, x, duals)


def _solve_exactly(program: Array, basis: Array, x: Array, duals: Array) -> None:
    status = simplex(fractions(program), 0, basis, x, duals)
    if status != OPTIMAL:
        raise ValueError(f"The linear program is {'infeasible' if status == INFEASIBLE else 'unbounded'}")


@generic
def simplex(program: Array, tolerance: float, basis: Array, x: Array, duals: Array) -> int:
    """Make the program feasible, and then its dual, whose tableau is the negative transpose.

    It starts from `basis`, and leaves the last one there. A tolerance of 0 is for exact fractions.
    """
    m, n = len(duals), len(x)
    basic, nonbasic = np.empty(m, np.int64), np.empty(n, np.int64)
    first_basis(basic, nonbasic, 0)
    table = np.empty((m + 2, n + 1), program.dtype)
    for i in range(m + 1):
        for j in range(n + 1):
            table[i, j] = program[i, j]
    change_basis(table[:-1], basic, nonbasic, basis)
    feasible = _make_feasible(table, basic, nonbasic, tolerance)
    dual = np.empty((n + 2, m + 1), program.dtype)
    for i in range(m + 1):
        for j in range(n + 1):
            dual[j, i] = -table[i, j]
    bounded = feasible and _make_feasible(dual, nonbasic, basic, tolerance)
    for j in range(n):
        x[j], basis[nonbasic[j]] = 0, False
    for i in range(m):
        duals[i], basis[basic[i]] = 0, True
        if basic[i] < n:
            x[basic[i]] = max(-dual[n, i], 0)
    for j in range(n):
        if nonbasic[j] >= n:
            duals[nonbasic[j] - n] = max(dual[j, m], 0)
    return OPTIMAL if bounded else UNBOUNDED if feasible else INFEASIBLE


@in_place
def _make_feasible(table: Array, basic: Array, nonbasic: Array, tolerance: float) -> bool:
    """Pivot until no basic variable is negative. The spare last row is the objective, clipped at zero."""
    m, n = len(basic), len(nonbasic)
    for j in range(n + 1):
        table[m + 1, j] = table[m, j]
    pivots_left = 4 * (m + n)
    while pivots_left > 0 or tolerance == 0:
        pivots_left -= 1
        bland = pivots_left < 0  # Bland's rule, the lowest variable first, cannot cycle in exact arithmetic
        row = -1
        for i in range(m):
            if table[i, n] < -tolerance and (
                row < 0 or (basic[i] < basic[row] if bland else table[i, n] < table[row, n])
            ):
                row = i
        if row < 0:
            return True
        # Harris's ratio test: of the pivots that nearly keep the objective optimal, take the largest.
        step = np.inf
        for j in range(n):
            table[m + 1, j] = min(table[m + 1, j], 0)
            if table[row, j] > tolerance:
                step = min(step, (tolerance - table[m + 1, j]) / table[row, j])
        column = -1
        for j in range(n):
            if (table[row, j] > tolerance and -table[m + 1, j] / table[row, j] <= step) and (
                column < 0
                or (nonbasic[j] < nonbasic[column] if bland else table[row, j] > table[row, column])
            ):
                column = j
        if column < 0:
            return False
        pivot(table, basic, nonbasic, row, column)
    return False


@in_place
def _is_optimal(program: Array, x: Array, duals: Array) -> bool:
    """Whether x and the duals are feasible and give the same value, judged from the original numbers."""
    m, n = len(duals), len(x)
    gap, size = 0.0, 1.0
    for i in range(m):
        slack = program[i, n]
        for j in range(n):
            slack += program[i, j] * x[j]
        if not slack >= -GAP / 4:
            return False
        gap += program[i, n] * duals[i]
        size += abs(program[i, n] * duals[i])
    for j in range(n):
        reduced_cost, terms = program[m, j], 1.0
        for i in range(m):
            reduced_cost += program[i, j] * duals[i]
            terms += abs(program[i, j] * duals[i])
        if not reduced_cost <= GAP / 32 * terms:
            return False
        gap -= program[m, j] * x[j]
    return gap <= GAP / 32 * size
