"""The graphs that `recognize` wrote, each with its picture."""

from pathlib import Path

from ..data.files import by_stem, find_files
from ..data.images import IMAGE_SUFFIXES, find_images, image_size
from ..data.labels import read_diagram
from ..data.splits import Example
from ..runtime.errors import UserError
from ..workflow.out_folder import sources_of


def check_results(folder: Path, images: Path | None) -> tuple[list[Example], list[str]]:
    """The sound graphs of a folder, and a message for each of the others."""
    graphs = by_stem(find_files(folder, {".json"}))
    if not graphs:
        raise UserError(
            f"{folder}: neither a split nor a folder of graphs; to recognise its pictures, add --out DIR"
        )
    pictures = _pictures(folder, images)
    examples = []
    faults = []
    for name, path in graphs.items():
        try:
            if name not in pictures:
                raise UserError(f"{path}: its picture was not found; name the pictures' folder with --images")
            examples.append(Example(name, pictures[name], read_diagram(path, image_size(pictures[name]))))
        except UserError as error:
            faults.append(str(error))
    return examples, faults


def _pictures(folder: Path, images: Path | None) -> dict[str, Path]:
    """Those in `images` come first, then those beside the graphs, then the files that `recognize` read."""
    sources = sources_of(folder).items()
    pictures = {
        stem: path for stem, path in sources if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()
    }
    pictures |= by_stem(find_images(folder, recursive=False))
    if images:
        pictures |= by_stem([images] if images.is_file() else find_images(images))
    return pictures
