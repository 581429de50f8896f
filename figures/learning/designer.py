"""The designer turns a paper and a skill into a contract, or into a prose prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...runtime.errors import UserError
from ..compiler import MAX_PROMPT_CHARACTERS, compile_prompt
from ..contract import DEFAULT_SCOPE, MAX_EDGES, MAX_NODES, Contract, Design, bind
from ..records import RuleError
from ..render.layout import lay_out
from ..skill import Skill
from ..source import PaperText
from ..validator import validate
from .asking import Asker, paper_part, parse_reply

_ROLE = "You design the method figure of a research paper. Follow this drawing skill.\n\n{skill}"
_PROMPT_TASK = f"""\
Write a prompt from which an image model will draw the figure. That model sees nothing but your prompt, so \
spell out every label, arrow and condition. Answer with the prompt alone, in at most \
{MAX_PROMPT_CHARACTERS:,} characters."""
_CONTRACT_TASK = f"""\
Write a relation contract for the figure. Answer with one JSON object, in this form:

{{"title": "Draft and revise",
 "nodes": [
  {{"id": "task", "type": "input", "label": "Task"}},
  {{"id": "writer", "type": "operation", "label": "Writer", "owner": "Agent", "mark": "frozen"}},
  {{"id": "good", "type": "decision", "label": "Draft accepted?", "predicate": "accepted"}},
  {{"id": "notes", "type": "state", "label": "Notes", "owner": "Agent"}},
  {{"id": "answer", "type": "output", "label": "Answer"}}],
 "edges": [
  {{"source": "task", "target": "writer", "evidence": ["p1-b1"]}},
  {{"source": "writer", "target": "good", "label": "draft", "evidence": ["p1-b1"]}},
  {{"source": "good", "target": "answer", "guard": {{"predicate": "accepted", "value": true}},
   "evidence": ["p1-b2"]}},
  {{"source": "good", "target": "notes", "guard": {{"predicate": "accepted", "value": false}},
   "kind": "update", "owner": "Agent", "label": "add a note", "evidence": ["p1-b2"]}},
  {{"source": "notes", "target": "writer", "evidence": ["p1-b2"]}}]}}

Rules:
- Use at most {MAX_NODES} nodes and {MAX_EDGES} edges. Ids and labels are unique, of 80 characters or fewer.
- Nothing enters an input or leaves an output. Every node is reached from an input or a frozen state, and \
leads to an output.
- A decision names a predicate. Exactly two edges leave it, guarded by that predicate: one true, one false.
- A state has an owner and a reader, and is written by an edge of kind "update" unless it is marked \
"frozen". An edge of kind "init" builds a state once, beforehand. No other edge enters a state.
- An update ends at a state or at an operation marked "trainable", never at anything "frozen", and names the \
owner of its target.
- No edge joins a node to itself, and no two edges have the same source and target.
- Every edge cites the ids of the blocks that support it."""


@dataclass(frozen=True)
class Method:
    """How a paper becomes a picture."""

    design: Literal["contract", "prompt"] = "contract"
    renderer: Literal["builtin", "image"] = "builtin"
    scope: str = DEFAULT_SCOPE

    def __post_init__(self) -> None:
        if (self.design, self.renderer) == ("prompt", "builtin"):
            raise UserError("only an image model can draw a prose prompt; name one with --image-model")


def design(
    asker: Asker, key: str, paper: PaperText, skill: Skill, method: Method, names: Sequence[str] = ()
) -> Contract | str:
    """A valid contract, or a prompt within the limit. `names` are labels to use where they apply."""

    def parse(reply: str) -> Contract | str:
        if method.design == "prompt":
            return within_limit(reply.rpartition("</think>")[2].strip())
        contract = validate(bind(parse_reply(Design, reply), paper, method.scope))
        if method.renderer == "image":
            within_limit(compile_prompt(contract))
        else:
            lay_out(contract)
        return contract

    parts = [paper_part(paper), f"Scope of the figure: {method.scope}. Draw no experimental results."]
    if names:
        parts.append(f"Where the figure shows these parts, label them exactly so: {'; '.join(sorted(names))}")
    parts.append(_PROMPT_TASK if method.design == "prompt" else _CONTRACT_TASK)
    return asker.text(key, _ROLE.format(skill=skill.listing()), parts, parse)


def within_limit(prompt: str) -> str:
    if not 0 < len(prompt) <= MAX_PROMPT_CHARACTERS:
        problem = (
            f"the image prompt has {len(prompt):,} characters, and must have 1 to {MAX_PROMPT_CHARACTERS:,}"
        )
        raise RuleError("The design cannot be drawn", [problem])
    return prompt
