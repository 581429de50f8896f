// Which part of the picture is in sight, and how large.

import { centre, clamp } from "./geometry.js";

const MARGIN = 40; // screen pixels around the whole picture
const MOST_ZOOM = 24;

export class Viewport {
  #svg;
  #size = [1, 1];
  #middle = [0, 0];
  #zoom = 1;

  /** `onScale` is called whenever a pixel of the screen changes its length in the picture. */
  constructor(svg, onScale) {
    this.#svg = svg;
    this.onScale = onScale;
    new ResizeObserver(() => this.#rescale()).observe(svg.parentElement);
  }

  /** The length in the picture of one pixel of the screen. */
  get pixel() {
    const { clientWidth, clientHeight } = this.#svg.parentElement;
    const [width, height] = this.#size;
    const room = (side) => Math.max(side - 2 * MARGIN, MARGIN);
    return Math.max(width / room(clientWidth), height / room(clientHeight)) / this.#zoom;
  }

  /** The box that is in sight. */
  get sight() {
    const { clientWidth, clientHeight } = this.#svg.parentElement;
    const [x, y] = this.#middle;
    const halfWidth = (clientWidth * this.pixel) / 2;
    const halfHeight = (clientHeight * this.pixel) / 2;
    return [x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight];
  }

  fit(size = this.#size) {
    this.#size = size;
    this.#middle = centre([0, 0, ...size]);
    this.#zoom = 1;
    this.#rescale();
  }

  locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#svg.getScreenCTM().inverse());
    return [x, y];
  }

  /** The point `about` stays where it is on the screen. */
  zoomBy(factor, about = this.#middle) {
    const zoom = clamp(this.#zoom * factor, 1, MOST_ZOOM);
    if (zoom === 1) return this.fit();
    this.#middle = this.#middle.map((value, axis) => about[axis] + ((value - about[axis]) * this.#zoom) / zoom);
    this.#zoom = zoom;
    this.#rescale();
  }

  panBy(...shift) {
    this.#middle = this.#middle.map((value, axis) => clamp(value + shift[axis], 0, this.#size[axis]));
    this.#apply();
  }

  /** Bring a box into the middle, unless all of it is in sight already. */
  reveal(box) {
    const [left, top, right, bottom] = this.sight;
    if (box[0] >= left && box[1] >= top && box[2] <= right && box[3] <= bottom) return;
    this.#middle = centre(box);
    this.#apply();
  }

  #rescale() {
    this.#apply();
    this.onScale();
  }

  #apply() {
    const [left, top, right, bottom] = this.sight;
    this.#svg.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
  }
}
