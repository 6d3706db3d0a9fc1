"""Exact statistics: every digit that it shows is right."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from exactstat import moved as moved
from exactstat.arith.environment import default_environment

# Python works constants out as it compiles a module, in the rounding mode of that moment.
with default_environment():
    from exactstat.arith.arrays.values import Values
    from exactstat.arith.errors import (
        DomainError,
        ExactStatError,
        FloatingPointModeError,
        NotRational,
        TooLarge,
        Undecided,
    )
    from exactstat.arith.interval import Interval
    from exactstat.arith.limits import limits
    from exactstat.arith.tree.value import Value
    from exactstat.beta.kinv import kinv
    from exactstat.distributions.base import Distribution
    from exactstat.distributions.broadcasting import LawArray
    from exactstat.distributions.comparisons import (
        expected_loss,
        prob_best,
        prob_less,
        prob_ordered,
    )
    from exactstat.distributions.families.beta import Beta
    from exactstat.distributions.families.binomial import Binomial
    from exactstat.distributions.families.chi_squared import ChiSquared
    from exactstat.distributions.families.fisher_f import FisherF
    from exactstat.distributions.families.gamma import Gamma
    from exactstat.distributions.families.hypergeometric import Hypergeometric
    from exactstat.distributions.families.negative_binomial import NegativeBinomial
    from exactstat.distributions.families.normal import Normal
    from exactstat.distributions.families.poisson import Poisson
    from exactstat.distributions.families.student_t import StudentT
    from exactstat.distributions.mixing.density import Density
    from exactstat.distributions.mixing.discrete import Discrete
    from exactstat.distributions.mixing.hankel import MomentCheck, Witness, check_moments
    from exactstat.distributions.mixing.law import MixingLaw
    from exactstat.distributions.mixing.mixture import Mixture
    from exactstat.distributions.mixing.moments import Moments
    from exactstat.distributions.mixing.point_mass import PointMass
    from exactstat.mnb.distances import hellinger, wasserstein
    from exactstat.mnb.distribution import MNB
    from exactstat.mnb.fits import NPMLE, BetaFit, Fit, StandardErrors
    from exactstat.mnb.inference.groups import Comparison
    from exactstat.mnb.inference.results import ChiSquaredTest, Forecast, GoodnessOfFit
    from exactstat.mnb.waiting import WaitingTimes
    from exactstat.survival.dirichlet import RestrictedDirichlet
    from exactstat.survival.fit import SurvivalFit, ordered_survival
    from exactstat.survival.inference.results import Contrast, Estimate, Evidence
    from exactstat.survival.measure import BaseMeasure
    from exactstat.survival.pointwise import pointwise_cdf

if TYPE_CHECKING:
    from exactstat.catalogue import errata as errata
    from exactstat.catalogue import formulas as formulas
    from exactstat.catalogue.erratum import Erratum as Erratum
    from exactstat.catalogue.formula import Formula as Formula
    from exactstat.identities.identity import check_identity as check_identity
    from exactstat.identities.summing import closed_form as closed_form
    from exactstat.symbolic.cases import first_case as first_case
    from exactstat.symbolic.evaluation import evaluate as evaluate
    from exactstat.symbolic.functions import Kinv as Kinv
    from exactstat.symbolic.parts import PartError as PartError
    from exactstat.typesetting.entry import latex as latex
    from exactstat.verification.cases import Case as Case
    from exactstat.verification.catalogue import UnknownTarget as UnknownTarget
    from exactstat.verification.catalogue import targets as targets
    from exactstat.verification.diagnosis import Cause as Cause
    from exactstat.verification.judging import Result as Result
    from exactstat.verification.reports.report import Report as Report
    from exactstat.verification.tables import ReferenceTable as ReferenceTable
    from exactstat.verification.tables import Row as Row
    from exactstat.verification.tables import reference_table as reference_table
    from exactstat.verification.target import InexactReference as InexactReference
    from exactstat.verification.target import Target as Target
    from exactstat.verification.verify import assert_accurate as assert_accurate
    from exactstat.verification.verify import verify as verify

__version__ = "0.1.0"

__all__ = [
    "MNB",
    "NPMLE",
    "BaseMeasure",
    "Beta",
    "BetaFit",
    "Binomial",
    "ChiSquared",
    "ChiSquaredTest",
    "Comparison",
    "Contrast",
    "Density",
    "Discrete",
    "Distribution",
    "DomainError",
    "Estimate",
    "Evidence",
    "ExactStatError",
    "FisherF",
    "Fit",
    "FloatingPointModeError",
    "Forecast",
    "Gamma",
    "GoodnessOfFit",
    "Hypergeometric",
    "Interval",
    "LawArray",
    "MixingLaw",
    "Mixture",
    "MomentCheck",
    "Moments",
    "NegativeBinomial",
    "Normal",
    "NotRational",
    "PointMass",
    "Poisson",
    "RestrictedDirichlet",
    "StandardErrors",
    "StudentT",
    "SurvivalFit",
    "TooLarge",
    "Undecided",
    "Value",
    "Values",
    "WaitingTimes",
    "Witness",
    "check_moments",
    "expected_loss",
    "hellinger",
    "kinv",
    "limits",
    "ordered_survival",
    "pointwise_cdf",
    "prob_best",
    "prob_less",
    "prob_ordered",
    "wasserstein",
]

# These names need SymPy or the verifier, so their modules are imported on first use.
_ON_USE = {
    "PartError": "exactstat.symbolic.parts",
    "Formula": "exactstat.catalogue.formula",
    "Erratum": "exactstat.catalogue.erratum",
    "Kinv": "exactstat.symbolic.functions",
    "closed_form": "exactstat.identities.summing",
    "check_identity": "exactstat.identities.identity",
    "errata": "exactstat.catalogue",
    "evaluate": "exactstat.symbolic.evaluation",
    "first_case": "exactstat.symbolic.cases",
    "formulas": "exactstat.catalogue",
    "latex": "exactstat.typesetting.entry",
    "ReferenceTable": "exactstat.verification.tables",
    "Report": "exactstat.verification.reports.report",
    "Target": "exactstat.verification.target",
    "assert_accurate": "exactstat.verification.verify",
    "reference_table": "exactstat.verification.tables",
    "targets": "exactstat.verification.catalogue",
    "verify": "exactstat.verification.verify",
    "Case": "exactstat.verification.cases",
    "Cause": "exactstat.verification.diagnosis",
    "InexactReference": "exactstat.verification.target",
    "Result": "exactstat.verification.judging",
    "Row": "exactstat.verification.tables",
    "UnknownTarget": "exactstat.verification.catalogue",
}


@default_environment()
def __getattr__(name: str) -> object:
    if name not in _ON_USE:
        raise AttributeError(f"module 'exactstat' has no attribute {name!r}")
    return getattr(import_module(_ON_USE[name]), name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_ON_USE])
