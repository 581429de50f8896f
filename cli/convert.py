"""`diagramnet convert`: a recognised or corrected graph in another format."""

import argparse
import sys
from pathlib import Path

from ..data.files import find_files
from ..data.labels import read_diagram
from ..export.formats import FORMATS
from ..runtime.errors import UserError
from .format_flags import add_format_flag, chosen_formats


def main(argv: list[str]) -> int:
    """0 if all went well, or 1 if a file was skipped."""
    arguments = _parse(argv)

    from ..workflow.out_folder import OutFolder
    from ..workflow.sources import Source, Stems, describe_failure

    sources = [Source(file) for file in _graph_files(arguments.graphs)]
    out = OutFolder(arguments.out, sources, arguments.overwrite) if arguments.out else None
    stems = Stems(sources)
    failures = []
    for source in sources:
        stem = stems.take(source.stem)
        try:
            diagram = read_diagram(source.path)
            texts = {FORMATS[name].suffix: FORMATS[name].render(diagram, stem) for name in arguments.format}
            if out:
                out.write(
                    source,
                    stem,
                    {suffix: text.encode(errors="backslashreplace") for suffix, text in texts.items()},
                )
        except (UserError, OSError) as error:
            failures.append(describe_failure(source, error))
            continue
        if not out:
            sys.stdout.writelines(texts.values())
        elif stem != source.stem:
            print(f"{source}: another input has the same stem, so this is written as {stem}", file=sys.stderr)
    if len(failures) == len(sources):
        raise UserError("\n".join(failures))
    for failure in failures:
        print(f"skipped {failure}", file=sys.stderr)
    if out:
        print(
            f"converted {len(sources) - len(failures)} of {len(sources)} into {arguments.out}",
            file=sys.stderr,
        )
    return 1 if failures else 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="diagramnet convert", description="Write recognised or corrected graphs in other formats."
    )
    add = parser.add_argument
    add("graphs", nargs="+", type=Path, metavar="GRAPH", help="a native or contest JSON, or a folder of them")
    add_format_flag(parser, required=True)
    add("--out", type=Path, metavar="DIR", help="write DIR/<stem>.<ext> instead of printing")
    add("--overwrite", action="store_true", help="replace even files that were edited or are not ours")
    arguments = parser.parse_intermixed_args(argv)
    arguments.format = chosen_formats(parser, arguments.format)
    return arguments


def _graph_files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        folder = path / "jsons" if (path / "jsons").is_dir() else path
        found = find_files(folder, {".json"}) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path}: no .json files in this folder")
        files += found
    return list(dict.fromkeys(files))
