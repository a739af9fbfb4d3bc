// Moves spare files to trash folders and back, one request a file, and lists what became of each.
import { $, bytes, fill, on, stamp, toast } from "./dom.js";
import { confirmed } from "./forms.js";
import { api } from "./http.js";
import { refresh } from "./live.js";

let busy = false;

// moveEach posts each request's body to url, and has tell word the answer.
async function moveEach(button, url, requests, done, tell) {
  if (busy) return toast("Other files are still being moved.");
  busy = true;
  button.ariaBusy = "true";
  const panel = $("#outcomes");
  $(".rows", panel).replaceChildren();
  panel.hidden = false;
  // A row's own button leaves the page where it is, and has its outcome in a toast.
  const isOfRow = Boolean(button.closest("li"));
  if (!isOfRow) panel.scrollIntoView({ block: "nearest" });
  let [count, size] = [0, 0];
  for (const [i, { path, body }] of requests.entries()) {
    fill(panel, { summary: `File ${i + 1} of ${requests.length}` });
    const row = stamp(panel, { path, outcome: "Checking" });
    $(".rows", panel).append(row);
    try {
      const moved = await api("POST", url, JSON.stringify(body));
      fill(row, { outcome: tell(moved) });
      count++;
      size += moved.size_bytes;
    } catch (problem) {
      $(".meta", fill(row, { outcome: problem.message.replace(`${path} stays.`, "It stays.") })).classList.add("bad");
      if (!problem.refused) break;
    }
  }
  fill(panel, { summary: `${done} ${count} of ${requests.length} ${requests.length === 1 ? "file" : "files"} (${bytes(size)})` });
  busy = false;
  button.ariaBusy = null;
  if (isOfRow && requests.length) toast($(".meta", panel).textContent);
  await refresh();
}

// free moves the file that the button names, or else all that are spare.
async function free(button) {
  const dryRun = "dryRun" in button.dataset;
  let paths = [button.dataset.free];
  if (!button.dataset.free) {
    const { videos } = await api("GET", "/api/v1/space");
    paths = videos.flatMap((video) => video.files).filter((file) => file.role === "spare").map((file) => file.path);
    // The question is about the files as they are now, not as the page was made.
    button.dataset.confirm = `Move ${paths.length} spare ${paths.length === 1 ? "file" : "files"} to a trash folder?`;
  }
  if (!dryRun && !(await confirmed(button))) return;
  const requests = paths.map((path) => ({ path, body: { path, dry_run: dryRun, confirm: !dryRun } }));
  const done = dryRun ? "Would move" : "Moved";
  await moveEach(button, "/api/v1/space/free", requests, done, (moved) => `${done} to ${moved.trash_path}`);
}

// putBack does so for the file that the button names, or else for all.
async function putBack(button) {
  const { files } = await api("GET", "/api/v1/space/moved");
  const named = files.filter((file) => !button.dataset.putBack || file.trash_path === button.dataset.putBack);
  const requests = named.map(({ path, trash_path }) => ({ path, body: { trash_path } }));
  await moveEach(button, "/api/v1/space/undo", requests, "Put back", () => "It is back.");
}

on("click", "[data-free]", (button) => free(button).catch((problem) => toast(problem.message)));
on("click", "[data-put-back]", (button) => putBack(button).catch((problem) => toast(problem.message)));

if ($("#space")) addEventListener("beforeunload", (event) => busy && event.preventDefault());
