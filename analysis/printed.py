"""From what is printed in a block to its gain: `K/(s(s+2))` is `K/(s*(s+2))`, and `Loop filter` is none."""

import re
import unicodedata
from contextlib import suppress

from .arithmetic import (
    FUNCTIONS,
    GREEK,
    NUMBER,
    Expression,
    NotArithmetic,
    Token,
    normalized,
    parse_expression,
    parse_tokens,
    spelt_out,
    written,
)

_LETTER = r"[^\W\d_]"
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0303": "tilde", "'": "prime"}
_ACCENT = "[" + "".join(_ACCENTS) + "]"
_ARGUMENT = r" ?\((?:[sSzZpftnk]|j?[ωΩw]|jf|e\^\(?j[ωΩw]\)?|z\^-1)\)"
_SPELT = "|".join(sorted(["exp", "sqrt", *GREEK.values()], key=len, reverse=True))
_INDEX = r"_(?:\([\w,+ ]+\)|[^\W_]+(?:,[^\W_]+)?)"
# Letters, digits and indices with no operator between them: one symbol, or a product such as `K_1T_ms`.
_RUN = rf"{_LETTER}(?:[^\W_]|{_ACCENT}|{_INDEX})*"
_TOKEN = re.compile(rf"(\s*)(?:({NUMBER})|({_RUN})({_ARGUMENT})?|(\*\*|\S))")
_HEAD = re.compile(rf"(?:(?:{_SPELT})(?![a-rt-y])|Δ[^\W\d_sz]|[jsz]|[A-Za-z][a-ik-rt-y]*|{_LETTER})[0-9]*")
_DOTTED_PRODUCT = re.compile(r"(?<=[^\W_])\.(?=[sz]\b)")
# Indices that end in `s` without being a product with it.
_WORD_INDEX = re.compile(r"sys|res|rms|pos|bus|abs|[a-z]{3,}s")

_SIGNAL = r"(?:[euxyεθv](?:_\w+)?(?:\([tτ]\))?|f\(t\)|\(\*\))"
_REWRITES = [
    (r"^[PID] (?=[Kk])", ""),  # the three branches of a PID controller
    (rf"\*? ?∫(?:_0)?(?:\^t)? ?{_SIGNAL}? ?(?:d[tτ])?(?=$|[-+])", " (1/s)"),
    (rf"(?:[dΔ]{_SIGNAL}?/\(?[dΔ][tτ]\)?)(?: ?{_SIGNAL})?$", "s"),
    (r"d\^2/\(?dt\^2\)?$", "s^2"),
    (r"(?<=\w)(?: ?e\(t\)| ε)(?=$|\+)", ""),
    (r"^(?:\*|x(?= ?[0-9]))", ""),
    (r"^[÷/:] ?(?=[\w']+$|\(.*\)$)", "1/"),
    (r"(?<![\w^.])[0-9]+/[0-9]+(?=[(z])", r"(\g<0>)"),  # `1/7(s+1)` is a seventh of the rest
    (r"(?<=\w)e\^(?=\(?[-js])", " e^"),
    (r"(?<=[0-9]) ?x ?(?=[0-9])", "*"),
    (r"(?<![\w,.])([0-9]+),(?!000)([0-9]+)(?![0-9,])", r"\1.\2"),  # a decimal comma
    (r"(?<!\w)s(?=\([sz]\))", "S"),  # in `S(z)`, only its size tells the letter's case
    (r"√", " sqrt "),
    (r"ε\^(?=\(?-)", "e^"),
    (r"Z(?=\^|[-+][0-9])|(?<=/)Z$", "z"),
]
# Quantisers, converters, switches and functions of a signal, which are spelt like formulas.
_NOT_A_GAIN = re.compile(
    r"^(?:Q(?:_?[0-9])?|Q-.*|Δ|Re|Im|Ts|[PS]/[PS]|I/[OQ]|\+[0-9]+|0|0/90|90/0|[uxyX](?:[-+^*/_].*)?)$"
    r"|Σ|(?<!_)(?:A/D|D/A|[ST]/H)(?![a-z])|[A-Z]2[A-Z]$|=.*=|\u0307|(?<![\w∫])[uxyrXY](?:_\w+)?\([tnk]\)$"
    r"|\b(?:sinc?|cos|tanh?|log|ln|abs|sat|sgn|sign|min|max|to|of)\b"
    r"|[0-9] ?(?:dB|[kMG]? ?Hz|[mk]?V|[mnμup]s|[kMG]?b|st|nd)\b"
)
_WORD = re.compile(r"[A-Za-z]{3,}|[A-Z]{2}|[^\W\dA-Za-zΑ-ω_]")
_SHORT_NAME = re.compile(r"[Kk][a-z]{1,3}|[CGHLRV][b-df-hj-np-tv-xz]{2}|K[A-Z]")


