"use strict";

const MORE_ROWS = 100;
const COLLATOR = new Intl.Collator("en", { numeric: true });
const dialog = document.querySelector("dialog");

// Evidence that is not on the page is drawn when it is asked for. Where the report has none, it gives the command.
function showEvidence(link, name) {
  const kept = link.startsWith("#") && document.getElementById(link.slice(1));
  if (kept && !kept.content) {
    location.hash = link;
    return;
  }
  history.pushState({ link, name }, "");
  openDialog(link, name);
}

function openDialog(link, name) {
  const kept = link.startsWith("#") && document.getElementById(link.slice(1));
  const content = (kept || document.getElementById("elsewhere")).content.cloneNode(true);
  if (!kept) {
    content.querySelector("h2").textContent = name;
    content.querySelector(".option").textContent = link;
  }
  dialog.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  dialog.querySelector("article").replaceChildren(content);
  dialog.showModal();
  dialog.scrollTop = 0;
  dialog.querySelectorAll(".plot > script").forEach(drawEmbedded);
}

// An open dialog is an entry of the browser's history, so Back closes it and Forward opens it again.
addEventListener("popstate", ({ state }) => (state?.link ? openDialog(state.link, state.name) : dialog.close()));
dialog.querySelector("button").addEventListener("click", () => history.back());
dialog.addEventListener("close", () => !dialog.open && history.state?.link && history.back());

// A modal dialog is cut off after one page of paper, so it is printed as part of the page.
function reopen(show) {
  if (!dialog.open) return;
  dialog.close();
  show.call(dialog);
}
addEventListener("beforeprint", () => reopen(dialog.show));
addEventListener("afterprint", () => reopen(dialog.showModal));

function equipList(list) {
  const { cells, texts: every, links, first } = JSON.parse(list.querySelector("script").textContent);
  const body = list.querySelector("tbody");
  const pattern = body.rows[0].cloneNode(true);
  const headings = [...list.querySelectorAll("th")];
  const [search, more, count] = ["input", ".more", "output"].map((selector) => list.querySelector(selector));
  const rows = cells.map((numbers, n) => {
    const texts = numbers.map((number) => every[number]);
    return { texts, link: links[n], text: searchable(texts.join(" ")) };
  });
  let shown = first;

  function searchable(text) {
    return text.toLowerCase().replaceAll("_", " ");
  }

  function rowElement({ texts, link }) {
    const element = pattern.cloneNode(true);
    texts.forEach((text, column) => {
      const cell = element.cells[column];
      const badge = cell.querySelector(".badge");
      if (badge) badge.className = `badge ${text}`;
      (cell.firstElementChild ?? cell).textContent = badge ? text.replace("_", " ") : text;
    });
    element.querySelector("a").removeAttribute("href");
    if (!link) return element;
    element.querySelector("a").href = link.startsWith("#") ? link : "#";
    if (!link.startsWith("#")) {
      element.cells[0].append(Object.assign(document.createElement("small"), { textContent: list.dataset.withoutEvidence }));
    }
    element.addEventListener("click", (event) => {
      event.preventDefault();
      showEvidence(link, texts[0]);
    });
    return element;
  }

  // Empty cells come last either way.
  function sorted(found) {
    const column = headings.findIndex((heading) => heading.hasAttribute("aria-sort"));
    if (column < 0) return found;
    const way = headings[column].getAttribute("aria-sort") === "ascending" ? 1 : -1;
    const value = (text) => parseFloat(text.replaceAll(",", ""));
    const compare = (a, b) => !a - !b || way * (value(a) - value(b) || COLLATOR.compare(a, b));
    return found.sort((a, b) => compare(a.texts[column], b.texts[column]));
  }

  function update() {
    const words = search.value.split(/\s+/).map(searchable);
    const found = sorted(rows.filter((row) => words.every((word) => row.text.includes(word))));
    body.replaceChildren(...found.slice(0, shown).map(rowElement));
    count.textContent = `${body.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")} shown.`;
    more.hidden = found.length <= shown;
  }

  // A heading sorts upwards, then downwards, and then gives the first order back.
  headings.forEach((heading) => heading.addEventListener("click", () => {
    const next = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    if (next) heading.setAttribute("aria-sort", next);
    update();
  }));
  search.addEventListener("input", update);
  more.addEventListener("click", () => {
    shown += MORE_ROWS;
    update();
  });
  update();
}

document.querySelectorAll(".list").forEach(equipList);
