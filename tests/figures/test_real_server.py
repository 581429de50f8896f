"""SmolVLM-256M is too small to follow the rules. This shows only that the calls work."""

from contextlib import suppress

import pytest
from PIL import Image

from diagramnet.figures.learning.adapt import judge_by_model
from diagramnet.figures.learning.asking import Asker
from diagramnet.figures.learning.critic import Critique, criticise
from diagramnet.figures.learning.designer import Method, design
from diagramnet.figures.learning.ledger import Call, Ledger, Models
from diagramnet.figures.learning.updater import propose_edits, propose_policy
from diagramnet.figures.records import RuleError, read_record
from diagramnet.figures.skill import read_skill
from diagramnet.figures.source import read_source
from diagramnet.vlm.served import Endpoint


@pytest.mark.slow
def test_every_text_role_is_answered_by_a_real_server(real_server, papers, skill, tmp_path):
    models = Models(Endpoint(real_server.model, real_server.url), max_tokens=8, temperature=0)
    paper, rules, image = read_source(papers[0]), read_skill(skill), Image.new("RGB", (64, 64), "white")
    nothing = Critique(findings=())

    def play_every_role():
        asker = Asker(Ledger(tmp_path / "calls", models, None, print), first_outputs_only=True)
        for role in (
            lambda: design(asker, "design", paper, rules, Method()),
            lambda: criticise(asker, "critic", paper, image),
            lambda: propose_edits(asker, "edit", rules, nothing, "Change little."),
            lambda: propose_policy(asker, "policy", "Change little.", nothing),
            lambda: judge_by_model(asker, "judge", paper, image, image),
        ):
            with suppress(RuleError):
                role()
        return asker.ledger

    paid = play_every_role()
    calls = {path.name: read_record(Call, path) for path in (tmp_path / "calls").iterdir()}
    assert {name.partition(".")[0] for name in calls} == {"design", "critic", "edit", "policy", "judge"}
    assert all(call.reply and call.input_tokens > 50 and call.output_tokens for call in calls.values())
    replayed = play_every_role()
    assert replayed.sent == 0 and replayed.account() == paid.account()
