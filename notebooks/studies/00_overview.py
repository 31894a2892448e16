# %% [markdown]
# # How the studies came out
#
# This project compares its own results with those that others have published, in three volumes:
# [the report](../05_cooperative_vs_mixed.ipynb), its companion, and these short studies.
# [The table](#tab-all-studies) lists every such comparison. A *test* is one published figure or claim. Each
# notebook chooses and judges its own tests, and its last lines of code say which it counts. So the counts are
# no ranking: a strict test of a third digit counts as much as a main result.

# %%
import os
from pathlib import Path

import pandas as pd

# If this import fails, get a copy of the project's folder (on Colab, upload it as a zip and unzip it).
# Then run `%pip install --only-binary :all: ./FOLDER` in a new cell, with that folder's name, and try again.
from heaters_lib import notebook as nb
from heaters_study import verdicts

# A build runs this notebook last, and says where the other studies are as they have just run.
fresh = Path(os.environ.get("HEATERS_EXECUTED", "."))
rows = []
for volume, folder in {"Studies": ".", "Companion": "../companion", "Report": ".."}.items():
    for source in sorted(Path(folder).glob("[0-9]*.py")):
        stored = source.with_suffix(".ipynb")
        executed = fresh / stored if folder == "." and (fresh / stored).exists() else stored
        for verdict in verdicts.recorded(executed) if executed.exists() else []:
            study = f"[{verdict['study']}](../references.md#{verdict['key']})"
            rows.append((study, f"[{volume}]({stored.as_posix()})", verdict["tally"], verdict["outcome"]))
caption = """Every study that the project repeats, and in how many tests we agree with it. The rows for the
    other two volumes are read from their notebooks, as those were last stored."""
nb.table(
    pd.DataFrame(rows, columns=["Study", "Volume", "Agree", "How it came out"]), "tab-all-studies", caption
)

# %% [markdown]
# Each of the following sections is one notebook that stands alone. To start a paper of your own, copy its
# `.py` file from `notebooks/studies/`, change the model, and build it with `heaters-report yours.py`. Delete
# what concerns only our study: the published figures, the call of `verdicts.record`, the exercise, and
# `ranges.check`, which holds parameters to our limits.
