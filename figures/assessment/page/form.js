// The answers about one figure, as its form holds them.

const numberOrNull = (text) => (/^\s*\d+\s*$/.test(text) ? Number(text) : null);
const dimensionsOf = (form) => [...form.querySelectorAll(".rating")].map((set) => set.dataset.dimension);

function readForm(form) {
  const fields = form.elements;
  const rated = dimensionsOf(form).filter((name) => fields[name].value);
  return {
    relations: [...form.querySelectorAll(".relation")].map((_, index) => ({
      label: fields[`label${index}`].value || null,
      issue: fields[`issue${index}`].checked,
    })),
    central_error: fields.central_error.value || null,
    unsupported: fields.unsure.checked ? "uncertain" : numberOrNull(fields.unsupported.value),
    ratings: Object.fromEntries(rated.map((name) => [name, Number(fields[name].value)])),
    rank: numberOrNull(fields.rank.value),
    notes: fields.notes.value,
  };
}

function fillForm(form, given) {
  const fields = form.elements;
  form.reset();
  given.relations.forEach((relation, index) => {
    fields[`label${index}`].value = relation.label;
    fields[`issue${index}`].checked = relation.issue;
  });
  fields.central_error.value = given.central_error;
  fields.unsure.checked = given.unsupported === "uncertain";
  fields.unsupported.value = fields.unsure.checked ? "" : (given.unsupported ?? "");
  for (const [name, rating] of Object.entries(given.ratings ?? {})) fields[name].value = rating;
  fields.rank.value = given.rank ?? "";
  fields.notes.value = given.notes ?? "";
}

/** What keeps the form from being complete, or "". */
function whatIsLeft(form) {
  if (!form.checkValidity()) return "the count must be a whole number";
  const given = readForm(form);
  const unlabelled = given.relations.filter((relation) => !relation.label && !relation.issue).length;
  const unrated = dimensionsOf(form).length - Object.keys(given.ratings).length;
  const blank = [given.central_error, given.unsupported, given.rank].filter((value) => value === null).length;
  const left = unlabelled + unrated + blank;
  if (left) return `${left} to answer`;
  const rivals = [...form.parentElement.children].filter((other) => other !== form);
  const tied = rivals.find((other) => other.elements.rank.value === form.elements.rank.value);
  return tied ? `same rank as ${tied.dataset.figure}` : "";
}
