import json

import networkx
import pytest

from diagramnet.figures.compiler import MAX_PROMPT_CHARACTERS, compile_prompt
from diagramnet.figures.contract import Contract
from diagramnet.figures.records import digest
from diagramnet.figures.source import read_source
from diagramnet.figures.synthetic import random_contract
from diagramnet.figures.validator import find_problems, read_contract


def node(contract, id):
    return next(node for node in contract["nodes"] if node["id"] == id)


def edge(contract, source, target):
    return next(edge for edge in contract["edges"] if (edge["source"], edge["target"]) == (source, target))


def add(contract, source, target, **fields):
    contract["edges"].append({"source": source, "target": target, "evidence": ["p1-b3"], **fields})


def add_step(contract):
    contract["nodes"].append({"id": "stray", "type": "operation", "label": "Stray"})


FAULTS = {
    "two nodes have the id": lambda c: node(c, "agent").update(id="world"),
    "two nodes have the label": lambda c: node(c, "agent").update(label="EXPANSION"),
    "is listed twice": lambda c: add(c, "question", "selection"),
    "unknown node 'nowhere'": lambda c: add(c, "selection", "nowhere"),
    "loops with no condition": lambda c: add(c, "selection", "selection"),
    "0 routes guarded by true": lambda c: c["edges"].remove(edge(c, "terminal", "backup")),
    "2 routes guarded by false": lambda c: edge(c, "terminal", "backup")["guard"].update(value=False),
    "leaves a decision with no guard": lambda c: add(c, "terminal", "simulation"),
    "its decision tests 'leaf_is_terminal'": lambda c: edge(c, "terminal", "backup")["guard"].update(
        predicate="budget_is_reached"
    ),
    "names no predicate": lambda c: node(c, "terminal").pop("predicate"),
    "only a decision can have": lambda c: node(c, "backup").update(predicate="done"),
    "does not leave a decision": lambda c: edge(c, "backup", "budget").update(
        guard={"predicate": "x", "value": True}
    ),
    "updates something frozen": lambda c: node(c, "tree").update(mark="frozen"),
    "neither a state nor trainable": lambda c: edge(c, "simulation", "backup").update(kind="update"),
    "target's owner is 'Tree search'": lambda c: edge(c, "backup", "tree").update(owner="One language model"),
    "must name the owner": lambda c: edge(c, "backup", "tree").pop("owner"),
    "only an update does": lambda c: edge(c, "backup", "budget").update(owner="Tree search"),
    "kind must be update or init": lambda c: add(c, "expansion", "tree"),
    "initialises something": lambda c: edge(c, "question", "selection").update(kind="init"),
    "has no owner": lambda c: node(c, "tree").pop("owner"),
    "has no writer": lambda c: c["edges"].remove(edge(c, "backup", "tree")),
    "has no reader": lambda c: c["edges"].remove(edge(c, "tree", "selection")),
    "only an operation or a state can be": lambda c: node(c, "budget").update(mark="trainable"),
    "has an incoming edge": lambda c: add(c, "backup", "question"),
    "has an outgoing edge": lambda c: add(c, "trace", "selection"),
    "at least one input": lambda c: node(c, "question").update(type="operation"),
    "'stray' cannot be reached": lambda c: (add_step(c), add(c, "stray", "selection")),
    "'stray' leads to no output": lambda c: (add_step(c), add(c, "selection", "stray")),
    "cites no evidence": lambda c: edge(c, "backup", "budget").pop("evidence"),
    "unknown block 'p9-b9'": lambda c: edge(c, "backup", "budget").update(evidence=["p9-b9"]),
    "does not match its hash": lambda c: c["evidence"][0].update(text="Something else."),
    "needs a page": lambda c: c["evidence"][0].update(page=0),
    "names no source": lambda c: c.pop("source"),
}


@pytest.fixture
def draft(examples):
    return json.loads((examples / "rap.json").read_text())


@pytest.mark.parametrize("message", FAULTS)
def test_each_fault_is_named(draft, message):
    FAULTS[message](draft)
    assert message in "\n".join(find_problems(Contract.model_validate(draft)))


@pytest.mark.parametrize("name", ["rag", "rap"])
def test_the_examples_are_valid_for_their_sources(figures, examples, name):
    assert "is valid" in figures("validate", examples / f"{name}.json", "--source", examples / f"{name}.txt")


def test_a_contract_applies_to_one_paper_and_scope(rap, draft, examples):
    assert "not bound to" in find_problems(rap, read_source(examples / "rag.txt"))[0]
    assert "written for the scope" in find_problems(rap, scope="training only")[0]
    draft["evidence"][0].update(text="Invented.", sha256=digest("Invented."))
    assert (
        "not a passage" in find_problems(Contract.model_validate(draft), read_source(examples / "rap.txt"))[0]
    )


@pytest.mark.parametrize(("terminal", "phases"), [(True, set()), (False, {"expansion", "simulation"})])
def test_only_a_terminal_leaf_skips_expansion_and_simulation(rap, terminal, phases):
    graph = networkx.DiGraph(
        edge.ends for edge in rap.edges if not edge.guard or edge.guard.value == terminal
    )
    paths = list(networkx.all_simple_paths(graph, "selection", "backup"))
    assert paths and all({"expansion", "simulation"} & set(path) == phases for path in paths)


def test_the_prompt_binds_guards_owners_and_sources(rap):
    prompt = compile_prompt(rap)
    assert (
        '"Selected leaf already terminal?" -> "Back-propagation"; taken only when '
        '"Selected leaf already terminal?" is true; caption "true: skip expansion and simulation" '
        "(source: p1-b5, page 1)"
    ) in prompt
    assert 'an update to state owned by "Tree search"' in prompt
    assert prompt.count(" -> ") == len(rap.edges) and len(prompt) < MAX_PROMPT_CHARACTERS


def test_bind_fills_in_the_evidence(figures, rap, draft, examples, tmp_path):
    (tmp_path / "draft.json").write_text(json.dumps({key: draft[key] for key in ("title", "nodes", "edges")}))
    assert Contract.model_validate_json(figures("bind", tmp_path / "draft.json", examples / "rap.txt")) == rap


def test_a_contract_as_people_type_it(rap, examples, tmp_path):
    text = (
        (examples / "rap.json").read_text().replace('"decision"', '"Decision"').replace(": true", ': "true"')
    )
    (tmp_path / "typed.json").write_bytes(text.replace('"label"', '"Label"').encode("utf-8-sig"))
    assert read_contract(tmp_path / "typed.json") == rap


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"guard"', '"gaurd"', "gaurd"),
        ("]\n}", "]", "not valid JSON"),
        ('_version": 1', '_version": 2', "newer"),
    ],
)
def test_an_invalid_contract_draws_nothing(figures, examples, tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text((examples / "rap.json").read_text().replace(old, new))
    assert message in figures("draw", tmp_path / "bad.json", "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_seeded_contracts_are_valid():
    assert [problem for seed in range(100) for problem in find_problems(random_contract(seed))] == []
