// Showing what is wrong with a form: as a sentence, beside its field and in view.
import { element, find, findAll, on, SignedOut, signInLink } from "./page.js";
import { toastError } from "./toasts.js";

const REQUIRED = "Fill this in.";
let counter = 0;

const isShown = (field) => field.name && field.type !== "hidden" && !field.matches(":disabled, button, fieldset");
const isInGroup = (field) => field.type === "checkbox" && field.hasAttribute("value");
const groupOf = (field) => [...field.form.elements].filter((other) => other.name === field.name);
const withFullStop = (text) => (/[.!?]$/.test(text) ? text : `${text}.`);

// The path may have more parts than the name, as `tags.0` and `filters.dateRange.days.from` do.
function findField(form, path) {
  const parts = path.replace(/^durationMinutes$/, "duration").split(".");
  const isOnPath = ({ name }) =>
    name.split(".")[0] === parts[0] && name.split(".").every((part) => parts.includes(part));
  const matches = [...form.elements].filter(isShown).filter(isOnPath);
  return matches.sort((first, second) => second.name.length - first.name.length)[0];
}

// The API's reasons either go on from a field's name ("must have…") or stand alone.
function toSentence(field, path, reason) {
  if (reason === "Field required") return REQUIRED;
  if (!/^(must|is) /.test(reason)) {
    return withFullStop(reason.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()));
  }
  if (isInGroup(field) && !groupOf(field).some((box) => box.checked)) return "Tick at least one.";
  return withFullStop(`${/\.\d+$/.test(path) ? "Each of these" : "This"} ${reason}`);
}

function clearError(field) {
  document.getElementById(field.getAttribute("aria-describedby"))?.remove();
  field.removeAttribute("aria-invalid");
  field.removeAttribute("aria-describedby");
}

export function clearErrors(form) {
  findAll("[aria-invalid]", form).forEach(clearError);
  find(".error", form)?.replaceChildren();
}

function showBeside(field, text) {
  const note = element("small", { className: "error field-error", id: `error-${++counter}`, role: "alert" }, text);
  const legend = isInGroup(field) && field.closest("fieldset")?.querySelector("legend");
  (legend || field.closest(".check, label.button") || field).after(note);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", note.id);
  return note;
}

function bringIntoView(field, note) {
  const details = field.closest("details");
  if (details) details.open = true;
  field.focus({ preventScroll: true });
  field.scrollIntoView({ block: "nearest", inline: "nearest" });
  note.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Returns the field that an error is about, and what to say there.
function locateError(form, error) {
  const [, path, reason] = error.message.match(/^([\w.]+): (.+)/s) ?? [];
  const named = path && findField(form, path);
  if (named) return [named, toSentence(named, path, reason)];
  if (error.field) return [findField(form, error.field), withFullStop(error.message)];
  const shown = [...form.elements].filter(isShown);
  const isAboutInput = [400, 404, 413].includes(error.status) && new Set(shown.map(({ name }) => name)).size === 1;
  return [isAboutInput ? shown[0] : null, withFullStop(error.message)];
}

// For an error that is shown away from its form, while the user types on.
export function describeError(form, error) {
  const [field, text] = locateError(form, error);
  const label = field?.closest(".field, fieldset")?.querySelector("span, legend")?.firstChild.textContent.trim();
  return label ? `${label}: ${text}` : text;
}

// An error that is about no field goes in the form's `.error`, or else in a toast.
export function showError(form, error) {
  clearErrors(form);
  if (!form.checkVisibility()) return toastError(error);
  const [field, text] = locateError(form, error);
  if (field) return bringIntoView(field, showBeside(field, text));
  const line = find(".error", form);
  if (!line) return toastError(error);
  line.append(text);
  if (error instanceof SignedOut) line.append(" ", signInLink(), ", then try again here. What you typed is kept.");
  line.scrollIntoView({ block: "nearest" });
}

// The browser lets spaces pass for a required text.
const isBlank = (field) => field.required && field.type !== "password" && !field.value.trim();

function validationError(field) {
  if (isBlank(field) && !field.validity.badInput) return REQUIRED;
  if (field.validity.patternMismatch && field.title) return field.title;
  return field.validationMessage && withFullStop(field.validationMessage);
}

// Show what the browser can tell without asking the server. Says whether the form may be sent.
function validate(form) {
  clearErrors(form);
  const invalidFields = [...form.elements].filter((field) => field.willValidate && validationError(field));
  const notes = invalidFields.map((field) => showBeside(field, validationError(field)));
  if (invalidFields.length) bringIntoView(invalidFields[0], notes[0]);
  return !invalidFields.length;
}

// In place of the browser's bubble, which names one field and fades.
document.addEventListener("invalid", (event) => {
  event.preventDefault();
  validate(event.target.form);
}, { capture: true });
document.addEventListener("submit", (event) => {
  if (validate(event.target)) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

on(
  "input",
  "form :is(input, select, textarea)",
  (changed) => groupOf(changed).filter((field) => field.ariaInvalid).forEach(clearError),
);
on("reset", "form", clearErrors);
