// The label as lists: what is doubtful, the blocks and ports, and the wires of the selected block.

import { removeItem, reverseWire } from "./actions.js";
import { byId, drawRows, setText } from "./dom.js";
import { doubtsOf, standing } from "./doubts.js";
import { editor } from "./editor.js";
import { describe, doubtfulItems, isBlock, wiresOf } from "./label.js";

function onClick(button, action) {
  button.onclick = ({ detail }) => {
    byId("stage").focus({ preventScroll: true });
    if (!editor.isReady || detail > 1) return;
    action();
    editor.commit();
  };
}

function drawItem(row, item, note, viewpoint) {
  const button = row.querySelector("button");
  button.ariaCurrent = item === editor.selected;
  button.title = describe(item);
  setText(row.querySelector("span"), describe(item, viewpoint));
  setText(row.querySelector("small"), note);
  row.querySelector("small").className = standing(item);
  onClick(button, () => {
    editor.select(item);
    editor.reveal();
  });
}

function drawBlock(row, block) {
  const isLoose = !wiresOf(editor.label, block).length;
  drawItem(row, block, isLoose ? "no wires" : (block.kind ?? ""));
  if (isLoose) row.querySelector("small").className = "doubtful";
}

function drawWire(row, wire) {
  drawItem(row, wire, doubtsOf(wire)[0]?.words ?? wire.label ?? "", editor.selected.name);
  onClick(row.querySelector(".reverse"), () => reverseWire(wire));
  onClick(row.querySelector(".remove"), () => removeItem(wire));
}

editor.onChange(() => {
  const { label, selected } = editor;
  if (!label) return;
  const doubtful = doubtfulItems(label);
  setText(byId("doubt-count"), doubtful.length ? `${doubtful.length} to check` : "Nothing is doubtful");
  drawRows(byId("doubts"), "row", doubtful, (row, item) => drawItem(row, item, doubtsOf(item)[0].words));
  drawRows(byId("blocks"), "row", label.components, drawBlock);
  drawRows(byId("ports"), "row", label.ports, (row, port) => drawItem(row, port, port.component, port.component));
  drawRows(byId("wires"), "wire", isBlock(selected) ? wiresOf(label, selected) : [], drawWire);
});
