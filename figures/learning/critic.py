"""The critic says what is wrong with a figure, and which passages show it."""

from PIL import Image
from pydantic import Field

from ..records import RuleError, Stored, StrictRecord, Text
from ..source import PaperText, Passage
from .asking import Asker, paper_part, parse_reply

_ROLE = "You are a critic who compares a method figure with the paper that it claims to show."
_TASK = """\
List the places where the figure misleads a reader about the method: a missing, reversed or invented arrow, \
a route whose condition is unclear, or state with the wrong owner, writer or reader. Judge what is visible, \
not what was probably meant. Answer with one JSON object:

{"findings": [{"region": "where in the figure", "problem": "what is wrong", "blocks": ["p1-b1"]}]}

Each finding cites one to three blocks that show the problem. The list may be empty."""


class _Claim(StrictRecord):
    region: Text = Field(min_length=1)
    problem: Text = Field(min_length=1)
    blocks: tuple[Text, ...] = Field(min_length=1, max_length=3)


class _Reply(StrictRecord):
    findings: tuple[_Claim, ...]


class Criticism(StrictRecord):
    region: str
    problem: str
    passages: tuple[Passage, ...]


class Critique(Stored):
    findings: tuple[Criticism, ...]

    def listing(self) -> str:
        entries = [
            f"Region: {finding.region}\nProblem: {finding.problem}\n"
            + "\n".join(f"Source, page {block.page}: {block.text}" for block in finding.passages)
            for finding in self.findings
        ]
        return "\n\n".join(entries) or "The critic found nothing wrong."


def criticise(asker: Asker, key: str, paper: PaperText, image: Image.Image) -> Critique:
    return asker.text(key, _ROLE, [paper_part(paper), image, _TASK], lambda reply: resolve(reply, paper))


def resolve(reply: str, paper: PaperText) -> Critique:
    claims, blocks = parse_reply(_Reply, reply).findings, paper.by_id
    if unknown := [
        f"finding {number} cites '{block}', which is not a block of the paper"
        for number, claim in enumerate(claims, 1)
        for block in claim.blocks
        if block not in blocks
    ]:
        raise RuleError("The critique is invalid", unknown)
    return Critique(
        findings=tuple(
            Criticism(
                region=c.region, problem=c.problem, passages=tuple(blocks[b] for b in dict.fromkeys(c.blocks))
            )
            for c in claims
        )
    )
