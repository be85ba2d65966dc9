// Reads what the address asks for, draws it, and does so again while somebody watches.

import { address, follow } from "./address.js";
import { get, Refusal } from "./api.js";
import { h, render } from "./dom.js";
import { drawFrame, drawNotice } from "./frame.js";
import { shown } from "./shown.js";
import { holdHeights, releaseHeights } from "./steady.js";
import { viewOf } from "./views/index.js";

// A refresh is followed by a rest of this many times its length, which bounds a page's
// part of the core's time at any size.
const restFactor = 5;
const [leastRest, mostRest] = [2000, 30_000];
const typingPause = 200;

const main = document.querySelector("main");

// `drawn` is the address that the figures on show are for, and `at` their time. `status` is
// the core's latest, which is newer than they are if the rest could not be read.
const page = { paused: false, drawn: null, at: null, status: null, failure: null, togglePause };
let reading = new AbortController();
let timer;

function stopReading() {
  clearTimeout(timer);
  reading.abort();
  reading = new AbortController();
  return reading.signal;
}

async function refresh({ back = false } = {}) {
  const signal = stopReading();
  const [began, at, wanted] = [performance.now(), address(), location.search];
  const view = viewOf(at.view);
  let status = null, data, failure = null;
  try {
    status = await get("status", { rm: at.rm, partition: at.partition }, { signal });
    const scope = { rm: status.partition?.rm, partition: status.partition?.name };
    if (status.partition) data = await view.load(at, (route, parameters) => get(route, { ...scope, ...parameters }, { signal }), status);
  } catch (error) {
    failure = error;
    // The reader needs the list of partitions to pick another.
    if (!status && [404, 409].includes(error.status)) error.choices = (await get("status", {}, { signal }).catch(() => null))?.partitions;
  }
  if (signal.aborted) return;
  Object.assign(page, { status, failure });
  timer = setTimeout(refreshIfWatched, Math.min(mostRest, Math.max(leastRest, failure ? 0 : restFactor * (performance.now() - began))));
  if (!failure && status.partition) show(view, at, wanted, data, back);
  else if (!failure || failure.status === 401 || failure.choices || page.drawn !== wanted) showNotice();
  main.ariaBusy = false;
  drawFrame(page);
  if (failure && !(failure instanceof Refusal) && !["TypeError", "TimeoutError"].includes(failure.name)) throw failure;
}

function show(view, at, wanted, data, back) {
  const subject = JSON.stringify([at.view, at.id, at.reservation, page.status.partition]);
  const arrived = main.dataset.subject !== subject;
  const first = main.dataset.subject === undefined;
  shown.status = page.status;
  if (page.drawn === wanted) holdHeights();
  else releaseHeights();
  render(main, h("div", { key: subject, class: "view" }, view.draw(at, data)));
  Object.assign(page, { drawn: wanted, at: shown.now });
  main.dataset.subject = subject;
  document.title = [at.id ?? view.title, page.status.partition.name, "Allot"].join(" · ");
  if (arrived && !first) main.focus({ preventScroll: true });
  if (arrived) scrollTo(0, back ? (scrolled.get(wanted) ?? 0) : 0);
}

function showNotice() {
  Object.assign(page, { drawn: null, at: null });
  main.dataset.subject = "";
  document.title = "Allot";
  drawNotice(main, page);
}

function refreshIfWatched() {
  if (!page.paused && !document.hidden) refresh();
}

// Pausing drops a refresh that is under way, so that nothing changes after the click.
function togglePause() {
  page.paused = !page.paused;
  if (!page.paused) refresh();
  else if (page.drawn === location.search) stopReading();
  drawFrame(page);
}

// The browser would restore a position before the figures that give the page its height have come.
const scrolled = new Map();
history.scrollRestoration = "manual";
addEventListener("scroll", () => scrolled.set(page.drawn, scrollY));

follow(({ typing, back }) => {
  main.ariaBusy = true;
  stopReading();
  timer = setTimeout(() => refresh({ back }), typing ? typingPause : 0);
});
addEventListener("outdated", () => refresh());
document.addEventListener("visibilitychange", refreshIfWatched);
drawFrame(page);
refresh();
