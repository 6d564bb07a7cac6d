// The Explore view. Every control changes the address, and everything is drawn from there.

import { drawChart, markCell } from "./chart.js";
import { alike, byId, counted, el, fill, notices, range, reveal, sentence, setOptions } from "./dom.js";
import { about, agentOptions, chosenIn, combination, drawRules, ifItFits, offer, shortName, showTableIn, tableAt } from "./game.js";
import { link, positionInAddress, query, whoPlayedOn, whoPlaysOn } from "./position.js";
import { forget, show } from "./server.js";
import { chances, figure, holdings, howKnown, worths } from "./worth.js";

const MIXED = "your table";
const NO_MEMORY = { held: null, deal: null };
const PANELS = ["hand-status", "explanation", "chart", "grade", "mistakes"].map(byId);
const home = offer.home ?? { game: "trap" };
const form = byId("question").elements;
const typed = byId("hand");
let chosen = {}; // the user's own choices of `agent` and `against`, which come back wherever they fit
let table, position;
let leaving = null; // while the server describes another table: the hand that was shown at this one
let revealing = false;
let typing = false;
let unsent = null; // a timer, while the field has text that the address has not

/** Each position is a step that Back undoes. A hand that was typed and not yet sent is one too. */
function go(changes) {
  if (unsent && "hand" in changes) goToTyped();
  step(changes);
}

/** A spell of typing is only one step. */
function goToTyped(stillTyping = false) {
  unsent = clearTimeout(unsent);
  step({ hand: typed.value }, typing);
  typing = stillTyping;
}

function step(changes, replacing = false) {
  position = { ...position, ...changes };
  const address = link(position);
  history[replacing || address === location.hash || leaving?.isAStep ? "replaceState" : "pushState"](chosen, "", address);
  draw();
}

/** At a new table, what the user has not chosen since stays as it was, if it fits there. */
function carriedOver(wanted, next) {
  const sameCards = next.ranks.join() === table.ranks.join() && next.hand.split(" ").length === table.hand.split(" ").length;
  return {
    ...wanted,
    agent: wanted.agent ?? ifItFits(next, chosen.agent),
    against: wanted.against.length ? wanted.against : [ifItFits(next, chosen.against)].filter(Boolean),
    hand: wanted.hand ?? (sameCards ? leaving.hand : null),
  };
}

/** Fill the form with what is on offer of `wanted`, and give the position that it then shows. */
function settle(wanted) {
  const { players } = table;
  showTableIn(form, table);
  setOptions(form.agent, agentOptions(table), wanted.agent, table.usual);
  const mixed = new Set(wanted.against).size > 1;
  const seats = [["", "the same agent"], ...agentOptions(table), ...(mixed ? [[MIXED, MIXED]] : [])];
  setOptions(form.against, seats, mixed ? MIXED : wanted.against[0]);
  const withATurn = Math.min(players, table.turns); // the other places can only answer a bet
  setOptions(form.place, range(0, table.wager ? players : withATurn).map((at) => [at, at || "0, first mover"]), wanted.place);
  const declarers = range(0, table.wager ? withATurn : 0).filter((at) => at !== Number(form.place.value));
  const answers = declarers.map((at) => [at, players > 2 ? `call or fold to place ${at}` : "call or fold"]);
  const ownTurn = Number(form.place.value) < withATurn ? [["", "declare or pass"]] : [];
  setOptions(form.declarer, [...ownTurn, ...answers], wanted.declarer, wanted.declarer ? declarers[0] : "");
  setOptions(form.plays_on, [["agent", "the agent"], ...(table.has_best_response ? [["best", "the best response"]] : [])], wanted.plays_on);
  for (const name of ["declarer", "plays_on"]) form[name].closest("label").hidden = form[name].length < 2 && ["", "agent"].includes(form[name].value);
  const shown = Object.fromEntries(new FormData(byId("question")));
  const against = mixed ? wanted.against : [shown.against].filter(Boolean);
  return { ...shown, against, held: wanted.held, deal: wanted.deal, hand: wanted.hand ?? table.hand };
}

