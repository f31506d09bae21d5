// The page's controls for text and documents.

import { ask, upload } from "./asking.js";
import { Speech } from "./speech.js";
import { Words } from "./words.js";

const PAUSE_MS = 150;
const MOST_FOR_ALTERNATIVES = 200;  // characters
const MOST_FOR_WORDS = 20000;
const FLAGS = {
  cut: "The translation was cut at the model's length limit.",
  loop: "The model began to repeat itself.",
  copy: "A sentence came out as it went in.",
  number: "The translation has a number that the text does not have in digits.",
  fallback: "The place of a number, term or tag is a guess.",
};

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((x) => [x.id, x]));
const words = new Words(ui.input, ui.mirror, ui.output, ui.word);
let languages, settings, speech, detected, timer, pending;

/** Browsers may forbid storage, and the page works without it. */
function stored(name, value) {
  try {
    return value === undefined ? localStorage.getItem(name) : localStorage.setItem(name, value);
  } catch {
    return null;
  }
}

function offer(select, choices, wanted) {
  select.replaceChildren(...choices.map(({ code, name }) => new Option(name, code)));
  select.value = wanted.find((code) => choices.some((x) => x.code === code)) ?? choices[0].code;
}

const sourceCode = () => (ui.source.value === "auto" ? detected : ui.source.value);
const targetsOf = (code) => languages.find((x) => x.code === code)?.targets ?? [];

function chooseLanguages(source, target) {
  const sources = languages.filter((x) => x.targets.length);
  const auto = sources.length > 1 ? [{ code: "auto", name: "Detect language" }] : [];
  offer(ui.source, [...auto, ...sources], [source]);
  const reachable = new Set(ui.source.value === "auto" ? sources.flatMap((x) => x.targets) : targetsOf(ui.source.value));
  const usual = languages.find((x) => x.name === settings.language.target.name).code;
  offer(ui.target, languages.filter((x) => reachable.has(x.code)), [target, usual]);
  stored("source", ui.source.value);
  stored("target", ui.target.value);
  ui.glossary.value = stored(`glossary ${ui.target.value}`) ?? "";
  translate();
}

function glossary() {
  const entries = ui.glossary.value.split("\n").map((line) => {
    const [term, ...rest] = line.split(line.includes("\t") ? "\t" : "=");
    return [term.trim(), (line.includes("\t") ? rest[0] : rest.join("=")).trim()];
  }).filter(([term]) => term);
  ui.terms.textContent = entries.length ? `(${entries.length})` : "";
  return Object.fromEntries(entries);
}

function show(source, reply) {
  const { translatedText, alternatives = [], flags = [] } = reply;
  detected = reply.detectedLanguage?.confidence ? reply.detectedLanguage.language : undefined;
  if (ui.source.options[0].value === "auto") {
    const name = languages.find((x) => x.code === detected)?.name;
    ui.source.options[0].text = name ? `${name} (detected)` : "Detect language";
  }
  ui.input.lang = ui.mirror.lang = sourceCode() ?? "";
  ui.output.lang = ui.alternatives.lang = ui.target.value;
  words.show(source, reply);
  ui.alternatives.replaceChildren(...alternatives.map((text) => {
    const [item, button] = ["li", "button"].map((tag) => document.createElement(tag));
    Object.assign(button, { type: "button", dir: "auto", textContent: text });
    button.addEventListener("click", () => {
      const others = alternatives.map((x) => (x === text ? translatedText : x));
      show(source, { translatedText: text, alternatives: others, detectedLanguage: reply.detectedLanguage });
      ui.output.focus();
    });
    item.append(button);
    return item;
  }));
  ui.others.hidden = !alternatives.length;
  ui.flags.textContent = flags.map((flag) => FLAGS[flag]).join(" ");
  speech.offer(translatedText);
  ui.copy.disabled = !translatedText;
  ui.copy.textContent = "Copy";
  ui.swap.disabled = !targetsOf(ui.target.value).includes(sourceCode());
  ui.output.ariaBusy = "false";
}

