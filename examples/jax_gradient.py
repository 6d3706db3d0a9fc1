"""Check JAX's gradient of the negative binomial's log mass: python examples/jax_gradient.py."""

import exactstat as xs

try:
    import jax
    from jax.scipy.stats import nbinom
except ModuleNotFoundError:
    raise SystemExit("This example needs JAX: pip install jax") from None

jax.config.update("jax_enable_x64", True)

for place, name in (1, "r"), (2, "p"):
    gradient = jax.jit(jax.vmap(jax.grad(nbinom.logpmf, argnums=place)))
    # A gradient is 0 at the maximum of the likelihood, where only an absolute error makes sense.
    report = xs.verify(
        gradient, "nb_logpmf", rtol=1e-9, atol=1e-12, wrt=name, vectorized=True, name=f"d/d{name}"
    )
    print(report, end="\n\n")
