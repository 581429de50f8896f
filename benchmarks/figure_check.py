"""How well `figures check` reads seeded figures, and whether it catches faults planted in them.

uv run benchmarks/figure_check.py

Each picture has two arrows reversed, two left out, and one decision's guards swapped. The check was developed
on the built-in renderer with seeds from 1000, and never on the second engine.
"""

import argparse
import random
import textwrap
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import pygraphviz

from diagramnet.data.images import load_image
from diagramnet.figures.check import Check, check
from diagramnet.figures.contract import Contract, Guard, Relation
from diagramnet.figures.reading import FigureReader
from diagramnet.figures.render.layout import lay_out
from diagramnet.figures.render.paint import paint, save_figure
from diagramnet.figures.synthetic import random_contract
from diagramnet.runtime.atomic import write_bytes
from diagramnet.runtime.machine import usable_cores
from diagramnet.runtime.progress import counting

MEASURES = (
    "Drawn edges recovered",
    "Reversals caught",
    "Omissions caught",
    "Swapped guards caught",
    "Sound edges reported as faulty",
    "Edges read that were not drawn",
)


@dataclass(frozen=True)
class Faults:
    reversed: list[Relation]
    omitted: list[Relation]
    swapped: list[Relation]


def plant(contract: Contract, seed: int) -> Faults:
    rng = random.Random(seed)
    pairs = {edge.ends for edge in contract.edges}
    # Reversing one of two opposed arrows would draw an arrow twice.
    plain = [edge for edge in contract.edges if not edge.guard and edge.ends[::-1] not in pairs]
    chosen = rng.sample(plain, min(4, len(plain)))
    decision = rng.choice([node.id for node in contract.nodes if node.type == "decision"])
    return Faults(chosen[:2], chosen[2:], [edge for edge in contract.edges if edge.source == decision])


def with_swapped_guards(contract: Contract, faults: Faults) -> Contract:
    def swap(edge: Relation) -> Relation:
        if edge.guard is None or edge not in faults.swapped:
            return edge
        return edge.model_copy(
            update={"guard": Guard(predicate=edge.guard.predicate, value=not edge.guard.value)}
        )

    return contract.model_copy(update={"edges": tuple(map(swap, contract.edges))})


def draw_built_in(contract: Contract, faults: Faults) -> bytes:
    layout = lay_out(contract)
    kept = [edge for edge in contract.edges if edge not in faults.omitted]
    routes = {edge: layout.routes[edge][:: -1 if edge in faults.reversed else 1] for edge in kept}
    captions = {edge: layout.captions[edge] for edge in kept if edge.caption}
    return save_figure(paint(contract, replace(layout, routes=routes, captions=captions)), "png")


def draw_second_engine(contract: Contract, faults: Faults) -> bytes:
    """Graphviz alone: a spring layout, slanted and curved arrows, serif type, diamonds and ellipses."""
    graph = pygraphviz.AGraph(directed=True, strict=False, splines="true", sep="+18", K=1.0, dpi=130, start=1)
    shapes = {"operation": "box", "decision": "diamond", "state": "box3d"}
    for node in contract.nodes:
        label = "\\n".join([*textwrap.wrap(node.label, 16), *([f"({node.mark})"] if node.mark else [])])
        graph.add_node(node.id, label=label, shape=shapes.get(node.type, "ellipse"))
    for index, owner in enumerate(contract.owners):
        graph.add_subgraph([n.id for n in contract.nodes if n.owner == owner], f"cluster{index}", label=owner)
    for edge in contract.edges:
        if edge not in faults.omitted:
            ends = edge.ends[:: -1 if edge in faults.reversed else 1]
            graph.add_edge(*ends, label=edge.caption, arrowhead="vee")
    return graph.draw(format="png", prog="fdp") or b""


ENGINES = {"built-in": draw_built_in, "fdp": draw_second_engine}


def tally(result: Check, faults: Faults) -> list[tuple[str, bool]]:
    """A fault counts as caught only under its own name, and with both of its nodes found."""
    status = result.edges
    drawn = [edge for edge in status if edge not in faults.omitted]
    recovered = [
        (status[e] == "reversed") if e in faults.reversed else status[e] not in ("missing", "reversed")
        for e in drawn
    ]
    omissions = [
        status[e] == "missing" and not set(e.ends) & set(result.missing_nodes) for e in faults.omitted
    ]
    read = [edge for edge in status if status[edge] != "missing"]
    outcomes = (
        recovered,
        [status[edge] == "reversed" for edge in faults.reversed],
        omissions,
        [any(status[edge] == "wrong_guard" for edge in faults.swapped)],
        [status[edge] != "correct" for edge in drawn if edge not in faults.reversed + faults.swapped],
        [edge not in drawn or not recovered[drawn.index(edge)] for edge in read] + [True] * len(result.extra),
    )
    return [
        (measure, outcome) for measure, group in zip(MEASURES, outcomes, strict=True) for outcome in group
    ]


@cache
def reader(detector: Path | None, tracer: Path | None) -> FigureReader:
    return FigureReader(detector, tracer, threads=1)


def measure(arguments: argparse.Namespace, engine: str, seed: int) -> list[tuple[str, bool]]:
    contract = random_contract(seed)
    faults = plant(contract, seed)
    png = ENGINES[engine](with_swapped_guards(contract, faults), faults)
    if arguments.save:
        write_bytes(arguments.save / f"{engine}-{seed}.png", png)
    return tally(check(reader(arguments.detector, arguments.tracer).read(load_image(png)), contract), faults)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--contracts", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--engines", nargs="+", choices=list(ENGINES), default=list(ENGINES))
    parser.add_argument("--detector", type=Path, help="default: the shipped weights")
    parser.add_argument("--tracer", type=Path, help="default: the shipped weights")
    parser.add_argument("--workers", type=int, default=min(usable_cores(), 8))
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the pictures")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.contracts)
    counts = {engine: Counter[tuple[str, bool]]() for engine in arguments.engines}
    with (
        ProcessPoolExecutor(arguments.workers) as pool,
        counting("Pictures", len(seeds) * len(counts)) as advance,
    ):
        for engine, count in counts.items():
            for outcomes in pool.map(partial(measure, arguments, engine), seeds):
                count.update(outcomes)
                advance()
    print(f"| {len(seeds)} contracts | {' | '.join(counts)} |\n|---|{'---|' * len(counts)}")
    for name in MEASURES:
        shares = [(count[name, True], count[name, True] + count[name, False]) for count in counts.values()]
        print(f"| {name} |", *(f"{hits / max(total, 1):.1%} ({hits}/{total}) |" for hits, total in shares))


if __name__ == "__main__":
    main()
