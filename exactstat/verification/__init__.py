"""Checking other software against certified references."""

from importlib import import_module

from exactstat.arith.environment import default_environment

# Some default cases are worked out on import, which may follow that of the code under test.
with default_environment():
    import_module("exactstat.verification.catalogue")
    import_module("exactstat.verification.derivative")  # which a pickle may name
