// What Enter puts at the start of the new line.

import { openStringIn } from "./highlight.js";

const STEP = "    ";

/** `text` is all that comes before the caret. */
export function indentAfter(text, language) {
  const line = text.slice(text.lastIndexOf("\n") + 1);
  const [own] = line.match(/^[ \t]*/);
  const stringStart = openStringIn(text, language);
  if (stringStart === null) return /[{[(]$/.test(line) ? own + STEP : own;
  // Indentation in a string is sent to the model, unless `dedent` finds it on every line.
  if (!/\bdedent!?$/.test(text.slice(0, stringStart))) return "";
  return /^`+$/.test(text.slice(stringStart)) ? own + STEP : own;
}
