// The list of diagrams: turning to one, and accepting it.

import { byId, drawRows, isDark, setText } from "./dom.js";
import { editor } from "./editor.js";
import { settle } from "./fields.js";
import { withoutDoubts } from "./label.js";
import { questionFault } from "./questions.js";
import { request, requestFile, settings } from "./server.js";
import { Session } from "./session.js";
import { say } from "./status.js";

/** A diagram that has been in sight for less than this has not been seen, and cannot be accepted. */
const GLANCE_MILLISECONDS = 400;

const diagrams = await request("diagrams");
/** By id, so that a diagram's undo history outlasts a turn of the page. */
const sessions = new Map();
let position = 0;
let isSeen = false;
let glanceTimer;

function drawEntry(row, diagram, index) {
  const [name, mark] = row.querySelectorAll("span, small");
  const button = row.firstElementChild;
  name.textContent = button.title = diagram.name;
  mark.textContent = diagram.reviewed ? "✓" : (diagram.confidence?.toFixed(2) ?? "");
  mark.className = diagram.reviewed ? "person" : (diagram.confidence ?? 1) < settings.doubtful_below ? "doubtful" : "model";
  button.onclick = () => turn(() => open(index));
}

function setReviewed(reviewed) {
  diagrams[position].reviewed = reviewed;
  drawEntry(byId("diagrams").children[position], diagrams[position], position);
  setText(byId("progress"), `${diagrams.filter((diagram) => diagram.reviewed).length} of ${diagrams.length} reviewed`);
}

/** Run `work` while nothing can be edited. */
async function exclusively(work) {
  settle();
  if (editor.isTurning) return;
  editor.isTurning = true;
  editor.redraw();
  await editor.attempt(() => work().finally(() => (editor.isTurning = false)));
  byId("stage").focus({ preventScroll: true });
}

/** The page never turns away from an edit that is not on disk. */
function turn(work) {
  return exclusively(async () => {
    await editor.session?.save();
    await work();
  });
}

/** The label, and its picture ready to be drawn, so that the two appear together. */
async function fetchDiagram(id) {
  const stored = await request(`labels/${id}`);
  const picture = new Image();
  picture.src = URL.createObjectURL(await requestFile(`images/${id}`));
  await picture.decode();
  return { ...stored, picture };
}

function show({ label, picture, reviewed, notice }) {
  URL.revokeObjectURL(byId("picture").href.baseVal);
  byId("picture").href.baseVal = picture.src;
  byId("picture").classList.toggle("dark", isDark(picture));
  editor.select(undefined);
  editor.isBare = false;
  editor.viewport.fit(label.size);
  setReviewed(reviewed);
  say(notice);
  isSeen = false;
  clearTimeout(glanceTimer);
  glanceTimer = setTimeout(() => {
    isSeen = true;
    editor.redraw();
  }, GLANCE_MILLISECONDS);
}

async function open(index) {
  if (!diagrams[index]) return;
  const { id, name } = diagrams[index];
  const stored = await fetchDiagram(id);
  if (sessions.get(id)?.revision !== stored.revision) sessions.set(id, new Session(id, stored.label, stored.revision));
  editor.session = sessions.get(id);
  const rows = byId("diagrams").children;
  rows[position].firstElementChild.ariaCurrent = false;
  rows[index].firstElementChild.ariaCurrent = true;
  rows[index].scrollIntoView({ block: "nearest" });
  position = index;
  setText(byId("title"), name);
  byId("title").title = stored.path;
  show(stored);
}

async function accept() {
  const { session } = editor;
  const label = withoutDoubts(session.label);
  const { revision } = await request(`reviewed/${session.id}`, "PUT", { label, revision: session.revision });
  editor.select(undefined);
  session.adopt(label, revision);
  setReviewed(true);
  const waiting = [...diagrams.keys()].filter((index) => !diagrams[index].reviewed);
  if (waiting.length) await open(waiting.find((index) => index > position) ?? waiting[0]);
  else say(`Nothing is left to review. This graph is in ${byId("title").title}; Export writes other formats.`);
}

async function reopen() {
  await request(`reviewed/${editor.session.id}`, "DELETE");
  setReviewed(false);
}

async function reload() {
  const stored = await fetchDiagram(editor.session.id);
  editor.session.adopt(stored.label, stored.revision);
  show({ ...stored, notice: stored.notice || "This is the version on disk. Undo puts yours in its place." });
}

export const pagerActions = {
  next: () => turn(() => open(position + 1)),
  previous: () => turn(() => open(position - 1)),
  reopen: () => turn(reopen),
  reload: () => exclusively(reload),
  accept() {
    const faulty = editor.label.questions.findIndex(questionFault);
    if (faulty >= 0) {
      byId("show-questions").checked = true;
      say(`Not accepted. Question ${faulty + 1}: ${questionFault(editor.label.questions[faulty])}`);
    } else if (isSeen) {
      turn(accept);
    }
  },
};

export function start() {
  drawRows(byId("diagrams"), "row", diagrams, drawEntry);
  return turn(() => open(Math.max(0, diagrams.findIndex((diagram) => !diagram.reviewed))));
}

editor.onChange(() => {
  byId("accept").disabled = !editor.isReady || !isSeen;
  byId("reopen").hidden = !diagrams[position].reviewed;
  byId("panel").inert = !editor.isReady;
});
