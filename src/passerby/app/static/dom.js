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

const shownIn = new WeakMap();

/** Shows a value in a field, unless the user is in the middle of typing another. */
export function fill(field, value) {
  const isTyping = field === document.activeElement && field.matches("input") && shownIn.has(field) && field.value !== shownIn.get(field);
  if (isTyping) return;
  if (field.value !== `${value ?? ""}`) field.value = value ?? "";
  shownIn.set(field, field.value);
}

// What was typed has been handed in, so the field shows the state again.
document.addEventListener("change", (event) => shownIn.set(event.target, event.target.value), true);

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${(Math.floor((seconds % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;

/** What a tab remembers over a reload. */
export const remember = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));
export const recall = (key) => JSON.parse(sessionStorage.getItem(key));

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
