// The review page: what is selected, what each key and button does, and the list of diagrams.

import * as edit from "./label.js";
import { drawQuestions } from "./questions.js";
import { Session, request } from "./session.js";
import { Stage, standing } from "./stage.js";

const byId = (id) => document.getElementById(id);
let diagrams = [];
let session;
let isTurning = false;

const editor = {
  selected: undefined,
  /** The component at which a new edge starts, while its target is being chosen. */
  source: undefined,
  get label() {
    return isTurning ? undefined : session?.label;
  },
  pick(item) {
    const { source } = this;
    const connects = source && edit.isComponent(item) && item !== source;
    this.selected = connects ? edit.addEdge(this.label, source.name, item.name) : item;
    this.source = undefined;
    this.commit();
  },
  commit() {
    session.commit();
    draw();
  },
};
const stage = new Stage(byId("stage"), editor);

function report(error) {
  byId("error").hidden = !error;
  byId("error").textContent = error?.message ?? "";
  byId("status").textContent = (session?.isSaved ?? true) ? "Saved" : error ? "Not saved" : "Saving…";
}

function describe(item) {
  if (!item) return "Click a box or an edge, or press J.";
  const what = edit.isComponent(item) ? item.name : `${item.source} → ${item.target}`;
  const notes = [item.author && `by a ${item.author}`, item.confidence != null && `${item.confidence.toFixed(2)} sure`];
  return [what, ...notes.filter(Boolean)].join(", ");
}

function draw() {
  if (!editor.label) return;
  const { selected, source } = editor;
  const kind = selected && (edit.isComponent(selected) ? "component" : "edge");
  stage.draw();
  byId("selection").textContent = source ? `Choose what ${source.name} drives.` : describe(selected);
  Object.assign(byId("name"), { value: selected?.name ?? "", disabled: kind !== "component" });
  for (const button of document.querySelectorAll("[data-for]")) button.disabled = !button.dataset.for.includes(kind);
}

function drawList() {
  const rows = diagrams.map((diagram, index) => {
    const [row, button, name, mark] = ["li", "button", "span", "small"].map((tag) => document.createElement(tag));
    name.textContent = button.title = diagram.name;
    mark.textContent = diagram.reviewed ? "✓" : (diagram.confidence?.toFixed(2) ?? "");
    mark.className = diagram.reviewed ? "person" : standing(diagram);
    button.append(name, mark);
    button.setAttribute("aria-current", index === session?.index);
    button.onclick = () => open(index);
    row.append(button);
    return row;
  });
  byId("diagrams").replaceChildren(...rows);
  byId("progress").textContent = `${diagrams.filter((d) => d.reviewed).length} of ${diagrams.length} reviewed`;
  byId("accept").textContent = diagrams[session?.index]?.reviewed ? "Reopen" : "Accept";
  rows[session?.index]?.scrollIntoView({ block: "nearest" });
}

/** Turn to a diagram, but never away from an edit that is not on disk. `first` runs in between. */
async function open(index, first = async () => {}) {
  if (isTurning || !diagrams[index]) return;
  isTurning = true;
  try {
    if (session && !(await session.flush())) return;
    await first();
    session = await Session.open(index, report);
    editor.selected = editor.source = undefined;
    byId("title").textContent = diagrams[index].name;
    stage.show(`images/${index}`);
    report();
  } catch (error) {
    report(error);
  } finally {
    isTurning = false;
    drawList();
    if (session) drawQuestions(byId("questions"), editor);
    draw();
  }
}

function step(direction) {
  const { label, source, selected } = editor;
  const items = source ? label.components : [...label.components, ...label.edges];
  const position = items.includes(selected) ? items.indexOf(selected) : Math.min(0, -direction);
  editor.selected = items.at((position + direction) % items.length);
}

