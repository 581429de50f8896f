"""Scoring files: labels and predictions pair up by name."""

import os
from collections.abc import Collection
from pathlib import Path

from pydantic import TypeAdapter

from ..data.files import by_stem, find_files
from ..data.images import find_images
from ..data.readings import READINGS_FILE, read_readings
from ..data.schema import naming_file, read_json
from ..data.splits import name_some, summarize_faults, unwired_names
from ..data.text import pair_names
from ..runtime.errors import UserError
from ..runtime.progress import progress
from .meaning import MeaningLabel, SolvedRow
from .outputs import is_score_output
from .score import Scores, score_image
from .submission import Submission, read_submission

_SOLUTION_SUFFIX = ".solve.json"


def score_files(labels: Path, predictions: Path) -> Scores:
    """Each path is a folder of JSON files, a split that has one in `jsons/`, or a single file.

    Where there are readings but no label files, the readings are the labels.
    """
    label_files = {} if labels.name == READINGS_FILE else _json_files(labels)
    readings = _readings_beside(labels, label_files)
    names = label_files.keys() or readings.keys()
    prediction_files = _json_files(predictions)
    if not names:
        raise UserError(f"{labels}: no .json labels here or in jsons/")
    if label_files and labels.is_file() and predictions.is_file():
        prediction_files = {labels.stem: predictions}
    partners = pair_names(names, prediction_files)
    if not partners:
        raise UserError(
            f"{predictions}: no prediction has the name of a label. The labels are {name_some(names)}; "
            f"the predictions are {name_some(prediction_files) or 'missing'}"
        )

    per_image = {}
    faults = []
    unlike_inputs = []
    for name in progress(sorted(names), "Scoring"):
        path = prediction_files[partners[name]] if name in partners else None
        try:
            if label_files:
                label = read_submission(label_files[name], is_label=True)
            else:
                label = Submission.from_diagram(readings[name].diagram)
            prediction = path and read_submission(path, is_label=False)
            reading = readings.get(name) or MeaningLabel.of(label.unrounded or label.diagram)
            solution = _solution_beside(path) if path and reading and reading.is_linear else None
        except UserError as error:
            faults.append(str(error))
            continue
        per_image[name] = score_image(label, prediction, reading, solution)
        if (
            prediction
            and prediction.diagram.edges
            and label.diagram.edges
            and _has_inputs(prediction) != _has_inputs(label)
        ):
            unlike_inputs.append(name)
    if faults:
        raise UserError(summarize_faults(faults))

    notes = {
        "Labels with no prediction, scored 0": names - partners.keys(),
        "Predictions with no label, ignored": prediction_files.keys() - partners.values(),
        "Only one of label and prediction lists inputs, which lowers S2 and S3": unlike_inputs,
        "Labels that are not wired, scored as unconnected": unwired_names(
            {name: score.label for name, score in per_image.items()}
        ),
        "Predictions that connect to names they do not define": [
            name for name, score in per_image.items() if score.stray_edges
        ],
    }
    return Scores(per_image, tuple(f"{note}: {name_some(names)}" for note, names in notes.items() if names))


def label_folder(labels: Path) -> Path:
    if labels.is_file():
        return labels.parent
    return labels / "jsons" if (labels / "jsons").is_dir() else labels


def images_beside(labels: Path) -> dict[str, Path]:
    """The pictures of the labels by name, from the split's `images/` or the labels' own folder."""
    folder = label_folder(labels).resolve()
    places = [place for place in (folder.parent / "images", folder, folder / "images") if place.is_dir()]
    return {path.stem: path for place in places for path in find_images(place, recursive=False)}


def _json_files(path: Path) -> dict[str, Path]:
    if path.is_file():
        return {path.stem: path}
    found = find_files(label_folder(path), {".json"})
    return by_stem(
        [file for file in found if not (file.name.endswith(_SOLUTION_SUFFIX) or is_score_output(file))]
    )


def _readings_beside(labels: Path, names: Collection[str]) -> dict[str, MeaningLabel]:
    """By the name of their label, from the labels' own folder or from their split."""
    folder = label_folder(labels).resolve()
    places = [folder, folder.parent] if folder.name == "jsons" else [folder]
    for place in places:
        if (place / READINGS_FILE).is_file():
            found = {
                reading.name: MeaningLabel(reading.diagram, reading.is_linear, reading.undirected)
                for reading in read_readings(place, pictures=False)
            }
            return {name: found[partner] for name, partner in pair_names(names or found, found).items()}
    return {}


def _solution_beside(prediction: Path) -> list[SolvedRow] | None:
    """What `solve --json` printed for it, which is nothing if it declined."""
    path = prediction.with_suffix(_SOLUTION_SUFFIX)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises if the name is too long)
        return None
    content = read_json(path) if path.stat().st_size else []
    with naming_file(path):
        return TypeAdapter(list[SolvedRow]).validate_python(content or [])


def _has_inputs(sheet: Submission) -> bool:
    return any(ports.inputs or ports.counts[0] for ports in sheet.ports)
