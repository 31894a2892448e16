import graphlib
import subprocess
import sys

import grimp

HEAVY = {"IPython", "ipykernel", "ipywidgets", "jupyter_client", "jupyter_core", "jupyterlab", "matplotlib"}
OPTIONAL = {"dask", "distributed", "cloudpickle", "pettingzoo", "gymnasium"}


def test_importing_the_library_loads_no_notebook_plotting_or_optional_package():
    code = "import sys, heaters_lib; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "heaters_lib" in loaded and not loaded & (HEAVY | OPTIONAL)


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
