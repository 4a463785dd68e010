// Talking to the app, and the one copy of its state that every part of the page reads.

/** The token, and on the dashboard the camera that is being edited. */
export const LINK = Object.fromEntries(new URLSearchParams(location.search));
export const GONE = "passerby is not answering. Start it again, and open its link.";

export const url = (path, query = {}) => `/api/${path}?${new URLSearchParams({ ...LINK, ...query })}`;

function failure(text) {
  try {
    return new Error(JSON.parse(text).detail);
  } catch {
    return new Error(text || GONE);
  }
}

export async function request(path, { method = "GET", body, query } = {}) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(url(path, query), { method, ...json }).catch(() => Promise.reject(new Error(GONE)));
  if (!response.ok) throw failure(await response.text());
  return response;
}

let changes = Promise.resolve();

/** Changes wait their turn, and each shows how things stand afterwards, whether it was accepted or not. */
function inTurn(send) {
  const main = document.querySelector("main");
  state.pending++;
  main.ariaBusy = true;
  const settle = () => {
    state.pending--;
    return refresh().finally(() => (main.ariaBusy = state.pending > 0));
  };
  const own = changes.then(send).finally(settle);
  changes = own.catch(() => {});
  return own;
}

/** The one way to change anything. A `body` that depends on the state is a function, called when its turn comes. */
export const change = (method, path, body) => inTurn(() => request(path, { method, body: typeof body === "function" ? body() : body }));

/** Unlike fetch, XMLHttpRequest tells how much has been sent. */
export function upload(path, file, onProgress, signal, query = {}) {
  return inTurn(() => new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const sending = new XMLHttpRequest();
    sending.open("PUT", url(path, { name: file.name, ...query }));
    sending.upload.onprogress = (event) => onProgress(event.loaded, event.total);
    sending.onload = () => (sending.status === 200 ? resolve() : reject(failure(sending.responseText)));
    sending.onerror = () => reject(new Error(`${file.name} could not be sent. Is it a file, and is the app running?`));
    sending.onabort = () => reject(signal.reason);
    signal.onabort = () => sending.abort();
    sending.send(file);
  }));
}

/** The server's state, with `times` and `inView` for every frame that it has counted, and the changes `pending`. */
export const state = { revision: -1, times: [], inView: [], pending: 0 };

const watchers = [];
let latest = Promise.resolve();

/** Calls `show` after a refresh: always, or when what `pick` takes from the state has changed. */
export function watch(show, pick) {
  let last;
  watchers.push(() => {
    const now = pick && JSON.stringify(pick() ?? null);
    if (!pick || now !== last) show();
    last = now;
  });
}

async function fetchState() {
  const query = { revision: state.revision, since: state.times.length };
  Object.assign(state, await (await request("state", { query })).json());
  if (state.counts) {
    state.times = state.times.slice(0, state.counts.since).concat(state.counts.times);
    state.inView = state.inView.slice(0, state.counts.since).concat(state.counts.in_view);
  }
  for (const watcher of watchers) watcher();
}

/** One at a time, so that an old answer never follows a newer one. */
export function refresh() {
  latest = latest.then(fetchState, fetchState);
  return latest;
}
