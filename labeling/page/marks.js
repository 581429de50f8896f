// The boxes, wires and names that are drawn over the picture.

import { addSvg, byId } from "./dom.js";
import { standing } from "./doubts.js";
import { area, beforeEnd, corners, course, overlap } from "./geometry.js";
import { ends, isBlock, isPort, wires, wiresOf } from "./label.js";

const FONT_PIXELS = 12;
const LONGEST_TAG = 28;
const targets = new WeakMap();

/** The item that an element draws and, for a corner's handle, the opposite corner. */
export const targetOf = (element) => targets.get(element) ?? targets.get(element.parentNode) ?? {};

export function drawMarks({ label, selected, viewport }) {
  const layer = byId("marks");
  const { pixel } = viewport;
  const near = neighbourhood(label, selected);
  const taken = label.components.map((block) => block.box);
  layer.replaceChildren();
  layer.setAttribute("font-size", FONT_PIXELS * pixel);

  // Small boxes lie on large ones, and wires on both, so that each can be clicked.
  const blocks = label.components.toSorted((a, b) => area(b.box) - area(a.box));
  const raised = wires(label).toSorted((a, b) => near.has(a) - near.has(b));
  for (const item of [...blocks, ...raised]) {
    const group = addSvg(layer, "g", { class: standing(item) });
    if (item === selected) group.classList.add("selected");
    else if (selected) group.classList.add(near.has(item) ? "near" : "far");
    targets.set(group, { item });
    if (isBlock(item)) drawBlock(group, item, pixel, taken);
    else drawWire(group, item, course(label, item, pixel), pixel);
  }
  if (isBlock(selected)) drawHandles(addSvg(layer, "g", { class: "selected" }), selected, pixel);
}

/** The selected wire, or the wires of the selected block, with the blocks at their ends. */
function neighbourhood(label, selected) {
  if (!selected) return new Set();
  const nearWires = isBlock(selected) ? wiresOf(label, selected) : [selected];
  const names = new Set(nearWires.flatMap((wire) => Object.values(ends(wire))));
  return new Set([...nearWires, ...label.components.filter((block) => names.has(block.name))]);
}

function drawBlock(group, block, pixel, taken) {
  const [x1, y1, x2, y2] = block.box;
  addSvg(group, "rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1 });
  const tag = block.name.length > LONGEST_TAG ? `${block.name.slice(0, LONGEST_TAG - 1)}…` : block.name;
  const height = 1.25 * FONT_PIXELS * pixel;
  const right = x1 + 0.6 * FONT_PIXELS * pixel * tag.length;
  const places = [[x1, y1 - height, right, y1], [x1, y2, right, y2 + height]];
  const free = places.find((place) => !taken.some((other) => overlap(place, other)));
  if (free) taken.push(free);
  const y = (free ?? places[0])[3] - 4 * pixel;
  addSvg(group, "text", { x: x1, y, class: free ? "tag" : "tag crowded" }).textContent = tag;
}

function drawWire(group, wire, points, pixel) {
  group.classList.add(isPort(wire) ? "port" : "edge");
  addSvg(group, "polyline", { points, class: "reach" });
  addSvg(group, "polyline", { points });
  const barbs = [0.42, -0.42].map((turn) => beforeEnd(points, 12 * pixel, turn));
  addSvg(group, "polygon", { points: [points.at(-1), ...barbs] });
  if (wire.sign === -1) {
    const [x, y] = beforeEnd(points, 20 * pixel, 0);
    addSvg(group, "circle", { cx: x, cy: y, r: 6 * pixel });
    addSvg(group, "line", { x1: x - 4 * pixel, y1: y, x2: x + 4 * pixel, y2: y, class: "minus" });
  }
  const name = isPort(wire) ? wire.name : wire.label;
  if (name) {
    const [x, y] = wire.direction === "out" ? points.at(-1) : points[0];
    addSvg(group, "text", { x, y: y + 18 * pixel, class: "tag" }).textContent = name;
  }
}

function drawHandles(group, block, pixel) {
  const points = corners(block.box);
  points.forEach(([cx, cy], index) => {
    const handle = addSvg(group, "circle", { cx, cy, r: 5 * pixel, class: "handle" });
    targets.set(handle, { item: block, anchor: points[(index + 2) % 4] });
  });
}
