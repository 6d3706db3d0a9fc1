"""JAX's automatic derivatives of its own functions, on arrays of doubles."""

import jax
from jax.scipy import special, stats

import exactstat as xs

jax.config.update("jax_enable_x64", True)

VERSION = jax.__version__
# JAX has no derivative of the incomplete Beta function in its shapes, and says so.
_ONLY = {"betainc": ["x"], "beta_cdf": ["x"], "beta_sf": ["x"]}
_ONLY |= {"beta_logcdf": ["x"], "beta_logsf": ["x"]}
# Some of our cases keep its hypergeometric series going for minutes.
_ONLY |= {"hyp2f1": [], "hyp1f1": []}


def _function(target):
    family, _, method = target.rpartition("_")
    if law := getattr(stats, "nbinom" if family == "nb" else family, None):
        return getattr(law, method, None)
    return getattr(special, target, None)


def gradients():
    """The name of each target, an argument, and the derivative by it."""
    for name in filter(_function, xs.targets):
        arguments = xs.targets[name].arguments
        for wrt in _ONLY.get(name, [x for x in arguments if x not in ("k", "n")]):
            yield name, wrt, jax.jit(jax.vmap(jax.grad(_function(name), arguments.index(wrt))))
