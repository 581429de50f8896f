from dataclasses import replace
from random import Random

import pytest
from fixtures.diagrams import LOOP
from fixtures.systems import system, unity_loop

from diagramnet.analysis.answers import answer_exactly
from diagramnet.analysis.exercises import make_questions
from diagramnet.runtime.errors import UserError
from diagramnet.workflow.questions import allowed_answers, typed_question

MOTOR = unity_loop("K/(s(s+2))")
NUMBERS = unity_loop("4/(s(s+2))")
DISTURBED = system("R(s) > + > A > +2 > B > Y(s); D(s) > +2; B >- +", A="K", B="1/s")
NESTED = system(
    "R(s) > + > Lead > +2 > Motor > Gear > C(s); Motor > Tacho > +2; Gear >- +",
    Lead="G_1(s)",
    Motor="G_2(s)",
    Gear="1/s",
    Tacho="H(s)",
)


def answer(diagram, text):
    question = typed_question(text)
    return answer_exactly(diagram, question, allowed_answers(question)).answer


@pytest.mark.parametrize(
    ("diagram", "text", "expected"),
    [
        (LOOP, "How many components are there?", "4"),
        (LOOP, "How many blocks does the diagram contain?", "4"),
        (NESTED, "How many blocks are there, not counting the summing junctions?", "4"),
        (NESTED, "How many blocks are there? A. 3 B. 4 C. 5", "B"),
        (NESTED, "What is the number of summing junctions?", "2"),
        (NESTED, "图中共有______个比较点。", "2"),
        (NESTED, "How many feedback loops does the system have? A. One B. Two C. Three", "B"),
        (NESTED, "该系统有几个负反馈回路？", "1"),
        (NESTED, "Is there a feedback loop?", "yes"),
        (NESTED, "How many forward paths are there from R(s) to C(s)?", "1"),
        (NESTED, "How many inputs does the system have?", "1"),
        (system("x > A > B > C > y", A="z^-1", B="2", C="z^-1"), "How many delay elements are there?", "2"),
        (LOOP, "Which block feeds the VCO?", "Loop filter"),
        (LOOP, "What does the loop filter drive?", "VCO"),
        (LOOP, "Which block is driven by the VCO? A. PFD B. ÷N", "B"),
        (LOOP, "What is the VCO fed by?", "Loop filter"),
        (LOOP, "Which block comes after the PFD?", "Loop filter"),
        (LOOP, "Which block receives the output of the PFD?", "Loop filter"),
        (LOOP, "Where does the output of the VCO go?", "÷N"),
        (LOOP, "What is connected to the input of the VCO?", "Loop filter"),
        (LOOP, "Does the VCO feed the loop filter?", "no"),
        (LOOP, "VCO的输入来自哪个模块？", "Loop filter"),
        (LOOP, "哪个模块由VCO驱动？", "÷N"),
        (LOOP, "VCO由哪个模块驱动？", "Loop filter"),
        (LOOP, "VCO的输出连接到哪个模块？", "÷N"),
        (NESTED, "Which blocks does $G_2(s)$ drive? A. Gear B. Gear and Tacho C. Lead", "B"),
        (MOTOR, "Is the feedback positive or negative?", "negative"),
        (MOTOR, "How many inputs does the summing junction have?", "2"),
        (MOTOR, "What is the forward path gain?", "K/(s^2+2*s)"),
        (NESTED, "Which block is in the feedback path?", "Tacho"),
        (DISTURBED, "What is the closed-loop transfer function?", "K/(s+K)"),
        (DISTURBED, "What is Y/D when R(s) = 0?", "1/(s+K)"),
        (MOTOR, "Is the feedback positive?", "no"),
        (MOTOR, "该系统采用的是______反馈（填“正”或“负”）。", "负"),
        (unity_loop("-2/s"), "What type of feedback is used? A. Negative feedback B. Positive feedback", "B"),
        (NESTED, "What is the polarity of the inner loop?", "positive"),
        (NESTED, "主反馈是正反馈还是负反馈？", "负反馈"),
        (MOTOR, "What is the closed-loop transfer function?", "K/(s^2+2*s+K)"),
        (MOTOR, "What is the open-loop transfer function G(s)?", "K/(s^2+2*s)"),
        (MOTOR, r"Find $C(s)/R(s)$. A. $\frac{K}{s(s+2)}$ B. $\dfrac{2K}{2s\left(s+2\right)+2K}$", "B"),
        (
            NESTED,
            r"系统的闭环传递函数 $\frac{C(s)}{R(s)}$ 为（ ） A. $\frac{G_1G_2}{s+sG_2H+G_1G_2}$ "
            r"B. $\frac{G_{1}(s)G_{2}(s)}{s[1-G_2(s)H(s)]+G_1(s)G_2(s)}$",
            "B",
        ),
        (MOTOR, "What is the characteristic equation? A. $s^2+2s=0$ B. $2s^2+4s+2K=0$", "B"),
        (MOTOR, "What is the order of the closed-loop system?", "2"),
        (MOTOR, "该系统是几阶系统？ A. 一阶 B. 二阶", "B"),
        (MOTOR, "What is the system type?", "1"),
        (MOTOR, "With K = 5, what are the closed-loop poles? A. $0, -2$ B. $-1 \\pm 2j$ C. $1 \\pm j2$", "B"),
        (MOTOR, "当$K=1$时，闭环极点为______。", "-1, -1"),
        (MOTOR, "Is the system stable if K = -1?", "no"),
        (NUMBERS, "闭环系统是否稳定？", "稳定"),
        (NUMBERS, 'The loop is ____ (answer "stable" or "unstable").', "stable"),
        (unity_loop("1/s^2"), "Is the system stable? A. Stable B. Unstable C. Marginally stable", "C"),
        (NUMBERS, "What is the damping ratio?", "0.5"),
        (NUMBERS, "What is the DC gain of the closed-loop system?", "1"),
        (NUMBERS, "What is the steady-state error for a unit step input?", "0"),
        (NUMBERS, "输入 $r(t)=t$ 时，系统的稳态误差 $e_{ss}$ 为______。", "0.5"),
        (unity_loop("2/(s+1)"), "单位阶跃输入下的稳态误差是多少？（保留两位小数）", "0.33"),
        (
            unity_loop("2/(s+1)"),
            "What is the steady-state error to a step? A. 0.5 B. 0.33 C. 0.3 D. 1/3",
            "D",
        ),
        (unity_loop("2/(s+1)"), "What is the steady-state error to a ramp? A. 0 B. $\\infty$", "B"),
    ],
)
def test_answers(diagram, text, expected):
    sure = replace(diagram, edges=tuple(replace(edge, confidence=None) for edge in diagram.edges))
    assert answer(sure, text) == expected


