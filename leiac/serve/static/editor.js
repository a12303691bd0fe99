// A text area over a painted copy of its text. Tab is left alone, so that it moves the focus.

import { byId } from "./dom.js";
import { offsetOf, paintCode } from "./highlight.js";

export const area = byId("source");

export function paint(mode, problems = []) {
  paintCode(byId("painted"), area.value, mode, problems);
  area.scrollTop = 0; // It scrolls by itself when a new line comes before the copy has grown.
}

export function goTo(line, column) {
  const offset = offsetOf(area.value, line, column);
  area.focus({ preventScroll: true });
  area.setSelectionRange(offset, offset);
  byId("painted").children[line - 1]?.scrollIntoView({ block: "center" });
}

const linesBeforeCaret = () => area.value.slice(0, area.selectionStart).split("\n");

area.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const line = linesBeforeCaret().pop();
  const indent = line.match(/^[ \t]*/)[0] + (/[{[(]$/.test(line) ? "    " : "");
  // Unlike setting the value, this can be undone.
  if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
});

area.addEventListener("input", () => {
  const line = linesBeforeCaret().length;
  requestAnimationFrame(() => {
    byId("painted").children[line - 1]?.scrollIntoView({ block: "nearest" });
  });
});

document.addEventListener("selectionchange", () => {
  if (document.activeElement !== area) return;
  const lines = linesBeforeCaret();
  byId("position").textContent = `Line ${lines.length}, column ${[...lines.at(-1)].length + 1}`;
});
