import json

import pytest

from diagramnet.figures.learning.outcome import read_outcome, skills_at
from diagramnet.figures.learning.updater import DEFAULT_POLICY
from diagramnet.figures.skill import read_skill


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def adapt(papers, skill, run):
    return ["adapt", *papers[:3], "--skill", skill, "--out", run]


def final_rules(run):
    return read_skill(run / "skill.json").files["rules.md"]


@pytest.mark.parametrize(("mode", "policy"), [("fixed", DEFAULT_POLICY), ("evolving", "The evolved policy.")])
def test_a_killed_run_resumes_and_promotes_its_winner(figures, model, adapt, run, mode, policy):
    command = [*adapt, "--mode", mode, *model.options]
    model.kill_at({"fixed": 5, "evolving": 9}[mode], *command)
    assert "is accepted" in figures(*command)
    assert "Lesson 2" in final_rules(run) and (run / "policy.md").read_text() == policy
    first, second = (model.requests("edit")[index]["messages"][0]["content"] for index in (0, -1))
    assert DEFAULT_POLICY in first and policy in second
    assert "Source, page 1: It answers at once." in model.server.text_of(model.requests("edit")[0])
    # 5 designs, a critique, a policy, 2 proposals and 4 judgements, and the call that was cut off.
    account = json.loads((run / "account.json").read_text())
    assert (account["text_calls"], account["lost_calls"], account["input_tokens"]) == (14, 1, 130)
    figures(*command)
    assert len(model.server.requests) == 14


def test_each_stage_uses_its_own_paper(figures, model, prose, adapt):
    figures(*adapt, *prose)
    texts = [model.server.text_of(body) for body in model.requests("design")]
    assert [text.partition("] The ")[2].split()[0] for text in texts] == [
        "alpha",
        "beta",
        "beta",
        "gamma",
        "gamma",
    ]
    assert len(model.requests("image")) == 5


def test_a_judge_that_favours_a_position_promotes_nothing(figures, model, prose, adapt, run):
    model.judge = lambda body: model.verdict("second") | {"legibility": "tie"}
    assert "The parent stays" in figures(*adapt, "--mode", "evolving", *prose)
    outcome = read_outcome(run)
    assert (outcome.competition.preference, outcome.acceptance.challenger) == (0.5, outcome.candidates[0])
    assert len({skill.id for skill in skills_at(run)}) == 3
    assert "overall winner in 2 of 2 pairs, and 8 of 10 dimension" in figures("analyze", "--runs", run)


@pytest.mark.parametrize(
    ("verdicts", "rules"),
    [(["second", "first", "first", "second"], ""), (["first", "second", "second", "tie"], " Lesson 1.")],
    ids=["its candidate is rejected", "the other candidate is accepted"],
)
def test_the_policy_is_promoted_only_with_its_skill(figures, model, prose, adapt, run, verdicts, rules):
    choices = iter(verdicts)
    model.judge = lambda body: model.verdict(next(choices))
    figures(*adapt, "--mode", "evolving", *prose)
    assert final_rules(run) == f"Draw every arrow.{rules}\n"
    assert (run / "policy.md").read_text() == DEFAULT_POLICY


def test_empty_edit_lists_are_valid_and_need_no_contest(figures, model, prose, adapt):
    model.edit = lambda body: {"edits": []}
    assert "The parent stays" in figures(*adapt, *prose)
    assert not model.requests("judge")


def test_proposals_are_archived_before_selection(figures, model, prose, adapt, run):
    assert "budget of 6 calls is spent" in figures(*adapt, *prose, "--budget", 6, status=2)
    assert len(model.server.requests) == 6 and not model.requests("judge")
    proposals = [json.loads(path.read_text()) for path in (run / "proposals").glob("*.json")]
    assert len(proposals) == 2 and all(read_skill(run / "skills" / f"{p['skill']}.json") for p in proposals)


def test_an_edit_outside_the_skill_changes_nothing(figures, model, prose, adapt, run, papers):
    model.edit = lambda body: {"edits": [{"file": str(papers[0]), "find": "alpha", "replace": "omega"}]}
    assert "the skill has no file" in figures(*adapt, *prose, status=2)
    assert "alpha" in papers[0].read_text() and len(list((run / "skills").iterdir())) == 1
    del model.edit
    figures(*adapt, *prose)
    assert len(model.requests("critic")) == 1 and "Lesson 2" in final_rules(run)


def test_a_bad_set_up_is_refused_before_any_call(figures, model, adapt, papers):
    assert "--references" in figures(*adapt, *model.options, "--judge", "check", status=2)
    assert "--image-model" in figures(*adapt, *model.options, "--design", "prompt", status=2)
    papers[2].write_text(papers[0].read_text())
    assert "the same paper" in figures(*adapt, *model.options, status=2)
    assert not model.server.requests
