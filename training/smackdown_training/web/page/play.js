// The Play view: choosing a game, making moves, the hint and the coach.

import { byId, el, fill, notices, range, reveal, sentence, setOptions, signed } from "./dom.js";
import { agentName, agentOf, agentOptions, fits, gameNamed, gameOptions, playerOptions, usualAgent } from "./offer.js";
import { forget, insist, Refusal, request, show } from "./server.js";
import { drawTable } from "./table.js";
import { advice, holdings, howKnown, verbs, worths } from "./worth.js";

const LOST = "The server no longer held your game, so this is a new one";
const [game, players, opponent, message] = ["game", "players", "opponent", "message"].map((it) => byId(`play-${it}`));
let view = null;
let moving = false;
let opened = false;

const seats = () => [...byId("seats").querySelectorAll("select")].map((it) => it.value);

function offerOpponents(chosen = []) {
  const options = agentOptions(game.value, players.value);
  setOptions(opponent, options, chosen[0], usualAgent(game.value, players.value));
  byId("by-seat").hidden = players.value === "2";
  fill(byId("seats"), range(1, Number(players.value)).map((seat) => {
    const select = el("select", { onchange: describeOpponents });
    setOptions(select, options, chosen[seat - 1], opponent.value);
    return el("label", {}, `Seat ${seat}`, select);
  }));
  describeOpponents();
}

function describeOpponents() {
  fill(byId("play-about"), [...new Set(seats())].map((key) => `${agentName(key)} ${agentOf(key).about}.`).join(" "));
}

const keepWhatFits = () => offerOpponents(seats().map((key) => (fits(key, game.value, players.value) ? key : null)));

/** A tab keeps its game across reloads. A copy of the tab finds the game's lock taken. */
function claim(id) {
  return new Promise((resolve) => {
    navigator.locks.request(id, { signal: AbortSignal.timeout(700) }, () => {
      resolve(true);
      return new Promise(() => {});
    }).catch(() => resolve(false));
  });
}

function newGame(notes = []) {
  const body = { game: game.value, players: Number(players.value), opponents: seats() };
  return show(message, "games", (started) => {
    sessionStorage.setItem("game", started.id);
    sessionStorage.setItem("setup", JSON.stringify(body));
    claim(started.id);
    update(started);
    // If the button kept the focus, a stray Space would start the game again.
    if (document.activeElement === byId("new-game")) byId("felt").focus({ preventScroll: true });
    return notices([...notes, ...started.notes]);
  }, { body });
}

function update(next) {
  const reviewed = view?.id === next.id && view.deals === next.deals;
  view = next;
  drawTable(view, gameNamed(view.game));
  forget(byId("hint"));
  byId("hint-panel").hidden = true;
  if (reviewed) return;
  forget(byId("coach"));
  if (view.deals) show(byId("coach"), `games/${view.id}/coach`, coach);
  else fill(byId("coach"), el("p", { class: "soft" }, "After each deal, see what your choices were worth."));
}

async function move(action) {
  if (moving || !view || (action === "deal") === Boolean(view.position)) return;
  moving = true;
  const { id, moves } = view;
  try {
    const next = await request(`games/${id}/move`, { action, moves });
    if (view.id === id) update(next);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 404) await newGame([LOST]);
    else if (error.status) fill(message, el("p", { class: "error" }, sentence(error.message)));
  } finally {
    moving = false;
  }
}

const playingOn = () => (view.players === 2 ? "the best response" : agentName(view.adviser));

function hint() {
  if (!view?.position) return;
  fill(byId("hint"));
  byId("hint-panel").hidden = false;
  reveal(byId("hint"));
  const draw = (it) => [advice(it), worths(it), holdings(it, 3), howKnown(it, playingOn())];
  show(byId("hint"), `games/${view.id}/hint`, draw, { shown: () => reveal(byId("hint")) });
}

function verdict(cost) {
  const size = Math.abs(cost).toFixed(3);
  if (view.players === 2) return Number(size) && cost > 0 ? `That gave away ${size}.` : "That gave nothing away.";
  return Number(size) ? `That is ${size} ${cost > 0 ? "worse" : "better"} than ${playingOn()} does.` : `${playingOn()} does as well.`;
}

function review(choice) {
  const { hand, place, declarer, explanation, cost } = choice;
  const against = new Set(view.opponents).size > 1 ? view.opponents.join() : view.opponents[0];
  const position = { game: view.game, players: view.players, agent: view.adviser, against, place, hand, declarer: declarer ?? "" };
  const verb = verbs(choice)[choice.declared ? 0 : 1].toLowerCase();
  return el("div", { class: "review" },
    el("p", {}, `You chose to ${verb} with `, el("a", { href: `#explore?${new URLSearchParams(position)}`, title: "Open in Explore" }, hand), "."),
    explanation ? [worths(explanation, null), el("p", { class: "soft" }, verdict(cost))] : el("p", { class: "soft" }, sentence(choice.error)));
}

function coach({ choices, given_away: total }) {
  const latest = choices.filter((it) => it.deal === view.deals);
  const [figure, meaning] = view.players === 2
    ? [Math.max(0, total).toFixed(3), "Stakes that your choices gave away, beside the best response to your opponent"]
    : [signed(-total, 3), `Stakes that your choices won beyond those of ${playingOn()}, by simulation`];
  return [
    el("p", { class: "big", id: "given-away" }, figure),
    el("p", { class: "soft" }, `${meaning}, whatever the cards did.`),
    latest.length ? latest.map(review) : el("div", { class: "review soft" }, "You had no choice in the last deal."),
  ];
}

export async function openPlay() {
  if (opened) return;
  opened = true;
  const id = sessionStorage.getItem("game");
  const setup = JSON.parse(sessionStorage.getItem("setup")) ?? agentOf("own-1");
  const ours = id && (await claim(id));
  const kept = ours && (await insist(`games/${id}`).catch(() => null));
  const table = kept || setup;
  setOptions(game, gameOptions, table?.game);
  setOptions(players, playerOptions, table?.players);
  offerOpponents(table?.opponents);
  if (!kept) return newGame(ours ? [LOST] : []);
  update(kept);
  fill(message, notices(kept.notes));
}

const SHORTCUTS = { bold: () => move("declare"), timid: () => move("pass"), next: () => move("deal"), "ask-hint": hint };
for (const [id, act] of Object.entries(SHORTCUTS)) {
  // The second click of a double click would answer a choice that the player has not seen.
  byId(id).addEventListener("click", (event) => event.detail < 2 && act());
}
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.target.closest(".actions")) event.preventDefault();
  const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || event.repeat || byId("play").hidden || byId("rules").open) return;
  const pressed = ([id]) => !byId(id).hidden && byId(id).getAttribute("aria-keyshortcuts") === event.key.toUpperCase();
  Object.entries(SHORTCUTS).find(pressed)?.[1]();
});
game.addEventListener("change", keepWhatFits);
players.addEventListener("change", keepWhatFits);
opponent.addEventListener("change", () => offerOpponents([opponent.value]));
byId("setup").addEventListener("submit", (event) => {
  event.preventDefault();
  newGame();
});
