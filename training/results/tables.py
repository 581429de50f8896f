"""The paper's tables, from the results of one evaluation (Table 4) or several (Tables 2 and 3)."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...data.text import markdown_table

RESULT_FILE = "result.json"

Evaluation = Mapping[str, Any]

_TITLES = {
    "base": "Base",
    "sft": "+ SFT",
    "grpo": "+ GRPO",
    "lora": "+ LoRA",
    "blank": "Best, on blank pictures",
    "rule": "Layout rule",
    "tracer": "Tracer",
}
_CONTROLS = {"blank": "on blank pictures", "rule": "the layout rule", "tracer": "the tracer"}
_SCORES = {
    **{name: name for name in ("S1", "S2", "S3")},
    "Task 1": "task1_score",
    "Task 2": "task2_score",
    "Overall": "final_score",
}


def read_evaluation(folder: Path) -> Evaluation:
    return json.loads((folder / RESULT_FILE).read_bytes())


def table_rows(evaluations: Sequence[Evaluation]) -> list[dict[str, str]]:
    """A row for each model of each evaluation. What differs between evaluations becomes a column."""
    varying = [key for key in ("split", "mode", "boxes", "blank") if len({e[key] for e in evaluations}) > 1]
    entries = [(e, e["model"] or _TITLES[name], row) for e in evaluations for name, row in e["rows"].items()]
    end_to_end = {
        (name, e["split"], e["blank"]): row["scores"]["task1_score"]
        for e, name, row in entries
        if e["mode"] == "end_to_end"
    }
    rows = []
    for evaluation, name, row in entries:
        scores = row["scores"]
        cells = {"Model": name, **{key.title(): str(evaluation[key]) for key in varying}}
        cells |= {title: _number(scores[key]) for title, key in _SCORES.items()}
        if name in (_TITLES["rule"], _TITLES["tracer"]):
            cells |= {"Task 2": "-", "Overall": "-"}  # They answer no questions.
        cells["S3, 95% interval"] = " to ".join(map(_number, scores["intervals"].get("S3", ()))) or "-"
        if any("gain" in other for *_, other in entries):
            cells["Gain in S3"] = _gain(row.get("gain"))
        if any("fixed" in other for *_, other in entries):
            cells["Tracer's wires"] = (
                f"{row['fixed']} fixed, {row['broke']} broken" if "fixed" in row else "-"
            )
        cells["Unusable answers"] = f"{row['unusable']} of {row['asked']}"
        if end_to_end and "mode" in varying:
            before = end_to_end.get((name, evaluation["split"], evaluation["blank"]))
            gains = before and evaluation["mode"] != "end_to_end"
            cells["Task 1 gain"] = f"{scores['task1_score'] / before:.1f}x" if gains else "-"
        rows.append(cells)
    return rows


def render_table(evaluations: Sequence[Evaluation]) -> str:
    """Markdown, under a line that says what was scored."""
    rows = table_rows(evaluations)
    table = markdown_table(rows[0], (row.values() for row in rows))
    parts = [_caption(evaluations[0], rows[0]), table, "\n".join(verdict(evaluations[0]))]
    return "\n\n".join(filter(None, parts))


def verdict(evaluation: Evaluation) -> list[str]:
    """In words: whether the best phase beats each control."""
    rows = evaluation["rows"]
    best = evaluation.get("best")
    if not best or not rows[best]["over"]:
        return []
    lines = [f"The best phase is {_TITLES[best].removeprefix('+ ')}."]
    for control, gain in rows[best]["over"].items():
        name = _CONTROLS[control] + (f" ({rows['rule']['rule']})" if control == "rule" else "")
        is_clear = len(gain) > 1 and gain[1] > 0
        lines.append(f"It does {'better' if is_clear else 'NO BETTER'} than {name}: S3 {_gain(gain)}.")
    return lines


def _gain(gain: Sequence[float] | None) -> str:
    if not gain:
        return "-"
    return f"{gain[0]:+.3f}" + (f" ({gain[1]:.3f} to {gain[2]:.3f})" if len(gain) > 1 else "")


def _caption(first: Evaluation, columns: Mapping[str, str]) -> str:
    diagrams = next(iter(first["rows"].values()))["scores"]["diagrams"]
    facts = {
        "Split": f"{diagrams} diagrams of {first['split']}",
        "Mode": f"mode {first['mode']}",
        "Boxes": f"{first['boxes']} boxes",
        "Blank": "images blanked" if first["blank"] else "",
    }
    return "Scores: " + ", ".join(fact for column, fact in facts.items() if fact and column not in columns)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
