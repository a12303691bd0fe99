// A field for each input of an lmai script, or one for the arguments of a Leia program.

import { parseExactly, Refusal } from "./api.js";
import { byId, make } from "./dom.js";

// What was typed outlives a field, as an input's name comes and goes while the source is edited.
const fields = new Map();
let shown = [];

function fieldFor(name, initial) {
  if (!fields.has(name)) {
    const text = Object.assign(make("textarea"), { id: `input-${name}`, rows: 1 });
    const label = Object.assign(make("label", "", name), { htmlFor: text.id });
    const isJson = Object.assign(make("input"), { type: "checkbox", ariaLabel: `${name} is JSON` });
    fields.set(name, { text, isJson, parts: [label, text, make("label", "quiet", isJson, "JSON")] });
    text.value = initial ?? "";
  }
  return fields.get(name);
}

export function resetInputs() {
  fields.clear();
  shown = [];
  byId("inputs").replaceChildren();
}

export function showInputs({ mode, source }, inputs) {
  const readsArguments = mode === "leia" && /\barg\b/.test(source);
  const wanted = readsArguments ? [{ name: "arg", hint: "Arguments, one on a line" }] : inputs;
  for (const { name, demo, required, hint } of wanted) {
    fieldFor(name, demo).text.placeholder = hint ?? (required ? "Required" : "Optional");
  }
  const names = wanted.map(({ name }) => name);
  if (String(names) === String(shown)) return; // Replacing a field would take the focus from it.
  shown = names;
  byId("inputs").replaceChildren(...names.flatMap((name) => fields.get(name).parts));
}

/** The inputs as the API takes them. An empty field is a missing input. */
export function readInputs(mode) {
  const entries = [];
  for (const name of shown) {
    const { text, isJson } = fields.get(name);
    if (!text.value) continue;
    try {
      const plain = mode === "lmai" ? text.value : text.value.replace(/\n$/, "").split("\n");
      entries.push([name, isJson.checked ? parseExactly(text.value) : plain]);
    } catch (error) {
      throw new Refusal(0, { kind: "input", message: `${name} is not JSON: ${error.message}` });
    }
  }
  return mode === "lmai" ? Object.fromEntries(entries) : (entries[0]?.[1] ?? {});
}
