// The list of problems under the editor.

import { button, byId, make, plural, setStatusLine } from "../dom.js";
import * as editor from "./editor.js";

const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? make("code", "", part) : part));

function problemItem({ severity, line, column, message, hint }) {
  const place = make("span", "place", `${severity} ${line}:${column}`);
  const item = button(place, () => editor.goTo(line, column), "");
  item.append(make("span", "", ...withCode(message)));
  if (hint) item.append(make("span", "quiet", ...withCode(hint)));
  item.dataset.mark = severity;
  return make("li", "", item);
}

export function showUnchecked(reason, tone = "") {
  byId("problems").replaceChildren();
  setStatusLine("verdict", reason, tone);
}

export function showProblems(diagnostics) {
  editor.mark(diagnostics);
  byId("problems").replaceChildren(...diagnostics.map(problemItem));
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  if (errors) setStatusLine("verdict", plural(errors, "error"), "error");
  else if (diagnostics.length)
    setStatusLine("verdict", plural(diagnostics.length, "warning"), "warning");
  else setStatusLine("verdict", "No problems", "good");
}
