"""Fuzz for the readers of numbers and of orders: the right answer, or a refusal."""

import unicodedata
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, product

from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat.beta.orders import read_order
from tests.reference import fraction

many = settings(max_examples=5 * settings().max_examples)
spaces = st.text(" \t\n\N{NO-BREAK SPACE}", max_size=2)
decimals = st.from_regex(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?0*[0-9]{1,3})?", fullmatch=True)


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(), max_size=8).map("".join)


@given(decimals, decimals, spaces)
def test_decimals_and_their_quotients_are_read_exactly(above, below, space):
    x, y = Fraction(Decimal(above)), Fraction(Decimal(below))
    assert fraction(xs.Value(space + above.replace("-", "−") + space).rational()) == x
    if y:
        assert fraction(xs.Value(f"{above}{space}/{space}{below}").rational()) == x / y


@many
@given(soup(*"019.eE+-−/_, ٣²½\0", "inf", "nan", "0x", "9" * 12))
def test_any_text_is_the_number_that_decimal_reads_or_is_refused(text):
    try:
        with xs.limits(fraction_digits=1000):
            value = xs.Value(text)
    except (xs.DomainError, xs.TooLarge):
        return
    above, *below = map(Decimal, text.replace("−", "-").split("/"))
    if above.is_infinite():
        assert not below and float(value) == above
    else:
        assert value == (Fraction(above) / Fraction(*below or [1]) if above else 0)


def closure(pairs):
    pairs = set(pairs)
    while more := {(a, d) for (a, b), (c, d) in product(pairs, pairs) if b == c} - pairs:
        pairs |= more
    return pairs


labels = st.lists(
    st.text(st.characters(exclude_characters="<>≤≥=,;"), min_size=1, max_size=4)
    .map(lambda label: unicodedata.normalize("NFC", label).strip())
    .filter(lambda label: label and not unicodedata.category(label[0]).startswith("M"))
    | st.sampled_from(["<50", "≥65", "a, b", "6-MP", "dose 1", "dose 10"]),
    min_size=2,
    max_size=5,
    unique=True,
)


@many
@given(labels, st.data())
def test_a_written_order_is_the_closure_of_its_relations_or_has_a_cycle(names, data):
    places = st.lists(st.integers(0, len(names) - 1), min_size=2, max_size=3, unique=True)
    pairs, chains = [], []
    for chain in data.draw(st.lists(places, min_size=1, max_size=3)):
        text = names[chain[0]]
        for i, j in pairwise(chain):
            sign = data.draw(st.sampled_from(["<", "<=", "≤", ">", ">=", "≥"]))
            text += data.draw(spaces) + sign + data.draw(spaces) + names[j]
            pairs.append((i, j) if sign[0] in "<≤" else (j, i))
        chains.append(text)
    expected = closure(pairs)
    try:
        order = read_order(data.draw(st.sampled_from([",", " ; "])).join(chains), names)
    except xs.DomainError as error:
        assert "cycle" in str(error) and any(i == j for i, j in expected)
    else:
        assert set(order.pairs) == closure(order.covers) == expected
        assert read_order(str(order), names).pairs == order.pairs


@many
@given(soup(*"abc<<>=≤,; ", "a<b", "b < c", "<5"))
def test_any_text_is_a_strict_order_on_labels_that_it_names_or_is_refused(text):
    names = ["a", "b", "c", "<5", "ab"]
    try:
        pairs = read_order(text, names).pairs
    except xs.DomainError:
        return
    assert pairs and all(i != j and names[i] in text and names[j] in text for i, j in pairs)
