// What the buttons and keys do to the open diagram.

import { byId } from "./dom.js";
import { editor } from "./editor.js";
import { boxBetween, centre, shifted } from "./geometry.js";
import { editSelection } from "./inspector.js";
import * as edit from "./label.js";
import { say } from "./status.js";

const ZOOM_STEP = 1.4;

let newestEdge;

export function addOpposite({ source, target, route }) {
  const { label } = editor;
  return edit.findEdge(label, target, source) ?? edit.addEdge(label, target, source, route?.toReversed());
}

/** The source stays selected, ready for its next target. The same target again makes the new wire two-way. */
export function connect(source, target) {
  const existing = edit.findEdge(editor.label, source.name, target.name);
  if (!existing) {
    newestEdge = edit.addEdge(editor.label, source.name, target.name);
    say(`Added ${edit.describe(newestEdge)}. Once more makes it two-way.`);
  } else if (existing === newestEdge) {
    addOpposite(existing);
    say(`${source.name} ⇄ ${target.name} is two-way.`);
  } else {
    say(`${edit.describe(existing)} is there already; its Parallel button adds another.`);
  }
  editor.select(source);
}

export function removeItem(item) {
  edit.remove(editor.label, item);
  say(`Deleted ${edit.describe(item)}.`);
  if (item === editor.selected) editor.select(undefined);
}

export function reverseWire(wire) {
  const opposite = edit.isEdge(wire) && edit.findEdge(editor.label, wire.target, wire.source);
  edit.reverse(wire);
  if (opposite) say(`There are now parallel wires ${edit.describe(wire)}.`);
}

/** Select the next item, the doubtful ones first. Returns false at the end, where nothing is selected. */
export function step(direction) {
  const { label, source, selected } = editor;
  const order = source ? label.components : [...new Set([...edit.doubtfulItems(label), ...edit.items(label)])];
  const position = order.includes(selected) ? order.indexOf(selected) + direction : direction > 0 ? 0 : order.length - 1;
  editor.selected = source ? order.at(position % order.length) : order[position];
  editor.reveal();
  return Boolean(editor.selected);
}

/** Move the selected box or, with Shift, its far corner. With no box selected, pan. */
export function nudge(dx, dy, { shiftKey }) {
  const { label, selected, viewport } = editor;
  if (!edit.isBlock(selected)) return viewport.panBy(60 * viewport.pixel * dx, 60 * viewport.pixel * dy);
  const [x1, y1, x2, y2] = selected.box;
  const distance = Math.max(1, Math.round(2 * viewport.pixel));
  edit.claim(selected).box = shiftKey
    ? boxBetween(label.size, [x1, y1], [x2 + dx * distance, y2 + dy * distance])
    : shifted(label.size, selected.box, dx * distance, dy * distance);
}

function placeBox() {
  const [x, y] = centre(editor.viewport.sight);
  const reach = 30 * editor.viewport.pixel;
  const box = boxBetween(editor.label.size, [x - reach, y - reach], [x + reach, y + reach]);
  editor.select(edit.addBlock(editor.label, box));
}

/** Undo or redo. The selection survives unless items come or go. */
function travel(way) {
  const before = edit.items(editor.label);
  const position = before.indexOf(editor.selected);
  editor.session[way]();
  const after = edit.items(editor.label);
  editor.select(after.length === before.length ? after[position] : undefined);
}

const zoomBy = (factor) => editor.viewport.zoomBy(factor, editor.selected?.box && centre(editor.selected.box));
const addPort = (block, direction) => editor.select(edit.addPort(editor.label, block, direction));

/** Each is given the selection, and runs only if that is of a kind that its button's `data-for` names. */
export const actions = {
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  zoomIn: () => zoomBy(ZOOM_STEP),
  zoomOut: () => zoomBy(1 / ZOOM_STEP),
  fit: () => editor.viewport.fit(),
  hide: () => (editor.isBare = !editor.isBare),
  names: () => byId("stage").classList.toggle("named"),
  deselect: () => editor.select(undefined),
  connect: (block) => (editor.source = block),
  addInput: (block) => addPort(block, "in"),
  addOutput: (block) => addPort(block, "out"),
  reverse: reverseWire,
  remove: removeItem,
  minus: (wire) => edit.setSign(wire, wire.sign === -1 ? 1 : -1),
  parallel: (edge) => editor.select(edit.addEdge(editor.label, edge.source, edge.target)),
  twoWay: (edge) => editor.select(addOpposite(edge)),
  addBox() {
    editor.select(undefined);
    editor.isDrawing = true;
  },
  vouch(item) {
    edit.vouchFor(item);
    editor.select(edit.doubtfulItems(editor.label)[0]);
    editor.reveal();
  },
  enter(item) {
    if (editor.isDrawing) placeBox();
    else if (editor.source && item !== editor.source) connect(editor.source, item);
    else if (item) editSelection();
  },
};
