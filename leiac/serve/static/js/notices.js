// Messages across the top of the page. Each has a key, and replaces an earlier one with that key.

import { button, byId, make } from "./dom.js";

const shown = new Map();

export function withdraw(key) {
  shown.get(key)?.remove();
  shown.delete(key);
}

/** `actions` has a function for the label of each button. Any button withdraws the notice. */
export function notify(key, text, { tone = "", actions = {} } = {}) {
  const buttons = Object.entries({ ...actions, Dismiss: () => {} }).map(([label, action]) =>
    button(label, () => {
      withdraw(key);
      action();
    }),
  );
  withdraw(key);
  const notice = make("p", `callout ${tone}`, make("span", "", text), ...buttons);
  shown.set(key, byId("notices").appendChild(notice));
  return notice;
}
