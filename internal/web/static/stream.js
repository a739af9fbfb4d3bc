// Gets a video's file into a <video>: as it is if this browser decodes it, and
// otherwise as HLS that the server makes.
import { api, whyNotServed } from "./http.js";

const hlsType = "application/vnd.apple.mpegurl";
// Until someone presses play, the server converts no more than the first segment.
const waitingBuffer = { maxBufferLength: 1, maxMaxBufferLength: 1 };
const playingBuffer = { maxBufferLength: 30, maxMaxBufferLength: 40 };
// The server answers within 90 s, if only to say that it needs longer.
const retry = { maxNumRetry: 3, retryDelayMs: 1000, maxRetryDelayMs: 4000 };
const patient = { default: { maxTimeToFirstByteMs: 100_000, maxLoadTimeMs: 300_000, timeoutRetry: retry, errorRetry: retry } };

// Stream plays the video at data-video, or its copy data-copy. onFailure gets the
// reason, which may be empty, once nothing is left to try.
export class Stream {
  #video;
  #onFailure;
  #hls;
  #turn = 0;
  #audio = 0;
  // One of "file", "stream" and "transcode", and where and how it was to start.
  #method;
  #wanted = { seconds: 0, playing: false };
  // What the server says of the file: see Playback in the API.
  playback = { audio: [], offset_seconds: 0, speed: 1 };

  constructor(video, onFailure) {
    this.#video = video;
    this.#onFailure = onFailure;
    video.addEventListener("error", () => this.#fallBack());
    // A browser that decodes only the sound reports no error.
    video.addEventListener("loadeddata", () => video.videoWidth || this.#fallBack());
    video.addEventListener("play", () => this.#hls && Object.assign(this.#hls.config, playingBuffer));
    addEventListener("pagehide", () => this.#hls?.stopLoad());
    addEventListener("pageshow", (event) => event.persisted && this.#hls?.startLoad(video.currentTime));
  }

  #url(route, query = {}) {
    const { video, copy } = this.#video.dataset;
    return `${video}/${route}?${new URLSearchParams({ ...(copy && { copy_id: copy }), ...query })}`;
  }

  // describe must come before load. A server that cannot tell still serves the file.
  async describe() {
    const asItIs = { ...this.playback, file_url: this.#video.dataset.file, plays_anywhere: true };
    this.playback = await api("GET", this.#url("playback")).catch(() => asItIs);
  }

  load(audio, seconds, playing) {
    const { plays_anywhere: anywhere, file_type: type } = this.playback;
    const decodes = anywhere || this.#video.canPlayType(type) === "probably";
    this.#audio = audio;
    return this.#start(decodes && audio === 0 ? "file" : "stream", seconds, playing);
  }

  async #start(method, seconds, playing) {
    const video = this.#video;
    const turn = ++this.#turn;
    this.#method = method;
    this.#hls?.destroy();
    this.#hls = undefined;
    const url = method === "file" ? this.playback.file_url : this.#url("stream", { audio: this.#audio, transcode: method === "transcode" });
    const Hls = method !== "file" && (await import("./hls.js")).default;
    if (turn !== this.#turn) return;
    playing ||= !video.paused; // someone may have pressed play meanwhile

    if (video.preload === "none") video.preload = "metadata";
    if (Hls && Hls.isSupported()) {
      this.#hls = new Hls({ enableWorker: false, startPosition: seconds, backBufferLength: 60, fragLoadPolicy: patient, ...(playing ? playingBuffer : waitingBuffer) });
      this.#hls.on(Hls.Events.ERROR, (_, { fatal, response }) => fatal && this.#fallBack(response?.url));
      this.#hls.loadSource(url);
      this.#hls.attachMedia(video);
    } else if (!Hls || video.canPlayType(hlsType)) {
      video.src = url;
      video.currentTime = seconds;
    } else {
      return this.#onFailure("");
    }
    this.#wanted = { seconds, playing };
    if (playing) video.play().catch(() => {}); // the browser may want a click first
  }

  // fallBack has the server encode the picture anew, unless the trouble is that it sends nothing.
  async #fallBack(failedURL) {
    const video = this.#video;
    const turn = ++this.#turn;
    const { seconds, playing } = video.readyState ? { seconds: video.currentTime, playing: !video.paused } : this.#wanted;
    const reason = await whyNotServed(this.#video.dataset.file);
    if (turn !== this.#turn) return;
    if (!reason && this.#method !== "transcode") return this.#start("transcode", seconds, playing || !video.paused);
    this.#onFailure(reason || (await whyNotServed(failedURL ?? this.#url("playback"))));
  }
}
