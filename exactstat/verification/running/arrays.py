"""Calling the code under test on whole arrays, and on one entry of them alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from exactstat.arith.environment import default_environment
from exactstat.verification.blocks import Block
from exactstat.verification.cases import Case
from exactstat.verification.running.answers import (
    MOST_DEATHS,
    Answer,
    answer_of,
    error_of,
    where_it_lives,
)


def _call(function: Callable[..., Any], columns: list[Any], counts: list[int] | None) -> Any:
    """An array of doubles, an Answer for each row, or one that says what went wrong with them all.

    With no `counts`, each answer should be one number.
    """
    size = len(columns[0])
    try:
        # A lazy array does its work, and may fail, only when it is read.
        result = np.asanyarray(function(*columns))
    except (Exception, SystemExit) as error:
        return error_of(error)
    if size == 1:
        result = np.atleast_1d(result)
    if result.shape[:1] != (size,) or result.ndim > 2:
        return Answer((), f"returned the shape {result.shape} for arrays of shape ({size},)")
    with default_environment():
        # A conversion would hide a mask, round a long double, and make a number of a duration.
        if type(result) is np.ndarray and result.dtype in (float, np.float32) and result.ndim == 1:
            return result.astype(float)
        return list(map(answer_of, result, counts or [1] * size))


class Batch:
    """Cases that go to the function together, as a fresh array for each argument.

    The answer to `cases[i]` should hold `counts[i]` numbers, or one if that is not given, and a
    count of 0 leaves the case out. After the call, `doubles` has each answer that came in an array
    of floats, and NaN for the others.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        dtypes: Sequence[str],
        cases: Sequence[Case],
        counts: Mapping[int, int],
    ) -> None:
        self._function, self._counts = function, {i: n for i, n in counts.items() if n != 1}
        rows = (
            cases.doubles
            if isinstance(cases, Block)
            else zip(*[x.arguments for x in cases], strict=True)
        )
        with default_environment():  # flush-to-zero would change a subnormal float32
            self._columns = list(map(np.array, rows, dtypes))
        self.doubles = np.full(len(cases), np.nan)
        self._others: dict[int, Answer] = {}
        self._alone: dict[int, Answer] = {}
        self._deaths: list[Answer] = []

    def _answers(self, places: Any) -> Any:
        counts = [self._counts.get(i, 1) for i in places.tolist()] if self._counts else None
        return where_it_lives(_call, self._function, [x[places] for x in self._columns], counts)

    def alone(self, place: int) -> Answer:
        """The answer on arrays of one entry: code for arrays need not take a bare number."""
        if place not in self._alone:
            if len(self._deaths) == MOST_DEATHS:  # the run ends before it comes to this case
                return self._deaths[-1]
            answer = self._answers(np.array([place]))
            if not isinstance(answer, Answer):
                answer = answer[0] if isinstance(answer, list) else answer_of(answer.item(), 1)
            self._alone[place] = answer
            self._deaths += [answer] * answer.died
        return self._alone[place]

    def call(self, seed: int) -> None:
        """Call the function once on all the entries, in shuffled order.

        If the call fails as a whole, the entries that fail alone take the blame, and the rest go
        together once more.
        """
        places = np.delete(
            np.arange(len(self.doubles)), [i for i, n in self._counts.items() if not n]
        )
        if len(places) < 2:
            self._others = {i: self.alone(i) for i in places.tolist()}
            return
        # NumPy keeps the streams of this older generator stable.
        order = np.random.RandomState(seed % 2**32).permutation(places)
        if isinstance(answers := self._answers(order), Answer):
            self._others = {i: x for i in places.tolist() if not (x := self.alone(i)).entries}
            order = order[~np.isin(order, list(self._others))]
            if self._others and order.size:
                answers = self._answers(order)
        if isinstance(answers, np.ndarray):
            self.doubles[order] = answers
        else:
            entries = [answers] * len(order) if isinstance(answers, Answer) else answers
            self._others |= zip(order.tolist(), entries, strict=True)

    def entry(self, place: int) -> Answer:
        """The answer that the call gave."""
        return self._others.get(place) or answer_of(self.doubles.item(place), 1)
