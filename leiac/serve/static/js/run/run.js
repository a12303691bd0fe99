// One run, as data. It goes on, and keeps what it got, while another program is shown.

import * as api from "../api.js";

export class Run {
  /** Then "finished", "failed" or "stopped". */
  state = "running";
  isReplay = false;
  output = "";
  warnings = [];
  trace = [];
  /** By number: `{request, model}`, and the `record` once it has ended. */
  requests = new Map();
  usage = null;
  value = null;
  /** The server's error, with its `status`. */
  failure = null;
  seconds = 0;

  #controller = new AbortController();
  #started = performance.now();
  #onChange;

  /** `prepare` resolves to the body of the request. */
  constructor(prepare, onChange) {
    this.#onChange = onChange;
    this.#follow(prepare).catch((error) => {
      if (!(error instanceof api.Refusal)) throw error;
      this.#end("failed", { failure: { status: error.status, ...error.error } });
    });
  }

  get isRunning() {
    return this.state === "running";
  }

  stop() {
    this.#controller.abort();
    this.#end("stopped");
  }

  async #follow(prepare) {
    const body = await prepare();
    this.isReplay = body.replay;
    for await (const event of api.run(body, this.#controller.signal)) {
      if (!this.isRunning) return;
      this.#take(event);
      this.#onChange();
    }
  }

  #take({ type, ...event }) {
    const milliseconds = Math.round(performance.now() - this.#started);
    if (type === "output") this.output += event.text;
    else if (type === "warning") this.warnings.push(event.text.replace("[warning] ", ""));
    else if (type === "trace") this.trace.push({ milliseconds, event: event.event });
    else if (type === "sending") this.requests.set(event.number, event);
    else if (type === "request") {
      const { number, record, usage } = event;
      this.requests.set(number, { ...this.requests.get(number), request: record.Request, record });
      this.usage = usage;
    } else if (type === "end") {
      const { status, error, result } = event;
      const outcome = {
        usage: result.usage,
        value: result.value,
        failure: error && { status, ...error },
      };
      this.#end(error ? "failed" : "finished", outcome);
    }
  }

  #end(state, outcome) {
    if (!this.isRunning) return;
    Object.assign(this, outcome, { state, seconds: (performance.now() - this.#started) / 1000 });
    this.#onChange();
  }
}
