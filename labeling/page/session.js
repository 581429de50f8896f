// One open diagram: its label, its undo history, and the saving of every edit in order.

export async function request(path, method = "GET", body = undefined) {
  const response = await fetch(path, { method, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is `diagramnet review` still running?");
  });
  const content = await response.json();
  if (!response.ok) throw new Error(content.error);
  return content;
}

export class Session {
  #history = [];
  #queue = Promise.resolve();

  /** `report` hears of each change in `isSaved`, with the error if saving failed. */
  static async open(index, report) {
    const { label, revision } = await request(`labels/${index}`);
    const text = JSON.stringify(label);
    return Object.assign(new Session(), { index, label, revision, report, latest: text, stored: text });
  }

  get isSaved() {
    return this.latest === this.stored;
  }

  /** Record the changes made to `label` as one step. */
  commit() {
    const text = JSON.stringify(this.label);
    if (text === this.latest) return;
    this.#history.push(this.latest);
    this.latest = text;
    this.flush();
  }

  undo() {
    if (!this.#history.length) return;
    this.latest = this.#history.pop();
    this.label = JSON.parse(this.latest);
    this.flush();
  }

  /** Resolves to whether all is on disk. A failed edit stays here, and the next call tries again. */
  flush() {
    if (!this.isSaved) this.report();
    this.#queue = this.#queue.then(async () => {
      try {
        while (!this.isSaved) {
          const text = this.latest;
          const edit = { label: JSON.parse(text), revision: this.revision };
          this.revision = (await request(`labels/${this.index}`, "PUT", edit)).revision;
          this.stored = text;
        }
        this.report();
      } catch (error) {
        this.report(error);
      }
      return this.isSaved;
    });
    return this.#queue;
  }
}
