"""The builder behind `heaters-report`: parameters -> executed notebooks -> manuscript -> PDF and HTML."""

import os

# Or else importing Colab's ipykernel prints four lines about a debugger.
os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
