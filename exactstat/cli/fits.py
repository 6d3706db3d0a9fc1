"""The fitted mixing laws in `exactstat waiting`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from exactstat.arith.errors import DomainError
from exactstat.arith.extras import plot_text
from exactstat.arith.value import Value
from exactstat.cli.output import Grid, Note
from exactstat.cli.plots import saved_figure
from exactstat.mnb.fits import NPMLE, BetaFit, observed_and_expected

_MOST_PLOTTED_GROUPS = 20


def described_fits(best: NPMLE, beta: BetaFit) -> Iterator[Note | Grid]:
    atoms = zip(best.mixing.atoms, best.mixing.weights, strict=True)
    yield Grid(
        "npmle",
        "Best of all mixing laws (NPMLE)",
        {"atom": "chance of success", "weight": "share of subjects"},
        [(Value(atom), Value(weight)) for atom, weight in atoms],
    )
    if beta.note:
        yield Note(f"{beta.note} Below, that limit stands for the Beta fit.")
    else:
        shapes = zip(beta.stderr._fields, beta.mixing.shapes, beta.stderr, strict=True)
        yield Grid(
            "beta",
            "Best Beta mixing law",
            {"shape": "shape", "estimate": "estimate", "stderr": "std. error"},
            [(name, Value(shape), error) for name, shape, error in shapes],
        )
    yield Grid(
        "fits",
        "The two fits",
        {
            "fit": "fit",
            "mean": "mean chance",
            "loglik": "log-likelihood",
            "behind": "behind NPMLE",
            "gap": "proven gap",
        },
        [
            (
                fit.name,
                fit.mixing.moment(1),
                fit.loglik,
                float(best.loglik) - float(fit.loglik) if gap is None else None,
                gap,
            )
            for fit, gap in ((best, best.gap), (beta, None))
        ],
    )
    yield Grid(
        "counts",
        "Observed and expected counts",
        {"trials": "trials", "observed": "observed", "npmle": "NPMLE", "beta": "Beta fit"},
        [(row.label, row.observed, *row.expected) for row in observed_and_expected([best, beta])],
    )


def plot_fits(fitted: Mapping[str, tuple[NPMLE, BetaFit]], path: Path) -> None:
    """A row for each group: the data against both fits, and the two mixing laws."""
    if len(fitted) > _MOST_PLOTTED_GROUPS:
        raise DomainError(f"--plot takes at most {_MOST_PLOTTED_GROUPS} groups, not {len(fitted)}")
    with saved_figure(path, 10, 3.6 * len(fitted)) as figure:
        rows = figure.subplots(len(fitted), 2, squeeze=False)
        for (label, fits), (left, right) in zip(fitted.items(), rows, strict=True):
            for fit in fits:
                fit.plot(left)
                fit.plot_mixing(right)
            left.set_title(plot_text(label), loc="left")
