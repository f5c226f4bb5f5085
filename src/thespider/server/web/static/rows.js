// `j`, `k`, `o` and `x` on elements with `data-row`. A row's first link or button opens it.
import { bind } from "./keys.js";
import { find, findAll, on } from "./page.js";

const opener = (row) => (row?.matches("a, button") ? row : row && find("a, button", row));
export const currentRow = () => document.activeElement?.closest("[data-row]");

function move(by) {
  const rows = findAll("[data-row]").filter((row) => row.checkVisibility());
  const next = rows[Math.min(Math.max(rows.indexOf(currentRow()) + by, 0), rows.length - 1)];
  opener(next)?.focus();
}

const hasRows = () => find("[data-row]");
bind("j", "Next row", () => move(1), hasRows);
bind("k", "Previous row", () => move(-1), hasRows);
bind("o", "Open", () => opener(currentRow())?.click(), hasRows);
bind(
  "x",
  "Tick or untick",
  () => currentRow() && find("[type=checkbox]", currentRow())?.click(),
  () => find("[data-row] [type=checkbox]"),
);

on("click", "[data-row]", (row, { target }) => {
  if (!target.closest("a, button, input, select, label, summary") && getSelection().isCollapsed) opener(row)?.click();
});
