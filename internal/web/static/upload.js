// Uploads video files, one at a time. Each becomes a run of its own, whose outcome its row shows.
import { $, bytes, fill, on, stamp } from "./dom.js";
import { api } from "./http.js";

let queue = Promise.resolve();
let unsent = 0;

const pollMilliseconds = 700;
const stages = { fingerprint: "Looking for copies", media: "Making previews" };
const outcomes = { imported: "Imported", duplicate: "Duplicate", failed: "Failed", skipped: "Skipped" };

async function upload(file, row) {
  const title = file.name.replace(/(.)\.[^.]+$/, "$1");
  try {
    const run = await api("POST", `/api/v1/imports/upload?${new URLSearchParams({ title })}`, file, (share) => {
      $("progress", row).value = share || 0;
      fill(row, { state: `${bytes(share * file.size || 0)} of ${bytes(file.size)}` });
    });
    $("progress", row).removeAttribute("value");
    Object.assign($("a", row), { href: `/runs/${run.run_id}`, textContent: "See the run", hidden: false });
    // The next file need not wait for this one's outcome.
    follow(run.run_id, row);
  } catch (problem) {
    end(row, { status: "failed", message: problem.message });
  }
  unsent--;
}

// follow shows how far a run's one item is, until it ends.
async function follow(runID, row) {
  for (;;) {
    try {
      const [item] = (await api("GET", `/api/v1/runs/${runID}/items`)).items;
      if (item.status in outcomes) return end(row, item);
      fill(row, { state: item.message || stages[item.stage] || "Checking the file" });
    } catch (problem) {
      fill(row, { state: problem.message });
      // A server that is down may come back, and then carries on with the run.
      if (problem.refused) return $(".transfer", row).remove();
    }
    await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
  }
}

function end(row, { status, message, video }) {
  const text = message ? message[0].toUpperCase() + message.slice(1) : "It is in the library.";
  fill(row, { state: text, outcome: outcomes[status] });
  Object.assign($(".pill", row), { className: `pill ${status}`, hidden: false });
  $(".meta", row).classList.toggle("bad", status === "failed");
  $(".transfer", row).remove();
  if (video) Object.assign($("a", row), { href: `/videos/${video.id}`, textContent: "See the video" });
}

on("files", "#upload", (section, { detail: files }) => {
  for (const file of files) {
    const row = stamp(section, { name: file.name, state: "Waiting" });
    $(".rows", section).append(row);
    unsent++;
    queue = queue.then(() => upload(file, row));
  }
});

if ($("#upload")) addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());
