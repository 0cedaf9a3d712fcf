// Keeps the panes fresh, and sends the forms without leaving the page.

import { patch } from "./patch.js";

const REFRESH_MS = 500;
const STOPPED = "The demo is not answering. If it has stopped, run sayso demo again.";

const live = document.getElementById("live");
const trouble = document.getElementById("trouble");
let shown = "";
let queue = Promise.resolve();

// One request at a time: an old picture cannot land on a newer one, and a click that follows
// a change of persona is made as the new persona.
function inTurn(work) {
  queue = queue.then(work).catch(() => warn(STOPPED));
  return queue;
}

function warn(text) {
  if (trouble.textContent !== text) trouble.textContent = text;
}

async function refresh() {
  const response = await fetch("/demo/live");
  if (!response.ok) throw new Error(response.statusText);
  const html = await response.text();
  if (trouble.textContent === STOPPED) warn("");
  if (html === shown) return;
  shown = html;

  const model = document.createElement("template");
  model.innerHTML = html;
  const focused = document.activeElement;
  const message = focused.closest("article");
  patch(live, model.content).forEach(reveal);
  // A decision takes the buttons away, and the keyboard should not lose its place with them.
  if (!focused.isConnected) message?.focus({ preventScroll: true });
}

// Scrolls only the element's own list, and never away from a reply that is being written.
function reveal(element) {
  if (element.matches("li:first-child")) element.parentElement.scrollTop = 0;
  const scroller = element.closest(".scroller");
  const typing = document.activeElement.value && document.activeElement.matches("input");
  if (!scroller || (typing && scroller.contains(document.activeElement))) return;
  const below = element.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
  if (below > 0) scroller.scrollTop += below + 16;
}

async function send(form, body) {
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
  const done = response.type === "opaqueredirect";
  warn(done ? "" : await response.text());
  const draft = form.elements.text;
  if (done && draft?.value === body.get("text")) draft.value = "";
  // Picking the same person again is the way back in after signing out in the approvals pane.
  if (body.get("persona") === form.querySelector("[aria-pressed=true]")?.value) {
    document.querySelector("iframe").src = "/approvals";
  }
  await refresh();
}

const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  // The draft stays until it is sent, so a second Enter would send it twice.
  if (form.elements.text && sending.has(form)) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  sending.add(form);
  await inTurn(() => send(form, body));
  sending.delete(form);
});

// Where the panes are stacked, the one that a link opens in may be out of sight.
document.addEventListener("click", (event) => {
  if (event.target.closest("a[target=approvals]")) {
    document.querySelector(".approvals").scrollIntoView({ block: "nearest" });
  }
});

async function keepFresh() {
  if (!document.hidden) await inTurn(refresh);
  setTimeout(keepFresh, REFRESH_MS);
}

keepFresh();
