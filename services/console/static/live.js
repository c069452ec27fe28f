import { drawCharts } from "./charts.js";
import { find, load, make, repeat } from "./dom.js";

/**
 * Brings parts of the page up to date, and marks the rows that are new.
 * @param {string[]} ids
 */
export async function refresh(...ids) {
  const page = await load(location.href);
  for (const row of page.querySelectorAll("tr[id]")) {
    row.classList.toggle("fresh", !document.getElementById(row.id));
  }
  for (const id of ids) {
    document.getElementById(id)?.replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
  }
  drawCharts();
}

/** Runs the live tail, which waits while the keyboard or a selection is in it. */
export function followRecords() {
  const region = find("#live[data-every]", HTMLElement);
  const state = find("#live-state", HTMLElement);
  if (!region || !state) return;
  repeat(Number(region.dataset.every), async () => {
    const busy = region.contains(document.activeElement) || getSelection()?.isCollapsed === false;
    try {
      if (!busy) await refresh(region.id);
      state.textContent = busy ? "Paused while you read" : "Live";
    } catch {
      state.textContent = "No answer; trying again";
    }
  });
}

/** Shows a switch that is flipped while the page is open. */
export function followSwitches() {
  const banner = find("#banner", HTMLElement);
  if (!banner) return;
  repeat(5, async () => {
    const now = await load(banner.dataset.from ?? "").then(
      (page) => page.body,
      () =>
        make("div", "", make("div", "banner unknown", "The console does not answer. This page may be out of date.")),
    );
    // A screen reader would read it out at every change.
    if (now.textContent?.trim() !== banner.textContent?.trim()) banner.replaceChildren(...now.childNodes);
  });
}
