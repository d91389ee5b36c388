"""Users' names in each notation, where they must stay apart and stay text."""

import re
import unicodedata

_INDICATOR = re.compile(r"\[([^\[\]]+) = ([^\[\]]+)\]")
_GREEK = dict(
    zip(
        "αβγδεζηθικλμµνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu mu nu xi pi rho sigma tau upsilon phi "
            "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)
# Only what LaTeX, MathJax and matplotlib all typeset.
_LATEX = {
    **{character: f"\\{character}" for character in " _%${}#"},
    **{character: f"{{\\{name}}}" for character, name in _GREEK.items()},
    **{character: f"{{{character}}}" for character in "+=<>*/,.:;!"},
    "\\": r"{\backslash}",
    "&": r"\text{\&}",
    "-": r"\text{-}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "≥": r"{\geq}",
    "≤": r"{\leq}",
    "°": r"{}^{\circ}",
}


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal acts on."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def text_name(name: str) -> str:
    """A word or an indicator as it is, and any other name in backticks."""
    bare = name.isidentifier() or _INDICATOR.fullmatch(name)
    return printable(name if bare else "`" + name.replace("`", "``") + "`")


def _upright(text: str) -> str:
    characters = printable(unicodedata.normalize("NFC", text))
    return (
        r"\mathrm{" + "".join(_LATEX.get(c, c if c.isalnum() and c.isascii() else _other(c)) for c in characters) + "}"
    )


def _other(character: str) -> str:
    return character if character in "()[]|" else rf"\text{{{character}}}"


def latex_name(name: str) -> str:
    """A letter in italics, with any digits below it; other names upright, and in angle brackets if they hold signs."""
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{letter[1]}_{{{letter[2]}}}" if letter[2] else name
    if indicator := _INDICATOR.fullmatch(name):
        return rf"\left[{_upright(indicator[1])} = {_upright(indicator[2])}\right]"
    if name[:1].isalpha() and not re.search(r"[-+*/=^]|[²³]$", name):
        return _upright(name)
    return rf"\langle {_upright(name)} \rangle"
