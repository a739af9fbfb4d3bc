// The player's controls. They replace the browser's, which cannot show scrub pictures.
import { $, clock, onKey } from "./dom.js";
import { Stream } from "./stream.js";
import { Tracks } from "./tracks.js";

const speeds = [1, 1.25, 1.5, 2, 0.5];
const idleAfter = 2500;
const stepSeconds = 5;

function play(player) {
  const [video, seek, volume] = ["video", ".seek", ".volume"].map((selector) => $(selector, player));
  const [note, choices] = [".unplayable", ".choices"].map((selector) => $(selector, player));
  const tracks = new Tracks(player, new Stream(video, giveUp));
  const toggle = () => (video.paused ? video.play().catch(() => {}) : video.pause()); // giveUp tells of a failure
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
    player.classList.toggle("unplayed", video.paused && video.currentTime === 0 && note.hidden);
    player.classList.toggle("silent", video.muted || video.volume === 0);
    player.classList.toggle("stalled", note.hidden && (video.seeking || (!video.paused && video.readyState < video.HAVE_FUTURE_DATA)));
    $(".controls", player).hidden = !note.hidden;
  }

  function giveUp(reason) {
    if (reason) $("span", note).textContent = `${reason}.`.replace(/[.?]\.$/, (end) => end[0]);
    note.hidden = false;
    showChoices(false);
    draw();
  }

  function showChoices(shown) {
    choices.hidden = !shown;
    $("[data-menu]", player).ariaExpanded = shown;
  }

  let idle;
  function wake() {
    player.classList.remove("idle");
    clearTimeout(idle);
    idle = setTimeout(() => player.classList.add("idle"), idleAfter);
  }

  for (const type of ["timeupdate", "seeking", "seeked", "waiting", "playing", "play", "pause", "durationchange", "volumechange", "ratechange"]) {
    video.addEventListener(type, draw);
  }
  player.onpointermove = video.onplay = video.onseeking = wake;
  video.onclick = () => (choices.hidden ? toggle() : showChoices(false));
  $("[data-play]", player).onclick = toggle;
  $("[data-menu]", player).onclick = () => showChoices(choices.hidden);
  choices.onchange = ({ target }) => {
    showChoices(false);
    if (target.name === "version") location.replace(`?play=${target.value}`);
  };
  video.ondblclick = $("[data-fullscreen]", player).onclick = fullscreen;
  $("[data-mute]", player).onclick = mute;
  $("[data-speed]", player).onclick = () => (video.defaultPlaybackRate = video.playbackRate = speeds[(speeds.indexOf(video.playbackRate) + 1) % speeds.length]);
  seek.oninput = () => (video.currentTime = seek.value);
  volume.oninput = () => Object.assign(video, { volume: (localStorage.volume = volume.value), muted: false });
  onKey({
    " ": toggle, k: toggle, m: mute, f: fullscreen,
    c: () => tracks.nextSubtitles(),
    0: () => (video.currentTime = 0),
    ArrowLeft: () => (video.currentTime -= stepSeconds),
    ArrowRight: () => (video.currentTime += stepSeconds),
  });

  video.removeAttribute("src"); // it is for a browser with no scripts
  video.load();
  video.controls = false;
  video.volume = localStorage.volume ?? 1;
  draw();
  scrub(player, seek, tracks);
  tracks.start("autoplay" in player.dataset);
}

// scrub shows the picture for the time under the pointer. Each cue of the track
// names a rectangle of the sprite sheet, as in "sprite#xywh=160,0,160,90".
function scrub(player, seek, tracks) {
  const [index, bubble, tile] = ["track[kind=metadata]", ".scrub", ".tile"].map((selector) => $(selector, player));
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
    const chapter = tracks.chapterAt(time);
    $("span", bubble).textContent = clock(time) + (chapter ? ` · ${$("bdi", chapter).textContent}` : "");
    bubble.hidden = false;
    const half = bubble.offsetWidth / 2;
    bubble.style.left = `${seek.offsetLeft + Math.min(Math.max(along, half), bar.width - half)}px`;
  };
}

if ($("#player")) play($("#player"));
