import re
from collections import Counter
from random import Random

import numpy as np
import pytest
import sympy

from diagramnet.data.synth import SynthConfig, generate, systems, text_questions
from diagramnet.data.synth.config import FAMILIES
from diagramnet.data.synth.qa.domains import domain_problems
from diagramnet.data.synth.qa.problem import speaking
from diagramnet.data.synth.qa.transfer import transfer_problem

ENGLISH = speaking("en")


def answer_text(question):
    return question.options["ABCD".index(question.answer)][3:] if question.options else question.answer


def check_form(question):
    assert question.reasoning.startswith("1. ")
    if question.kind == "multiple_choice":
        assert [option[:3] for option in question.options] == ["A. ", "B. ", "C. ", "D. "]
        assert len({option[3:] for option in question.options}) == 4
    else:
        assert re.fullmatch(r"\d+(\.\d+)?", question.answer)
    assert answer_text(question).removeprefix("It ") in question.reasoning


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_questions_and_they_leave_the_picture_alone(family):
    for seed, language in enumerate(("en", "zh", "en")):
        image, diagram = generate(seed, SynthConfig(families=(family,), questions=6, languages=(language,)))
        assert image == generate(seed, SynthConfig(families=(family,)))[0]
        assert 2 <= len({question.text for question in diagram.questions}) == len(diagram.questions) <= 6
        for question in diagram.questions:
            check_form(question)
            assert ("框图" in question.text) == (language == "zh")


def test_answers_about_structure_agree_with_the_edges():
    checked = 0
    for seed in range(20):
        _, diagram = generate(seed, SynthConfig(style="simple", questions=20, languages=("en",)))
        graph = diagram.to_networkx()
        for question in diagram.questions:
            if match := re.search("(How many|Which) components? (does|feeds?) “(.*)”", question.text):
                neighbours = (graph.succ if match[2] == "does" else graph.pred)[match[3]]
                checked += 1
                if match[1] == "Which":
                    assert [o[0] for o in question.options if o[3:] in neighbours] == [question.answer]
                else:
                    assert answer_text(question) == str(len(neighbours))
    assert checked > 100


def test_pll_answer_follows_from_the_printed_dividers():
    for seed in range(20):
        plan = systems.pll(Random(seed))
        frequency = float(re.search(r"(\d+) MHz", plan.blocks[0].text)[1])
        for block in plan.blocks:
            if block.role == "Divider":
                ratio = int(re.search(r"\d+$", block.text)[0])
                frequency *= ratio if block.row == 1 else 1 / ratio
        answers = [problem.answer for problem in domain_problems("pll", plan.facts, ENGLISH, Random(0))]
        assert answers[:1] == ([] if any(block.text == "FCW" for block in plan.blocks) else [frequency])


@pytest.mark.parametrize("seed", range(12))
def test_transfer_function_solves_the_node_equations(seed):
    plan, rng = systems.control_loop(Random(seed)), Random(0)
    values = {name: rng.uniform(0.5, 2) for name in ("s", "F1", *(f"{a}{i}" for a in "GH" for i in "1234"))}

    def evaluate(text):
        return float(sympy.sympify(text).subs(values))

    matrix = np.eye(len(plan.blocks))
    for link in plan.links:
        cell = plan.blocks.index(link.target), plan.blocks.index(link.source)
        matrix[cell] -= evaluate(link.target.gain) * (-1 if link.sign == "−" else 1)
    output = next(i for i, block in enumerate(plan.blocks) if block.text == "$Y(s)")
    problem = transfer_problem(plan, ENGLISH)
    assert evaluate(problem.answer) == pytest.approx(np.linalg.inv(matrix)[output, 0])
    for mistake in set(problem.mistakes) - {problem.answer}:
        assert evaluate(mistake) != pytest.approx(evaluate(problem.answer))


def test_text_questions_cover_the_domains_with_balanced_letters():
    questions = text_questions(0, 1500)
    assert questions[:20] == text_questions(0, 20)
    for question in questions:
        check_form(question)
    letters = Counter(question.answer for question in questions if question.options)
    assert all(0.21 < letters[letter] / letters.total() < 0.29 for letter in "ABCD")
    text = " ".join(question.text for question in questions)
    assert "diagram" not in text
    for word in ("pole", "duty", "image frequency", "PLL", "ADC", "downsampled", "PAM", "锁相环"):
        assert word in text
