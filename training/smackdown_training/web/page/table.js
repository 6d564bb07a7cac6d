// Drawing the card table from the server's view of it.

import { byId, counted, el, fill, plain, signed } from "./dom.js";
import { card } from "./game.js";
import { verbs } from "./worth.js";

function seat(it, yours) {
  const names = it.cards.map((each) => each.name);
  const label = names[0] == null ? `${names.length} cards, face down` : `${names.join(" ")}: ${it.holding}`;
  const bright = it.won ? "winner" : it.to_act && (yours ? "your turn" : "to act");
  return el("section", { class: `seat ${it.won ? "won" : it.to_act ? "to-act" : ""}`, "aria-label": it.name },
    el("header", {},
      el("b", {}, it.name),
      bright && el("span", { class: "tag bright" }, bright),
      it.note.split(", ").filter(Boolean).map((note) => el("span", { class: "tag" }, note)),
      el("span", { class: "holding" }, it.holding)),
    el("div", { class: "hand", role: "img", "aria-label": label }, it.cards.map(card)));
}

function outcome({ position, payoff }, game) {
  if (position?.declarer != null) return `Fold and lose at most 1, or call and play for ${plain(1 + game.wager)}.`;
  if (position) {
    const bet = game.wager && `To declare is to bet ${game.wager} more.`;
    return [bet, game.penalty && `A beaten declarer pays ${bet ? "a further " : ""}${game.penalty}${bet ? "" : " more"}.`].filter(Boolean).join(" ");
  }
  return payoff ? `You ${payoff > 0 ? "win" : "lose"} ${counted(Math.abs(payoff), "stake")}.` : "Nobody pays.";
}

export function drawTable(view, game) {
  const { scene, position } = view;
  const [you, ...others] = scene.seats;
  byId("felt").hidden = false;
  fill(byId("others"), others.map((it) => seat(it, false))).classList.toggle("many", others.length > 2);
  fill(byId("you"), seat(you, true));
  fill(byId("stock"), `Stock ${scene.stock}`);
  fill(byId("pot"), `Pot ${scene.pot}`);
  fill(byId("round"), scene.round);
  fill(byId("status"), scene.status.replace(/\bYou to (?=[a-z ]+$)/, "Your turn: "));
  fill(byId("outcome"), outcome(view, game));
  fill(byId("ladder"), game.combinations.slice(1).map((it) =>
    el("li", { title: it.name, "aria-current": it.key === view.combination && "true" }, it.cards)));

  const hadFocus = byId("felt").contains(document.activeElement);
  for (const [at, verb] of verbs(position ?? {}).entries()) {
    const button = byId(["bold", "timid"][at]);
    fill(button, `${verb} `, el("kbd", { "aria-hidden": "true" }, verb[0])).setAttribute("aria-keyshortcuts", verb[0]);
  }
  for (const id of ["bold", "timid", "ask-hint"]) byId(id).hidden = !position;
  byId("next").hidden = Boolean(position);
  if (hadFocus && (document.activeElement.hidden || document.activeElement === document.body)) {
    byId(position ? "timid" : "next").focus({ preventScroll: true });
  }

  const events = fill(byId("events"), view.events.map((it) => el("li", {}, it)));
  events.scrollTop = events.scrollHeight;
  fill(byId("score"),
    el("table", {}, scene.seats.map((it, at) => el("tr", { class: at === 0 && "best" },
      el("th", { scope: "row" }, it.name), el("td", { class: "figure" }, signed(view.totals[at]))))),
    el("p", { class: "soft" }, `Stakes after ${counted(view.deals, "deal")}.`));
}
