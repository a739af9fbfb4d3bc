// Small helpers for the document.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

// on handles an event for every element that matches, now or after a refresh.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// onKey binds shortcuts, which give way to typing, dialogs and the browser's own.
export function onKey(bindings) {
  document.addEventListener("keydown", (event) => {
    const action = bindings[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const taken = "dialog, textarea, select, input:not(.seek, .timeline *)" + (event.key === " " ? ", button, summary" : "");
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.closest(taken)) return;
    event.preventDefault();
    action();
  });
}

// fill sets the text of root's data-slot elements.
export function fill(root, texts) {
  for (const [slot, text] of Object.entries(texts)) $(`[data-slot="${slot}"]`, root).textContent = text;
  return root;
}

// stamp makes a filled copy of the <template> in root.
export const stamp = (root, texts) => fill($("template", root).content.firstElementChild.cloneNode(true), texts);

const undoMilliseconds = 30_000;
let toastTimer;

// toast says something for a moment. With undo, a request as data-api has it,
// it offers an Undo button, and stays long enough to reach that by keyboard.
export function toast(text, undo, body = "") {
  $("#toast").textContent = text;
  if (undo) {
    const button = Object.assign(document.createElement("button"), { id: "undo", className: "small", textContent: "Undo" });
    // The grid is renewed in place. Other pages have a player to start again.
    const then = $("#filters") ? "" : location.pathname + location.search;
    Object.assign(button.dataset, { api: undo, body, then, done: "Undone." });
    $("#toast").append(button);
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").replaceChildren(), undo ? undoMilliseconds : 2500 + 50 * text.length);
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const pad = (n) => String(n % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes)}`}:${pad(whole)}`;
}

export function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  const amount = count / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
