// Talking to the server. Addresses are relative, as the app may be mounted at any path.

import { byId } from "./dom.js";

let signingIn = null;

/** Resolves to whether a token was given. Requests that are refused together share one dialog. */
function signIn() {
  signingIn ??= new Promise((resolve) => {
    const [dialog, field] = [byId("sign-in"), byId("token")];
    field.value = "";
    dialog.showModal();
    dialog.onclose = () => {
      signingIn = null;
      if (field.validity.valid) sessionStorage.setItem("leiac-token", field.value.trim());
      resolve(field.validity.valid);
    };
  });
  return signingIn;
}

export class Refusal extends Error {
  constructor(status, error) {
    super(error.message);
    Object.assign(this, { status, error });
  }
}

async function request(route, { body, accept = "application/json", signal } = {}) {
  const token = sessionStorage.getItem("leiac-token");
  const headers = { accept, "content-type": "application/json" };
  if (token) headers.authorization = `Bearer ${token}`;
  const method = body ? "POST" : "GET";
  const response = await fetch(`api/lmx/${route}`, {
    method,
    headers,
    signal,
    body: JSON.stringify(body),
  });
  if (response.ok) return response;
  // An app that this one is mounted in may refuse in a format of its own.
  const { error } = await response.json().catch(() => ({}));
  if (error?.kind === "token" && (await signIn())) return request(route, { body, accept, signal });
  throw new Refusal(response.status, error?.message ? error : { message: response.statusText });
}

export const fetchExamples = async () => (await (await request("examples")).json()).examples;

export const compile = async (body) => (await request("compile", { body })).json();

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
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const event of lines.map(parseExactly)) {
      yield event;
      if (event.type === "end") return;
    }
  }
  throw new Error("the reply was cut short");
}