function nudge(dx, dy, { shiftKey }) {
  const { label, selected } = editor;
  if (!edit.isComponent(selected)) return;
  const [x1, y1, x2, y2] = selected.box;
  const distance = Math.max(1, Math.round(2 / stage.scale));
  edit.claim(selected).box = shiftKey
    ? edit.boxBetween(label, [x1, y1], [x2 + dx * distance, y2 + dy * distance])
    : edit.shifted(label, selected.box, dx * distance, dy * distance);
}

const selectedEdge = () => (edit.isComponent(editor.selected) ? undefined : editor.selected);

const actions = {
  accept() {
    const { index } = session;
    const reviewed = !diagrams[index].reviewed;
    const waiting = [...diagrams.keys()].filter((other) => other !== index && !diagrams[other].reviewed);
    open((reviewed ? (waiting.find((other) => other > index) ?? waiting[0]) : index) ?? index, async () => {
      await request(`reviewed/${index}`, reviewed ? "PUT" : "DELETE");
      diagrams[index].reviewed = reviewed;
    });
  },
  undo() {
    session.undo();
    editor.selected = editor.source = undefined;
    drawQuestions(byId("questions"), editor);
  },
  addBox() {
    const { label } = editor;
    const corner = (share) => label.size.map((side) => side * share);
    editor.selected = edit.addComponent(label, edit.boxBetween(label, corner(0.45), corner(0.55)));
  },
  connect() {
    if (edit.isComponent(editor.selected)) editor.source = editor.selected;
  },
  twoWay() {
    if (selectedEdge()) editor.selected = edit.addOpposite(editor.label, selectedEdge());
  },
  reverse() {
    const edge = selectedEdge();
    actions.twoWay();
    edit.remove(editor.label, edge);
  },
  remove() {
    edit.remove(editor.label, editor.selected);
    editor.selected = editor.source = undefined;
  },
};

const keys = {
  j: () => step(1),
  k: () => step(-1),
  n: () => open(session.index + 1),
  p: () => open(session.index - 1),
  a: actions.accept,
  b: actions.addBox,
  e: actions.connect,
  r: actions.reverse,
  t: actions.twoWay,
  h: () => byId("stage").classList.toggle("bare"),
  "+": () => (stage.zoom = Math.min(8, stage.zoom * 1.4)),
  "=": () => keys["+"](),
  "-": () => (stage.zoom = Math.max(1, stage.zoom / 1.4)),
  delete: actions.remove,
  backspace: actions.remove,
  escape: () => (editor.selected = editor.source = undefined),
  enter: () => (editor.source ? editor.pick(editor.selected) : (byId("name").focus(), byId("name").select())),
  arrowleft: (event) => nudge(-1, 0, event),
  arrowright: (event) => nudge(1, 0, event),
  arrowup: (event) => nudge(0, -1, event),
  arrowdown: (event) => nudge(0, 1, event),
};

function perform(action, event) {
  if (!action || !editor.label) return;
  event.preventDefault();
  action(event);
  editor.commit();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target === byId("name") && !event.isComposing && ["enter", "escape"].includes(key)) {
    if (key === "escape") draw();
    byId("stage").focus({ preventScroll: true });
  } else if (!event.target.matches(key === "enter" ? "input, textarea, button" : "input, textarea")) {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    perform(modified ? key === "z" && !event.shiftKey && actions.undo : keys[key], event);
  }
});

for (const button of document.querySelectorAll("[data-action]")) {
  button.onclick = (event) => {
    perform(actions[button.dataset.action], event);
    byId("stage").focus({ preventScroll: true });
  };
}

byId("name").onchange = ({ target }) => {
  const { label, selected } = editor;
  const name = target.value.trim();
  if (name && edit.isComponent(selected) && name !== selected.name) edit.rename(label, selected, name);
  editor.commit();
};

window.addEventListener("beforeunload", (event) => {
  document.activeElement.blur();
  if (session && !session.isSaved) event.preventDefault();
});

diagrams = await request("diagrams").catch((error) => (report(error), []));
await open(Math.max(0, diagrams.findIndex((diagram) => !diagram.reviewed)));
