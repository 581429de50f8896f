// What the recogniser was unsure of.

import { settings } from "./server.js";

const SUBJECTS = { confidence: "", text_confidence: "text", kind_confidence: "kind", sign_confidence: "sign" };

/** The item's doubts, gravest first. `field` is where the label holds each. */
export function doubtsOf(item) {
  const doubts = Object.entries(SUBJECTS)
    .filter(([field]) => item[field] < settings.doubtful_below)
    .map(([field, subject]) => ({
      field,
      confidence: item[field],
      words: `${subject || (item.box ? "box" : "wire")} ${item[field].toFixed(2)}`,
    }));
  if (item.unanswered) doubts.push({ field: "unanswered", confidence: 0, words: "outputs unknown" });
  return doubts.sort((a, b) => a.confidence - b.confidence);
}

/** The class that gives an item its colour. */
export function standing(item) {
  if (doubtsOf(item).length) return "doubtful";
  return item.author === "person" ? "person" : "model";
}
