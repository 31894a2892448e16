"""What a notebook calls, so that it reads well in Jupyter and sets well in the PDF. See docs/writing.md."""

from heaters_lib.notebook.figures import figure as figure
from heaters_lib.notebook.outputs import abstract as abstract
from heaters_lib.notebook.outputs import finding as finding
from heaters_lib.notebook.outputs import say as say
from heaters_lib.notebook.outputs import source as source
from heaters_lib.notebook.parameters import check_parameters as check_parameters
from heaters_lib.notebook.parameters import scaled as scaled
from heaters_lib.notebook.sliders import slider as slider
from heaters_lib.notebook.tables import table as table
