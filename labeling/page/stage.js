// The picture with its labels drawn on, and the pointer's gestures on it.

import { addComponent, boxBetween, claim, findComponent, isComponent, shifted } from "./label.js";

const DOUBTFUL_BELOW = 0.8;
const DRAG_PIXELS = 4;

function add(parent, tag, attributes = {}) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function standing({ author, confidence }) {
  if (confidence != null && confidence < DOUBTFUL_BELOW) return "doubtful";
  return author === "person" ? "person" : "model";
}

const centre = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

/** Where the line from a box's centre to `point` leaves the box. */
function exit(box, point) {
  const [x, y] = centre(box);
  const [dx, dy] = [point[0] - x, point[1] - y];
  const share = Math.min((box[2] - x) / Math.abs(dx), (box[3] - y) / Math.abs(dy), 1);
  return [x + dx * share, y + dy * share];
}

/** The traced wire, or else a line that bows to one side, so that two opposite edges stay apart. */
function course(label, edge) {
  if (edge.route?.length > 1) return edge.route;
  const [from, to] = [edge.source, edge.target].map((name) => findComponent(label, name).box);
  const [[ax, ay], [bx, by]] = [exit(from, centre(to)), exit(to, centre(from))];
  const middle = [(ax + bx) / 2 + (by - ay) * 0.12, (ay + by) / 2 - (bx - ax) * 0.12];
  return [exit(from, middle), middle, exit(to, middle)];
}

function arrowhead(points, size) {
  const [x, y] = points.at(-1);
  const [fromX, fromY] = points.findLast(([px, py]) => Math.hypot(px - x, py - y) > size) ?? points[0];
  const angle = Math.atan2(y - fromY, x - fromX);
  const barb = (turn) => [x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn)];
  return [[x, y], barb(0.42), barb(-0.42)];
}

export class Stage {
  zoom = 1;
  #targets = new WeakMap();

  /** `editor` gives `label`, `selected` and `source`, and takes `pick(item)` and `commit()`. */
  constructor(svg, editor) {
    Object.assign(this, { svg, editor, image: add(svg, "image"), layer: add(svg, "g") });
    svg.addEventListener("pointerdown", (event) => event.button === 0 && editor.label && this.#press(event));
    svg.addEventListener("dragstart", (event) => event.preventDefault());
    window.addEventListener("resize", () => editor.label && this.draw());
  }

  show(url) {
    this.zoom = 1;
    this.image.setAttribute("href", url);
  }

  draw() {
    const { label, selected, source } = this.editor;
    const [width, height] = label.size;
    const frame = this.svg.parentElement;
    this.scale = this.zoom * Math.min((frame.offsetWidth - 40) / width, (frame.offsetHeight - 40) / height);
    this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    Object.assign(this.svg.style, { width: `${width * this.scale}px`, height: `${height * this.scale}px` });
    this.layer.replaceChildren();
    const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
    // Small boxes lie on large ones, so that each can be clicked.
    for (const item of [...label.edges, ...label.components.toSorted((a, b) => area(b) - area(a))]) {
      const state = item === selected ? "selected" : standing(item);
      const group = add(this.layer, "g", { class: item === source ? `${state} source` : state });
      this.#targets.set(group, { item });
      if (isComponent(item)) this.#drawBox(group, item, item === selected);
      else this.#drawEdge(group, course(label, item));
    }
  }

  #drawEdge(group, points) {
    add(group, "polyline", { points, class: "reach" });
    add(group, "polyline", { points });
    add(group, "polygon", { points: arrowhead(points, 13 / this.scale) });
  }

  #drawBox(group, item, withHandles) {
    const [x1, y1, x2, y2] = item.box;
    add(group, "rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1 });
    add(group, "text", { x: x1, y: y1 - 6 / this.scale, "font-size": 12 / this.scale }).textContent = item.name;
    for (const [cx, cy] of withHandles ? [[x1, y1], [x2, y1], [x2, y2], [x1, y2]] : []) {
      const handle = add(group, "circle", { cx, cy, r: 5 / this.scale });
      this.#targets.set(handle, { item, anchor: [x1 + x2 - cx, y1 + y2 - cy] });
    }
  }

  #locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  /** A click selects. A drag resizes by a handle, moves a box, or draws a new one. */
  #press(down) {
    const { editor, svg } = this;
    let { item, anchor } = this.#targets.get(down.target) ?? this.#targets.get(down.target.parentNode) ?? {};
    const [start, before, connecting] = [this.#locate(down), item?.box, editor.source];
    svg.focus({ preventScroll: true }); // First, so that a name being typed goes to the old selection.
    editor.pick(item);
    if (connecting) return;
    let dragging = false;
    svg.setPointerCapture(down.pointerId);
    svg.onpointermove = (event) => {
      dragging ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > DRAG_PIXELS;
      if (!dragging) return;
      const { label } = editor;
      const point = this.#locate(event);
      if (!isComponent(item)) {
        anchor = start;
        editor.selected = item = addComponent(label, boxBetween(label, start, point));
      }
      const [dx, dy] = [point[0] - start[0], point[1] - start[1]];
      claim(item).box = anchor ? boxBetween(label, anchor, point) : shifted(label, before, dx, dy);
      this.draw();
    };
    svg.onlostpointercapture = () => {
      svg.onpointermove = null;
      editor.commit();
    };
  }
}
