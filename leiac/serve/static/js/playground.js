// Joins the parts of the page. Any change goes to the store, and `show` then brings all up to date.

import { Checker } from "./code/checker.js";
import * as editor from "./code/editor.js";
import { showProblems, showUnchecked } from "./code/problems.js";
import { clearPython, outdatePython, showPython } from "./code/python.js";
import { showView } from "./layout.js";
import { notify, withdraw } from "./notices.js";
import { connectActions, showActions } from "./programs/actions.js";
import * as library from "./programs/library.js";
import { showList } from "./programs/list.js";
import * as store from "./programs/store.js";
import { fieldsOf, showInputs } from "./run/inputs.js";
import { connectRunner } from "./run/runner.js";
import { onSignIn } from "./signin.js";
import { local } from "./storage.js";
import "./theme.js";

// The address names the open program, so that each tab keeps its own through a reload.
const idInAddress = () => new URLSearchParams(location.hash.slice(1)).get("open");

let currentId = idInAddress() ?? local.get("leiac-open") ?? "";
let shown = { id: null, version: null, diagnostics: [], failure: null };
// The inputs that the compiler last found in each lmai script, by the program's id.
const declared = new Map();

const current = () => library.find(currentId);

const checker = new Checker(showCompiled, ({ needsToken, message }) => {
  outdatePython();
  showUnchecked(needsToken ? "Sign in to check and run programs" : message, "error");
});

const page = {
  current,
  open,
  markFailure,
  refreshProject: () => load("project", library.loadProject),
  fieldsOf: (program) => fieldsOf(program, declared.get(program.id)),
  settle: () => checker.settle(),
};
const updateRun = connectRunner(page);

function open(id) {
  currentId = id;
  showView("source");
  show();
}

/** The program to show when the one that was open is gone, once it is known what there is. */
function substitute() {
  const [group] = currentId.split(":");
  if (!library.isLoaded("project") || (group === "example" && !library.isLoaded(group)))
    return null;
  const programs = library.all();
  const firstIn = (wanted) => programs.find((each) => each.group === wanted);
  const first = firstIn("own") ?? firstIn("project") ?? firstIn("example");
  if (first || !library.isLoaded("example")) return first;
  return library.find(
    library.create({ name: "untitled", mode: "leia", source: library.STARTERS.leia }),
  );
}

function show() {
  const program = current() ?? substitute();
  currentId = program?.id ?? currentId;
  showList(currentId, open);
  document.body.classList.toggle("no-program", !program);
  if (!program) {
    shown.id = null;
    clearPython();
    showUnchecked("");
    return editor.clear();
  }

  const isAnother = program.id !== shown.id;
  if (isAnother) {
    history.replaceState(history.state, "", `#${new URLSearchParams({ open: program.id })}`);
    local.set("leiac-open", program.id);
    clearPython();
    showUnchecked("Checking…");
  }
  document.title = `${program.label} · leiac playground`;
  showActions(program);
  editor.show(program, isAnother);
  const submission = library.submissionOf(program);
  const version = JSON.stringify([submission, library.requiredSources(program)]);
  if (isAnother || version !== shown.version) {
    shown = { id: program.id, version, diagnostics: [], failure: null };
    checker.check(submission, isAnother);
  }
  showInputs(page.fieldsOf(program), (name, typed) => {
    store.put(currentId, { inputs: { ...current().inputs, [name]: typed } });
  });
  updateRun();
}

function showCompiled(compiled) {
  const program = current();
  if (!program) return;
  Object.assign(shown, { diagnostics: compiled.diagnostics, failure: null });
  showProblems(compiled.diagnostics);
  if (compiled.python === null) outdatePython();
  else {
    showPython(program.name, compiled, editor.caretLine());
    if (program.mode === "lmai") declared.set(program.id, compiled.inputs);
  }
  show();
}

/** Marks the line at which the run failed, or unmarks it. */
function markFailure(failure = null) {
  if (failure === shown.failure) return;
  shown.failure = failure;
  editor.mark([
    ...shown.diagnostics,
    ...(failure?.line ? [{ severity: "error", line: failure.line }] : []),
  ]);
}

async function load(what, fetchIt) {
  try {
    await fetchIt();
    withdraw(what);
  } catch ({ needsToken, message }) {
    const actions = { "Try again": () => load(what, fetchIt) };
    if (!needsToken)
      notify(what, `The ${what} could not be loaded: ${message}`, { tone: "error", actions });
  }
  show();
}

function loadAll() {
  shown.version = null; // A check that was refused is made again.
  page.refreshProject();
  load("examples", library.loadExamples);
}

connectActions(page);
store.events.addEventListener("change", show);
editor.area.addEventListener("input", () => library.setSource(currentId, editor.area.value));
addEventListener("hashchange", () => open(idInAddress() ?? currentId));
// The project's files are usually edited in another window.
addEventListener("focus", () => library.project && page.refreshProject());
onSignIn(loadAll);
show();
loadAll();
