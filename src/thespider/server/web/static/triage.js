// The findings page: deciding, undoing, merging, and copying the packet.
import { api, apiOnce } from "./api.js";
import { copy, open } from "./dialogs.js";
import { startSaving } from "./edits.js";
import * as list from "./finding-list.js";
import { showError } from "./form-errors.js";
import { parseMinutes, readFields } from "./forms.js";
import { bind } from "./keys.js";
import { element, find, findAll, loadText, on } from "./page.js";
import { toast, toastError } from "./toasts.js";

const BATCH_SIZE = 1000; // the API's limit
const undoable = []; // for each decision, the promise of its changes
let queue = Promise.resolve();
let unsent = 0;
let savedDecision; // of the open dialog, whose time may be still to log

const chosenIds = () => (list.ticked().length ? list.ticked().map((row) => Number(row.dataset.id)) : [list.openId]);
const statusMark = (status) => find(`[data-tone="${status}"]`, find("#statuses").content);
const describeIds = (ids) => (ids.length === 1 ? `#${ids[0]}` : `${ids.length} findings`);

function showStatus(id, status) {
  const row = list.rowOf(id);
  if (!row) return;
  row.dataset.served ??= row.dataset.status;
  row.dataset.status = status;
  row.classList.toggle("decided", status !== row.dataset.served);
  find(".status", row).replaceWith(statusMark(status).cloneNode(true));
}

function countDecided() {
  const count = findAll("#rows .decided").length;
  if (find("#decided")) find("#decided").textContent = count ? `${count} decided` : "";
}

const toastUnsaved = (error, ids) =>
  toastError(new Error(`Not saved for ${describeIds(ids)}: ${error.message}`, { cause: error }));

// The rows change at once. Requests go one after another, and a refused one puts its rows back.
function send(ids, decision, onError = toastUnsaved) {
  const before = new Map(ids.map((id) => [id, list.rowOf(id)?.dataset.status]));
  for (const id of ids) showStatus(id, decision.status);
  countDecided();
  unsent++;
  queue = queue.then(async () => {
    const changes = [];
    try {
      for (let start = 0; start < ids.length; start += BATCH_SIZE) {
        const reply = await api("POST", `/v1${list.base}/triage`, {
          ...decision,
          ids: ids.slice(start, start + BATCH_SIZE),
        });
        changes.push(...reply.changes);
      }
    } catch (error) {
      const refused = ids.slice(changes.length);
      for (const id of refused) if (before.get(id)) showStatus(id, before.get(id));
      countDecided();
      find(".toast:not(.failed)")?.remove();
      onError(error, refused);
    }
    unsent--;
    return changes;
  });
  list.markChanging(ids, queue);
  return queue;
}

function announce(ids, status) {
  list.tick(list.ticked(), false);
  toast(`${describeIds(ids)}: ${statusMark(status).textContent.trim()}`, { action: "Undo", run: undo });
}

// Goes on to the next finding without waiting for the server. Returns the promise of the changes.
function decide(decision) {
  const ids = chosenIds();
  const isBulk = list.ticked().length > 0;
  const changes = send(ids, decision);
  undoable.push(changes);
  announce(ids, decision.status);
  if (!isBulk && list.rowOf(list.openId)) list.move(1);
  else list.show(list.openId);
  return changes;
}

// An error is thrown, and the form stays open. Sent again, it repeats only the steps that had failed.
async function decideInDetail(form) {
  const ids = chosenIds();
  const { duration, ...decision } = readFields(form);
  const durationMinutes = duration && (await parseMinutes(duration));
  if (!form.closest("dialog").open) return; // it was cancelled meanwhile
  if (savedDecision !== JSON.stringify(decision)) {
    let failure;
    const changes = await send(ids, decision, (error) => {
      failure = error;
    });
    if (changes.length) undoable.push(changes);
    if (failure) throw failure;
    savedDecision = JSON.stringify(decision);
  }
  if (durationMinutes) {
    const work = { durationMinutes, note: decision.notes ?? decision.reason };
    await apiOnce(form, "POST", `/v1${list.base}/${ids[0]}/work`, work).catch((error) => {
      error.message = `The decision is saved, but not yet the time. ${error.message.replace(/^note: /, "The note ")}`;
      throw error;
    });
  }
  announce(ids, decision.status);
}

