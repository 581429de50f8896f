// What the page says about itself: whether all is saved, what went wrong, and what it has just done.

import { byId, setText } from "./dom.js";
import { editor } from "./editor.js";
import { isTyping, settle } from "./fields.js";
import { Conflict, ServerGone, serverIsBack } from "./server.js";

const NOTICE_MILLISECONDS = 8000;
let noticeTimer;
let isReconnecting = false;

export function say(message) {
  setText(byId("notice"), message);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId("notice"), ""), NOTICE_MILLISECONDS);
}

function savedState() {
  if (editor.session && !editor.session.isSaved) return editor.error ? "Not saved" : "Saving…";
  return isTyping() ? "Unsaved" : "Saved";
}

function mode() {
  if (editor.isBare) return `The marks are hidden. ${editor.selected ? "Alt+H" : "H"} shows them.`;
  if (editor.source) return `Click the block that ${editor.source.name} drives, or Tab to it and press Enter.`;
  return editor.isDrawing ? "Drag to draw the box, or press Enter." : "";
}

function drawStatus() {
  setText(byId("status"), savedState());
  byId("status").className = savedState() === "Saved" ? "" : "doubtful";
  setText(byId("mode"), mode());
  byId("error").hidden = !editor.error;
  setText(byId("error-text"), editor.error?.message ?? "");
  byId("reload").hidden = !(editor.error instanceof Conflict);
  if (editor.error instanceof ServerGone && !isReconnecting) reconnect();
}

async function reconnect() {
  isReconnecting = true;
  await serverIsBack();
  isReconnecting = false;
  await editor.attempt(() => editor.session?.save());
}

editor.onChange(drawStatus);
document.addEventListener("input", drawStatus);

window.addEventListener("beforeunload", (event) => {
  settle();
  if (editor.session && !editor.session.isSaved) event.preventDefault();
});
