// Every page can be read without this. It adds sorting, filtering and reading side by side.
"use strict";

// A reader's choices live after the # of the address, which works from disk too.
const address = {
  read: () => new URLSearchParams(location.hash.slice(1)),
  write: (choices) => history.replaceState(null, "", `#${new URLSearchParams(choices)}`),
};

function enablePopups() {
  const open = () => document.querySelector("details[name=popup][open]");
  addEventListener("click", ({ target }) => {
    if (open() && !open().contains(target)) open().open = false;
  });
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !open()) return;
    open().querySelector("summary").focus();
    open().open = false;
  });
  for (const link of document.querySelectorAll(".languages a")) {
    link.addEventListener("click", () => (link.hash = location.hash));
  }
}

function enableBoard(board) {
  const form = board.querySelector("form");
  const body = board.querySelector("tbody");
  const rows = [...body.rows];
  const headings = board.querySelectorAll("[data-column]");
  const nameOf = (row) => row.cells[0].querySelector("bdi").textContent;
  let column = null;
  let ascending = false;

  function compare(a, b) {
    const sign = ascending ? 1 : -1;
    if (column === 0) return sign * nameOf(a).localeCompare(nameOf(b), "en", { numeric: true });
    const [x, y] = [a, b].map((row) =>
      parseFloat(row.cells[column].style.getPropertyValue(`--${form.figure.value}`)),
    );
    // What is not measured goes last, whichever way the rest runs.
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  }

  function show() {
    board.dataset.figure = form.figure.value;
    const provider = form.provider.value;
    for (const row of rows) row.hidden = provider !== "" && row.dataset.provider !== provider;
    if (column !== null) body.append(...[...rows].sort(compare));
  }

  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const chosen = Number(heading.dataset.column);
      ascending = chosen === column ? !ascending : chosen === 0;
      column = chosen;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      show();
    });
  }
  form.addEventListener("change", show);
  form.hidden = false;
  // A browser restores a form's state on the way back to a page.
  addEventListener("pageshow", show);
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

enablePopups();
document.querySelectorAll(".board").forEach(enableBoard);
document.querySelectorAll(".reading form").forEach(enableReading);
