// Which fields hold edits that are not saved, so that nothing else on the page discards them.

const edited = new WeakSet();
const replacements = new WeakMap(); // a dialog that was kept open -> its newer drawing, or null
const stateOf = (field) => (field.matches("[type=checkbox], [type=radio]") ? field.checked : field.value);

// Filters are not saved anywhere, so they are no edits.
document.addEventListener(
  "input",
  ({ target }) => {
    if (target.form?.matches("[data-api], dialog form")) edited.add(target);
  },
);
document.addEventListener("reset", ({ target }) => [...target.elements].forEach((field) => edited.delete(field)));

export const isEdited = (field) => edited.has(field);
export const isUnsaved = (form) => [...form.elements].some(isEdited);

// Call this as a form is sent, and its result once it is saved. What was typed in between stays unsaved.
export function startSaving(form) {
  const sent = [...form.elements].map((field) => [field, stateOf(field)]);
  return () => {
    for (const [field, state] of sent) {
      if (stateOf(field) === state) edited.delete(field);
    }
  };
}

// A form's counterpart in another drawing of the page has its `data-api`, and its place among those that share it.
function findCounterpart(form, old, next) {
  const sameApiForms = (part) =>
    [...part.querySelectorAll("form")].filter((other) => other.dataset.api === form.dataset.api);
  return sameApiForms(next)[sameApiForms(old).indexOf(form)];
}

// Replace `old` with `next`, but for its open dialogs and its forms with unsaved edits.
export function replaceKeepingEdits(old, next) {
  const dialogs = [...old.querySelectorAll("dialog[open]")];
  const forms = [...old.querySelectorAll("form[data-api]")].filter((form) => !old.contains(form.closest("dialog")));
  const pairs = forms.filter(isUnsaved).map((form) => [form, findCounterpart(form, old, next)]);
  for (const [form, fresh] of pairs) fresh?.replaceWith(form);
  old.replaceWith(next);
  for (const dialog of dialogs) {
    const fresh = document.getElementById(dialog.id);
    if (fresh) fresh.replaceWith(dialog);
    else next.append(dialog);
    replacements.set(dialog, fresh);
    dialog.removeAttribute("open"); // moving it has ended its being modal
    dialog.showModal();
  }
}

// Opened again, it must show what the page shows now, which may even be another entry.
document.addEventListener("close", ({ target: dialog }) => {
  if (replacements.has(dialog) && !dialog.open) dialog.replaceWith(replacements.get(dialog) ?? "");
}, { capture: true });
