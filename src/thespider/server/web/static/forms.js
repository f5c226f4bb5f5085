// Forms and buttons with `data-api="METHOD /path"`. ../README.md lists the attributes.
import { api, apiOnce } from "./api.js";
import { askToConfirm, reloadSheet, revealSecret } from "./dialogs.js";
import { isEdited, isUnsaved, startSaving } from "./edits.js";
import { showError } from "./form-errors.js";
import { element, find, findAll, on, refresh } from "./page.js";
import { toast, toastError } from "./toasts.js";

// Tags may hold commas, so those that were not touched are sent as they were saved.
function readTags(field) {
  if (field.value === field.defaultValue) return JSON.parse(field.dataset.saved);
  return field.value.split(",").map((tag) => tag.trim()).filter(Boolean);
}

function readValue(field) {
  const { type, empty } = field.dataset;
  if (field.type === "checkbox") return field.checked;
  if (type === "tags") return readTags(field);
  if (type === "list") return field.value.split(/[\s,]+/).filter(Boolean);
  if (field.value === "") return { null: null, keep: "" }[empty];
  if (type === "json") return JSON.parse(field.value);
  if (type === "number" || ["number", "range"].includes(field.type)) return field.valueAsNumber || Number(field.value);
  return field.value;
}

// A name with dots, such as `filters.from`, nests.
export function readFields(form) {
  const body = {};
  const fields = form.matches("[data-edits-only]") ? [...form.elements].filter(isEdited) : form.elements;
  for (const field of fields) {
    if (!field.name || field.matches(":disabled, button") || (field.type === "radio" && !field.checked)) continue;
    if (field.type === "file") return field.files[0];
    const path = field.name.split(".");
    const name = path.pop();
    const holder = path.reduce((outer, key) => (outer[key] ??= {}), body);
    if (field.type === "checkbox" && field.hasAttribute("value")) {
      holder[name] ??= [];
      if (field.checked) holder[name].push(field.value);
    } else {
      holder[name] = readValue(field);
    }
  }
  return body;
}

// The API takes minutes, and only the server knows how a duration may be written.
export const parseMinutes = (typed) => api("GET", `/minutes?${new URLSearchParams({ typed })}`);

async function readBody(source) {
  if (!source.matches("form")) return JSON.parse(source.dataset.body ?? "{}");
  const fields = readFields(source);
  if (!fields?.duration) return fields;
  const { duration, ...others } = fields;
  return { ...others, durationMinutes: await parseMinutes(duration) };
}

// A button in a sheet leaves it open while a form there has unsaved edits.
async function leaveDialog(source) {
  const dialog = source.closest("dialog");
  if (dialog?.id === "sheet" && findAll("form", dialog).some(isUnsaved)) {
    await reloadSheet().catch(() => dialog.close());
  } else dialog?.close();
}

async function submit(source) {
  const { then, follow, done, confirm, reveal } = source.dataset;
  const isForm = source.matches("form");
  if (source.ariaBusy === "true") return;
  if (confirm) {
    const button = find(".buttons > :last-child", source) ?? source;
    const isConfirmed = await askToConfirm(confirm, button.textContent.trim());
    if (!isConfirmed) return;
  }
  source.ariaBusy = "true";
  const markSaved = isForm ? startSaving(source) : null;
  try {
    const [method, path] = source.dataset.api.split(" ");
    const reply = await apiOnce(source, method, path, await readBody(source));
    markSaved?.();
    source.dispatchEvent(new CustomEvent("sent", { detail: reply, bubbles: true }));
    if (follow) return location.assign(reply[follow]);
    if (then?.startsWith("/")) return location.assign(then.replace("{id}", encodeURIComponent(reply?.id)));
    await leaveDialog(source);
    // The secret comes first: it is shown only once, and a refresh may fail.
    if (reveal) revealSecret(reply[reveal], source.dataset.revealNote);
    if (then !== "stay") await refresh().catch(toastError);
    if (done) toast(done);
  } catch (error) {
    if (source.matches("[data-instant]")) source.reset();
    if (isForm) showError(source, error);
    else toastError(error);
  } finally {
    source.ariaBusy = null;
  }
  const wasChangedMeanwhile = source.matches("[data-instant]") && isUnsaved(source) && !saveButton(source);
  if (wasChangedMeanwhile) source.requestSubmit();
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  submit(form);
});
on("click", "button[data-api]", submit);

// Keys change a closed select at each press, on the way to the choice. So then it waits for Save, or for Enter.
let steppedSelect;
const saveButton = (form) => find("[data-save]", form);
on("keydown", "form[data-instant] select", (select, event) => {
  steppedSelect = event.key === "Enter" ? null : select;
  if (steppedSelect || !saveButton(select.form)) return;
  event.preventDefault();
  select.form.requestSubmit();
});
on("pointerdown", "form[data-instant] select", () => {
  steppedSelect = null;
});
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
  const slug = find("[data-slug]", name.form);
  slug.defaultValue =
    name.value.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g)?.join("-") ?? "";
});
