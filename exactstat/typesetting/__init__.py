"""LaTeX for values, formulas, laws and fits."""

from exactstat.typesetting import families, notation, survival_notation
from exactstat.typesetting.entry import latex

# Here, so that the entry itself, which every Value reaches, knows no law and no fit.
for _described in notation.KINDS + families.KINDS + survival_notation.KINDS:
    latex.register(_described, notation.object_latex)
