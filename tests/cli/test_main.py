import json
import os
import subprocess
import sys

import pytest
from fixtures.diagrams import LOOP

from diagramnet.cli import score
from diagramnet.cli.main import COMMANDS, main
from diagramnet.data.contest import to_contest
from diagramnet.runtime.atomic import write_json
from diagramnet.runtime.errors import UserError

MODEL_LIBRARIES = {
    "torch",
    "transformers",
    "onnxruntime",
    "ultralytics",
    "rapidocr",
    "cv2",
    "openai",
    "hydra",
}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "diagramnet.cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_help_lists_every_command(capsys):
    assert main([]) == 0
    usage = capsys.readouterr().out
    assert all(f"\n  {name} " in usage for group in COMMANDS.values() for name in group)


def test_help_loads_no_library():
    libraries = imported_by("--help")
    assert "diagramnet" in libraries
    assert not libraries & (MODEL_LIBRARIES | {"numpy", "pydantic"})


def test_score_loads_no_model_library(tmp_path):
    write_json(tmp_path / "a.json", to_contest(LOOP))
    libraries = imported_by("score", tmp_path, tmp_path, "--out", tmp_path / "report")
    assert json.loads((tmp_path / "report/summary.json").read_bytes())["final_score"] == 1
    assert "scipy" in libraries
    assert not libraries & MODEL_LIBRARIES


def test_a_mistyped_command_gets_a_suggestion(capsys):
    assert main(["recognise"]) == 2
    assert "Did you mean `recognize`?" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (UserError("a.json: task1: wrong"), 2, "diagramnet: error: a.json: task1: wrong"),
        (OSError(28, "No space left on device", "a.json"), 2, "a.json: No space left on device"),
        (ModuleNotFoundError(name="torch.nn"), 2, "pip install 'diagramnet[train]'"),
        (ModuleNotFoundError(name="submitit"), 2, "pip install 'diagramnet[cluster]'"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_expected_failures_print_one_line(monkeypatch, capsys, error, status, message):
    def fail(argv):
        raise error

    monkeypatch.setattr(score, "main", fail)
    assert main(["score"]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_telemetry_is_off_before_a_command_starts(monkeypatch):
    switches = ["ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "YOLO_OFFLINE"]
    for name in switches:
        monkeypatch.delenv(name)
    monkeypatch.setattr(score, "main", lambda argv: sum(os.environ.get(name) != "1" for name in switches))
    assert main(["score"]) == 0


PRINTING = """
from diagramnet.cli import main, score
score.main = lambda argv: print("\\u03c9 r\\udce9gul") or 0
main.main(["score"])
"""


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8:strict"])
def test_any_text_prints_in_any_encoding(encoding):
    command = [sys.executable, "-c", PRINTING]
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    assert subprocess.check_output(command, env=environment).decode() == "ω r\\udce9gul\n"
    screen, terminal = os.openpty()
    subprocess.run(command, env=environment, stdout=terminal, check=True)
    shown = os.read(screen, 100).decode().strip()
    os.close(screen)
    os.close(terminal)
    assert shown == ("ω" if "utf" in encoding else "\\u03c9") + " r\\udce9gul"
