// Follows a run's log. The rest of its page is kept up to date by live.js.
import { $ } from "./dom.js";
import { api } from "./http.js";

async function catchUp(log) {
  for (let more = true; more; ) {
    const { lines, next_cursor } = await api("GET", `${log.dataset.from}?after=${log.dataset.after}&limit=1000`);
    if (!lines.length) return;
    // Whoever has scrolled up to read is left there.
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 30;
    log.append(lines.map((line) => `${line.text}\n`).join(""));
    if (atEnd) log.scrollTop = log.scrollHeight;
    log.dataset.after = lines.at(-1).id;
    more = next_cursor !== null;
  }
}

function follow(log) {
  let reading = Promise.resolve();
  // One reading at a time, or lines would repeat. The next makes up for one that fails.
  const read = () => (reading = reading.then(() => catchUp(log)).catch(() => {}));
  log.scrollTop = log.scrollHeight;
  document.addEventListener("refreshed", read);
  read();
}

if ($("#log")) follow($("#log"));
