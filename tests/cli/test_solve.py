import json
from dataclasses import replace
from pathlib import Path

import pytest
from fixtures.systems import system, unity_loop
from PIL import Image

from diagramnet.cli.main import main
from diagramnet.data.native import write_native
from diagramnet.workflow import solve


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_native(tmp_path / "loop.json", unity_loop("λ/(s(s+2))"))
    return lambda *command: (main(list(command)), *capsys.readouterr())


def test_json_and_text(run):
    status, out, _ = run("solve", "loop.json", "--json")
    row = {"input": "R(s)", "output": "C(s)", "expression": "lambda/(s**2 + 2*s + lambda)"}
    assert (status, json.loads(out)) == (0, [row])
    assert solve("loop.json")[0].row() == row
    assert "-1+2j, -1-2j" in run("solve", "loop.json", "--set", "lambda=5")[1]


def test_a_refusal_prints_no_answer(run, tmp_path):
    write_native(tmp_path / "loop.json", unity_loop("Motor"))
    status, out, err = run("solve", "loop.json", "--json")
    assert (status, out) == (1, "")
    assert "--set Plant=EXPR" in err
    assert run("solve", "loop.json", "--set", "Plant=1/s")[0] == 0


def test_text_to_paste(run):
    assert run("solve", "loop.json", "--format", "latex")[1] == (
        "\\frac{C(s)}{R(s)} = \\frac{\\lambda}{s^{2} + 2 s + \\lambda}\n"
    )
    matlab = run("solve", "loop.json", "--format", "matlab", "--set", "lambda=5")[1]
    assert matlab.startswith("s = tf('s');\nsys = 5/(s^2 + 2*s + 5)")
    program = {}
    exec(run("solve", "loop.json", "--format", "control")[1], program)
    assert sorted(program["sys"](5).poles().imag) == pytest.approx([-2, 2])


def test_a_name_stays_a_comment_in_code(run, tmp_path):
    diagram = system("u > A > y", A="2π/z")
    ports = (replace(diagram.ports[0], name="u\nraise SystemExit"), diagram.ports[1])
    write_native(tmp_path / "a.json", replace(diagram, ports=ports))
    program = {}
    exec(run("solve", "a.json", "--format", "control")[1], program)
    assert program["sys"].dcgain() == pytest.approx(6.283, abs=1e-3)


def test_a_plot_needs_numbers_and_replaces_only_our_own(run, tmp_path):
    status, out, err = run("solve", "loop.json", "--plot")
    assert (status, out) == (2, "")
    assert "give lambda values" in err
    for value in ("5", "6"):
        assert run("solve", "loop.json", "--set", f"lambda={value}", "--plot")[0] == 0
    assert Image.open(tmp_path / "loop.response.png").width > 1000
    (tmp_path / "mine.svg").write_text("mine")
    assert run("solve", "loop.json", "--set", "lambda=5", "--plot", "mine.svg")[0] == 2
    assert (tmp_path / "mine.svg").read_text() == "mine"


def test_ask_a_corrected_graph(run):
    assert run("ask", "loop.json", "What is the order of the system?")[:2] == (0, "2\n")
    status, out, err = run("ask", "loop.json", "Who drew it?")
    assert (status, out) == (1, "")
    assert "no model is configured" in err


def test_the_example_picture(run):
    picture = str(Path(__file__).parents[2] / "examples" / "motor.png")
    assert run("solve", picture)[1].startswith("C(s) / R(s) = 10*K/(s**2 + 7*s + 10*K)\n")
    question = "With K = 2, what is the steady-state error for a unit ramp?"
    assert run("ask", picture, question)[:2] == (0, "0.35\n")


def test_convert(run, tmp_path):
    assert 'n2 -> n1 [label="−"]' in run("convert", "loop.json", "--format", "dot")[1]
    (tmp_path / "bad.json").write_text("{")
    status, _, err = run("convert", ".", "--format", "mermaid,verilog", "--out", "out")
    assert status == 1
    assert "skipped bad.json" in err
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["loop.mmd", "loop.v"]


def test_convert_never_replaces_its_input(run, tmp_path):
    before = (tmp_path / "loop.json").read_bytes()
    assert run("convert", "loop.json", "--format", "contest", "--out", ".", "--overwrite")[0] == 2
    assert (tmp_path / "loop.json").read_bytes() == before
