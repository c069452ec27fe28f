import { find } from "./dom.js";
import { refresh } from "./live.js";

/** Makes the verify button show its progress. */
export function watchVerify() {
  const form = find("#verify", HTMLFormElement);
  const box = find("#progress", HTMLElement);
  const bar = find("#progress progress", HTMLProgressElement);
  const words = find("#progress p", HTMLElement);
  if (!form || !box || !bar || !words) return;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    box.hidden = bar.hidden = false;
    bar.removeAttribute("value");
    words.textContent = "Bringing the lake up to date and signing it…";
    try {
      const intact = await verify(form, (records) => {
        bar.max = Math.max(Number(form.dataset.records), records);
        bar.value = records;
        words.textContent = `${records.toLocaleString("en")} records checked…`;
      });
      await refresh("outcome", "live");
      words.textContent = intact ? "This check found no fault." : "This check found faults.";
    } catch (error) {
      words.textContent = `The lake could not be checked: ${error instanceof Error ? error.message : error}.`;
    }
    bar.hidden = true;
    form.ariaBusy = null;
  });
}

/**
 * Reads the lines of a check up to its last.
 * @param {HTMLFormElement} form
 * @param {(records: number) => void} progress
 * @returns {Promise<boolean>} whether the lake is intact
 */
async function verify(form, progress) {
  const body = new URLSearchParams({ csrf: find("[name=csrf]", HTMLInputElement, form)?.value ?? "" });
  const response = await fetch(form.action, { method: "POST", body });
  const type = response.headers.get("Content-Type") ?? "";
  if (!type.includes("json") || !response.body) throw new Error("load the page again, and sign in if it asks");
  if (!response.ok) throw new Error((await response.json()).detail);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Error("the check broke off");
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {{done: boolean, intact: boolean, records: number}} */
      const state = JSON.parse(line);
      progress(state.records);
      if (state.done) return state.intact;
    }
  }
}
