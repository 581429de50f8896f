"""Properties of every parser that we wrote. Labels have theirs in data/test_labels.py.

What is written reads back the same, however it was saved. Anything else is read, or refused with a message.
"""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from diagramnet.data.diagram import Box, Question
from diagramnet.data.importers import read_coco, read_labelme, read_yolo
from diagramnet.data.questions import read_question_file
from diagramnet.figures.assessment.labels import LABELS, Assessment, format_assessments, read_assessments
from diagramnet.figures.assessment.propositions import read_propositions
from diagramnet.figures.contract import Contract
from diagramnet.figures.learning.asking import parse_reply
from diagramnet.figures.records import dump_record, one_line
from diagramnet.figures.source import MAX_BLOCK_CHARACTERS, read_source
from diagramnet.figures.synthetic import random_contract
from diagramnet.figures.validator import read_contract
from diagramnet.runtime.errors import UserError
from diagramnet.slurm.jobs import seconds_of
from diagramnet.tasks import answers, prompts
from diagramnet.tasks.frame import BoxFrame
from diagramnet.training.config.compose import load_config, override
from diagramnet.workflow.questions import bare_answer, typed_question

EXAMPLES = Path(__file__).parents[1] / "examples" / "figures"
SIZE = 200, 100

words = st.text("abcXY 019,;|\t\"'=+-$\\增益ω", min_size=1, max_size=12).map(str.strip).filter(bool)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
boxes = st.builds(
    lambda x, y, width, height: Box(x, y, x + width, y + height),
    *(st.integers(low, high) for low, high in ((0, 99), (0, 49), (1, 100), (1, 50))),
)


@st.composite
def saved(draw, rows):
    """A table's bytes, as any spreadsheet might save it."""
    buffer, ending = io.StringIO(), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    buffer.write(draw(st.sampled_from(["", "\ufeff"])) + draw(st.sampled_from(["", f"Results{ending}"])))
    writer = csv.writer(
        buffer,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=ending,
    )
    header, *body = rows
    writer.writerow(map(draw(st.sampled_from([str, str.upper, str.title])), header))
    for row in body:
        writer.writerows([row, *draw(st.sampled_from([[], [[]], [[""] * len(row)]]))])
    return buffer.getvalue().encode()


@st.composite
def with_one_value_replaced(draw, document):
    if not isinstance(document, dict | list) or not document or draw(st.integers(0, 7)) == 0:
        return draw(values)
    key = draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    changed = document.copy()
    changed[key] = draw(with_one_value_replaced(document[key]))
    return changed


@st.composite
def damaged(draw, content):
    start = draw(st.integers(0, len(content)))
    noise = st.binary(max_size=4) | st.text('",;\n\r\0.-e9² ', max_size=4).map(str.encode)
    return content[:start] + draw(noise) + content[start + draw(st.integers(0, 6)) :]


@pytest.fixture(scope="module")
def put(tmp_path_factory):
    """Writes a file into a folder of its own, beside a picture called a.png."""
    root = tmp_path_factory.mktemp("parsers")

    def write(name, content):
        path = root / name
        if not path.parent.exists():
            path.parent.mkdir()
            Image.new("RGB", SIZE, "white").save(path.with_name("a.png"))
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write


def labelme(found):
    shapes = [{"label": "R", "points": [box[:2], box[2:]], "shape_type": "rectangle"} for box in found]
    return json.loads(
        json.dumps({"shapes": shapes, "imagePath": "a.png", "imageWidth": 200, "imageHeight": 100})
    )


def coco(found):
    rows = [{"image_id": 1, "category_id": 1, "bbox": [*box[:2], box.width, box.height]} for box in found]
    images, categories = [{"id": 1, "file_name": "a.png"}], [{"id": 1, "name": "R"}]
    return {"images": images, "annotations": rows, "categories": categories}


def yolo(found):
    shares = [box.scaled(1 / SIZE[0], 1 / SIZE[1]) for box in found]
    return "".join(f"0 {b.center[0]} {b.center[1]} {b.width} {b.height}\n" for b in shares).encode()


@given(st.lists(boxes, max_size=5))
def test_the_three_importers_give_the_boxes_that_were_written(put, found):
    for [example] in (
        read_labelme(put("labelme/a.json", labelme(found)).parent),
        read_coco(put("coco/a.json", coco(found))),
        read_yolo(put("yolo/a.txt", yolo(found)).parent),
    ):
        assert sorted(tuple(map(round, box)) for box in example.diagram.boxes) == sorted(found)


@given(st.data(), st.lists(st.tuples(words, st.lists(words, min_size=2, max_size=4)), min_size=1, max_size=3))
def test_a_table_of_questions_reads_back_however_it_is_saved(put, data, asked):
    rows = [[text, *options, *[""] * (4 - len(options)), "B"] for text, options in asked]
    path = put("questions/a.csv", data.draw(saved([["question", *"abcd", "answer"], *rows])))
    assert [item.question for item in read_question_file(path)] == [
        Question("multiple_choice", text, tuple(map("{}. {}".format, ascii_uppercase, options)), "B")
        for text, options in asked
    ]


