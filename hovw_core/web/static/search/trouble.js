// Running an action so that the searcher hears if it fails or hangs, and can try it again.
import { $ } from "./figures.js";

const PATIENCE_MS = 8000;
const SLOW = "The server has not answered yet. It may be busy, or it may have stopped.";
let told; // the action that the message is about

export function tell(message, action = {}) {
  told = action;
  $("#error").textContent = message;
  $("#trouble").hidden = !message;
  $("#retry").hidden = !action.again;
  // Behind a modal dialog it could not be read.
  ($("#compare").open ? $("#compare") : $("#desk")).prepend($("#trouble"));
}

const running = new Map();

// `work(signal)` abandons whatever is under way in the same `lane`.
export async function attempt(lane, work) {
  running.get(lane)?.abort();
  const control = new AbortController();
  const action = { lane, again: () => attempt(lane, work) };
  running.set(lane, control);
  tell("");
  const timer = setTimeout(() => control.signal.aborted || tell(SLOW, action), PATIENCE_MS);
  try {
    await work(control.signal);
    if (told === action) tell("");
  } catch (error) {
    const mayPass = error.status === 0 || error.status >= 500;
    if (!control.signal.aborted) tell(error.message, mayPass ? action : {});
  }
  clearTimeout(timer);
}

export const abandon = (lane) => running.get(lane)?.abort();

$("#retry").onclick = () => told.again();
$("#dismiss").onclick = () => tell("");
