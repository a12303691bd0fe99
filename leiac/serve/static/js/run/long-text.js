// A program can make megabytes of text, and laying all of that out would freeze the page.

import { button, download, make } from "../dom.js";

const MOST_CHARACTERS = 40_000;
const MOST_LINES = 1000;

export const headOf = (text) => text.slice(0, MOST_CHARACTERS).split("\n", MOST_LINES).join("\n");
export const tailOf = (text) =>
  text.slice(-MOST_CHARACTERS).split("\n").slice(-MOST_LINES).join("\n");

/** The start of a text, and a button for the rest if there is more. */
export function longText(text, fileName) {
  const head = headOf(text);
  if (head === text) return make("pre", "", text);
  return make(
    "pre",
    "",
    `${head}…\n`,
    button("Download all of it", () => download(fileName, text)),
  );
}
