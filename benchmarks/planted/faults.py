"""The faults that the verifier was tuned on. They were written before its tuning.

For each target, and each piece of `sound.py`, a row has what replaces that piece, and the causes
that would be right for it. `cancellation:r` is right only if it blames r. A fault with no cause
counts as unnamed. The faults are model-written and model-labelled.
"""

COEFFICIENT = "gammaln(k + r) - gammaln(r) - gammaln(k + 1)"
POWERS = "r * log(p) + k * log1p(-p)"
T_CONSTANT = "gammaln(a + 0.5) - gammaln(a) - log(df * pi) / 2"

FAULTS = {
    "nb_logpmf": {
        "return saddle_point(k, r, p)": [
            (f"return {COEFFICIENT} + {POWERS}", "log-gamma cancellation"),
            (f"return log(binom(k + r - 1, k)) + {POWERS}", "overflow absorption:r log-gamma"),
            ("return log(exp(saddle_point(k, r, p)))", "log-after-underflow"),
            ("return log(exp(saddle_point(k, r, p)) + 1e-300)", "clamped"),
            ("return saddle_point(k, r, p) + gammaln(k + 1)", "dropped-constant"),
            ("return saddle_point(k, r, clip(p, 1e-7, 1 - 1e-7))", "clamped:p"),
            ("return saddle_point(k, r + 1e-8, p)", "clamped:r"),
            (
                "return saddle_point(k, r, p) if r < 1e8 else "
                "xlogy(k, m := r * (1 - p) / p) - m - gammaln(k + 1)",
                "approximation:r",
            ),
        ],
        "return r * log(p)": [("return log(p**r)", "log-after-underflow log-near-one")],
        "return -inf if k else 0.0": [("return k * log1p(-p)", "edge")],
        "def nb_logpmf(k, r, p):": [
            ("def nb_logpmf(k, p, r):", "swapped"),
            ("def nb_logpmf(k, r, q):\n    p = 1 - q", "p-for-1-p"),
            ("def nb_logpmf(k, r, mean):\n    p = r / (r + mean)", "parametrisation:p"),
        ],
        "(log(r) - log(n) - log(k)) / 2 - LOG_ROOT_2PI": [
            ("(log(r) - log(n) - log(k)) / 2", "dropped-constant")
        ],
        "    if x < 10:\n        return gammaln": [
            ("    if x < 3:\n        return gammaln", "approximation")
        ],
    },
    "nb_pmf": {
        "return exp(nb_logpmf(k, r, p))": [
            (f"return exp({COEFFICIENT} + {POWERS})", "log-gamma cancellation"),
            (
                "return gamma(k + r) / gamma(r) / gamma(k + 1) * p**r * (1 - p) ** k",
                "overflow underflow",
            ),
            (
                "return binom(k + r - 1, k) * p**r * (1 - p) ** k",
                "overflow underflow absorption log-gamma",
            ),
            ("return nb_sf(k - 1, r, p) - nb_sf(k, r, p)", "one-minus-cdf cancellation"),
            ("return single(exp(nb_logpmf(k, r, p)))", "single-precision"),
            ("return exp(single(nb_logpmf(k, r, p)))", "single-precision"),
            ("return float('%g' % exp(nb_logpmf(k, r, p)))", "printed-digits"),
            ("return exp(nb_logpmf(k - r, r, p))", "trials"),
            ("return exp(nb_logpmf(k, max(floor(r), 1), p))", "whole-only:r"),
            ("return exp(nb_logpmf(k, r, p)) if r == floor(r) else nan", "whole-only:r"),
            ("return exp(nb_logpmf(k, r, 1 - (1 - p)))", "absorption:p cancellation:p"),
            ("return exp(nb_logpmf(k, 1 / r, p))", "parametrisation:r"),
            ("return exp(y) if (y := nb_logpmf(k, r, p)) > -500 else 0.0", "underflow"),
        ]
    },
    "nb_sf": {
        "return betaincc(r, k + 1, p)": [
            ("return 1 - betainc(r, k + 1, p)", "one-minus-cdf"),
            ("return betainc(k + 1, r, 1 - p)", "absorption:p cancellation:p"),
            ("return betainc(r, k + 1, p)", "other-tail"),
            ("return betaincc(r, k, p) if k else 1.0", "inclusive-tail"),
            ("return betainc(k + 1, r, p)", "p-for-1-p"),
            ("return betaincc(r, k + 1, p) if k else 1 - p**r", "one-minus-cdf cancellation"),
            ("return betaincc(single(r), k + 1, single(p))", "single-precision"),
            ("return max(betaincc(r, k + 1, p), 2.220446049250313e-16)", "clamped"),
            ("return float('%.10f' % betaincc(r, k + 1, p))", "printed-digits"),
            ("return betaincc(r, k + 1, 1 / (1 + p))", "parametrisation:p"),
            (
                "return betaincc(r, k + 1, p) if r < 1e5 else "
                "ndtr((r * (1 - p) - (k + 0.5) * p) / sqrt(r * (1 - p)))",
                "approximation:r",
            ),
            ("return betaincc(r, (k + 2**31) % 2**32 - 2**31 + 1, p)", "overflow"),
        ]
    },
    "poisson_cdf": {
        "return poisson_pmf(k, mean) * (1 + cumprod((k - steps[steps < k]) / mean).sum())": [
            (
                "return exp(-mean) * (1 + cumprod(mean / arange(1, min(k, 1e5) + 1)).sum())",
                "underflow overflow",
            ),
            ("return 1 - (1 - gammaincc(k + 1, mean))", "one-minus-cdf"),
        ],
        "exp(-stirling_rest(k) - deviance(k, log(mean), k - mean) - log(k) / 2 - LOG_ROOT_2PI)": [
            ("exp(k * log(mean) - mean - gammaln(k + 1))", "log-gamma cancellation"),
            ("exp(-mean) * mean**k / gamma(k + 1)", "overflow underflow"),
            ("exp(-deviance(k, log(mean), k - mean)) / sqrt(2 * pi * k)", "approximation"),
        ],
        "int(10 * sqrt(mean)) + 40": [("200", "approximation"), ("10000", "approximation")],
        "if mean > 1e9:\n        return gammaincc(k + 1, mean)": [
            ("if mean > 1e6:\n        return ndtr((k + 0.5 - mean) / sqrt(mean))", "approximation")
        ],
        "def poisson_cdf(k, mean):": [
            ("def poisson_cdf(k, mean):\n    k -= 1", "inclusive-tail"),
            ("def poisson_cdf(k, scale):\n    mean = 1 / scale", "parametrisation:mean"),
            ("def poisson_cdf(k, eta):\n    mean = exp(eta)", "parametrisation:mean"),
            ("def poisson_cdf(k, mean):\n    mean = single(mean)", "single-precision"),
        ],
    },
    "t_logpdf": {
        "return constant - (a + 0.5) * kernel": [
            (f"return {T_CONSTANT} - (a + 0.5) * kernel", "log-gamma:df cancellation:df"),
            (
                "return log(gamma(a + 0.5) / gamma(a) / sqrt(df * pi)) - (a + 0.5) * kernel",
                "overflow",
            ),
            ("return -(a + 0.5) * kernel", "dropped-constant"),
            ("return constant + log(pi) / 2 - (a + 0.5) * kernel", "dropped-constant"),
            ("return log(exp(constant - (a + 0.5) * kernel))", "log-after-underflow"),
            ("return exp(constant - (a + 0.5) * kernel)", "no-logarithm"),
            ("return (a + 0.5) * kernel - constant", "sign"),
            ("return constant - a * kernel", ""),
            (
                "return constant - (a + 0.5) * kernel if df < 1e7 else -x * x / 2 - LOG_ROOT_2PI",
                "approximation:df",
            ),
        ],
        "log1p(z * z) if": [("log(1 + z * z) if", "absorption cancellation")],
        " if z < 1e100 else 2 * log(abs(x)) - log(df)": [("", "overflow")],
        "log(4 * pi)": [("log(4 * 3.14159265)", "rounded-constant")],
    },
    "norm_isf": {
        "return upper_quantile(q)": [
            ("return ndtri(1 - q)", "one-minus-cdf absorption:q"),
            ("return sqrt(2) * erfinv(1 - 2 * q)", "one-minus-cdf absorption:q"),
            ("return -upper_quantile(q)", "sign other-tail"),
            ("return upper_quantile(max(q, 1e-15))", "clamped:q"),
            ("return min(upper_quantile(q), 10.0)", "clamped"),
            ("return upper_quantile(q) / sqrt(2)", "constant-factor"),
            ("return single(upper_quantile(q))", "single-precision"),
            ("return round(upper_quantile(q), 6)", "printed-digits"),
        ],
        "range(5)": [("range(0)", "approximation"), ("range(1)", "approximation")],
        "if q > 0.25:": [("if False:", "cancellation")],
        "return 0.0 if q else inf": [("return 0.0 if q else nan", "edge")],
    },
    "digamma": {
        "abs(x - ROOT) < 0.2": [("False", "cancellation")],
        "x - ROOT - ROOT_REST": [("x - ROOT", "cancellation rounded-constant")],
        "while x < 10:": [("while x < 4:", "approximation")],
        "polyval(BERNOULLI, ": [("polyval(BERNOULLI[-3:], ", "approximation")],
        "-1 / 240, 1 / 252": [("-1 / 240, 1 / 256", "approximation")],
        "pi * (x - round(x))": [("pi * x", "cancellation")],
        "return digamma(1 - x) - pi /": [("return digamma(1 - x) + pi /", "")],
        "    total = 0.0\n": [
            (
                "    total = 0.0\n    if x < 1e-5:\n        return -0.5772156649015329 - 1 / x\n",
                "approximation",
            )
        ],
        "total + log(x) - 0.5 / x - polyval(BERNOULLI, 1 / x / x) / x / x": [
            (
                "total + (gammaln(x + 1e-5) - gammaln(x - 1e-5)) / 2e-5",
                "cancellation log-gamma absorption",
            )
        ],
    },
    "nb2_var": {
        "return mean + mean * (mean / r)": [
            ("return mean + mean * mean * r", "parametrisation:phi"),
            ("return mean * (1 + r)", "parametrisation:phi"),
            ("return sqrt(mean + mean * (mean / r))", "std-for-var"),
            ("return r + r * (r / mean)", "swapped"),
            ("return r * (1 - (p := r / (r + mean))) / p / p", "cancellation absorption"),
            (
                "return (mean + mean * (mean + mean / r)) - mean * mean",
                "raw-moments cancellation overflow",
            ),
            ("return mean + mean * mean / r", "overflow underflow"),
            ("return mean + mean * (mean / (r + 1e-10))", "clamped:phi"),
            ("return float('%.8g' % (mean + mean * (mean / r)))", "printed-digits"),
            ("return mean * (mean / r)", ""),
        ]
    },
    "softplus": {
        "return max(x, 0) + log1p(exp(-abs(x)))": [
            ("return log(1 + exp(x))", "overflow log-near-one absorption"),
            ("return log1p(exp(x))", "overflow"),
            ("return max(x, 0) + log(1 + exp(-abs(x)))", "log-near-one absorption"),
            ("return x + log1p(exp(-x))", "overflow cancellation"),
            ("return x if x > 20 else log1p(exp(x))", "approximation"),
            ("return exp(x) if x < -18 else max(x, 0) + log1p(exp(-abs(x)))", "approximation"),
            ("return 0.0 if x < -37 else max(x, 0) + log1p(exp(-abs(x)))", "underflow clamped"),
            ("return log1p(exp(min(x, 700)))", "clamped"),
            ("return max(x, 0) + log1p(single(exp(-abs(x))))", "single-precision underflow"),
            ("return (max(x, 0) + log1p(exp(-abs(x)))) / log(2)", "constant-factor"),
            ("return max(-x, 0) + log1p(exp(-abs(x)))", "parametrisation:x"),
        ]
    },
    "normal_logpdf": {
        "return -(z / 2) * z - log(sigma) - LOG_ROOT_2PI": [
            ("return -(z / 2) * z - log(sigma)", "dropped-constant"),
            ("return -(z / 2) * z - LOG_ROOT_2PI", "dropped-constant"),
            ("return -(z / 2) * z - log(sigma) - 0.9189385", "rounded-constant"),
            ("return log(exp(-z * z / 2) / sigma) - LOG_ROOT_2PI", "log-after-underflow"),
            ("return -(z / 2) * z - log(2 * pi * sigma**2) / 2", "overflow underflow"),
            ("return -z * z - log(sigma) - LOG_ROOT_2PI", ""),
            (
                "return -((x / sigma) ** 2 - 2 * (x / sigma) * (mu / sigma) + (mu / sigma) ** 2)"
                " / 2 - log(sigma) - LOG_ROOT_2PI",
                "cancellation overflow",
            ),
        ],
        "z = (x - mu) / sigma": [
            ("sigma = sqrt(sigma)\n    z = (x - mu) / sigma", "parametrisation:sigma"),
            ("sigma = 1 / sqrt(sigma)\n    z = (x - mu) / sigma", "parametrisation:sigma"),
            ("sigma += 1e-12\n    z = (x - mu) / sigma", "clamped:sigma"),
            ("z = x / sigma - mu / sigma", "cancellation overflow"),
        ],
    },
}
