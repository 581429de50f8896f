"""What to generate."""

from dataclasses import dataclass

from ...runtime.errors import UserError

STYLES = ("rich", "clean", "simple", "scattered", "free")
LANGUAGES = ("en", "zh")
FAMILIES = ("control", "power", "rf", "pll", "conversion", "dsp", "decoding", "soc", "network")
"""The paper's seven domains, then two kinds of diagram that belong to none."""
MOST_COMPONENTS = 250


@dataclass(frozen=True)
class SynthConfig:
    style: str = "rich"
    """`rich` varies everything, `clean` is a crisp textbook figure, and the others are a few plain blocks."""
    min_components: int = 4
    max_components: int = 25
    families: tuple[str, ...] = FAMILIES
    questions: int = 0
    """How many questions to ask about each diagram. A small one may offer fewer."""
    languages: tuple[str, ...] = LANGUAGES

    def __post_init__(self) -> None:
        for field, chosen, allowed in (
            ("style", (self.style,), STYLES),
            ("families", self.families, FAMILIES),
            ("languages", self.languages, LANGUAGES),
        ):
            if not chosen or not set(chosen) <= set(allowed):
                raise UserError(f"{field}: choose from {', '.join(allowed)}, not {list(chosen)}")
        if not 2 <= self.min_components <= self.max_components <= MOST_COMPONENTS:
            raise UserError(
                f"min_components and max_components must rise from 2 to at most {MOST_COMPONENTS}, "
                f"not from {self.min_components} to {self.max_components}"
            )
        if self.questions < 0:
            raise UserError(f"questions: must not be negative, but is {self.questions}")
