// Talking to the server, and waiting for its slow work.

import { byId, el, fill, sentence } from "./dom.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.lasts = status >= 400 && status < 500 && status !== 429; // or else it may pass
  }
}

let run; // another run of the server may give the same names to other games, and has none of ours

function checkRun(response) {
  const latest = response.headers.get("Smackdown-Run") ?? run;
  if ((run ??= latest) === latest) return undefined;
  location.reload();
  return new Promise(() => {}); // so that nothing is drawn meanwhile
}

/** A GET, or with a body a POST. `waiting` hears of progress, and returns false to give up. */
export async function request(path, body, waiting = () => true) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (;;) {
    let response, data;
    try {
      response = await fetch(`api/${path}`, post);
      await checkRun(response);
      data = response.status < 500 ? await response.json() : { error: "the server could not do that" };
    } catch {
      byId("offline").hidden = false;
      throw new Refusal("the server is not answering", 0);
    }
    byId("offline").hidden = true;
    if (!response.ok) throw new Refusal(data.error, response.status);
    if (response.status !== 202) return data;
    if (!waiting(data)) return null;
    await pause(150);
  }
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A GET that the page cannot do without. It is tried until the server gives a real answer. */
export async function insist(path) {
  for (;;) {
    try {
      return await request(path);
    } catch (error) {
      if (error.lasts) throw error;
      byId("offline").hidden = false;
      await pause(1000);
    }
  }
}

const latest = new WeakMap();

/** Drop whatever `node` is waiting for, or shows. */
export const forget = (node) => latest.delete(node);

/** Fill `node` from the server, unless it already shows that. Only its latest request counts.
    Slow work may give its result `so_far`. A GET that fails for a passing reason is tried again. */
export async function show(node, path, draw, { body, refused, shown } = {}) {
  if (!body && latest.get(node)?.path === path) return;
  const ticket = { path };
  latest.set(node, ticket);
  fill(node);
  const current = () => latest.get(node) === ticket;
  const label = el("span");
  const bar = el("progress", { max: 1 });
  const box = el("label", {}, label, bar);
  let drawn;
  const waiting = ({ doing, share, so_far: soFar }) => {
    if (!current()) return false;
    label.textContent = `${doing}…`;
    if (share == null) bar.removeAttribute("value");
    else bar.value = share;
    if (!box.isConnected || drawn !== JSON.stringify(soFar)) fill(node, soFar && draw(soFar), box);
    drawn = JSON.stringify(soFar);
    return true;
  };
  while (current()) {
    try {
      const data = await request(path, body, waiting);
      if (!current()) return;
      fill(node, draw(data));
      shown?.();
      return;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!current()) return;
      fill(node, el("p", { class: "error", role: "alert" }, sentence(error.message)));
      if (error.lasts) refused?.();
      if (error.lasts || body) forget(node); // so that it can be asked for again
      else await pause(1000);
    }
  }
}
