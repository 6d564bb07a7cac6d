// The Explore view. The position lives in the URL, and everything is drawn from there.

import { byId, el, fill, percent, range, sentence, setOptions } from "./dom.js";
import { agentName, agentOptions, combination, gameNamed, gameOptions, playerOptions, shortName, usualAgents } from "./offer.js";
import { forget, show } from "./server.js";
import { chances, holdings, howKnown, worths } from "./worth.js";

const RANKS = "2 3 4 5 6 7 8 9 10 J Q K A".split(" ");
const form = byId("question").elements;
const typed = byId("hand");
const asked = {};
let held = [];
let cell = null;

const position = () => ({ ...Object.fromEntries(new FormData(byId("question"))), hand: typed.value });
const link = (changes) => `#explore?${new URLSearchParams({ ...position(), ...changes })}`;

function go(changes) {
  history.replaceState(null, "", link(changes));
  openExplore(new URLSearchParams(location.hash.split("?")[1]));
}

function fillForm(wanted) {
  setOptions(form.game, gameOptions, wanted.game, "trap");
  setOptions(form.players, playerOptions, wanted.players);
  const [game, players] = [form.game.value, Number(form.players.value)];
  const agents = agentOptions(game, players);
  setOptions(form.agent, agents, wanted.agent, ...usualAgents(game, players));
  const mixed = wanted.against?.split(",").length === players - 1 && players > 2 ? [[wanted.against, "your table"]] : [];
  setOptions(form.against, [["", "the same agent"], ...agents, ...mixed], wanted.against);
  setOptions(form.place, range(0, players).map((at) => [at, at ? at : "0, first mover"]), wanted.place);
  const declarers = gameNamed(game).wager ? range(0, players).filter((at) => at !== Number(form.place.value)) : [];
  const answers = declarers.map((at) => [at, players > 2 ? `call or fold to place ${at}` : "call or fold"]);
  setOptions(form.declarer, [["", "declare or pass"], ...answers], wanted.declarer, wanted.declarer ? declarers[0] : "");
  byId("choice").hidden = !answers.length;
  const hand = wanted.hand ?? "4 7 9 Q K K";
  if (typed.value !== hand) typed.value = hand;
}

function drawHand(cards, needed = []) {
  const hadFocus = byId("held").contains(document.activeElement);
  held = cards;
  fill(byId("held"), cards.map((name, at) => {
    const counts = cards.slice(0, at).filter((it) => it === name).length < needed.filter((it) => it === name).length;
    const remove = () => go({ hand: held.filter((_, other) => other !== at).join(" ") });
    return el("button", { class: counts ? "card counts" : "card", "aria-label": `Remove ${name}`, onclick: remove }, name);
  }));
  if (hadFocus) (byId("held").firstChild ?? byId("ranks").firstChild).focus();
}

function complain(text) {
  byId("hand-error").textContent = text;
  typed.setAttribute("aria-invalid", Boolean(text));
}

function explanation(it) {
  const agent = agentName(form.agent.value);
  const { name, cards } = combination(it.combination);
  complain("");
  drawHand(it.hand.split(" "), cards.split("-"));
  cell = `${it.combination} ${it.round}`;
  markCell();
  return [
    el("p", { class: "lead" }, `${name}${cards && ` (${cards})`}, in round ${it.round}`),
    it.declare_value ? chances(it, agent) : el("p", {}, "With no combination, this hand must pass."),
    worths(it), howKnown(it, agent), holdings(it),
    it.notes.map((note) => el("p", { class: "soft" }, `${note}.`)),
  ];
}

function markCell() {
  for (const button of byId("chart").querySelectorAll("button")) {
    if (button.dataset.cell === cell) button.setAttribute("aria-current", "true");
    else button.removeAttribute("aria-current");
  }
}

