// Choosing what to look at: a file, a stream or the sample.

import { change, state, upload, watch } from "./api.js";
import { $, attempt, say, showProgress } from "./dom.js";

let sending = null;

function showWelcome(shown) {
  $("welcome").hidden = !shown;
  $("open-other").setAttribute("aria-expanded", shown);
}

async function opening(text, open) {
  sending?.abort();
  const own = (sending = new AbortController());
  showWelcome(true);
  say($("opening-text"), text);
  showProgress($("opening-progress"), 0, 0);
  $("opening").hidden = false;
  $("opening-cancel").hidden = true;
  try {
    await open(own.signal);
    showWelcome(false);
    $("play").focus({ preventScroll: true });
  } finally {
    if (own === sending) $("opening").hidden = true;
  }
}

const gigabytes = (bytes) => `${+(bytes / 1e9).toFixed(1)} GB`;

const openFile = attempt(async (file) => {
  if (file.size > state.max_upload) {
    throw new Error(`${file.name} is over the app's limit of ${gigabytes(state.max_upload)}. The command line has none.`);
  }
  if (/\.toml$/i.test(file.name)) return upload("scene-file", file, () => {}, new AbortController().signal);
  if (/\.(onnx|safetensors)$/i.test(file.name)) return upload("model", file, () => {}, new AbortController().signal);
  await opening(`Opening ${file.name}`, (signal) => {
    $("opening-cancel").hidden = false;
    return upload("upload", file, (done, total) => showProgress($("opening-progress"), done, total), signal);
  });
});

for (const [id, accept] of [["choose-file", ""], ["open-scene", ".toml"]]) {
  $(id).onclick = () => Object.assign($("file"), { accept }).click();
}
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // so that the same file can be chosen again
  if (file) openFile(file);
};
$("sample").onclick = attempt(() => opening("Opening the sample", () => change("POST", "sample")));
$("stream-form").onsubmit = attempt(async (event) => {
  event.preventDefault();
  const address = $("address").value;
  $("address").value = ""; // it may hold a password
  await opening("Connecting", () => change("POST", "stream", { address }));
});
$("opening-cancel").onclick = () => sending.abort();
$("open-other").onclick = () => {
  showWelcome($("welcome").hidden);
  $("choose-file").focus();
};

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) openFile(event.dataTransfer.files[0]);
};

watch(() => {
  const { media } = state;
  showWelcome(!media);
  $("studio").hidden = $("open-other").hidden = !media;
  document.body.classList.toggle("photo", media?.kind === "photo");
  say($("media-name"), media ? `${media.name} · ${media.size.join(" × ")}` : "");
  say($("max-upload"), gigabytes(state.max_upload));
}, () => state.media);
