// Which key and which button does what.
//
// Typing must never act on the diagram. So a letter is a shortcut only with Alt, or while neither
// a selection nor a question could be meant.

import { actions, nudge, step } from "./actions.js";
import { byId } from "./dom.js";
import { editor } from "./editor.js";
import { discard, settle } from "./fields.js";
import { editSelection } from "./inspector.js";
import { kindOf } from "./label.js";
import { pagerActions } from "./pager.js";

const CHARACTERS = {
  a: "accept", n: "next", p: "previous", b: "addBox", e: "connect", i: "addInput", o: "addOutput", r: "reverse",
  t: "twoWay", m: "minus", h: "hide", l: "names", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit",
};
const KEYS = {
  Enter: "enter", Escape: "deselect", " ": "vouch", Delete: "remove", Backspace: "remove",
  PageDown: "next", PageUp: "previous",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAY_REPEAT = ["undo", "redo", "zoomIn", "zoomOut"];
const IME_KEY_CODE = 229;

const buttons = [...document.querySelectorAll("[data-action]")];
const focusStage = () => byId("stage").focus({ preventScroll: true });
const suitsSelection = (element) => element?.dataset.for?.includes(kindOf(editor.selected)) ?? true;

function perform(name) {
  settle();
  if (!editor.isReady || !suitsSelection(buttons.find((button) => button.dataset.action === name))) return;
  if (name in pagerActions) return pagerActions[name]();
  actions[name](editor.selected);
  editor.commit();
}

function actionFor({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  const character = key.toLowerCase();
  if (ctrlKey || metaKey) return { z: shiftKey ? "redo" : "undo", y: "redo", enter: "accept" }[character];
  // On a Mac, Alt turns a letter into another character.
  if (altKey) return CHARACTERS[character] ?? CHARACTERS[code.replace("Key", "").toLowerCase()];
  return KEYS[key] ?? CHARACTERS[character];
}

function startsTyping(event) {
  const isCommand = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  return !isCommand && ((event.key.length === 1 && event.key !== " ") || event.key === "Dead");
}

function keyInField({ key, target, ctrlKey, metaKey }) {
  if (key === "Escape") discard();
  if (key === "Escape" || (key === "Enter" && (target.matches("input") || ctrlKey || metaKey))) focusStage();
}

function keyOnDiagram(event) {
  if (event.key === "Tab" && event.target === byId("stage")) {
    if (step(event.shiftKey ? -1 : 1)) event.preventDefault();
    editor.redraw();
  } else if (event.key in ARROWS && !event.altKey && event.target === byId("stage")) {
    event.preventDefault();
    nudge(...ARROWS[event.key], event);
    editor.commit();
  } else if (startsTyping(event) && byId("show-questions").checked) {
    return; // It was meant for a question.
  } else if (startsTyping(event) && editor.selected) {
    editSelection(); // The character then lands in the field.
  } else if (actionFor(event)) {
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.includes(actionFor(event))) perform(actionFor(event));
  }
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === IME_KEY_CODE || !editor.isReady || editor.isDragging) return;
  const pressesButton = event.target.matches("button, summary") && ["Enter", " "].includes(event.key);
  if (event.target.matches("input, textarea, select")) keyInField(event);
  else if (!pressesButton) keyOnDiagram(event);
});

for (const button of buttons) {
  button.addEventListener("click", ({ detail }) => {
    focusStage();
    // The second half of a double click would act on whatever has taken the place of the first one's target.
    if (detail < 2 || MAY_REPEAT.includes(button.dataset.action)) perform(button.dataset.action);
  });
}

editor.onChange(() => {
  for (const element of document.querySelectorAll("[data-for]")) element.hidden = !suitsSelection(element);
  byId("undo").disabled = !editor.session?.canUndo;
  byId("redo").disabled = !editor.session?.canRedo;
  byId("hide").ariaPressed = editor.isBare;
  byId("names").ariaPressed = byId("stage").classList.contains("named");
  byId("stage").classList.toggle("bare", editor.isBare);
  byId("stage").classList.toggle("drawing", editor.isDrawing);
});
