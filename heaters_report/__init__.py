"""The builder behind `heaters-report`: parameters -> executed notebooks -> manuscript -> PDF and HTML."""