def printed_gain(text: str) -> str:
    """The `gain` for a block's text or a triangle's caption, or "" if that is no transfer function.

    A title before or after the formula is passed over: `Loop filter F(s)` is `F`.
    """
    with suppress(NotArithmetic):
        return written(_formula_in(text))
    return ""


def parse_printed(text: str) -> Expression:
    """A formula as people write it: `RCs` is `R*C*s`, and a named function drops its argument."""
    text = unicodedata.normalize("NFD", normalized(text))
    if _DOTTED_PRODUCT.search(text):  # Simulink prints its variables whole: `Rs/Ls.s`
        return parse_expression(_DOTTED_PRODUCT.sub("*", text))
    tokens = []
    for space, number, run, argument, mark in _TOKEN.findall(text):
        if run:
            first, *others = _function_names(run) if argument else _symbols(run)
            tokens += [Token("name", first, bool(space)), *(Token("name", name) for name in others)]
            if argument and tokens[-1].text in (*FUNCTIONS, "s", "z"):
                raise NotArithmetic(f"{run}{argument} is no named function")
        else:
            tokens.append(Token("number" if number else "mark", number or mark, bool(space)))
    _refuse_calls(tokens)
    return parse_tokens(tokens)


def _formula_in(text: str) -> Expression:
    text = unicodedata.normalize("NFD", normalized(text))
    if _NOT_A_GAIN.search(text):
        raise NotArithmetic("it names a part or a signal")
    chunks = text.rpartition("=")[2].split()
    titles = []
    for end in (0, -1):
        while len(chunks) > 1 and _is_title(chunks[end]):
            titles.append(chunks.pop(end).lower())
    formula = _rewritten(" ".join(chunks))
    tree = parse_printed(formula)
    is_dynamic = bool(tree.names & {"s", "z"} and re.search(r"[+/^*(]|-[0-9sz]|\b[sz]\b", formula))
    is_function = bool(re.search(_ARGUMENT, formula))
    is_coefficient = bool({"gain", "matrix"} & set(titles) or re.match(r"1/|[KkGHAαβ]_", formula))
    if titles and not (is_dynamic or is_function or is_coefficient):
        raise NotArithmetic("it is a name with a number or a letter")
    runs = [run for _, _, run, argument, _ in _TOKEN.findall(formula) if run and not argument]
    if any(_is_word(run, is_dynamic, formula) for run in runs):
        raise NotArithmetic("it holds a word")
    return tree


def _rewritten(formula: str) -> str:
    """Integrals, derivatives, dividers and a capital `S` or `Z`, as arithmetic in `s` and `z`."""
    for pattern, replacement in _REWRITES:
        formula = re.sub(pattern, replacement, formula)
    if not re.search(r"(?<!_)s", formula) and re.search(r"[/^].*S|S.*[+^]", formula):
        formula = re.sub(r"(?<!_)(?<![A-Z]{2})S(?![\w(]*_|[A-Z]{2}|\([sz]\))", "s", formula)
    return formula


def _is_title(chunk: str) -> bool:
    letters = re.fullmatch(rf"\(?({_LETTER}+(?:[-/]{_LETTER}{{2,}})*)\)?[:.,]?", chunk)
    if not letters or (chunk.startswith("s") and chunk[1:2].isupper()):
        return False
    stem = letters[1].removesuffix("s") if len(letters[1]) <= 3 else letters[1]
    return bool(_WORD.search(stem) and not _SHORT_NAME.fullmatch(stem) and not re.search("[Α-ω]", stem))


