"""Maximum likelihood fits of the mixing law. `docs/fits.md` has the methods and the proofs."""

from exactstat.mnb.fits.bins import Bin, observed_and_expected
from exactstat.mnb.fits.fitting import fit_beta, npmle, whole_r
from exactstat.mnb.fits.results import NPMLE, BetaFit, Fit

__all__ = [
    "NPMLE",
    "BetaFit",
    "Bin",
    "Fit",
    "fit_beta",
    "npmle",
    "observed_and_expected",
    "whole_r",
]
