// What can be done to a program as a whole: start, name, copy, download, revert, save and delete it.

import * as api from "../api.js";
import { byId, download, isShortcut } from "../dom.js";
import { notify, withdraw } from "../notices.js";
import * as library from "./library.js";
import * as store from "./store.js";

let wasAllStored = true;

const downloadSource = (program) => download(library.fileOf(program), program.source);

export function showActions({ group, label, name, mode, original, isEdited, base }) {
  const isOwn = group === "own";
  byId("file").textContent = label;
  byId("file").hidden = isOwn;
  byId("name").hidden = byId("modes").hidden = !isOwn;
  if (byId("name").value.trim() !== name && document.activeElement !== byId("name"))
    byId("name").value = name;
  byId("modes").querySelector(`[value=${mode}]`).checked = true;
  byId("delete").hidden = Boolean(original);
  byId("revert").hidden = !isEdited;
  byId("save").hidden = !(isEdited && group === "project" && library.project.can_save);
  byId("changed-on-disk").hidden = !isEdited || base === original.source;
}

function warnOfUnstored() {
  const isAllStored = !store.unstoredIds().length;
  if (isAllStored) withdraw("storage");
  else if (wasAllStored) {
    const text =
      "The browser's storage is full or turned off, so your changes last only until this tab is closed.";
    const downloadAll = () =>
      store.unstoredIds().map(library.find).filter(Boolean).forEach(downloadSource);
    notify("storage", text, { tone: "warning", actions: { "Download them": downloadAll } });
  }
  wasAllStored = isAllStored;
}

/** `page` has `current()`, `open(id)` and `refreshProject()`. */
export function connectActions(page) {
  function on(id, type, action) {
    // The second half of a double click would act again, perhaps on the next program.
    byId(id).addEventListener(type, (event) => event.detail > 1 || action(page.current(), event));
  }

  function start(program) {
    page.open(library.create(program));
    byId("name").focus();
    byId("name").select();
  }

  function offerUndo(text, { id, ...program }, entry) {
    function Undo() {
      // What has been typed there since must not be lost in its turn.
      if (library.find(id)?.isEdited) return page.open(library.create(program));
      store.put(id, entry);
      page.open(id);
    }
    notify(entry.revision, text, { actions: { Undo } }).querySelector("button").focus();
  }

  async function save(program, base = program.base) {
    withdraw("save");
    try {
      await api.save({ ...library.submissionOf(program), edits: {}, base });
      store.put(program.id, { base: program.source });
      await page.refreshProject();
      library.setSource(program.id, library.find(program.id).source);
    } catch ({ status, message }) {
      await page.refreshProject();
      const onDisk = library.find(program.id)?.original;
      function replace() {
        library.create({ ...onDisk, name: `${onDisk.name}-from-disk`, inputs: {} });
        save(library.find(program.id), onDisk.source);
      }
      const actions = status === 409 && onDisk ? { "Replace it, and keep a copy": replace } : {};
      notify("save", message, { tone: "error", actions });
    }
  }

  on("new", "click", (program) => {
    const mode = program?.mode ?? "leia";
    start({ name: "untitled", mode, source: library.STARTERS[mode] });
  });
  on(
    "duplicate",
    "click",
    (program) => program && start({ ...program, name: `${program.name}-copy` }),
  );
  on("download", "click", (program) => program && downloadSource(program));
  on("open", "click", () => byId("files").click());
  on("files", "change", async (_, { target }) => {
    for (const file of [...target.files]) {
      const [name, mode] = [
        file.name.replace(/\.\w+$/, ""),
        /\.lmai$/i.test(file.name) ? "lmai" : "leia",
      ];
      page.open(
        library.create({ name, mode, source: (await file.text()).replace(/\r\n?/g, "\n") }),
      );
    }
    target.value = "";
  });
  on("name", "input", ({ id }, { target }) =>
    store.put(id, { name: target.value.trim() || "untitled" }),
  );
  on("name", "blur", ({ name }, { target }) => (target.value = name));
  on("name", "keydown", (_, event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    byId("source").focus();
  });
  on("modes", "change", ({ id, mode, source }, { target }) => {
    const isUntouched = source === library.STARTERS[mode];
    store.put(id, {
      mode: target.value,
      source: isUntouched ? library.STARTERS[target.value] : source,
    });
  });
  on("revert", "click", (program) => {
    const entry = store.get(program.id);
    library.setSource(program.id, program.original.source);
    offerUndo(`Reverted ${program.label}.`, program, entry);
  });
  on("delete", "click", (program) => {
    const entry = store.get(program.id);
    store.remove(program.id);
    offerUndo(`Deleted ${program.label}.`, program, entry);
  });
  on("save", "click", (program) => save(program));
  document.addEventListener("keydown", (event) => {
    if (!isShortcut(event, "s")) return;
    event.preventDefault();
    if (!byId("save").hidden) save(page.current());
  });

  store.events.addEventListener("change", warnOfUnstored);
  store.events.addEventListener("rescue", ({ detail: name }) => {
    notify("rescue", `Two tabs changed one program. The other version is kept as ${name}.`, {
      tone: "warning",
    });
  });
  warnOfUnstored();
}
