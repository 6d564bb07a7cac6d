// The games, agents and combinations that the server offers.

import { range } from "./dom.js";
import { request } from "./server.js";

export const offer = await request("offer");

export const gameNamed = (name) => offer.games.find((it) => it.name === name);
export const agentName = (key) => offer.agents.find((it) => it.key === key)?.name ?? key;
export const combination = (key) => offer.combinations.find((it) => it.key === key);
export const shortName = (key) => combination(key).cards || "nothing";

export const gameOptions = offer.games.map((it) => [it.name, it.name]);
export const playerOptions = range(2, 13).map((count) => [count, count]);

/** `nash` is on offer only where it is the best agent that the server knows. */
export function agentOptions(game, players) {
  const solved = gameNamed(game).best[players] === "nash";
  return offer.agents.filter((it) => solved || it.key !== "nash").map((it) => [it.key, it.name]);
}

/** A trained agent that is ready at once, and made for this game if there is one. */
export function usualAgents(game, players) {
  const size = Number(players) === 2 ? "" : `-${players}p`;
  return ["own-1", `mmd-${game}${size}`, `ppo-${game}${size}`, gameNamed(game).best[players]];
}
