// Talking to the server, and waiting for its slow work.

import { byId, el, fill, sentence } from "./dom.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A GET, or with a body a POST. `waiting` hears of progress, and returns false to give up. */
export async function request(path, body, waiting = () => true) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (;;) {
    let response, data;
    try {
      response = await fetch(`api/${path}`, post);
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
      if (error.status >= 400 && error.status < 500) throw error;
      byId("offline").hidden = false;
      await pause(1000);
    }
  }
}

const latest = new WeakMap();

/** Drop whatever `node` is waiting for, or shows. */
export const forget = (node) => latest.delete(node);

/** Fill `node` from the server, unless it already shows that. Only its latest request counts. */
export async function show(node, path, draw, { body, refused, shown } = {}) {
  if (!body && latest.get(node)?.path === path) return;
  const ticket = { path };
  latest.set(node, ticket);
  fill(node);
  const current = () => latest.get(node) === ticket;
  const label = el("span");
  const bar = el("progress", { max: 1 });
  const box = el("label", {}, label, bar);
  const waiting = ({ doing, share }) => {
    if (!current()) return false;
    label.textContent = `${doing}…`;
    if (share == null) bar.removeAttribute("value");
    else bar.value = share;
    if (!box.isConnected) fill(node, box);
    return true;
  };
  try {
    const data = await request(path, body, waiting);
    if (!current()) return;
    fill(node, draw(data));
    shown?.();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (!current()) return;
    forget(node); // so that it is asked for again
    fill(node, el("p", { class: "error", role: "alert" }, sentence(error.message)));
    refused?.();
  }
}
