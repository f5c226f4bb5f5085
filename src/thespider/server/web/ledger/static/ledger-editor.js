// The report editor, and the preview beside both editors.
import { api } from "./api.js";
import { describeError } from "./form-errors.js";
import { fieldsOf } from "./forms.js";
import { on, one, parse } from "./page.js";

const TYPING_MS = 200;
const touched = new Set();
let timer, turn = 0, isUnsaved = false;

// In a new report, the name and the note follow the template's suggestions until they are typed.
function takeSuggestions(form, { suggestedName, suggestedNote }) {
  const offers = { name: suggestedName || form.templateId.selectedOptions[0].text, note: suggestedNote };
  const news = Object.entries(offers).filter(([name, text]) =>
    !touched.has(name) && form.elements[name].value !== text
  );
  for (const [name, text] of news) form.elements[name].value = text;
  return news.length > 0;
}

async function preview({ suggest = true } = {}) {
  const [form, status, mine] = [one("[data-previewed]"), one("#preview-status"), ++turn];
  if (!form) return;
  try {
    if (one("#days:enabled :invalid")) throw new Error("Choose the first and the last day.");
    const reply = await api("POST", "/reports/preview", fieldsOf(form));
    if (mine !== turn) return;
    if (suggest && "suggest" in form.dataset && takeSuggestions(form, reply)) return preview({ suggest: false });
    one("#preview").replaceChildren(parse(reply.content));
    status.textContent = `${form.dataset.previewed || "Preview"} · ${reply.summary}`;
    status.className = "muted";
  } catch (error) {
    if (mine !== turn) return;
    Object.assign(status, { textContent: describeError(form, error), className: "error" });
    one("#preview").replaceChildren();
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
  one("#days").disabled = period.value !== "";
  one("#projects").disabled = form.elements["filters.workspaceIds"].value === "[]";
  one("#people").disabled = form.elements["filters.allUsers"].checked;
  clearTimeout(timer);
  timer = setTimeout(preview, TYPING_MS);
});
on("sent", ".editor > form", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
document.addEventListener("refreshed", () => preview());
preview();
