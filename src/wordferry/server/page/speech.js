// The controls that hear and speak.

import { ask, upload } from "./asking.js";
import { prepared, record } from "./sound.js";

const MARGIN = 0.95;  // of the longest recording, since timers run late

export class Speech {
  #player = new Audio();
  #recording;
  #hearing;
  #speaking;

  /** `fields` gives the languages, the key and the glossary. `translate` takes a pause, and what to do afterwards. */
  constructor(ui, settings, fields, translate) {
    Object.assign(this, { ui, settings, fields, translate });
    if (settings.transcription) {
      ui.record.hidden = false;
      ui.file.accept += `,audio/*,video/*,${settings.supportedSoundFormat}`;
      ui.input.placeholder = "Type or paste text, or drop a document, a recording or a video";
    }
    ui.record.addEventListener("click", () => this.#record());
    ui.listen.addEventListener("click", () => (this.#speaking ? this.hush() : this.#speak()));
    this.#player.addEventListener("ended", () => this.hush());
  }

  takes({ name, type }) {
    const endsIn = (endings) => endings.some((x) => name.toLowerCase().endsWith(x));
    if (!this.settings.transcription || endsIn(this.settings.supportedFilesFormat)) return false;
    return /^(audio|video)\//.test(type) || endsIn(this.settings.supportedSoundFormat);
  }

  /** For each new translation. */
  offer(text) {
    this.hush();
    this.ui.listen.hidden = !this.settings.voices.includes(this.ui.target.value);
    this.ui.listen.disabled = !text;
  }

  hush() {
    this.#speaking?.abort();
    this.#speaking = undefined;
    this.#player.pause();
    URL.revokeObjectURL(this.#player.src);
    this.ui.listen.textContent = "Listen";
  }

  /** A file gets subtitles; the microphone's sound has no name, and is answered aloud. */
  async hear(sound) {
    const { ui, settings } = this, { name } = sound, fields = this.fields();
    this.#hearing?.abort();
    const { signal } = (this.#hearing = new AbortController());
    ui.hearing.textContent = `Transcribing${name ? ` ${name}` : ""}…`;
    let warnings = [];
    try {
      const more = { file: await prepared(sound, settings), subtitles: name ? "srt" : "", speech: false };
      const reply = await upload("interpret", { ...fields, ...more }, settings.fileLimit, signal);
      if (name) this.#link(`${name.replace(/\.[^.]*$/, "")}_${fields.target}.srt`, reply.subtitles);
      ui.input.value = reply.transcript.text;
      warnings = reply.warnings ?? [];
      this.translate(0, () => name || ui.listen.hidden || ui.listen.disabled || this.#speak());
    } catch (error) {
      if (!signal.aborted) ui.error.textContent = `${name ?? "The recording"}: ${error.message.replace(/^file: /, "")}`;
    }
    if (!signal.aborted) ui.hearing.textContent = warnings.join(" ");
  }

  #link(download, text) {
    const [line, link] = ["span", "a"].map((tag) => document.createElement(tag));
    const href = URL.createObjectURL(new Blob([text], { type: "application/x-subrip" }));
    line.append(Object.assign(link, { href, download, textContent: `Download the subtitles, ${download}` }));
    this.ui.download.prepend(line);
  }

  /** A second press stops it, even one that comes while the browser still asks for the microphone. */
  async #record() {
    if (this.#recording) return this.#recording.then(({ stop }) => stop(), () => {});
    const { ui } = this;
    this.hush();
    ui.error.textContent = "";
    try {
      const { done } = await (this.#recording = record(MARGIN * this.settings.secondsLimit));
      this.#hearing?.abort();
      this.#showRecording(true);
      const sound = await done;
      this.#showRecording(false);
      this.hear(sound);
    } catch (error) {
      ui.error.textContent = error.message;
    }
    this.#recording = undefined;
  }

  #showRecording(isOn) {
    this.ui.record.classList.toggle("recording", isOn);
    this.ui.record.textContent = isOn ? "Stop recording" : "Record";
    this.ui.hearing.textContent = isOn ? "Recording…" : "";
  }

  async #speak() {
    const { ui } = this, { signal } = (this.#speaking = new AbortController());
    const body = new URLSearchParams({ q: ui.output.textContent, language: ui.output.lang, api_key: ui.key.value });
    ui.listen.textContent = "Stop";
    ui.error.textContent = "";
    try {
      this.#player.src = URL.createObjectURL(await ask("speak", { method: "POST", body, signal }, "blob"));
      await this.#player.play();
    } catch (error) {
      if (signal.aborted) return;
      this.hush();
      ui.error.textContent = error.name === "NotAllowedError" ? "Press Listen to hear the translation." : error.message;
    }
  }
}
