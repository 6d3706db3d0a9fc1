"""Oh's formulas for K⁻¹, coded term by term. A name is the target, "@" and a formula."""

import mpmath

from benchmarks import oh
from benchmarks.audit.serving import serve

FUNCTIONS = {
    f"kinv@{function.__name__}": function
    for function in (oh.sum_in_floats, oh.sum_in_mpmath, oh.series_in_floats, oh.series_in_mpmath)
}

if __name__ == "__main__":
    serve(f"with mpmath {mpmath.__version__}", FUNCTIONS)
