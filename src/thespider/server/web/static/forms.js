// Forms and buttons with `data-api="METHOD /path"`. docs/pages.md lists the attributes.
import { api } from "./api.js";
import { confirmed, reveal } from "./dialogs.js";
import { one, on, refresh } from "./page.js";
import { complain, toast } from "./toasts.js";

function valueOf(field) {
  const { type, empty } = field.dataset;
  if (field.type === "checkbox") return field.checked;
  if (type === "list") return field.value.split(/[\s,]+/).filter(Boolean);
  if (field.value === "") return { null: null, keep: "" }[empty];
  if (type === "json") return JSON.parse(field.value);
  return type === "number" || ["number", "range"].includes(field.type) ? field.valueAsNumber || Number(field.value) : field.value;
}

// A name with dots, such as `filters.from`, nests.
export function fieldsOf(form) {
  const body = {};
  for (const field of form.elements) {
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

async function perform(source) {
  const { then, follow, done, confirm } = source.dataset;
  const problem = source.matches("form") ? one(".error", source) : null;
  if (source.ariaBusy === "true") return;
  if (confirm && !(await confirmed(confirm, (one(".buttons > :last-child", source) ?? source).textContent))) return;
  source.ariaBusy = "true";
  if (problem) problem.textContent = "";
  try {
    const [method, path] = source.dataset.api.split(" ");
    const reply = await api(method, path, await bodyOf(source));
    source.dispatchEvent(new CustomEvent("sent", { detail: reply, bubbles: true }));
    if (follow) return location.assign(reply[follow]);
    if (then?.startsWith("/")) return location.assign(then.replace("{id}", encodeURIComponent(reply?.id)));
    if (then === "reload") return location.reload();
    source.closest("dialog")?.close();
    // The secret comes first: it is shown only once, and a refresh may fail.
    if (source.dataset.reveal) reveal(reply[source.dataset.reveal], source.dataset.revealNote);
    if (then !== "stay") await refresh().catch(complain);
    if (done) toast(done);
  } catch (error) {
    if (problem) problem.textContent = error.message;
    else complain(error);
    if (source.matches("[data-instant]")) source.reset();
  } finally {
    source.ariaBusy = null;
  }
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  perform(form);
});
on("click", "button[data-api]", perform);
on("change", "form[data-instant]", (form) => form.requestSubmit());
on("keydown", "form", (form, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
});

// A slug follows the name until it is typed itself.
on("input", "form:has([data-slug]) [name=name]", (name) => {
  const slug = one("[data-slug]", name.form);
  slug.defaultValue = name.value.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g)?.join("-") ?? "";
});
