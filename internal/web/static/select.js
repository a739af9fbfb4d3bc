// Selects videos in the grid or in the trash, and changes them all at once.
// A row takes part with <input data-pick value=ID>, and #selection is the bar of actions.
import { $, $$, fill, on, onKey, toast } from "./dom.js";
import { confirmed, whileBusy } from "./forms.js";
import { api } from "./http.js";
import { refresh } from "./live.js";

const boxes = () => $$("[data-pick]");
const picked = () => boxes().filter((box) => box.checked);
const videos = (count) => `${count.toLocaleString()} ${count === 1 ? "video" : "videos"}`;

// beyond holds the ids of all that the filters find, once the user has asked for those that are not shown too.
let beyond = null;
let lastPicked;

const selectedIDs = () => beyond?.ids ?? picked().map((box) => box.value);

function show() {
  const bar = $("#selection");
  if (!bar) return;
  const count = selectedIDs().length;
  bar.hidden = count === 0;
  fill(bar, { count: `${count.toLocaleString()} selected` });
  $("#select-all").hidden = Boolean(beyond) || (count === boxes().length && !$("#grid + .pager"));
}

function pickAll(checked) {
  beyond = null;
  for (const box of boxes()) box.checked = checked;
  show();
}

// With Shift, the rows since the last one follow it.
function afterPick(box, withRange) {
  const all = boxes();
  const [from, to] = [all.indexOf(lastPicked), all.indexOf(box)].sort((a, b) => a - b);
  if (withRange && from >= 0) for (const other of all.slice(from, to + 1)) other.checked = box.checked;
  [lastPicked, beyond] = [box, null];
  show();
}

function toggle(card, withRange) {
  const box = $("[data-pick]", card.closest("li"));
  box.checked = !box.checked;
  afterPick(box, withRange);
}

on("click", "[data-pick]", (box, event) => afterPick(box, event.shiftKey));
on("click", "#grid .card", (card, event) => {
  if (!picked().length || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  toggle(card, event.shiftKey);
});
on("click", "#select-none", () => pickAll(false));
on("click", "#select-all", (button) =>
  whileBusy(button, async () => {
    pickAll(true);
    if (!$("#grid + .pager")) return;
    // The ids are fixed now, so that a video which arrives later is not changed unseen.
    const found = await api("POST", "/api/v1/videos/delete", `{"select": ${$("#grid").dataset.selection}, "dry_run": true}`);
    beyond = { ids: found.videos.map((video) => video.id), selection: $("#grid").dataset.selection };
    show();
  }).catch((problem) => toast(problem.message)),
);

document.addEventListener("refreshed", () => {
  if (beyond && beyond.selection !== $("#grid")?.dataset.selection) beyond = null;
  if (beyond) {
    const ids = new Set(beyond.ids);
    for (const box of boxes()) box.checked = ids.has(box.value);
  }
  show();
});
addEventListener("pageshow", show);

if ($("#selection")) {
  onKey({ x: () => document.activeElement.matches("#grid .card") && toggle(document.activeElement, false) });
  // Not by onKey, which gives way to the checkbox that has the focus.
  document.addEventListener("keydown", (event) => event.key === "Escape" && !event.target.closest("dialog, form") && pickAll(false));
}

// change sends one of the API's requests for many videos, and says what came of it.
async function change(action, done, rest = {}) {
  const result = await api("POST", `/api/v1/videos/${action}`, JSON.stringify({ select: { ids: selectedIDs() }, ...rest }));
  if (action !== "edit") pickAll(false);
  await refresh();
  const refused = result.refused.length ? ` ${videos(result.refused.length)} could not be: ${result.refused[0].detail}.` : "";
  const ids = result.videos.map((video) => video.id);
  const canUndo = action === "delete" && ids.length && "undoable" in $("#selection").dataset;
  toast(`${videos(ids.length)} ${done}.${refused}`, canUndo && "POST /api/v1/videos/restore", JSON.stringify({ select: { ids } }));
}

on("click", "#selection [data-change-all]", async (button) => {
  const { changeAll, done, changes, confirm } = button.dataset;
  if (confirm && !(await confirmed(button))) return;
  whileBusy(button, () => change(changeAll, done, changes && { changes: JSON.parse(changes) })).catch((problem) => toast(problem.message));
});

on("submit", "#tag-many form", (form, event) => {
  event.preventDefault();
  const tags = form.elements.tags.value.split(",").map((tag) => tag.trim()).filter(Boolean);
  const button = event.submitter;
  whileBusy(button, async () => {
    await change("edit", button.dataset.done, { changes: { [button.value]: tags } });
    $("#tag-many").close();
    form.reset();
  }).catch((problem) => toast(problem.message));
});

on("sending", "#export-many button", (_, { detail }) => (detail.body.video_ids = selectedIDs()));
