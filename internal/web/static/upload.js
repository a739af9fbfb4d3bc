// Uploads video files, one at a time. Each becomes a run of its own.
import { $, bytes, fill, on, stamp } from "./dom.js";
import { api } from "./http.js";

let queue = Promise.resolve();
let unsent = 0;

async function upload(file, row) {
  const title = file.name.replace(/(.)\.[^.]+$/, "$1");
  try {
    const run = await api("POST", `/api/v1/imports/upload?${new URLSearchParams({ title })}`, file, (share) => {
      $("progress", row).value = share || 0;
      fill(row, { state: `${bytes(share * file.size || 0)} of ${bytes(file.size)}` });
    });
    fill(row, { state: "Uploaded. Its run checks it and looks for copies." });
    Object.assign($("a", row), { href: `/runs/${run.run_id}`, hidden: false });
  } catch (problem) {
    $(".meta", fill(row, { state: problem.message })).classList.add("bad");
  }
  $(".transfer", row).remove();
  unsent--;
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
