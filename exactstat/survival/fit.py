"""`ordered_survival`, and its fit as a whole: a table, a plot and a summary."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from exactstat.arith.environment import default_environment
from exactstat.arith.extras import import_extra
from exactstat.arith.interval import read_level
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.results import held
from exactstat.arith.reading.types import Number, Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.survival.estimators.model import Model
from exactstat.survival.groups import as_pairs
from exactstat.survival.report.curves import KINDS, Kind
from exactstat.survival.report.quantities import Quantities
from exactstat.survival.report.summary import summary
from exactstat.survival.sample import Sample
from exactstat.survival.times import read_each, round_times

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Row(NamedTuple):
    """All that a fit says of one group at one time. Only a stored row of format 1 has an `mle`.

    Examples
    --------
    >>> (row,) = xs.ordered_survival([1, 2, 3]).rows(2)
    >>> row.group, row.at_risk, row.kaplan_meier
    ('all', 2, Value(1/3))
    """

    group: Hashable
    time: Real
    at_risk: int
    survival: Value
    std: Value
    low: float
    high: float
    slack: float
    kaplan_meier: Value
    mle: Value | None = None


class SurvivalFit(Quantities, Stored, tag="SurvivalFit"):
    """What `ordered_survival` returns.

    Curves are exact `Value`s, and their `t` may be a number or an array. What rests on an
    asymptotic argument is a float: confidence intervals, p-values, and each `Estimate`.

    Examples
    --------
    >>> xs.ordered_survival([1, 2, 3, 4]).survival("all", 1)
    Value(3/4)
    """

    @default_environment()
    def __init__(self, times: Any, groups: Any, order: Any, events: Any, *others: Any) -> None:
        # A pickle of format 1 ends at `prior`.
        counts, cuts, prior, entry, after, stored = (*others, None, None, None)[:6]
        sample = Sample(times, groups, order, events, counts, entry, after)
        self._model = Model(sample, cuts, prior, stored)

    @default_environment()
    def _arguments(self) -> tuple[Any, ...]:
        times, groups, events, counts, entry = self._model.sample.as_rows()
        order, cells = as_pairs(self._model.sample.order), (self.cuts, self.prior.weights)
        return times, groups, order, events, counts, *cells, entry, None, self._model.stored()

    @property
    def times(self) -> list[Real]:
        """The times of a table: the cuts if they were given, and else a few round times.

        Examples
        --------
        >>> print(*xs.ordered_survival([3, 8, 16]).times)
        5 10 15
        """
        model = self._model
        rounded = round_times(model.sample.origin, model.cuts[-1])
        return self.cuts if model.has_given_cuts else list(map(held, rounded))

    @default_environment()
    def rows(
        self, t: Number | Numbers | None = None, level: Number = 0.95, kind: Kind = "confidence"
    ) -> Iterator[Row]:
        """Each group's estimates and intervals, at some times.

        Parameters
        ----------
        t : number or array, optional
            By default `times`.
        level : number
        kind : {"confidence", "credible"}

        Returns
        -------
        iterator of Row
            Each has `group`, `time`, `at_risk`, `survival`, `std`, `low`, `high`, `slack` and
            `kaplan_meier`.

        Examples
        --------
        >>> [(row.at_risk, row.survival) for row in xs.ordered_survival([1, 2, 3]).rows([1, 2])]
        [(3, Value(2/3)), (2, Value(1/3))]
        """
        times = read_each("t", self.times if t is None else t, self._model.time)[0]
        rows = [
            Row(label, held(time), self._model.sample.at_risk_at(i, time), mean, std, *ends, step)
            for i, label in enumerate(self.labels)
            for time, ends, mean, std, step in zip(
                times,
                self.interval(label, times, level, kind),
                self.survival(label, times),
                self.std(label, times, kind if kind == "credible" else None),
                self.kaplan_meier(label, times),
                strict=True,
            )
        ]
        return iter(rows)

    @default_environment()
    def to_pandas(
        self, t: Number | Numbers | None = None, level: Number = 0.95, kind: Kind = "confidence"
    ) -> DataFrame:
        """`rows` as a table of floats.

        Parameters
        ----------
        t : number or array, optional
            By default `times`.
        level : number
        kind : {"confidence", "credible"}

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> xs.ordered_survival([1, 2, 3, 4]).to_pandas([1, 2]).survival.tolist()
        [0.75, 0.5]
        """
        rows, names = [row[:-1] for row in self.rows(t, level, kind)], Row._fields[:-1]
        table = import_extra("pandas").DataFrame(rows, columns=names, dtype=object)
        return table.astype(dict.fromkeys(set(names) - {"group", "at_risk"}, float)).infer_objects()

    @default_environment(scipy=True)
    def plot(
        self,
        ax: Axes | None = None,
        level: Number = 0.95,
        kind: Kind = "confidence",
        colours: Mapping[Any, Any] | None = None,
    ) -> Axes:
        """Draw the curves and their pointwise intervals, with the numbers at risk below.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        level : number
        kind : {"confidence", "credible"}
        colours : dict, optional
            Colours by group. The others get theirs by the alphabetical order of the labels.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> xs.ordered_survival([1, 2, 3, 4]).plot().get_ylabel()
        'Survival probability'
        """
        from exactstat.survival.report.plot import draw

        return draw(self, ax, read_level(level), read_choice("kind", kind, KINDS), colours)

    @default_environment()
    def summary(self) -> str:
        """The verdict on each link and what it means, and then each group's size and median.

        Returns
        -------
        str

        Examples
        --------
        >>> xs.ordered_survival(range(1, 12)).summary()
        'all: subjects 11, events 11, median 6 (95%: 2 to 10)'
        """
        return summary(self)

    __repr__ = summary


def ordered_survival(
    times: Numbers,
    groups: Iterable[Hashable] | None = None,
    order: str | Iterable[tuple[Any, Any]] | None = None,
    events: Numbers | None = None,
    counts: Numbers | None = None,
    cuts: Numbers | None = None,
    prior: Any = None,
    entry: Numbers | None = None,
    after: Number | None = None,
) -> SurvivalFit:
    """Estimate survival curves whose hazards obey an order.

    Parameters
    ----------
    times : array
        Each row's time of the event or of censoring, from 0 up.
    groups : array, optional
        Each row's label. Without it there is one group, "all".
    order : str or list of pairs, optional
        "a < b" says that a is the shorter-lived. A group that it does not name is free.
    events : array, optional
        1 where the event was seen at that time, and 0 where it came later. By default all are 1.
    counts : array, optional
        How many subjects each row stands for.
    cuts : array, optional
        k - 1 increasing times, for Oh's model on k cells, each closed on the right. By default
        the data choose a few cells, in each of which the hazards are proportional and isotonic.
    prior : number, list, BaseMeasure or dict, optional
        One weight for every cell (1/k by default), a list of k weights or a BaseMeasure, or a
        dict with one of those for each group. With it or `cuts`, the curves are posterior means.
    entry : array, optional
        The time after which each row was under observation, on the same scale as `times`.
    after : number, optional
        Estimate the survival of those who live past this time.

    Returns
    -------
    SurvivalFit

    Examples
    --------
    >>> fit = xs.ordered_survival([1, 3, 2, 5], ["a", "a", "b", "b"], "a < b", cuts=[2], prior=1)
    >>> fit.survival("a", 2), fit.survival("b", 2), fit.evidence()[0].verdict
    (Value(13/35), Value(22/35), 'inconclusive')
    """
    return SurvivalFit(times, groups, order, events, counts, cuts, prior, entry, after)
