// Edits to a label in the native format. Whatever a person touches becomes theirs.

const SMALLEST_BOX = 3;

export function claim(item) {
  item.author = "person";
  delete item.confidence;
  return item;
}

export const isComponent = (item) => Boolean(item?.box);
export const findComponent = (label, name) => label.components.find((component) => component.name === name);
const findEdge = (label, source, target) => label.edges.find((e) => e.source === source && e.target === target);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The box between two corners, inside the picture. */
export function boxBetween(label, [ax, ay], [bx, by]) {
  const [width, height] = label.size;
  const x1 = clamp(Math.round(Math.min(ax, bx)), 0, width - SMALLEST_BOX);
  const y1 = clamp(Math.round(Math.min(ay, by)), 0, height - SMALLEST_BOX);
  const x2 = clamp(Math.round(Math.max(ax, bx)), x1 + SMALLEST_BOX, width);
  return [x1, y1, x2, clamp(Math.round(Math.max(ay, by)), y1 + SMALLEST_BOX, height)];
}

export function shifted(label, [x1, y1, x2, y2], dx, dy) {
  dx = clamp(Math.round(dx), -x1, label.size[0] - x2);
  dy = clamp(Math.round(dy), -y1, label.size[1] - y2);
  return [x1 + dx, y1 + dy, x2 + dx, y2 + dy];
}

/** Names are unique, so a second "Sum" becomes "Sum2". */
function freeName(label, wanted, owner) {
  let name = wanted;
  for (let number = 2; (findComponent(label, name) ?? owner) !== owner; number++) name = `${wanted}${number}`;
  return name;
}

export function addComponent(label, box) {
  label.components.push(claim({ name: freeName(label, "Block"), box }));
  return label.components.at(-1);
}

export function rename(label, component, wanted) {
  const name = freeName(label, wanted, component);
  for (const edge of label.edges) {
    for (const end of ["source", "target"]) if (edge[end] === component.name) edge[end] = name;
  }
  claim(component).name = name;
}

export function addEdge(label, source, target, route) {
  if (!findEdge(label, source, target)) label.edges.push({ source, target, route });
  return claim(findEdge(label, source, target));
}

export const addOpposite = (label, edge) => addEdge(label, edge.target, edge.source, edge.route?.toReversed());

export function remove(label, item) {
  label.components = label.components.filter((component) => component !== item);
  const touches = (edge) => isComponent(item) && [edge.source, edge.target].includes(item.name);
  label.edges = label.edges.filter((edge) => edge !== item && !touches(edge));
  label.questions = label.questions.filter((question) => question !== item);
}
