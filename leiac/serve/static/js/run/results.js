// Shows a Run: its status, output, outcome and trace. Each call adds only what is new.

import { byId, download, make, setStatusLine } from "../dom.js";
import { headOf, longText, tailOf } from "./long-text.js";
import { asText, showRequests, showUsage } from "./requests.js";
import { selectTab } from "./tabs.js";

const PARTS = ["output", "outcome", "requests", "request-count", "trace", "trace-count", "usage"];
const pane = byId("output-pane");

// How much of which run is on the page.
let shown = { run: undefined };

function startShowing(run) {
  shown = { run, characters: 0, warnings: 0, hasEnded: false };
  for (const id of PARTS) byId(id).replaceChildren();
  byId("clipped").hidden = true;
}

function statusOf(run, isOutdated) {
  if (!run) return [""];
  if (run.isRunning) return ["Running…"];
  if (isOutdated) return ["Edited since this run"];
  if (run.state === "stopped") return ["Stopped"];
  if (run.state === "failed") return ["Failed", "error"];
  if (run.usage.stub) return ["Answered by the stub", "warning"];
  return [`Finished in ${run.seconds.toFixed(2)} s`, "good"];
}

function showOutput({ output }) {
  if (output.length === shown.characters) return;
  shown.characters = output.length;
  const wasAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  const tail = (byId("output").textContent = tailOf(output));
  byId("clipped").hidden = tail.length === output.length;
  if (wasAtEnd) pane.scrollTop = pane.scrollHeight;
}

function traceRow({ milliseconds, event: { type, usage, ...fields } }) {
  if (usage) fields.tokens = usage.input_tokens + usage.output_tokens;
  const facts = Object.entries(fields).map(([name, value]) => `${name}=${asText(value)}`);
  const cells = [make("span", "quiet", `${milliseconds} ms`), make("pre", "call", type)];
  return make("div", "row", ...cells, make("pre", "quiet", headOf(facts.join("  "))));
}

function showTrace({ trace }) {
  byId("trace").append(...trace.slice(byId("trace").childElementCount).map(traceRow));
  byId("trace-count").textContent = trace.length || "";
}

function addOutcome(className, title, text) {
  return byId("outcome").appendChild(
    make("div", className, make("h3", "", title), longText(text, "result.txt")),
  );
}

function showFailure({ status, kind = "failed", message, line, stack, hint }) {
  const title = `Error${line ? ` at line ${line}` : ""} (${[status, kind].filter(Boolean).join(" ")})`;
  const text = [message, stack, hint && `hint: ${hint}`].filter(Boolean).join("\n");
  addOutcome("callout error", title, text).role = "alert";
  selectTab(byId("output-tab"));
  pane.scrollTop = pane.scrollHeight;
}

function showOutcome({ state, failure, value, output }) {
  if (failure) showFailure(failure);
  else if (value !== null) addOutcome("", "Returned", JSON.stringify(value, null, 2));
  else if (state === "finished" && !output)
    byId("outcome").append(make("p", "quiet", "Nothing was printed."));
}

/** `run` is undefined for a program that has not run, which shows `hint` in its place. */
export function showRun(run, { isOutdated, hint }) {
  if (run !== shown.run) startShowing(run);
  setStatusLine("status", ...statusOf(run, isOutdated));
  const isPast = Boolean(run) && isOutdated && !run.isRunning;
  byId("run-panel").classList.toggle("outdated", isPast);
  byId("hint").textContent = !run || (isPast && run.failure) ? hint : "";
  byId("replayed").hidden = !run?.isReplay || isPast;
  byId("stub").hidden = !run?.usage?.stub;
  if (!run) return;
  if (!shown.hasEnded) {
    showOutput(run);
    showRequests(run);
    showUsage(run);
    showTrace(run);
    for (const text of run.warnings.slice(shown.warnings))
      addOutcome("callout warning", "Warning", text);
    [shown.warnings, shown.hasEnded] = [run.warnings.length, !run.isRunning];
    if (shown.hasEnded) showOutcome(run);
  }
  if (isPast) byId("outcome").querySelector(".error")?.remove();
}

byId("download-output").addEventListener("click", () => download("output.txt", shown.run.output));
