// A field for each input of an lmai script, or one for the arguments of a Leia program.
//
// A program's `inputs` has the `{text, isJson}` that was typed for each name. That outlives the
// field, as an input's name comes and goes while the source is edited.

import { parseExactly, Refusal } from "../api.js";
import { byId, make } from "../dom.js";

const ARGUMENTS = { name: "arg", hint: "Arguments, one on a line" };

let rows = new Map();

/** The fields that a program needs. `declared` is what the compiler last found in an lmai script. */
export function fieldsOf({ mode, source, inputs, original }, declared) {
  const demos = original?.inputs ?? {};
  const known = Object.keys({ ...demos, ...inputs }).map((name) => ({ name, demo: demos[name] }));
  const readsArguments = /\barg\b/.test(source);
  const wanted = mode === "lmai" ? (declared ?? known) : readsArguments ? [ARGUMENTS] : [];
  return wanted.map(({ name, demo, required, hint = required ? "Required" : "Optional" }) => {
    return {
      name,
      hint,
      text: demo ?? "",
      isJson: false,
      ...(Object.hasOwn(inputs, name) && inputs[name]),
    };
  });
}

function makeRow(name, onEdit) {
  const text = Object.assign(make("textarea"), { id: `input-${name}`, rows: 1 });
  const label = Object.assign(make("label", "", name), { htmlFor: text.id });
  const isJson = Object.assign(make("input"), { type: "checkbox", ariaLabel: `${name} is JSON` });
  for (const control of [text, isJson]) {
    control.addEventListener("input", () =>
      onEdit(name, { text: text.value, isJson: isJson.checked }),
    );
  }
  return { text, isJson, parts: [label, text, make("label", "quiet", isJson, "JSON")] };
}

export function showInputs(fields, onEdit) {
  const names = fields.map(({ name }) => name);
  // Replacing a field would take the focus from it.
  if (String(names) !== String([...rows.keys()])) {
    const focused = document.activeElement;
    rows = new Map(names.map((name) => [name, rows.get(name) ?? makeRow(name, onEdit)]));
    byId("inputs").replaceChildren(...[...rows.values()].flatMap(({ parts }) => parts));
    if (byId("inputs").contains(focused)) focused.focus();
  }
  for (const { name, hint, text, isJson } of fields) {
    const row = rows.get(name);
    if (row.text.value !== text) row.text.value = text;
    [row.text.placeholder, row.isJson.checked] = [hint, isJson];
  }
}

/** An empty field is a missing input. */
export const filled = (fields) => fields.filter(({ text }) => text);

/** The inputs as the API takes them. */
export function valuesOf(fields, mode) {
  const entries = filled(fields).map(({ name, text, isJson }) => {
    if (!isJson) return [name, mode === "lmai" ? text : text.replace(/\n$/, "").split("\n")];
    try {
      return [name, parseExactly(text)];
    } catch (error) {
      throw new Refusal(0, { kind: "input", message: `${name} is not JSON: ${error.message}` });
    }
  });
  return mode === "lmai" ? Object.fromEntries(entries) : (entries[0]?.[1] ?? {});
}

export function areRecordedInputs(fields, recorded) {
  const given = filled(fields);
  const isSame = ({ name, text, isJson }) => !isJson && recorded[name] === text;
  return given.length === Object.values(recorded).filter(Boolean).length && given.every(isSame);
}