function differences(wanted) {
  const asked = { ...wanted, against: form.against.value === MIXED ? null : wanted.against[0] };
  return [...form].filter(({ name, value }) => asked[name] && !alike(asked[name], value)).map(({ name, selectedOptions }) =>
    `The address has ${name} “${asked[name]}”, which is not on offer here, so this shows ${selectedOptions[0].text}`);
}

function drawHand(cards = [], counting = []) {
  const held = byId("held");
  const focused = [...held.children].indexOf(document.activeElement);
  fill(held, cards.map((name, at) => {
    const counts = cards.slice(0, at).filter((it) => it === name).length < counting.filter((it) => it === name).length;
    const remove = () => go({ hand: cards.filter((_, other) => other !== at).join(" ") });
    return el("button", { class: counts ? "card counts" : "card", "aria-label": `Remove ${name}`, onclick: remove }, name);
  }));
  if (focused >= 0) (held.children[focused] ?? held.lastChild ?? byId("ranks").firstChild).focus();
}

function explanation(it) {
  markCell(`${it.combination} ${it.round}`);
  const other = whoPlaysOn({ ...position, plays_on: position.plays_on === "best" ? "agent" : "best" });
  return [
    el("p", { class: "lead" }, `${combination(table, it.combination).name}, in round ${it.round}`),
    it.declare_value ? chances(it, position.agent) : el("p", {}, "With no combination, this hand must pass."),
    worths(it), howKnown(it, whoPlayedOn(position, it)),
    position.agent === "nash" && position.against.some((name) => name !== "nash") && el("p", { class: "soft" },
      "nash does not adapt to this opponent: it plays the same against everyone, so here another action may be worth more."),
    it.other_pass_value && el("p", { class: "soft" }, `With ${other} playing it instead, a pass is worth ${figure(it.other_pass_value)}.`),
    holdings(table, it), notices(it.notes),
  ];
}

function noExplanation(text) {
  forget(byId("explanation"));
  fill(byId("explanation"), el("p", { class: "soft" }, text));
}

/** The server reads the typed cards. Only a hand that is long enough is then explained. */
function showHand() {
  const shown = () => {
    if (revealing) reveal(byId("explanation"));
    revealing = false;
  };
  const invalid = () => {
    typed.setAttribute("aria-invalid", "true");
    noExplanation("Choose a hand that can occur, or a cell of the strategy chart.");
  };
  const read = ({ cards, counting, missing, fault }) => {
    drawHand(cards, counting);
    if (fault) invalid();
    else if (missing) noExplanation(`Add ${counted(missing, "more card")}.`);
    else show(byId("explanation"), `explain?${query(position)}`, explanation, { shown });
    return fault && el("p", { class: "error", role: "alert" }, sentence(fault));
  };
  const refused = () => {
    drawHand();
    invalid();
  };
  if (!unsent && typed.value !== position.hand) typed.value = position.hand;
  typed.removeAttribute("aria-invalid");
  noExplanation("…");
  markCell(null);
  forget(byId("hand-status"));
  show(byId("hand-status"), `hand?${query(position)}`, read, { refused });
}

function exploitability(it) {
  return [
    el("p", { class: "big" }, it.figure), notices(it.notes),
    el("p", { class: "soft" }, "Exploitability: the stakes per deal that a perfect opponent wins from it.",
      it.why_not_exact && ` This is a bound from a trained exploiter, as ${it.why_not_exact}.`),
  ];
}

/** A mistake is judged with the best response playing on, so its link opens with that. */
function mistakeRow({ place, round, combination: key, example, declarer, says, loss }) {
  const href = link({ ...position, place, declarer, hand: example, plays_on: table.has_best_response ? "best" : "agent" });
  return el("tr", {},
    el("td", {}, `Some hands with ${shortName(table, key)}, in place ${place}, round ${round}`, declarer != null && `, facing place ${declarer}`,
      el("div", { class: "soft" }, "such as ", table.has_best_response || declarer != null ? el("a", { href, onclick: () => { revealing = true; } }, example) : example)),
    el("td", {}, says), el("td", { class: "figure" }, loss.toFixed(5)));
}

