// Plays two videos on one timeline. Each starts at its data-at second, and is
// dimmed wherever the timeline has none of it. One that was sped up by its
// data-speed is slowed to match.
import { $, $$, clock, on, onKey, toast } from "./dom.js";
import { api } from "./http.js";
import { Stream } from "./stream.js";

// Seeking stutters, so a small drift is taken up by speed instead.
const maxDrift = 0.4;
const stepSeconds = 1;

function compare(pair) {
  const videos = $$("video", pair);
  const slider = $(".timeline input", pair);
  const startOf = (video) => Number(video.dataset.at);
  const speedOf = (video) => Number(video.dataset.speed ?? 1);
  const timeIn = (video, time) => (time - startOf(video)) / speedOf(video);
  const covers = (video, time) => timeIn(video, time) >= 0 && timeIn(video, time) < video.duration && !video.error;
  let position = Number(slider.value);
  let playing = false;

  // show brings every video but the leader to the position.
  function show(leader) {
    slider.value = position;
    slider.ariaValueText = $("[data-time]", pair).textContent = clock(position);
    pair.classList.toggle("playing", playing);
    for (const video of videos.filter((video) => video.readyState > 0)) {
      const inside = covers(video, position);
      const wanted = Math.min(Math.max(timeIn(video, position), 0), video.duration);
      const behind = wanted - video.currentTime;
      video.classList.toggle("outside", !inside);
      if (!leader || (Math.abs(behind) > maxDrift && !video.seeking)) video.currentTime = wanted;
      video.playbackRate = (Math.abs(behind) > 0.04 && leader ? 1 + Math.sign(behind) / 10 : 1) / speedOf(video);
      if (!playing || !inside) video.pause();
      else if (video.paused && !video.ended) video.play().catch(() => {}); // a pause may come first
    }
  }

  function follow() {
    if (!playing) return;
    const leader = videos.find((video) => covers(video, position) && !video.ended);
    if (leader) position = startOf(leader) + leader.currentTime * speedOf(leader);
    else playing = false;
    show(leader);
    requestAnimationFrame(follow);
  }

  function seek(time) {
    position = Math.min(Math.max(time, 0), slider.max);
    show();
  }

  function toggle() {
    playing = !playing;
    seek(position > slider.max - 0.1 ? 0 : position);
    follow();
  }

  for (const video of videos) {
    video.controls = false;
    video.onclick = toggle;
    video.onloadedmetadata = () => show();
    const stream = new Stream(video, (reason) => toast(reason || "This browser cannot play one of the two files."));
    stream.describe().then(() => stream.load(0, Math.max(timeIn(video, position), 0), false));
  }
  $("[data-play]", pair).onclick = toggle;
  slider.oninput = () => seek(Number(slider.value));
  on("change", "[name=sound]", (radio) => videos.forEach((video, i) => (video.muted = radio.value !== String(i))));
  onKey({ " ": toggle, k: toggle, ArrowLeft: () => seek(position - stepSeconds), ArrowRight: () => seek(position + stepSeconds) });
  show();
}

on("click", "#keep-clips", async () => {
  try {
    for (const clip of $$("[data-flagged]")) await api("POST", `/api/v1/copies/${clip.dataset.flagged}/keep`);
    location.assign("/review");
  } catch (problem) {
    toast(problem.message);
  }
});

if ($("#pair")) compare($("#pair"));
