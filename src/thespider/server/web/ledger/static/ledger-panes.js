// Filters, and a list with a panel beside it. Both live in the URL, and the server draws the result.
import { showError } from "./form-errors.js";
import { bind } from "./keys.js";
import { all, on, one, refresh } from "./page.js";
import { complain } from "./toasts.js";

const currentRow = () => one("#listing [aria-current]");
const rowsWithPanel = () => all("#listing [data-panel]");

// Back undoes a filter and closes the panel, but does not retrace each row.
async function go(url, onError = complain) {
  const [before, main] = [location.href, one("main")];
  history[one("#panel") ? "replaceState" : "pushState"](null, "", url);
  main.ariaBusy = "true";
  try {
    await refresh(["main"]);
  } catch (error) {
    history.replaceState(null, "", before);
    main.ariaBusy = null;
    onError(error);
  }
}

addEventListener("popstate", () => one(".narrowing") && refresh(["main"]).catch(complain));

on("submit", "[data-narrowing]", async (form, event) => {
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (query.get("period") !== "custom") ["from", "to"].forEach((name) => query.delete(name));
  const search = query.size ? `?${query}` : "";
  if (search === location.search) return;
  await go(location.pathname + search, (error) => showError(form, error));
  one("#listing")?.scrollTo(0, 0);
});
on("change", "[data-narrowing] :is(select, [name=tag])", (field) => field.form.requestSubmit());

// The row is marked at once, so that keys pressed in quick succession step on from it.
on("click", "[data-panel]", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [left, isRow] = [currentRow(), link.closest("#listing")];
  left?.removeAttribute("aria-current");
  if (isRow) link.ariaCurrent = "true";
  await go(link.href);
  if (link.id === "close-panel") document.getElementById(left?.id)?.focus();
  else if (!isRow || !one("#listing").checkVisibility()) one("#panel > .scroll")?.focus();
});

function step(by) {
  const rows = rowsWithPanel();
  const next = rows[rows.indexOf(currentRow()) + by];
  next?.focus();
  next?.click();
}

const canStep = () => one("#panel") && !document.activeElement.closest("#panel > .scroll");
bind("ArrowDown", "Open the next row", () => step(1), canStep);
bind("ArrowUp", "Open the previous row", () => step(-1), canStep);

// After such a change the panel closes, or with `data-advance` moves on. The form's own refresh follows.
on("sent", "[data-leave]", (button) => {
  const rows = rowsWithPanel();
  const index = rows.indexOf(currentRow());
  const next = index < 0 ? null : (rows[index + 1] ?? rows[index - 1]);
  next?.focus();
  history.replaceState(null, "", ("advance" in button.dataset && next?.href) || button.dataset.leave);
});
