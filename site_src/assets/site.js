// Every page can be read without this. It adds sorting, filtering and reading side by side.
"use strict";

// A reader's choices live after the # of the address, which works from disk too.
const address = {
  read: () => new URLSearchParams(location.hash.slice(1)),
  write(choices) {
    history.replaceState(null, "", `#${new URLSearchParams(choices)}`);
    carryChoices();
  },
};

// The links themselves hold the choices, so that one opened in a new tab keeps them.
function carryChoices() {
  for (const link of document.querySelectorAll(".languages a")) link.hash = location.hash;
}

function enableFrame() {
  carryChoices();
  addEventListener("hashchange", carryChoices);
  // Following this link would put its own # in place of the choices.
  document.querySelector(".skip")?.addEventListener("click", (event) => {
    event.preventDefault();
    const content = document.querySelector("#content");
    content.tabIndex = -1;
    content.focus();
  });
}

function enablePopups() {
  const open = () => document.querySelector("details[name=popup][open]");
  for (const leaving of ["click", "keyup"]) {
    addEventListener(leaving, ({ target }) => {
      if (open() && !open().contains(target)) open().open = false;
    });
  }
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !open()) return;
    open().querySelector("summary").focus();
    open().open = false;
  });
}

function enableBoard(board) {
  const form = board.querySelector("form");
  const body = board.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...board.querySelectorAll("[data-column]")];
  const nameOf = (row) => row.cells[0].querySelector("bdi").textContent;
  const usual = { sort: "", order: "", provider: "", figure: form.figure.value };
  // Each table on the page has choices of its own.
  const key = (name) => board.dataset.prefix + name;
  const chosen = (name) => address.read().get(key(name)) ?? usual[name];

  function choose(changes) {
    const choices = address.read();
    for (const [name, value] of Object.entries(changes)) {
      if (value === usual[name]) choices.delete(key(name));
      else choices.set(key(name), value);
    }
    address.write(choices);
    show();
  }

  function comparing(column, sign) {
    const figure = (row) =>
      parseFloat(row.cells[column].style.getPropertyValue(`--${form.figure.value}`));
    return (a, b) => {
      if (column === 0) return sign * nameOf(a).localeCompare(nameOf(b), "en", { numeric: true });
      const [x, y] = [figure(a), figure(b)];
      // What is not measured goes last, whichever way the rest runs.
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
    };
  }

  function show() {
    // A value that the form doesn't offer leaves the usual one.
    form.reset();
    form.figure.value = chosen("figure");
    form.provider.value = chosen("provider");
    if (form.provider.selectedIndex < 0) form.provider.value = "";
    board.dataset.figure = form.figure.value;
    const provider = form.provider.value;
    for (const row of rows) row.hidden = provider !== "" && row.dataset.provider !== provider;

    const sorted = headings.find((heading) => heading.dataset.sort === chosen("sort"));
    const ascending = chosen("order") === "ascending";
    for (const heading of headings) heading.removeAttribute("aria-sort");
    sorted?.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = sorted && comparing(Number(sorted.dataset.column), ascending ? 1 : -1);
    body.append(...(compare ? [...rows].sort(compare) : rows));
  }

  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const now = heading.getAttribute("aria-sort");
      const ascending = now ? now === "descending" : heading.dataset.column === "0";
      choose({ sort: heading.dataset.sort, order: ascending ? "ascending" : "" });
    });
  }
  form.addEventListener("change", () => choose(Object.fromEntries(new FormData(form))));
  addEventListener("hashchange", show);
  form.hidden = false;
  show();
}

// Says when there is more of the grid to the side, and keeps focus clear of its sticky parts.
function enableScroller(board) {
  const scroller = board.querySelector(".scroller");
  const table = scroller.querySelector("table");
  const sizes = new ResizeObserver(() => {
    board.querySelector(".more").hidden = scroller.scrollWidth <= scroller.clientWidth + 1;
    board.style.setProperty("--head", `${table.tHead.offsetHeight}px`);
    board.style.setProperty("--names", `${table.rows[0].cells[0].offsetWidth}px`);
  });
  for (const part of [scroller, table]) sizes.observe(part);
  table.addEventListener("focusin", ({ target }) => {
    if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest" });
  });
}

function enableReading(form) {
  const drafts = [...document.querySelectorAll(".draft")];

  function show() {
    const chosen = [form.first.value, form.second.value].filter(Boolean);
    for (const draft of drafts) draft.hidden = chosen.length > 0 && !chosen.includes(draft.id);
    // Read blind, the pair keeps the page's shuffled order, so that its sides give nothing away.
    const order = form.blind.checked ? [] : chosen;
    const place = (draft) => order.indexOf(draft.id);
    drafts[0].parentNode.append(...[...drafts].sort((a, b) => place(a) - place(b)));
  }

  function restore() {
    const choices = address.read();
    for (const side of ["first", "second"]) {
      form[side].value = choices.get(side) ?? "";
      if (form[side].selectedIndex < 0) form[side].value = "";
    }
    form.blind.checked = choices.has("blind");
    show();
  }

  form.addEventListener("change", () => {
    address.write([...new FormData(form)].filter(([, value]) => value));
    show();
  });
  for (const label of form.querySelectorAll("label")) label.hidden = false;
  addEventListener("hashchange", restore);
  if (location.hash.includes("=")) restore();
}

enableFrame();
enablePopups();
document.querySelectorAll(".board").forEach(enableBoard);
document.querySelectorAll(".board").forEach(enableScroller);
document.querySelectorAll(".reading form").forEach(enableReading);
