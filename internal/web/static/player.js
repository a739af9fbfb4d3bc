// The player's controls. They replace the browser's, which cannot show scrub pictures.
import { $, clock, onKey } from "./dom.js";
import { whyNotServed } from "./http.js";

const speeds = [1, 1.25, 1.5, 2, 0.5];
const idleAfter = 2500;
const stepSeconds = 5;

function play(player) {
  const [video, seek, volume] = ["video", ".seek", ".volume"].map((selector) => $(selector, player));
  const toggle = () => (video.paused ? video.play().catch(() => {}) : video.pause()); // "error" tells of a failure
  const mute = () => (video.muted = !video.muted);
  const fullscreen = () => {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (player.requestFullscreen) player.requestFullscreen();
    else video.webkitEnterFullscreen(); // all that an iPhone has
  };

  function draw() {
    if (Number.isFinite(video.duration)) seek.max = video.duration;
    seek.value = video.currentTime;
    volume.value = video.muted ? 0 : video.volume;
    for (const range of [seek, volume]) range.style.setProperty("--filled", `${(100 * range.value) / range.max}%`);
    seek.ariaValueText = $("[data-time]", player).textContent = clock(video.currentTime);
    $("[data-speed]", player).textContent = `${video.playbackRate}×`;
    player.classList.toggle("playing", !video.paused);
    player.classList.toggle("unplayed", video.paused && video.currentTime === 0 && !video.error);
    player.classList.toggle("silent", video.muted || video.volume === 0);
    $(".controls", player).hidden = Boolean(video.error);
  }

  // The browser gives the same error for a file that it cannot decode and one that it did not get.
  async function explainError() {
    const note = $(".unplayable", player);
    const reason = await whyNotServed(video.src);
    if (reason) note.textContent = reason;
    note.hidden = false;
  }

  let idle;
  function wake() {
    player.classList.remove("idle");
    clearTimeout(idle);
    idle = setTimeout(() => player.classList.add("idle"), idleAfter);
  }

  for (const type of ["timeupdate", "seeking", "play", "pause", "durationchange", "volumechange", "ratechange", "error"]) {
    video.addEventListener(type, draw);
  }
  video.onerror = explainError;
  if (video.error) explainError();
  player.onpointermove = video.onplay = video.onseeking = wake;
  video.onclick = $("[data-play]", player).onclick = toggle;
  video.ondblclick = $("[data-fullscreen]", player).onclick = fullscreen;
  $("[data-mute]", player).onclick = mute;
  $("[data-speed]", player).onclick = () => (video.playbackRate = speeds[(speeds.indexOf(video.playbackRate) + 1) % speeds.length]);
  seek.oninput = () => (video.currentTime = seek.value);
  volume.oninput = () => Object.assign(video, { volume: (localStorage.volume = volume.value), muted: false });
  onKey({
    " ": toggle, k: toggle, m: mute, f: fullscreen,
    ArrowLeft: () => (video.currentTime -= stepSeconds),
    ArrowRight: () => (video.currentTime += stepSeconds),
  });

  video.controls = false;
  video.volume = localStorage.volume ?? 1;
  draw();
  scrub(player, seek);
}

// scrub shows the picture for the time under the pointer. Each cue of the track
// names a rectangle of the sprite sheet, as in "sprite#xywh=160,0,160,90".
function scrub(player, seek) {
  const [index, bubble, tile] = ["track", ".scrub", ".tile"].map((selector) => $(selector, player));
  if (index) index.track.mode = "hidden"; // a version has no pictures
  seek.onpointerleave = () => (bubble.hidden = true);
  seek.onpointermove = ({ clientX }) => {
    const bar = seek.getBoundingClientRect();
    const along = Math.min(Math.max(clientX - bar.left, 0), bar.width);
    const time = (along / bar.width) * seek.max;
    const cue = [...(index?.track.cues ?? [])].findLast((cue) => cue.startTime <= time);
    if (cue) {
      const [sheet, rectangle] = cue.text.split("#xywh=");
      const [x, y, width, height] = rectangle.split(",");
      Object.assign(tile.style, { width: `${width}px`, height: `${height}px`, background: `#000 url("${new URL(sheet, index.src)}") -${x}px -${y}px` });
    }
    $("span", bubble).textContent = clock(time);
    bubble.hidden = false;
    const half = bubble.offsetWidth / 2;
    bubble.style.left = `${seek.offsetLeft + Math.min(Math.max(along, half), bar.width - half)}px`;
  };
}

if ($("#player")) play($("#player"));
