import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from diagramnet.cli.main import main
from diagramnet.figures.learning import ledger
from diagramnet.figures.selection import DIMENSIONS
from diagramnet.figures.validator import read_contract

PARENT_RULE = "Draw every arrow."


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples" / "figures"


@pytest.fixture(scope="session")
def rap(examples):
    return read_contract(examples / "rap.json")


@pytest.fixture
def figures(capsys):
    """Runs `diagramnet figures ...`, expects an exit status, and returns the output or the error."""

    def run(*arguments, status=0):
        code = main(["figures", *map(str, arguments)])
        captured = capsys.readouterr()
        assert code == status, captured.err
        return captured.err if status == 2 else captured.out

    return run


@pytest.fixture
def papers(tmp_path):
    paths = [tmp_path / f"{name}.txt" for name in ("alpha", "beta", "gamma", "delta", "epsilon")]
    for path in paths:
        path.write_text(f"The {path.stem} method solves a task.\n\nIt answers at once.\n")
    return paths


@pytest.fixture
def skill(tmp_path):
    (tmp_path / "skill").mkdir()
    (tmp_path / "skill" / "rules.md").write_text(f"{PARENT_RULE}\n")
    return tmp_path / "skill"


class ScriptedModel:
    """Plays every role. Its nth edit adds "Lesson n", and a skill with a later lesson draws a taller figure.

    The judge prefers the taller figure, so by default the second candidate wins both contests.
    """

    def __init__(self, server):
        self.server = server
        self.options = ["--model", "scripted", "--base-url", server.url]
        self.lessons = 0
        self.victim = None
        server.respond = self.respond

    @staticmethod
    def role(body):
        if "prompt" in body:
            return "image"
        system = body["messages"][0]["content"]
        roles = {"You design": "design", "You are a critic": "critic", "You maintain": "edit"}
        roles |= {"You revise": "policy", "You judge": "judge"}
        return next(role for opening, role in roles.items() if system.startswith(opening))

    def requests(self, role):
        return [body for body in self.server.requests if self.role(body) == role]

    def respond(self, body):
        if self.victim and len(self.server.requests) == self.victim[1]:
            self.victim[0].kill()
            self.victim[0].wait()
            return "nobody reads this"
        reply = getattr(self, self.role(body))(body)
        return json.dumps(reply) if isinstance(reply, dict) else reply

    def kill_at(self, request, *arguments):
        """Launch the command, and kill it while it waits for the reply to its nth request."""
        command = [sys.executable, "-m", "diagramnet.cli", "figures", *map(str, arguments)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            self.victim = (process, request)
            errors = process.stderr.read()
        assert process.returncode == -9, errors

    def design(self, body):
        lesson = int(body["messages"][0]["content"].partition("Lesson ")[2][:1] or 0)
        if "relation contract" not in self.server.text_of(body):
            return f"Draw a figure of height {40 + lesson}"
        evidence = ["p1-b1"]
        return {
            "nodes": [
                {"id": "task", "type": "input", "label": "Task"},
                {"id": "solve", "type": "operation", "label": "Solver" + " reconsiders-it" * 2 * lesson},
                {"id": "answer", "type": "output", "label": "Answer"},
            ],
            "edges": [
                {"source": "task", "target": "solve", "evidence": evidence},
                {"source": "solve", "target": "answer", "evidence": evidence},
            ],
        }

    def image(self, body):
        height = body["prompt"].rpartition(" ")[2]
        return Image.new("RGB", (60, int(height) if height.isdecimal() else 40), "white")

    def critic(self, body):
        return {"findings": [{"region": "middle", "problem": "the route is unclear", "blocks": ["p1-b2"]}]}

    def policy(self, body):
        return {"policy": "The evolved policy."}

    def edit(self, body):
        self.lessons += 1
        replacement = f"{PARENT_RULE} Lesson {self.lessons}."
        return {"edits": [{"file": "rules.md", "find": PARENT_RULE, "replace": replacement}]}

    def judge(self, body):
        first, second = (image.height for image in self.server.images_of(body))
        return self.verdict("tie" if first == second else "first" if first > second else "second")

    @staticmethod
    def verdict(choice):
        return dict.fromkeys((*DIMENSIONS, "overall"), choice)


@pytest.fixture
def model(scripted_server, monkeypatch):
    monkeypatch.setattr(ledger, "RETRY_PAUSES", (0, 0))
    return ScriptedModel(scripted_server)


@pytest.fixture
def prose(model):
    """Options for the paper's own route: a prose prompt, drawn by an image model."""
    return [*model.options, "--design", "prompt", "--image-model", "painter"]
