// Forms and buttons with `data-api="METHOD /path"`. ../README.md lists the attributes.
import { api, apiOnce } from "./api.js";
import { confirmed, reloadSheet, revealSecret } from "./dialogs.js";
import { isEdited, isUnsaved, startSaving } from "./edits.js";
import { showError } from "./form-errors.js";
import { all, element, on, one, refresh } from "./page.js";
import { complain, toast } from "./toasts.js";

// Tags may hold commas, so those that were not touched are sent as they were saved.
function tagsOf(field) {
  if (field.value === field.defaultValue) return JSON.parse(field.dataset.saved);
  return field.value.split(",").map((tag) => tag.trim()).filter(Boolean);
}

function valueOf(field) {
  const { type, empty } = field.dataset;
  if (field.type === "checkbox") return field.checked;
  if (type === "tags") return tagsOf(field);
  if (type === "list") return field.value.split(/[\s,]+/).filter(Boolean);
  if (field.value === "") return { null: null, keep: "" }[empty];
  if (type === "json") return JSON.parse(field.value);
  return type === "number" || ["number", "range"].includes(field.type)
    ? field.valueAsNumber || Number(field.value)
    : field.value;
}

// A name with dots, such as `filters.from`, nests.
export function fieldsOf(form) {
  const body = {};
  for (const field of form.matches("[data-edits-only]") ? [...form.elements].filter(isEdited) : form.elements) {
    if (!field.name || field.matches(":disabled, button") || (field.type === "radio" && !field.checked)) continue;
    if (field.type === "file") return field.files[0];
    const path = field.name.split(".");
    const name = path.pop();
    const holder = path.reduce((outer, key) => (outer[key] ??= {}), body);
    if (field.type === "checkbox" && field.hasAttribute("value")) {
      holder[name] = [...(holder[name] ?? []), ...(field.checked ? [field.value] : [])];
    } else {
      holder[name] = valueOf(field);
    }
  }
  return body;
}

// The API takes minutes, and only the server knows how a duration may be written.
export const minutesOf = (typed) => api("GET", `/minutes?${new URLSearchParams({ typed })}`);

async function bodyOf(source) {
  if (!source.matches("form")) return JSON.parse(source.dataset.body ?? "{}");
  const fields = fieldsOf(source);
  if (!fields?.duration) return fields;
  const { duration, ...others } = fields;
  return { ...others, durationMinutes: await minutesOf(duration) };
}

// A button in a sheet leaves it open while a form there has unsaved edits.
async function leaveDialog(source) {
  const dialog = source.closest("dialog");
  if (dialog?.id === "sheet" && all("form", dialog).some(isUnsaved)) await reloadSheet().catch(() => dialog.close());
  else dialog?.close();
}

async function perform(source) {
  const { then, follow, done, confirm, reveal } = source.dataset;
  const isForm = source.matches("form");
  if (source.ariaBusy === "true") return;
  if (confirm && !(await confirmed(confirm, (one(".buttons > :last-child", source) ?? source).textContent))) return;
  source.ariaBusy = "true";
  const markSaved = isForm ? startSaving(source) : null;
  try {
    const [method, path] = source.dataset.api.split(" ");
    const reply = await apiOnce(source, method, path, await bodyOf(source));
    markSaved?.();
    source.dispatchEvent(new CustomEvent("sent", { detail: reply, bubbles: true }));
    if (follow) return location.assign(reply[follow]);
    if (then?.startsWith("/")) return location.assign(then.replace("{id}", encodeURIComponent(reply?.id)));
    await leaveDialog(source);
    // The secret comes first: it is shown only once, and a refresh may fail.
    if (reveal) revealSecret(reply[reveal], source.dataset.revealNote);
    if (then !== "stay") await refresh().catch(complain);
    if (done) toast(done);
  } catch (error) {
    if (source.matches("[data-instant]")) source.reset();
    if (isForm) showError(source, error);
    else complain(error);
  } finally {
    source.ariaBusy = null;
  }
  const wasChangedMeanwhile = source.matches("[data-instant]") && isUnsaved(source) && !saveButton(source);
  if (wasChangedMeanwhile) source.requestSubmit();
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  perform(form);
});
on("click", "button[data-api]", perform);

// Keys change a closed select at each press, on the way to the choice. So then it waits for Save, or for Enter.
let steppedSelect;
const saveButton = (form) => one("[data-save]", form);
on("keydown", "form[data-instant] select", (select, event) => {
  steppedSelect = event.key === "Enter" ? null : select;
  if (steppedSelect || !saveButton(select.form)) return;
  event.preventDefault();
  select.form.requestSubmit();
});
on("pointerdown", "form[data-instant] select", () => (steppedSelect = null));
on("change", "form[data-instant]", (form, { target }) => {
  if (target !== steppedSelect) return form.requestSubmit();
  if (saveButton(form)) return;
  const save = element("button", { className: "button primary" }, "Save");
  save.toggleAttribute("data-save");
  form.append(save);
});
on("reset", "form[data-instant]", (form) => saveButton(form)?.remove());

on("keydown", "form", (form, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
});

// A slug follows the name until it is typed itself.
on("input", "form:has([data-slug]) [name=name]", (name) => {
  const slug = one("[data-slug]", name.form);
  slug.defaultValue =
    name.value.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g)?.join("-") ?? "";
});