def _is_word(run: str, is_dynamic: bool, formula: str) -> bool:
    """`RC` is a product in `1/(RCs+1)`, and `PD` alone is a phase detector."""
    stem = re.split(r"[_0-9]", re.sub(_SPELT, "α", run) if run[0].islower() else run)[0]
    if not _WORD.search(stem) or _SHORT_NAME.fullmatch(stem) or re.match("PID?_", run):
        return False
    if re.search(r"[A-Za-z][a-z]{2}(?<!^[A-Z].s)|[A-Z]{4}|[^A-Za-zΑ-ω\u0300-\u036f']", stem):
        return True
    is_in_fraction = bool(re.search(r"^[-0-9.]+/|[/(].*_|_.*[/(]|^[0-9.]+[-+][A-Z]+_", formula))
    return not (is_dynamic or is_in_fraction)


def _function_names(run: str) -> list[str]:
    """The factors of `KG_1` in `KG_1(s)`. A name of three letters or more, such as `NTF`, is one."""
    is_one_name = re.fullmatch(
        r"(?:[A-Za-z]{3,}|LF)[0-9]*(?:_\w+)?|[A-Za-z][a-z]?(?:_[A-Z]+_[0-9]|_[a-z]+)?", run
    )
    return [spelt_out(run)] if is_one_name else _symbols(run)


def _symbols(run: str) -> list[str]:
    """The factors of a run: `K_1T_ms` is `K_1`, `T_m` and `s`."""
    if re.fullmatch(r"[A-Z]{3,}_[0-9]+|PID?_[^\W_]+", run):
        return [run]
    names = []
    while run:
        head = _HEAD.match(run)
        if not head:
            raise NotArithmetic(f"{run!r} is no symbol")
        name = head[0]
        if run[len(name) :].startswith("_") and re.fullmatch("[a-z]{2}", name) and name not in GREEK.values():
            name = name[0]  # `jw_0`
        if name[0] == "T" and run == "Ts" and "s" in names:
            name = run  # `sTs` has a sampling time, not two `s`
        run = run[len(name) :]
        parts = [name]
        while suffix := _suffix(run):
            run = run[len(suffix) :]
            parts.append(_ACCENTS.get(suffix) or re.sub(r"\W", "", suffix).lstrip("_"))
        names.append(unicodedata.normalize("NFC", spelt_out("_".join(parts))))
    return names


def _suffix(run: str) -> str:
    """The accent or index with which `run` starts. Plain text does not mark where an index ends."""
    if run[:1] in _ACCENTS:
        return run[0]
    match = re.match(_INDEX, run)
    if not match or match[0].endswith(")"):
        return match[0] if match else ""
    index = match[0][1:]
    if (
        re.match(rf"{_ACCENT}?_", run[match.end() :])
        and len(index) > 1
        and not re.fullmatch("[A-Z]{3,}", index)
    ):
        index = re.sub(rf"(?<=.)(?:{_SPELT}|{_LETTER})$", "", index)  # the next symbol: `G_1G_2`
    index = re.split(
        r"(?<=[0-9])[A-ZΑ-ω]|(?<=^[a-z])[A-Z](?![A-Z])|(?<=[a-z])[Α-ω]|(?<=[0-9])[sz](?![a-z])", index
    )[0]
    if len(index) > 1 and index[-1] in "sz" and not _WORD_INDEX.fullmatch(index):
        index = index[:-1]
    return "_" + index


def _refuse_calls(tokens: list[Token]) -> None:
    """`f(u)` and `H(z^2)` are functions of something else, not products."""
    outline = "".join(token.text[0] if token.kind == "mark" else "n" for token in tokens)
    for call in re.finditer(r"n\(n[n^]*\)", outline):
        name = tokens[call.start()]
        if name.kind == tokens[call.start() + 2].kind == "name" and name.text not in FUNCTIONS:
            raise NotArithmetic(f"{name.text}(…) is no transfer function")
