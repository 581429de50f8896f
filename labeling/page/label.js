// Edits to a label in the native format. Whatever a person touches becomes theirs.

import { doubtsOf } from "./doubts.js";

const NEW_NAME = "Block";

export const isBlock = (item) => Boolean(item?.box);
export const isEdge = (item) => item?.target !== undefined;
export const isPort = (item) => Boolean(item?.direction);
export const kindOf = (item) => (isBlock(item) ? "block" : isEdge(item) ? "edge" : isPort(item) ? "port" : "nothing");

export const wires = (label) => [...label.edges, ...label.ports];
export const items = (label) => [...label.components, ...wires(label)];
export const findBlock = (label, name) => label.components.find((block) => block.name === name);
export const findEdge = (label, source, target) => label.edges.find((e) => e.source === source && e.target === target);

/** The names of the blocks that a wire leaves and enters. A port lacks one of them. */
export function ends(wire) {
  if (isEdge(wire)) return { from: wire.source, to: wire.target };
  return wire.direction === "in" ? { to: wire.component } : { from: wire.component };
}

export const wiresOf = (label, block) => wires(label).filter((wire) => Object.values(ends(wire)).includes(block.name));

/** Seen from the block called `viewpoint`, a wire is only its direction and its far end. */
export function describe(item, viewpoint) {
  if (isBlock(item)) return item.name;
  const outside = `[${item.name || (item.direction === "in" ? "input" : "output")}]`;
  const { from = outside, to = outside } = ends(item);
  const sign = item.sign === -1 ? "(−) " : "";
  if (from === viewpoint) return `→ ${sign}${to}`;
  return to === viewpoint ? `← ${sign}${from}` : `${from} → ${sign}${to}`;
}

/** `checked` names further confidences that the edit settles. What is still in doubt stays the model's. */
export function claim(item, ...checked) {
  for (const field of ["confidence", ...checked]) delete item[field];
  if (!doubtsOf(item).length) item.author = "person";
  return item;
}

export const vouchFor = (item) => claim(item, "text_confidence", "kind_confidence", "sign_confidence", "unanswered");

export function doubtfulItems(label) {
  const gravest = (item) => doubtsOf(item)[0]?.confidence;
  return items(label)
    .filter((item) => gravest(item) !== undefined)
    .sort((a, b) => gravest(a) - gravest(b));
}

/** A copy in which nothing is doubtful, as befits an accepted diagram. Each item keeps its author. */
export function withoutDoubts(label) {
  const copy = structuredClone(label);
  for (const item of items(copy)) for (const { field } of doubtsOf(item)) delete item[field];
  return copy;
}

/** Names are unique, so a second "Sum" becomes "Sum2", and a second "G1" becomes "G1_2". */
function freeName(label, wanted, owner) {
  const stem = /\p{L}$/u.test(wanted) ? wanted : `${wanted}_`;
  let name = wanted;
  for (let number = 2; (findBlock(label, name) ?? owner) !== owner; number++) name = `${stem}${number}`;
  return name;
}

export function addBlock(label, box) {
  label.components.push(claim({ name: freeName(label, NEW_NAME), box, kind: "block" }));
  return label.components.at(-1);
}

export function rename(label, block, wanted) {
  const name = freeName(label, wanted, block);
  for (const wire of wires(label)) {
    for (const end of ["source", "target", "component"]) if (wire[end] === block.name) wire[end] = name;
  }
  claim(block).name = name;
}

/** Whether the name only repeats the text, perhaps with a number that keeps it unique. */
export function isNamedByText(block) {
  const text = block.text || (block.kind === "block" ? NEW_NAME : undefined);
  return Boolean(text) && block.name.startsWith(text) && /^_?\d*$/.test(block.name.slice(text.length));
}

/** The server works out the gain of a block marked `gain_from_text` whenever it reads the label. */
export function forgetGain(block) {
  delete block.gain;
  block.gain_from_text = true;
}

export function addEdge(label, source, target, route) {
  label.edges.push(claim({ source, target, route }));
  return label.edges.at(-1);
}

export function addPort(label, block, direction) {
  label.ports.push(claim({ name: "", direction, component: block.name }));
  return label.ports.at(-1);
}

export function setSign(wire, sign) {
  claim(wire, "sign_confidence").sign = sign;
}

/** A minus belongs to the input that the wire entered, so it does not turn round with it. */
export function reverse(wire) {
  if (isEdge(wire)) Object.assign(wire, { source: wire.target, target: wire.source });
  else wire.direction = wire.direction === "in" ? "out" : "in";
  wire.route?.reverse();
  setSign(wire, 1);
}

export function remove(label, item) {
  const gone = new Set([item, ...(isBlock(item) ? wiresOf(label, item) : [])]);
  for (const list of ["components", "edges", "ports", "questions"]) {
    label[list] = label[list].filter((other) => !gone.has(other));
  }
}
