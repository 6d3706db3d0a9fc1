"""The characters that pdflatex can set with amsmath and amssymb alone, and the LaTeX for each.

No two have the same look. Where alphabets share a shape, as with A, the Greek letter is italic and
the Cyrillic one has no serifs.
"""

from __future__ import annotations


def _pairs(table: str) -> dict[str, str]:
    """In each word of the table, a character comes before its LaTeX."""
    return {word[0]: word[1:] for word in table.split()}


GREEK = _pairs(
    "αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma "
    "ΦPhi ΨPsi ΩOmega"
)
_MATHEMATICS = {letter: "\\" + name for letter, name in GREEK.items()} | _pairs(
    r"""
    ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX οo Υ\Upsilon ς\varsigma ϑ\vartheta ϖ\varpi ϱ\varrho
    ϰ\varkappa ∆\varDelta ð\eth ℓ\ell ℏ\hbar ℵ\aleph ℕ\mathbb{N} ℤ\mathbb{Z} ℚ\mathbb{Q}
    ℝ\mathbb{R} ℂ\mathbb{C} ℙ\mathbb{P} 𝔼\mathbb{E} −- ±\pm ∓\mp ×\times ÷\div ·\cdot ∗\ast ∘\circ
    •\bullet ≤\leq ≥\geq ⩽\leqslant ⩾\geqslant ≦\leqq ≧\geqq ≠\neq ≈\approx ∼\sim ≃\simeq ≅\cong
    ≡\equiv ≪\ll ≫\gg ≲\lesssim ≳\gtrsim ≮\nless ≯\ngtr ≰\nleq ≱\ngeq ≺\prec ≻\succ ∝\propto
    ∞\infty ∂\partial ∇\nabla √\surd ∑\sum ∏\prod ∫\int ∈\in ∉\notin ∋\ni ⊂\subset ⊃\supset
    ⊆\subseteq ⊇\supseteq ∪\cup ∩\cap ∅\varnothing ∀\forall ∃\exists ¬\neg ∧\wedge ∨\vee ⊕\oplus
    ⊖\ominus ⊗\otimes ⊥\perp ∥\parallel ∠\angle ∴\therefore ⟨\langle ⟩\rangle ⌊\lfloor ⌋\rfloor
    ⌈\lceil ⌉\rceil ←\leftarrow →\rightarrow ↑\uparrow ↓\downarrow ↔\leftrightarrow ↗\nearrow
    ↘\searrow ⇐\Leftarrow ⇒\Rightarrow ⇔\Leftrightarrow ↦\mapsto ⇌\rightleftharpoons ′{}^\prime
    °{}^\circ †\dagger ‡\ddagger ★\bigstar □\square ■\blacksquare △\triangle ▲\blacktriangle
    ▼\blacktriangledown ◊\lozenge ✓\checkmark ♠\spadesuit ♣\clubsuit ♡\heartsuit ♭\flat ♯\sharp
    """
)
_TEXT = _pairs(
    r"""
    #\# $\$ %\% &\& _\_ {\{ }\} \\textbackslash{} ~\textasciitilde{} ^\textasciicircum{}
    <\textless{} >\textgreater{} |\textbar{} "\texttt{\char34} `\`{}
    ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{} ¡\textexclamdown{}
    đ\mbox{\rlap{\kern.2em\raisebox{.8ex}{-}}d} Đ\mbox{\rlap{\raisebox{.3ex}{-}}D}
    ħ\mbox{\rlap{\raisebox{.8ex}{-}}h} ¿\textquestiondown{} –\textendash{} —\textemdash{} …\dots{}
    “\textquotedblleft{} ”\textquotedblright{} ‘\textsf{\textquoteleft} ’\textsf{\textquoteright}
    „\raisebox{-1.3ex}{\textquotedblright} §\S{} ¶\P{} £\pounds{} €\texteuro{} ¥\textyen{}
    ¢\textcent{} ©\copyright{} ®\textregistered{} ™\texttrademark{} µ\textmu{} ‰\textperthousand{}
    ℃\textcelsius{} ª\textsuperscript{\b{a}} º\textsuperscript{\b{o}}
    """
)

# The AMS fonts have Cyrillic letters and guillemets, but no package that we ask for selects them.
CYRILLIC_FONT = r"{\font\cyr=wncyss10 at2.3ex\cyr "
_CYRILLIC_SLOTS = {
    0: "ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁѴѲЅЯюжйёѵѳѕя",
    60: "«",
    62: "»",
    65: "АБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ",
    94: "ЬЪ",
    97: "абцдефгхијклмнопчрстувщшыз",
    125: "№ьъ",
}


def _cyrillic(slot: int) -> str:
    # The kern of \/ stops the font's ligatures, which would turn тс into ц.
    return CYRILLIC_FONT + (chr(slot) if chr(slot).isalpha() else rf"\char{slot}") + r"\/}"


GLYPHS = {
    **{chr(code): chr(code) for code in range(32, 127)},
    # After the \\ of a row, a bare [ or * would be read as its option.
    **{special: "{" + special + "}" for special in "[]*"},
    **_TEXT,
    **{sign: rf"\ensuremath{{{latex}}}" for sign, latex in _MATHEMATICS.items()},
    **{
        letter: _cyrillic(slot)
        for first, letters in _CYRILLIC_SLOTS.items()
        for slot, letter in enumerate(letters, first)
    },
}
DOTLESS = {"i": r"\i", "j": r"\j", "і": _cyrillic(61)}

# An accent's command in text, which takes one plain letter, and in mathematics, which takes any.
ACCENTS_ABOVE = {
    "\N{COMBINING GRAVE ACCENT}": ("`", "grave"),
    "\N{COMBINING ACUTE ACCENT}": ("'", "acute"),
    "\N{COMBINING CIRCUMFLEX ACCENT}": ("^", "hat"),
    "\N{COMBINING TILDE}": ("~", "tilde"),
    "\N{COMBINING MACRON}": ("=", "bar"),
    "\N{COMBINING BREVE}": ("u", "breve"),
    "\N{COMBINING DOT ABOVE}": (".", "dot"),
    "\N{COMBINING DIAERESIS}": ('"', "ddot"),
    "\N{COMBINING RING ABOVE}": ("r", "mathring"),
    "\N{COMBINING DOUBLE ACUTE ACCENT}": ("H", ""),
    "\N{COMBINING CARON}": ("v", "check"),
}
HOOK_ABOVE = "\N{COMBINING HOOK ABOVE}"
# The other marks, with @ for the letter. The fonts lack the last three, which are made of hooks.
OTHER_MARKS = {
    "\N{COMBINING DOT BELOW}": r"\d{@}",
    "\N{COMBINING CEDILLA}": r"\c{@}",
    "\N{COMBINING MACRON BELOW}": r"\b{@}",
    "\N{COMBINING COMMA BELOW}": r"\textcommabelow{@}",
    "\N{COMBINING OGONEK}": r"@\llap{\raisebox{-1ex}{\ensuremath{\lhook}}}",
    "\N{COMBINING HORN}": r"@\kern-.15em\raisebox{.3ex}{\ensuremath{\rhook}}\kern-.05em{}",
    HOOK_ABOVE: r"\ensuremath{\overset{\smash{\raisebox{-.7ex}{\ensuremath{\rhook}}}}{\text{@}}}",
}
