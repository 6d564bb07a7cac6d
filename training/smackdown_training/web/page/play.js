// The Play view: choosing a game, making moves, the hint and the coach.

import { byId, el, fill, range, sentence, setOptions } from "./dom.js";
import { agentName, agentOptions, gameNamed, gameOptions, playerOptions, usualAgents } from "./offer.js";
import { forget, Refusal, request, show } from "./server.js";
import { drawTable } from "./table.js";
import { chances, holdings, howKnown, verbs, worths } from "./worth.js";

const [game, players, opponent, message] = ["game", "players", "opponent", "message"].map((it) => byId(`play-${it}`));
let view = null;
let moving = false;
let opened = false;

function offerOpponents(chosen = []) {
  const options = agentOptions(game.value, players.value);
  setOptions(opponent, options, ...chosen.slice(0, 1), ...usualAgents(game.value, players.value));
  byId("by-seat").hidden = players.value === "2";
  fill(byId("seats"), range(1, Number(players.value)).map((seat) => {
    const select = el("select");
    setOptions(select, options, chosen[seat - 1], opponent.value);
    return el("label", {}, `Seat ${seat}`, select);
  }));
}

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
  const opponents = [...byId("seats").querySelectorAll("select")].map((it) => it.value);
  const body = { game: game.value, players: Number(players.value), opponents };
  return show(message, "games", (started) => {
    sessionStorage.setItem("game", started.id);
    claim(started.id);
    update(started);
    return [...notes, ...started.notes].map((it) => el("p", { class: "soft" }, `${it}.`));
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
    if (error.status === 404) await newGame(["The server no longer held your game, so this is a new one"]);
    else if (error.status) fill(message, el("p", { class: "error" }, sentence(error.message)));
  } finally {
    moving = false;
  }
}

function hint() {
  if (!view?.position) return;
  const adviser = agentName(view.adviser);
  fill(byId("hint"));
  byId("hint-panel").hidden = false;
  show(byId("hint"), `games/${view.id}/hint`, (it) => [worths(it), chances(it, adviser), holdings(it, 3), howKnown(it, adviser)]);
}

function review(choice) {
  const { hand, place, declarer, explanation, cost } = choice;
  const against = new Set(view.opponents).size > 1 ? view.opponents.join() : view.opponents[0];
  const position = { game: view.game, players: view.players, agent: view.adviser, against, place, hand, declarer: declarer ?? "" };
  const verb = verbs(choice)[choice.declared ? 0 : 1].toLowerCase();
  const verdict = cost >= 5e-4 ? `That gave away ${cost.toFixed(3)}.` : "That gave nothing away.";
  return el("div", { class: "review" },
    el("p", {}, `You chose to ${verb} with `, el("a", { href: `#explore?${new URLSearchParams(position)}`, title: "Open in Explore" }, hand), "."),
    explanation ? [worths(explanation, null), el("p", { class: "soft" }, verdict)] : el("p", { class: "soft" }, sentence(choice.error)));
}

function coach({ choices, given_away: total }) {
  const latest = choices.filter((it) => it.deal === view.deals);
  return [
    el("p", { class: "big", id: "given-away" }, total.toFixed(3)),
    el("p", { class: "soft" }, `Stakes that your choices gave away, whatever the cards did, with ${agentName(view.adviser)} playing on.`),
    latest.length ? latest.map(review) : el("div", { class: "review soft" }, "You had no choice in the last deal."),
  ];
}

export async function openPlay() {
  if (opened) return;
  opened = true;
  const id = sessionStorage.getItem("game");
  const kept = id && (await claim(id)) && (await request(`games/${id}`).catch(() => null));
  setOptions(game, gameOptions, kept?.game);
  setOptions(players, playerOptions, kept?.players);
  offerOpponents(kept?.opponents);
  if (kept) update(kept);
  else await newGame();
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
game.addEventListener("change", () => offerOpponents());
players.addEventListener("change", () => offerOpponents());
opponent.addEventListener("change", () => offerOpponents([opponent.value]));
byId("setup").addEventListener("submit", (event) => {
  event.preventDefault();
  newGame();
});
