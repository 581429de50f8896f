// Text with formulas. The server turns LaTeX into trees of MathML, which browsers draw themselves.

import { request } from "./server.js";

const shown = new WeakMap();

function build(part) {
  if (typeof part === "string") return part;
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", part.tag);
  for (const [name, value] of Object.entries(part.attributes)) element.setAttribute(name, value);
  element.append(...part.children.map(build));
  return element;
}

export const showParts = (element, parts) => element.replaceChildren(...parts.map(build));

/** Show `text` in `element`, with its formulas rendered if the server answers. */
export async function showText(element, text) {
  if (shown.get(element) === text) return;
  shown.set(element, text);
  const parts = /[$\\]/.test(text) ? await request("maths", "POST", { text }).catch(() => [text]) : [text];
  if (shown.get(element) === text) showParts(element, parts);
}
