import json

import pytest

from diagramnet.runtime.errors import UserError
from diagramnet.training.trainers.resumable import MANIFEST, Checkpoints

LAYOUT = "2 rank(s) with ZeRO-3"


def draft(checkpoints, step):
    shard = checkpoints.drafts / f"checkpoint-{step}" / "shards" / "0.pt"
    shard.parent.mkdir(parents=True)
    shard.write_text(f"weights at step {step}")


@pytest.fixture
def checkpoints(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    for step in (8, 9, 10):
        draft(checkpoints, step)
        checkpoints.publish(step, LAYOUT, keep=2)
    return checkpoints


def test_the_last_are_kept_and_a_draft_is_never_resumed(checkpoints):
    assert {path.name for path in checkpoints.folder.iterdir()} == {"checkpoint-9", "checkpoint-10"}
    draft(checkpoints, 11)
    assert checkpoints.latest(LAYOUT).name == "checkpoint-10"


@pytest.mark.parametrize("name", ["shards/0.pt", MANIFEST])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_a_damaged_checkpoint_is_passed_over_and_then_replaced(checkpoints, name, damage):
    damage(checkpoints.folder / "checkpoint-10" / name)
    assert checkpoints.latest(LAYOUT).name == "checkpoint-9"

    draft(checkpoints, 10)
    checkpoints.publish(10, LAYOUT, keep=2)
    assert checkpoints.latest(LAYOUT).name == "checkpoint-10"


def test_other_ranks_cannot_resume(checkpoints):
    with pytest.raises(UserError, match=r"saved by 2 rank.* resumed by 4 rank"):
        checkpoints.latest("4 rank(s) with ZeRO-3")


def test_a_later_format_is_refused_and_not_taken_for_damage(checkpoints):
    (checkpoints.folder / "checkpoint-10" / MANIFEST).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="newer"):
        checkpoints.latest(LAYOUT)
