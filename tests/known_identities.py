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
BINOMIAL, BETA_BINOMIAL = "binomial(n,k)*p^k*(1-p)^(n-k)", "binomial(n,k)*beta(a+k,b+n-k)/beta(a,b)"
# What an author in statistics brings.
STATISTICAL = {
    "binomial kurtosis": (f"Sum((k-n*p)^4*{BINOMIAL}, (k,0,n))", "n*p*(1-p)*(1+3*(n-2)*p*(1-p))", None),
    "binomial mgf": (f"Sum({BINOMIAL}*exp(t*k), (k,0,n))", "(1-p+p*exp(t))^n", None),
    "binomial tail": (f"Sum({BINOMIAL}, (k,r,n))", "Sum(binomial(k-1,r-1)*p^r*(1-p)^(k-r), (k,r,n))", "n >= r >= 1"),
    "De Moivre": (f"Sum((k-n*p)*{BINOMIAL}, (k,m,n))", "m*binomial(n,m)*p^m*(1-p)^(n-m+1)", "n >= m"),
    "hypergeometric mean": ("Sum(k*binomial(K,k)*binomial(N-K,n-k)/binomial(N,n), (k,0,n))", "n*K/N", "N >= n >= 1"),
    "beta-binomial": (f"Sum(k^2*{BETA_BINOMIAL}, (k,0,n))", "n*a*(n*(1+a)+b)/((a+b)*(a+b+1))", "a > 0 and b > 0"),
    "Poisson convolution": ("Sum(exp(-a)*a^k/factorial(k)*exp(-b)*b^(n-k)/factorial(n-k), (k,0,n))", "exp(-a-b)*(a+b)^n/factorial(n)", None),
    "arcsine": ("Sum(binomial(2*k,k)*binomial(2*n-2*k,n-k), (k,0,n))", "4^n", None),
    "Banach": ("Sum(k*binomial(2*n-k,n)/2^(2*n-k), (k,0,n))", "(2*n+1)*binomial(2*n,n)/4^n - 1", None),
    "largest exponential": ("Sum((-1)^(k+1)*binomial(n,k)/k, (k,1,n))", "harmonic(n)", None),
    "weighted squares": ("Sum(k*binomial(n,k)^2, (k,0,n))", "n*binomial(2*n-1,n-1)", None),
    "negative binomial": ("binomial(-r,n)", "(-1)^n*binomial(r+n-1,n)", "integer(n) and n >= 0"),
    "central": ("binomial(2*n,n)", "(-4)^n*binomial(-1/2,n)", "integer(n) and n >= 0"),
    "normal moments": ("2^n*gamma(n+1/2)/sqrt(pi)", "factorial(2*n)/(2^n*factorial(n))", "integer(n) and n >= 0"),
    "restricted mean": ("Kinv(a+1,b,c,d)/Kinv(a,b,c,d)", "(a+1 - beta(a+c+2,b+d+2)/Kinv(a,b,c,d))/(a+b+2)", None),
}
# fmt: on
