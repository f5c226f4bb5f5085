// Quick entry.
import { open } from "./dialogs.js";
import { find, on } from "./page.js";

const LAST_PROJECT = "thespider.project";

// The dialog comes from the sidebar, which may be hidden, so it is shown from the body.
export function logWork({ projectId, ...fields } = {}) {
  const source = find("#quick-entry");
  find("#new-entry")?.remove();
  document.body.append(source.content.cloneNode(true));
  const form = find("form", open("new-entry"));
  if (fields.agentEntryIds) form.dataset.api += "?allowDouble=false"; // another tab may have logged them
  const today = new Intl.DateTimeFormat("sv", { timeZone: source.dataset.zone }).format();
  for (const [name, value] of Object.entries({ entryDate: today, ...fields })) form.elements[name].value = value;
  const offered = [...form.projectId.options].map((option) => option.value);
  form.projectId.value = [projectId, source.dataset.project, localStorage.getItem(LAST_PROJECT), offered[0]].find((
    id,
  ) => offered.includes(id));
}

on("click", "[data-log-work]", () => logWork());
on("sent", "#new-entry form", (form, { detail: entry }) => {
  localStorage.setItem(LAST_PROJECT, entry.projectId);
  document.dispatchEvent(new CustomEvent("changed", { detail: { type: "work-entry" } }));
});
