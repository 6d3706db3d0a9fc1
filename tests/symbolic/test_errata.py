"""Each witness has the value found by hand, and each check fails where there is no slip to see."""

import json
from dataclasses import replace
from fractions import Fraction
from functools import partial

import pytest

import exactstat as xs
from exactstat.catalogue.prose import Prose
from exactstat.catalogue.works import errata_oh, errata_talk
from tests.conftest import ROOT

# A number with a point is compared to the digits that it has.
WITNESSES = {
    "kinv-prefactor": "0.0182136 0.000910680895472 0.000910680895472",
    "kinv-pochhammer": "0.00103124 0.000910680895472 0.000910680895472",
    "order-direction": "2/3 1/3",
    "pointwise-marginal": "37/45 7/15 4/5 8/15",
    "pointwise-order": "18/7 7/3",
    "monotone-sign": "-1/2 1/2",
    "moment-truncation": "1/15 2/5 2/5",
    "moment-constraint": "-1 1/4",
    "variance-middle-term": "13/36 7/12 7/12",
    "process-covariance": "5/36 7/12 7/12",
    "efficiency-sup-norm": "8.91e2 1.e8 1.e19",
    "mixing-cdf-first-term": "9/28 5/14 5/14",
    "mixing-cdf-consistency": "0.4096",
    "mixing-cdf-normality": "0.99979",
    "mgf-domain": "0.085523",
}
# Cases in which the printed form happens to be right.
HARMLESS = {
    "kinv-prefactor": {"point": (1, 2, 2, 3)},
    "kinv-pochhammer": {"point": ("1/2", 0, "1/2", "1/4")},
    "pointwise-marginal": {"k": 2},
    "pointwise-order": {"first": 2, "second": 1},
    "monotone-sign": {"k": 1, "order": 1},
    "moment-truncation": {"t": 1},
    "moment-constraint": {"y": 1},
    "variance-middle-term": {"t": 1},
    "process-covariance": {"t": 1},
    "efficiency-sup-norm": {"law": xs.PointMass(1)},
    "mixing-cdf-consistency": {"theta": Fraction(0)},
    "mixing-cdf-normality": {"n": 5},
    "mgf-domain": {"law": xs.PointMass("1/2")},
}


def test_all_fifteen_are_there():
    assert list(xs.errata) == list(WITNESSES)


@pytest.mark.parametrize("name", WITNESSES)
def test_each_witness(name):
    erratum = xs.errata[name]
    assert erratum.check() is True and erratum.formula in xs.formulas
    for value, expected in zip(
        erratum.witness.values.values(), WITNESSES[name].split(), strict=False
    ):
        digits = len(expected.partition("e")[0].replace(".", "").lstrip("0"))
        assert (
            Fraction(value.digits(digits)) == Fraction(expected)
            if "." in expected
            else value == Fraction(expected)
        )


def test_the_falling_factorials_by_hand():
    a, b, c, d = map(Fraction, errata_oh.POINT)
    term, total = Fraction(1), 0
    for k in range(5):  # a + c + 2 is 4, so no later term counts
        total += term
        term *= (a + 1 - k) * (-b - k) * (a + c + 2 - k)
        term /= (a + 2 - k) * (a + c + d + 3 - k) * (k + 1)
    factor = 6 / ((a + 1) * (d + 1) * (d + 2) * (d + 3) * (d + 4))
    assert xs.errata["kinv-pochhammer"].witness.values["as printed"] == factor * total


def test_the_chance_of_a_zero_estimate_by_hand():
    beyond_80 = Fraction(24, 81 * 82 * 83 * 84)
    assert (
        next(iter(xs.errata["mixing-cdf-normality"].witness.values.values()))
        == (1 - beyond_80) ** 400
    )
    sample = xs.WaitingTimes(range(1, 81), counts=[5] * 80)
    assert sample.mixing_cdf("4/5", 400, as_printed=True) == 0


@pytest.mark.parametrize("name", HARMLESS)
def test_a_check_fails_where_the_printed_form_holds(name):
    erratum = xs.errata[name]
    harmless = replace(erratum, compute=partial(erratum.compute, **HARMLESS[name]))
    assert not harmless.witness.printed_fails and harmless.check() is False


def test_the_other_two_checks_fail_when_their_estimates_are_broken(monkeypatch):
    monkeypatch.setattr(errata_oh, "pointwise_cdf", lambda *x: xs.pointwise_cdf(*x)[::-1])
    assert not xs.errata["order-direction"].compute()
    estimate = errata_talk.WaitingTimes.mixing_cdf
    monkeypatch.setattr(
        errata_talk.WaitingTimes, "mixing_cdf", lambda w, *x, **_: estimate(w, *x, as_printed=True)
    )
    assert not xs.errata["mixing-cdf-first-term"].compute().correction_holds


def test_prose():
    prose = Prose("50% of `λ̂_{t} ≥ u^{y − r}` & more")
    assert prose == "50% of λ̂_t ≥ u^(y − r) & more"
    assert prose.latex().replace(" ", "") == r"50\%of$\hat{\lambda}_{t}\geu^{y-r}$\&more"


def test_the_page_is_current(run):
    page = (ROOT / "docs" / "errata.md").read_text("utf-8")
    assert all(f"### {name}" in page for name in xs.errata)
    assert run("errata", "--markdown").output == page, (
        "run exactstat errata --markdown > docs/errata.md"
    )


def test_the_command(run):
    result = run("errata")
    assert result.exit_code == 0 and result.output.endswith("15 of 15 confirmed.\n")
    (found,) = json.loads(run("errata", "monotone-sign", "--json").output)["errata"]
    assert found["confirmed"] and found["values"]["as printed"]["fraction"] == "-1/2"
    assert "0.0182136179" in run("errata", "kinv-prefactor", "--latex", "--digits", 9).output
    unknown = run("errata", "monotone")
    assert unknown.exit_code == 2 and "monotone-sign" in unknown.output


def test_the_command_fails_with_a_witness(run, monkeypatch):
    erratum = xs.errata["monotone-sign"]
    monkeypatch.setitem(vars(erratum), "witness", erratum.compute(k=0))
    result = run("errata", "monotone-sign")
    assert result.exit_code == 1 and "NOT CONFIRMED" in result.output
