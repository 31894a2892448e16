"""Mixed stationary equilibria: the equations, the path of their solutions, and the search along it."""

__all__: list[str] = []
