"""Train over a grid of settings, here or on a Dask cluster. See docs/sweeps.md."""

__all__: list[str] = []
