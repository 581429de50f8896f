// What the server works out from the label as it changes: gains from texts, and the transfer functions.

import { byId, drawRows, setText } from "./dom.js";
import { editor } from "./editor.js";
import { showParts } from "./maths.js";
import { ServerGone, request } from "./server.js";

let gains = new Map();
/** The label, as JSON, of the last request. */
let asked;
let isWaiting = false;

export const derivedGain = (block) => (block.gain_from_text && gains.get(block.name)) || "";

function draw({ is_linear, rows, problem }) {
  byId("analysis").hidden = !is_linear;
  setText(byId("unsolved"), problem);
  drawRows(byId("transfers"), "transfer", rows, (row, { input, output, expression, maths }) => {
    setText(row.querySelector("small"), `${input} → ${output}`);
    row.title = expression;
    showParts(row.querySelector("div"), maths);
  });
}

async function analyse(label) {
  try {
    return await request("analysis", "POST", { label });
  } catch (error) {
    if (error instanceof ServerGone) {
      editor.error = error;
      asked = undefined; // Ask again when it is back.
    }
    return { gains: {}, is_linear: !byId("analysis").hidden, rows: [], problem: error.message };
  }
}

/** One request at a time. A result for an earlier label is dimmed until the next arrives. */
async function refresh() {
  const text = JSON.stringify(editor.label);
  byId("analysis").ariaBusy = isWaiting || text !== asked;
  if (isWaiting || text === asked || editor.error instanceof ServerGone) return;
  asked = text;
  isWaiting = true;
  const result = await analyse(editor.label);
  isWaiting = false;
  gains = new Map(Object.entries(result.gains));
  draw(result);
  editor.redraw();
}

editor.onChange(refresh);
