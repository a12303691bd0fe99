// What a run shows: its output, the requests that it sent, its trace and its usage.

import { byId, make } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
let started = 0;
let isReplay = false;

function selectTab(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

tabs.forEach((tab, index) => {
  tab.addEventListener("click", () => selectTab(tab));
  tab.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    selectTab(tabs.at(next % tabs.length));
    tabs.at(next % tabs.length).focus();
  });
});
selectTab(tabs[0]);

export function setStatus(text, tone = "") {
  Object.assign(byId("status"), { textContent: text, className: `quiet ${tone}` });
}

export function clearResults(hint = "") {
  const parts = ["output", "outcome", "requests", "request-count", "trace", "trace-count", "usage"];
  for (const id of parts) byId(id).replaceChildren();
  byId("stub").hidden = byId("replayed").hidden = true;
  if (hint) byId("outcome").append(make("p", "quiet", hint));
  setStatus("");
}

export function beginRun(replay) {
  clearResults();
  [started, isReplay] = [performance.now(), replay];
  byId("replayed").hidden = !replay;
  setStatus("Running…");
}

function showUsage({ calls, tokens, retries, providers, stub }) {
  const provider = stub ? "ECHO STUB" : isReplay && calls ? "recording" : providers.join(", ");
  const figures = { Calls: calls, Tokens: tokens, Retries: retries, Provider: provider || "none" };
  byId("usage").replaceChildren(
    ...Object.entries(figures).flatMap(([name, figure]) => [
      make("dt", "", name),
      make("dd", "", figure.toLocaleString()),
    ]),
  );
  byId("stub").hidden = !stub;
}

const row = (name, text, className = "") =>
  make("div", `row ${className}`, make("h3", "", name), make("pre", "", text));
const callText = (call) => `${call.Tool}(${JSON.stringify(call.Args)})`;

const partText = (part) => (part.SHA256 ? `[${part.Name}, ${part.Size} bytes]` : part);

function messageRow({ Role, Text, Parts = [], ToolCall, Value, Error }) {
  const said = [Text, ...Parts.map(partText)];
  const parts = [...said, ToolCall && callText(ToolCall), Value !== null && asText(Value), Error];
  return row(Role || "user", parts.filter(Boolean).join("\n"));
}

function requestCard(number, { Request, Result, Error }) {
  const { Model, Messages, Tools, ...rest } = Request;
  const settings = Object.entries(rest)
    .filter(([name, value]) => value || (value === 0 && name !== "MaxTokens"))
    .map(([name, value]) => `${name}: ${asText(value)}`);
  const tools = (Tools ?? []).map(
    (tool) => `${tool.Name}(${(tool.Params ?? []).join(", ")})  ${tool.Description}`,
  );
  const tokens = `${Result.Usage.InputTokens} tokens in, ${Result.Usage.OutputTokens} out`;
  const facts = [Model, Result.Reason === "stub" ? "echo stub" : !Error && tokens].filter(Boolean);
  const reply = [Result.Text, ...Result.Calls.map(callText)].filter(Boolean).join("\n");
  const rows = [
    make("summary", "", `Request ${number}`, make("span", "quiet", facts.join(" · "))),
    settings.length && row("settings", settings.join("\n")),
    tools.length && row("tools", tools.join("\n")),
    ...(Messages ?? []).map(messageRow),
    Error ? row("failed", Error, "reply error") : row("reply", reply, "reply"),
  ];
  return Object.assign(make("details", "", ...rows.filter(Boolean)), { open: true });
}

function traceRow({ type, usage, ...fields }) {
  if (usage) fields.tokens = usage.input_tokens + usage.output_tokens;
  const facts = Object.entries(fields).map(([name, value]) => `${name}=${asText(value)}`);
  const time = `${Math.round(performance.now() - started)} ms`;
  const cells = [make("span", "quiet", time), make("pre", "call", type)];
  return make("div", "row", ...cells, make("pre", "quiet", facts.join("  ")));
}

function addCounted(id, counter, makeItem) {
  const number = Number(byId(counter).textContent) + 1;
  byId(counter).textContent = number;
  byId(id).append(makeItem(number));
}

function addOutcome(className, title, text) {
  const shown = make("div", className, make("h3", "", title), make("pre", "", text));
  byId("outcome").append(shown);
  return shown;
}

export function showFailure(status, { kind = "failed", message, line, stack, hint }) {
  const title = `Error${line ? ` at line ${line}` : ""} (${[status, kind].filter(Boolean).join(" ")})`;
  const shown = addOutcome("callout error", title, [message, stack, hint && `hint: ${hint}`].filter(Boolean).join("\n"));
  shown.role = "alert";
  selectTab(tabs[0]);
  shown.scrollIntoView({ block: "nearest" });
  setStatus("Failed", "error");
}

function showEnd({ status, error, result }) {
  showUsage(result.usage);
  if (error) return showFailure(status, error);
  if (result.value !== null) addOutcome("", "Returned", JSON.stringify(result.value, null, 2));
  else if (!result.output) byId("outcome").append(make("p", "quiet", "Nothing was printed."));
  const seconds = ((performance.now() - started) / 1000).toFixed(2);
  if (result.usage.stub) setStatus("Answered by the stub", "warning");
  else setStatus(`Finished in ${seconds} s`, "good");
}

function showOutput({ text }) {
  const pane = byId("output-pane");
  const wasAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  byId("output").append(text);
  if (wasAtEnd) pane.scrollTop = pane.scrollHeight;
}

const HANDLERS = {
  output: showOutput,
  warning: ({ text }) => addOutcome("callout warning", "Warning", text.replace("[warning] ", "")),
  trace: ({ event }) => addCounted("trace", "trace-count", () => traceRow(event)),
  request: ({ record, usage }) => {
    addCounted("requests", "request-count", (number) => requestCard(number, record));
    showUsage(usage);
  },
  end: showEnd,
};

export const showEvent = (event) => HANDLERS[event.type]?.(event);
