"""How often a text or a sign is right, by its confidence. `diagramnet score` gives the other measures.

diagramnet recognize SPLIT/images --out found
uv run benchmarks/reading.py SPLIT found
"""

# The checker cannot follow the editable install to `diagramnet`.
# pyright: reportMissingImports=false

import argparse
from pathlib import Path

from accuracy import print_bands

from diagramnet.data.geometry import match_boxes
from diagramnet.data.labels import read_diagram
from diagramnet.data.readings import ILLEGIBLE, read_readings
from diagramnet.reader.markup import comparable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("found", type=Path)
    arguments = parser.parse_args()
    texts = []
    signs = []
    for reading in read_readings(arguments.split):
        label = reading.diagram
        found = read_diagram(arguments.found / f"{reading.name}.json")
        twins = match_boxes(found.boxes, label.boxes)
        for index, twin in twins.items():
            component = found.components[index]
            wanted = label.components[twin].text
            if component.text and wanted != ILLEGIBLE:
                texts.append((component.text_confidence, comparable(component.text) == comparable(wanted)))
        labelled = {(edge.source, edge.target): edge.sign for edge in label.edges}
        for edge in found.edges:
            sign = labelled.get((twins.get(edge.source), twins.get(edge.target)))
            if sign and edge.sign_confidence is not None:
                signs.append((edge.sign_confidence, edge.sign == sign))
    print_bands(texts, "texts", (0, 0.5, 0.8, 0.95, 1))
    print_bands(signs, "signs", (0.5, 0.8, 0.95, 1))


if __name__ == "__main__":
    main()
