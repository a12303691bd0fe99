// The theme follows the system's until it is chosen.

import { byId } from "./dom.js";
import { local } from "./storage.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let chosen = local.get("leiac-theme");

function showTheme() {
  const theme = chosen ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "Light" : "Dark";
  Object.assign(byId("theme"), { textContent: other, ariaLabel: `${other} theme` });
}

systemIsDark.addEventListener("change", showTheme);
byId("theme").addEventListener("click", () => {
  chosen = byId("theme").textContent.toLowerCase();
  local.set("leiac-theme", chosen);
  showTheme();
});
showTheme();
