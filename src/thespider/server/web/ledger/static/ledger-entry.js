// Quick entry, and the fields that turn typed text into what the API takes.
import { open } from "./dialogs.js";
import { on, one } from "./page.js";

const DURATION = /^(?:(\d{1,9})|(?:(\d{1,9})(?:\.(\d{1,9}))?h ?)?(?:(\d{1,9})m)?)$/;
const MAX_MINUTES = 525600;
const LAST_PROJECT = "thespider.project";

// The grammar of wire/durations.py. Anything else gives 0.
export function minutesOf(text) {
  const [, bare = 0, hours = 0, fraction = "0", minutes = 0] = DURATION.exec(text.trim().toLowerCase()) ?? [];
  const total = +bare + hours * 60 + Math.round((fraction * 60) / 10 ** fraction.length) + +minutes;
  return total <= MAX_MINUTES ? total : 0;
}

export const durationOf = (minutes) => [minutes >= 60 && `${Math.floor(minutes / 60)}h`, minutes % 60 && `${minutes % 60}m`].filter(Boolean).join(" ");

function readDuration(field) {
  const minutes = minutesOf(field.value);
  field.nextElementSibling.value = minutes || "";
  field.setCustomValidity(minutes || !field.value ? "" : "Write it like 90, 45m, 1.5h or 1h 30m, and stay within a year.");
}

on("input", "[data-duration]", readDuration);
on("reset", "form:has([data-duration])", (form) => {
  const field = one("[data-duration]", form);
  readDuration(Object.assign(field, { value: field.defaultValue }));
});
on("input", "[data-tags]", (field) => {
  field.nextElementSibling.value = JSON.stringify(field.value.split(",").map((tag) => tag.trim()).filter(Boolean));
});

// The dialog comes from the sidebar, which may be hidden, so it is shown from the body.
export function logWork({ minutes, projectId, ...fields } = {}) {
  const source = one("#quick-entry");
  one("#new-entry")?.remove();
  document.body.append(source.content.cloneNode(true));
  const form = one("#new-entry form");
  const today = new Intl.DateTimeFormat("sv", { timeZone: source.dataset.zone }).format();
  for (const [name, value] of Object.entries({ entryDate: today, ...fields })) form.elements[name].value = value;
  const offered = [...form.projectId.options].map((option) => option.value);
  form.projectId.value = [projectId, source.dataset.project, localStorage.getItem(LAST_PROJECT), offered[0]].find((id) => offered.includes(id));
  if (minutes) readDuration(Object.assign(one("[data-duration]", form), { value: durationOf(minutes) }));
  open("new-entry");
}

on("click", "[data-log-work]", () => logWork());
on("sent", "#new-entry form", (form, { detail: entry }) => {
  localStorage.setItem(LAST_PROJECT, entry.projectId);
  document.dispatchEvent(new CustomEvent("changed", { detail: { type: "work-entry" } }));
});
