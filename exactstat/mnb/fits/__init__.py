"""Maximum likelihood fits of the mixing law. docs/proofs-fits.md has the methods and the proofs."""

from exactstat.mnb.fits.bins import Bin, observed_and_expected
from exactstat.mnb.fits.results import NPMLE, BetaFit, Fit, StandardErrors

__all__ = ["NPMLE", "BetaFit", "Bin", "Fit", "StandardErrors", "observed_and_expected"]
