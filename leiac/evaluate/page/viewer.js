
// Searches, filters and pages the rows. The address holds the view, so that a link can give it.

const PAGE = Math.max(10, Math.round(50 / runs.length));
const PRINTED = 1000;
const anyCell = (test) => (line) => line.cells.some((cell) => cell && test(cell));
const moved = (...moves) => anyCell((cell) => moves.includes(cell.move));
const isFailed = anyCell((cell) => cell.verdict === "failed" || cell.drifts);
const isFalse = anyCell(
  (cell) => cell.verdict !== "skipped" && cell.metrics?.some(([, , value]) => value),
);
const differs = (line) => new Set(line.cells.map((cell) => cell?.verdict)).size > 1;
const isPassed = (line) => !isFailed(line) && line.cells.every((c) => c?.verdict === "passed");

// Each has its label, its test, and whether it is offered even if it selects nothing.
const FILTERS = {
  all: ["All", () => true, true],
  failed: ["Failed", isFailed, true],
  false: ["False metric", isFalse, true],
  changed: ["Changed", moved("newly_failing", "newly_passing", "changed"), hasBaseline],
  newly_failing: ["Newly failing", moved("newly_failing")],
  newly_passing: ["Newly passing", moved("newly_passing")],
  differs: ["Runs differ", differs, runs.length > 1],
  drifted: ["Drifted", anyCell((cell) => cell.drifts)],
  added: ["New", moved("added")],
  ambiguous: ["Not compared", moved("ambiguous")],
  passed: ["Passed", isPassed],
  skipped: ["Skipped", anyCell((cell) => cell.verdict === "skipped")],
};
const URGENT = [moved("newly_failing"), isFailed, isFalse, differs, moved("newly_passing")];
const most = (name) => (line) => -line.cells.reduce((sum, cell) => sum + (cell?.[name] ?? 0), 0);
const ORDERS = {
  problems: ["Problems first", (line) => [...URGENT, () => true].findIndex((test) => test(line))],
  source: ["In order", () => 0],
  time: ["Slowest first", most("time")],
  tokens: ["Most tokens first", most("tokens")],
  cost: ["Costliest first", most("cost")],
};
const DEFAULTS = { show: "all", q: "", order: "problems", block: "" };

const byId = (id) => document.getElementById(id);
const list = byId("list");
const opened = new Set();
const sorted = {};
let view = DEFAULTS;
let selected = [];
let start = 0;
let folded;

const fold = (words) => words.normalize("NFKC").toLowerCase();
const termsOf = (query) =>
  [...fold(query).matchAll(/"([^"]+)"?|[^\s"]+/g)].map((match) => match[1] ?? match[0]);

/** The lines that hold every word or quoted phrase. Each distinct text is searched once. */
function found() {
  const rank = ORDERS[view.order][1];
  let result = (sorted[view.order] ??= lines
    .map((line) => [rank(line), line])
    .sort((one, other) => one[0] - other[0])
    .map(([, line]) => line));
  if (view.block) result = result.filter(anyCell((cell) => cell.key.startsWith(`${view.block}-`)));
  for (const term of termsOf(view.q)) {
    const hits = (folded ??= texts.map(fold)).map((each) => each.includes(term));
    result = result.filter((line) => line.texts.some((at) => hits[at]));
  }
  return result;
}

function select(changes) {
  view = { ...view, ...changes };
  const matching = found();
  for (const button of byId("filters").children) {
    const [, test] = FILTERS[button.value];
    const isCounted = (line) => test(line) && (line.counts || button.value !== "all");
    button.lastChild.textContent = matching.filter(isCounted).length.toLocaleString("en");
    button.setAttribute("aria-pressed", button.value === view.show);
  }
  if (byId("search").value !== view.q) byId("search").value = view.q;
  byId("order").value = view.order;
  selected = matching.filter(FILTERS[view.show][1]);
  draw(0);
}

/** As `select`, for a choice that the reader makes. */
function choose(changes) {
  select(changes);
  const chosen = Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name]);
  history.replaceState(null, "", `#${chosen.length ? new URLSearchParams(chosen) : "rows"}`);
}

