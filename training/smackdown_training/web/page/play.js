// The Play view: choosing a game, making moves, the hint and the coach.

import { byId, counted, el, fill, notices, range, reveal, sentence, setOptions } from "./dom.js";
import { about, agentOptions, chosenIn, drawRules, ifItFits, offer, showTableIn, tableAt } from "./game.js";
import { link, whoPlayedOn } from "./position.js";
import { forget, insist, Refusal, request, show } from "./server.js";
import { drawTable } from "./table.js";
import { advice, better, holdings, howKnown, verbs, worths } from "./worth.js";

const LOST = "The server no longer held your game, so this is a new one";
const form = byId("setup").elements;
const message = byId("play-message");
const TAB = Math.random();
const otherTabs = new BroadcastChannel("games");
let table, view, latest; // `latest` is the game that was begun last, which may not be drawn yet
let chosen = {}; // the user's own choices, for `all` and by seat, which come back wherever they fit
let chosenAtStart = {};
let settled; // a promise that the form shows what is on offer at the table that was chosen last
let moving = false;
let opened = false;
const unfolded = new Set(); // the earlier deals whose lines are open, each with its game

const seats = () => [...byId("seats").querySelectorAll("select")].map((it) => it.value);

/** Each seat shows the first of these that is on offer: its own in `wanted`, `all`, and the usual agent. */
function offerOpponents(at, wanted) {
  const describe = () => fill(byId("setup-about"), about(at, seats()));
  showTableIn(form, at);
  setOptions(form.opponent, agentOptions(at), wanted.all, at.usual);
  byId("by-seat").hidden = at.players === 2;
  fill(byId("seats"), range(1, at.players).map((seat) => {
    const choose = ({ target }) => {
      chosen = { ...chosen, [seat]: target.value };
      describe();
    };
    const select = el("select", { onchange: choose });
    setOptions(select, agentOptions(at), wanted[seat], form.opponent.value);
    return el("label", {}, `Seat ${seat}`, select);
  }));
  describe();
}

const asSeated = (against) => ({ all: against[0], ...Object.fromEntries(against.map((name, at) => [at + 1, name])) });

/** What the user chooses while the server describes the table stands, wherever it is on offer. */
function followForm(changed) {
  if (changed.name === "opponent") chosen = { all: changed.value };
  const [{ game, players }, before] = [chosenIn(form), changed.name === "opponent" ? {} : chosen];
  const mine = tableAt(game, players).then((at) => {
    if (settled !== mine) return;
    const kept = ([seat, name]) => [seat, name === before[seat] ? ifItFits(at, name) : name];
    offerOpponents(at, Object.fromEntries(Object.entries(chosen).map(kept)));
  });
  settled = mine;
}

async function start() {
  const waitedFor = settled;
  await waitedFor;
  if (settled !== waitedFor) return; // the form has been opened again
  chosenAtStart = chosen;
  newGame({ game: form.game.value, players: Number(form.players.value), against: seats() });
}

function newGame({ game, players, against }, notes = []) {
  const body = { game, players, opponents: against };
  return show(message, "games", (started) => {
    sit(started);
    return notices([...notes, ...started.notes]);
  }, { body, shown: () => reveal(message) });
}

async function sit(started) {
  const { id, game, players, against } = (latest = started);
  const at = await tableAt(game, players);
  if (latest !== started) return;
  table = at;
  sessionStorage.setItem("game", JSON.stringify({ id, game, players, against, chosen: chosenAtStart }));
  fill(byId("play-title"), `${game}, ${players} players`);
  fill(byId("play-about"), about(table, against));
  drawRules(table);
  update(started);
  byId("new-game").disabled = false;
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
    if (view.id !== id) return;
    update(next);
    byId("status").parentNode.scrollIntoView({ block: "nearest" }); // a hint may have scrolled it away
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 404) await newGame(view, [LOST]);
    else if (error.status) fill(message, el("p", { class: "error" }, sentence(error.message)));
    else await catchUp(id);
  } finally {
    moving = false;
  }
}

/** A move that got no answer may have been made, so show the game as it stands once the server is back. */
async function catchUp(id) {
  const now = await insist(`games/${id}`).catch(() => null);
  if (now && view.id === id) update(now);
}

