import json
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageOps

from diagramnet.cli.main import main
from diagramnet.data.splits import write_example
from diagramnet.data.synth import SynthConfig, generate, systems, write_split
from diagramnet.data.synth.drawing import draw
from diagramnet.data.synth.look import Look
from diagramnet.labeling import duplicates
from diagramnet.labeling.duplicates import Gallery, refuse_copies
from diagramnet.runtime.errors import UserError

PLL = SynthConfig(style="clean", families=("pll",))


def saved(path, image):
    image.save(path, quality=40)
    return path


def captioned(image):
    page = ImageOps.expand(image, (0, 0, 0, 90), "white")
    ImageDraw.Draw(page).text(
        (40, image.height + 30), "Figure 3. The proposed synthesizer", "black", font_size=30
    )
    return page


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image,
        lambda image: image.reduce(2),
        lambda image: ImageOps.expand(image, (70, 5, 0, 40), "white"),
        lambda image: ImageOps.invert(image.convert("L")),
        captioned,
        ImageOps.mirror,
        lambda image: image.rotate(90, expand=True),
    ],
    ids=["compressed", "halved", "margins", "dark", "captioned", "mirrored", "turned"],
)
def test_a_copy_of_an_evaluation_image_is_refused(tmp_path, change):
    image, _ = generate(1, PLL)
    train = [saved(tmp_path / "other.png", generate(2, PLL)[0]), saved(tmp_path / "copy.jpg", change(image))]
    with pytest.raises(UserError, match=r"copy\.jpg is a copy of .*held\.png$"):
        refuse_copies(train, [saved(tmp_path / "held.png", image)])


def test_a_pass_is_remembered_until_a_file_changes(tmp_path, monkeypatch):
    held = generate(1, PLL)[0]
    splits = [saved(tmp_path / "a.png", generate(2, PLL)[0])], [saved(tmp_path / "held.png", held)]
    refuse_copies(*splits)
    with monkeypatch.context() as patch:
        patch.setattr(duplicates, "read_windows", lambda path: pytest.fail(f"{path} was read again"))
        refuse_copies(*splits)
    saved(tmp_path / "a.png", held)
    for _ in range(2):
        with pytest.raises(UserError, match="is a copy of"):
            refuse_copies(*splits)


def test_one_changed_digit_makes_a_variant(tmp_path):
    paths = []
    for ratio in (32, 36):
        plan = systems.pll(Random(0))
        next(block for block in plan.blocks if block.row == 1).text = f"÷{ratio}"
        plan.arrange()
        paths.append(saved(tmp_path / f"{ratio}.png", draw(plan, Look(), Random(0)).image))
    assert [pair.likeness for pair in Gallery(paths).duplicates()] == ["variant"]


def test_simple_diagrams_are_no_copies_of_each_other(tmp_path):
    images = {image.tobytes(): image for image, _ in (generate(s, SynthConfig("simple")) for s in range(50))}
    paths = [saved(tmp_path / f"{index}.png", image) for index, image in enumerate(images.values())]
    assert {pair.likeness for pair in Gallery(paths).duplicates()} == {"variant"}


def test_blank_pages_match_nothing(tmp_path):
    pages = [saved(tmp_path / f"{side}.png", Image.new("RGB", (side, side), "white")) for side in (1, 50, 51)]
    assert Gallery(pages).duplicates() == []


def test_stats_counts_and_lists_faults_and_leaks(tmp_path, capsys):
    config = SynthConfig(style="clean", questions=2)
    write_split(tmp_path / "train", [0, 1], config)
    write_split(tmp_path / "val", [2], config)
    assert main(["stats", str(tmp_path), "--json"]) == 0
    counts = json.loads(capsys.readouterr().out)["counts"]["train"]
    assert counts["connections"] == sum(len(generate(seed, config)[1].edges) for seed in (0, 1))
    assert (counts["diagrams"], counts["questions_with_reasoning"]) == (2, 4)

    write_example(tmp_path / "val", "leak", *generate(1, config))
    (tmp_path / "train/jsons/synth_000000.json").write_text("{")
    picture = tmp_path / "val/images/synth_000002.png"
    picture.write_bytes(picture.read_bytes()[:2000])
    assert main(["stats", str(tmp_path)]) == 1
    out = capsys.readouterr().out
    for expected in (
        "000000.json: not valid JSON",
        "000002.png: not a readable",
        "across splits: 1",
        "leak.png",
    ):
        assert expected in out
