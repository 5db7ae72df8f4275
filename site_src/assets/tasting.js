// The blind tasting. It builds on site.js. The picks are kept in the address, and go nowhere else.
"use strict";

const PAIRS = 8;
const tasting = document.querySelector(".tasting");
const verdict = document.querySelector(".verdict");
const { pool } = tasting.dataset;
const whole = formatted(0);
const beats = [...document.querySelectorAll("template[data-beat]")].map(({ content }) => ({
  scene: content.querySelector(".scene"),
  passages: [...content.querySelectorAll("[data-model]")],
}));
const copy = (node) => document.importNode(node, true);

// A beat comes round again only once every other has, and the models seen least are dealt first.
function deal(seed) {
  const seen = new Map();
  const times = (passage) => seen.get(passage.dataset.model) ?? 0;
  const piles = shuffled(beats, seed).map(({ scene, passages }, place) => ({
    scene,
    left: shuffled(passages, `${seed}-${place}`),
  }));
  const pairs = [];
  for (const { scene, left } of [...piles, ...piles]) {
    if (pairs.length === PAIRS || left.length < 2) continue;
    const two = left.sort((a, b) => times(a) - times(b)).splice(0, 2);
    for (const passage of two) seen.set(passage.dataset.model, times(passage) + 1);
    pairs.push({ scene, sides: shuffled(two, `${seed}+${pairs.length}`) });
  }
  return pairs;
}

function fill(section, values) {
  for (const slot of section.querySelectorAll("[data-slot]")) {
    slot.textContent = values[slot.dataset.slot];
  }
}

function showPair(pairs, done) {
  fill(tasting, { part: whole(done + 1), whole: whole(pairs.length) });
  const step = (_, place) => `<i${place <= done ? ' class="done"' : ""}></i>`;
  tasting.querySelector(".steps").innerHTML = pairs.map(step).join("");
  tasting.querySelector("[data-scene]").replaceChildren(copy(pairs[done].scene));
  tasting.querySelectorAll("[data-passage]").forEach((place, side) => {
    const passage = pairs[done].sides[side];
    const prose = copy(passage.querySelector(".prose"));
    prose.append(Object.assign(document.createElement("script"), { src: passage.dataset.script }));
    place.replaceChildren(prose);
  });
}

function showRows(table, rows) {
  table.tBodies[0].replaceChildren();
  for (const [name, ...values] of rows) {
    const row = table.tBodies[0].insertRow();
    row.appendChild(Object.assign(document.createElement("th"), { scope: "row" })).append(name);
    for (const value of values) {
      const cell = row.insertCell();
      cell.className = table.tHead.rows[0].cells[cell.cellIndex].className;
      cell.append(value);
    }
  }
}

// How often so many tosses of a coin give at least so many heads.
function byChance(heads, tosses) {
  if (heads <= 0 || heads > tosses) return Number(heads <= 0);
  return (byChance(heads - 1, tosses - 1) + byChance(heads, tosses - 1)) / 2;
}

function showVerdict(pairs, picks) {
  const models = new Map();
  const results = pairs.map(({ scene, sides }, place) => {
    const [yours, other] = [sides[picks[place]], sides[1 - picks[place]]];
    for (const passage of sides) {
      const tally = models.get(passage.dataset.model) ?? { passage, picked: 0, shown: 0 };
      tally.picked += passage === yours;
      tally.shown += 1;
      models.set(passage.dataset.model, tally);
    }
    const judges = ["disagreed", "tied", "agreed"][Math.sign(yours.dataset.merit - other.dataset.merit) + 1];
    return { scene, yours, other, judges };
  });
  const count = (...kinds) => results.filter(({ judges }) => kinds.includes(judges)).length;
  const [matched, decided] = [count("agreed"), count("agreed", "disagreed")];
  const chance = formatted(1, { style: "percent", minimumFractionDigits: 0 })(byChance(matched, decided));
  fill(verdict, { matched: whole(matched), decided: whole(decided), chance });
  showRows(
    verdict.querySelector("[data-models]"),
    [...models.values()]
      .sort((a, b) => b.picked - a.picked || a.shown - b.shown)
      .map(({ passage, picked, shown }) => [copy(passage.querySelector("[data-name]")), whole(picked), whole(shown)]),
  );
  const table = verdict.querySelector("[data-pairs]");
  showRows(
    table,
    results.map(({ scene, yours, other, judges }) => [
      copy(scene.querySelector("h3 bdi")),
      ...[yours, other].map((passage) => copy(passage.querySelector("[data-draft]"))),
      table.dataset[judges],
    ]),
  );
}

function show() {
  const choices = address.read();
  const pairs = deal(choices.get("deal"));
  const picks = choices.get("picks")?.match(/^[01]*/)[0] ?? "";
  verdict.hidden = picks.length < pairs.length;
  tasting.hidden = !verdict.hidden;
  if (verdict.hidden) showPair(pairs, picks.length);
  else showVerdict(pairs, picks);
}

function choose(choices) {
  address.write({ pool, ...choices });
  show();
  const section = verdict.hidden ? tasting : verdict;
  section.querySelector("h2").focus({ preventScroll: true });
  section.scrollIntoView();
}

// Picks that were made among other passages, in another language or last month, mean nothing here.
function start() {
  const choices = address.read();
  if (choices.get("pool") !== pool || !choices.get("deal")) address.write({ pool, deal: newSeed() });
  show();
}

for (const button of tasting.querySelectorAll("button")) {
  button.addEventListener("click", ({ detail }) => {
    const choices = address.read();
    // The second click of a double click would pick from a pair that nobody has read.
    if (detail < 2) choose({ deal: choices.get("deal"), picks: (choices.get("picks") ?? "") + button.value });
  });
}
verdict.querySelector("button").addEventListener("click", () => choose({ deal: newSeed() }));
addEventListener("hashchange", start);
document.querySelector(".without-script").hidden = true;
start();
