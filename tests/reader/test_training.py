from random import Random

import numpy as np
import pytest
import torch

from diagramnet.reader.markup import END, encode, is_visible
from diagramnet.reader.training.corpus import Corpus
from diagramnet.reader.training.judges import fit_bags
from diagramnet.reader.training.rendered import render_sample
from diagramnet.reader.training.text_network import TextNetwork
from diagramnet.reader.transcriber import Transcriber


def test_rendered_characters_lie_on_ink():
    corpus = Corpus(["Loop Filter"], Random(0))
    inked = []
    for _ in range(40):
        sample = render_sample(corpus)
        for x, y in sample.centres[[is_visible(character) for character in sample.markup]].astype(int):
            inked.append(sample.crop.ink[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5].max(initial=0) > 80)
    assert np.mean(inked) > 0.9


def test_the_exported_steps_agree_with_training(tmp_path):
    torch.manual_seed(0)
    network = TextNetwork().eval()
    network.export(tmp_path)
    pixels = np.random.default_rng(0).integers(0, 255, (18, 42), np.uint8)
    ink = torch.from_numpy(np.pad(pixels, (2, 4))).float()[None]
    tokens = torch.tensor([[*encode("K_p"), END]])
    trained = network(ink, tokens)[0].gather(2, tokens[..., None]).sum().item()
    assert Transcriber(tmp_path).look(pixels).score(["K_p"])[0] == pytest.approx(trained, abs=0.05)


def test_the_true_row_of_a_bag_is_found():
    np.random.seed(0)
    torch.manual_seed(0)
    features = np.random.randn(900, 3).astype(np.float32)
    is_true = features[:, 0] > 1
    scorer = fit_bags(features, np.arange(900) // 3, is_true.reshape(-1, 3).any(1), steps=120)
    assert ((scorer(torch.from_numpy(features)) > 0).numpy() == is_true).mean() > 0.95


@pytest.mark.slow
def test_the_command_trains_a_reader_that_runs(shared, tmp_path):
    from diagramnet.data.images import load_image
    from diagramnet.data.readings import read_readings
    from diagramnet.reader import Reader
    from diagramnet.reader.training.__main__ import train_reader
    from diagramnet.tracer.infer import Tracer

    source = shared / "data" / "train"
    (tmp_path / "images").symlink_to(source / "images")
    lines = (source / "readings.jsonl").read_text("utf-8").splitlines()
    (tmp_path / "readings.jsonl").write_text("\n".join(lines[1:7]), "utf-8")
    train_reader(tmp_path, tmp_path / "weights", pools=1, small_steps=10)
    reading = read_readings(tmp_path)[0]
    diagram = Reader(Tracer(), tmp_path / "weights").read(
        load_image(reading.image), reading.diagram.components
    )
    assert all(component.name and component.kind_confidence for component in diagram.components)
