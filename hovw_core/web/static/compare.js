// The dialog that shows the query and one hit side by side and overlaid.
import { $, element, figureOf, picture, plain, score, shortName } from "./figures.js";
import { prepareOverlay } from "./overlay.js";

const dialog = $("#compare");
let shown, redraw;

// `step(±1)` moves to a neighbouring hit, and `tick(on)` ticks this one.
export function compare(view) {
  shown = view;
  const { query, figure, hit, ticked, isFirst, isLast } = view;
  $("#compare-title").textContent = `Hit ${hit.rank}: ${shortName(hit.id)}`;
  const odds = hit.odds ? `${hit.odds} unrelated marks comes this close.` : "";
  $("#verdict").replaceChildren(
    ...score(hit), element("b", { className: "reason" }, hit.reason), element("span", { className: "muted" }, odds),
  );
  $("#ours").replaceChildren(picture(figure, hit.match?.query_box));
  $("#theirs").replaceChildren(picture(figureOf(hit), hit.match?.box));
  $("figcaption.ours").textContent = `Query: ${shortName(query.name)}`;
  $("figcaption.theirs").textContent = shortName(hit.id);
  $("#details").replaceChildren(...rows(query, hit));
  $("#compare-tick").checked = ticked;
  $("#compare-previous").ariaDisabled = isFirst;
  $("#compare-next").ariaDisabled = isLast;
  $("#align").parentElement.hidden = !hit.match;
  if (!dialog.open) dialog.showModal();
  overlay();
}

function rows(query, hit) {
  const [ours, theirs] = [hit.query_meta, hit.meta].map((meta) => new Map(Object.entries(meta ?? {})));
  const row = (name, ...cells) =>
    element("tr", {}, element("th", { scope: "row" }, name), ...cells.map((cell) => element("td", {}, plain(cell))));
  const names = new Set([...theirs.keys(), ...ours.keys()]);
  if (!ours.size) return [row("id", hit.id), ...[...theirs].map(([name, value]) => row(name, value))];
  return [row("id", query.name, hit.id), ...[...names].map((name) => row(name, ours.get(name), theirs.get(name)))];
}

async function overlay() {
  const canvas = $("#overlay");
  const view = shown;
  const aligned = $("#align").checked;
  const match = (aligned && view.hit.match) || {};
  redraw = null;
  canvas.getContext("2d").reset();
  if (!view.figure || !view.hit.thumbnail) return;
  const ours = { figure: view.figure, box: match.query_box };
  const theirs = { figure: figureOf(view.hit), box: match.box };
  // A mark may have left the index since the search; the overlay then stays empty.
  const draw = await prepareOverlay(canvas, ours, theirs, match).catch(() => null);
  if (view !== shown || aligned !== $("#align").checked) return;
  redraw = () => draw?.($("#blend").value / 100);
  redraw();
}

$("#blend").oninput = () => redraw?.();
$("#align").onchange = overlay;
$("#compare-tick").onchange = (event) => shown.tick(event.target.checked);
$("#compare-previous").onclick = () => shown.step(-1);
$("#compare-next").onclick = () => shown.step(1);
dialog.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target.type !== "range") shown.step(step);
});
