// Boxes and the courses of wires, in pixels of the picture.

import { ends, findBlock, isEdge } from "./label.js";

const SMALLEST_BOX = 3;
const LOOSE_PIXELS = 12;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const centre = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];
export const area = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1);
export const corners = ([x1, y1, x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];
export const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export function bounds(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** The box between two corners, inside a picture of this size. */
export function boxBetween([width, height], first, second) {
  const [left, top, right, bottom] = bounds([first, second]).map(Math.round);
  const x1 = clamp(left, 0, width - SMALLEST_BOX);
  const y1 = clamp(top, 0, height - SMALLEST_BOX);
  return [x1, y1, clamp(right, x1 + SMALLEST_BOX, width), clamp(bottom, y1 + SMALLEST_BOX, height)];
}

export function shifted([width, height], [x1, y1, x2, y2], wantedX, wantedY) {
  const dx = clamp(Math.round(wantedX), -x1, width - x2);
  const dy = clamp(Math.round(wantedY), -y1, height - y2);
  return [x1 + dx, y1 + dy, x2 + dx, y2 + dy];
}

/** Where the line from a box's centre to a point leaves the box. */
function exit(box, [towardX, towardY]) {
  const [x, y] = centre(box);
  const dx = towardX - x;
  const dy = towardY - y;
  const share = Math.min((box[2] - x) / Math.abs(dx), (box[3] - y) / Math.abs(dy), 1);
  return [x + dx * share, y + dy * share];
}

/** A line that bows to one side, so that opposite and parallel edges stay apart. */
function bowedLine(label, edge) {
  const from = findBlock(label, edge.source).box;
  const to = findBlock(label, edge.target).box;
  const parallel = label.edges.filter(({ source, target }) => source === edge.source && target === edge.target);
  const bow = 0.12 * (1 + parallel.indexOf(edge));
  const [ax, ay] = exit(from, centre(to));
  const [bx, by] = exit(to, centre(from));
  const middle = [(ax + bx) / 2 + (by - ay) * bow, (ay + by) / 2 - (bx - ax) * bow];
  return [exit(from, middle), middle, exit(to, middle)];
}

/** A slanted stub at the left of the block for an input, and at its right for an output. */
function stub(label, port, length) {
  const [x1, y1, x2, y2] = findBlock(label, port.component).box;
  const beside = label.ports.filter((other) => other.component === port.component && other.direction === port.direction);
  const y = y1 + ((y2 - y1) * (beside.indexOf(port) + 1)) / (beside.length + 1);
  const outerY = y - length / 2;
  return port.direction === "in" ? [[x1 - length, outerY], [x1, y]] : [[x2, y], [x2 + length, outerY]];
}

/** A box may have moved since its wire was traced. The wire must still show which box it belongs to. */
function joinedRoute(label, wire, pixel) {
  const joint = (name, [x, y]) => {
    if (name === undefined) return [];
    const [x1, y1, x2, y2] = findBlock(label, name).box;
    const nearest = [clamp(x, x1, x2), clamp(y, y1, y2)];
    return Math.hypot(nearest[0] - x, nearest[1] - y) > LOOSE_PIXELS * pixel ? [nearest] : [];
  };
  const { from, to } = ends(wire);
  return [...joint(from, wire.route[0]), ...wire.route, ...joint(to, wire.route.at(-1))];
}

/** The traced route, or else a stand-in. `pixel` is the length of one pixel of the screen. */
export function course(label, wire, pixel) {
  if (wire.route?.length > 1) return joinedRoute(label, wire, pixel);
  return isEdge(wire) ? bowedLine(label, wire) : stub(label, wire, 36 * pixel);
}

/** The point at `distance` before the end of a course, and `turn` radians to its side. */
export function beforeEnd(points, distance, turn) {
  const [x, y] = points.at(-1);
  const [fromX, fromY] = points.findLast(([px, py]) => Math.hypot(px - x, py - y) > distance) ?? points[0];
  const angle = Math.atan2(y - fromY, x - fromX) + turn;
  return [x - distance * Math.cos(angle), y - distance * Math.sin(angle)];
}
