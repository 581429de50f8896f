"""The updater turns a critique into edits to the skill, following a policy that can itself be revised."""

from pydantic import Field

from ..records import StrictRecord
from ..skill import MAX_CHANGED_CHARACTERS, MAX_EDITS, Edit, Skill
from .asking import Asker, parse_reply
from .critic import Critique

DEFAULT_POLICY = """\
For each finding, ask which decision of the designer caused it, and whether a different paper could call for \
the same decision. If not, change nothing. If so, find the rule that should have prevented it. Sharpen that \
rule before adding another, and say when it applies and what the designer must then write down. Keep the \
paper's names, numbers and particular answers out of the skill. Prefer one small edit to several large ones.
"""

_EDITOR_ROLE = "You maintain a reusable skill for drawing method figures. Follow this policy.\n\n{policy}"
_EDIT_TASK = f"""\
Propose edits to the skill that would improve the first figure drawn for a different paper. Answer with \
one JSON object:

{{"edits": [{{"file": "name of an existing file", "find": "exact text", "replace": "new text"}}]}}

Edits apply in order, and each find text must occur exactly once in its file. The list may be empty. \
Make at most {MAX_EDITS} edits, whose find and replace texts total at most {MAX_CHANGED_CHARACTERS:,} \
characters."""
_POLICY_ROLE = "You revise the policy by which critiques of figures are turned into edits to a drawing skill."
_POLICY_TASK = f"""\
Rewrite the policy so that it draws more general and more exact lessons from findings such as these. Say \
nothing about this particular paper. Answer with one JSON object, {{"policy": "the whole new policy"}}, \
in at most {MAX_CHANGED_CHARACTERS:,} characters."""


class _Edits(StrictRecord):
    edits: tuple[Edit, ...]


class _Policy(StrictRecord):
    policy: str = Field(pattern=r"\S", max_length=MAX_CHANGED_CHARACTERS)


def propose_edits(asker: Asker, key: str, skill: Skill, critique: Critique, policy: str) -> tuple[Edit, ...]:
    def parse(reply: str) -> tuple[Edit, ...]:
        edits = parse_reply(_Edits, reply).edits
        skill.edited(edits)
        return edits

    parts = [f"The skill:\n{skill.listing()}", _findings(critique), _EDIT_TASK]
    return asker.text(key, _EDITOR_ROLE.format(policy=policy), parts, parse)


def propose_policy(asker: Asker, key: str, policy: str, critique: Critique) -> str:
    parts = [f"The policy:\n{policy}", _findings(critique), _POLICY_TASK]
    return asker.text(key, _POLICY_ROLE, parts, lambda reply: parse_reply(_Policy, reply).policy)


def _findings(critique: Critique) -> str:
    return f"Findings on a figure drawn with the skill:\n{critique.listing()}"
