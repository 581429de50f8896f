// What the page shows, and what its buttons do.

const REWORDED = "Your answers are kept, except those to propositions that have changed.";
const NO_DRAFT = "This browser keeps no draft, so save before you close the page.";

function showProgress(message = "") {
  for (const form of forms) {
    const left = whatIsLeft(form);
    form.classList.toggle("done", !left);
    form.querySelector("h3 small").textContent = left || "complete";
  }
  const done = document.querySelectorAll("form.done").length;
  document.getElementById("status").value = `${done} of ${forms.length} figures complete`;
  Object.assign(document.getElementById("notice"), { textContent: message, hidden: !message });
}

function remember(message = "") {
  try {
    keepDraft();
    showProgress(message);
  } catch {
    showProgress(NO_DRAFT);
  }
}

function showDraft() {
  try {
    const draft = newestDraft();
    showProgress(draft && restore(draft) ? REWORDED : "");
  } catch {
    showProgress(NO_DRAFT);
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
    if (!started || confirm("Replace the answers on this page with the file's?")) {
      remember(restore(saved) ? REWORDED : "");
    }
  } catch (error) {
    restore(before);
    showProgress(`These answers were not loaded: ${error.message}`);
  }
  target.value = "";
});

for (const form of forms) {
  form.addEventListener("input", () => remember());
  form.addEventListener("submit", (event) => event.preventDefault());
}
author.addEventListener("change", () => remember());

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

// The figure sticks just below the header, which is taller in a narrow window.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--header", `${target.offsetHeight}px`);
}).observe(document.querySelector("header"));

// Another tab of this page has changed the draft; without this, the next click here would undo that.
addEventListener("storage", ({ key }) => key === draftKey(packageId) && showDraft());
showDraft();
