import pytest

from diagramnet.data.diagram import Question
from diagramnet.tasks.answers import Unparsable
from diagramnet.workflow.questions import allowed_answers, bare_answer, typed_question


def blank(text):
    return Question("fill_in_the_blank", text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Which divides? A. VCO B. The ÷N block", ("A. VCO", "B. The ÷N block")),
        ("Which divides?\n(A) VCO\n(B) N\n(C) PFD", ("(A) VCO", "(B) N", "(C) PFD")),
        ("哪个是分频器？A、VCO B、N", ("A、VCO", "B、N")),
        ("The input is at A. What is the gain?", ()),
        ("With G(A) = 2 and G(B) = 3, what is the gain?", ()),
    ],
)
def test_typed_options(text, options):
    question = typed_question(text)
    assert question.options == options
    assert (question.kind == "multiple_choice") == bool(options)


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("相位将______（填“超前”或“滞后”）。", ("超前", "滞后")),
        ("该滤波器是______滤波器（选填：低通/高通/带通）。", ("低通", "高通", "带通")),
        ("带宽会______（增大/减小）。", ("增大", "减小")),
        ("反馈类型为______。请从正反馈、负反馈中选择。", ("正反馈", "负反馈")),
        ("该环路是______型。可选答案：I、II、III。", ("I", "II", "III")),
        ('The loop is ____ (answer "stable" or "unstable").', ("stable", "unstable")),
        (
            "The filter is ____. Answer with one of: low-pass, high-pass, or notch.",
            ("low-pass", "high-pass", "notch"),
        ),
        ("The order is ____ (one of 1, 2, 3).", ("1", "2", "3")),
        ("The corner is at ____ (rad/s).", ()),
        ("斜率为______（dB/dec）。", ()),
        ("频率为______（单位：MHz，保留两位小数）。", ()),
        ("增益为______（填数值，保留整数）。", ()),
        ("The gain is ____ (answer in dB, to one decimal).", ()),
        ("The gain is ____ (in dB, rounded).", ()),
        ("信号从输入、反馈两路相加，增益为______。", ()),
    ],
)
def test_offered_answers(text, allowed):
    assert allowed_answers(blank(text)) == allowed


@pytest.mark.parametrize(
    ("text", "written", "bare"),
    [
        ("f = ____ MHz.", "$\\boxed{2.5}$.", "2.5"),
        ("f = ____ MHz.", "2.5 MHz", "2.5"),
        ("f = ____ MHz.", "2.5 GHz", "2.5 GHz"),
        ("f = ____.", "2.5 MHz", "2.5 MHz"),
        ("零点为______，单位MHz。", "37.5MHz。", "37.5"),
        ("H = ____.", "$\\frac{1}{s+1}$", "\\frac{1}{s+1}"),
        ("H = ____.", "\\text{a}+\\text{b}", "\\text{a}+\\text{b}"),
        ('It is ____ (answer "Stable" or "Unstable").', "**stable**.", "Stable"),
    ],
)
def test_bare_answers(text, written, bare):
    assert bare_answer(written, blank(text)) == bare


def test_an_answer_that_is_not_offered_is_no_answer():
    with pytest.raises(Unparsable, match="not one of"):
        bare_answer("not stable", blank('It is ____ (answer "stable" or "unstable").'))
