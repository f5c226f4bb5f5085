// Ctrl+K: the sidebar's places, and results that the server finds for what is typed.
import { ARROWS, step } from "./dialogs.js";
import { element, find, findAll, load, on } from "./page.js";

let timer;
let searched = Promise.resolve();

function showPlaces(typed) {
  const matches = findAll("#sidebar [data-place]").filter((place) =>
    place.textContent.toLowerCase().includes(typed.toLowerCase())
  );
  find("#palette [data-places]").replaceChildren(
    ...matches.map((place) =>
      element(
        "a",
        { href: place.href },
        place.firstElementChild.cloneNode(true),
        element("span", { className: "cut" }, place.textContent.trim()),
        element("small", {}, place.dataset.place),
      )
    ),
  );
}

async function search(input, source) {
  const typed = input.value;
  const results = await load(source.dataset.results + encodeURIComponent(typed.trim())).catch((error) =>
    element("p", {}, error.message)
  );
  if (input.value === typed) source.replaceChildren(results);
}

function update() {
  const input = find("#palette input");
  const sources = findAll("#palette [data-results]");
  showPlaces(input.value.trim());
  clearTimeout(timer);
  for (const source of sources) source.replaceChildren();
  find("#palette").ariaBusy = String(Boolean(input.value.trim()));
  if (!input.value.trim()) return;
  searched = new Promise((resolve) => (timer = setTimeout(resolve, 100)))
    .then(() => Promise.all(sources.map((source) => search(input, source))))
    .then(() => (find("#palette").ariaBusy = "false"));
}

on("opening", "#palette", () => {
  find("#palette input").value = "";
  update();
});
on("input", "#palette input", update);
on("keydown", "#palette", async (palette, event) => {
  const input = find("input", palette);
  if (ARROWS[event.key]) {
    event.preventDefault();
    // While the field has the focus, the first result already looks chosen.
    if (event.target === input) find(".results a", palette)?.focus();
    step(findAll(".results a", palette), ARROWS[event.key]);
  } else if (event.key === "Enter" && event.target === input) {
    if (!find(".results a", palette)) await searched;
    find(".results a", palette)?.click();
  } else if (event.key.length === 1 || event.key === "Backspace") {
    input.focus();
  }
});
