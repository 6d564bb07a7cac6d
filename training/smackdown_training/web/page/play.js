// The Play view: choosing a game, making moves, the hint and the coach.

import { byId, el, fill, notices, range, reveal, sentence, setOptions, signed } from "./dom.js";
import { about, agentOptions, drawRules, ifItFits, offer, showTableIn, tableAt, tableChosenIn } from "./game.js";
import { link, whoPlaysOn } from "./position.js";
import { forget, insist, Refusal, request, show } from "./server.js";
import { drawTable } from "./table.js";
import { advice, holdings, howKnown, verbs, worths } from "./worth.js";

const LOST = "The server no longer held your game, so this is a new one";
const form = byId("setup").elements;
const message = byId("play-message");
const TAB = Math.random();
const otherTabs = new BroadcastChannel("games");
let table, view;
let chosen = []; // the user's own choice for each seat, which comes back wherever it fits
let moving = false;
let opened = false;

const seats = () => [...byId("seats").querySelectorAll("select")].map((it) => it.value);

function offerOpponents(at, wanted) {
  const describe = () => fill(byId("setup-about"), about(at, seats()));
  const choose = () => {
    chosen = seats();
    describe();
  };
  showTableIn(form, at);
  setOptions(form.opponent, agentOptions(at), wanted[0], at.usual);
  byId("by-seat").hidden = at.players === 2;
  fill(byId("seats"), range(1, at.players).map((seat) => {
    const select = el("select", { onchange: choose });
    setOptions(select, agentOptions(at), wanted[seat - 1], form.opponent.value);
    return el("label", {}, `Seat ${seat}`, select);
  }));
  describe();
}

function newGame({ game, players, against }, notes = []) {
  const body = { game, players, opponents: against };
  return show(message, "games", (started) => {
    sit(started);
    return notices([...notes, ...started.notes]);
  }, { body, shown: () => reveal(message) });
}

async function sit(started) {
  table = await tableAt(started.game, started.players);
  const { id, game, players, against } = started;
  sessionStorage.setItem("game", JSON.stringify({ id, game, players, against }));
  fill(byId("play-title"), `${game}, ${players} players`);
  fill(byId("play-about"), about(table, against));
  drawRules(table);
  update(started);
  // If the button kept the focus, a stray Space would open the form again.
  if (document.activeElement === byId("new-game")) byId("felt").focus({ preventScroll: true });
}

function update(next) {
  const reviewed = view?.id === next.id && view.deals === next.deals;
  view = next;
  drawTable(view, table);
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
    if (error.status === 404) await newGame(view, [LOST]);
    else if (error.status) fill(message, el("p", { class: "error" }, sentence(error.message)));
  } finally {
    moving = false;
  }
}

/** One of your choices, as Explore would be asked about it. */
function positionOf({ hand, place, declarer, deal } = {}) {
  const { game, players, adviser, against, remembers, id } = view;
  const memory = remembers && { held: id, deal };
  return { game, players, agent: adviser, against, ...memory, place, declarer, hand, plays_on: players === 2 ? "best" : "agent" };
}

const playingOn = () => whoPlaysOn(positionOf());

function hint() {
  if (!view?.position) return;
  byId("hint-panel").hidden = false;
  const nameOf = (place) => view.scene.seats.at(place - view.position.place).name;
  const draw = (it) => [advice(it), worths(it), holdings(table, it, 3, nameOf), howKnown(it, playingOn())];
  show(byId("hint"), `games/${view.id}/hint`, draw, { shown: () => reveal(byId("hint")) });
  reveal(byId("hint"));
}

function review(choice) {
  const { hand, explanation, lost } = choice;
  const verb = verbs(choice)[choice.declared ? 0 : 1].toLowerCase();
  const verdict = () => (Number(lost.toFixed(3)) ? `That gave away ${lost.toFixed(3)}.` : "That gave nothing away.");
  return el("div", { class: "review" },
    el("p", {}, `You chose to ${verb} with `, el("a", { href: link(positionOf(choice)), title: "Open in Explore" }, hand), "."),
    explanation && worths(explanation, null),
    el("p", { class: "soft" }, explanation ? verdict() : sentence(choice.error)));
}

function coach({ choices, given_away: total }) {
  const latest = choices.filter((it) => it.deal === view.deals);
  const [figure, meaning] = view.players === 2
    ? [Math.max(0, total).toFixed(3), "Stakes that your choices gave away, beside the best response to your opponent"]
    : [signed(-total, 3), `Stakes that your choices won beyond those of ${playingOn()}, who makes mistakes too, by simulation`];
  return [
    el("p", { class: "big", id: "given-away" }, figure),
    el("p", { class: "soft" }, `${meaning}, whatever the cards did.`),
    latest.length ? latest.map(review) : el("div", { class: "review soft" }, "You had no choice in the last deal."),
  ];
}

/** A tab keeps its game across reloads. A copy of the tab gives it up once the first says that it has it. */
export async function openPlay() {
  if (table) drawRules(table);
  if (opened) return;
  opened = true;
  const stored = JSON.parse(sessionStorage.getItem("game"));
  const kept = stored && (await insist(`games/${stored.id}`).catch(() => null));
  if (kept) {
    await sit(kept);
    fill(message, notices(kept.notes));
    return otherTabs.postMessage({ wants: kept.id, asker: TAB });
  }
  const start = stored ?? offer.home ?? { game: "classic" };
  const at = (await tableAt(start.game, start.players)) ?? (await tableAt("classic"));
  offerOpponents(at, stored?.against ?? []);
  return newGame({ ...at, against: seats() }, stored ? [LOST] : []);
}

otherTabs.addEventListener("message", ({ data }) => {
  if (view && data.wants === view.id) otherTabs.postMessage({ has: view.id, asker: data.asker });
  if (view && data.has === view.id && data.asker === TAB) newGame(view, ["Another tab has your game, so this is a new one"]);
});

const SHORTCUTS = { bold: () => move("declare"), timid: () => move("pass"), next: () => move("deal"), "ask-hint": hint };
for (const [id, act] of Object.entries(SHORTCUTS)) {
  // The second click of a double click would answer a choice that the player has not seen.
  byId(id).addEventListener("click", (event) => event.detail < 2 && act());
}
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.target.closest(".actions")) event.preventDefault();
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || event.repeat || byId("play").hidden || document.querySelector("dialog[open]")) return;
  const pressed = ([id]) => !byId(id).hidden && byId(id).getAttribute("aria-keyshortcuts") === event.key.toUpperCase();
  Object.entries(SHORTCUTS).find(pressed)?.[1]();
});
byId("new-game").addEventListener("click", () => {
  if (view) offerOpponents(table, (chosen = view.against));
  byId("choosing").showModal();
});
byId("setup").addEventListener("change", async ({ target }) => {
  if (!target.name) return;
  if (target.name === "opponent") chosen = [target.value];
  const at = await tableChosenIn(form);
  offerOpponents(at, target.name === "opponent" ? chosen : chosen.map((it) => ifItFits(at, it)));
});
byId("setup").addEventListener("submit", () => newGame({ game: form.game.value, players: Number(form.players.value), against: seats() }));
byId("cancel").addEventListener("click", () => byId("choosing").close());