function draw(from, count = PAGE) {
  for (const each of list.querySelectorAll(".row")) opened[each.open ? "add" : "delete"](each.line);
  start = from;
  const elements = selected.slice(from, from + count).map(drawLine);
  for (const element of elements) setOpen(element, opened.has(element.line));
  const heading = runs[0] && tag("div.runs", tag("span"), runs.map((run) => tag("b", run)));
  const nothing = !elements.length && tag("p.muted.empty", "No row matches.");
  list.replaceChildren(tag("div.lines", heading, elements, nothing));

  const [first, last, total] = [from + 1, from + elements.length, selected.length].map((each) =>
    each.toLocaleString("en"),
  );
  const filters = [FILTERS[view.show][0], view.q && `search: ${view.q}`, view.block && "one block"];
  const range = elements.length ? `${first} to ${last} of ${total}` : "0";
  byId("count").textContent = `${range} (${filters.filter(Boolean).join(", ")})`;
  byId("previous").hidden = !from;
  byId("next").hidden = from + count >= selected.length;
  byId("expand").textContent = "Open all";
  highlight();
}

function setOpen(element, open) {
  if (open) fill(element);
  element.open = open;
}

function highlight() {
  const terms = termsOf(view.q);
  const marks = window.Highlight && new Highlight();
  if (!marks) return;
  const walker = document.createTreeWalker(list, NodeFilter.SHOW_TEXT);
  while (terms.length && walker.nextNode()) {
    const node = walker.currentNode;
    const words = fold(node.data);
    for (const term of words.length === node.length ? terms : []) {
      for (let at = words.indexOf(term); at >= 0; at = words.indexOf(term, at + term.length)) {
        const ends = { startContainer: node, endContainer: node };
        marks.add(new StaticRange({ ...ends, startOffset: at, endOffset: at + term.length }));
      }
    }
  }
  CSS.highlights.set("found", marks);
}

/** Shows what the address asks for: a row, or a view of the list. */
function follow() {
  const address = location.hash.slice(1);
  if (address.startsWith("row-")) {
    const line = lines.find(anyCell((cell) => `row-${cell.key}` === address));
    if (!line) return;
    if (!selected.includes(line)) select(DEFAULTS);
    const at = selected.indexOf(line);
    draw(at - (at % PAGE));
    const element = list.querySelectorAll(".row")[at % PAGE];
    setOpen(element, true);
    element.classList.add("linked");
    element.firstChild.focus({ preventScroll: true });
    element.scrollIntoView();
  } else if (address.includes("=")) {
    const asked = { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(address)) };
    const isKnown = Object.hasOwn(FILTERS, asked.show) && Object.hasOwn(ORDERS, asked.order);
    select(isKnown ? asked : DEFAULTS);
    byId("rows").scrollIntoView();
  }
}

function turnPage(step) {
  draw(start + step * PAGE);
  byId("rows").scrollIntoView();
}

for (const [value, [label, test, isAlways]] of Object.entries(FILTERS)) {
  if (!isAlways && !lines.some(test)) continue;
  const onclick = () => choose({ show: value, block: value === "all" ? "" : view.block });
  byId("filters").append(withProperties(tag("button", label, " ", tag("b")), { value, onclick }));
}
for (const [value, [label]] of Object.entries(ORDERS)) byId("order").add(new Option(label, value));
byId("search").oninput = ({ target }) => choose({ q: target.value });
byId("order").onchange = ({ target }) => choose({ order: target.value });
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("expand").onclick = ({ target }) => {
  const open = target.textContent === "Open all";
  for (const element of list.querySelectorAll(".row")) setOpen(element, open);
  target.textContent = open ? "Close all" : "Open all";
};
list.addEventListener("toggle", () => view.q && requestAnimationFrame(highlight), true);
addEventListener("hashchange", follow);
// A link to the address that is already shown fires no hashchange.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
addEventListener("beforeprint", () => {
  const before = start;
  draw(0, PRINTED);
  addEventListener("afterprint", () => draw(before), { once: true });
});

list.style.setProperty("--runs", runs.length);
list.classList.toggle("matrix", runs.length > 1);
document.querySelector(".toolbar").hidden = false;
select({});
follow();
