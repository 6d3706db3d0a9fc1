"""Faults that were written when the tuning was over, in the form of those in `faults.py`.

Tune nothing on these. To tune on one, move it to `faults.py`, and write another in its place.
They are model-written and model-labelled, by a model that had read the diagnosis.
"""

FRESH = {
    "nb_logpmf": {
        "return saddle_point(k, r, p)": [
            (
                "return -log(k) - betaln(k, r) + r * log(p) + k * log(1 - p)",
                "absorption:p log-gamma cancellation",
            ),
            ("return saddle_point(k, r, p) / log(10)", "constant-factor"),
        ],
        "float(Fraction(r) - (Fraction(k) + Fraction(r)) * Fraction(p))": [
            ("r - n * p", "cancellation absorption")
        ],
    },
    "nb_pmf": {
        "return exp(nb_logpmf(k, r, p))": [
            ("return float('%.12e' % exp(nb_logpmf(k, r, min(p, 1 - 1e-9))))", "clamped:p"),
            ("return exp(nb_logpmf(k, r, 1 / (1 + exp(-p))))", "parametrisation:p"),
        ]
    },
    "nb_sf": {
        "return betaincc(r, k + 1, p)": [
            ("return betaincc(k + 1, r, p)", "swapped"),
            ("return betaincc(max(round(r), 1), k + 1, p)", "whole-only:r"),
            ("return -expm1(log(betainc(r, k + 1, p)))", "one-minus-cdf cancellation"),
        ]
    },
    "poisson_cdf": {
        "return 1 - poisson_pmf(k, mean) * cumprod(mean / (k + 1 + steps)).sum()": [
            (
                "terms = cumprod(mean / (k + 1 + steps))\n"
                "    return 1 - poisson_pmf(k, mean) * terms[terms > 1e-8].sum()",
                "approximation",
            )
        ],
        "cumprod((k - steps[steps < k]) / mean).sum()": [
            (
                "float(cumprod((k - steps[steps < k]) / mean, dtype=float32).sum())",
                "single-precision",
            )
        ],
        "return float(k >= 0)\n": [("return float(k >= 0) if mean else nan\n", "edge")],
    },
    "t_logpdf": {
        "def t_logpdf(x, df):": [
            ("def t_logpdf(x, df):\n    df = min(df, 1e6)", "clamped:df approximation:df"),
            ("def t_logpdf(x, a):\n    df = 2 * a", "parametrisation:df"),
        ],
        "a * log1p(0.5 / a) - 0.5": [
            ("a * (log(a + 0.5) - log(a)) - 0.5", "cancellation:df log-gamma:df")
        ],
    },
    "norm_isf": {
        "return -norm_isf(1 - q)": [("return norm_isf(1 - q)", "sign")],
        "t = sqrt(-2 * log(q))": [("t = sqrt(log(1 / (q * q)))", "underflow overflow")],
        "def norm_isf(q):": [("def norm_isf(q):\n    q = single(q)", "single-precision")],
    },
    "digamma": {
        "polyval(BERNOULLI, 1 / x / x) / x / x": [
            ("polyval(BERNOULLI[::-1], x * x) / x**14", "overflow")
        ],
        "range(22, 1, -1)": [("range(9, 1, -1)", "approximation")],
    },
    "nb2_var": {
        "return mean + mean * (mean / r)": [
            ("return mean * (r + mean) / r", "overflow underflow"),
            ("return round(mean + mean * (mean / r), 8)", "printed-digits"),
        ]
    },
    "softplus": {
        "return max(x, 0) + log1p(exp(-abs(x)))": [
            ("return -log(1 / (1 + exp(x)))", "overflow underflow log-near-one absorption"),
            (
                "return (x + abs(x)) / 2 + log1p(2.718281828 ** -abs(x))",
                "rounded-constant approximation",
            ),
        ]
    },
    "normal_logpdf": {
        "return -(z / 2) * z - log(sigma) - LOG_ROOT_2PI": [
            ("return -(z / 2) * z - log(sigma) - log(2 * pi)", "dropped-constant"),
            (
                "return -((x - mu) ** 2) / (2 * sigma**2) - log(sigma) - LOG_ROOT_2PI",
                "overflow underflow",
            ),
        ]
    },
}
