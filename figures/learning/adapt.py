"""One round of adaptation: critique, two proposals, their competition, and the winner against its parent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from PIL import Image

from ...runtime.atomic import write_text
from ...runtime.errors import UserError
from ..check import check
from ..contract import Contract
from ..reading import FigureReader
from ..records import Keyword, StrictRecord, digest, dump_record, read_record, write_record
from ..selection import DIMENSIONS, Comparison, Winner
from ..skill import Skill
from ..source import PaperText
from ..validator import validate
from .archive import Manifest, require_distinct
from .asking import Asker, paper_part, parse_reply
from .critic import criticise
from .outcome import RESULT, AdaptResult, Proposal
from .studio import Run, Studio, load_figure
from .updater import DEFAULT_POLICY, propose_edits, propose_policy

Orders = tuple[dict[str, Winner], dict[str, Winner]]
_Choice = Annotated[Literal["first", "second", "tie"], Keyword]

_ROLE = "You judge two figures of the same method against its paper. Their order means nothing."
_TASK = """\
Say which figure is better in each respect:
- fidelity: what it shows is what the paper says
- coverage: it shows all the relations that the method depends on
- clarity: each route and its condition can be followed in one way only
- legibility: its text can be read at the width of a page
- appearance: it is fit to print
- overall: with fidelity and coverage weighing most

