// An explanation as bars: what is done with a hand, what each action is worth, what the others hold.

import { el, percent, signed } from "./dom.js";
import { shortName } from "./game.js";

const CLEAR_LEAD = 5e-4;

export const verbs = (position) => (position.declarer == null ? ["Declare", "Pass"] : ["Call", "Fold"]);

function row(name, bar, figure, best = false) {
  const cells = [el("th", { scope: "row" }, name), el("td", {}, bar), el("td", { class: "figure" }, figure)];
  return el("tr", { class: best && "best" }, cells);
}

const bars = (title, rows) => el("table", { class: "bars" }, title && el("caption", {}, title), el("tbody", {}, rows));

function chanceRow(name, chance) {
  const bar = el("div", { class: "bar" }, el("span", { style: { width: percent(chance) } }));
  return row(name, bar, percent(chance));
}

export function chances(it, agent) {
  const rows = [chanceRow(agent, it.declares)];
  if (it.equilibrium != null && agent !== "nash") rows.push(chanceRow("The equilibrium", it.equilibrium));
  return bars(`Chance of ${it.declarer == null ? "declaring" : "calling"}`, rows);
}

/** A margin is rounded up, and so still holds. The coach's charges are differences of these. */
export function figure({ value, lower, upper, exact }) {
  if (exact) return signed(value, 3);
  const middle = Number(value.toFixed(2));
  return `${signed(middle, 2)} ± ${(Math.ceil(100 * Math.max(upper - middle, middle - lower)) / 100).toFixed(2)}`;
}

export function worths(it, title = "What each action is worth, in stakes") {
  const actions = verbs(it).map((verb, at) => [verb, [it.declare_value, it.pass_value][at]]).filter(([, worth]) => worth);
  const reach = Math.max(1, ...actions.map(([, worth]) => Math.abs(worth.value)));
  return bars(title, actions.map(([verb, worth]) => {
    const width = (50 * Math.abs(worth.value)) / reach;
    const style = { width: `${width}%`, left: `${worth.value < 0 ? 50 - width : 50}%` };
    const bar = el("div", { class: "bar signed" }, el("span", { class: worth.value < 0 && "loss", style }));
    const best = actions.length > 1 && actions.every(([, other]) => other === worth || worth.lower > other.upper + CLEAR_LEAD);
    return row(best ? `${verb} ✓` : verb, bar, figure(worth), best);
  }));
}

/** Which of the two verbs is clearly the better, or null. */
export function better({ declare_value: bold, pass_value: timid }) {
  return bold.lower > timid.upper + CLEAR_LEAD ? 0 : timid.lower > bold.upper + CLEAR_LEAD ? 1 : null;
}

/** One recommendation, from the same figures as the bars. */
export function advice(it) {
  const best = better(it);
  return el("p", { class: "lead" }, best === null ? "It is too close to call." : `${verbs(it)[best]} is the better choice.`);
}

export function howKnown(it, agent) {
  const how = it.pass_value.simulated ? "Simulated, with 95% intervals" : it.pass_value.exact ? "Exact" : "Within certain bounds";
  return el("p", { class: "soft" }, `${how}, with ${agent} playing the rest of the deal.`);
}

function holdingBars(table, title, places, most) {
  const means = Object.keys(places[0]).map((key) => [key, places.reduce((sum, each) => sum + each[key], 0) / places.length]);
  const likeliest = means.filter(([, chance]) => chance >= 0.005).sort((a, b) => b[1] - a[1]);
  const rest = likeliest.slice(most).reduce((sum, [, chance]) => sum + chance, 0);
  return bars(title, [likeliest.slice(0, most).map(([key, chance]) => chanceRow(shortName(table, key), chance)), rest > 0 && chanceRow("another", rest)]);
}

/** At a larger table, the declarer apart, and the mean over the other places. */
export function holdings(table, it, most = Infinity, nameOf = (place) => `place ${place}`) {
  const { [it.declarer]: declarer, ...rest } = it.opponents;
  const others = Object.values(rest);
  if (Object.keys(it.opponents).length === 1) return holdingBars(table, "What the opponent is likely to hold", Object.values(it.opponents), most);
  return [
    declarer != null && holdingBars(table, `What the declarer, ${nameOf(it.declarer)}, is likely to hold`, [declarer], most),
    holdingBars(table, `What ${declarer ? "another" : "an"} opponent holds, on average`, others, most),
  ];
}
