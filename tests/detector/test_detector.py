import pytest
from PIL import Image

from diagramnet.data.geometry import match_boxes
from diagramnet.data.images import load_image
from diagramnet.data.splits import read_split
from diagramnet.data.synth import SynthConfig, generate, write_split
from diagramnet.detector.config import DetectorConfig
from diagramnet.detector.infer import Detector
from diagramnet.runtime.errors import UserError


def f1(detector, image, diagram):
    found = [component.box for component in detector.detect(image)]
    return 2 * len(match_boxes(found, diagram.boxes)) / (len(found) + len(diagram.boxes))


@pytest.mark.parametrize("count", [6, 25, 250])
def test_finds_the_components_however_many_there_are(count):
    config = SynthConfig(style="clean", min_components=count, max_components=count)
    assert f1(Detector(threads=1), *generate(900_000, config)) > 0.95


@pytest.mark.parametrize("size", [(1, 1), (900, 500), (3, 4000)])
@pytest.mark.parametrize("colour", ["white", "black"])
def test_a_blank_page_has_no_components(size, colour):
    assert Detector(threads=1).detect(Image.new("RGB", size, colour)) == []


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "notes.onnx").write_text("notes")
    with pytest.raises(UserError, match=r"notes\.onnx: not an ONNX model"):
        Detector(tmp_path / "notes.onnx")


@pytest.mark.slow
def test_adapting_the_shipped_detector_resumes_and_exports(tmp_path):
    from diagramnet.detector.train import train_detector

    write_split(tmp_path / "split", range(4), SynthConfig(style="clean", max_components=8))
    examples, epochs = read_split(tmp_path / "split"), []
    config = DetectorConfig(weights="shipped", image_size=320, epochs=2, batch_size=4, learning_rate=1e-5)

    def log(metrics):
        epochs.append(metrics["epoch"])
        if len(epochs) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_detector(config, examples, examples, tmp_path / "it's a run", log)
    weights = train_detector(config, examples, examples, tmp_path / "it's a run", log)
    assert epochs == [1, 2]
    assert not any(tmp_path.name.encode() in file.read_bytes() for file in weights.parent.glob("detector.*"))
    assert f1(Detector(weights), load_image(examples[0].image), examples[0].diagram) > 0.9


def test_importing_ultralytics_leaves_the_error_for_an_unreadable_image():
    import diagramnet.detector.yolo  # noqa: F401

    with pytest.raises(UserError, match="not a readable image"):
        load_image(b"notes")
