"""The Knowledge agent: computes the answers, or asks a model with the QA adapter and the extracted graph."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from PIL import Image

from ..data.diagram import Diagram, Question
from ..runtime.errors import UserError
from ..tasks.answers import Unparsable, parse_qa
from ..tasks.prompts import ANSWER_MARK, Prompt, pointing_at_names, qa_prompt
from ..vlm.interface import GREEDY, Model, Query, Sampling
from .answer_log import AnswerLog, Problem
from .questions import allowed_answers, bare_answer

_BARE_ANSWER_TOKENS = 48


class ExactKnowledge:
    """Answers what can be computed from the graph, and leaves the rest empty."""

    def answer(self, image: Image.Image | None, diagram: Diagram, log: AnswerLog) -> Sequence[Question]:
        from ..analysis.answers import answer_exactly  # SymPy is slow to import

        questions = list(diagram.questions)
        for index, question in enumerate(questions):
            try:
                questions[index] = answer_exactly(diagram, question, allowed_answers(question))
            except UserError as error:
                reason = f"{str(error).splitlines()[0]}, and no model is configured; name one with --model"
                log.problems.append(Problem("qa", index, reason, ""))
        return questions


@dataclass(frozen=True)
class VlmKnowledge:
    model: Model
    votes: int = 1
    """With more than one, answers are sampled and the commonest wins."""
    graph: bool = True
    reason: bool = True
    max_new_tokens: int = 1024
    """Room for the reasoning."""
    pointers: bool = False

    def answer(self, image: Image.Image | None, diagram: Diagram, log: AnswerLog) -> Sequence[Question]:
        questions = dict(enumerate(diagram.questions))
        answered = self._ask(image, diagram, questions, self.reason, log)
        # Reasoning that rambles or is cut off holds no answer, so those questions are put again without it.
        if self.reason and (left := {i: q for i, q in questions.items() if i not in answered}):
            answered |= self._ask(image, diagram, left, False, log)
        return [answered.get(index, question) for index, question in questions.items()]

    def _ask(
        self,
        image: Image.Image | None,
        diagram: Diagram,
        questions: dict[int, Question],
        reason: bool,
        log: AnswerLog,
    ) -> dict[int, Question]:
        prompts = [qa_prompt(q, diagram if self.graph else None, reason) for q in questions.values()]
        if self.pointers:
            prompts = [pointing_at_names(prompt, diagram) for prompt in prompts]
        tokens = self.max_new_tokens if reason else _BARE_ANSWER_TOKENS
        queries = [
            Query(replace(prompt, choices=prompt.choices or allowed_answers(question)), tokens)
            for prompt, question in zip(prompts, questions.values(), strict=True)
        ]
        sampling = GREEDY if self.votes == 1 else Sampling(temperature=0.7, top_p=0.95, count=self.votes)
        replies = self.model.answer(image, queries, sampling, adapter="qa")
        answered = {}
        for (index, question), prompt, texts in zip(questions.items(), prompts, replies, strict=True):
            parse = partial(_parse, question=question, prompt=prompt)
            if ballots := [ballot for text in texts if (ballot := log.read(text, parse, "qa", index))]:
                answered[index] = _majority(ballots)
        return answered


def _parse(text: str, question: Question, prompt: Prompt) -> Question:
    try:
        reasoning, answer = parse_qa(text, prompt)
    except Unparsable:
        # A reply that is nothing but an offered answer is clear without the mark.
        if len(text.strip()) > 3 if prompt.choices else not allowed_answers(question):
            raise
        reasoning, answer = parse_qa(f"{ANSWER_MARK} {text}", prompt)
    return replace(question, answer=bare_answer(answer, question), reasoning=reasoning)


def _majority(ballots: Sequence[Question]) -> Question:
    """A tie goes to the earlier answer."""
    spellings = ["".join(ballot.answer.casefold().split()) for ballot in ballots]
    [(winner, _)] = Counter(spellings).most_common(1)
    return ballots[spellings.index(winner)]
