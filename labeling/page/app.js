// The review page. Each module attaches itself to its part of index.html.

import "./controls.js";
import "./gestures.js";
import "./outline.js";
import { byId, download } from "./dom.js";
import { editor } from "./editor.js";
import { drawMarks } from "./marks.js";
import { start } from "./pager.js";
import { request, settings } from "./server.js";

async function exportAs(format) {
  await editor.session.save();
  const { name, text } = await request(`exports/${editor.session.id}`, "POST", { label: editor.label, format });
  download(name, text);
}

byId("export").append(...settings.formats.map((format) => new Option(format)));
byId("export").addEventListener("change", ({ target }) => {
  const format = target.value;
  target.value = "";
  byId("stage").focus({ preventScroll: true });
  if (editor.isReady) editor.attempt(() => exportAs(format));
});

editor.onChange(() => editor.label && drawMarks(editor));
await start();
