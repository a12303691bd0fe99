// Source as numbered lines of coloured pieces, with its problems underlined.

import { make } from "../dom.js";

const words = (list) => new RegExp(`\\b(?:${list.replaceAll(" ", "|")})\\b`);
const quoted = /"(?:[^"\\\n]|\\.)*"?/;
const singleQuoted = /'(?:[^'\\\n]|\\.)*'?/;
const number = /\b\d[\w]*(?:\.\d+)?/;
const call = /\b[A-Za-z_]\w*(?=\()/;

function grammar(kinds, flags = "") {
  const groups = Object.entries(kinds).map(
    ([kind, patterns]) => `(?<${kind}>${patterns.map((pattern) => pattern.source).join("|")})`,
  );
  return new RegExp(groups.join("|"), `gm${flags}`);
}

const GRAMMARS = {
  leia: grammar({
    comment: [/\/\/.*/, /\/\*[^]*?(?:\*\/|(?![^]))/],
    string: [quoted, singleQuoted, /```[^]*?(?:```|(?![^]))/, /`[^`]*`?/],
    field: [/\b[A-Za-z_]\w*(?=: )/],
    keyword: [
      words("func const chan if else elseif for range in break continue return goto defer go"),
      words("import select case default evaluate"),
      /\b(?:model|tool|agent|shape|turn|prompt)(?=!?\s*\{)/,
    ],
    number: [number, words("nil true false")],
    call: [call],
  }),
  lmai: grammar(
    {
      comment: [/#.*/],
      string: [
        quoted,
        /(?=\n)(?<=^[ \t]*(?:SYSTEM|(?:PROMPT|SHAPE)[ \t]+\w+)[ \t]+do[ \t]*(?:#.*)?)[^]*?(?=^[ \t]*end[ \t]*$|(?![^]))/,
      ],
      keyword: [
        /^[ \t]*(?:MODEL|TEMPERATURE|MAXTOKENS|SYSTEM|PROMPT|SHAPE|SET|end)\b/,
        words("ASK AS WHEN THEN PRINT USAGE RETURN do"),
        /->/,
      ],
      number: [number, words("null true false")],
    },
    "i",
  ),
  python: grammar({
    comment: [/#.*/],
    string: [/\b[fr]{1,2}(?=["'])/, /"""(?:[^\\]|\\[^])*?"""/, quoted, singleQuoted],
    keyword: [
      words("and as assert break class continue def del elif else except finally for from"),
      words("global if import in is lambda nonlocal not or pass raise return try while with"),
    ],
    number: [number, words("None True False")],
    call: [call, /^[ \t]*@[\w.]+/],
    field: [/\b[A-Za-z_]\w*(?==[^=])/],
  }),
};
const SLOTS = { leia: /\$\{[^}\n]{0,200}\}/g, lmai: /\{\{[ \t]*[\w.-]+[ \t]*\}\}/g };

/** The class of each character. */
function kindsOf(text, language) {
  const kinds = new Array(text.length).fill("");
  const paint = (match, kind) => kinds.fill(kind, match.index, match.index + match[0].length);
  for (const match of text.matchAll(GRAMMARS[language])) {
    paint(
      match,
      Object.keys(match.groups).find((kind) => match.groups[kind] !== undefined),
    );
  }
  for (const match of SLOTS[language] ? text.matchAll(SLOTS[language]) : []) {
    if (kinds[match.index] === "string") paint(match, "slot");
  }
  return kinds;
}

/** Where the string starts that a line break after this text would be part of, if there is one. */
export function openStringIn(text, language) {
  const last = [...`${text}\n`.matchAll(GRAMMARS[language])].at(-1);
  return last?.groups.string && last.index + last[0].length > text.length ? last.index : null;
}

/** The server counts characters, where JavaScript counts UTF-16 units. */
export function offsetOf(text, line, column) {
  const lines = text.split("\n", line);
  const before = [...lines.pop()].slice(0, column - 1).join("");
  return [...lines, before].join("\n").length;
}

export function paintCode(target, text, language, problems = []) {
  const kinds = kindsOf(text, language);
  const marks = new Array(text.length).fill("");
  const lineMarks = new Map();
  for (const { severity, line, column, end_line, end_column } of problems) {
    if (lineMarks.get(line) !== "error") lineMarks.set(line, severity);
    if (!column) continue;
    marks.fill(severity, offsetOf(text, line, column), offsetOf(text, end_line, end_column));
  }

  const rows = new DocumentFragment();
  let start = 0;
  text.split("\n").forEach((line, index) => {
    const row = rows.appendChild(make("div"));
    if (lineMarks.has(index + 1)) row.dataset.mark = lineMarks.get(index + 1);
    const lineEnd = start + line.length;
    while (start < lineEnd) {
      let end = start + 1;
      while (end < lineEnd && kinds[end] === kinds[start] && marks[end] === marks[start]) end++;
      const piece = row.appendChild(make("span", kinds[start], text.slice(start, end)));
      if (marks[start]) piece.dataset.mark = marks[start];
      start = end;
    }
    row.append("\n"); // So that a selection holds each line break, also that of a blank line.
    start++;
  });
  target.replaceChildren(rows);
}
