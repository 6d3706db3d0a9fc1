"""Users' text in LaTeX. It compiles under pdflatex, stays text, and looks like no other text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from sympy.printing.latex import greek_letters_set, modifier_dict

from exactstat.typesetting.glyphs import (
    ACCENTS_ABOVE,
    CYRILLIC_FONT,
    DOTLESS,
    GLYPHS,
    GREEK,
    HOOK_ABOVE,
    OTHER_MARKS,
)

_IN_BROWSER = ContextVar("in_browser", default=False)
# Two accents above a letter and one below are as many as Vietnamese or Greek has.
_MOST_MARKS = 3
_CLUSTER = re.compile(f".[\u0300-\u036f]{{0,{_MOST_MARKS}}}", re.DOTALL)
_HIDDEN_SPACE = re.compile(r"\A | \Z|(?<= ) ")
_LIGATURES = ("--", "''")
_BOX = r"{\fboxsep1pt\fbox{\tiny "
_LETTERS_A_LINE = 22
_RUNS_ON = r"\ensuremath{\hookleftarrow}"
_CYRILLIC_RUN = re.compile(rf"(?:{re.escape(CYRILLIC_FONT)}[^{{}}]*\}})+")
_WITHOUT_WIDTH = re.compile(
    rf"{re.escape(CYRILLIC_FONT[1:])}|\\fboxsep1pt|\\kern-?[.0-9]+(?:em|pt)|\\raisebox\{{[^}}]*\}}"
    r"|\\(?:ensuremath|allowbreak|fbox|tiny|mbox|[lr]lap|smash|overset)\b"
    r"|(?<!\\)\\[dcbuvrH`'^~=.\"](?=\{)"
)
_ACCENTED_NAME = re.compile(
    f"(?:[a-z]|{'|'.join(greek_letters_set)})(?:hat|bar|tilde|d?dot|vec|check|breve)",
    re.IGNORECASE,
)
_PROBABILITY = re.compile(r"(log )?P\(([A-Za-z]) ?(<=|>=|[=<>≤≥]) ?([A-Za-z]|[0-9]{1,9})\)")
_QUANTILE = re.compile(r"least ([a-z]) with (.*) ([<>]=) q")
_RELATIONS = {"<=": r"\leq", "≤": r"\leq", ">=": r"\geq", "≥": r"\geq"}


@contextmanager
def in_browser() -> Iterator[None]:
    """A notebook has fonts for every script, and none of the commands that stand in for them."""
    token = _IN_BROWSER.set(True)
    try:
        yield
    finally:
        _IN_BROWSER.reset(token)


def _glyph(character: str) -> str | None:
    if character in GLYPHS:
        return GLYPHS[character]
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    parts = unicodedata.normalize("NFKD", character)
    if kind == "<fraction>" and parts[-1].isdigit():
        return r"\ensuremath{{\tfrac{{{}}}{{{}}}}}".format(*parts.split("\N{FRACTION SLASH}"))
    # Past this block, and among the Cyrillic ones, some raised letters repeat others.
    if kind in ("<sub>", "<super>") and len(codes) == 1 and character < "\u2100":
        return rf"\text{kind[1:-1]}script{{{GLYPHS[parts]}}}" if parts in GLYPHS else None
    return None


def _marked(letter: str, marks: str) -> str | None:
    """A letter with its accents, if all of them can be set."""
    above = [mark for mark in marks if mark in ACCENTS_ABOVE or mark == HOOK_ABOVE]
    others = [mark for mark in marks if mark not in above]
    if letter not in GLYPHS or not letter.isalpha() or letter == "ı":
        return None
    if len(above) > 2 or len(others) > 1:
        return None
    latex = DOTLESS[letter] if above and letter in DOTLESS else GLYPHS[letter]
    is_plain = letter.isascii() or letter in "æÆøØ"
    for mark in [*above, *others]:
        in_text, in_mathematics = ACCENTS_ABOVE.get(mark, ("", ""))
        if in_text and is_plain:
            latex = rf"\{in_text}{{{latex}}}"
        elif in_mathematics:
            # amsmath fails on an accent within another, unless nothing stands between them.
            inner = latex.removeprefix(r"\ensuremath")
            inner = rf"{{\text{{{latex}}}}}" if inner == latex else inner
            latex = rf"\ensuremath{{\{in_mathematics}{inner}}}"
        elif mark in OTHER_MARKS:
            latex = OTHER_MARKS[mark].replace("@", latex)
        else:
            return None
        is_plain = False
    return latex


@lru_cache(maxsize=4096)
def _cluster(cluster: str) -> str:
    """A character and the accents after it. What the fonts lack is its code point, in a box."""
    if len(cluster) == 1 and (glyph := _glyph(cluster)):
        return glyph
    parts = unicodedata.normalize("NFD", cluster)
    if parts[1:] and (marked := _marked(parts[0], parts[1:])):
        return marked
    if len(cluster) > 1:
        return "".join(map(_cluster, cluster))
    return rf"{_BOX}{ord(cluster):04X}}}\allowbreak}}"


def _for_browser(cluster: str) -> str:
    if not cluster.isprintable():
        return "".join(f"⟦{ord(character):04X}⟧" for character in cluster)
    is_special = cluster[0].isascii() and cluster[0] not in '"`'
    return GLYPHS[cluster[0]] + cluster[1:] if is_special else cluster


def _pieces(text: str) -> list[str]:
    """The LaTeX for each character. A space that would not be seen is marked."""
    text, for_browser = unicodedata.normalize("NFC", text), _IN_BROWSER.get()
    pieces = []
    for match in _CLUSTER.finditer(text):
        cluster, start = match[0], match.start()
        if cluster == " " and _HIDDEN_SPACE.match(text, start):
            pieces.append("␣" if for_browser else r"\textvisiblespace{}")
        elif for_browser:
            pieces.append(_for_browser(cluster))
        else:
            pieces.append(_cluster(cluster) + r"\/" * text.startswith(_LIGATURES, start))
    return pieces


def _joined(pieces: list[str]) -> str:
    """A run of Cyrillic letters selects its font once."""
    return _CYRILLIC_RUN.sub(lambda run: run[0].replace("}" + CYRILLIC_FONT, ""), "".join(pieces))


def text_latex(text: str) -> str:
    """LaTeX that prints `text` as it is, on one line."""
    return _joined(_pieces(text))


def probability_latex(text: str, name: Callable[[str], str] = str) -> str | None:
    """The mathematics for a heading such as P(Y <= y), or None for any other text."""
    if not (match := _PROBABILITY.fullmatch(text)):
        return None
    log, variable, relation, bound = match.groups()
    bound = bound if bound.isdigit() else name(bound)
    return (
        r"\log " * bool(log) + f"P({name(variable)} {_RELATIONS.get(relation, relation)} {bound})"
    )


def caption_latex(text: str) -> str:
    """`text_latex` for a heading of the command's, with its probability as mathematics."""
    if event := probability_latex(text):
        return f"${event}$"
    if (match := _QUANTILE.fullmatch(text)) and (event := probability_latex(match[2])):
        return f"least ${match[1]}$ with ${event} {_RELATIONS[match[3]]} q$"
    return text_latex(text)


