// Record, and turn what the browser can play into the WAV that a transcriber wants, so the server needs no ffmpeg.

const RATE = 16000;
const MOST_BYTES = 1e9;  // a file is decoded in memory
const PATIENCE_MS = 3000;
const MICROPHONE = {
  NotAllowedError: "The microphone is not allowed. Allow it in the browser's settings for this site.",
  NotFoundError: "No microphone was found.",
};

/** From its header alone, since decoding hours would fill the memory. Infinity or NaN if that does not say. */
function secondsOf(file) {
  const audio = Object.assign(new Audio(), { preload: "metadata", src: URL.createObjectURL(file) });
  return new Promise((resolve) => {
    audio.onloadedmetadata = audio.onerror = () => resolve(audio.duration);
    setTimeout(resolve, PATIENCE_MS, NaN);
  }).finally(() => URL.revokeObjectURL(audio.src));
}

/** In mono, with 16 bits. */
function wav(sound) {
  const channels = Array.from({ length: sound.numberOfChannels }, (_, n) => sound.getChannelData(n));
  const samples = new Int16Array(sound.length).map((_, n) =>
    32767 * Math.max(-1, Math.min(1, channels.reduce((sum, x) => sum + x[n], 0) / channels.length)));
  const size = samples.byteLength, long = (...x) => new Uint32Array(x), short = (...x) => new Uint16Array(x);
  const format = [long(16), short(1, 1), long(RATE, 2 * RATE), short(2, 16)];
  return new Blob(["RIFF", long(36 + size), "WAVEfmt ", ...format, "data", long(size), samples]);
}

/** What to send: a WAV, or the file itself if the browser cannot decode it or the WAV would be too large. */
export async function prepared(file, { secondsLimit, fileLimit }) {
  const check = (seconds) => {
    if (Number.isFinite(seconds) && seconds > secondsLimit) {
      throw new Error(`It lasts over ${secondsLimit.toLocaleString()} seconds. Split it.`);
    }
  };
  check(await secondsOf(file));
  const sound = file.size > MOST_BYTES ? null :
    await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer()).catch(() => null);
  check(sound?.duration);
  return [sound && wav(sound), file].find((x) => x && x.size <= fileLimit) ?? file;
}

/** Start to record. `stop` ends that, as do so many seconds, and then `done` gives the sound. */
export async function record(seconds) {
  if (!isSecureContext) throw new Error("Browsers give the microphone only to a page on HTTPS or on localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Error(MICROPHONE[error.name] ?? "The microphone cannot be opened.");
  });
  const recorder = new MediaRecorder(stream), chunks = [], stop = () => recorder.stop();
  const timer = setTimeout(stop, 1000 * seconds);
  recorder.ondataavailable = ({ data }) => chunks.push(data);
  recorder.start();
  const done = new Promise((resolve) => (recorder.onstop = resolve)).then(() => {
    clearTimeout(timer);
    for (const track of stream.getTracks()) track.stop();
    return new Blob(chunks, { type: chunks[0]?.type });
  });
  return { stop, done };
}
