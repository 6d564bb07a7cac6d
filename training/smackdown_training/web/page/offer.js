// The games, agents and combinations that the server offers.

import { insist } from "./server.js";

export const offer = await insist("offer");

export const gameNamed = (name) => offer.games.find((it) => it.name === name);
export const agentOf = (key) => offer.agents.find((it) => it.key === key);
export const agentName = (key) => agentOf(key)?.name ?? key;
export const combination = (key) => offer.combinations.find((it) => it.key === key);
export const shortName = (key) => combination(key).cards || "nothing";

export const gameOptions = offer.games.map((it) => [it.name, it.name]);
export const playerOptions = Object.keys(offer.games[0].tables).map((count) => [count, count]);
export const tableOf = (game, players) => gameNamed(game).tables[players];

const onOffer = (key, game, players) => !tableOf(game, players).lacks.includes(key);

export const agentOptions = (game, players) =>
  offer.agents.filter((it) => onOffer(it.key, game, players)).map((it) => [it.key, it.name]);

/** Whether an agent is at home at this table. One that was made for no table is at home at all. */
export function fits(key, game, players) {
  const agent = agentOf(key);
  return Boolean(agent) && onOffer(key, game, players) && (!agent.game || (agent.game === game && agent.players === Number(players)));
}

/** The user's own agent if it fits, else a trained one that is ready at once, else the best. */
export function usualAgent(game, players) {
  const ready = offer.agents.find((it) => (it.game || it.key.startsWith("own-")) && fits(it.key, game, players));
  return ready?.key ?? tableOf(game, players).best;
}
