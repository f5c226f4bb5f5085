// Dialogs, menus and the clipboard.
import { replaceKeepingEdits } from "./edits.js";
import { element, find, findAll, load, on } from "./page.js";
import { toast, toastError } from "./toasts.js";

let sheetUrl;

// Open a dialog. Its forms start afresh, so that nothing that was cancelled is saved later.
export function open(id) {
  const dialog = document.getElementById(id);
  for (const form of findAll("form", dialog)) form.reset();
  dialog.setAttribute("closedby", "any");
  dialog.dispatchEvent(new Event("opening", { bubbles: true }));
  dialog.showModal();
  return dialog;
}

export function askToConfirm(question, verb) {
  find("#confirm p").textContent = question;
  find("#confirm .danger").textContent = verb;
  const dialog = open("confirm");
  dialog.returnValue = "";
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true })
  );
}

export function reveal(text, note) {
  find("#reveal p").textContent = note;
  find("#reveal [data-copy]").dataset.copy = text;
  find("#reveal textarea").value = text;
  find("textarea", open("reveal")).select();
}

// Until the secret is copied, only the dialog's buttons close it.
export function revealSecret(secret, note = "It is shown only once.") {
  reveal(secret, note);
  find("#reveal").setAttribute("closedby", "none");
}

const uncopiedSecret = () => find("#reveal[open][closedby=none]");
const markCopied = () => uncopiedSecret()?.setAttribute("closedby", "closerequest");

// Browsers offer the clipboard only over HTTPS and on this computer.
export async function copy(text, done = "Copied") {
  try {
    await navigator.clipboard.writeText(text);
    markCopied();
    toast(done);
  } catch {
    const show = uncopiedSecret() ? revealSecret : reveal;
    show(text, "The browser keeps the clipboard from this page. Press Ctrl+C or ⌘C.");
  }
}

export async function reloadSheet() {
  const old = find("#sheet-body");
  replaceKeepingEdits(old, element("div", { id: old.id, className: old.className }, await load(sheetUrl)));
}

// Move the focus along `items`, and round their end.
export function step(items, by) {
  const index = items.indexOf(document.activeElement);
  items.at(index < 0 && by < 0 ? -1 : (index + by) % items.length)?.focus();
}

export const ARROWS = { ArrowDown: 1, ArrowUp: -1 };

on("click", "[data-open]", (button) => open(button.dataset.open));
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-copy]", (button) => copy(button.dataset.copy));
on("copy", "#reveal", markCopied);
// For browsers that do not know `closedby`.
document.addEventListener("cancel", (event) => {
  if (event.target === uncopiedSecret()) event.preventDefault();
}, {
  capture: true,
});
addEventListener("beforeunload", (event) => {
  if (uncopiedSecret()) event.preventDefault();
});
// A click outside must not discard what was typed.
on("input", "dialog form", (form) => form.closest("dialog").setAttribute("closedby", "closerequest"));
on("click", "[data-sheet]", async (button) => {
  try {
    find("#sheet-body").replaceChildren(await load(button.dataset.sheet));
    sheetUrl = button.dataset.sheet;
    find("#sheet-title").textContent = button.dataset.title ?? "Details";
    open("sheet");
  } catch (error) {
    toastError(error);
  }
});

document.addEventListener("click", ({ target }) => {
  for (const menu of findAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("a, button")) menu.open = false;
  }
});
document.addEventListener("keydown", (event) => {
  const menu = find(".menu[open]");
  if (!menu) return;
  if (event.key === "Escape") {
    menu.open = false;
    find("summary", menu).focus();
    event.preventDefault();
  } else if (ARROWS[event.key] && !event.target.matches("select, input")) {
    step(findAll("a, button", menu), ARROWS[event.key]);
    event.preventDefault();
  }
});
on("focusout", ".menu[open]", (menu, { relatedTarget }) => {
  if (relatedTarget && !menu.contains(relatedTarget)) menu.open = false;
});