Answer with one JSON object that has these six keys, each with the value "first", "second" or "tie"."""


class Papers(NamedTuple):
    discovery: PaperText
    competition: PaperText
    acceptance: PaperText


@dataclass(frozen=True)
class Adaptation:
    mode: Literal["fixed", "evolving"] = "fixed"
    policy: str = DEFAULT_POLICY
    judge: Literal["model", "check"] = "model"
    references: tuple[Contract, ...] = ()
    """For the check judge: what the competition and acceptance figures must show."""

    def reference(self, paper: PaperText) -> Contract | None:
        return next((c for c in self.references if c.source and c.source.sha256 == paper.sha256), None)


def adapt(run: Run, papers: Papers, parent: Skill, options: Adaptation) -> AdaptResult:
    require_distinct(papers)
    _require_references(run, papers, options)
    settings = {
        "mode": options.mode,
        "policy": options.policy,
        "judge": options.judge,
        "references": sorted(digest(dump_record(contract)) for contract in options.references),
    }
    hashes = {role: paper.sha256 for role, paper in papers._asdict().items()}
    manifest = Manifest(kind="adapt", settings=settings, papers=hashes, skills={"parent": parent.id})
    with run.open(manifest, papers, [parent]) as studio:
        parent = parent.model_copy(
            update={"papers": tuple(dict.fromkeys((*parent.papers, *hashes.values())))}
        )
        first, second = _propose(studio, papers.discovery, parent, options)
        contest = _Contest(studio, options)
        skills = [studio.archive.skill(proposal.skill) for proposal in (first, second)]
        competition = contest.hold("competition", papers.competition, *skills)
        winner = second if competition and competition.challenger_wins else first
        acceptance = contest.hold("acceptance", papers.acceptance, parent, studio.archive.skill(winner.skill))
        accepted = acceptance is not None and acceptance.challenger_wins
        skill, policy = (parent.edited(winner.edits), winner.policy) if accepted else (parent, options.policy)
        outcome = AdaptResult(
            parent=parent.id,
            candidates=(first.skill, second.skill),
            competition=competition,
            acceptance=acceptance,
            skill=skill.id,
            policy_promoted=policy != options.policy,
        )
        write_record(run.out / "skill.json", skill)
        write_text(run.out / "policy.md", policy)
        write_record(run.out / RESULT, outcome)
        return outcome


def _require_references(run: Run, papers: Papers, options: Adaptation) -> None:
    if options.judge == "model":
        if options.references:
            raise UserError("reference contracts are only used by --judge check")
        return
    own_contracts_serve = (run.method.design, run.method.renderer) == ("contract", "image")
    for paper in papers[1:]:
        if reference := options.reference(paper):
            validate(reference, paper, run.method.scope, f"The reference for '{paper.name}'")
        elif options.references or not own_contracts_serve:
            raise UserError(
                f"--judge check needs a contract bound to '{paper.name}'; give it with --references"
            )


def _propose(studio: Studio, paper: PaperText, parent: Skill, options: Adaptation) -> list[Proposal]:
    """Two siblings from the same parent and evidence, each archived before any is judged."""
    archive, asker = studio.archive, studio.asker
    figure = studio.draw("discovery", paper, parent)
    critique = criticise(asker, "critique", paper, load_figure(archive, figure))
    write_record(archive.path / "critique.json", critique)
    # The fixed mode asks too and discards the answer, so that both modes make the same calls.
    revised = propose_policy(asker, "policy", options.policy, critique)
    write_text(archive.path / "proposals" / "policy.md", revised)
    proposals = []
    for number, policy in enumerate(
        (options.policy, revised if options.mode == "evolving" else options.policy), 1
    ):
        edits = propose_edits(asker, f"candidate{number}", parent, critique, policy)
        candidate = parent.edited(edits)
        archive.keep(candidate)
        proposals.append(Proposal(skill=candidate.id, parent=parent.id, policy=policy, edits=edits))
        write_record(archive.path / "proposals" / f"candidate{number}.json", proposals[-1])
    return proposals


@dataclass(frozen=True)
class _Contest:
    studio: Studio
    options: Adaptation
    reader: FigureReader = field(default_factory=FigureReader)

    def hold(self, stage: str, paper: PaperText, incumbent: Skill, challenger: Skill) -> Comparison | None:
        if incumbent.id == challenger.id:
            return None
        archive = self.studio.archive
        if (path := archive.path / f"{stage}.json").is_file():
            return read_record(Comparison, path)
        reference = self.options.reference(paper)
        # The check finds nodes by their labels, so the designer learns those, though none of the relations.
        names = [node.label for node in reference.nodes] if reference else []
        figures = [
            self.studio.draw(f"{stage}-{role}", paper, skill, names)
            for role, skill in (("incumbent", incumbent), ("challenger", challenger))
        ]
        images = [load_figure(archive, figure) for figure in figures]
        if self.options.judge == "model":
            orders = judge_by_model(self.studio.asker, f"{stage}.judge", paper, *images)
        else:
            orders = judge_by_check(
                self.reader, images, [c for f in figures if (c := reference or f.contract)]
            )
        comparison = Comparison(
            judge=self.options.judge,
            paper=paper.name,
            incumbent=incumbent.id,
            challenger=challenger.id,
            orders=orders,
        )
        write_record(path, comparison)
        return comparison


class _Verdict(StrictRecord):
    fidelity: _Choice
    coverage: _Choice
    clarity: _Choice
    legibility: _Choice
    appearance: _Choice
    overall: _Choice


def judge_by_model(
    asker: Asker, key: str, paper: PaperText, incumbent: Image.Image, challenger: Image.Image
) -> Orders:
    images = {"incumbent": incumbent, "challenger": challenger}

    def shown(first: Winner, second: Winner) -> dict[str, Winner]:
        parts = [paper_part(paper), "First figure:", images[first], "Second figure:", images[second], _TASK]
        verdict = asker.text(f"{key}.{first}-first", _ROLE, parts, lambda reply: parse_reply(_Verdict, reply))
        identity: dict[str, Winner] = {"first": first, "second": second, "tie": "tie"}
        return {name: identity[getattr(verdict, name)] for name in (*DIMENSIONS, "overall")}

    return shown("incumbent", "challenger"), shown("challenger", "incumbent")


def judge_by_check(
    reader: FigureReader, images: Sequence[Image.Image], contracts: Sequence[Contract]
) -> Orders:
    """The incumbent, then the challenger. Each is scored alone, so order cannot matter."""
    incumbent, challenger = (
        check(reader.read(image), contract).score for image, contract in zip(images, contracts, strict=True)
    )
    winner: Winner = (
        "tie" if challenger == incumbent else "challenger" if challenger > incumbent else "incumbent"
    )
    return {"overall": winner}, {"overall": winner}
