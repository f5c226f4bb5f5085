// The findings page: moving through the list, ticking, filtering, and keeping the next details at hand.
import { clearErrors, showError } from "./form-errors.js";
import { bind } from "./keys.js";
import { all, element, load, loadText, on, one, refresh } from "./page.js";
import { complain } from "./toasts.js";

export const base = location.pathname;
const FRESH_MS = 30_000;
const details = new Map(); // id -> { html: a promise, at }
let saved = Promise.resolve(); // the decisions so far have reached the server
let listing; // how far the rows are loaded
let shownHtml;
let anchor; // the row last ticked
let typing;
let pointedAt;

export let openId;
const rows = () => all("#rows li");
export const rowOf = (id) => one(`#rows li[data-id="${id}"]`);
export const ticked = () => all("#rows li:has(:checked)");
const idOf = (row) => Number(row.dataset.id);
const isNarrow = () => matchMedia("(width < 1020px)").matches;

function detailOf(id, after) {
  const known = details.get(id);
  if (known && Date.now() - known.at < FRESH_MS) return known.html;
  const html = Promise.resolve(after).then(() => loadText(`${base}/${id}/detail`));
  details.set(id, { html, at: Date.now() });
  html.catch(() => details.delete(id));
  return html;
}

const changedIds = new Set();
const freshDetail = (id) => detailOf(id, changedIds.has(id) && saved);

// These findings are being changed; `done` settles when they have been.
export function changing(ids, done) {
  saved = done;
  listing.offset = 0; // a decision can move any row, so the next rows are looked for from the top
  for (const id of ids) {
    changedIds.add(id);
    details.delete(id);
  }
}

function prefetch() {
  const [shown, row] = [rows(), rowOf(openId)];
  const index = shown.indexOf(row);
  for (const near of [1, 2, 3, -1].map((by) => shown[index + by])) {
    if (near && !changedIds.has(idOf(near))) detailOf(idOf(near));
  }
  if (row && index > shown.length - 15) loadMore();
}

function markOpen() {
  one("#rows [aria-current]")?.removeAttribute("aria-current");
  const row = rowOf(openId);
  if (row) one("a", row).ariaCurrent = "true";
  row?.scrollIntoView({ block: "nearest" });
  prefetch();
}

function urlWith(id) {
  const url = new URL(location);
  if (id) url.searchParams.set("finding", id);
  else url.searchParams.delete("finding");
  return url;
}

export async function show(id) {
  const pane = one("#detail");
  const isAnother = id !== openId;
  openId = id;
  if (!isNarrow() || one("main.reading")) history.replaceState(history.state, "", urlWith(id));
  markOpen();
  if (rowOf(id) && !pane.contains(document.activeElement)) one("a", rowOf(id)).focus({ preventScroll: true });
  pane.ariaBusy = "true";
  const wanted = freshDetail(id);
  const html = await wanted.catch((error) => element("p", { className: "notice" }, error.message).outerHTML);
  if (openId !== id || (details.has(id) && details.get(id).html !== wanted)) return;
  if (isAnother || html !== shownHtml) pane.innerHTML = shownHtml = html;
  pane.ariaBusy = null;
  if (isAnother) pane.scrollTop = 0;
}

function neighbour(by) {
  const shown = rows();
  const row = shown[shown.indexOf(rowOf(openId)) + by];
  return row && idOf(row);
}

export async function move(by) {
  if (by > 0 && !neighbour(by)) await loadMore();
  show(neighbour(by) ?? openId);
}

// On a narrow screen the detail is a page of its own, which the browser's Back leaves.
function read(id) {
  if (isNarrow() && !one("main.reading")) history.pushState("reading", "", urlWith(id));
  one("main").classList.add("reading");
  show(id);
}

function backToList() {
  if (isNarrow() && history.state === "reading") return history.back();
  if (isNarrow()) history.replaceState(null, "", urlWith(null));
  one("main").classList.remove("reading");
  one("#rows [aria-current]")?.focus();
}