/** A newer text ends the request for an older one, and the server then drops it. */
function translate(pause = 0, afterwards = () => {}) {
  clearTimeout(timer);
  pending?.abort();
  const q = ui.input.value, { signal } = (pending = new AbortController()), terms = glossary();
  ui.mirror.textContent = q;
  ui.count.textContent = q ? `${Array.from(q).length.toLocaleString()} characters` : "";
  ui.output.ariaBusy = "true";
  timer = setTimeout(async () => {
    const body = JSON.stringify({
      q, source: ui.source.value, target: ui.target.value, api_key: ui.key.value, glossary: terms,
      alternatives: q.length <= MOST_FOR_ALTERNATIVES && !q.trim().includes("\n") ? 3 : 0,
      confidence: q.length <= MOST_FOR_WORDS, alignment: q.length <= MOST_FOR_WORDS,
    });
    let reply = { translatedText: "" }, problem = "";
    try {
      const headers = { "Content-Type": "application/json" };
      if (q.trim()) reply = await ask("translate", { method: "POST", headers, body, signal });
    } catch (error) {
      problem = error.message;
    }
    if (signal.aborted) return;
    ui.error.textContent = problem;
    show(q, reply);
    afterwards();
  }, pause);
}

const fields = () =>
  ({ source: ui.source.value, target: ui.target.value, api_key: ui.key.value, glossary: JSON.stringify(glossary()) });

async function translateFile(file) {
  const line = document.createElement("span");
  line.textContent = `Translating ${file.name}…`;
  ui.download.prepend(line);
  try {
    const reply = await upload("translate_file", { file, ...fields() }, settings.fileLimit);
    const name = reply.translatedFileUrl.split("/").pop();
    const text = `Download ${decodeURIComponent(name).replace(/^[^.]*\./, "")}`;
    line.replaceChildren(Object.assign(document.createElement("a"), { href: `download_file/${name}`, textContent: text }));
    if (reply.warnings) line.append(` ${reply.warnings.join(" ")}`);
    if (!document.activeElement.matches("textarea, input")) line.firstChild.focus();
  } catch (error) {
    line.remove();
    ui.error.textContent = `${file.name}: ${error.message}`;
  }
}

async function translateFiles(files) {
  ui.error.textContent = "";
  for (const file of [...files]) await (speech.takes(file) ? speech.hear(file) : translateFile(file));
}

function listen() {
  for (const field of [ui.input, ui.key, ui.glossary]) field.addEventListener("input", () => translate(PAUSE_MS));
  ui.glossary.addEventListener("input", () => stored(`glossary ${ui.target.value}`, ui.glossary.value));
  for (const select of [ui.source, ui.target]) {
    select.addEventListener("change", () => chooseLanguages(ui.source.value, ui.target.value));
  }
  ui.swap.addEventListener("click", () => {
    if (ui.output.ariaBusy === "false") ui.input.value = ui.output.textContent || ui.input.value;
    chooseLanguages(ui.target.value, sourceCode());
  });
  ui.copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(ui.output.textContent);
      ui.copy.textContent = "Copied";
    } catch {  // there is no clipboard over plain HTTP from another machine
      getSelection().selectAllChildren(ui.output);
      ui.copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  });
  ui.choose.addEventListener("click", () => ui.file.click());
  ui.file.addEventListener("change", () => {
    translateFiles(ui.file.files);
    ui.file.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") translateFiles(event.dataTransfer.files);
    });
  }
}

try {
  [languages, settings] = await Promise.all([ask("languages"), ask("frontend/settings")]);
  ui["key-field"].hidden = !settings.keyRequired;
  ui.file.accept = settings.supportedFilesFormat.join(",");
  speech = new Speech(ui, settings, fields, translate);
  listen();
  chooseLanguages(stored("source"), stored("target"));
} catch (error) {
  ui.error.textContent = error.message;
}
