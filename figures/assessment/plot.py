"""Accuracy by skill, one panel for each paper: bars for means, and a marker for each figure."""

import math

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .measures import Matrix, accuracy

_MARKERS = "oDs^vPX"
_INK, _PARENT, _CANDIDATE = "#1f2630", "#c5cbd3", "#a9c8ea"


def plot_accuracy(matrix: Matrix) -> Figure:
    columns = min(len(matrix.papers), 3)
    rows = math.ceil(len(matrix.papers) / columns)
    width = max(6.5, 0.6 * len(matrix.skills) * columns)
    figure = Figure(figsize=(width, 2.5 * rows + 0.4), layout="constrained")
    repetitions = sorted({unit.repetition for unit in matrix.units})
    dots = {
        repetition: {
            "marker": _MARKERS[index % len(_MARKERS)],
            "ms": 4.5,
            "mfc": "white",
            "mec": _INK,
            "ls": "",
        }
        for index, repetition in enumerate(repetitions)
    }
    dashes = {"color": _INK, "ls": "--", "lw": 0.8}
    for panel, paper in enumerate(matrix.papers):
        axes = figure.add_subplot(rows, columns, panel + 1)
        for x, skill in enumerate(matrix.skills):
            height = float(100 * matrix.paper_mean(skill, paper))
            axes.bar(x, height, 0.68, color=_PARENT if skill == matrix.parent else _CANDIDATE)
            axes.text(x, 3, f"{height:.1f}", ha="center", fontsize=8, color=_INK)
            for unit in matrix.cells[skill, paper]:
                offset = 0.56 * ((repetitions.index(unit.repetition) + 0.5) / len(repetitions) - 0.5)
                axes.plot(
                    x + offset, float(100 * accuracy(unit)), zorder=3, clip_on=False, **dots[unit.repetition]
                )
        axes.axhline(float(100 * matrix.paper_mean(matrix.parent, paper)), **dashes)
        axes.set_xticks(range(len(matrix.skills)), matrix.skills, parse_math=False)
        axes.set_title(paper, fontsize=10, parse_math=False)
        axes.set_ylim(0, 104)
        axes.tick_params(labelsize=9)
        axes.spines[["top", "right"]].set_visible(False)
        if panel % columns == 0:
            axes.set_ylabel("Required relations correct (%)", fontsize=9)
    handles = [Line2D([], [], label=f"Repetition {repetition}", **look) for repetition, look in dots.items()]
    handles.append(Line2D([], [], label="Parent's mean", **dashes))
    figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure
