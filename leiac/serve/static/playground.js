// The page's state, and what joins its parts.

import * as api from "./api.js";
import { byId, make, plural } from "./dom.js";
import * as editor from "./editor.js";
import { paintCode } from "./highlight.js";
import { readInputs, resetInputs, showInputs } from "./inputs.js";
import { beginRun, clearResults, setStatus, showEvent, showFailure } from "./results.js";

const TYPING_PAUSE_MS = 250;
const BUSY_PAUSE_MS = 1000;

let examples = [];
let name = "script";
let running = null;
let checking = null;
let checked = null;
let timer = 0;

const mode = () => document.querySelector("#modes :checked").value;
const program = () => ({ mode: mode(), name, source: editor.area.value });
const fileOf = (each) => `${each.name}.${each.mode}`;
const isCurrent = (sent) => JSON.stringify(sent) === JSON.stringify(program());
const uneditedExample = () =>
  examples.find((each) => fileOf(each) === fileOf(program()) && each.source === editor.area.value);
const asRefusal = (error) =>
  error instanceof api.Refusal
    ? error
    : new api.Refusal(0, { kind: "network", message: `no answer from the server: ${error.message}` });

// The source

// Choosing an example must not lose what was typed, so the menu keeps it as an entry.
let draft = JSON.parse(sessionStorage.getItem("leiac-draft"));

function canReplay() {
  const example = uneditedExample();
  const inOrder = (inputs) => JSON.stringify(Object.entries(inputs).sort());
  try {
    return Boolean(example?.recorded) && inOrder(readInputs(mode())) === inOrder(example.inputs);
  } catch {
    return false;
  }
}

function showChoices() {
  const example = uneditedExample();
  byId("examples").value = example ? fileOf(example) : "";
  byId("file").textContent = fileOf(program());
  byId("replay-choice").hidden = !canReplay();
}

function load(chosen) {
  running?.abort();
  name = chosen.name;
  editor.area.value = chosen.source;
  document.querySelector(`#modes [value=${chosen.mode}]`).checked = true;
  resetInputs();
  const inputs = Object.entries(chosen.inputs ?? {}).map(([name, demo]) => ({ name, demo }));
  showInputs(chosen, inputs);
  const noKey = chosen.recorded ? " Unedited, it replays its recording and needs no key." : "";
  clearResults(`Run the program to see its output.${noKey}`);
  editor.paint(mode());
  for (const id of ["editor", "python"]) byId(id).parentElement.scrollTop = 0;
  showChoices();
  checked = null;
  check();
}

function edited() {
  draft = program();
  sessionStorage.setItem("leiac-draft", JSON.stringify(draft));
  editor.paint(mode());
  showChoices();
  checked = null;
  checkAfter(TYPING_PAUSE_MS);
}

async function loadExamples() {
  try {
    examples = await api.fetchExamples();
  } catch (error) {
    showFailure(asRefusal(error).status, asRefusal(error).error);
  }
  const options = examples.map((each) =>
    Object.assign(new Option(fileOf(each), fileOf(each)), { title: each.description }),
  );
  byId("examples").replaceChildren(new Option("Your program", ""), ...options);
  if (!draft && examples.length) load(examples[0]);
  showChoices();
}

// Diagnostics and generated Python

function checkAfter(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(check, milliseconds);
}

/** One compilation at a time, until the one that ends is of the text in the editor. */
function check() {
  checking ??= (async () => {
    for (let sent; !isCurrent(sent) || !checked; ) {
      sent = program();
      const described = await api.compile(sent).catch(asRefusal);
      if (!isCurrent(sent)) continue;
      if (described instanceof Error) return showUncompiled(described);
      showCompiled((checked = described));
    }
  })().finally(() => (checking = null));
  return checking;
}

function setVerdict(text, tone) {
  Object.assign(byId("verdict"), { textContent: text, className: `quiet ${tone}` });
}

function showUncompiled({ status, message }) {
  if (status === 429) return checkAfter(BUSY_PAUSE_MS);
  byId("python").classList.add("stale");
  byId("problems").replaceChildren();
  setVerdict(message, "error");
}

function problemItem({ severity, line, column, message, hint }) {
  const place = make("span", "place", `${severity} ${line}:${column}`);
  const button = make("button", "", place, make("span", "", message));
  if (hint) button.append(make("span", "quiet", hint));
  button.dataset.mark = severity;
  button.addEventListener("click", () => editor.goTo(line, column));
  return make("li", "", button);
}

function showCompiled({ python, diagnostics, inputs }) {
  editor.paint(mode(), diagnostics);
  byId("problems").replaceChildren(...diagnostics.map(problemItem));
  byId("python").classList.toggle("stale", python === null);
  if (python !== null) {
    paintCode(byId("python"), python.trimEnd(), "python");
    showInputs(program(), inputs);
    showChoices();
  }
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  if (errors) setVerdict(plural(errors, "error"), "error");
  else if (diagnostics.length) setVerdict(plural(diagnostics.length, "warning"), "warning");
  else setVerdict("No problems", "good");
}

// Running

function showRunning(controller) {
  running = controller;
  byId("run-label").textContent = running ? "Stop" : "Run";
}

async function runOrStop() {
  if (running) {
    running.abort();
    return setStatus("Stopped");
  }
  showRunning(new AbortController());
  const { signal } = running;
  beginRun(false);
  try {
    if (!checked && mode() === "lmai" && !uneditedExample()) await check(); // It finds the inputs.
    signal.throwIfAborted();
    const sent = program();
    const replay = canReplay() && byId("replay").checked;
    beginRun(replay);
    for await (const event of api.run({ ...sent, inputs: readInputs(mode()), replay }, signal)) {
      signal.throwIfAborted();
      showEvent(event);
      if (event.error?.line && isCurrent(sent)) {
        editor.paint(mode(), event.error.diagnostics ?? [{ severity: "error", ...event.error }]);
      }
    }
  } catch (error) {
    if (!signal.aborted) showFailure(asRefusal(error).status, asRefusal(error).error);
  } finally {
    showRunning(null);
  }
}

// The theme follows the system's until it is chosen.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function showTheme() {
  const theme = localStorage.getItem("leiac-theme") ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "Light" : "Dark";
  Object.assign(byId("theme"), { textContent: other, ariaLabel: `${other} theme` });
}

systemIsDark.addEventListener("change", showTheme);
byId("theme").addEventListener("click", () => {
  localStorage.setItem("leiac-theme", byId("theme").textContent.toLowerCase());
  showTheme();
});
byId("examples").addEventListener("change", ({ target }) => {
  const blank = { mode: mode(), name: "script", source: "" };
  load(examples.find((each) => fileOf(each) === target.value) ?? draft ?? blank);
});
byId("modes").addEventListener("change", () => {
  resetInputs();
  edited();
});
editor.area.addEventListener("input", edited);
byId("inputs").addEventListener("input", showChoices);
byId("run").addEventListener("click", runOrStop);
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  event.preventDefault();
  runOrStop();
});

if (navigator.platform.startsWith("Mac")) byId("run-keys").textContent = "⌘ Enter";
showTheme();
load(draft ?? { mode: "leia", name, source: "" });
loadExamples();