/** One of your choices, as Explore would be asked about it. */
function positionOf({ hand, place, declarer, deal } = {}) {
  const { game, players, adviser, against, remembers, id } = view;
  const memory = remembers && { held: id, deal };
  return { game, players, agent: adviser, against, ...memory, place, declarer, hand, plays_on: table.has_best_response ? "best" : "agent" };
}

const playingOn = (explanation) => whoPlayedOn({ plays_on: "best", agent: view.stand_in }, explanation);

function hint() {
  if (!view?.position) return;
  byId("hint-panel").hidden = false;
  const nameOf = (place) => view.scene.seats.at(place - view.position.place).name;
  const draw = (it) => [advice(it), worths(it), holdings(table, it, 3, nameOf), howKnown(it, playingOn(it))];
  show(byId("hint"), `games/${view.id}/hint`, draw, { shown: () => reveal(byId("hint")) });
  reveal(byId("hint"));
}

function review(choice) {
  const { hand, explanation, lost } = choice;
  const verb = verbs(choice)[choice.declared ? 0 : 1].toLowerCase();
  const verdict = (it) => {
    const exact = it.declare_value.exact && it.pass_value.exact;
    if (lost) return `That gave away ${exact ? lost.toFixed(3) : `at least ${lost.toFixed(2)}`}.`;
    if (better(it) === (choice.declared ? 0 : 1)) return "That was the better choice.";
    return exact ? "That gave nothing away." : "That was too close to call.";
  };
  return el("div", { class: "review" },
    el("p", {}, `You chose to ${verb} with `, el("a", { href: link(positionOf(choice)), title: "Open in Explore" }, hand), "."),
    explanation && worths(explanation, null),
    el("p", { class: "soft verdict" }, explanation ? verdict(explanation) : sentence(choice.error)),
    explanation && !explanation.pass_value.exact && howKnown(explanation, playingOn(explanation)));
}

function earlierDeal(deal, lines) {
  const key = `${view.id} ${deal}`;
  const lost = lines.reduce((sum, it) => sum + (it.lost ?? 0), 0);
  const ontoggle = ({ target }) => (target.open ? unfolded.add(key) : unfolded.delete(key));
  return el("details", { open: unfolded.has(key), ontoggle },
    el("summary", {}, `Deal ${deal}: ${lost ? `${lost.toFixed(3)} given away` : "nothing given away"}`), lines.map(review));
}

function coach({ choices, given_away: total, unfinished }) {
  const linesOf = (deal) => choices.filter((it) => it.deal === deal);
  const earlier = [...new Set(choices.map((it) => it.deal))].filter((it) => it < view.deals).reverse();
  const latest = linesOf(view.deals).map(review);
  return [
    el("p", { class: "big", id: unfinished ? null : "given-away" }, total.toFixed(3)),
    el("p", { class: "soft" }, `Stakes that your choices gave away ${unfinished ? "in those reviewed so far" : `in ${counted(view.deals, "deal")}`}, each beside the better action, whatever the cards did.`),
    el("h3", {}, `Deal ${view.deals}`),
    el("div", { id: "latest" }, latest.length || unfinished ? latest : el("div", { class: "review soft" }, "You had no choice in that deal.")),
    earlier.length > 0 && el("div", { id: "earlier" }, earlier.map((deal) => earlierDeal(deal, linesOf(deal)))),
  ];
}

/** A tab keeps its game across reloads. A copy of the tab gives it up once the first says that it has it. */
export async function openPlay() {
  if (table) drawRules(table);
  if (opened) return;
  opened = true;
  const stored = JSON.parse(sessionStorage.getItem("game"));
  chosenAtStart = stored?.chosen ?? {};
  const kept = stored && (await insist(`games/${stored.id}`).catch(() => null));
  if (kept) {
    await sit(kept);
    fill(message, notices(kept.notes));
    return otherTabs.postMessage({ wants: kept.id, asker: TAB });
  }
  const home = offer.home ?? { game: "classic" };
  const first = stored ?? home;
  const at = (await tableAt(first.game, first.players)) ?? (await tableAt(home.game, home.players));
  offerOpponents(at, asSeated(stored?.against ?? []));
  byId("new-game").disabled = false;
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
  [chosen, settled] = [chosenAtStart, Promise.resolve()];
  if (view) offerOpponents(table, asSeated(view.against));
  byId("choosing").showModal();
});
byId("setup").addEventListener("change", ({ target }) => target.name && followForm(target));
byId("setup").addEventListener("submit", start);
byId("cancel").addEventListener("click", () => byId("choosing").close());
