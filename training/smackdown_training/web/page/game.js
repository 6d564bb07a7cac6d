// The games and agents that the server offers, and the controls that choose a table.

import { alike, byId, counted, el, fill, range, setOptions } from "./dom.js";
import { insist } from "./server.js";

export const offer = await insist("offer");

const GENERATED = range(0, offer.test_games).map((number) => `test-${number}`);
const tables = new Map();

/** A game at a number of players: its rules, cards and agents. Null if it is not on offer. */
export function tableAt(game, players) {
  const path = `table?${new URLSearchParams({ game, players: Math.round(Number(players)) || 2 })}`;
  if (!tables.has(path)) tables.set(path, insist(path).catch(() => null));
  return tables.get(path);
}

export const agentAt = (table, name) => table.agents.find((it) => it.name === name) ?? table.agents.find((it) => alike(it.name, name));
export const agentOptions = (table) => table.agents.map((it) => [it.name, it.name]);
export const about = (table, names) => [...new Set(names)].map((name) => `${name} ${agentAt(table, name).about}.`).join(" ");
export const combination = (table, key) => table.combinations.find((it) => it.key === key);
export const shortName = (table, key) => combination(table, key).cards || "nothing";

/** The agent that the user chose, wherever it is at home. */
export const ifItFits = (table, name) => (agentAt(table, name)?.fits ? name : null);

export function showTableIn({ game, players }, table) {
  const other = GENERATED.includes(table.game) ? [] : [table.game];
  setOptions(game, [...new Set([...offer.games, ...other, ...GENERATED])].map((it) => [it, it]), table.game);
  setOptions(players, table.sizes.map((it) => [it, it]), table.players);
}

export const chosenIn = ({ game, players }) => ({ game: game.value, players: players.value });

for (const button of document.querySelectorAll(".random-game")) {
  button.addEventListener("click", () => {
    const { game, players } = button.form.elements;
    const others = GENERATED.filter((it) => it !== game.value);
    [game.value, players.value] = [others[Math.floor(Math.random() * others.length)], 2];
    game.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

export function card({ name, counts, winning }) {
  const classes = ["card", name == null && "back", counts && "counts", winning && "winning"];
  return el("span", { class: classes.filter(Boolean).join(" ") }, name);
}

export function drawRules(table) {
  const [before, after] = table.rules.map((lines) => lines.map((it) => el("p", {}, it)));
  const ladder = table.combinations.slice(1).map(({ cards, name }, at) =>
    el("li", {}, el("b", {}, at + 1), cards.split("-").map((name) => card({ name })), el("span", {}, name.replace(/\(?[^ ]+$/, ""))));
  fill(byId("rules-title"), `The rules of ${table.game}`);
  fill(byId("rules-text"), before, el("ol", { id: "combinations", class: "combinations" }, ladder), after,
    el("p", {}, `After the deal, the stock has ${counted(table.stock, "card")} to draw from.`));
}
