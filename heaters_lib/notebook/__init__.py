"""Write a notebook that reads well in Jupyter, and that `heaters-report` sets as a paper.

Import it with `from heaters_lib import notebook as nb`. The manual's page "Writing a notebook" has a complete
example.

Text with computed numbers:

- `say` shows a paragraph.
- `finding` states what the notebook found, at its top if you wish.
- `abstract` adds a sentence to the paper's abstract.
- `source` lists the code of functions, classes or modules.

Figures and tables, which the paper numbers:

- `figure` shows a matplotlib figure over its caption.
- `slider` shows a figure that the reader can drag through a grid of values.
- `table` shows a DataFrame under its caption.

Parameters:

- `check_parameters` converts and checks the values that papermill gives to the notebook.
- `scaled` shrinks or grows an experiment by a factor.
"""

from heaters_lib.notebook.figures import figure
from heaters_lib.notebook.outputs import abstract, finding, say, source
from heaters_lib.notebook.parameters import check_parameters, scaled
from heaters_lib.notebook.sliders import slider
from heaters_lib.notebook.tables import table

__all__ = ["abstract", "check_parameters", "figure", "finding", "say", "scaled", "slider", "source", "table"]
