// All the answers of the page, as a file or as the browser's draft holds them.

const packageId = document.body.dataset.package;
/** For each page built for these figures, this one included: where our answers stand in that page's. */
const origins = new Map(Object.entries(JSON.parse(document.getElementById("origins").textContent)));
const forms = [...document.forms];
const author = document.getElementById("author");
const draftKey = (id) => `figure-assessment-${id}`;
const UNANSWERED = { label: null, issue: false };

function answers() {
  return {
    format_version: Number(document.body.dataset.formatVersion),
    package: packageId,
    labelled_by: author.value,
    figures: Object.fromEntries(forms.map((form) => [form.dataset.figure, readForm(form)])),
  };
}

/** Fill in the page, and return whether some proposition has been reworded since these answers. */
function restore(saved) {
  const places = origins.get(saved.package);
  if (!places) throw new Error("they belong to another page, whose figures may be in another order");
  author.value = saved.labelled_by;
  for (const form of forms) {
    const { figure, relations } = places[form.dataset.figure];
    const given = saved.figures[figure];
    fillForm(form, { ...given, relations: relations.map((position) => given.relations[position] ?? UNANSWERED) });
  }
  return Object.values(places).some(({ relations }) => relations.includes(null));
}

function keepDraft() {
  localStorage.setItem(draftKey(packageId), JSON.stringify({ ...answers(), time: Date.now() }));
}

function newestDraft() {
  const drafts = [...origins.keys()].map((id) => JSON.parse(localStorage.getItem(draftKey(id))));
  return drafts.filter(Boolean).sort((a, b) => (b.time ?? 0) - (a.time ?? 0))[0];
}
