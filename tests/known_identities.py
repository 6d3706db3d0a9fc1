"""Classical identities, as (left, right, where). The tests and the benchmark share them."""
# ruff: noqa: E501

OH = "(-1)^(b-i)*binomial(b,i)/(a+b-i+1)*gamma(a+b+c-i+2)*gamma(d+1)/gamma(a+b+c+d-i+3)"
# fmt: off
IDENTITIES = {
    "binomial": ("Sum(binomial(n,k)*x^k*y^(n-k), (k,0,n))", "(x+y)^n", None),
    "squares": ("Sum(binomial(n,k)^2, (k,0,n))", "binomial(2*n,n)", None),
    "cubes": ("Sum(k^3, (k,1,n))", "(n*(n+1)/2)^2", None),
    "alternating": ("Sum((-1)^k*binomial(n,k), (k,0,n))", "0", "n >= 1"),
    "reciprocals": ("Sum(1/(k*(k+1)), (k,1,n))", "n/(n+1)", None),
    "Vandermonde": ("Sum(binomial(a,k)*binomial(b,n-k), (k,0,n))", "binomial(a+b,n)", None),
    "Chu-Vandermonde": ("Sum(rf(-n,k)*rf(b,k)/(rf(c,k)*factorial(k)), (k,0,n))", "rf(c-b,n)/rf(c,n)", None),
    "Dixon": ("Sum((-1)^k*binomial(n+b,n+k)*binomial(b+c,b+k)*binomial(c+n,c+k), (k,-n,n))", "factorial(n+b+c)/(factorial(n)*factorial(b)*factorial(c))", "b >= 0 and c >= 0"),
    "Pfaff-Saalschutz": ("Sum(rf(a,k)*rf(b,k)*rf(-n,k)/(factorial(k)*rf(c,k)*rf(1+a+b-c-n,k)), (k,0,n))", "rf(c-a,n)*rf(c-b,n)/(rf(c,n)*rf(c-a-b,n))", None),
    "Strehl": ("Sum(binomial(n,k)^3, (k,0,n))", "Sum(binomial(n,k)^2*binomial(2*k,n), (k,0,n))", None),
    "boundary": ("Sum(binomial(n+k,k)/2^k, (k,0,n))", "2^n", None),
    "Pascal": ("binomial(x,n) + binomial(x,n+1)", "binomial(x+1,n+1)", "integer(n) and n >= -3"),
    "mirror": ("Kinv(a,b,c,d)", "Kinv(d,c,b,a)", None),
    "complement": ("Kinv(a,b,c,d) + Kinv(c,d,a,b)", "beta(a+1,b+1)*beta(c+1,d+1)", None),
    "recurrence": ("(a+1)*Kinv(a,b,c,d)", "beta(a+c+2,b+d+2) + (a+b+2)*Kinv(a+1,b,c,d)", None),
    "shifts": ("Kinv(a,b,c,d)", "Kinv(a+1,b,c+1,d) + Kinv(a,b+1,c+1,d) + Kinv(d+1,c,b,a)", None),
    "equal laws": ("Kinv(a,b,a,b)", "beta(a+1,b+1)^2/2", None),
    "Oh": (f"Sum({OH}, (i,0,b))", "Kinv(a,b,c,d)", None),
    "Beta mixture": ("binomial(y-1,r-1)*Sum((-1)^j*binomial(y-r,j)*beta(a+r+j,b)/beta(a,b), (j,0,y-r))", "binomial(y-1,r-1)*beta(a+r,b+y-r)/beta(a,b)", "y >= r >= 1 and a > 0 and b > 0"),
}
# fmt: on
