"""A run's curves and table in one picture, for those without a wandb server."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ...runtime.atomic import replacing
from ...runtime.runs import PHASES
from ...runtime.tracking import read_metrics
from .tables import Evaluation, table_rows, verdict

SUMMARY_FILE = "summary.png"
_PANELS = {"sft": ("SFT", "loss"), "grpo": ("GRPO", "reward"), "lora": ("LoRA", "loss")}


def draw_summary(run: Path, evaluation: Evaluation) -> None:
    from matplotlib.figure import Figure

    phases = [phase for phase in PHASES if phase in evaluation["rows"]]
    if not phases:
        return
    figure = Figure(figsize=(14, 7), layout="constrained")
    panels = figure.subplot_mosaic([[*phases], ["table"] * len(phases)])
    for phase in phases:
        _draw_curves(panels[phase], run / phase, *_PANELS[phase])
    rows = table_rows([evaluation])
    axes = panels["table"]
    table = axes.table([list(row.values()) for row in rows], colLabels=list(rows[0]), loc="upper center")
    table.auto_set_font_size(False)
    table.set_fontsize(9)
    table.auto_set_column_width(list(range(len(rows[0]))))
    table.scale(1, 1.4)
    axes.text(0.5, 0, "\n".join(verdict(evaluation)), ha="center", transform=axes.transAxes)
    axes.set_axis_off()
    with replacing(run / SUMMARY_FILE) as draft:
        figure.savefig(draft, dpi=100)


def _draw_curves(axes: Any, folder: Path, title: str, measure: str) -> None:
    """Training as lines and validation as dots, in one colour for each adapter."""
    curves: dict[str, dict[Any, Any]] = defaultdict(dict)
    for row in read_metrics(folder):
        for name, value in row.items():
            if name.rpartition("/")[2] == measure and "step" in row:
                curves[name][row["step"]] = value  # A resumed run repeats some steps.
    colours: dict[str, str] = {}
    for name, points in sorted(curves.items()):
        colour = colours.setdefault(name.replace("val/", ""), f"C{len(colours)}")
        style = {"marker": "o", "linestyle": ":"} if "val/" in name else {"alpha": 0.5}
        axes.plot(list(points), list(points.values()), label=name, color=colour, **style)
    axes.set(title=title, xlabel="step", ylabel=measure, yscale="log" if measure == "loss" else "linear")
    if curves:
        axes.legend(fontsize=8)
