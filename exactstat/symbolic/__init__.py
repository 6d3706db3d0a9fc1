"""All of SymPy: closed forms and LaTeX. It is imported only when a formula is asked for."""

from exactstat.symbolic import orders as orders  # it registers its closed forms
