// The Explore view. The position lives in the URL, and everything is drawn from there.

import { drawChart, markCell } from "./chart.js";
import { byId, counted, el, fill, notices, range, reveal, sentence, setOptions } from "./dom.js";
import { agentName, agentOf, agentOptions, combination, fits, gameNamed, gameOptions, offer, playerOptions, shortName, tableOf, usualAgent } from "./offer.js";
import { forget, show } from "./server.js";
import { chances, holdings, howKnown, worths } from "./worth.js";

const form = byId("question").elements;
const typed = byId("hand");
const asked = {};
let held = [];
let revealing = false;
let typing = false;

const position = () => ({ ...Object.fromEntries(new FormData(byId("question"))), hand: typed.value });
const link = (changes) => `#explore?${new URLSearchParams({ ...position(), ...changes })}`;

/** Each position is a step that Back undoes, but a spell of typing is only one. */
function go(changes, byTyping = false) {
  const address = link(changes);
  if (address !== location.hash) history[byTyping && typing ? "replaceState" : "pushState"](null, "", address);
  openExplore(new URLSearchParams(address.split("?")[1]));
  typing = byTyping;
}

/** Go to a position from a click far from where its figures will be shown. */
function visit(changes) {
  revealing = true;
  go(changes);
}

/** Returns a notice for each part of the address that is not on offer. */
function fillForm(wanted) {
  const home = wanted.game ? {} : agentOf(wanted.agent || "own-1") ?? {};
  setOptions(form.game, gameOptions, wanted.game, home.game, "trap");
  setOptions(form.players, playerOptions, wanted.players, home.players);
  const [game, players] = [form.game.value, Number(form.players.value)];
  const agents = agentOptions(game, players);
  setOptions(form.agent, agents, wanted.agent, usualAgent(game, players));
  const seats = wanted.against?.split(",") ?? [];
  const mixed = players > 2 && seats.length === players - 1 && seats.every(agentOf) ? [[wanted.against, "your table"]] : [];
  setOptions(form.against, [["", "the same agent"], ...agents, ...mixed], wanted.against);
  setOptions(form.place, range(0, players).map((at) => [at, at ? at : "0, first mover"]), wanted.place);
  const movers = range(0, Math.min(players, tableOf(game, players).turns));
  const declarers = gameNamed(game).wager ? movers.filter((at) => at !== Number(form.place.value)) : [];
  const answers = declarers.map((at) => [at, players > 2 ? `call or fold to place ${at}` : "call or fold"]);
  setOptions(form.declarer, [["", "declare or pass"], ...answers], wanted.declarer, wanted.declarer ? declarers[0] : "");
  byId("choice").hidden = !answers.length;
  const hand = wanted.hand ?? "4 7 9 Q K K";
  if (typed.value !== hand) typed.value = hand;
  return ["game", "players", "agent", "against"].filter((name) => wanted[name] && wanted[name] !== form[name].value)
    .map((name) => `The address has ${name} “${wanted[name]}”, which is not on offer here, so this shows ${form[name].selectedOptions[0].text}`);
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
  markCell(`${it.combination} ${it.round}`);
  return [
    el("p", { class: "lead" }, `${name}${cards && ` (${cards})`}, in round ${it.round}`),
    it.declare_value ? chances(it, agent) : el("p", {}, "With no combination, this hand must pass."),
    worths(it), howKnown(it, agent), holdings(it),
    notices(it.notes),
  ];
}

function mistakeRow({ place, round, combination: key, example, answering, declarer, says, loss }) {
  const changes = { place, hand: example, against: "", declarer: answering ? declarer ?? 1 - place : "" };
  const open = (event) => {
    event.preventDefault();
    visit(changes);
  };
  return el("tr", {},
    el("td", {}, `${shortName(key)}, in place ${place}, round ${round}`,
      el("div", { class: "soft" }, "such as ", el("a", { href: link(changes), onclick: open }, example))),
    el("td", {}, says), el("td", { class: "figure" }, loss.toFixed(5)));
}

