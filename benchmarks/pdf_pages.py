"""Precision and recall of the block diagrams found in PDFs, by their number on each page.

    uv run benchmarks/pdf_pages.py FOLDER

FOLDER holds NAME.pdf, and a pages.json of the form {"NAME": {"diagrams": [count on page 1, ...]}}.
"""

# The checker cannot follow the editable install to `diagramnet`.
# pyright: reportMissingImports=false

import argparse
from pathlib import Path

from diagramnet.data.schema import read_json
from diagramnet.workflow import Options, open_workflow
from diagramnet.workflow.batch import recognize_all
from diagramnet.workflow.sources import find_sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    labels = read_json(arguments.folder / "pages.json")
    options = Options(names="none", threads=arguments.threads)
    sources = find_sources([arguments.folder]).sources
    right = found = present = 0
    for outcome in recognize_all(open_workflow(options), options, sources):
        expected = labels[outcome.source.path.stem]["diagrams"][outcome.source.page - 1]
        right += min(len(outcome.found), expected)
        found += len(outcome.found)
        present += expected
        if len(outcome.found) != expected:
            print(outcome.error or f"{outcome.source}: found {len(outcome.found)} of {expected}")
    print(f"precision {right / found:.3f} ({right} of {found})")
    print(f"recall {right / present:.3f} ({right} of {present})")


if __name__ == "__main__":
    main()