def label_lines(label: str) -> list[str]:
    """`text_latex` in short lines. A break stands for a space, unless an arrow marks it."""
    lines: list[str] = []
    line: list[str] = []
    for piece in _pieces(label):
        line.append(piece)
        if len(line) + 2 * "".join(line).count(_BOX) > _LETTERS_A_LINE:
            if " " in line:
                end = len(line) - 1 - line[::-1].index(" ")
                lines.append(_joined(line[:end]))
                line = line[end + 1 :]
            else:
                lines.append(_joined(line[:-1]) + ("↩" if _IN_BROWSER.get() else _RUNS_ON))
                line = line[-1:]
    return [*lines, _joined(line)]


def inked(latex: str) -> str:
    """`latex` less the commands from this module that take no room, to estimate its width."""
    return re.sub(r"(?:\\char[0-9]+|\w)\\/", "w", _WITHOUT_WIDTH.sub("", latex))


def spelt_name(name: str) -> str:
    """A symbol's name for SymPy's printer, with α as alpha, or "" if that would misread it.

    SymPy takes the end of a word for a font or an accent, and so would print `labs` as |l|.
    """
    for word in re.findall(r"[^\W_]*[^\W\d_]", name):
        has_ending = word.lower()[1:].endswith(tuple(modifier_dict))
        is_primed = word == name and re.fullmatch("[A-Za-z]prime", word)
        if has_ending and not is_primed and not _ACCENTED_NAME.fullmatch(word):
            return ""
    return re.sub(r"[^\W\d_]+", lambda word: GREEK.get(word[0], word[0]), name)
