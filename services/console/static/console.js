import { drawCharts } from "./charts.js";
import { find } from "./dom.js";
import { followRecords, followSwitches } from "./live.js";
import { watchVerify } from "./verify.js";

function watchTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement.dataset;
  dark.addEventListener("change", drawCharts);
  find("#theme", HTMLButtonElement)?.addEventListener("click", () => {
    const system = dark.matches ? "dark" : "light";
    const next = (root.theme || system) === "dark" ? "light" : "dark";
    // Going back to the system's theme also follows its later changes.
    root.theme = next === system ? "" : next;
    localStorage.setItem("theme", root.theme);
    drawCharts();
  });
}

function watchKeysAndMenus() {
  const open = () => [...document.querySelectorAll("details.menu[open]")];
  document.addEventListener("click", ({ target }) => {
    for (const menu of open()) menu.toggleAttribute("open", target instanceof Node && menu.contains(target));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      for (const menu of open()) {
        menu.removeAttribute("open");
        find("summary", HTMLElement, menu)?.focus();
      }
    } else if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      find("#jump", HTMLInputElement)?.focus();
    }
  });
}

/** Shows that a page is on its way, and keeps a form from being sent twice. */
function watchLoading() {
  // The second half of a double click could land on the next page, and approve the next call.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) event.preventDefault();
  });
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || !(form instanceof HTMLFormElement)) return;
    // Only briefly: a kill that hangs must be possible to send again.
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
    setTimeout(() => form.removeAttribute("aria-busy"), 3000);
  });
  addEventListener("beforeunload", () => {
    document.body.classList.add("loading");
    setTimeout(() => document.body.classList.remove("loading"), 8000); // a download leaves the page as it is
  });
  addEventListener("pageshow", () => document.body.classList.remove("loading"));
}

/** Asks for a switch's target only where its scope has one. */
function watchScope() {
  const scope = find("#scope", HTMLSelectElement);
  const target = find("#target", HTMLInputElement);
  if (!scope || !target) return;
  const update = () => {
    target.disabled = !scope.selectedOptions[0].hasAttribute("data-targeted");
  };
  scope.addEventListener("change", update);
  update();
}

/** Keeps a notice from showing again on reload. */
function dropNotice() {
  const address = new URL(location.href);
  if (!address.searchParams.has("notice")) return;
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
}

dropNotice();
watchTheme();
watchKeysAndMenus();
watchLoading();
watchScope();
watchVerify();
followRecords();
followSwitches();
drawCharts();
const current = find(".side [aria-current]", HTMLElement);
current?.parentElement?.scrollTo({ left: current.offsetLeft - innerWidth / 3 }); // on a phone the menu scrolls
