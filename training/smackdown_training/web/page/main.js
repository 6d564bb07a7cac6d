// The page's two views.

import { byId } from "./dom.js";
import { leaveExplore, openExplore } from "./explore.js";
import { openPlay } from "./play.js";

function route() {
  const view = location.hash.startsWith("#explore") ? "explore" : "play";
  for (const each of ["play", "explore"]) {
    byId(each).hidden = each !== view;
    if (each === view) byId(`to-${each}`).setAttribute("aria-current", "page");
    else byId(`to-${each}`).removeAttribute("aria-current");
  }
  if (view === "explore") return openExplore();
  leaveExplore();
  return openPlay();
}

byId("open-rules").addEventListener("click", () => byId("rules").showModal());
addEventListener("hashchange", route);
route();
