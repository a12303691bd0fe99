// Draws one line of the list of rows. Text only ever enters the page as a text node.

const { runs, hasBlocks, hasBaseline, lines, texts } = JSON.parse(
  document.getElementById("data").textContent,
);
const PREVIEW = 400;
const CHIP = 24;
const MOVES = {
  newly_failing: "newly failing",
  newly_passing: "newly passing",
  changed: "changed",
  added: "new row",
  ambiguous: "not compared",
};

/** `selector` is an element's name and its classes. Children that are falsy are left out. */
function tag(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const withProperties = Object.assign;
const text = (at) => texts[at ?? 0];
const badge = (word, tone = word) => tag(`span.badge.${tone}`, word);
const preview = (selector, words) => words && tag(`p.text.${selector}`, words.slice(0, PREVIEW));

function drawLine(line) {
  const first = line.cells.find(Boolean);
  const link = withProperties(tag("a.name", text(line.name)), {
    href: `#row-${first.key}`,
    dir: "auto",
    title: "Link to this row",
  });
  const block = hasBlocks && line.block && tag("p.muted.text", text(line.block));
  const subject = tag("div.subject", link, block, inputPreview(line, first.input ?? []));
  const summary = tag("summary", subject, line.cells.map(drawOutcome));
  const element = withProperties(tag("details.row", summary), { id: `row-${first.key}`, line });
  // The toggle event comes too late for printing, and lets an empty body flash.
  summary.addEventListener("click", () => fill(element));
  element.addEventListener("toggle", () => element.open && fill(element));
  return element;
}

function inputPreview(line, fields) {
  const others = fields.filter(([, value]) => value !== line.name).slice(0, 4);
  return tag(
    "div.preview",
    others.map(([name, value]) =>
      tag("p.pair", name && tag("span.muted", text(name)), preview("clamp", text(value))),
    ),
  );
}

function drawOutcome(cell, column) {
  const run = runs[column] && tag("p.run", runs[column]);
  if (!cell) return tag("div.outcome", run, tag("p.muted", "not in this run"));
  const before = cell.before ? `, was ${text(cell.before)}` : "";
  const marks = tag(
    "p.marks",
    cell.unscored ? badge("unscored", "wrong") : badge(cell.verdict),
    cell.drifts && badge("drifted", "failed"),
    cell.move && badge(MOVES[cell.move] + before, cell.move),
    cell.metrics?.map(drawMetric),
    tag("span.muted.facts", cell.facts),
  );
  // A judge may speak after the agent, so the answer is the last reply of the first speaker.
  const replies = cell.steps?.filter((step) => step.reply) ?? [];
  const reply = replies.findLast((step) => step.agent === replies[0].agent)?.reply;
  const error = text(cell.errors?.[0] ?? cell.drifts?.[0].message).split("\n")[0].replace(/^.*?: error: /, "");
  const note = preview(cell.verdict === "failed" || cell.drifts ? "clamp.bad" : "clamp.muted", error);
  const previews = tag("div.preview", preview("clamp", text(reply)), note);
  return tag(`div.outcome.is-${cell.drifts ? "failed" : cell.verdict}`, run, marks, previews);
}

function drawMetric([name, value, isFalse]) {
  const shown = tag("bdi", text(value).slice(0, PREVIEW));
  return tag(isFalse ? "span.chip.false" : "span.chip", tag("bdi.muted", text(name)), " ", shown);
}

/** Adds a line's body, the first time that it is opened. */
function fill(element) {
  if (element.childElementCount > 1) return;
  const { line } = element;
  const place = tag("p.place", [text(line.block), text(line.place)].filter(Boolean).join(" · "));
  const inputs = line.cells.map((cell) => JSON.stringify(cell?.input));
  const isShared = inputs.every((each) => each === inputs[0]);
  const shared = isShared && drawFields("Input", line.cells[0]?.input);
  const columns = line.cells.map((cell, column) =>
    tag(
      "div.column",
      runs[column] && tag("h3", runs[column]),
      cell && [!isShared && drawFields("Input", cell.input), drawDetail(cell, line)],
    ),
  );
  element.append(tag("div.body", place, shared, tag("div.columns", columns)));
}

function drawDetail(cell, line) {
  const commands = new Set(cell.drifts?.map((drift) => drift.command).filter(Boolean));
  const steps = cell.steps?.map((step, at) => drawStep(step, at + 1, cell.time));
  return [
    cell.errors?.map((at) => tag(cell.verdict === "failed" ? "p.text.error" : "p.text", text(at))),
    cell.drifts?.map(({ message, diffs }) => [
      tag("p.text.error", text(message)),
      diffs.map((at) => document.getElementById(`diff-${at}`).content.cloneNode(true)),
    ]),
    [...commands].map((at) =>
      tag("div", tag("p.muted", "To record again:"), tag("code.command", text(at))),
    ),
    steps && [tag("h4", "Trace of ", tag("bdi", text(line.name))), tag("div.steps", steps)],
    cell.metrics?.some(isCutOff) && drawFields("Metrics", cell.metrics),
  ];
}

const isCutOff = ([name, value]) => text(name).length + text(value).length > CHIP;
const said = (label, at, style = "") =>
  tag(`div.said${style}`, tag("span.side.text", label), tag("p.text", text(at)));

function drawFields(title, fields) {
  const entries = fields?.map(([name, value]) => said(text(name), value));
  return entries && [tag("h4", title), tag("div.fields", entries)];
}

function drawStep(step, number, total) {
  const bar = tag(`span.span.${step.isBad ? "failed" : step.isTool ? "tool" : "turn"}`);
  bar.style.left = `${(100 * (step.start ?? 0)) / (total || 1)}%`;
  bar.style.width = `${(100 * (step.length ?? 0)) / (total || 1)}%`;
  const title = tag(
    "p.title",
    tag("span.muted", `${number}. ${step.isTool ? "tool" : "model"}`),
    tag("b.text", text(step.name) || "default"),
    step.agent && tag("span.agent", tag("span.muted", "by "), tag("bdi", text(step.agent))),
    step.status && badge(text(step.status), step.isBad ? "failed" : "skipped"),
    tag("span.muted.facts", text(step.facts)),
  );
  return tag(
    "div.step",
    title,
    withProperties(tag("div.lane", bar), { title: `Starts at ${step.start ?? 0} ms` }),
    drawRequest(step),
    step.reply && said("reply", step.reply, ".reply"),
    step.calls && said("calls", step.calls, ".reply.code"),
    step.arguments?.map(([name, value]) => said(text(name), value, ".code")),
    step.result && said("result", step.result, ".reply.code"),
    step.error && said("error", step.error, ".bad"),
  );
}

/** A request that goes on from an earlier one mostly repeats the steps above, so it is folded. */
function drawRequest({ messages = [], tools, continues, kept }) {
  const parts = [messages.map(([role, at]) => said(text(role), at)), tools && said("tools", tools)];
  if (!continues) return parts;
  const summary = `Request: ${kept} message(s) of step ${continues}, and ${messages.length} more`;
  const isNews = messages.some(([role]) => text(role) === "user");
  return withProperties(tag("details.request", tag("summary", summary), parts), { open: isNews });
}
