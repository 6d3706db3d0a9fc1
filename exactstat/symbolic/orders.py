"""The integral over an order, as a SymPy function. Pickles of expressions name this module."""

from exactstat.symbolic.functions import Recorded


class OrderIntegral(Recorded):
    """OrderIntegral(g, α_1, β_1, …, α_g, β_g, i, j, k, l, …), with indices from 1 to g.

    It is the integral of Π u^(α-1) (1-u)^(β-1) over u_i <= u_j, u_k <= u_l, … in the unit cube.
    At numbers, `doit` gives the fraction where there is one, and `evalf` proven digits.
    """
