// A text area over a painted copy of its text. Tab is left alone, so that it moves the focus.

import { byId } from "../dom.js";
import { offsetOf, paintCode } from "./highlight.js";
import { indentAfter } from "./indentation.js";

export const area = byId("source");

let language = "leia";
let painted = "";

/** Setting the value moves the caret and ends undo, so it is set only if it has to be. */
export function show({ source, mode }, isAnother) {
  if (!isAnother && area.value === source && painted === source && language === mode) return;
  if (area.value !== source) {
    const caret = isAnother ? 0 : area.selectionStart;
    area.value = source;
    area.setSelectionRange(caret, caret);
  }
  area.readOnly = false;
  language = mode;
  mark([]);
  if (isAnother) byId("editor").parentElement.scrollTop = 0;
  showPosition();
}

export function clear() {
  Object.assign(area, { value: "", readOnly: true });
  mark([]);
}

export function mark(problems) {
  paintCode(byId("painted"), (painted = area.value), language, problems);
  area.scrollTop = 0; // It scrolls by itself when a new line comes before the copy has grown.
}

export function goTo(line, column) {
  const offset = offsetOf(area.value, line, column);
  area.focus({ preventScroll: true });
  area.setSelectionRange(offset, offset);
  byId("painted").children[line - 1]?.scrollIntoView({ block: "center" });
}

const linesBeforeCaret = () => area.value.slice(0, area.selectionStart).split("\n");

export const caretLine = () => linesBeforeCaret().length;

function showPosition() {
  const lines = linesBeforeCaret();
  byId("position").textContent = `Line ${lines.length}, column ${[...lines.at(-1)].length + 1}`;
}

area.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const indent = indentAfter(area.value.slice(0, area.selectionStart), language);
  // Unlike setting the value, this can be undone.
  if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
});

area.addEventListener("input", () => {
  const line = caretLine();
  requestAnimationFrame(() => {
    byId("painted").children[line - 1]?.scrollIntoView({ block: "nearest" });
  });
});

document.addEventListener(
  "selectionchange",
  () => document.activeElement === area && showPosition(),
);
