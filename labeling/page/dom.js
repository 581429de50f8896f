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

export function download(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}