async function fetchRows(state) {
  const query = new URLSearchParams(location.search);
  await saved;
  for (let added = 0; !added && !state.ended;) {
    query.set("offset", state.offset);
    const offset = state.offset;
    const found = all("li", await load(`${base}/rows?${query}`));
    if (state !== listing) return;
    const known = new Set(rows().map(idOf));
    const unknown = found.filter((row) => !known.has(idOf(row)));
    one("#rows ul").append(...unknown);
    added = unknown.length;
    if (state.offset !== offset) continue;
    state.offset += found.length;
    state.ended = !found.length;
  }
  markRowsTicked();
}

function loadMore() {
  const state = listing;
  if (state.ended) return;
  state.loading ??= fetchRows(state).catch(complain).finally(() => (state.loading = null));
  return state.loading;
}

function markRowsTicked() {
  const [count, box] = [ticked().length, one("#tick-all")];
  one("#ticked-count").textContent = count ? `${count} ticked` : "";
  box.checked = count > 0 && count === rows().length;
  box.indeterminate = count > 0 && !box.checked;
}

export function tick(chosen, checked) {
  for (const row of chosen) one("input", row).checked = checked;
  markRowsTicked();
}

const nearEnd = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && loadMore(), {
  scrollMargin: "600px",
});

function start() {
  details.clear();
  shownHtml = null;
  nearEnd.disconnect();
  openId = one("#detail article") && idOf(one("#detail article"));
  listing = { offset: rows().length, ended: !openId || rows().length >= one("#total").dataset.total };
  if (!openId) return;
  nearEnd.observe(one("#rows-end"));
  markRowsTicked(); // a browser may restore ticks after a reload
  markOpen();
}

async function reload(url) {
  await saved;
  if (await refresh(["panes", "export", "narrowings"], url)) history.replaceState(history.state, "", url);
}

export const reloadAt = (id) => reload(urlWith(id)).catch(complain);

function filter(form) {
  clearTimeout(typing);
  const defaults = new URLSearchParams(form.dataset.defaults);
  const query = String(
    new URLSearchParams([...new FormData(form)].filter(([name, value]) => value && value !== defaults.get(name))),
  );
  clearErrors(form);
  return reload(query ? `${base}?${query}` : base).catch((error) => showError(form, error));
}

on("input", "#filters [name=q]", ({ form }) => {
  clearTimeout(typing);
  typing = setTimeout(filter, 150, form);
});
on("submit", "#filters", (_, event) => event.preventDefault()); // Enter filters in place
on("pointerdown", "#filters > select", (select) => (pointedAt = select));
on("change", "#filters :not([name=q]):is(input, select)", (field) => {
  if (field === pointedAt) field.blur(); // or the next shortcut would choose another option
  filter(field.form);
});
on("keydown", "#filters input", async (field, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  one("#filters .menu").open = false;
  await filter(field.form);
  if (!one("#filters [aria-invalid]")) one("#rows [aria-current]")?.focus();
});
on("click", "#rows a", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  read(idOf(link.closest("li")));
});
on("pointerdown", "#rows a", (link) => freshDetail(idOf(link.closest("li"))));
on("click", "#rows input", (box, { shiftKey }) => {
  const [shown, row] = [rows(), box.closest("li")];
  const ends = [shown.indexOf(row), shown.indexOf(shiftKey && anchor?.isConnected ? anchor : row)];
  tick(shown.slice(Math.min(...ends), Math.max(...ends) + 1), box.checked);
  anchor = row;
});
on("click", "#tick-all", (box) => tick(rows(), box.checked));
on("click", "[data-back]", backToList);
addEventListener("popstate", () => one("main").classList.toggle("reading", history.state === "reading"));
document.addEventListener("refreshed", start);

const isOpen = () => openId;
const isListing = () => openId && !document.activeElement.closest("#detail");
bind("j", "Next finding", () => move(1), isOpen);
bind("k", "Previous finding", () => move(-1), isOpen);
bind("ArrowDown", "", () => move(1), isListing);
bind("ArrowUp", "", () => move(-1), isListing);
bind("o", "Read the finding", () => (read(openId), one("#detail").focus()), isOpen);
bind("x", "Tick or untick", () => rowOf(openId) && one("input", rowOf(openId)).click(), isOpen);
bind("X", "Tick all that are shown", () => one("#tick-all").click(), isOpen);
bind("Escape", "Untick, or back to the list", () => (ticked().length ? tick(ticked(), false) : backToList()), isOpen);
start();
