// Keyboard shortcuts: elements with `data-key`, and what scripts bind. `?` lists both.
import "./dialogs.js";
import { element, find, findAll, on } from "./page.js";

export const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const KEY_LABELS = { mod: MOD, ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };
const bindings = new Map();
let prefix = "";

// `key` is like `j`, `mod+k` or the sequence `g f`. A later binding replaces an earlier one.
export function bind(key, label, run, applies = () => true) {
  bindings.set(key, { label, run, applies });
}

function activate(control) {
  if (!control.matches("input, textarea")) return control.click();
  control.focus();
  control.select();
}

function activeShortcuts() {
  const active = new Map([...bindings].filter(([, binding]) => binding.applies()));
  for (const control of [...findAll("main [data-key]"), ...findAll("[data-key]")]) {
    if (active.has(control.dataset.key) || control.disabled || control.closest("[hidden]")) continue;
    const label = control.dataset.keyLabel ?? control.ariaLabel ?? control.textContent.trim();
    active.set(control.dataset.key, {
      label,
      run: (event) => {
        if (!event.repeat) activate(control);
      },
    });
  }
  return active;
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || event.isComposing || !event.key || event.key === "Shift") return;
  const withMod = event.ctrlKey || event.metaKey;
  const isTyping = event.target.matches?.(
    "textarea, select, input:not([type=checkbox], [type=radio]), [contenteditable]",
  );
  if (find("dialog[open], .menu[open]")) return;
  if (isTyping && !withMod) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const known = activeShortcuts();
  const key = withMod ? `mod+${event.key.toLowerCase()}` : prefix + event.key;
  if (isTyping && key === "mod+z") return;
  prefix = [...known.keys()].some((candidate) => candidate.startsWith(`${key} `)) ? `${key} ` : "";
  if (known.has(key)) {
    event.preventDefault();
    known.get(key).run(event);
  }
});

on("opening", "#keys", (dialog) => {
  const lines = [...activeShortcuts(), ["mod+Enter", { label: "Submit the form" }]].filter(([, { label }]) => label);
  const keycaps = (key) =>
    key.split(/[ +]/).flatMap((part) => (/^[A-Z]$/.test(part) ? ["Shift", part] : [KEY_LABELS[part] ?? part]));
  find("dl", dialog).replaceChildren(
    ...lines.map(([key, { label }]) =>
      element(
        "div",
        {},
        element("dt", {}, label),
        element("dd", {}, ...keycaps(key).map((cap) => element("kbd", {}, cap))),
      )
    ),
  );
});