function mistakes(it) {
  const opponent = position.against[0] ?? "itself";
  if (!it.mistakes) return el("p", { class: "soft" }, `They cannot be found, as ${it.why_not_exact}.`);
  if (!it.mistakes.length) return el("p", { class: "soft" }, `It makes none against ${opponent}.`);
  const headings = ["A group of hands", "Over the group, it", it.mistakes[0].exact ? "Loss" : "Loss, at least"];
  return [
    el("table", { class: "mistakes" },
      el("caption", {}, `Against ${opponent}, in stakes per deal, with the best response playing on`),
      el("tr", {}, headings.map((text, at) => el("th", { scope: "col", class: at === 2 && "figure" }, text))),
      it.mistakes.map(mistakeRow)),
    it.command && el("p", { class: "soft" }, "The same in a terminal: ", el("code", {}, it.command)),
  ];
}

/** Each step of the history knows what the user had chosen. The agents that a link brings count as chosen. */
export function openExplore() {
  const { agent, against } = positionInAddress();
  const brought = agent && (agent !== position?.agent || against.join() !== position.against.join());
  chosen = history.state ?? (brought ? { agent, against: against[0] } : chosen);
  history.replaceState(chosen, "");
  [leaving, unsent] = [null, clearTimeout(unsent)];
  return draw();
}

async function draw() {
  let wanted = positionInAddress();
  const [address, start] = [location.hash, wanted.game ? wanted : home];
  position = { ...wanted, game: start.game, players: start.players }; // for what the user does meanwhile
  typing = false;
  if (leaving) for (const panel of PANELS) forget(fill(panel)); // they are of the old table
  const found = (await tableAt(start.game, start.players)) ?? (await tableAt(home.game, home.players));
  if (address !== location.hash) return;
  if (leaving) wanted = carriedOver(wanted, found);
  table = found;
  position = settle(wanted);
  if (leaving) history.replaceState(chosen, "", link(position));
  const unmet = leaving ? [] : differences(wanted);
  leaving = null;
  const { game, players, agent, against, held, deal, place, declarer } = position;
  const memory = held ? [`${against[0]} is as it stood in deal ${deal} of your game`] : [];
  fill(byId("explore-message"), notices([...unmet, ...memory]));
  fill(byId("explore-about"), about(table, [agent]));
  byId("to-explore").href = link(position);
  if (byId("ranks").dataset.game !== game) {
    byId("ranks").dataset.game = game;
    fill(byId("ranks"), table.ranks.map((name) =>
      el("button", { class: "quiet", "aria-label": `Add ${name}`, onclick: () => go({ hand: `${typed.value} ${name}`.trim() }) }, name)));
  }
  drawRules(table);
  showHand();
  const pick = (hands) => { // a second choice of a cell gives its next hand
    revealing = true;
    go({ hand: hands[(hands.indexOf(position.hand) + 1) % hands.length] });
  };
  const meeting = { game, players, agent, against, held, deal };
  show(byId("chart"), `chart?${query({ ...meeting, place, declarer })}`, (it) => drawChart(table, it, pick));
  show(byId("grade"), `grade?${query({ game, players, agent })}`, exploitability);
  show(byId("mistakes"), `grade?${query(meeting)}`, mistakes);
}

export const leaveExplore = () => PANELS.forEach(forget);

/** The address changes at once, so whatever the user does next is done at the new table. */
function changeTable() {
  leaving ??= { hand: position.hand };
  go({ ...chosenIn(form), agent: null, against: [], ...NO_MEMORY, hand: null });
  leaving.isAStep = true;
}

byId("question").addEventListener("change", ({ target: { name, value } }) => {
  if (name === "game" || name === "players") return changeTable();
  if (name === "agent" || name === "against") chosen = { ...chosen, [name]: value };
  const declarer = name === "place" && value === position.declarer ? position.place : position.declarer;
  return go({ declarer, [name]: value, ...(name === "against" && NO_MEMORY) });
});
byId("clear").addEventListener("click", () => go({ hand: "" }));
typed.addEventListener("input", () => {
  clearTimeout(unsent);
  const wait = typed.value.endsWith("1") ? 1500 : 350; // it may be half of a 10
  unsent = setTimeout(() => byId("explore").hidden || goToTyped(true), wait);
});
byId("typing").addEventListener("submit", (event) => {
  event.preventDefault();
  goToTyped();
});
