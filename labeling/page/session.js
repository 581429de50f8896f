// One diagram that has been opened: its label, its undo history, and the saving of every edit in order.

import { ServerGone, request } from "./server.js";

export class Session {
  #past = [];
  #future = [];
  // The label as JSON: at the last step, on disk, and on its way there.
  #latest;
  #stored;
  #sending;
  #queue = Promise.resolve();

  constructor(id, label, revision) {
    this.id = id;
    this.label = label;
    this.revision = revision;
    this.#latest = this.#stored = JSON.stringify(label);
  }

  get isSaved() {
    return this.#latest === this.#stored && !this.#sending;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Record the changes made to `label` as one step, and return whether there were any. */
  commit() {
    const text = JSON.stringify(this.label);
    if (text === this.#latest) return false;
    this.#past.push(this.#latest);
    this.#future = [];
    this.#latest = text;
    return true;
  }

  /** Take a label that is on disk as the next step. */
  adopt(label, revision) {
    this.label = label;
    this.revision = revision;
    this.commit();
    this.#stored = this.#latest;
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /** Resolves once all is on disk. If it rejects, the edits stay here, and the next call tries again. */
  save() {
    this.#queue = this.#queue.catch(() => {}).then(() => this.#sendEdits());
    return this.#queue;
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#latest);
    this.#latest = from.pop();
    this.label = JSON.parse(this.#latest);
  }

  async #sendEdits() {
    while (!this.isSaved) {
      this.#sending ??= this.#latest;
      try {
        const edit = { label: JSON.parse(this.#sending), revision: this.revision };
        this.revision = (await request(`labels/${this.id}`, "PUT", edit)).revision;
        this.#stored = this.#sending;
        this.#sending = undefined;
      } catch (error) {
        // An edit that got no reply may be on disk, so it is sent again before any later one.
        if (!(error instanceof ServerGone)) this.#sending = undefined;
        throw error;
      }
    }
  }
}
