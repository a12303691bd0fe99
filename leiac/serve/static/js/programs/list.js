// The list of programs.

import { button, byId, make } from "../dom.js";
import * as library from "./library.js";

let shown = "";

function groups() {
  return [
    { group: "own", title: "Your programs", empty: "None yet." },
    library.project && { group: "project", title: library.project.name, empty: "No sources yet." },
    {
      group: "example",
      title: "Examples",
      empty: library.isLoaded("example") ? "" : "Not loaded yet.",
    },
    { group: "other", title: "Edits of other files" },
  ].filter(Boolean);
}

function item({ id, label, description, isEdited, isCurrent }, open) {
  const folder = label.slice(0, label.lastIndexOf("/") + 1);
  const name = make(
    "span",
    "name",
    make("span", "quiet", folder),
    make("wbr"),
    label.slice(folder.length),
  );
  const choice = button(name, () => open(id), "");
  if (isEdited) choice.append(make("span", "edited", " edited"));
  Object.assign(choice, { title: description || label, ariaCurrent: isCurrent ? "true" : null });
  choice.dataset.id = id;
  return make("li", "", choice);
}

function section({ title, empty, items }, open) {
  if (!items.length && !empty) return [];
  const list = make("ul", "", ...items.map((each) => item(each, open)));
  list.ariaLabel = title;
  return [make("h2", "", title), items.length ? list : make("p", "quiet", empty)];
}

export function showList(currentId, open) {
  const items = library.all().map(({ id, group, label, original, isEdited }) => {
    return {
      id,
      group,
      label,
      isEdited,
      description: original?.description,
      isCurrent: id === currentId,
    };
  });
  const sections = groups().map((each) => ({
    ...each,
    items: items.filter(({ group }) => group === each.group),
  }));
  if (JSON.stringify(sections) === shown) return;
  shown = JSON.stringify(sections);
  const focusedId = document.activeElement.dataset.id;
  byId("programs").replaceChildren(...sections.flatMap((each) => section(each, open)));
  if (focusedId)
    byId("programs")
      .querySelector(`[data-id="${CSS.escape(focusedId)}"]`)
      ?.focus();
}
