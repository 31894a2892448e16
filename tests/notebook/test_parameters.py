import pytest

from heaters_lib.notebook import check_parameters, scaled
from heaters_lib.notebook.parameters import converted, declarations


def value_of(declaration, given):
    return converted({"x": given}, declarations(declaration))["x"]


def test_a_cell_declares_defaults_and_meanings():
    declared = declarations(
        "import math\n"
        "a: float = 1  # The first\n"
        "b, c = '# no comment', None\n"
        "d = {  # Spread out\n  1: [a / 4],\n}\n"
        "e = math.pi\n"
        "f = lambda: 0\n"
        "d[2] = []"
    )
    assert {name: (it.default, it.meaning) for name, it in declared.items()} == {
        "a": (1, "The first"),
        "b": ("# no comment", ""),
        "c": (None, ""),
        "d": ({1: [0.25]}, "Spread out"),
        "e": ("math.pi", ""),
        "f": ("lambda: 0", ""),
    }


def test_a_value_that_the_cell_changes_is_not_taken_for_the_default():
    declared = declarations("a = 20\nif a:\n  a = 3\nb = 2\nb *= 2\nc = b\nd = 1\ndef f(): d = 2")
    assert [it.default for it in declared.values()] == ["if a: a = 3", "b *= 2", "b", 1]
    assert converted({"a": "20"}, declared) == {"a": 20}


@pytest.mark.parametrize(
    ("declaration", "given", "expected"),
    [
        ("x = 3", "2.5", 2.5),
        ("x = 3", "5e3", 5000),
        ("x = 3", "1.125", 1.125),
        ("x = 3", "9007199254740993", 2**53 + 1),
        ("x = 0.5", "1", 1.0),
        ("x = 1 / 3", "1e-3", 0.001),
        ("x: int = 3", 12.0, 12),
        ("x = 'a'", "007", "007"),
        ("x = 'a'", "None", "None"),
        ("x = True", "no", False),
        ("x: bool | int = 2", "1", 1),
        ("x: list[int | None] = []", "none, 5e3", [None, 5000]),
        ("x = None", "4", 4),
        ("x = None", "007", "007"),
        ("x = None", "no", "no"),
        ("x = None", "null", None),
        ("x = np.arange(3)", "[1, 2.5, a]", [1, 2.5, "a"]),
        ("x: np.ndarray = [1.0]", "[2]", [2.0]),
        ("x: str | None = None", "12", "12"),
        ("x: Optional[int] = 3", "none", None),
        ("x: Literal['a', 2] = 'a'", "2", 2),
        ("x = (1, 2)", "[3,4,5]", (3, 4, 5)),
        ("x = (1, 2)", "3, 4", (3, 4)),
        ("x = [(1, 2)]", "[(3, 4), (5,)]", [(3, 4), (5,)]),
        ("x = ['a']", "(007, 'b (c)')", ["007", "b (c)"]),
        ("x = {1: 0.5}", "{2: 1e-1}", {2: 0.1}),
        ("x: tuple[str, int] = ('a', 1)", ["1", "1"], ("1", 1)),
    ],
)
def test_a_value_takes_the_declared_kind(declaration, given, expected):
    assert repr(value_of(declaration, given)) == repr(expected)
    assert repr(value_of(declaration, expected)) == repr(expected), "a notebook converts it a second time"


@pytest.mark.parametrize(
    ("declaration", "given", "reason"),
    [
        ("x = 0.5", float("nan"), "finite number"),
        ("x = 0.5", "1e999", "finite number"),
        ("x = 0.5", True, "finite number"),
        ("x = 0.5", "0,1", "no comma"),
        ("x = 10**6", "many", "finite number"),
        ("x = 3", "5.000", "ambiguous: write 5000 or 5"),
        ("x = 3", "010", "ambiguous"),
        ("x: int = 3", "2.5", "whole number"),
        ("x: int | None = None", "all", "finite number"),
        ("x = 'a'", 7, "text"),
        ("x = [True]", "0,1", "true or false"),
        ("x = True", "2", "true or false"),
        ("x: Literal['a', 'b'] = 'a'", "c", "should be 'a' or 'b'"),
        ("x = [1]", "[1, a]", "finite number"),
        ("x = [1]", "[1, 2", "a list"),
        ("x = {'a': 1}", "3", "a mapping"),
        ("x: tuple[int, int] = (1, 2)", [1], "too few values"),
        ("x: tuple[int, int] = (1, 2)", "1, 2, 3", "too many values"),
    ],
)
def test_a_value_of_another_kind_is_refused_by_name(declaration, given, reason):
    with pytest.raises(ValueError, match=f"Parameter x .*{reason}"):
        value_of(declaration, given)


def after(*cells):
    namespace = {"In": ["", *cells]}
    exec("\n".join(cells), namespace)
    return namespace


@pytest.mark.parametrize("heading", ["", "# Parameters\n"])
def test_text_from_papermill_is_converted_in_place(heading):
    namespace = after(heading + "alpha = 0.9\npair = (1, 2)", "# Parameters\nalpha = '1e-3'\npair = '[3,4]'")
    check_parameters(namespace)
    assert (namespace["alpha"], namespace["pair"]) == (0.001, (3, 4))


def test_a_cell_with_papermills_heading_may_be_edited_and_run_again():
    check = "# nb.check_parameters(globals())"
    namespace = after("# Parameters\na = 1", check, "# Parameters\na = None\nb = 2", check)
    check_parameters(namespace)
    assert (namespace["a"], namespace["b"]) == (None, 2)


def test_a_misspelt_name_from_papermill_is_refused():
    with pytest.raises(ValueError, match=r"no parameter 'alhpa'. Did you mean 'alpha'"):
        check_parameters(after("alpha = 0.9", "# Parameters\nalhpa = 0.1"))


def test_a_notebooks_own_parameters_have_no_range_unless_it_gives_one():
    namespace, seen = after("import os\nRED = 1", "# Parameters\nalpha = 5.0\nsteps = 10\nstart = 'left'"), {}
    check_parameters(namespace, seen.update)
    assert (seen["alpha"], seen["steps"], seen["start"]) == (5, 10, "left")


def test_scaling_stops_at_the_minimum():
    assert [scaled(200, 0.1), scaled(10, 0.1), scaled(10, 0.1, minimum=1)] == [20, 3, 1]


def test_a_second_run_does_not_take_later_variables_for_parameters():
    check, seen = "# nb.check_parameters(globals())", {}
    namespace = after("seed = 0", check, "targets = {'Q': 1}", "seed = 1", check)
    check_parameters(namespace, seen.update)
    assert seen == {"seed": 1}
