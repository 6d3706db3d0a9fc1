import random
import time
from collections import Counter
from decimal import Decimal

from flint import arb, ctx

import exactstat as xs
from tests.differential.families import FAMILIES
from tests.reference import ball, fraction, nearest_double, rounded

PRECISION = 1400
# Beyond this binary exponent an answer has no bounds as fractions, and Decimal cannot hold it.
FARTHEST = 10**6


def compare(value, truth, rng):
    """Check the double, some digits and an enclosure. Gives how many of them could be checked."""
    if not isinstance(truth, arb):
        n = rng.randint(1, 60)
        assert Decimal(value.digits(n)) == rounded(truth, n)
        assert abs(truth) > 1e300 or float(value) == nearest_double(truth)
        assert fraction(value.rational()) == truth
        return 3
    if truth.rel_accuracy_bits() < 180:
        return 0
    if abs(abs(truth).log()) > FARTHEST:
        return compare(abs(value).log(), abs(truth).log(), rng)
    n = rng.choice(
        [1, 5, 16, 17, 30, rng.randint(1, 40)] + [300] * (truth.rel_accuracy_bits() > 1100)
    )
    # The double comes first, since a value keeps the best enclosure that it has had.
    double, digits, (low, high) = float(value), Decimal(value.digits(n)), value.bounds(n)
    assert not truth < ball(low) and not truth > ball(high)
    # Arb cannot say on which side of a tie the truth lies, so either neighbour is accepted there.
    sides = [
        (truth.mid() + sign * abs(truth.mid()) * arb(2) ** -(10 * n // 3 + 42)).mid()
        for sign in (-1, 1)
    ]
    assert digits in [rounded(side, n) for side in sides]
    sides = [(truth.mid() * (1 + sign * arb(2) ** -150)).mid() for sign in (-1, 1)]
    assert double in [nearest_double(side) for side in sides]
    return 3


def run(seed, comparisons, names=FAMILIES):
    """Count the outcomes for each family. A wrong answer raises, with the case that gave it."""
    counts = {name: Counter() for name in names}
    while sum(count["compared"] for count in counts.values()) < comparisons:
        # The families share the time about equally, and each draws its own sequence of cases.
        name = min(counts, key=lambda name: counts[name]["effort"])
        count = counts[name]
        family, effort = FAMILIES[name]
        rng, start = random.Random(f"{seed} {name} {count['cases']}"), time.process_time()
        label = None
        try:
            with ctx.workprec(PRECISION), xs.limits(terms=2_000_000):
                for label, value, truth in family(rng):  # noqa: B007 (the label is for a failure)
                    checked = compare(value, truth, rng)
                    count.update({"compared": checked, "no reference": not checked})
        except (xs.TooLarge, xs.Undecided):
            count["refused"] += 1
        except Exception as error:
            raise AssertionError(f"seed {seed}, {name} case {count['cases']}: {label}") from error
        count.update(cases=1, effort=effort, seconds=time.process_time() - start)
    return counts
