"""The map of where the failures lie: in the summary, on the page and in a plot."""

import io
import re
from itertools import product

import pytest

import exactstat as xs
from exactstat.verification.reports.maps import failure_map

SIZES = [2.5 * 10.0**n for n in range(-4, 5)]


def in_a_corner(*arguments):
    """The target is 1, and the code fails just where x is above 100 and z below 0.01."""
    target = xs.Target("t", arguments, lambda *_: 1, list(product(SIZES, repeat=len(arguments))))

    def function(*numbers):
        given = dict(zip(arguments, numbers, strict=True))
        return 1.0 + (given["x"] > 100 and given["z"] < 0.01)

    return xs.verify(function, target, budget=0)


@pytest.fixture(scope="module")
def report():
    return in_a_corner("x", "z")


def test_the_edges_part_the_failures_from_the_passes(report):
    grid = failure_map(report, 5)
    edges = {axis.name: axis.edges for axis in (grid.across, grid.up)}
    assert 100 in edges["x"] and 0.01 in edges["z"]
    assert all(grid.failed[cell] in (0, count) for cell, count in grid.checked.items())
    assert (grid.failed.total(), grid.checked.total()) == (6, 81)


def test_of_three_arguments_it_takes_the_two_that_matter():
    grid = failure_map(in_a_corner("y", "z", "x"), 5)
    assert {grid.across.name, grid.up.name} == {"x", "z"}


def test_the_summary_the_page_and_the_plot_count_alike(report):
    def total(text):
        cells = re.findall(r"(\d+)/(\d+)", text)
        return [sum(int(cell[i]) for cell in cells) for i in (0, 1)]

    assert total(str(report).partition("Failed/checked by")[2]) == [6, 6]
    table = re.search(r'class="table map".*?</table>', report.to_html())[0]
    ax = report.plot()
    ax.figure.savefig(io.BytesIO())
    assert total(table) == total(" ".join(x.get_text() for x in ax.texts)) == [6, 81]


@pytest.mark.parametrize("answer", [1.0, 2.0])
def test_there_is_no_map_where_all_cases_go_alike(answer):
    target = xs.Target("t", ["x", "z"], lambda *_: 1, list(product(SIZES, SIZES)))
    report = xs.verify(lambda *_: answer, target, budget=0)
    assert "Failed/checked" not in str(report) + report.to_html()
    with pytest.raises(xs.DomainError, match="a map needs"):
        report.plot(kind="map")
