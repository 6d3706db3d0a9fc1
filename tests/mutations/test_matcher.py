"""The matcher, on toy source."""

import ast

import pytest

from tests.mutations.matcher import Mutation, NotLocated, Source

WIDEN = "def widen(x, error):\n    return x.high + 2 * error\n"
HALVED = Mutation("widen", "x.high + 2 * error", "x.high + error")


def mutated(mutation, **texts):
    file, text = Source(texts).mutated(mutation)
    return file, text.splitlines()[-1].strip()


def test_only_the_place_changes_and_the_source_is_kept():
    source = Source({"a": WIDEN + "y = 2 * error"})
    for _ in range(2):
        _, text = source.mutated(HALVED)
        expected = "def widen(x, error): return x.high + error\ny = 2 * error"
        assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(expected))


def test_a_place_is_found_after_a_rename_and_a_move():
    moved = "class Ball:\n  def grow(self, radius):\n    return (self.top\n      + 2*radius)"
    assert mutated(HALVED, a="x = 1", b=moved) == ("b", "return self.top + radius")


def test_a_variable_is_renamed_apart_from_an_attribute_of_its_name():
    mutation = Mutation("", "x.low - low", "x.low + low")
    assert mutated(mutation, a="x.low - lower") == ("a", "x.low + lower")


@pytest.mark.parametrize(
    "rival", ["def widen(y, slack): return y.high + 2 * slack", WIDEN.replace("widen", "other")]
)
def test_the_place_that_keeps_most_names_wins(rival):
    assert mutated(HALVED, a=rival, b=WIDEN, c=rival)[0] == "b"


def test_a_tie_names_the_row_and_the_places():
    with pytest.raises(NotLocated, match=r"widen: `x\.high.* ties between a:2, b:2"):
        mutated(HALVED, a=WIDEN, b=WIDEN)


@pytest.mark.parametrize(
    "text",
    [
        "max(a, b) - 2 * a",
        "max(a, b) + 3 * a",
        "max(a, b) + 2.0 * a",
        "min(a, b) + 2 * a",
        "max(a, b, c) + 2 * a",
        "max(a, b) + 2 * c",
        "max(a, a) + 2 * a",
    ],
)
def test_another_shape_is_no_match(text):
    mutation = Mutation("f", "max(a, b) + 2 * a", "a")
    assert mutated(mutation, a="max(p, q) + 2 * p") == ("a", "p")
    with pytest.raises(NotLocated, match=r"f: `max.* matches nothing"):
        mutated(mutation, a=text)


def test_a_statement_may_give_way_to_any_other():
    assert mutated(Mutation("", "a += b", "pass"), a="if c:\n  x += y") == ("a", "pass")
    assert mutated(Mutation("", "f(a)", "a = 0"), a="y = g(y)\ng(x)") == ("a", "x = 0")


def test_code_beside_a_pattern_chooses_the_place_and_supplies_names():
    mutation = Mutation("", "return a", "return b", beside=["a = b + 1"])
    texts = {
        "a": "def f(b): a = b + 1\ndef g(a): return a",
        "b": "def h(q):\n  p = q + 1\n  return p",
    }
    assert mutated(mutation, **texts) == ("b", "return q")


def test_code_round_a_place_is_not_beside_it():
    mutation = Mutation("", "return a", "return 0", beside=["if b: return a"])
    assert mutated(mutation, a="def f(x, y):\n  if y: return x\n  return x") == ("a", "return 0")


def test_a_name_that_only_the_weakened_form_has_must_be_in_the_file():
    mutation = Mutation("", "a + 1", "ZERO")
    assert mutated(mutation, a="ZERO = 0\nx + 1") == ("a", "ZERO")
    with pytest.raises(NotLocated, match="needs `ZERO`"):
        mutated(mutation, a="NOUGHT = 0\nx + 1")