function grade(it) {
  const headings = ["A group of hands", "Over the group, it", "Loss"];
  return [
    el("p", { class: "big" }, it.figure),
    notices(it.notes),
    el("p", { class: "soft" }, "Exploitability: the stakes per deal that a perfect opponent wins from it.",
      it.why_not_exact && ` This is a bound from a trained exploiter, as ${it.why_not_exact}.`),
    it.mistakes.length > 0 && el("table", { class: "mistakes" },
      el("caption", {}, "Its costliest mistakes against itself, in stakes per deal"),
      el("tr", {}, headings.map((text, at) => el("th", { scope: "col", class: at === 2 && "figure" }, text))),
      it.mistakes.map(mistakeRow)),
  ];
}

function showIfChanged(id, path, parameters, draw, options = {}) {
  const address = `${path}?${new URLSearchParams(parameters)}`;
  if (asked[id] === address) return;
  asked[id] = address;
  const refused = (error) => {
    if (error.status !== 400) delete asked[id];
    return options.refused?.(error);
  };
  show(byId(id), address, draw, { ...options, refused });
}

function noExplanation(text) {
  forget(byId("explanation"));
  delete asked.explanation;
  markCell(null);
  fill(byId("explanation"), el("p", { class: "soft" }, text));
}

function refusedHand(error) {
  if (error.status !== 400) return null;
  complain(sentence(error.message));
  noExplanation("Choose a hand that can occur, or a cell of the strategy chart.");
  return [...byId("explanation").childNodes];
}

/** The server reads the typed cards. Only a hand that is long enough is then explained. */
function showHand(question) {
  const shown = () => {
    if (revealing) reveal(byId("explanation"));
    revealing = false;
  };
  const draw = ({ cards, missing }) => {
    complain("");
    if (cards.join() !== held.join()) drawHand(cards);
    if (missing) noExplanation(`Add ${counted(missing, "more card")}.`);
    else showIfChanged("explanation", "explain", question, explanation, { refused: refusedHand, shown });
    if (revealing) reveal(byId("explanation"));
    return [];
  };
  const refused = (error) => refusedHand(error) && [];
  show(byId("hand-status"), `hand?${new URLSearchParams(question)}`, draw, { refused });
}

export function openExplore(parameters) {
  typing = false;
  fill(byId("explore-message"), notices(fillForm(Object.fromEntries(parameters))));
  const { game, players, agent, against, place, declarer, hand } = position();
  const moment = { game, players, agent, against, place, ...(declarer !== "" && { declarer }) };
  fill(byId("explore-about"), `${agentName(agent)} ${agentOf(agent).about}.`);
  byId("to-explore").href = link();
  showHand({ ...moment, hand });
  // A second choice of a cell gives its next hand.
  const pick = (hands) => visit({ hand: hands[(hands.indexOf(typed.value) + 1) % hands.length] });
  showIfChanged("chart", "chart", moment, (it) => drawChart(it, pick));
  showIfChanged("grade", "grade", { game, players, agent }, grade);
}

export function leaveExplore() {
  for (const id of Object.keys(asked)) {
    forget(byId(id));
    delete asked[id];
  }
}

function whatStillFits() {
  const { game, players, agent, against } = position();
  const kept = (key) => (fits(key, game, players) ? key : "");
  return { agent: kept(agent), against: kept(against) };
}

fill(byId("ranks"), offer.ranks.map((name) =>
  el("button", { class: "quiet", "aria-label": `Add ${name}`, onclick: () => go({ hand: `${typed.value} ${name}`.trim() }) }, name)));
byId("clear").addEventListener("click", () => go({ hand: "" }));
byId("question").addEventListener("change", ({ target }) => go(["game", "players"].includes(target.name) ? whatStillFits() : {}));
let pause;
typed.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(() => byId("explore").hidden || go({}, true), 350);
});
byId("typing").addEventListener("submit", (event) => {
  event.preventDefault();
  go({}, true);
});
