// The dialog that asks for the server's token.

import * as api from "./api.js";
import { byId } from "./dom.js";

const [dialog, field, again] = ["sign-in", "token", "sign-in-again"].map(byId);

function showFault(text) {
  byId("token-fault").textContent = text;
  field.ariaInvalid = String(Boolean(text));
}

export const needsToken = () => !again.hidden;

export function askForToken() {
  again.hidden = false;
  if (dialog.open) return;
  field.value = "";
  showFault("");
  dialog.showModal();
}

export function onSignIn(listener) {
  dialog.querySelector("form").addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await api.signIn(field.value.trim());
    } catch (refusal) {
      field.select();
      return showFault(refusal.needsToken ? "That is not this server's token." : refusal.message);
    }
    again.hidden = true;
    dialog.close();
    listener();
  });
}

// One who has closed the dialog is not asked again at every keystroke.
api.refusals.addEventListener("token", () => needsToken() || askForToken());
again.addEventListener("click", askForToken);
