// Files dropped on a data-drop element, or chosen with the file input in it.
// A text file goes into the element's textarea; without one, it gets a "files" event.
import { $, on, toast } from "./dom.js";

// No text that the API takes is larger.
const maxTextBytes = 10e6;
const dropped = new WeakMap();

// droppedBytes returns, in base64, the file that a data-bytes textarea still shows
// unedited. The server knows more encodings than the preview does.
export function droppedBytes(textarea) {
  const file = dropped.get(textarea);
  if (!("bytes" in textarea.dataset) || file?.text !== textarea.value) return undefined;
  return btoa(Array.from(file.bytes, (byte) => String.fromCharCode(byte)).join(""));
}

async function take(zone, files) {
  const textarea = $("textarea", zone);
  if (!textarea) return zone.dispatchEvent(new CustomEvent("files", { detail: files, bubbles: true }));
  const [file] = files;
  if (file.size > maxTextBytes) return toast(`${file.name} is over the limit of 10 MB for a text file.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  textarea.value = new TextDecoder(encoding).decode(bytes);
  dropped.set(textarea, { bytes, text: textarea.value });
  const name = $("[name=file_name]", zone);
  if (name) name.value = file.name;
}

on("dragover", "[data-drop]", (zone, event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.add("dragging");
});
on("dragleave", "[data-drop]", (zone) => zone.classList.remove("dragging"));
on("drop", "[data-drop]", (zone, event) => {
  zone.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  take(zone, [...event.dataTransfer.files]).catch(() => toast("That cannot be read as a file."));
});
on("change", "[data-drop] [type=file]", (input) => {
  if (input.files.length) take(input.closest("[data-drop]"), [...input.files]);
  input.value = ""; // so that choosing the same file again is a change
});
