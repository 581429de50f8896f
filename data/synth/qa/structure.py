"""Questions about what connects to what."""

from collections.abc import Iterator
from random import Random

import networkx

from ...diagram import Diagram
from .problem import Exercise, Say


def structure_problems(diagram: Diagram, legible: list[str], say: Say, rng: Random) -> Iterator[Exercise]:
    """Questions name only the `legible` components: those whose name is printed, and printed once."""
    graph = diagram.to_networkx()

    def listed(names: list[str]) -> str:
        return say(", ", "、").join(names) or say("none", "无")

    yield Exercise(
        say("How many components are there?", "图中共有多少个模块？"),
        [
            say("The components are: ", "各模块为：") + listed(list(graph)),
            say("Count them: ", "计数得：") + str(len(graph)),
        ],
        len(graph),
    )
    for name in rng.sample(legible, min(3, len(legible))):
        targets, sources = list(graph.successors(name)), list(graph.predecessors(name))
        outputs = say(f"The wires from “{name}” reach: ", f"“{name}”的输出连到：") + listed(targets)
        inputs = say(f"The wires into “{name}” come from: ", f"“{name}”的输入来自：") + listed(sources)
        others = [other for other in rng.sample(legible, len(legible)) if other != name]
        for neighbours, opposite, step, how_many, which in (
            (
                targets,
                sources,
                outputs,
                say(f"How many components does “{name}” drive directly?", f"“{name}”直接驱动几个模块？"),
                say(f"Which component does “{name}” drive directly?", f"“{name}”直接驱动哪个模块？"),
            ),
            (
                sources,
                targets,
                inputs,
                say(f"How many components feed “{name}” directly?", f"有几个模块直接连到“{name}”的输入？"),
                say(f"Which component feeds “{name}” directly?", f"哪个模块直接连到“{name}”的输入？"),
            ),
        ):
            count = say("Count them: ", "计数得：") + str(len(neighbours))
            yield Exercise(
                how_many, [step, count], len(neighbours), [len(opposite), len({*sources, *targets})]
            )
            if right := [other for other in others if other in neighbours]:
                # Reading an arrow backwards is the likeliest slip.
                wrong = sorted((o for o in others if o not in neighbours), key=lambda o: o not in opposite)
                yield Exercise(which, [step], right[0], wrong)
        paths = networkx.single_source_shortest_path(graph, name)
        if distant := [other for other in others if len(paths.get(other, ())) > 2]:
            path = paths[distant[0]]
            yield Exercise(
                say(
                    f"How many components lie between “{name}” and “{path[-1]}” on the shortest signal path "
                    "from the first to the second?",
                    f"从“{name}”到“{path[-1]}”的最短信号通路中间经过几个模块？",
                ),
                [
                    say("Follow the arrows: ", "沿箭头方向：") + " → ".join(path),
                    say("Leave out the two ends: ", "去掉首尾两个模块：")
                    + f"{len(path)} - 2 = {len(path) - 2}",
                ],
                len(path) - 2,
            )
