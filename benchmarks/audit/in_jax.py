"""JAX's automatic derivatives of its own functions. A name is a target, "@" and an argument."""

import jax
from jax.scipy import special, stats

import exactstat as xs
from benchmarks.audit.serving import serve

jax.config.update("jax_enable_x64", True)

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


def _gradient(target, wrt):
    gradient = jax.jit(jax.grad(_function(target), xs.targets[target].arguments.index(wrt)))
    return lambda *arguments: gradient(*map(float, arguments))


FUNCTIONS = {
    f"{name}@{wrt}": _gradient(name, wrt)
    for name in filter(_function, xs.targets)
    for wrt in _ONLY.get(name, xs.targets[name].arguments)
    if wrt not in ("k", "n")
}

if __name__ == "__main__":
    serve(jax.__version__, FUNCTIONS)
