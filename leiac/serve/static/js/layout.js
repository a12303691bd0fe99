// The panes: their sizes in a wide window, and which one a narrow window shows.

import { byId } from "./dom.js";
import { local } from "./storage.js";

// Each is a percentage of the width, or of the height, that holds the pane.
const SIZES = {
  programs: { least: 8, usual: 15, most: 30 },
  source: { least: 20, usual: 42, most: 60 },
  python: { least: 10, usual: 45, most: 80 },
};
const STEPS = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2, Home: -100, End: 100 };

function makeResizable(separator) {
  const name = separator.dataset.size;
  const { least, usual, most } = SIZES[name];
  const [start, length, pointer] =
    separator.ariaOrientation === "vertical"
      ? ["left", "width", "clientX"]
      : ["top", "height", "clientY"];
  let size;

  function show(wanted) {
    size = Math.min(most, Math.max(least, wanted));
    separator.previousElementSibling.style.setProperty("--size", `${size}%`);
    separator.ariaValueNow = Math.round(size);
  }

  function resize(wanted) {
    show(wanted);
    local.set(`leiac-size-${name}`, size);
  }

  separator.addEventListener("pointerdown", (event) =>
    separator.setPointerCapture(event.pointerId),
  );
  separator.addEventListener("pointermove", (event) => {
    if (!separator.hasPointerCapture(event.pointerId)) return;
    const own = separator.getBoundingClientRect();
    const moved = event[pointer] - own[start] - own[length] / 2;
    resize(size + (100 * moved) / separator.parentElement.getBoundingClientRect()[length]);
  });
  separator.addEventListener("dblclick", () => resize(usual));
  separator.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    resize(size + STEPS[event.key]);
  });
  Object.assign(separator, { ariaValueMin: least, ariaValueMax: most });
  show(Number(local.get(`leiac-size-${name}`)) || usual);
}

/** One of "programs", "source", "python" and "run". A wide window shows them all. */
export function showView(name) {
  const focused = document.activeElement;
  document.body.dataset.view = name;
  for (const choice of byId("views").children) {
    choice.ariaPressed = String(choice.dataset.view === name);
    if (choice.dataset.view === name && !focused.getClientRects().length) choice.focus();
  }
}

document.querySelectorAll("[role=separator]").forEach(makeResizable);
for (const choice of byId("views").children) {
  choice.addEventListener("click", () => showView(choice.dataset.view));
}
showView("source");
