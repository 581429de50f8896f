"""The `figures` actions that improve a skill and measure the result."""

import json
from argparse import Namespace

from ..figures.assessment import report
from ..figures.assessment.labels import format_assessments, read_assessments, read_trace
from ..figures.assessment.measures import Matrix
from ..figures.assessment.propositions import read_propositions, short_names
from ..figures.learning.outcome import read_outcome, skills_at
from ..figures.records import read_text
from ..figures.skill import DEFAULT_SKILL, read_skill, unpack_skill
from ..figures.source import read_source
from ..runtime.errors import UserError
from .figures_common import open_run, progress, write_outputs


def run_skill(arguments: Namespace) -> None:
    skill = read_skill(arguments.skill or DEFAULT_SKILL)
    unpack_skill(skill, arguments.out)
    print(f"{arguments.out}: skill {skill.id}, {len(skill.files)} files")


def run_adapt(arguments: Namespace) -> None:
    from ..figures.learning.adapt import Adaptation, Papers, adapt
    from ..figures.learning.updater import DEFAULT_POLICY
    from ..figures.validator import read_contract

    papers = Papers(*(read_source(getattr(arguments, role)) for role in Papers._fields))
    policy = read_text(arguments.policy) if arguments.policy else DEFAULT_POLICY
    options = Adaptation(
        arguments.mode, policy, arguments.judge, tuple(map(read_contract, arguments.references))
    )
    outcome = adapt(open_run(arguments), papers, read_skill(arguments.skill or DEFAULT_SKILL), options)
    for stage, held in (("Competition", outcome.competition), ("Acceptance", outcome.acceptance)):
        if held:
            print(
                f"{stage} on {held.paper}: {held.challenger} scores {held.preference:g} vs {held.incumbent}"
            )
        else:
            print(f"{stage}: not held, as the two skills are the same")
    verdict = "The parent stays" if outcome.skill == outcome.parent else f"Skill {outcome.skill} is accepted"
    print(f"{verdict}{', with the evolved policy' * outcome.policy_promoted}: {arguments.out / 'skill.json'}")


def run_transfer(arguments: Namespace) -> None:
    from ..figures.learning.transfer import transfer

    papers = [read_source(path) for path in arguments.papers]
    skills = [skill for path in arguments.skills for skill in skills_at(path)]
    results = transfer(open_run(arguments), papers, skills, arguments.repetitions, arguments.seed)
    failures = {cell: failure for cell, failure in results.items() if failure}
    for cell, failure in failures.items():
        print(f"{cell.key} has no figure: {'; '.join(failure.problems)}")
    print(f"{len(results) - len(failures)} of {len(results)} figures are in {arguments.out / 'figures'}")


def run_assess(arguments: Namespace) -> None:
    from ..figures.assessment.package import build_page, collect
    from ..figures.assessment.study import Study, assess_by_check
    from ..figures.validator import read_contract

    study = Study(arguments.run)
    if arguments.propositions:
        text = build_page(study, read_propositions(arguments.propositions, study.papers))
    elif arguments.answers:
        text = format_assessments(collect(study, arguments.answers))
    else:
        text = format_assessments(assess_by_check(study, list(map(read_contract, arguments.check)), progress))
    write_outputs({arguments.out: text.encode()}, arguments.force)
    print(arguments.out)


def run_analyze(arguments: Namespace) -> None:
    sections = []
    if arguments.assessments:
        matrix = Matrix(read_assessments(arguments.assessments), arguments.parent)
        sections = _tables(matrix, arguments)
        if arguments.plot:
            _plot(matrix, arguments)
        if arguments.json:
            print(json.dumps(matrix.summary(), ensure_ascii=False, indent=2))
            return
    elif not arguments.runs or arguments.json or arguments.plot or arguments.trace:
        raise UserError("name a CSV of assessments; only --runs works without one")
    if outcomes := [read_outcome(run) for run in arguments.runs]:
        sections.append(report.order_table([c for o in outcomes for c in (o.competition, o.acceptance) if c]))
    print(*filter(None, sections), sep="\n\n")


def _tables(matrix: Matrix, arguments: Namespace) -> list[str]:
    propositions = read_propositions(arguments.propositions, matrix.papers) if arguments.propositions else {}
    return [
        report.transfer_table(matrix),
        report.gate_table(matrix),
        report.relation_table(matrix, {paper: short_names(items) for paper, items in propositions.items()}),
        report.trace_table(matrix, read_trace(arguments.trace, matrix.units)) if arguments.trace else "",
        report.rating_table(matrix),
    ]


def _plot(matrix: Matrix, arguments: Namespace) -> None:
    from ..figures.assessment.plot import plot_accuracy
    from ..figures.render.paint import save_figure

    format = arguments.plot.suffix.lower().lstrip(".")
    if format not in ("svg", "pdf", "png"):
        raise UserError(f"{arguments.plot}: a plot's name must end in .svg, .pdf or .png")
    write_outputs({arguments.plot: save_figure(plot_accuracy(matrix), format)}, arguments.force)
