// The tabs of the run's panel.

import { byId, confineSelectAll } from "../dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const paneOf = (tab) => byId(tab.getAttribute("aria-controls"));

export function selectTab(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    paneOf(tab).hidden = tab !== chosen;
  }
}

tabs.forEach((tab, index) => {
  confineSelectAll(paneOf(tab));
  tab.addEventListener("click", () => selectTab(tab));
  tab.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    selectTab(tabs.at(next % tabs.length));
    tabs.at(next % tabs.length).focus();
  });
});
selectTab(tabs[0]);
