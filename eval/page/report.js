"use strict";

/** Light up the marks of the fault under the pointer, or else of the one that was clicked. */
function highlight({ target }) {
  const fault = target.closest("[data-marks]") ?? document.activeElement.closest("[data-marks]");
  for (const mark of document.querySelectorAll(".lit")) mark.classList.remove("lit");
  if (!fault) return;
  const ids = fault.dataset.marks.split(" ");
  for (const mark of fault.closest("section").querySelectorAll("[data-mark]")) {
    mark.classList.toggle("lit", ids.includes(mark.dataset.mark));
  }
}

function filterTable({ target }) {
  const wanted = target.value.trim().toLowerCase();
  let shown = 0;
  for (const row of document.querySelectorAll("#table tbody tr")) {
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    if (!row.hidden) shown++;
  }
  // Laying out rows lazily leaves room for a whole page of them, which would push a few matches apart.
  document.getElementById("table").classList.toggle("filtered", shown < 1000);
}

for (const type of ["pointerover", "focusin", "click"]) document.addEventListener(type, highlight);
document.getElementById("find")?.addEventListener("input", filterTable);
