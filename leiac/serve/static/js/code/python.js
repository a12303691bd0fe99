// The generated Python.

import { byId, confineSelectAll, download, setStatusLine } from "../dom.js";
import { paintCode } from "./highlight.js";

const COPIED_MS = 2000;
const [pane, code, copy] = ["python-pane", "python", "copy-python"].map(byId);

let shown = null;

function setCurrent(isCurrent, note = "") {
  code.classList.toggle("stale", !isCurrent);
  copy.disabled = byId("download-python").disabled = !isCurrent;
  setStatusLine("python-note", note);
}

export function clearPython() {
  shown = null;
  code.replaceChildren();
  pane.scrollTo(0, 0);
  setCurrent(false);
}

/** The source does not compile. What is shown stays, dimmed, since that is usual while typing. */
export const outdatePython = () =>
  setCurrent(false, shown ? "Out of date" : "None until the source compiles");

/** Marks the lines that an edit changed, and brings those of the edited statement into view. */
function revealEdit(before, lines, sourceLines, editedLine) {
  const old = new Set(before);
  const changed = [...lines.keys()].filter((at) => !old.has(lines[at]));
  for (const at of changed) code.children[at]?.classList.add("changed");
  const statement = sourceLines.reduce(
    (best, line) => (line <= editedLine && line > best ? line : best),
    0,
  );
  const own = statement ? [...lines.keys()].filter((at) => sourceLines[at] === statement) : [];
  const row = code.children[changed.find((at) => own.includes(at)) ?? changed.at(-1) ?? own[0]];
  if (!row) return;
  const top = row.offsetTop - pane.scrollTop;
  if (top < 0 || top + row.offsetHeight > pane.clientHeight)
    pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
}

export function showPython(name, { python, source_lines }, editedLine) {
  const before = shown?.python;
  shown = { name, python };
  setCurrent(true);
  if (python === before) return;
  paintCode(code, python.replace(/\n$/, ""), "python");
  if (before) revealEdit(before.split("\n"), python.split("\n"), source_lines, editedLine);
}

confineSelectAll(pane, code);

// The browser's own copy of these rows would drop the blank ones, and so change a prompt.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.containsNode(code, true)) return;
  const range = selection.getRangeAt(0).cloneRange();
  if (!code.contains(range.startContainer)) range.setStart(code, 0);
  if (!code.contains(range.endContainer)) range.setEnd(code, code.childNodes.length);
  event.clipboardData.setData("text/plain", range.toString());
  event.preventDefault();
});

copy.addEventListener("click", () => {
  getSelection().selectAllChildren(code);
  // Unlike `navigator.clipboard`, this also works on a page that is not served over HTTPS.
  if (!document.execCommand("copy")) return setStatusLine("python-note", "Press Ctrl+C to copy");
  getSelection().removeAllRanges();
  setStatusLine("python-note", "Copied", "good");
  setTimeout(() => copy.disabled || setStatusLine("python-note", ""), COPIED_MS);
});

byId("download-python").addEventListener("click", () => {
  download(`${shown.name.replace(/[^\p{L}\p{N}]/gu, "_")}.py`, shown.python);
});
