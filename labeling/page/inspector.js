// The form that shows and changes the selected block, edge or port.

import { derivedGain } from "./analysis.js";
import { byId, drawRows, setText } from "./dom.js";
import { doubtsOf } from "./doubts.js";
import { editor } from "./editor.js";
import { bind } from "./fields.js";
import * as edit from "./label.js";
import { say } from "./status.js";

/** A triangle's gain may stand beside it. */
const textField = (block) => (block.kind === "gain" && !block.text ? "caption" : "text");
const isDoubted = (item, field) => doubtsOf(item).some((doubt) => doubt.field === field);

/** The field that a person who starts to type most likely means. */
function mainField(item) {
  if (edit.isEdge(item)) return "signal";
  if (isDoubted(item, "text_confidence")) return textField(item);
  return edit.isBlock(item) && edit.isNamedByText(item) ? "text" : "name";
}

export function editSelection() {
  const field = byId(mainField(editor.selected));
  editor.source = undefined;
  byId("show-labels").checked = true;
  field.focus();
  field.select();
}

function rename(block, wanted) {
  if (!wanted) return say(`A block needs a name, so this one is still ${block.name}.`);
  edit.rename(editor.label, block, wanted);
  if (block.name !== wanted) say(`Another block is called ${wanted}, so this one is called ${block.name}.`);
}

function setBlockText(block, text) {
  if (text && edit.isNamedByText(block)) rename(block, text);
  edit.claim(block, "text_confidence").text = text;
  edit.forgetGain(block);
}

function setCaption(block, caption) {
  edit.claim(block).caption = caption;
  if (textField(block) !== "caption") return;
  edit.claim(block, "text_confidence");
  edit.forgetGain(block);
}

function setGain(block, gain) {
  edit.claim(block, "text_confidence").gain = gain;
  delete block.gain_from_text;
}

function setKind(block, kind) {
  edit.claim(block, "kind_confidence").kind = kind || undefined;
  if (!block.gain || ["sum", "product"].includes(kind)) edit.forgetGain(block);
}

function moveEnd(wire, end, name) {
  if (Object.values(edit.ends(wire)).includes(name)) return say("A wire cannot return to its own block.");
  edit.claim(wire)[end] = name;
  delete wire.route;
}

function bindBlock(block) {
  bind(byId("name"), block.name, (name) => rename(block, name));
  bind(byId("text"), block.text ?? "", (text) => setBlockText(block, text));
  bind(byId("caption"), block.caption ?? "", (caption) => setCaption(block, caption));
  bind(byId("gain"), block.gain ?? derivedGain(block), (gain) => setGain(block, gain));
  bind(byId("kind"), block.kind ?? "", (kind) => setKind(block, kind));
  bind(byId("group"), block.group ?? "", (group) => (edit.claim(block).group = group));
}

function bindWire(wire) {
  const names = editor.label.components.map((block) => block.name);
  for (const end of edit.isEdge(wire) ? ["source", "target"] : ["component"]) {
    drawRows(byId(end), "option", names, (option, name) => Object.assign(option, { value: name, text: name }));
    bind(byId(end), wire[end], (name) => moveEnd(wire, end, name));
  }
  bind(byId("sign"), String(wire.sign ?? 1), (sign) => edit.setSign(wire, Number(sign)));
  if (edit.isEdge(wire)) {
    bind(byId("signal"), wire.label ?? "", (name) => (edit.claim(wire).label = name));
  } else {
    bind(byId("name"), wire.name, (name) => (edit.claim(wire).name = name));
    bind(byId("direction"), wire.direction, () => edit.reverse(wire));
  }
}

editor.onChange(() => {
  const { selected } = editor;
  setText(byId("selection"), selected ? edit.describe(selected) : "Nothing is selected");
  if (!selected) return;
  const doubts = doubtsOf(selected);
  const origin = selected.author ? `By a ${selected.author}.` : "";
  setText(byId("origin"), doubts.length ? `Doubtful: ${doubts.map((doubt) => doubt.words).join(", ")}.` : origin);
  const confidences = { [textField(selected)]: "text_confidence", kind: "kind_confidence", sign: "sign_confidence" };
  for (const id of ["text", "caption", "kind", "sign"]) {
    byId(id).classList.toggle("unsure", isDoubted(selected, confidences[id]));
  }
  if (edit.isBlock(selected)) bindBlock(selected);
  else bindWire(selected);
});