// The history keeps both the decision and its undoing.
async function undo() {
  const last = undoable.pop();
  if (!last) return toast("Nothing to undo");
  const changes = await last;
  if (!changes.length) return;
  for (const [status, group] of Map.groupBy(changes, (change) => change.from_status)) {
    send(group.map((change) => change.finding_id), { status, reason: "Undo" });
  }
  toast(`Undone for ${describeIds(changes.map((change) => change.finding_id))}`);
  if (list.openId) list.show(changes[0].finding_id);
}

// Only the chosen status's fields are shown and sent.
function showStatusFields(form) {
  for (const part of findAll("[data-for]", form)) {
    part.hidden = part.dataset.for !== form.elements.status.value;
    find("input", part).disabled = part.hidden;
  }
}

on(
  "click",
  "[data-decide]",
  ({ dataset }) => (dataset.decide === "false_positive" ? open("dismissal") : decide({ status: dataset.decide })),
);
on("opening", "#dismissal", (dialog) => {
  find("h2", dialog).textContent = `Dismiss ${describeIds(chosenIds())} as false positive`;
  find("[name=reason]", dialog).select();
});
on("click", "[data-reason]", ({ form, textContent }) => {
  form.elements.reason.value = textContent.trim();
  form.requestSubmit();
});
on("opening", "#decision", (dialog) => {
  const form = find("form", dialog);
  find("h2", dialog).textContent = `Decide on ${describeIds(chosenIds())}`;
  savedDecision = null;
  form.elements.duration.parentElement.hidden = chosenIds().length > 1; // an entry is linked to one finding
  form.elements.status.value = (list.rowOf(list.openId) ?? find("#detail article")).dataset.status;
  showStatusFields(form);
});
on("change", "#decision form", showStatusFields);
on("submit", "#dismissal form", async (form, event) => {
  event.preventDefault();
  const { reason } = form.elements;
  const markSaved = startSaving(form);
  reason.defaultValue = reason.value; // the next dismissal starts with it
  form.closest("dialog").close();
  const changes = await decide(readFields(form));
  if (changes.length) markSaved();
});
on("submit", "#decision form", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const markSaved = startSaving(form);
  try {
    await decideInDetail(form);
    markSaved();
    form.closest("dialog").close();
  } catch (error) {
    showError(form, error);
  } finally {
    form.ariaBusy = null;
    list.show(list.openId);
  }
});

on("opening", "#merge", (dialog) => {
  const ids = chosenIds();
  const choice = find("select", dialog);
  const number = find("[type=number]", dialog);
  find("[name=ids]", dialog).value = JSON.stringify(ids);
  find("h2", dialog).textContent = `Merge ${describeIds(ids)}`;
  choice.replaceChildren(
    ...list.ticked().map(({ dataset: { id } }) =>
      element("option", { value: id }, `#${id} ${find(".title", list.rowOf(id)).textContent}`)
    ),
  );
  const isSingle = ids.length < 2;
  choice.disabled = isSingle;
  choice.parentElement.hidden = isSingle;
  number.disabled = !isSingle;
  number.parentElement.hidden = !isSingle;
});
on("sent", "[data-regroups]", (form, { detail }) => list.reloadAt(detail.finding.id));
on("click", "[data-packet]", () =>
  queue
    .then(() => loadText(`${list.base}/${list.openId}/packet${location.search}`))
    .then((packet) => copy(packet, "The packet is on the clipboard"), toastError));

bind("u", "Undo", undo);
bind("mod+z", "", undo);
addEventListener("beforeunload", (event) => {
  if (unsent) event.preventDefault();
});
