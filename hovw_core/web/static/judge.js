import { api } from "./api.js";

// Nobody takes in a pair this quickly: an earlier answer is the echo of the one before.
const LOOK_MS = 400;
const PATIENCE_MS = 15_000;

const element = (id) => document.getElementById(id);
const desk = element("desk");
const address = desk.dataset.api;
let state = null; // of the pair on screen, so that an answer is always about what was seen
let due = 0; // the position that the requests sent so far lead to
let requests = Promise.resolve();
let newest = null; // only this action's outcome is shown

function show(next, pictures) {
  state = next;
  desk.querySelectorAll("figure").forEach((figure, side) => {
    if (!pictures[side]) return;
    figure.querySelector("img").replaceWith(pictures[side]);
    const caption = figure.querySelector("figcaption");
    caption.textContent = state.marks[side].name;
  });
  const finished = state.position === state.total;
  element("turn").hidden = finished;
  element("finished").hidden = !finished;
  element("progress").value = state.position;
  element("count").textContent = finished
    ? `${state.total} of ${state.total} judged`
    : `Pair ${state.position + 1} of ${state.total}`;
  element("undo").hidden = state.position === 0;
  element("last").textContent =
    state.position === 0 ? "" : `Last answer saved: ${state.last_answer ? "yes" : "no"}`;
}

async function loadPicture(mark, side) {
  const picture = Object.assign(new Image(), {
    className: "mark",
    alt: side ? "Second mark" : "First mark",
    src: mark.picture,
  });
  await picture.decode().catch(() => {
    throw new Error("a picture did not load");
  });
  return picture;
}

function complain(message) {
  element("problem").textContent = message;
  element("problem").hidden = !message;
}

function setBusy(busy) {
  for (const id of ["yes", "no"]) element(id).ariaDisabled = desk.ariaBusy = String(busy);
}

const ask = (path, body) => api(address + path, body, { signal: AbortSignal.timeout(PATIENCE_MS) });

// Requests go out in order. Once the page is known to be behind, the rest are not sent.
function send(path, body) {
  const request = () => ask(path, body);
  requests = requests.then(request, (error) => (error.status === 409 ? Promise.reject(error) : request()));
  return requests;
}

async function act(path, body) {
  const action = (newest = Symbol());
  setBusy(true);
  let problem = "";
  let next = state;
  try {
    next = await send(path, body).catch((error) => {
      if (error.status !== 409) throw error;
      problem = "Nothing was changed: you have moved on in another window. This is the current pair.";
      return ask("");
    });
    if (action !== newest) return;
    const pictures = await Promise.all(next.marks.map(loadPicture));
    if (action !== newest) return;
    show(next, pictures);
    complain(problem);
    if (path === "/vote" || problem) await new Promise((resume) => setTimeout(resume, LOOK_MS));
  } catch (error) {
    if (action !== newest) return;
    if (error.status === 410) return leave();
    const reason = error.name === "TimeoutError" ? "the server does not answer" : error.message;
    if (body) complain(`Not confirmed: ${reason}. Earlier answers are safe; try again.`);
    else complain(`Cannot start: ${reason}. Reload the page.`);
  }
  if (action !== newest) return;
  requests = Promise.resolve();
  due = next?.position ?? 0;
  setBusy(false);
}

function leave() {
  state = null;
  due = 0;
  desk.replaceChildren(element("replaced"));
  element("replaced").hidden = false;
  desk.ariaBusy = "false";
}

function vote(similar) {
  if (!state || state.position === state.total || desk.ariaBusy === "true") return;
  element("undo").hidden = false;
  due = state.position + 1;
  act("/vote", { position: state.position, similar });
}

// It never waits for the next pair: a slip is noticed at once.
function undo() {
  if (due > 0) act("/undo", { position: --due });
}

for (const [id, similar] of [["yes", true], ["no", false]]) {
  element(id).addEventListener("click", (event) => event.detail < 2 && vote(similar));
}
element("undo").addEventListener("click", undo);

// A layout without Latin letters, or an input method, is read by the key's place instead.
function keyOf({ key, code }) {
  const isForeign = key === "Process" || /[^\p{ASCII}\p{Script=Latin}]/u.test(key);
  return (isForeign ? code.replace("Key", "") : key).toLowerCase();
}

const keys = { y: () => vote(true), n: () => vote(false), u: undo, backspace: undo };
addEventListener("keydown", (event) => {
  const action = keys[keyOf(event)];
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) action();
});

act("");
