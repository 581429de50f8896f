import json

import pytest

from diagramnet.figures.learning.archive import Archive
from diagramnet.figures.learning.transfer import plan
from diagramnet.figures.skill import Skill
from diagramnet.figures.source import read_source


@pytest.fixture
def adapted(figures, model, prose, papers, skill, tmp_path):
    figures("adapt", *papers[:3], "--skill", skill, "--out", tmp_path / "adapt", *prose)
    model.server.requests.clear()
    return tmp_path / "adapt"


def test_the_schedule_is_a_seeded_order_of_the_whole_matrix(papers):
    sources, skills = (
        [read_source(path) for path in papers[:2]],
        [Skill(files={"a": text}) for text in "abca"],
    )
    first, again, other = (plan(sources, skills, 2, seed).schedule for seed in (1, 1, 2))
    assert first == again != other and set(first) == set(other) and len(set(first)) == 2 * 3 * 2


def test_a_run_survives_a_kill_and_its_budget_without_paying_twice(
    figures, model, prose, papers, adapted, tmp_path
):
    run = tmp_path / "run"
    command = ["transfer", *papers[3:], "--skills", adapted, "--out", run, *prose]
    model.kill_at(8, *command)
    assert "budget of 15 calls" in figures(*command, "--budget", 15, status=2)
    assert len(model.server.requests) == 15
    assert "12 of 12 figures" in figures(*command)
    assert json.loads((run / "account.json").read_text()) == {
        "format_version": 1,
        "text_calls": 12,
        "image_calls": 13,
        "repairs": 0,
        "lost_calls": 1,
        "input_tokens": 120,
        "output_tokens": 36,
    }
    assert len(model.server.requests) == 25
    lessons = [
        body["messages"][0]["content"].partition("Lesson ")[2][:1] or "0" for body in model.requests("design")
    ]
    assert [f"S{lesson}" for lesson in lessons] == [
        cell.skill for cell in Archive(run).manifest("transfer").schedule
    ]
    assert "started with other seed" in figures(*command, "--seed", 1, status=2)


def test_papers_that_shaped_a_skill_are_refused(figures, model, prose, papers, adapted, tmp_path):
    renamed = papers[1].rename(tmp_path / "fresh.txt")
    for skills in (adapted, adapted / "skill.json"):
        command = ["transfer", renamed, "--skills", skills, "--out", tmp_path / "run", *prose]
        assert "already used" in figures(*command, status=2)
    assert not model.server.requests


def test_a_failed_first_output_is_never_drawn_again(figures, model, prose, papers, skill, tmp_path):
    refusal = model.server.error(400, "not allowed", code="content_policy_violation")
    model.server.script("x" * 12_001, "x" * 12_001, "A prompt", refusal)
    command = [
        "transfer",
        papers[0],
        "--skills",
        skill,
        "--repetitions",
        3,
        "--out",
        tmp_path / "run",
        *prose,
    ]
    printed = figures(*command)
    assert "1 of 3 figures" in printed and "12,001 characters" in printed and "not allowed" in printed
    assert figures(*command) == printed and len(model.server.requests) == 6
