// The findings page: deciding, undoing, merging, and copying the packet.
import { api, apiOnce } from "./api.js";
import { copy, open } from "./dialogs.js";
import { startSaving } from "./edits.js";
import * as list from "./finding-list.js";
import { showError } from "./form-errors.js";
import { fieldsOf, minutesOf } from "./forms.js";
import { bind } from "./keys.js";
import { all, element, loadText, on, one } from "./page.js";
import { complain, toast } from "./toasts.js";

const AT_ONCE = 1000; // the API's limit
const undoable = []; // for each decision, the promise of its changes
let queue = Promise.resolve();
let unsent = 0;
let savedDecision; // of the open dialog, whose time may be still to log

const chosenIds = () => (list.ticked().length ? list.ticked().map((row) => Number(row.dataset.id)) : [list.openId]);
const statusMark = (status) => one(`[data-tone="${status}"]`, one("#statuses").content);
const named = (ids) => (ids.length === 1 ? `#${ids[0]}` : `${ids.length} findings`);

function paint(id, status) {
  const row = list.rowOf(id);
  if (!row) return;
  row.dataset.served ??= row.dataset.status;
  row.dataset.status = status;
  row.classList.toggle("decided", status !== row.dataset.served);
  one(".status", row).replaceWith(statusMark(status).cloneNode(true));
}

function countDecided() {
  const count = all("#rows .decided").length;
  if (one("#decided")) one("#decided").textContent = count ? `${count} decided` : "";
}

const complainOfDecision = (error, ids) =>
  complain(new Error(`Not saved for ${named(ids)}: ${error.message}`, { cause: error }));

// The rows change at once. Requests go one after another, and a refused one puts its rows back.
function send(ids, decision, onRefusal = complainOfDecision) {
  const before = new Map(ids.map((id) => [id, list.rowOf(id)?.dataset.status]));
  for (const id of ids) paint(id, decision.status);
  countDecided();
  unsent++;
  queue = queue.then(async () => {
    const changes = [];
    try {
      for (let start = 0; start < ids.length; start += AT_ONCE) {
        const reply = await api("POST", `/v1${list.base}/triage`, {
          ...decision,
          ids: ids.slice(start, start + AT_ONCE),
        });
        changes.push(...reply.changes);
      }
    } catch (error) {
      const refused = ids.slice(changes.length);
      for (const id of refused) if (before.get(id)) paint(id, before.get(id));
      countDecided();
      one(".toast:not(.failed)")?.remove();
      onRefusal(error, refused);
    }
    unsent--;
    return changes;
  });
  list.changing(ids, queue);
  return queue;
}

function announce(ids, status) {
  list.tick(list.ticked(), false);
  toast(`${named(ids)}: ${statusMark(status).textContent}`, { action: "Undo", run: undo });
}

// Goes on to the next finding without waiting for the server. Gives the promise of the changes.
function decide(decision) {
  const [ids, isBulk] = [chosenIds(), list.ticked().length > 0];
  const changes = send(ids, decision);
  undoable.push(changes);
  announce(ids, decision.status);
  if (!isBulk && list.rowOf(list.openId)) list.move(1);
  else list.show(list.openId);
  return changes;
}

// A refusal is thrown, and the form stays open. Sent again, it repeats only the steps that had failed.
async function decideInDetail(form) {
  const [ids, { duration, ...decision }] = [chosenIds(), fieldsOf(form)];
  const durationMinutes = duration && (await minutesOf(duration));
  if (!form.closest("dialog").open) return; // it was cancelled meanwhile
  if (savedDecision !== JSON.stringify(decision)) {
    let refusal;
    const changes = await send(ids, decision, (error) => (refusal = error));
    if (changes.length) undoable.push(changes);
    if (refusal) throw refusal;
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
  for (const [status, alike] of Map.groupBy(changes, (change) => change.from_status)) {
    send(alike.map((change) => change.finding_id), { status, reason: "Undo" });
  }
  toast(`Undone for ${named(changes.map((change) => change.finding_id))}`);
  if (list.openId) list.show(changes[0].finding_id);
}

// Only the chosen status's fields are shown and sent.
function fitToStatus(form) {
  for (const part of all("[data-for]", form)) {
    one("input", part).disabled = part.hidden = part.dataset.for !== form.elements.status.value;
  }
}

on(
  "click",
  "[data-decide]",
  ({ dataset }) => (dataset.decide === "false_positive" ? open("dismissal") : decide({ status: dataset.decide })),
);
on("opening", "#dismissal", (dialog) => {
  one("h2", dialog).textContent = `Dismiss ${named(chosenIds())} as false positive`;
  one("[name=reason]", dialog).select();
});
on("click", "[data-reason]", ({ form, textContent }) => {
  form.elements.reason.value = textContent;
  form.requestSubmit();
});
on("opening", "#decision", (dialog) => {
  const form = one("form", dialog);
  one("h2", dialog).textContent = `Decide on ${named(chosenIds())}`;
  savedDecision = null;
  form.elements.duration.parentElement.hidden = chosenIds().length > 1; // an entry is linked to one finding
  form.elements.status.value = (list.rowOf(list.openId) ?? one("#detail article")).dataset.status;
  fitToStatus(form);
});
on("change", "#decision form", fitToStatus);
on("submit", "#dismissal form", async (form, event) => {
  event.preventDefault();
  const [{ reason }, markSaved] = [form.elements, startSaving(form)];
  reason.defaultValue = reason.value; // the next dismissal starts with it
  form.closest("dialog").close();
  const changes = await decide(fieldsOf(form));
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
  const [ids, choice, number] = [chosenIds(), one("select", dialog), one("[type=number]", dialog)];
  one("[name=ids]", dialog).value = JSON.stringify(ids);
  one("h2", dialog).textContent = `Merge ${named(ids)}`;
  choice.replaceChildren(
    ...list.ticked().map(({ dataset: { id } }) =>
      element("option", { value: id }, `#${id} ${one(".title", list.rowOf(id)).textContent}`)
    ),
  );
  choice.disabled = choice.parentElement.hidden = ids.length < 2;
  number.disabled = number.parentElement.hidden = !choice.disabled;
});
on("sent", "[data-regroups]", (form, { detail }) => list.reloadAt(detail.finding.id));
on("click", "[data-packet]", () =>
  queue
    .then(() => loadText(`${list.base}/${list.openId}/packet${location.search}`))
    .then((packet) => copy(packet, "The packet is on the clipboard"), complain));

bind("u", "Undo", undo);
bind("mod+z", "", undo);
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
