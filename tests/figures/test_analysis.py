import json
import re

import pytest

from diagramnet.figures.assessment.labels import Assessment, format_assessments, read_assessments
from diagramnet.figures.assessment.measures import Matrix
from diagramnet.figures.assessment.plot import plot_accuracy

CSV = """\
paper,skill,repetition,relation_1,relation_2,central_error,unsupported
A,old,1,correct,cannot_judge,no,0
A,old,2,omitted,ambiguous,no,0
A,new,1,correct,correct,no,0
B,old,1,correct,,no,0
B,new,1,correct,,no,0
"""
SUMMARY = {"old": {"macro": 62.5, "passes_gate": False}, "new": {"macro": 100.0, "passes_gate": True}}


def unit(paper, skill, correct, central_error="no", unsupported=0):
    labels = ("correct",) * correct + ("ambiguous",) * (10 - correct)
    return Assessment(paper, skill, 1, labels, central_error, unsupported)


def section(report, title):
    lines = report.partition(f"## {title}")[2].split("\n\n")[1].splitlines()[2:]
    return [re.split(r" *\| *", line)[1:-1] for line in lines]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "labels.csv").write_text(CSV)
    return tmp_path / "labels.csv"


def test_the_papers_tables_are_reproduced(figures, shared):
    labels, trace = shared / "figures/assessments.csv", shared / "figures/prompt_trace.csv"
    macros = [83.33, 87.5, 79.17, 83.33, 75.0]
    expected = {f"S{number}": {"macro": macro, "passes_gate": False} for number, macro in enumerate(macros)}
    assert json.loads(figures("analyze", labels, "--json")) == expected
    report = figures("analyze", labels, "--trace", trace)
    assert [row[2] for row in section(report, "Each relation")] == [
        f"{count}/10" for count in (10, 7, 9, 10, 8, 8, 10, 10, 10, 9, 0, 7)
    ]
    assert [" ".join(row[1:]) for row in section(report, "Prompt trace")] == [
        "6 2 8",
        "1 11 12",
        "0 1 1",
        "1 0 1",
    ]


def test_papers_weigh_equally_and_the_parent_can_be_named(figures, table):
    assert json.loads(figures("analyze", table, "--json")) == SUMMARY
    assert not json.loads(figures("analyze", table, "--json", "--parent", "NEW"))["new"]["passes_gate"]
    assert "not one of the skills" in figures("analyze", table, "--parent", "S0", status=2)


@pytest.mark.parametrize(
    ("on_a", "on_b", "objections"),
    [
        ((7,), (7,), []),
        ((7,), (6,), ["gain under 10 points"]),
        ((10,), (5,), ["less accurate on B"]),
        ((9, "yes"), (9,), ["more central errors on A"]),
        ((9, "uncertain"), (9,), ["possibly more central errors on A"]),
        ((9,), (9, "uncertain"), ["possibly more central errors on B"]),
        ((9, "no", 1), (9,), ["more unsupported relations on A"]),
        ((9, "no", None), (9,), ["possibly more unsupported relations on A"]),
    ],
)
def test_the_gate(on_a, on_b, objections):
    parent = [unit("A", "old", 6), unit("B", "old", 6, "uncertain")]
    assert Matrix([*parent, unit("A", "new", *on_a), unit("B", "new", *on_b)]).objections("new") == objections


def test_a_table_as_a_spreadsheet_saves_it(figures, table):
    text = (
        CSV.replace(",", ";")
        .replace("cannot_judge", " Cannot Judge")
        .replace("central_error", "Central error")
    )
    text = "Figure labels;;\n\n" + text.replace("B;new;1;", "b;New;1,0;") + ";;;;\n"
    table.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert json.loads(figures("analyze", table, "--json")) == SUMMARY


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("omitted", "omited", "line 3: relation_1 is 'omited'"),
        ("omitted", "", "line 3: relation_1 is empty"),
        ("ambiguous", "", "line 3: 1 relations are labelled, but 2"),
        ("omitted", "proposition issue", "proposition 1 of A is flagged"),
        ("A,old,2", "A,old,1", "a second row"),
        ("B,new,1,correct,,no,0\n", "", "new has no figure for B"),
        ("skill", "method", "no header row that names `paper`, `skill`"),
    ],
)
def test_faulty_labels_are_named(figures, table, old, new, message):
    table.write_text(CSV.replace(old, new))
    assert message in figures("analyze", table, status=2)


def test_a_trace_must_match_the_labels(figures, table, tmp_path):
    trace = tmp_path / "trace.csv"
    trace.write_text("paper,skill,repetition,relation,diagnosis\nA,old,2,1,absent\n")
    assert "1 of the 3 labels" in figures("analyze", table, "--trace", trace)
    trace.write_text("paper,skill,repetition,relation,diagnosis\nA,old,1,1,absent\n")
    assert "labelled correct" in figures("analyze", table, "--trace", trace, status=2)


def test_written_labels_read_back_and_hold_no_formula(table):
    units = [unit("=1+1", "S0", 3, "uncertain", None)]
    table.write_text(format_assessments(units))
    assert "\n'=1+1," in table.read_text() and read_assessments(table) == units


def test_the_plot_shows_means_repetitions_and_the_parent(figures, table, tmp_path):
    panel = plot_accuracy(Matrix(read_assessments(table))).axes[0]
    assert [bar.get_height() for bar in panel.patches] == [25, 100]
    assert [line.get_ydata()[0] for line in panel.lines] == [50, 0, 100, 25]
    figures("analyze", table, "--plot", tmp_path / "plot.svg")
    assert "Repetition 2" in (tmp_path / "plot.svg").read_text()
