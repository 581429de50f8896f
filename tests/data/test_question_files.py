import json

import pytest

from diagramnet.data.diagram import Question
from diagramnet.data.questions import read_question_file
from diagramnet.runtime.errors import UserError

GAIN = Question("multiple_choice", "增益, in dB?", ("A. 3", "B. 20", "C. 40"), "B")
ROW = {"question": GAIN.text, "options": ["3", "20", "40"], "answer": "B"}


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_question_file(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", ',Question,A,B,C,D,Answer\n0,"增益, in dB?",3,20,40,,B\n'),
        ("q.CSV", "\ufeffMy quiz\r\n\r\nQUESTION;a;b;c;answer\r\n;;;;\r\n增益, in dB?; 3;20;40;b \r\n"),
        ("q.tsv", "question\tOption A\tOption B\tOption C\tanswer\n增益, in dB?\t3\t20\t40\tB. 20"),
        ("q.jsonl", f"\n{json.dumps(ROW)}\r\n\n"),
        ("q.jsonl", json.dumps({"Question": GAIN.text, "A": 3, "B": 20, "C": 40, "Answer": 20})),
        ("q.jsonl", json.dumps(ROW | {"options": ["A. 3", "B) 20", "(C) 40"], "answer": "(B)"})),
        ("q.json", json.dumps([ROW | {"options": {"A": "3", "B": "20", "C": "40"}}])),
    ],
)
def test_every_form_gives_the_same_question(tmp_path, name, content):
    assert [item.question for item in read(tmp_path, name, content)] == [GAIN]


def test_a_blank_with_reasoning_and_an_image(tmp_path):
    (item,) = read(tmp_path, "q.csv", "question,answer,explanation,image\nOrder?,2,Two poles.,a/b.png\n")
    assert item.question == Question("fill_in_the_blank", "Order?", (), "2", "Two poles.")
    assert item.image == tmp_path / "a" / "b.png"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", "text,A,B\nx,1,2\n", "no header row"),
        ("q.csv", "question,A,B,answer\n", "holds no questions"),
        ("q.csv", "question,A,B,answer\nx,1,2,E\n", "line 2: `answer` is 'E'"),
        ("q.csv", "question,A,B,answer\nx,2,1,1\n", "write the letter"),
        ("q.csv", "question,A,B,answer\nx, y,1,2,A\n", "line 2: more cells"),
        ("q.csv", "question,A,B,answer\nx,1\n", "ends before"),
        ("q.csv", "question,A,B,answer\nx,,2,B\n", "option A is empty"),
        ("q.csv", 'question,A,B,answer\n"x,1,2,A\n', "not valid CSV"),
        ("q.csv", "question\n增益".encode("gbk"), "not UTF-8"),
        ("q.jsonl", '{"question": "x"}\n{', "line 2: not valid JSON"),
        ("q.jsonl", '{"answer": "x"}', "`question` is missing"),
        ("q.json", "[1]", "question 1: a question is a JSON object"),
        ("q.xlsx", "", "ends in"),
    ],
)
def test_a_faulty_file_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, content)


def test_cmmlu(shared):
    items = read_question_file(shared / "data" / "text_qa" / "electrical_engineering.csv")
    assert len(items) == 172
    assert {(len(item.question.options), item.question.answer) for item in items} == {(4, a) for a in "ABCD"}
