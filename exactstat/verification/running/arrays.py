"""Calling the code under test on whole arrays, and on one entry of them alone."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from exactstat.arith.environment import default_environment
from exactstat.verification.cases import Arguments
from exactstat.verification.running.answers import (
    MOST_DEATHS,
    Answer,
    answer_of,
    error_of,
    where_it_lives,
)


def _call(
    function: Callable[..., Any], rows: list[Arguments], dtypes: Sequence[str], counts: list[int]
) -> list[Answer] | Answer:
    """An answer for each row, or one that says what went wrong with the call as a whole."""
    with default_environment():  # flush-to-zero would change a subnormal float32
        np = import_module("numpy")
        columns = list(map(np.array, zip(*rows, strict=True), dtypes))
    try:
        # A lazy array does its work, and may fail, only when it is read.
        result = np.asanyarray(function(*columns))
    except (Exception, SystemExit) as error:
        return error_of(error)
    if len(rows) == 1:
        result = np.atleast_1d(result)
    if result.shape[:1] != (len(rows),) or result.ndim > 2:
        return Answer((), f"returned the shape {result.shape} for arrays of shape ({len(rows)},)")
    with default_environment():
        # tolist is the fast way, but it would hide a mask, and make a number of a duration.
        is_plain = type(result) is np.ndarray and result.dtype.kind == "f"
        return list(map(answer_of, result.tolist() if is_plain else result, counts))


class Batch:
    """Cases that go to the function together, as a fresh array for each argument.

    The answer to `rows[i]` should hold `counts[i]` numbers.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        dtypes: Sequence[str],
        rows: dict[int, Arguments],
        counts: dict[int, int],
    ) -> None:
        self._function, self._dtypes, self._rows, self._counts = function, dtypes, rows, counts
        self._alone: dict[int, Answer] = {}
        self._deaths: list[Answer] = []

    def _answers(self, places: Sequence[int]) -> list[Answer] | Answer:
        rows, counts = [self._rows[i] for i in places], [self._counts[i] for i in places]
        return where_it_lives(_call, self._function, rows, self._dtypes, counts)

    def alone(self, place: int) -> Answer:
        """The answer on arrays of one entry: code for arrays need not take a bare number."""
        if place not in self._alone:
            if len(self._deaths) == MOST_DEATHS:  # the run ends before it comes to this case
                return self._deaths[-1]
            answers = self._answers([place])
            self._alone[place] = answer = answers[0] if isinstance(answers, list) else answers
            self._deaths += [answer] * answer.died
        return self._alone[place]

    def together(self, seed: int) -> dict[int, Answer]:
        """The entries of one call, in shuffled order.

        If the call fails as a whole, the entries that fail alone take the blame, and the rest go
        together once more.
        """
        uniform = random.Random(seed).random  # the one method that Python keeps stable
        order = sorted(self._rows, key=lambda _: uniform())
        if len(order) < 2:
            return {i: self.alone(i) for i in order}
        answers, blamed = self._answers(order), {}
        if isinstance(answers, Answer):
            blamed = {i: x for i in self._rows if not (x := self.alone(i)).entries}
            order = [i for i in order if i not in blamed]
            if blamed and order:
                answers = self._answers(order)
        entries = [answers] * len(order) if isinstance(answers, Answer) else answers
        return blamed | dict(zip(order, entries, strict=True))
