// What the user has typed, kept in localStorage with one key for each program.
//
// An entry has any of `name`, `mode`, `source`, `base` and `inputs`. It also has a `revision`, and
// the `parent` revision that it was made from. These show when two tabs have changed one program
// unaware of each other, and the version that would be lost then becomes a program of its own.

import { local } from "../storage.js";

const PREFIX = "leiac-program:";
const HISTORY_PAUSE_MS = 300;

const entries = new Map();
// Entries that localStorage did not take. The tab's history state takes them through a reload.
const unstored = new Set();
const writtenHere = new Set();
let historyTimer = 0;

/** Has "change" after any change, and "rescue" when a second version was kept as `detail`. */
export const events = new EventTarget();

const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
const announce = (type, detail) => events.dispatchEvent(new CustomEvent(type, { detail }));

export const newId = () => `own:${randomId()}`;
export const get = (id) => entries.get(id);
export const ids = () => [...entries.keys()];
export const unstoredIds = () => [...unstored];

function parsed(text) {
  try {
    const entry = JSON.parse(text);
    return entry?.revision ? entry : null;
  } catch {
    return null;
  }
}

function backUpUnstored() {
  const kept = [...unstored].map((id) => [id, entries.get(id)]);
  history.replaceState(kept.length ? { unstored: kept } : null, "");
}

function backUpSoon() {
  clearTimeout(historyTimer); // Browsers limit how often the state may be set.
  if (unstored.size || history.state) historyTimer = setTimeout(backUpUnstored, HISTORY_PAUSE_MS);
}

/** Keeps `loser` as a new program, unless `winner` has the same source. */
function rescue(loser, winner) {
  const { mode, source, inputs, revision } = loser;
  // Both tabs may notice, so the id is one that they agree on.
  const [id, name] = [`own:${revision}`, `${loser.name}-other-tab`];
  if (source === undefined || source === winner.source || entries.has(id)) return;
  entries.set(id, { name, mode, source, inputs, revision });
  write(id);
  announce("rescue", name);
}

function write(id) {
  const entry = entries.get(id);
  const stored = parsed(local.get(PREFIX + id));
  if (!local.set(PREFIX + id, JSON.stringify(entry))) return unstored.add(id);
  unstored.delete(id);
  writtenHere.add(id);
  if (stored && stored.revision !== entry.parent) rescue(stored, entry);
}

function changed() {
  [...unstored].forEach(write); // There may be room again.
  backUpSoon();
  announce("change");
}

export function put(id, fields) {
  const old = entries.get(id);
  const parent = unstored.has(id) ? old.parent : old?.revision;
  entries.set(id, { ...old, ...fields, revision: randomId(), parent });
  unstored.add(id);
  changed();
}

export function remove(id) {
  for (const kept of [entries, unstored, writtenHere]) kept.delete(id);
  local.remove(PREFIX + id);
  changed();
}

/** Takes up what another tab has stored. An unstored entry meets that when it is written. */
function adopt(id, theirs) {
  const mine = entries.get(id);
  if (unstored.has(id) || theirs?.revision === mine?.revision) return;
  if (theirs) entries.set(id, theirs);
  else entries.delete(id);
  const wasMine = writtenHere.delete(id);
  if (wasMine && theirs && theirs.parent !== mine.revision) rescue(mine, theirs);
}

function readAll() {
  for (const key of local.keys().filter((each) => each.startsWith(PREFIX))) {
    const entry = parsed(local.get(key));
    if (entry) entries.set(key.slice(PREFIX.length), entry);
  }
  for (const [id, entry] of history.state?.unstored ?? []) {
    if (entries.get(id)?.revision === entry.revision) continue;
    entries.set(id, entry);
    unstored.add(id);
  }
  [...unstored].forEach(write);
}

addEventListener("storage", ({ key, newValue }) => {
  if (key === null)
    ids().forEach((id) => unstored.add(id)); // All of it was cleared.
  else if (key.startsWith(PREFIX)) adopt(key.slice(PREFIX.length), parsed(newValue));
  else return;
  changed();
});

addEventListener("beforeunload", (event) => {
  if (unstored.size || history.state) backUpUnstored();
  if (unstored.size) event.preventDefault();
});

readAll();
