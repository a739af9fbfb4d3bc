// The grid: previews, arrow keys, search as you type, and more of it on request.
import { $, $$, on, toast } from "./dom.js";
import { refresh } from "./live.js";

// A pointer that only passes over a card should not start a download.
const previewDelay = 150;
const typingDelay = 180;

let preview = {};

function startPreview(card) {
  if (preview.card === card || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  stopPreview();
  const video = Object.assign(document.createElement("video"), { muted: true, loop: true, autoplay: true, playsInline: true });
  video.dataset.keep = "";
  video.onplaying = () => video.classList.add("playing");
  const timer = setTimeout(() => {
    video.src = card.dataset.preview;
    $(".frame", card).append(video);
  }, previewDelay);
  preview = { card, video, timer };
}

function stopPreview() {
  clearTimeout(preview.timer);
  preview.video?.remove();
  preview.video?.removeAttribute("src");
  preview.video?.load(); // gives up its connection
  preview = {};
}

for (const type of ["pointerover", "focusin"]) on(type, ".card", startPreview);
for (const type of ["pointerout", "focusout"]) {
  on(type, ".card", (card, event) => card === preview.card && !card.contains(event.relatedTarget) && stopPreview());
}

on("keydown", "#grid .card", (card, event) => {
  const cards = $$("#grid .card");
  const columns = getComputedStyle($("#grid")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const index = cards.indexOf(card) + step;
  (index < 0 ? $("#search input") : cards[Math.min(index, cards.length - 1)]).focus();
});

on("keydown", "#search input", (_, event) => {
  if (event.key !== "ArrowDown" || event.isComposing) return;
  event.preventDefault();
  $("#grid .card")?.focus();
});

let typing;

function search(form) {
  clearTimeout(typing);
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh().catch((problem) => toast(problem.message));
}

on("input", "#filters", (form, event) => {
  clearTimeout(typing);
  typing = setTimeout(search, event.target.type === "search" ? typingDelay : 0, form);
});
on("submit", "#filters", (form, event) => {
  event.preventDefault();
  search(form);
});

on("click", "#more", async (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const shown = $$("#grid .card").length;
  history.replaceState(null, "", link.href);
  // The focus would drag the window along with the link.
  link.blur();
  await refresh().catch((problem) => toast(problem.message));
  $$("#grid .card")[shown]?.focus({ preventScroll: true });
});

// An action that leads back to the library returns to this search and this place in it. See forms.js.
if ($("#grid")) {
  addEventListener("pagehide", () => (sessionStorage.library = JSON.stringify({ url: location.pathname + location.search, top: scrollY })));
  if (sessionStorage.returning) scrollTo({ top: JSON.parse(sessionStorage.library).top });
}
sessionStorage.removeItem("returning");

if (location.hash === "#search") addEventListener("load", () => $("#search input")?.focus());
