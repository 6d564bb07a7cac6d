// The page's two views, and its rules.

import { byId, el, fill } from "./dom.js";
import { leaveExplore, openExplore } from "./explore.js";
import { offer } from "./offer.js";
import { openPlay } from "./play.js";
import { card } from "./table.js";

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const view = name === "explore" ? name : "play";
  for (const each of ["play", "explore"]) {
    byId(each).hidden = each !== view;
    if (each === view) byId(`to-${each}`).setAttribute("aria-current", "page");
    else byId(`to-${each}`).removeAttribute("aria-current");
  }
  if (view === "explore") return openExplore(new URLSearchParams(query));
  leaveExplore();
  return openPlay();
}

fill(byId("combinations"), offer.combinations.slice(1).reverse().map((it) =>
  el("li", { value: offer.combinations.indexOf(it) }, el("b", {}, offer.combinations.indexOf(it)), it.cards.split("-").map((name) => card({ name })), el("span", {}, it.name))));
byId("open-rules").addEventListener("click", () => byId("rules").showModal());
addEventListener("hashchange", route);
route();
