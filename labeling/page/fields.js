// Form fields that stand for parts of the label. Typing takes effect on Enter, or on leaving the field.

import { editor } from "./editor.js";

const writers = new WeakMap();
/** The field whose text the label does not hold yet, and what will write it there. */
let draft;

export const isTyping = () => Boolean(draft);

/** Show `value` in a field, and call `write` with what the person makes of it. */
export function bind(field, value, write) {
  writers.set(field, { value, write });
  if (field !== draft?.field && field.value !== value) field.value = value;
}

/** Write the draft into the label. */
export function settle() {
  if (!draft) return;
  const { field, value, write } = draft;
  draft = undefined;
  if (field.value.trim() !== value) write(field.value.trim());
  editor.commit();
}

export function discard() {
  draft = undefined;
  editor.redraw();
}

function noteTyping({ target: field }) {
  if (!writers.has(field)) return;
  if (draft?.field !== field) settle();
  draft ??= { field, ...writers.get(field) };
  if (field.matches("select")) settle();
}

document.addEventListener("input", noteTyping, { capture: true });
document.addEventListener("focusout", settle);
