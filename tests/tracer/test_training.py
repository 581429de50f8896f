import pytest
import torch

from diagramnet.data.images import load_image
from diagramnet.data.splits import read_split
from diagramnet.data.synth import SynthConfig, write_split
from diagramnet.tracer.config import TracerConfig
from diagramnet.tracer.infer import Tracer
from diagramnet.tracer.model import TracerModel
from diagramnet.tracer.train import train_tracer
from diagramnet.tracer.views import Views

CONFIG = TracerConfig(epochs=8, batch_size=1, width=32)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    write_split(folder, range(12), SynthConfig(style="clean", max_components=8))
    return read_split(folder)


@pytest.fixture(scope="module")
def trained(examples, tmp_path_factory):
    log = []
    return train_tracer(CONFIG, examples[:9], examples[9:], tmp_path_factory.mktemp("run"), log.append), log


def test_training_lowers_the_loss(trained):
    _, log = trained
    assert log[-1]["train/loss"] < 0.8 * log[0]["train/loss"]
    assert log[-1]["val/loss"] < log[0]["val/loss"]


def test_onnx_gives_the_trained_model_s_confidences(trained, examples):
    weights, _ = trained
    model = TracerModel(CONFIG.width).eval()
    model.load_state_dict(torch.load(weights.with_name("last.pt"))["best"])
    model.calibrate([Views(examples)[number, None] for number in (9, 10, 11)])
    expected = model(Views(examples)[10, None])[1]
    edges = Tracer(weights, threads=1).candidates(load_image(examples[10].image), examples[10].diagram.boxes)
    assert len(edges) == (expected >= 0.01).sum() > 0
    for edge in edges:
        assert edge.confidence == pytest.approx(expected[edge.source, edge.target], abs=1e-3)


def test_an_interrupted_run_resumes_to_the_same_result(trained, examples, tmp_path):
    def interrupt(metrics):
        if metrics["epoch"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_tracer(CONFIG, examples[:9], examples[9:], tmp_path, interrupt)
    log = []
    train_tracer(CONFIG, examples[:9], examples[9:], tmp_path, log.append)
    assert log == [pytest.approx(metrics, rel=1e-3) for metrics in trained[1][2:]]
