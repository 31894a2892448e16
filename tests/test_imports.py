import graphlib
import subprocess
import sys

import grimp

HEAVY = {"IPython", "ipykernel", "ipywidgets", "jupyter_client", "jupyter_core", "jupyterlab", "matplotlib"}
OPTIONAL = {"dask", "distributed", "cloudpickle", "pettingzoo", "gymnasium"}
SLOW_SCIPY = {f"scipy.{part}" for part in ("linalg", "optimize", "sparse", "special", "stats")}


def modules_after(code):
    code += "; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def loaded_by(code):
    """But for what xarray loads anyway, as its older versions do much of SciPy."""
    return modules_after(code) - modules_after("import xarray")


def test_importing_the_library_loads_no_notebook_plotting_or_optional_package_and_little_of_scipy():
    loaded = loaded_by("import heaters_lib")
    assert "heaters_lib" in loaded and not loaded & (HEAVY | OPTIONAL | SLOW_SCIPY)


def test_the_room_and_the_interval_of_a_mean_need_only_scipys_special_functions():
    loaded = loaded_by("from heaters_lib import envs, stats; envs.heaters(); stats.interval([1, 2, 4])")
    assert loaded & SLOW_SCIPY <= {"scipy.special", "scipy.linalg"}  # the one may load the other


def test_a_stored_sweep_needs_none_of_them(tmp_path):
    code = f"""
import sys
sys.modules.update(dict.fromkeys({HEAVY | OPTIONAL}))  # importing any of these now fails
from heaters_lib import agents, envs, read_sweep, sweep
sweep(envs.heaters, agents.Fixed(), {{"decay": [0.9]}}, episodes=2, runs=2, store="store")
assert read_sweep("store").finished.all()
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_no_import_circle_runs_through_a_packages_own_file():
    """import-linter compares siblings, and so misses a module that imports from the package around it."""
    graph = grimp.build_graph("heaters_lib", "heaters_report", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100
