"""Any label compiles under pdflatex, reads as itself, and looks like no other."""

import csv
import random
import shutil
import subprocess
import unicodedata

import pytest
import sympy

import exactstat as xs
from exactstat.typesetting.cells import label_latex
from exactstat.typesetting.glyphs import GLYPHS
from exactstat.typesetting.text import text_latex
from tests.tex import compiled, looks, needs_tex

needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="poppler is not installed")

LABELS = [
    *[
        "CO₂",
        "Hà Nội",
        "«a»",
        "Đà Nẵng Hải Dương",
        "Łódź Dąbrowa Știință",
        "Ομάδα Α",
        "x̄ ≥ 5 µg/m³",
    ],
    *[
        "Контрольная группа детства",
        "Київ",
        "対照群の患者さんたち全員です",
        "😀👍🏽",
        "½ ± 3 °C → €",
    ],
    *["a\x00b\x1b\u202e", r"\input{x}$%^^5c", "[1]*", '„so“ it’s "q" `--\'', "e" + "\u0301" * 12],
]


def fit_with(labels):
    groups = [label for label in labels for _ in range(2)]
    return xs.ordered_survival([1, 3] * len(labels), groups, [tuple(labels)], cuts=[2], prior=1)


@needs_tex
def test_labels_and_names_compile_and_fit_the_page(tmp_path):
    parts = []
    for label in LABELS:
        fit, x = fit_with([label, "b"]), sympy.Symbol(label)
        parts += [xs.latex(y, env=e) for y in (fit, fit.posterior) for e in ("tabular", "align*")]
        parts += [xs.latex(y, env="equation") for y in (2**x, sympy.IndexedBase(x)[1])]
    body = "\n\n".join(parts)
    log = compiled(tmp_path, r"\tracinglostchars=2 " + body)
    assert body.isascii() and "Missing character" not in log and "Overfull" not in log


@needs_tex
def test_the_command_sets_labels_and_headings(run, tmp_path):
    path, labels = tmp_path / "waits.csv", [x for x in LABELS if "\0" not in x]
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[label, y] for label in labels for y in (1, 2, 5)]
        csv.writer(file).writerows([["g", "y", *labels], *rows])
    result = run("waiting", path, "--value", "y", "--group", "g", "--latex")
    assert result.exit_code == 0 and r"\subsection*{CO\textsubscript{2}}" in result.output
    assert "Missing character" not in compiled(tmp_path, r"\tracinglostchars=2 " + result.output)


@needs_tex
def test_every_character_compiles_and_has_its_own_latex(tmp_path):
    codes = [*range(0x3100), 0xD800, 0xFB01, 0xFEFF, 0x1D53C, 0x10FFFF]
    texts = {unicodedata.normalize("NFC", f"({chr(code)})") for code in codes}
    rng, marks = random.Random(1), list(map(chr, range(0x300, 0x333)))
    for letter in rng.choices("aiOøđαΑжі1 \\", k=1000):
        texts.add(unicodedata.normalize("NFC", letter + "".join(rng.choices(marks, k=2))))
    written = sorted(map(text_latex, texts))
    assert len(set(written)) == len(texts)
    log = compiled(tmp_path, r"\tracinglostchars=2 " + "\n\n".join(written))
    assert "Missing character" not in log


@needs_tex
@needs_poppler
def test_different_labels_look_different(tmp_path):
    labels = {*GLYPHS, *"éèếệẹảąơờỏôȯ²₂½中文ﬁ\t\n\0\u200b\xa0", "", "fi", "1/2", "4E2D", "тс"}
    labels |= {
        "--",
        "---",
        "''",
        "``",
        "!`",
        "?`",
        "...",
        "<<",
        "o'",
        "a b",
        "a  b",
        "ab",
        " a",
        "a ",
    }
    seen = {}
    for label, look in zip(labels, looks(tmp_path, map(text_latex, labels)), strict=True):
        assert seen.setdefault(look, label) == label


def test_wrapping_keeps_long_labels_apart():
    labels = ["a" * 22 + gap + "b" for gap in ("", " ", "  ", "\t", "\n", "-", "- ")]
    assert len(set(map(label_latex, labels))) == len(labels)


@needs_tex
@needs_poppler
def test_the_pdf_reads_back(tmp_path):
    text = "Zoé Müller ß a--b 5% & {x} α ≤ β"
    compiled(tmp_path, r"\pagestyle{empty}" + text_latex(text))
    read = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert unicodedata.normalize("NFC", read).split() == text.split()


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("θ_1", r"\theta_{1}"),
        ("xbar", r"\bar{x}"),
        ("labs", "labs"),
        ("descr", "descr"),
        ("Δx", r"\text{\ensuremath{\Delta}x}"),
        ("CO₂", r"\text{CO\textsubscript{2}}"),
        (r"\hat{p}_y", r"\hat{p}_y"),
    ],
)
def test_a_name_loses_no_letter(name, latex):
    assert xs.latex(sympy.Symbol(name)) == latex


@needs_tex
def test_names_that_resemble_latex_compile(tmp_path):
    parts = ["x", "1", "_", "^", "'", "{a}", " ", "α", "scr", "hat", "prime", "Alpha", "lamda"]
    parts += [r"\hat", r"\mathbb", r"\lamda", r"\beta", r"\prime"]
    rng = random.Random(2)
    names = {"".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(1500)}
    names |= {"x'_a", "x'_a^b", r"x_\hat{p}", r"\hatx", "xprime_a", "xprime^a", "x_a^b"}
    formulas = [x**2 for n in sorted(names) for x in (sympy.Symbol(n), sympy.IndexedBase(n)[1])]
    compiled(tmp_path, "\n\n".join(xs.latex(x, env="inline") for x in formulas))


def test_a_notebook_keeps_every_script():
    fit = fit_with(["対照 Hà Nội", "Київ"])
    assert r"\text{対照 Hà Nội}" in fit._repr_latex_() and xs.latex(fit).isascii()
