// The player's subtitles, audio languages, chapters and remembered position. The
// page has them on the main file's clock, which a version may be ahead of.
import { $, $$, clock, on, toast } from "./dom.js";

// A position this near the start or the end is not worth coming back to.
const leastSeconds = 2;
const endShare = 0.98;
const maxPositions = 1000;

const saved = (name) => JSON.parse(localStorage[name] ?? "null");
const save = (name, value) => (localStorage[name] = JSON.stringify(value));

export class Tracks {
  #player;
  #video;
  #stream;

  constructor(player, stream) {
    this.#player = player;
    this.#video = $("video", player);
    this.#stream = stream;
  }

  #onMain(seconds) {
    return seconds * this.#stream.playback.speed + this.#stream.playback.offset_seconds;
  }

  #inPlayer(seconds) {
    return Math.max(0, (seconds - this.#stream.playback.offset_seconds) / this.#stream.playback.speed);
  }

  // start loads the video where it was left, in the language that was last chosen.
  async start(playing) {
    await this.#stream.describe();
    const audio = this.#offerAudio();
    this.#offerSubtitles();
    this.#offerChapters();
    const position = saved("positions")?.[this.#player.dataset.id];
    const seconds = position ? this.#inPlayer(position) : 0;
    const resumes = seconds > 0 && seconds < endShare * $(".seek", this.#player).max;
    if (resumes) toast(`Going on from ${clock(seconds)}. Press 0 to start over.`);
    for (const type of ["timeupdate", "pause", "seeking"]) this.#video.addEventListener(type, () => this.#remember());
    await this.#stream.load(audio, resumes ? seconds : 0, playing || !this.#video.paused);
  }

  #remember() {
    const { currentTime, duration, readyState } = this.#video;
    if (!readyState) return;
    const { [this.#player.dataset.id]: _, ...positions } = saved("positions") ?? {};
    if (currentTime >= leastSeconds && currentTime < endShare * duration) positions[this.#player.dataset.id] = this.#onMain(currentTime);
    save("positions", Object.fromEntries(Object.entries(positions).slice(-maxPositions)));
  }

  #offerAudio() {
    const { audio } = this.#stream.playback;
    const select = $("[name=audio]", this.#player);
    if (audio.length < 2) return 0;
    select.append(...audio.map(({ title }, i) => new Option(title, i)));
    select.selectedIndex = Math.max(0, audio.findIndex(({ language }) => language !== "und" && language === saved("audioLanguage")));
    select.closest("label").hidden = $("[data-menu]", this.#player).hidden = false;
    select.onchange = () => {
      save("audioLanguage", audio[select.selectedIndex].language);
      this.#stream.load(select.selectedIndex, this.#video.currentTime, !this.#video.paused);
    };
    return select.selectedIndex;
  }

  #offerSubtitles() {
    const select = $("[name=subtitles]", this.#player);
    if (!select) return;
    const elements = $$("track[kind=subtitles]", this.#player);
    const show = () => elements.forEach(({ track }, i) => (track.mode = i + 1 === select.selectedIndex ? "showing" : "disabled"));
    for (const element of elements) {
      element.onload = () => {
        for (const cue of [...element.track.cues]) Object.assign(cue, { startTime: this.#inPlayer(cue.startTime), endTime: this.#inPlayer(cue.endTime) });
      };
    }
    select.selectedIndex = 1 + elements.findIndex(({ srclang }) => srclang === saved("subtitleLanguage"));
    select.onchange = () => {
      save("subtitleLanguage", elements[select.selectedIndex - 1]?.srclang ?? null);
      show();
    };
    show();
  }

  nextSubtitles() {
    const select = $("[name=subtitles]", this.#player);
    if (!select) return;
    select.selectedIndex = (select.selectedIndex + 1) % select.length;
    select.dispatchEvent(new Event("change"));
    toast(`Subtitles: ${select.selectedOptions[0].text}`);
  }

  // chapterAt returns the button of the chapter that a time in the player is in.
  chapterAt(seconds) {
    const rounding = 0.05;
    const at = this.#onMain(seconds) + rounding;
    return $$("[data-chapter]").find(({ dataset }) => dataset.chapter <= at && at < dataset.end);
  }

  #offerChapters() {
    const select = $("[name=chapter]", this.#player);
    if (!select) return;
    const go = (start) => (this.#video.currentTime = this.#inPlayer(start));
    select.onchange = () => go(select.value);
    on("click", "[data-chapter]", ({ dataset }) => {
      go(dataset.chapter);
      this.#video.play().catch(() => {});
      this.#player.scrollIntoView({ block: "nearest" });
    });
    const mark = () => {
      const current = this.chapterAt(this.#video.currentTime);
      for (const button of $$("[data-chapter]")) button.ariaCurrent = button === current ? "true" : null;
      if (select.value !== current?.dataset.chapter) select.value = current?.dataset.chapter;
    };
    for (const type of ["timeupdate", "seeking"]) this.#video.addEventListener(type, mark);
    mark();
  }
}
