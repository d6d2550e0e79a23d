import { api } from "./api.js";

const element = (id) => document.getElementById(id);
const desk = element("desk");
const address = desk.dataset.api;
let state = null;
let busy = false;

// The pair on screen and `state` change together, so an answer is always about what was seen.
async function show(next) {
  const pictures = await Promise.all(next.marks.map(loadPicture));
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

async function act(path, body) {
  if (busy) return;
  busy = true;
  desk.ariaBusy = "true";
  try {
    await show(await api(address + path, body));
    complain("");
  } catch (error) {
    if (error.status === 409) {
      await api(address).then(show).catch(() => {});
      complain("Nothing was changed: you have moved on in another window. This is the current pair.");
    } else if (body) {
      complain(`Not confirmed: ${error.message}. Earlier answers are safe; try again.`);
    } else {
      complain(`Cannot start: ${error.message}. Reload the page.`);
    }
  } finally {
    busy = false;
    desk.ariaBusy = "false";
  }
}

function vote(similar) {
  if (state && state.position < state.total) act("/vote", { position: state.position, similar });
}

function undo() {
  if (state?.position > 0) act("/undo", { position: state.position - 1 });
}

const actions = { yes: () => vote(true), no: () => vote(false), undo };
for (const [id, action] of Object.entries(actions)) {
  // The second click of a double click would answer a pair that nobody has looked at.
  element(id).addEventListener("click", (event) => event.detail < 2 && action());
}

const keys = { y: actions.yes, n: actions.no, u: undo, backspace: undo };
addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) action();
});

act("");
