// What the pointer does on the picture.

import { connect } from "./actions.js";
import { byId } from "./dom.js";
import { editor } from "./editor.js";
import { boxBetween, shifted } from "./geometry.js";
import { addBlock, claim, isBlock } from "./label.js";
import { drawMarks, targetOf } from "./marks.js";

const DRAG_PIXELS = 4;
const LINE_PIXELS = 30;
const stage = byId("stage");

function click(item, { shiftKey, clientX, clientY }) {
  const source = editor.source ?? (shiftKey && isBlock(editor.selected) ? editor.selected : undefined);
  // A small target may lie wholly under wires.
  const target = document.elementsFromPoint(clientX, clientY).map((element) => targetOf(element).item).find(isBlock);
  if (source && target && target !== source) connect(source, target);
  else editor.select(item);
}

/** Begin a drag, and return what each move does. Only a selected box moves, so panning changes nothing. */
function beginDrag(down, { item, anchor }) {
  const { label, viewport } = editor;
  const start = viewport.locate(down);
  const isNew = down.button === 0 && (editor.isDrawing || down.shiftKey);
  const isSelectedBlock = down.button === 0 && isBlock(item) && item === editor.selected;
  if (!isNew && !isSelectedBlock) return ([x, y]) => viewport.panBy(start[0] - x, start[1] - y);

  const block = isNew ? addBlock(label, boxBetween(label.size, start, start)) : item;
  const fixed = isNew ? start : anchor;
  const before = block.box;
  editor.select(block);
  editor.isDragging = true;
  return (point) => {
    claim(block).box = fixed
      ? boxBetween(label.size, fixed, point)
      : shifted(label.size, before, point[0] - start[0], point[1] - start[1]);
    drawMarks(editor);
  };
}

function press(down) {
  if (!editor.isReady || down.button > 1) return;
  const target = targetOf(down.target);
  stage.focus({ preventScroll: true }); // First, so that what is being typed goes to the old selection.
  stage.setPointerCapture(down.pointerId);
  let move;
  stage.onpointermove = (event) => {
    const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
    if (distance > DRAG_PIXELS) move ??= beginDrag(down, target);
    move?.(editor.viewport.locate(event));
  };
  stage.onlostpointercapture = () => {
    stage.onpointermove = null;
    editor.isDragging = false;
    if (!move && down.button === 0) click(target.item, down);
    editor.commit();
  };
}

function wheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS);
  const rate = event.ctrlKey ? 0.01 : 0.002; // A pinch arrives as small steps with Ctrl.
  editor.viewport.zoomBy(Math.exp(-pixels * rate), editor.viewport.locate(event));
}

stage.addEventListener("pointerdown", press);
stage.addEventListener("wheel", wheel, { passive: false });
stage.addEventListener("dragstart", (event) => event.preventDefault());
