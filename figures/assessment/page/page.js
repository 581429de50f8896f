"use strict";

const packageId = document.body.dataset.package;
const storageKey = `figure-assessment-${packageId}`;
const forms = [...document.forms];
const author = document.getElementById("author");
const statusLine = document.getElementById("status");

const numberOrNull = (text) => (text === "" ? null : Number(text));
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
  for (const [name, rating] of Object.entries(given.ratings)) fields[name].value = rating;
  fields.rank.value = given.rank ?? "";
  fields.notes.value = given.notes;
}

function answers() {
  return {
    format_version: Number(document.body.dataset.formatVersion),
    package: packageId,
    labelled_by: author.value,
    figures: Object.fromEntries(forms.map((form) => [form.dataset.figure, readForm(form)])),
  };
}

function restore(saved) {
  if (saved.package !== packageId) throw new Error("they belong to another page");
  author.value = saved.labelled_by;
  for (const form of forms) fillForm(form, saved.figures[form.dataset.figure]);
}

function whatIsLeft(form) {
  const given = readForm(form);
  const unlabelled = given.relations.filter((relation) => !relation.label && !relation.issue).length;
  const unrated = dimensionsOf(form).length - Object.keys(given.ratings).length;
  const blank = [given.central_error, given.unsupported, given.rank].filter((value) => value === null).length;
  const left = unlabelled + unrated + blank;
  if (left) return `${left} to answer`;
  if (!form.checkValidity()) return "the count must be a whole number";
  const rivals = [...form.parentElement.children].filter((other) => other !== form);
  const tied = rivals.find((other) => other.elements.rank.value === form.elements.rank.value);
  return tied ? `same rank as ${tied.dataset.figure}` : "";
}

function showProgress() {
  for (const form of forms) {
    const left = whatIsLeft(form);
    form.classList.toggle("done", !left);
    form.querySelector("h3 small").textContent = left || "complete";
  }
  statusLine.value = `${document.querySelectorAll("form.done").length} of ${forms.length} figures complete`;
}

function remember() {
  showProgress();
  try {
    localStorage.setItem(storageKey, JSON.stringify(answers()));
  } catch {
    statusLine.value += ". This browser keeps no draft, so save before you close the page.";
  }
}

document.getElementById("save").addEventListener("click", () => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(answers(), null, 2)], { type: "application/json" }));
  link.download = "answers.json";
  link.click();
});

document.getElementById("load").addEventListener("change", async ({ target }) => {
  const before = answers();
  const started = forms.some((form) => form.querySelector("input:checked"));
  try {
    const saved = JSON.parse(await target.files[0].text());
    if (!started || confirm("Replace the answers on this page with the file's?")) restore(saved);
    remember();
  } catch (error) {
    restore(before);
    statusLine.value = `These answers were not loaded: ${error.message}`;
  }
  target.value = "";
});

for (const form of forms) {
  form.addEventListener("input", remember);
  form.addEventListener("submit", (event) => event.preventDefault());
}
author.addEventListener("change", remember);

for (const picture of document.querySelectorAll(".picture")) {
  picture.addEventListener("click", () => picture.classList.toggle("zoomed"));
}

// Scroll the source alone, so that the question stays in view.
for (const link of document.querySelectorAll("legend a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const block = document.getElementById(link.hash.slice(1));
    document.querySelector(".cited")?.classList.remove("cited");
    block.classList.add("cited");
    block.parentElement.scrollTop = block.offsetTop - 40;
  });
}

// Another tab of this page has changed the draft; without this, the next click here would undo that.
addEventListener("storage", ({ key, newValue }) => {
  if (key === storageKey && newValue) restore(JSON.parse(newValue));
  showProgress();
});

try {
  const draft = localStorage.getItem(storageKey);
  if (draft) restore(JSON.parse(draft));
} finally {
  showProgress();
}
