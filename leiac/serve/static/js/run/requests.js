// A run's requests, each with its reply, and what they came to.

import { byId, make } from "../dom.js";
import { longText } from "./long-text.js";

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const row = (name, text, className = "") =>
  make("div", `row ${className}`, make("h3", "", name), longText(text, `${name}.txt`));
const callText = (call) => `${call.Tool}(${JSON.stringify(call.Args)})`;
const partText = (part) => (part.SHA256 ? `[${part.Name}, ${part.Size} bytes]` : part);
const modelOf = ({ request, record, model }) =>
  record?.Result.Usage.Model || model || request.Model;

function stateOf({ record }, run) {
  if (record) return record.Error ? "failed" : "answered";
  return run.isRunning ? "waiting" : "stopped";
}

function messageRow({ Role, Text, Parts = [], ToolCall, Value, Error }) {
  const said = [Text, ...Parts.map(partText)];
  const parts = [...said, ToolCall && callText(ToolCall), Value !== null && asText(Value), Error];
  return row(Role || "user", parts.filter(Boolean).join("\n"));
}

function requestRows({ Model, Messages, Tools, ...rest }) {
  const settings = Object.entries(rest)
    .filter(([name, value]) => value || (value === 0 && name !== "MaxTokens"))
    .map(([name, value]) => `${name}: ${asText(value)}`);
  const tools = (Tools ?? []).map(
    (tool) => `${tool.Name}(${(tool.Params ?? []).join(", ")})  ${tool.Description}`,
  );
  return [
    settings.length && row("settings", settings.join("\n")),
    tools.length && row("tools", tools.join("\n")),
    ...(Messages ?? []).map(messageRow),
  ].filter(Boolean);
}

function replyRow({ record }, state) {
  if (state === "waiting") return row("waiting", "The model has not answered yet.", "reply quiet");
  if (state === "stopped")
    return row("stopped", "The run ended before the reply came.", "reply warning");
  if (state === "failed") return row("failed", record.Error, "reply error");
  const { Text, Calls } = record.Result;
  return row("reply", [Text, ...Calls.map(callText)].filter(Boolean).join("\n"), "reply");
}

function summaryOf(number, sent, state) {
  const { Usage, Reason } = sent.record?.Result ?? {};
  const answer =
    Reason === "stub" ? "echo stub" : `${Usage?.InputTokens} tokens in, ${Usage?.OutputTokens} out`;
  const tries = Usage?.Retries && `${Usage.Retries + 1} tries`;
  const facts = [modelOf(sent), state === "answered" ? answer : state, tries].filter(Boolean);
  return [`Request ${number}`, make("span", "quiet", facts.join(" · "))];
}

/** Adds the requests that are new, and completes those that have ended. */
export function showRequests(run) {
  [...run.requests].forEach(([number, sent], at) => {
    const state = stateOf(sent, run);
    let card = byId("requests").children[at];
    if (!card) {
      card = make("details", "", make("summary"), ...requestRows(sent.request), make("div"));
      byId("requests").append(Object.assign(card, { open: true }));
    }
    if (card.dataset.state === state) return;
    card.dataset.state = state;
    card.firstChild.replaceChildren(...summaryOf(number, sent, state));
    card.lastChild.replaceWith(replyRow(sent, state));
  });
  byId("request-count").textContent = run.requests.size || "";
}

export function showUsage(run) {
  const requests = [...run.requests.values()];
  if (!run.usage && !requests.length) return;
  const count = (state) => requests.filter((sent) => stateOf(sent, run) === state).length || null;
  const {
    tokens = 0,
    retries = 0,
    request_retries = 0,
    providers = [],
    cost,
    stub,
  } = run.usage ?? {};
  const figures = {
    Requests: requests.length,
    Waiting: count("waiting"),
    Failed: count("failed"),
    Stopped: count("stopped"),
    Retries: retries + request_retries,
    Tokens: tokens,
    Cost: cost ? cost.toFixed(6) : null,
    Model: [...new Set(requests.map(modelOf).filter(Boolean))].join(", ") || null,
    Provider: stub ? "ECHO STUB" : run.isReplay ? "recording" : providers.join(", ") || null,
  };
  const known = Object.entries(figures).filter(([, figure]) => figure !== null);
  byId("usage").replaceChildren(
    ...known.map(([name, figure]) =>
      make("div", "", make("dt", "", name), make("dd", "", figure.toLocaleString())),
    ),
  );
}