function chart({ rows, columns, declarer }) {
  if (!columns.length) return el("p", { class: "soft" }, "This place never gets that choice.");
  const doing = declarer == null ? "declaring" : "calling";
  const button = (it, key, round) => {
    const pick = () => go({ hand: it.hands[(it.hands.indexOf(typed.value) + 1) % it.hands.length], declarer: declarer ?? "" });
    const label = `${shortName(key)} in round ${round}: ${percent(it.chance)}. Show such a hand`;
    // The middle shades are left out, so that the figure always stands out from its cell.
    const share = it.chance < 0.5 ? 0.7 * it.chance : 0.4 + 0.6 * it.chance;
    const attributes = { class: it.chance >= 0.5 && "strong", style: { "--share": percent(share) }, "data-cell": `${key} ${round}` };
    return el("button", { ...attributes, "aria-label": label, onclick: pick }, Math.round(100 * it.chance));
  };
  queueMicrotask(markCell);
  return [
    el("div", { class: "scroll" }, el("table", { class: "heat" },
      el("caption", {}, `Chance of ${doing} in %, by round`),
      el("thead", {}, el("tr", {}, el("td"), columns.map((_, at) => el("th", { scope: "col" }, at + 1)))),
      el("tbody", {}, rows.map((key, row) => el("tr", {}, el("th", { scope: "row" }, shortName(key)),
        columns.map((column, at) => el("td", {}, column[row] ? button(column[row], key, at + 1) : "·")))).reverse()))),
    el("p", { class: "soft" }, "Choose a cell to see a hand from it. A dot is hardly ever reached."),
  ];
}

function grade(it) {
  const mistake = ({ place, round, example, answering, says, loss }) => {
    const open = (event) => {
      event.preventDefault();
      go({ place, hand: example, against: "", declarer: answering ? 1 - place : "" });
    };
    return el("tr", {},
      el("td", {}, el("a", { href: link({ place, hand: example, against: "", declarer: answering ? 1 - place : "" }), onclick: open }, example),
        el("div", { class: "soft" }, `place ${place}, round ${round}`)),
      el("td", {}, says), el("td", { class: "figure" }, loss.toFixed(5)));
  };
  return [
    el("p", { class: "big" }, it.figure),
    el("p", { class: "soft" }, "Exploitability: the stakes per deal that a perfect opponent wins from it.",
      it.why_not_exact && ` This is a bound from a trained exploiter, as ${it.why_not_exact}.`),
    it.mistakes.length > 0 && el("table", { class: "mistakes" },
      el("caption", {}, "Its costliest mistakes against itself, in stakes per deal"), it.mistakes.map(mistake)),
  ];
}

function showIfChanged(id, path, parameters, draw, options) {
  const address = `${path}?${new URLSearchParams(parameters)}`;
  if (asked[id] === address) return;
  asked[id] = address;
  const refused = (error) => {
    if (error.status !== 400) delete asked[id];
    return options?.refused(error);
  };
  show(byId(id), address, draw, { refused });
}

export function openExplore(parameters) {
  fillForm(Object.fromEntries(parameters));
  const { game, players, agent, against, place, declarer, hand } = position();
  const answering = declarer !== "";
  const cards = hand.toUpperCase().split(/[\s,-]+/).filter((it) => RANKS.includes(it));
  const refused = (error) => {
    if (error.status !== 400) return null;
    complain(sentence(error.message));
    cell = null;
    markCell();
    return el("p", { class: "soft" }, "Choose a hand that can occur, or a cell of the strategy chart.");
  };
  if (cards.join() !== held.join()) drawHand(cards);
  byId("to-explore").href = link();
  showIfChanged("explanation", "explain", { game, players, agent, against, place, hand, ...(answering && { declarer }) }, explanation, { refused });
  showIfChanged("chart", "chart", { game, players, agent, place, answering }, chart);
  showIfChanged("grade", "grade", { game, players, agent }, grade);
}

export function leaveExplore() {
  for (const id of Object.keys(asked)) {
    forget(byId(id));
    delete asked[id];
  }
}

const inOrder = (cards) => cards.sort((a, b) => RANKS.indexOf(a) - RANKS.indexOf(b)).join(" ");
fill(byId("ranks"), RANKS.map((name) =>
  el("button", { class: "quiet", "aria-label": `Add ${name}`, onclick: () => go({ hand: inOrder([...held, name]) }) }, name)));
byId("question").addEventListener("change", ({ target }) =>
  go(["game", "players"].includes(target.name) ? { agent: "", against: "" } : {}));
let pause;
typed.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(() => byId("explore").hidden || go({}), 350);
});
byId("typing").addEventListener("submit", (event) => {
  event.preventDefault();
  go({});
});
