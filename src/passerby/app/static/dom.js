// Building the page. Children are appended as nodes or as text, so no name is ever read as markup.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const rectangle = ([left, top, right, bottom], attributes = {}) =>
  svg("rect", { x: left, y: top, width: right - left, height: bottom - top, ...attributes });

/** Leaves the node alone if it already says so, which spares screen readers and selections. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function showProgress(bar, done, total) {
  if (total) bar.value = Math.min(done / total, 1);
  else bar.removeAttribute("value");
}

export const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function complain(text) {
  $("alert").hidden = !text;
  say($("alert-text"), text);
}

/** An event handler that shows its failure to the user. */
export const attempt = (action) => async (...given) => {
  complain("");
  try {
    await action(...given);
  } catch (error) {
    if (error.name !== "AbortError") complain(error.message);
  }
};
