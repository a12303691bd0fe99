// Talking to the server. Addresses are relative, as the app may be mounted at any path.

import { session } from "./storage.js";

let token = session.get("leiac-token");

/** Has a "token" event when the server wants one. */
export const refusals = new EventTarget();

/** Every way in which a request fails. `status` is 0 if the server gave none. */
export class Refusal extends Error {
  constructor(status, error) {
    super(error.message);
    Object.assign(this, { status, error, needsToken: error.kind === "token" });
  }
}

function unanswered(error) {
  throw new Refusal(0, { kind: "network", message: `no answer from the server: ${error.message}` });
}

async function request(route, { body, accept = "application/json", signal, bearer = token } = {}) {
  const headers = { accept, "content-type": "application/json" };
  if (bearer) headers.authorization = `Bearer ${bearer}`;
  const options = { method: body ? "POST" : "GET", headers, signal, body: JSON.stringify(body) };
  const response = await fetch(`api/lmx/${route}`, options).catch(unanswered);
  if (response.ok) return response;
  // An app that this one is mounted in may refuse in a format of its own.
  const { error } = await response.json().catch(() => ({}));
  const refusal = new Refusal(
    response.status,
    error?.message ? error : { message: response.statusText },
  );
  if (refusal.needsToken && bearer === token) refusals.dispatchEvent(new Event("token"));
  throw refusal;
}

const ask = async (route, body) => (await request(route, { body })).json().catch(unanswered);

export const fetchExamples = async () => (await ask("examples")).examples;
export const fetchProject = async () => (await ask("project")).project;
export const compile = (body) => ask("compile", body);
export const save = (body) => ask("save", body);

/** Keeps a token, unless the server refuses it. */
export async function signIn(bearer) {
  await request("project", { bearer });
  session.set("leiac-token", (token = bearer));
}

/** Keeps an integer that is too large for JavaScript as it was written. */
export function parseExactly(text) {
  return JSON.parse(text, (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON
      ? JSON.rawJSON(context.source)
      : value,
  );
}

/** Gives each event of a run as it happens. The last is of type "end". */
export async function* run(body, signal) {
  const response = await request("run", { body, signal, accept: "application/x-ndjson" });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; !(piece = await reader.read().catch(unanswered)).done;) {
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const event of lines.map(parseExactly)) {
      yield event;
      if (event.type === "end") return;
    }
  }
  unanswered(new Error("the reply was cut short"));
}
