// Starts and stops runs, and keeps the last one of each program.

import { byId, isShortcut } from "../dom.js";
import { showView } from "../layout.js";
import * as library from "../programs/library.js";
import { askForToken, needsToken } from "../signin.js";
import { areRecordedInputs, filled, valuesOf } from "./inputs.js";
import { showRun } from "./results.js";
import { Run } from "./run.js";

/** `page` has `current()`, `fieldsOf(program)`, `settle()` and `markFailure(failure)`. */
export function connectRunner(page) {
  // By the program's id: the `run`, and the `version` of the program that it ran.
  const latest = new Map();
  let frame = 0;

  const currentRun = () => latest.get(page.current()?.id)?.run;
  const canReplay = (program) =>
    library.matchesRecording(program) &&
    areRecordedInputs(page.fieldsOf(program), program.original.inputs);

  function versionOf(program) {
    const inputs = filled(page.fieldsOf(program)).map(({ name, text, isJson }) => [
      name,
      text,
      isJson,
    ]);
    return JSON.stringify([program.mode, program.source, library.requiredSources(program), inputs]);
  }

  function show() {
    const program = page.current();
    if (!program) return showRun(undefined, { hint: "" });
    const { run, version } = latest.get(program.id) ?? {};
    const isOutdated = Boolean(run) && version !== versionOf(program);
    const willReplay = canReplay(program) && byId("replay").checked;
    const hint = `Run the program to see its output.${willReplay ? " It replays its recording, and needs no key." : ""}`;
    byId("replay-choice").hidden = !canReplay(program);
    byId("run").ariaDisabled = String(Boolean(run?.isRunning));
    if (!run?.isRunning && document.activeElement === byId("stop")) byId("run").focus();
    byId("stop").disabled = !run?.isRunning;
    showRun(run, { isOutdated, hint });
    page.markFailure(isOutdated ? null : run?.failure);
  }

  /** However fast events come, the page is drawn once for each frame. */
  function showSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(show);
  }

  function start() {
    const program = page.current();
    if (needsToken()) return askForToken();
    if (!program || currentRun()?.isRunning) return;
    const entry = { version: versionOf(program) };
    async function prepare() {
      if (program.mode === "lmai") await page.settle(); // Compiling finds the inputs.
      entry.version = versionOf(program);
      const replay = canReplay(program) && byId("replay").checked;
      const inputs = replay
        ? program.original.inputs
        : valuesOf(page.fieldsOf(program), program.mode);
      return { ...library.submissionOf(program), ...(replay && { edits: {} }), inputs, replay };
    }
    entry.run = new Run(prepare, showSoon);
    latest.set(program.id, entry);
    showView("run");
    show();
  }

  byId("run").addEventListener("click", (event) => event.detail > 1 || start());
  byId("stop").addEventListener("click", () => currentRun().stop());
  byId("replay").addEventListener("change", show);
  document.addEventListener("keydown", (event) => {
    if (!isShortcut(event, "enter") || event.repeat) return;
    event.preventDefault();
    if (currentRun()?.isRunning) currentRun().stop();
    else start();
  });
  if (navigator.platform.startsWith("Mac")) byId("run-keys").textContent = "⌘ Enter";

  /** Also stops the run of a program that has been deleted, since nothing else could. */
  return function update() {
    for (const [id, { run }] of latest) if (run.isRunning && !library.find(id)) run.stop();
    show();
  };
}
