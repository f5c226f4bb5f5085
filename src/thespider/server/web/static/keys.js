// Keyboard shortcuts: elements with `data-key`, and what scripts bind. `?` lists both.
import "./dialogs.js";
import { all, element, on, one } from "./page.js";

export const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const SHOWN = { mod: MOD, ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };
const bound = new Map();
let prefix = "";

// `key` is like `j`, `mod+k` or the sequence `g f`. A later binding replaces an earlier one.
export function bind(key, label, run, applies = () => true) {
  bound.set(key, { label, run, applies });
}

function activate(control) {
  if (!control.matches("input, textarea")) return control.click();
  control.focus();
  control.select();
}

function shortcuts() {
  const found = new Map([...bound].filter(([, binding]) => binding.applies()));
  for (const each of [...all("main [data-key]"), ...all("[data-key]")]) {
    if (found.has(each.dataset.key) || each.disabled || each.closest("[hidden]")) continue;
    const label = each.dataset.keyLabel ?? each.ariaLabel ?? each.textContent.trim();
    found.set(each.dataset.key, { label, run: (event) => event.repeat || activate(each) });
  }
  return found;
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || event.isComposing || !event.key || event.key === "Shift") return;
  const withMod = event.ctrlKey || event.metaKey;
  const isTyping = event.target.matches?.(
    "textarea, select, input:not([type=checkbox], [type=radio]), [contenteditable]",
  );
  if (one("dialog[open], .menu[open]")) return;
  if (isTyping && !withMod) return void (event.key === "Escape" && event.target.blur());
  const [known, key] = [shortcuts(), withMod ? `mod+${event.key.toLowerCase()}` : prefix + event.key];
  if (isTyping && key === "mod+z") return;
  prefix = [...known.keys()].some((each) => each.startsWith(`${key} `)) ? `${key} ` : "";
  if (known.has(key)) {
    event.preventDefault();
    known.get(key).run(event);
  }
});

on("opening", "#keys", (dialog) => {
  const lines = [...shortcuts(), ["mod+Enter", { label: "Submit the form" }]].filter(([, { label }]) => label);
  const keycaps = (key) =>
    key.split(/[ +]/).flatMap((part) => (/^[A-Z]$/.test(part) ? ["Shift", part] : [SHOWN[part] ?? part]));
  one("dl", dialog).replaceChildren(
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
