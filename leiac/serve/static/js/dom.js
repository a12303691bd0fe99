// Everything that the page shows goes through `make` or `textContent`, so text stays text.

export const byId = (id) => document.getElementById(id);

export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function button(label, action, className = "small") {
  const made = make("button", className, label);
  made.addEventListener("click", action);
  return made;
}

/** A screen reader announces a status whenever it is set, so leave one that is the same. */
export function setStatusLine(id, text, tone = "") {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).className = `quiet ${tone}`;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(make("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const isShortcut = (event, key) =>
  (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase() === key;

/** Makes Ctrl+A in a pane select its content, and not the whole page. */
export function confineSelectAll(pane, content = pane) {
  pane.addEventListener("keydown", (event) => {
    if (!isShortcut(event, "a")) return;
    event.preventDefault();
    getSelection().selectAllChildren(content);
  });
}
