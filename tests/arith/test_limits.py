from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import mpmath
import pytest

import exactstat as xs
from exactstat import Value

HUGE = 10**20


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: Value("1e-99999999999"), "fraction_digits"),
        (lambda: Value(Decimal("1e99999999999")), "fraction_digits"),
        (lambda: Value(mpmath.mpf(2) ** 10**12), "fraction_digits"),
        (lambda: (Value(3) ** 10**12).rational(), "fraction_digits"),
        (lambda: (Value(3) ** 10**12).bounds(5), "fraction_digits"),
        (lambda: int(Value(3) ** 10**12), "digits"),
        (lambda: Value("1/3").digits(10**9), "digits"),
        (lambda: format(Value("1/3"), ".1000000000f"), "digits"),
        (lambda: float(Value(10**6).exp().exp()), "guard_digits"),
        (lambda: xs.kinv(10**9, 10**9, 10**9, 10**9).rational(), "fraction_digits"),
        (lambda: xs.kinv(HUGE, HUGE + 1, HUGE + 10**9, HUGE).digits(90_000), "terms"),
        (lambda: float(xs.kinv(HUGE, HUGE, HUGE, HUGE, method="series")), "terms"),
        (lambda: float(xs.kinv(1, 10**9, 1, 1, method="alternating")), "terms"),
        (lambda: xs.MNB(1, xs.Beta(1, 1)).pmf(range(HUGE)), "entries"),
        (lambda: xs.MNB(1, xs.PointMass("1/3")).pmf(range(10**6)).rationals(), "fraction_digits"),
        (lambda: xs.MNB(1, xs.Moments(lambda k: Value(1) / (k + 1))).pmf(10**9), "terms"),
        (lambda: xs.WaitingTimes([1, 10**9]).mixing_moment(2 * 10**9), "terms|fraction_digits"),
        (lambda: xs.WaitingTimes([1, 10**9]).mixing_cdf("1/2", 10**9), "terms"),
    ],
)
def test_work_past_a_limit_is_refused_by_name(call, limit):
    with pytest.raises(xs.TooLarge, match=rf"limits\(({limit})="):
        call()


def test_repeated_squaring_never_builds_the_fraction():
    value = Value("3/2")
    for _ in range(60):
        value = value * value
    assert value.log().digits(10) == (Value("3/2").log() * 2**60).digits(10)


def test_limits_hold_for_one_block_in_one_thread():
    with xs.limits(digits=5):
        with pytest.raises(xs.TooLarge):
            Value(1).digits(6)
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(Value(1).digits, 6).result() == "1.00000"
    assert Value(1).digits(6) == "1.00000"


@pytest.mark.parametrize("caps", [{"speed": 1}, {"digits": 0}, {"terms": 1.5}, {"digits": 10**11}])
def test_bad_limits_are_refused(caps):
    with pytest.raises(xs.DomainError, match=next(iter(caps))), xs.limits(**caps):
        pass