@pytest.mark.parametrize(
    ("diagram", "text"),
    [
        (MOTOR, "What is the purpose of the feedback?"),
        (MOTOR, "Is the system stable?"),
        (MOTOR, "What is the transfer function if the feedback is removed?"),
        (MOTOR, "What is the transfer function with positive feedback?"),
        (MOTOR, "What is the transfer function of Plant?"),
        (MOTOR, "What is R(s)/C(s)?"),
        (MOTOR, "Which is not the transfer function? A. $K/(s^2+2s+K)$ B. 1"),
        (MOTOR, "What is the transfer function? A. $K$ B. $1/s$"),
        (NUMBERS, "What is the DC gain in dB?"),
        (NUMBERS, "What is the steady-state error for a step of 5?"),
        (NUMBERS, "What is the steady-state error for r(t) = 2t?"),
        (NUMBERS, "若去掉反馈，系统是几阶的？"),
        (NUMBERS, "How many poles are unstable?"),
        (NESTED, "How many blocks are there?"),
        (NESTED, "Is the feedback positive or negative?"),
        (NESTED, "What is the order of the system?"),
        (NESTED, "What is connected to Motor?"),
        (unity_loop("1/(s-3)"), "What is the steady-state error for a unit step?"),
        (
            system("r > + > G > y; G > H >- +", G="1/(s+1)", H="2"),
            "What is the steady-state error for a step?",
        ),
        (LOOP, "How many loops are there?"),
        (LOOP, "What is the polarity of the feedback?"),
    ],
)
def test_it_never_guesses(diagram, text):
    with pytest.raises(UserError):
        answer(diagram, text)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("diagram", [NUMBERS, NESTED])
def test_made_questions_have_the_answers_that_are_computed(diagram, language):
    questions = make_questions(diagram, 30, language, Random(0))
    assert len(questions) > 8
    assert any("frac" in "".join(question.options) for question in questions)
    for question in questions:
        assert question.reasoning
        assert answer_exactly(diagram, replace(question, answer="")).answer == question.answer
