// The report editor, and the preview beside both editors.
import { api } from "./api.js";
import { describeError } from "./form-errors.js";
import { readFields } from "./forms.js";
import { find, on, parse } from "./page.js";

const TYPING_MS = 200;
const touched = new Set();
let timer;
let latestPreview = 0;
let isUnsaved = false;

// In a new report, the name and the note follow the template's suggestions until they are typed.
function takeSuggestions(form, { suggestedName, suggestedNote }) {
  const offers = { name: suggestedName || form.templateId.selectedOptions[0].text, note: suggestedNote };
  const changes = Object.entries(offers).filter(([name, text]) =>
    !touched.has(name) && form.elements[name].value !== text
  );
  for (const [name, text] of changes) form.elements[name].value = text;
  return changes.length > 0;
}

async function preview({ suggest = true } = {}) {
  const form = find("[data-previewed]");
  const status = find("#preview-status");
  const thisPreview = ++latestPreview;
  if (!form) return;
  try {
    if (find("#days:enabled :invalid")) throw new Error("Choose the first and the last day.");
    const reply = await api("POST", "/reports/preview", readFields(form));
    if (thisPreview !== latestPreview) return;
    if (suggest && "suggest" in form.dataset && takeSuggestions(form, reply)) return preview({ suggest: false });
    find("#preview").replaceChildren(parse(reply.content));
    status.textContent = `${form.dataset.previewed || "Preview"} · ${reply.summary}`;
    status.className = "muted";
  } catch (error) {
    if (thisPreview !== latestPreview) return;
    Object.assign(status, { textContent: describeError(form, error), className: "error" });
    find("#preview").replaceChildren();
  }
}

on("input", ".editor > form", (form, { target }) => {
  isUnsaved ||= form.id === "template" || target.name === "note";
  if (form.id !== "draft") return;
  const period = form.elements["filters.dateRange"];
  touched.add(target.name);
  if (target.name === "templateId" && "suggest" in form.dataset && !touched.has(period.name)) {
    period.value = target.selectedOptions[0].dataset.period || period.value;
  }
  find("#days").disabled = period.value !== "";
  find("#projects").disabled = form.elements["filters.workspaceIds"].value === "[]";
  find("#people").disabled = form.elements["filters.allUsers"].checked;
  clearTimeout(timer);
  timer = setTimeout(preview, TYPING_MS);
});
on("sent", ".editor > form", () => {
  isUnsaved = false;
});
addEventListener("beforeunload", (event) => {
  if (isUnsaved) event.preventDefault();
});
document.addEventListener("refreshed", () => preview());
preview();
