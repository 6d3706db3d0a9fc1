"""A law with finitely many atoms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arrays import listed
from exactstat.arith.reading.domains import read_probability
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import held
from exactstat.arith.tree.conditions import all_of, domain_of
from exactstat.arith.tree.functions import Real, approximate, as_node, as_real, is_symbolic, plain
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.distributions.mixing.mixture import Composite, are_pairs, normalised
from exactstat.distributions.mixing.point_mass import PointMass


class Discrete(Composite, tag="Discrete"):
    """The mixing law with finitely many atoms.

    Parameters
    ----------
    weights : dict, or list of pairs
        Each atom, from 0 to 1, with its weight. The weights are scaled to sum to 1.

    Examples
    --------
    >>> xs.Discrete({"3/4": 2, "1/4": 1}).moment(1)
    Value(7/12)
    """

    @default_environment()
    def __init__(self, weights: Mapping[Any, Any] | Iterable[Sequence[Any]]) -> None:
        given = weights.items() if hasattr(weights, "items") else weights
        pairs = listed("weights", given)
        if not are_pairs(pairs):
            raise refusal("weights", weights, "must map each atom to its weight")
        named = {f"weight {i}, of the atom {shown(p)},": w for i, (p, w) in enumerate(pairs)}
        merged: dict[Node, Real] = {}
        shares, domain = normalised("weights", named)
        points = [read_probability("an atom", atom) for atom, _ in pairs]
        for point, weight in zip(map(as_node, points), shares, strict=True):
            merged[point] = plain(merged.get(point, 0) + weight)
        atoms = [(as_real(point), weight) for point, weight in merged.items()]
        if not is_symbolic(*[point for point, _ in atoms]):
            atoms.sort(key=lambda atom: approximate(atom[0]))
        self._atoms = [(point, w) for point, w in atoms if is_symbolic(w) or w]
        components = [(weight, PointMass(point)) for point, weight in self._atoms]
        super().__init__(components, all_of([domain, domain_of(*points)]))

    @property
    def atoms(self) -> list[mpq | Value]:
        """The atoms, in increasing order.

        Returns
        -------
        list
            Of fractions, or of Values and formulas where they are not rational.

        Examples
        --------
        >>> law = xs.Discrete({"3/4": 2, "1/4": 1})
        >>> law.atoms
        [mpq(1,4), mpq(3,4)]
        """
        return [held(point) for point, _ in self._atoms]

    @property
    def weights(self) -> list[mpq | Value]:
        """The weight of each atom. They sum to 1.

        Returns
        -------
        list
            Of fractions, or of Values and formulas where they are not rational.

        Examples
        --------
        >>> law = xs.Discrete({"3/4": 2, "1/4": 1})
        >>> law.weights
        [mpq(1,3), mpq(2,3)]
        """
        return [held(weight) for _, weight in self._atoms]

    def _arguments(self) -> tuple[Any, ...]:
        return (list(zip(self.atoms, self.weights, strict=True)),)
