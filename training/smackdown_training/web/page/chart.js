// Explore's strategy chart. It is one tab stop, and the arrow keys move within it.

import { byId, el, percent } from "./dom.js";
import { shortName } from "./game.js";

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const buttons = () => [...byId("chart").querySelectorAll("button")];
let marked = null;

function makeTheTabStop(stop) {
  for (const button of buttons()) button.tabIndex = button === stop ? 0 : -1;
}

/** Mark the cell of the hand that is being explained. */
export function markCell(cell = marked) {
  marked = cell;
  for (const button of buttons()) button.setAttribute("aria-current", button.dataset.cell === cell);
  makeTheTabStop(buttons().find((it) => it.dataset.cell === cell) ?? buttons()[0]);
}

function moveFocus(event) {
  if (!(event.key in STEPS)) return;
  event.preventDefault();
  const [down, across] = STEPS[event.key];
  const { rows } = event.currentTarget;
  let cell = event.target.closest("td");
  do cell = rows[cell.parentNode.rowIndex + down]?.cells[cell.cellIndex + across];
  while (cell && !cell.querySelector("button"));
  if (!cell) return;
  makeTheTabStop(cell.firstChild);
  cell.firstChild.focus();
}

function cellButton(table, it, key, round, pick) {
  // The middle shades are left out, so that the figure always stands out from its cell.
  const share = it.chance < 0.5 ? 0.7 * it.chance : 0.4 + 0.6 * it.chance;
  return el("button", {
    class: it.chance >= 0.5 && "strong",
    style: { "--share": percent(share) },
    title: `From ${it.interval.map(percent).join(" to ")}, with 95% confidence`,
    "data-cell": `${key} ${round}`,
    "aria-label": `${shortName(table, key)} in round ${round}: ${percent(it.chance)}. Show such a hand`,
    onclick: () => pick(it.hands),
  }, Math.round(100 * it.chance));
}

export function drawChart(table, { rows, columns, declarer }, pick) {
  if (!columns.length) return el("p", { class: "soft" }, "Against these opponents, this place hardly ever gets that choice.");
  queueMicrotask(markCell);
  return [
    el("div", { class: "scroll" }, el("table", { class: "heat", onkeydown: moveFocus },
      el("caption", {}, `Chance of ${declarer == null ? "declaring" : `calling place ${declarer}`} in %, by round`),
      el("thead", {}, el("tr", {}, el("td"), columns.map((_, at) => el("th", { scope: "col" }, at + 1)))),
      el("tbody", {}, rows.map((key, row) => el("tr", {}, el("th", { scope: "row" }, shortName(table, key)),
        columns.map((column, at) => el("td", {}, column[row] ? cellButton(table, column[row], key, at + 1, pick) : "·")))).reverse()))),
    el("p", { class: "soft" }, "Choose a cell to see a hand from it, and again for another. A dot marks a situation that hardly ever comes up."),
  ];
}