assessments = st.builds(
    Assessment,
    paper=words.map(one_line),
    skill=words.map(one_line),
    repetition=st.integers(0, 9),
    labels=st.lists(st.sampled_from(LABELS), min_size=1, max_size=4).map(tuple),
    central_error=st.sampled_from(["yes", "no", "uncertain"]),
    unsupported=st.none() | st.integers(0, 9),
    notes=words.map(one_line),
)


@given(
    st.data(),
    st.lists(
        assessments,
        min_size=1,
        max_size=3,
        unique_by=(lambda a: a.paper.casefold(), lambda a: a.skill.casefold()),
    ),
)
def test_assessments_read_back_however_they_are_saved(put, data, units):
    rows = list(csv.reader(io.StringIO(format_assessments(units))))
    assert read_assessments(put("assessments/a.csv", data.draw(saved(rows)))) == units


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), words)
def test_a_contract_reads_back_from_a_file_and_from_a_reply(put, seed, encoding, remark):
    contract = random_contract(seed)
    text = dump_record(contract)
    assert read_contract(put("contract/a.json", text.replace("\n", "\r\n").encode(encoding))) == contract
    assert parse_reply(Contract, f"<think>{{</think>{remark}\n```json\n{text}```\n{remark}") == contract


@given(st.lists(st.sampled_from(["word", "end.", "x" * 300, " ", "\n", "\r\n\r\n", "\f", "图"]), max_size=40))
def test_a_papers_blocks_are_bounded_and_lose_no_letter(put, pieces):
    text = "Start " + "".join(pieces)
    blocks = read_source(put("paper/a.txt", text.encode())).blocks
    assert "".join(block.text for block in blocks).replace(" ", "") == "".join(text.split())
    assert max(len(block.text) for block in blocks) <= MAX_BLOCK_CHARACTERS


BOX = [Box(20, 10, 60, 30)]
QUESTION = {"question": "Gain?", "options": ["3", "20"], "answer": "B", "image": "a.png"}
READERS = {
    "labelme/a.json": (lambda path: read_labelme(path.parent), labelme(BOX)),
    "coco/a.json": (read_coco, coco(BOX)),
    "yolo/a.txt": (lambda path: read_yolo(path.parent), yolo(BOX)),
    "questions/a.json": (read_question_file, [QUESTION]),
    "questions/a.jsonl": (read_question_file, QUESTION),
    "questions/a.csv": (read_question_file, b"question,A,B,answer\nGain?,3,20,2\n"),
    "contract/a.json": (read_contract, json.loads((EXAMPLES / "rag.json").read_bytes())),
    "assessments/a.csv": (
        read_assessments,
        b"paper,skill,repetition,relation_1,central_error,unsupported\nA,old,1,correct,no,0\n",
    ),
    "propositions/a.csv": (
        lambda path: read_propositions(path, ["A"]),
        b"paper,relation,proposition\nA,1,x\n",
    ),
}


@pytest.mark.parametrize("name", READERS)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_by_name(put, name, data):
    read, content = READERS[name]
    path = put(name, data.draw((damaged if isinstance(content, bytes) else with_one_value_replaced)(content)))
    try:
        read(path)
    except UserError as error:
        assert str(path.parent) in str(error)


@given(st.text('Answer:答案*`$\\{}[],.-012 AB\n"', max_size=20) | values.map(json.dumps))
def test_a_models_answer_is_valid_or_unparsable(text):
    choice = Question("multiple_choice", "Which?", ("A. x", "B. y"))
    [prompt, *_] = prompts.connection_prompts(BOX * 3, BoxFrame(SIZE))
    for is_valid in (
        lambda: answers.parse_box(text, "normalized").width > 0,
        lambda: set(answers.parse_connection(text, prompt)) <= {1, 2},
        lambda: answers.parse_qa(text, prompts.qa_prompt(choice))[1] in ("A", "B"),
        lambda: all(edge.source != edge.target for edge in answers.parse_whole_graph(text, 2)),
        lambda: answers.parse_end_to_end(text, BoxFrame(SIZE)).size == SIZE,
        lambda: bare_answer(text, Question("fill_in_the_blank", "The gain is ___ dB.")).strip(),
    ):
        with suppress(answers.Unparsable):
            assert is_valid()


@given(words, st.lists(words, min_size=2, max_size=5), st.sampled_from(["{}. {}", "({}) {}", "{}、{}"]))
def test_typed_options_are_told_from_their_question(text, options, form):
    lettered = tuple(map(form.format, ascii_uppercase, options))
    assert typed_question(" ".join([text, *lettered])) == Question("multiple_choice", text, lettered)


@given(st.integers(0, 30), st.integers(0, 23), st.integers(0, 59), st.integers(0, 59))
def test_a_time_limit_in_any_of_sbatchs_forms(days, hours, minutes, seconds):
    total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    assert seconds_of(f"{days}-{hours}:{minutes:02}:{seconds:02}") == total
    assert seconds_of(f"{days * 24 + hours}:{minutes:02}:{seconds:02}") == total
    assert seconds_of(f"{total // 60}:{seconds:02}") == total
    assert seconds_of(f"{days}-{hours}") == total - minutes * 60 - seconds


@settings(max_examples=15)
@given(st.text("a \\'\",[]{}$=图?", min_size=1, max_size=6))
def test_any_text_survives_as_an_override(text):
    assert load_config([override("tracking.project", text)]).tracking.project == text
