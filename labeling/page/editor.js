// The state that all parts of the page share. They redraw when it calls them.

import { byId } from "./dom.js";
import { bounds, course } from "./geometry.js";
import { isBlock } from "./label.js";
import { drawMarks } from "./marks.js";
import { Viewport } from "./viewport.js";

class Editor {
  session;
  selected;
  /** The block at which a new edge starts, while its target is being chosen. */
  source;
  /** The next drag draws a box. */
  isDrawing = false;
  isDragging = false;
  isTurning = false;
  /** The marks are hidden. */
  isBare = false;
  /** Why the last request failed. */
  error;
  viewport = new Viewport(byId("stage"), () => this.label && drawMarks(this));
  #listeners = [];

  get label() {
    return this.session?.label;
  }

  get isReady() {
    return Boolean(this.session) && !this.isTurning;
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  redraw() {
    for (const listener of this.#listeners) listener();
  }

  select(item) {
    this.selected = item;
    this.source = undefined;
    this.isDrawing = false;
  }

  /** Pan to the selection, if it is out of sight. */
  reveal() {
    const { label, selected, viewport } = this;
    if (selected) viewport.reveal(isBlock(selected) ? selected.box : bounds(course(label, selected, viewport.pixel)));
  }

  /** Make the changes to `label` one step of the history, save them, and redraw. */
  commit() {
    if (this.session.commit()) this.isBare = false;
    if (!this.session.isSaved) this.attempt(() => this.session.save());
    this.redraw();
  }

  /** Run something that needs the server. Resolves to whether it worked; if not, the page says why. */
  async attempt(work) {
    try {
      await work();
      this.error = undefined;
    } catch (error) {
      this.error = error;
    }
    this.redraw();
    return !this.error;
  }
}

export const editor = new Editor();
