"""What a notebook calls, so that it reads well in Jupyter and sets well in the PDF. See docs/writing.md."""

from heaters_lib.notebook.figures import figure
from heaters_lib.notebook.outputs import abstract, finding, say, source
from heaters_lib.notebook.parameters import check_parameters, scaled
from heaters_lib.notebook.sliders import slider
from heaters_lib.notebook.tables import table

__all__ = ["abstract", "check_parameters", "figure", "finding", "say", "scaled", "slider", "source", "table"]
