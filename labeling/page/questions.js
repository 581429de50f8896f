// The cards on which a diagram's questions are read and corrected.

import { byId, drawRows, setText } from "./dom.js";
import { editor } from "./editor.js";
import { bind } from "./fields.js";
import { claim, remove } from "./label.js";
import { showText } from "./maths.js";

const LETTERED = /^\(?([A-Z])[.):：、．）]\s*(.*)$/s;

const letterAt = (position) => String.fromCharCode("A".charCodeAt(0) + position);
const lettersOf = (question) => (question.options ?? []).map((option, i) => LETTERED.exec(option)?.[1] ?? letterAt(i));

/** What keeps a question from being accepted, or "". It may be left without an answer. */
export function questionFault(question) {
  const letters = lettersOf(question);
  const answer = (question.answer ?? "").trim().toUpperCase();
  if (!question.question.trim()) return "The question is empty.";
  if (new Set(letters).size < letters.length) return "Two options have the same letter.";
  if (!letters.length || !answer || letters.includes(answer)) return "";
  return `The answer must be the letter of an option: ${letters.join(", ")}.`;
}

function setOptions(question, text) {
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  claim(question).options = lines.map((line, i) => (LETTERED.test(line) ? line : `${letterAt(i)}. ${line}`));
  question.type = lines.length ? "multiple_choice" : "fill_in_the_blank";
}

/** An option may be named by its letter in either case, or by its text. */
function setAnswer(question, text) {
  const letters = lettersOf(question);
  const byText = (question.options ?? []).findIndex((option) => [option, LETTERED.exec(option)?.[2]].includes(text));
  claim(question).answer = letters.find((letter) => letter === text.toUpperCase()) ?? letters[byText] ?? text;
}

function drawPreview(card, question) {
  const letters = lettersOf(question);
  showText(card.querySelector(".wording"), question.question);
  drawRows(card.querySelector(".choices"), "choice", question.options ?? [], (button, option, i) => {
    showText(button, option);
    button.ariaPressed = letters[i] === question.answer?.toUpperCase();
    button.onclick = () => {
      setAnswer(question, letters[i]);
      editor.commit();
    };
  });
  showText(card.querySelector(".blank"), letters.length ? "" : (question.answer ?? ""));
  showText(card.querySelector(".steps"), question.reasoning ?? "");
}

function drawCard(card, question, index) {
  const fields = card.elements;
  setText(card.querySelector("legend"), `Question ${index + 1}`);
  setText(card.querySelector(".fault"), questionFault(question) || (question.answer ? "" : "There is no answer yet."));
  drawPreview(card, question);
  bind(fields.question, question.question, (text) => (claim(question).question = text));
  bind(fields.options, (question.options ?? []).join("\n"), (text) => setOptions(question, text));
  bind(fields.answer, question.answer ?? "", (text) => setAnswer(question, text));
  bind(fields.reasoning, question.reasoning ?? "", (text) => (claim(question).reasoning = text));
  fields.remove.onclick = ({ detail }) => {
    if (detail < 2) remove(editor.label, question);
    editor.commit();
  };
}

byId("add-question").addEventListener("click", () => {
  if (!editor.isReady) return;
  editor.label.questions.push(claim({ type: "fill_in_the_blank", question: "", answer: "" }));
  editor.commit();
  byId("questions").lastElementChild.elements.question.focus();
});

editor.onChange(() => {
  const questions = editor.label?.questions ?? [];
  setText(byId("question-count"), String(questions.length));
  drawRows(byId("questions"), "question", questions, drawCard);
});
