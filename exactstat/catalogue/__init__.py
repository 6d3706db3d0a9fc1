"""The formulas of Oh and of Peng and Rayner, their derivations and their errata."""

# Each module enters its formulas as it is imported, and this is the order of the catalogue.
# isort: off
from exactstat.catalogue.works import integral, partial_orders, dirichlet  # noqa: F401
from exactstat.catalogue.works import mixtures, estimators, feller  # noqa: F401
from exactstat.catalogue.works import errata_oh, errata_talk  # noqa: F401
from exactstat.catalogue import document  # noqa: F401

# isort: on
from exactstat.catalogue.erratum import Erratum, errata
from exactstat.catalogue.formula import Formula, formulas

__all__ = ["Erratum", "Formula", "errata", "formulas"]
