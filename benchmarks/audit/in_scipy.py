"""SciPy's function for each target that it has."""

from functools import partial

import scipy
from scipy import special, stats

import exactstat as xs
from benchmarks.audit.serving import serve

_NAMES = {"nb": "nbinom", "bnb": "betanbinom"}
_MOMENTS = {"skewness": "s", "kurtosis": "k"}


def _function(target):
    family, _, method = target.rpartition("_")
    law = getattr(stats, _NAMES.get(family, family), None)
    if isinstance(law, (stats.rv_continuous, stats.rv_discrete)):
        if method in _MOMENTS:
            return partial(law.stats, moments=_MOMENTS[method])
        return getattr(law, method)
    return getattr(special, target, None)


FUNCTIONS = {name: function for name in xs.targets if (function := _function(name))}

if __name__ == "__main__":
    serve(scipy.__version__, FUNCTIONS)
