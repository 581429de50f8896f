// Small helpers for the document. Users' text only ever enters it as text.

export const byId = (id) => document.getElementById(id);
export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

export function addSvg(parent, tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

/** One row for each item. Rows are reused, so that a redraw swallows neither the focus nor half a click. */
export function drawRows(container, template, items, drawRow) {
  while (container.children.length > items.length) container.lastElementChild.remove();
  while (container.children.length < items.length) container.append(fromTemplate(template));
  items.forEach((item, index) => drawRow(container.children[index], item, index));
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function isDark(image) {
  const side = 32;
  const context = new OffscreenCanvas(side, side).getContext("2d");
  context.drawImage(image, 0, 0, side, side);
  const green = context.getImageData(0, 0, side, side).data.filter((_, index) => index % 4 === 1);
  return green.filter((value) => value < 100).length > green.length / 2;
}

export function download(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}
