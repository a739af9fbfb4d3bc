// Keeps a page up to date by having the server render it again and patching in
// the difference, so that focus, typing, scrolling and playback carry on.
// An element with data-keep belongs to a script and is left alone.
import { $, $$, toast } from "./dom.js";
import { fetchPage } from "./http.js";

// These attributes are the user's doing or a script's, never the server's.
const local = new Set(["open", "disabled", "aria-busy", "aria-invalid", "aria-describedby"]);
const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

let latest = 0;
let timer;

// refresh shows the page at url. Of several calls under way, the last one wins.
export async function refresh(url = location.href) {
  const call = ++latest;
  clearTimeout(timer);
  try {
    const page = await fetchPage(url);
    if (call !== latest) return;
    localize(page);
    patch(document.body, page.body);
    document.title = page.title;
    document.dispatchEvent(new Event("refreshed"));
    poll();
  } catch (problem) {
    // A server that is down may come back, but a refusal will stand.
    if (call === latest && !problem.refused) poll();
    throw problem;
  }
}

function poll() {
  const interval = $("main").dataset.poll;
  if (interval) timer = setTimeout(() => (document.hidden ? poll() : refresh().catch((e) => toast(e.message))), interval);
}

function localize(root) {
  for (const time of $$("time", root)) {
    time["local" in time.dataset ? "textContent" : "title"] = localTime.format(new Date(time.dateTime));
  }
}

const kept = (node) => node.hasAttribute?.("data-keep");
const idOf = (node) => node.getAttribute?.("id");

function patch(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  if (kept(node)) return;
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (local.has(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }

  const stale = new Set(node.childNodes);
  let next = node.firstChild;
  for (const child of [...wanted.childNodes]) {
    const match = counterpart(child, next);
    if (match) {
      patch(match, child);
      stale.delete(match);
      next = match.nextSibling;
    } else {
      node.insertBefore(child, next);
    }
  }
  for (const child of stale) if (!kept(child)) child.remove();
}

// counterpart finds the node, from a given sibling on, that stands for wanted.
// One without an id looks no further than the next that has one.
function counterpart(wanted, from) {
  for (let node = from; node; node = node.nextSibling) {
    if (node.nodeName === wanted.nodeName && idOf(node) === idOf(wanted) && kept(node) === kept(wanted)) return node;
    if (idOf(node) && !idOf(wanted) && !kept(node)) break;
  }
}

localize(document);
poll();

// A browser goes back to the page as it last had it, and what it lists may have changed since.
addEventListener("pageshow", (event) => {
  const cameBack = event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (cameBack) refresh().catch((problem) => toast(problem.message));
});
