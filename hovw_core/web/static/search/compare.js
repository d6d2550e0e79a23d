// The dialog that shows the query and one hit side by side and overlaid.
import { choose, entryOf, judge, onChosen } from "./chosen.js";
import { $, element, figureOf, grade, matchedBox, nameOf, picture, recordLink, showJudgement } from "./figures.js";
import { prepareOverlay } from "./overlay.js";
import { searchMark } from "./query.js";

const dialog = $("#compare");
let shown, redraw;

// `step(±1)` moves to a neighbouring hit.
export function compare(view) {
  shown = view;
  const { result, hit, isFirst, isLast } = view;
  const { search, picture: { mark } } = result;
  const wording = search.wording ?? (result.isIndexed ? mark.about.wording : "");
  $("#compare-title").textContent = `Hit ${hit.rank}: ${nameOf(hit)}`;
  const odds = hit.odds ? ` ${hit.odds} unrelated marks comes this close.` : "";
  $("#verdict").replaceChildren(
    grade(hit), element("b", { className: "reason" }, hit.reason),
    element("span", { className: "muted" }, `Distance ${hit.distance.toFixed(3)}.${odds}`),
  );
  $("#ours").replaceChildren(picture(result.figureFor(hit), wording, matchedBox(hit, "query_box")));
  $("#theirs").replaceChildren(picture(figureOf(hit), hit.about.wording, matchedBox(hit, "box")));
  const caption = (owner, given, read) => (given ? `${owner}: ${given}` : read ? `${owner}, read as “${read}”` : owner);
  $("figcaption.ours").textContent = caption(search.describe ? `Your search for “${search.describe}”` : "Your mark", wording, hit.query_read?.join(" / "));
  $("figcaption.theirs").textContent = caption("This mark", hit.about.wording, hit.read);
  $("#details").replaceChildren(...rows(hit.about, mark?.about));
  $("#compare-previous").ariaDisabled = isFirst;
  $("#compare-next").ariaDisabled = isLast;
  $("#align").parentElement.hidden = !hit.match;
  showChoice();
  if (!dialog.open) dialog.showModal();
  overlay();
}

function rows(theirs, ours) {
  const columns = [ours, theirs].filter(Boolean).map(({ wording, leading, goods, others, link }) =>
    new Map([["Wording", wording], ...leading, ["Record", link && recordLink(link, "The office's record")], ["Goods", goods], ...others].filter(([, value]) => value)));
  const labels = new Set(columns.toReversed().flatMap((column) => [...column.keys()]));
  return [...labels].map((label) =>
    element("tr", {}, element("th", { scope: "row" }, label), ...columns.map((column) => element("td", {}, column.get(label) ?? ""))));
}

function showChoice() {
  const entry = shown && entryOf(shown.result, shown.hit);
  $("#compare-tick").checked = Boolean(entry);
  showJudgement($("#judgement"), entry);
}

async function overlay() {
  const canvas = $("#overlay");
  const view = shown;
  const aligned = $("#align").checked;
  const match = (aligned && view.hit.match) || {};
  const ours = { figure: view.result.figureFor(view.hit), box: match.query_box };
  const theirs = { figure: figureOf(view.hit), box: match.box };
  redraw = null;
  canvas.getContext("2d").reset();
  $("#overlaid").hidden = !(ours.figure && theirs.figure && view.hit.shows_shape);
  if ($("#overlaid").hidden) return;
  // A mark may have left the index since the search; the overlay then stays empty.
  const draw = await prepareOverlay(canvas, ours, theirs, match).catch(() => null);
  if (view !== shown || aligned !== $("#align").checked) return;
  redraw = () => draw?.($("#blend").value / 100);
  redraw();
}

onChosen(showChoice);
$("#blend").oninput = () => redraw?.();
$("#align").onchange = overlay;
$("#compare-tick").onchange = ({ target }) => choose(shown.result, [shown.hit], target.checked);
for (const name of ["risk", "note"]) {
  $(`#judgement .${name}`).oninput = ({ target }) => judge(shown.result, shown.hit, { [name]: target.value });
}
$("#compare-onward").onclick = () => searchMark(shown.hit.id);
$("#compare-previous").onclick = () => shown.step(-1);
$("#compare-next").onclick = () => shown.step(1);
dialog.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey && !event.target.matches("[type=range], select, textarea")) shown.step(step);
});
