"""The log-likelihood of one observation in statsmodels. A name is a target, "@" and a class."""

from contextlib import redirect_stdout

import numpy as np
import statsmodels
from statsmodels.discrete import discrete_model as discrete
from statsmodels.genmod import families
from statsmodels.miscmodels.tmodel import TLinearModel

from benchmarks.audit.serving import serve

ONE = np.ones((1, 1))


def _at_mean(kind):
    """The model is handed its mean, which the logarithmic link would round."""

    def logpmf(k, mu, phi):
        model = kind(np.array([float(k)]), ONE)
        model._transparams, model.predict = False, lambda _: np.array([float(mu)])
        return model.loglikeobs(np.array([0, 1 / phi]))[0]

    return logpmf


def _glm(family, y, mu, **options):
    return family.loglike_obs(np.array([float(y)]), np.array([float(mu)]), **options)[0]


def _binomial(k, n, p):
    family = families.Binomial()
    (share,), _ = family.initialize(np.array([[k, n - k]], float), np.ones(1))
    return _glm(family, share, p)


def _t(x, df):
    with redirect_stdout(None):
        model = TLinearModel(np.array([float(x)]), ONE)
    return -model.nloglikeobs(np.array([0, df, 1], float))[0]


_PROBIT = discrete.Probit(np.ones(1), ONE)

FUNCTIONS = {
    "nb2_logpmf@NegativeBinomial": _at_mean(discrete.NegativeBinomial),
    "nb2_logpmf@NegativeBinomialP": _at_mean(discrete.NegativeBinomialP),
    "nb2_logpmf@GLM": lambda k, mu, phi: _glm(families.NegativeBinomial(alpha=1 / phi), k, mu),
    "poisson_logpmf@GLM": lambda k, mu: _glm(families.Poisson(), k, mu),
    "binom_logpmf@GLM": _binomial,
    "gamma_logpdf@GLM": lambda x, shape: _glm(families.Gamma(), x, shape, scale=1 / shape),
    "norm_logpdf@GLM": lambda x: _glm(families.Gaussian(), x, 0),
    "norm_pdf@Probit": lambda x: _PROBIT.pdf(float(x)),
    "norm_cdf@Probit": lambda x: _PROBIT.cdf(float(x)),
    "norm_logcdf@Probit": lambda x: _PROBIT.loglikeobs(np.array([float(x)]))[0],
    "t_logpdf@TLinearModel": _t,
}

if __name__ == "__main__":
    serve(statsmodels.__version__, FUNCTIONS)
