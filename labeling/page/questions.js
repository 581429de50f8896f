// The form in which a diagram's questions are corrected.

import { claim, remove } from "./label.js";

export function drawQuestions(container, editor) {
  const forms = editor.label.questions.map((question, index) => {
    const form = document.getElementById("question").content.firstElementChild.cloneNode(true);
    form.querySelector("legend").textContent = `Question ${index + 1}`;
    for (const field of form.querySelectorAll("[name]")) {
      const isList = field.name === "options";
      field.value = isList ? (question.options ?? []).join("\n") : (question[field.name] ?? "");
      field.onchange = () => {
        const text = field.value.trim();
        claim(question)[field.name] = isList ? text.split("\n").filter((line) => line.trim()) : text;
        if (isList) question.type = text ? "multiple_choice" : "fill_in_the_blank";
        editor.commit();
      };
    }
    form.querySelector("button").onclick = () => {
      remove(editor.label, question);
      editor.commit();
      drawQuestions(container, editor);
    };
    return form;
  });
  container.replaceChildren(...forms);
}
