"""Distances between laws. docs/proofs-distances.md has the methods and the proofs."""

from exactstat.mnb.distances.between_mixing_laws import wasserstein
from exactstat.mnb.distances.between_waits import hellinger

__all__ = ["hellinger", "wasserstein"]
