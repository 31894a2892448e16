"""What the notebooks of the report and the companion share, and neither the library nor the builder needs."""
