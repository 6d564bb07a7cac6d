// A position, as the address holds it. Links, panels and requests to the server all go through this.
//
//   game, players   the table
//   agent, against  who is explained, and a list of its opponents, all by name
//   held, deal      a game of Play's and one of its deals: the opponent has its memory of then
//   place, declarer, hand
//   plays_on        who finishes the deal after a pass: "best" (the best response) or "agent"

export function query(position) {
  const pairs = Object.entries(position).flatMap(([name, value]) => [value].flat().map((it) => [name, it]));
  return new URLSearchParams(pairs.filter(([name, it]) => it != null && (it !== "" || name === "hand")));
}

export const link = (position) => `#explore?${query(position)}`;

export function positionInAddress() {
  const parameters = new URLSearchParams(location.hash.split("?")[1]);
  return { ...Object.fromEntries(parameters), against: parameters.getAll("against") };
}

export const whoPlaysOn = ({ plays_on, agent }) => (plays_on === "best" ? "the best response" : agent);

/** The best response can play on only where the figures are not simulated. */
export const whoPlayedOn = (position, { pass_value }) => (pass_value.simulated ? position.agent : whoPlaysOn(position));
