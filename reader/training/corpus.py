"""Things that a diagram might say, without limit: names, variables and transfer functions, as markup."""

import re
import string
from collections.abc import Callable, Sequence
from pydoc_data.topics import topics
from random import Random

from ..markup import ACCENTS, ALPHABET, BAR, CLOSE, GREEK, LOWER, OPEN, RAISE, SIGNS, spellings

_INDICES = (
    "in",
    "out",
    "ref",
    "p",
    "i",
    "d",
    "P",
    "I",
    "D",
    "s",
    "m",
    "o",
    "0",
    "1",
    "2",
    "3",
    "n",
    "c",
    "f",
)
_UNITS = ("Hz", "kHz", "MHz", "GHz", "dB", "V", "-bit", " bit", "b", "°", "%", "ms", "Gb/s", "x", "Ω")
_CHINESE = (
    "控制器被对象滤波环路放大输入出信号模型电压流机传感反馈调节积分微采样保持数字转换频率振荡相位检测系统"
)


class Corpus:
    def __init__(self, transcriptions: Sequence[str], random: Random) -> None:
        self.random = random
        self.known = sorted({text for text in transcriptions if set(spellings(text)[0]) <= set(ALPHABET)})
        self.terms = sorted(set(re.findall("[A-Za-z]{3,}", " ".join(self.known))))
        self.english = sorted(set(re.findall(r"\b[a-z]{2,12}\b", " ".join(topics.values()))))

    def sample(self) -> str:
        makers = {
            self.transcription: 18,
            self.phrase: 27,
            self.signal: 22,
            self.formula: 24,
            self.operator: 7,
            self.scramble: 1,
            self.foreign: 1,
        }
        return self.random.choices(list(makers), list(makers.values()))[0]()

    def transcription(self) -> str:
        """A real one with some characters changed, so that the network reads and does not recite."""
        options = spellings(self.random.choice(self.known or ["PLL"]))
        markup = options[-1] if re.search("[A-Za-z]{3}|[A-Z]/[A-Z]", options[-1]) else options[0]
        return "".join(self._swapped(c) if self.chance(0.06) else c for c in markup)

    def phrase(self) -> str:
        case = self.random.choice([str.lower, str.title, str.title, str.upper, str.capitalize])
        words = [self.word(case) for _ in range(self.random.choice([1, 1, 1, 2, 2, 2, 3, 4]))]
        if self.chance(0.08):
            words[-1] = f"({words[-1]})"
        joints = self.random.choices(
            [" ", "-", "/", " & ", "_", ", ", ". "], [40, 4, 1, 1, 1, 1, 1], k=len(words)
        )
        return "".join(joint + word for joint, word in zip(["", *joints], words, strict=False))

    def word(self, case: Callable[[str], str]) -> str:
        draw = self.random.random()
        if draw < 0.2:
            word = "".join(self.random.choices(string.ascii_uppercase, k=self.random.randint(2, 4)))
        elif draw < 0.27:
            return self.number() + self.random.choice(_UNITS)
        elif draw < 0.31:
            return self.signal()
        else:
            word = case(self.random.choice(self.terms if draw < 0.72 and self.terms else self.english))
        return word + (self.pick("", "_", " ") + self.pick(*"0123456789") if self.chance(0.12) else "")

    def signal(self) -> str:
        name = self.variable()
        if self.chance(0.08):
            name = self.pick("Δ", "-", "-", "+", "δ", "d") + name
        if self.chance(0.07):
            name += self.pick("'", self.power("*"), "*", self.power(self.pick("2", "-1", "T")))
        return name + self.pick("", "", "", "", "(s)", "(s)", "(z)", "(t)", "[n]", "(k)", "(n)", "[k]", "(f)")

    def variable(self) -> str:
        letter = self.pick(
            *self.pick(string.ascii_letters, string.ascii_letters, "KKGGHTVkabcgxyuerf", GREEK)
        )
        if self.chance(0.04):
            letter += self.pick(*ACCENTS)
        draw = self.random.random()
        if draw < 0.3:
            return letter
        if draw < 0.4:
            return letter + self.pick(*_INDICES)
        if draw < 0.75:
            return f"{letter}_{self.pick(*_INDICES, *string.digits)}"
        letters = self.pick(
            string.ascii_lowercase, string.ascii_uppercase, string.digits, GREEK[:21] + "abcdeq"
        )
        index = "".join(self.random.choices(letters, k=self.random.choice([1, 1, 2, 2, 3])))
        return f"{letter}_{index}{self.pick(*'1234') if self.chance(0.15) else ''}"

    def number(self) -> str:
        if self.chance(0.55):
            return str(self.random.randint(1, self.random.choice([9, 9, 20, 100, 2000])))
        return (
            f"{self.random.random() * self.random.choice([0.1, 1, 1, 10, 100]):.{self.random.randint(1, 4)}f}"
        )

    def formula(self) -> str:
        variable = self.pick("s", "s", "s", "s", "s", "z", "z^", "z^", "S", "Z^", "p")
        numeric = self.chance(0.5)
        top = self.coefficient(numeric) if self.chance(0.65) else self.factors(variable, numeric)
        top = "1" if self.chance(0.25) else top
        bottom = self.factors(variable, numeric)
        fraction = OPEN + top + BAR + bottom + CLOSE
        draw = self.random.random()
        if draw < 0.62:
            return fraction
        if draw < 0.72:
            return bottom
        if draw < 0.8:
            return f"{self.coefficient(numeric)}/" + (f"({bottom})" if len(bottom) > 3 else bottom)
        small = OPEN + self.coefficient(numeric) + BAR + self.term(variable, 1, numeric) + CLOSE
        gain = self.coefficient(numeric)
        delay = "e" + self.power(
            "-" + self.pick(self.number() + "s", "sT", "Ts", "τs", "sτ", "s", "Ls", "sT_d")
        )
        return self.pick(
            f"{gain}+{small}",
            f"{gain}(1+{small})",
            f"{gain}+{small}+{self.term(variable, 1, numeric)}",
            gain + fraction,
            "-" + small,
            delay,
            fraction + delay,
            OPEN + self.pick("1-", "", "K") + delay + BAR + bottom + CLOSE,
            OPEN + gain + BAR + self.coefficient(numeric) + CLOSE,
        )

    def factors(self, variable: str, numeric: bool) -> str:
        draw = self.random.random()
        if draw < 0.2:
            return self.term(variable, self.random.choice([1, 1, 1, 2]), numeric)
        if draw < 0.75:
            return self.polynomial(variable, self.random.choice([1, 1, 1, 1, 2, 2, 3]), numeric)
        first = f"({self.polynomial(variable, self.random.choice([1, 1, 2]), numeric)})"
        if draw < 0.88:
            return self.pick(variable[0], variable[0], self.coefficient(numeric)) + first
        if draw < 0.92:
            return first + self.power(self.pick(*"223N"))
        return f"{self.pick('', '', variable[0])}{first}({self.polynomial(variable, 1, numeric)})"

    def polynomial(self, variable: str, degree: int, numeric: bool) -> str:
        terms = [self.term(variable, power, numeric) for power in range(degree + 1)]
        if "^" not in variable and self.chance(0.75):
            terms.reverse()
        signs = "++++++-" if variable in "sSp" else "+--"
        return terms[0] + "".join(self.pick(*signs) + term for term in terms[1:])

    def term(self, variable: str, power: int, numeric: bool) -> str:
        """A `variable` that ends in ^ takes negative powers."""
        coefficient = self.coefficient(numeric)
        if not power:
            return "1" if self.chance(0.45) else coefficient
        exponent = f"-{power}" if "^" in variable else str(power)
        base = variable[0] + ("" if exponent == "1" else self.power(exponent))
        if self.chance(0.4):
            return base
        if not numeric and self.chance(0.3):
            return base + coefficient
        joint = self.pick("·", "*", ".") if self.chance(0.06) else " " * ("_" in coefficient)
        return coefficient + joint + base

    def coefficient(self, numeric: bool) -> str:
        if numeric:
            return self.number()
        if self.chance(0.05):
            return self.pick("2ζω_n", "2π", "RC", "LC", "2ξω_0", "ω_n" + self.power("2"), "jω")
        return self.variable() if self.chance(0.6) else self.pick(*"KKTTJLRCBabkmτ")

    def operator(self) -> str:
        amount = self.pick(self.number(), self.pick(*"2248NMLRK"))
        return self.pick(
            self.pick(*"↑↓÷×/-+x") + amount,
            "-" + self.coefficient(self.chance(0.5)),
            self.number(),
            self.pick(*"zzZ2") + self.power("-" + self.pick(*"11234NMDkdn", "1/2")),
            self.pick("∫", "∫dt", "Σ", "ΣΔ", "ΔΣ", f"{OPEN}d{BAR}dt{CLOSE}", "|·|", "90°", "√", "≥"),
            f"{self.variable()}={self.number()}",
        )

    def scramble(self) -> str:
        return "".join(self.random.choices(SIGNS.replace("_", "") + GREEK + string.digits, k=3))

    def foreign(self) -> str:
        letters = self.pick(_CHINESE, _CHINESE, _CHINESE, "бвгджзийлпфцчшщыэюяБГДЖЗИЛФЦЧШЭЮЯ")
        return self.pick("", "", "PID") + "".join(self.random.choices(letters, k=self.random.randint(2, 5)))

    def power(self, exponent: str) -> str:
        return RAISE + exponent + LOWER

    def pick(self, *options: str) -> str:
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _swapped(self, character: str) -> str:
        families = (string.digits, string.ascii_lowercase, string.ascii_uppercase, GREEK)
        return self.pick(*next((family for family in families if character in family), character))
