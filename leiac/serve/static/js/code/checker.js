// Compiles what is being typed: one request at a time, until the reply is for the latest text.

import * as api from "../api.js";

const TYPING_PAUSE_MS = 250;
const RETRY_PAUSE_MS = 1500;

export class Checker {
  #wanted = null;
  #answered = null;
  #working = null;
  #timer = 0;

  /** One of these gets the server's reply to the latest submission, or its Refusal. */
  constructor(onCompiled, onRefused) {
    Object.assign(this, { onCompiled, onRefused });
  }

  check(submission, atOnce) {
    this.#wanted = submission;
    this.#settleAfter(atOnce ? 0 : TYPING_PAUSE_MS);
  }

  /** Resolves when the latest submission has been answered. */
  settle() {
    clearTimeout(this.#timer);
    return (this.#working ??= this.#work().finally(() => (this.#working = null)));
  }

  #settleAfter(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.settle(), milliseconds);
  }

  async #work() {
    while (this.#answered !== this.#wanted) {
      const sent = this.#wanted;
      const reply = await api.compile(sent).catch((refusal) => refusal);
      if (sent !== this.#wanted) continue;
      if (reply instanceof api.Refusal) {
        // A server that is full or out of reach may soon answer.
        if (reply.status === 429 || reply.status === 0) this.#settleAfter(RETRY_PAUSE_MS);
        return reply.status === 429 || this.onRefused(reply);
      }
      this.#answered = sent;
      this.onCompiled(reply);
    }
  }
}
