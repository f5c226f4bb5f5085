// Dialogs, menus and the clipboard.
import { all, load, on, one } from "./page.js";
import { complain, toast } from "./toasts.js";

export function open(id) {
  const dialog = document.getElementById(id);
  dialog.dispatchEvent(new Event("opening", { bubbles: true }));
  dialog.showModal();
  return dialog;
}

export function confirmed(question, verb) {
  one("#confirm p").textContent = question;
  one("#confirm .danger").textContent = verb;
  const dialog = open("confirm");
  dialog.returnValue = "";
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

export function reveal(text, note = "It is shown only once.") {
  one("#reveal p").textContent = note;
  one("#reveal [data-copy]").dataset.copy = one("#reveal textarea").value = text;
  one("textarea", open("reveal")).select();
}

// Browsers offer the clipboard only over HTTPS and on this computer.
export async function copy(text, done = "Copied") {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    reveal(text, "The browser keeps the clipboard from this page. Press Ctrl+C or ⌘C.");
  }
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
on("click", "[data-sheet]", async (button) => {
  try {
    one("#sheet-body").replaceChildren(await load(button.dataset.sheet));
    one("#sheet-title").textContent = button.dataset.title ?? "Details";
    open("sheet");
  } catch (error) {
    complain(error);
  }
});

document.addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) {
    if (!menu.contains(target) || target.closest("a, button")) menu.open = false;
  }
});
document.addEventListener("keydown", (event) => {
  const menu = one(".menu[open]");
  if (!menu) return;
  if (event.key === "Escape") {
    menu.open = false;
    one("summary", menu).focus();
    event.preventDefault();
  } else if (ARROWS[event.key] && !event.target.matches("select, input")) {
    step(all("a, button", menu), ARROWS[event.key]);
    event.preventDefault();
  }
});
on("focusout", ".menu[open]", (menu, { relatedTarget }) => {
  if (relatedTarget && !menu.contains(relatedTarget)) menu.open = false;
});
