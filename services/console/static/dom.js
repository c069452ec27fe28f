/**
 * Finds an element that a page may lack.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T | null}
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  return element instanceof type ? element : null;
}

/**
 * Makes an element. Strings become text, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * Loads a page of the console. If the sign-in has ended, it goes to sign in again.
 * @param {string} address
 * @returns {Promise<Document>}
 */
export async function load(address) {
  const response = await fetch(address);
  if (response.redirected) location.reload();
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/**
 * Runs a task again and again while the page is in view, never two at once.
 * @param {number} seconds
 * @param {() => Promise<void>} task
 */
export function repeat(seconds, task) {
  setTimeout(async () => {
    if (!document.hidden) await task();
    repeat(seconds, task);
  }, seconds * 1000);
}
