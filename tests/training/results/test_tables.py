from diagramnet.data.diagram import Box, Component, Diagram, Edge
from diagramnet.data.splits import Example
from diagramnet.training.results.rows import compared, scored_row
from diagramnet.training.results.tables import render_table
from diagramnet.workflow import Result

PARTS = tuple(Component(name, Box(100 * i, 0, 100 * i + 50, 50)) for i, name in enumerate("ABC"))


def wired(*ends):
    return Diagram(PARTS, tuple(Edge(*pair) for pair in ends))


def row(*ends):
    examples = [Example(f"d{number}", None, wired((0, 1), (1, 2))) for number in range(5)]
    return scored_row([Result(wired(*ends))] * 5, examples)[0]


def table(rows):
    facts = {"split": "val", "boxes": "labelled", "mode": "workflow", "blank": False, "model": None}
    return render_table([facts | {"best": "sft", "rows": compared(rows, "sft")}])


def test_a_model_that_only_matches_a_control_is_told_so():
    rows = {"sft": row((0, 1)), "blank": row((0, 1)), "rule": row((2, 0)) | {"rule": "a guess"}}
    text = table(rows)
    assert "NO BETTER than on blank pictures: S3 +0.000 (0.000 to 0.000)" in text
    assert "It does better than the layout rule (a guess): S3 +0.667" in text


def test_the_tracers_wires_are_counted_as_fixed_or_broken():
    text = table({"sft": row((1, 2)), "tracer": row((0, 1), (2, 0))})
    assert "10 fixed, 5 broken" in text
