// Building the page. Strings only ever become text nodes, so a name is never read as markup.

export const byId = (id) => document.getElementById(id);

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((it) => it !== false && it != null));
  return node;
}

/** Give a select these [value, text] options, and pick the first of `wanted` that is among them. */
export function setOptions(select, options, ...wanted) {
  fill(select, options.map(([value, text]) => el("option", { value }, text)));
  const values = options.map(([value]) => String(value));
  const matches = wanted.map((it) => values.find((value) => value === String(it)) ?? values.find((value) => alike(value, it)));
  select.value = matches.find((it) => it !== undefined) ?? values[0];
}

export const alike = (one, other) => String(one).trim().toLowerCase() === String(other).trim().toLowerCase();

/** Scroll to a result that has opened out of sight, as it does on a phone. */
export const reveal = (node) => node.closest(".panel").scrollIntoView({ block: "nearest" });
export const notices = (texts) => texts.map((it) => el("p", { class: "notice" }, `${it}.`));

export const range = (start, stop) => Array.from({ length: stop - start }, (_, at) => start + at);
export const percent = (chance) => `${Math.round(100 * chance)}%`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const plain = (number) => String(Number(number.toFixed(9))); // 0.1 + 0.2 is 0.3
export const counted = (count, noun) => `${plain(count)} ${noun}${plain(count) === "1" ? "" : "s"}`;

export function signed(number, digits = 0) {
  const size = digits ? Math.abs(number).toFixed(digits) : plain(Math.abs(number));
  return Number(size) === 0 ? size : `${number < 0 ? "−" : "+"}${size}`;
}
