"""Scoring files: labels and predictions pair up by name."""

from pathlib import Path

from ..data.files import by_stem, find_files
from ..data.images import find_images
from ..data.splits import name_some, summarize_faults, unwired_names
from ..runtime.errors import UserError
from ..runtime.progress import progress
from .score import Scores, score_image
from .submission import Submission, read_submission


def score_files(labels: Path, predictions: Path) -> Scores:
    """Each path is a folder of JSON files, a split that has one in `jsons/`, or a single file."""
    label_files, prediction_files = _json_files(labels), _json_files(predictions)
    if not label_files:
        raise UserError(f"{labels}: no .json labels here or in jsons/")
    if labels.is_file() and predictions.is_file():
        prediction_files = {labels.stem: predictions}

    per_image, faults, unlike_inputs = {}, [], []
    for name in progress(sorted(label_files), "Scoring"):
        try:
            label = read_submission(label_files[name], is_label=True)
            prediction = (
                read_submission(prediction_files[name], is_label=False) if name in prediction_files else None
            )
        except UserError as error:
            faults.append(str(error))
            continue
        per_image[name] = score_image(label, prediction)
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
        "Labels with no prediction, scored 0": label_files.keys() - prediction_files.keys(),
        "Predictions with no label, ignored": prediction_files.keys() - label_files.keys(),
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
    places = [place for place in (folder.parent / "images", folder) if place.is_dir()]
    return {path.stem: path for place in places for path in find_images(place, recursive=False)}


def _json_files(path: Path) -> dict[str, Path]:
    return by_stem([path] if path.is_file() else find_files(label_folder(path), {".json"}))


def _has_inputs(sheet: Submission) -> bool:
    return any(ports.inputs or ports.counts[0] for ports in sheet.ports)
