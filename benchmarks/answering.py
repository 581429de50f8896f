"""How many questions are answered with no model, and how many of those rightly.

    diagramnet recognize SPLIT/images --out PREDICTIONS
    uv run benchmarks/answering.py SPLIT PREDICTIONS [--own] [--misses]

The questions are generated from SPLIT/readings.jsonl, in English and Chinese by turns. With --own, they are
those of the split's labels. They are answered from the recognised graphs.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random

from diagramnet.analysis.answers import answer_exactly
from diagramnet.analysis.exercises import make_questions
from diagramnet.data.diagram import Question
from diagramnet.data.labels import read_diagram
from diagramnet.data.readings import read_readings
from diagramnet.data.splits import read_split
from diagramnet.data.text import as_scored
from diagramnet.runtime.errors import UserError
from diagramnet.workflow.questions import allowed_answers

QUESTIONS_PER_DIAGRAM = 6


def generated(split: Path) -> Iterator[tuple[str, tuple[Question, ...]]]:
    for number, reading in enumerate(read_readings(split, pictures=False)):
        if not reading.undirected:  # such a wire has no right answer to "what feeds what"
            language = ("en", "zh")[number % 2]
            yield (
                reading.name,
                make_questions(reading.diagram, QUESTIONS_PER_DIAGRAM, language, Random(number)),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--own", action="store_true")
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    if arguments.own:
        asked = [(example.name, example.diagram.questions) for example in read_split(arguments.split)]
    else:
        asked = generated(arguments.split)
    counts = Counter()
    for name, questions in asked:
        diagram = read_diagram(arguments.predictions / f"{name}.json")
        for question in questions:
            counts["asked"] += 1
            with suppress(UserError):
                answer = answer_exactly(diagram, question, allowed_answers(question)).answer
                is_right = as_scored(answer) == as_scored(question.answer)
                counts["answered"] += 1
                counts["right"] += is_right
                if arguments.misses and not is_right:
                    print(name, question.text, *question.options, f"gave {answer}, not {question.answer}")
    print(f"{counts['asked']} asked, {counts['answered']} answered, {counts['right']} of those right")


if __name__ == "__main__":
    main()
