"""Any text as ASCII that pdflatex sets with its default fonts, and that never acts as a command."""

from __future__ import annotations

import re
import unicodedata
from string import ascii_uppercase

_GREEK = (
    "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ϑ vartheta ι iota κ kappa "
    "λ lambda μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi "
    "ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega"
)
_SIGNS = (
    "≤ le ≥ ge ≠ ne · cdot ⋅ cdot × times ÷ div ± pm ∃ exists ∀ forall ∧ wedge ∨ vee ¬ neg → to ← gets "
    "↔ leftrightarrow ⇒ Rightarrow ⇔ Leftrightarrow ↦ mapsto ∈ in ∉ notin ∪ cup ∩ cap ⊆ subseteq ⊂ subset "
    "∖ setminus ⋯ cdots ∅ emptyset ∞ infty ℓ ell √ surd ‖ Vert "
    "⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil ⟨ langle ⟩ rangle ∑ Sigma "
    "∏ Pi ∂ partial ∇ nabla ≈ approx ≡ equiv ∘ circ ⋆ star ∗ ast † dagger … ldots \\ backslash ~ sim"
)
_WORDS = f"{_GREEK} {_SIGNS}".split()
MATH = {sign: f"\\{name} " for sign, name in zip(_WORDS[::2], _WORDS[1::2])}
MATH |= {"−": "-", "′": "{}'", "ℝ": r"\mathbb{R}", "<": "<", ">": ">", "|": "|", "{": r"\{", "}": r"\}"}
MATH |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", (rf"\mathsf{{{letter}}}" for letter in "ABEZHIKMNOPTXo")))

_TEXT = {sign: f"\\{sign}" for sign in "#%&_"}
_TEXT |= {sign: rf"\texttt{{\symbol{{{ord(sign)}}}}}" for sign in '$^"`'}
_TEXT |= {"[": "{[}", "]": "{]}", "*": "{*}", "-": "-{}", "–": "--{}", "—": "---{}", "’": "'", "‘": "{`}"}
_TEXT |= {"“": "{``}", "”": "''", "ß": r"\ss{}", "ø": r"\o{}", "æ": r"\ae{}", "ł": r"\l{}"}
_TEXT["\u0302"] = r"\llap{\^{}}"  # on a letter that Unicode has no form with a hat for
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc"))
_LONG_WORD = re.compile(r"\S{24}(?=\S)")
_MISSING = re.compile(r"(?:\\missing\{[0-9A-F]+\}){1,24}")
_WRAP = "\u200b"


def escaped(text: str) -> str:
    """For text mode. A character that the fonts lack is left for `with_stand_ins`."""
    return "".join(map(_character, _LONG_WORD.sub(rf"\g<0>{_WRAP}", unicodedata.normalize("NFC", text))))


def _character(character: str) -> str:
    if character in MATH:
        return rf"\ensuremath{{{{{MATH[character].strip()}}}}}"
    if character in _TEXT or " " <= character <= "~":
        return _TEXT.get(character, character)
    if character.isspace() or character == _WRAP:
        return " " if character.isspace() else r"\allowbreak{}"
    letter, *marks = list(unicodedata.normalize("NFKD", character))
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind in ("<sub>", "<super>") and not marks:
        return rf"\text{kind[1:-1]}script{{{_character(letter)}}}"
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return rf"\missing{{{ord(character):04X}}}"


def with_stand_ins(latex: str) -> str:
    """Each word that the fonts lack becomes a boxed letter, and a last paragraph gives its code points."""
    names: dict[str, str] = {}

    def stand_in(word: re.Match[str]) -> str:
        turn, letter = divmod(len(names), len(ascii_uppercase))
        name = names.setdefault(word[0], f"{ascii_uppercase[letter]}{turn or ''}")
        return rf"\standin{{{name}}}"

    text = _MISSING.sub(stand_in, latex)
    legend = (
        rf"\standin{{{name}}}~is {' '.join(f'U+{code}' for code in re.findall('[0-9A-F]+', word))}."
        for word, name in names.items()
    )
    note = "\n".join([r"\footnotesize Boxed letters stand for words that these fonts lack.", *legend])
    return f"{text}\n\n{{{note}\\par}}" if names else text
