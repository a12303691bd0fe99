// Every program on offer: the user's own, the project's sources and the examples.
//
// A program is a fresh object of `id`, `group`, `label`, `name`, `mode`, `source` and `inputs`. One
// from the server also has its `original`. The user's edit lies over that, and is in the store.

import * as api from "../api.js";
import * as store from "./store.js";

export const STARTERS = {
  leia: 'reply, err := turn { user: "Say hello in five words." }\nif err != nil {\n    error(err)\n}\nprint(reply.text)\n',
  lmai: '# inputs: who=Ada\nASK "Greet {{who}} in five words." -> reply\nPRINT reply\n',
};

// What the server has, by id. A group is missing until the server has answered for it.
const originals = {};
export let project = null;

export const fileOf = ({ name, mode }) => `${name}.${mode}`;
const projectId = (path) => `project:${project.id}:${path}`;
export const isLoaded = (group) => group in originals;

export async function loadProject() {
  project = await api.fetchProject();
  originals.project = new Map(project?.files.map((file) => [projectId(file.path), file]));
}

export async function loadExamples() {
  const examples = await api.fetchExamples();
  originals.example = new Map(examples.map((each) => [`example:${fileOf(each)}`, each]));
}

/** An edit of a file that the server does not have, or has not listed, is in the group "other". */
export function find(id) {
  const [group] = id.split(":");
  const original = originals[group]?.get(id);
  const entry = store.get(id) ?? {};
  const {
    name = original?.name,
    mode = original?.mode,
    source = original?.source,
    base,
    inputs = {},
  } = entry;
  if (source === undefined) return null;
  const label = original?.path ?? fileOf({ name, mode });
  const common = { id, label, name, mode, source, inputs };
  if (!original) return { ...common, group: group === "own" ? group : "other" };
  const isEdited = source !== original.source;
  return { ...common, group, original, isEdited, base: isEdited ? base : source };
}

export function all() {
  const offered = Object.values(originals).flatMap((group) => [...group.keys()]);
  const programs = [...new Set([...offered, ...store.ids()])].map(find).filter(Boolean);
  return programs.sort((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }));
}

/** Gives the id of a new program, which has a number in its name if another has that name. */
export function create({ name, mode, source, inputs = {} }) {
  const taken = new Set(all().flatMap((each) => (each.group === "own" ? [each.name] : [])));
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  const id = store.newId();
  store.put(id, { name: free, mode, source, inputs });
  return id;
}

export function setSource(id, source) {
  const { name, mode, inputs, original, base } = find(id);
  if (source === original?.source) {
    // With no edit over it, a file follows the changes that are made to it on disk.
    store.put(id, { source: undefined, base: undefined });
  } else store.put(id, { name, mode, source, inputs, base });
}

/** The program as the API takes it. A project's source brings the edits of the others. */
export function submissionOf({ id, group, name, mode, source, original }) {
  if (group !== "project") {
    return { mode, source, name: name.replace(/[^\w-]+/g, "_").match(/[A-Za-z].{0,63}/)?.[0] };
  }
  const edited = all().filter((each) => each.group === group && each.isEdited && each.id !== id);
  const edits = Object.fromEntries(edited.map((each) => [each.original.path, each.source]));
  return { mode, source, path: original.path, edits };
}

const requiredBy = ({ original }) => original?.requires?.map((path) => find(projectId(path))) ?? [];

export const requiredSources = (program) => requiredBy(program).map((each) => each?.source);

/** Whether it has a recording, and neither it nor a file that it requires is edited. */
export const matchesRecording = (program) =>
  Boolean(program.original?.recorded) &&
  ![program, ...requiredBy(program)].some((each) => each?.isEdited);
