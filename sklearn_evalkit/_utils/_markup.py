"""Users' text, kept as text in LaTeX and Markdown."""

import re
import unicodedata

_LATEX_SIGNS = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # Bare, these two would be read as options of the row break before them.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "ο": "o",
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$"
        for letter in "αβγδεζηθικμνξπρστυφχψω"
    },
    "λ": r"$\lambda$",
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].title()}$"
        for letter in "ΓΔΘΞΠΣΦΨΩ"
    },
    "Λ": r"$\Lambda$",
}


def clean(text: str) -> str:
    """Drop what cannot be seen: stray spaces, line breaks and zero-width marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", re.sub("[\ufeff\u200b\u200e]", "", text))
    return " ".join(text.split())


def escape_latex(text: str) -> str:
    """Text that LaTeX prints as it is."""
    escaped = clean(text).translate(str.maketrans(_LATEX_SIGNS))
    return re.sub("-(?=-)", "-{}", escaped)


def escape_markdown(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", clean(text))
