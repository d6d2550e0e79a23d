// The search page: it shows whatever search and view the address holds.
import { api } from "../api.js";
import { asked, encode, hasQuery, keepView, onAddress, pushView, view } from "./address.js";
import { inOrder, showHits, showNoHits } from "./cards.js";
import { follow } from "./chosen.js";
import { compare } from "./compare.js";
import { $ } from "./figures.js";
import { fitFilters, showFilters, showRejected } from "./filters.js";
import { startPanel, updateList } from "./panel.js";
import { pictureOf, previewOf } from "./pictures.js";
import { showPicture, showQuery, showRead } from "./query.js";
import { Result } from "./result.js";
import { abandon, attempt } from "./trouble.js";

let result; // null while it is being fetched

function setBusy(isBusy) {
  $("#desk").ariaBusy = $("#hits").inert = $("#foot").inert = $("#steer").inert = $("#record").inert = isBusy;
}

function followAddress(afresh) {
  const search = asked();
  if (!afresh && result && encode(result.search) === encode(search)) {
    keepView({ count: result.hits.length }); // the comparison may have fetched more
    return showCompared();
  }
  if (!afresh) abandon("query");
  result = null;
  $("#compare").close();
  showQuery(search);
  showFilters(search);
  $("#results").hidden = !hasQuery(search);
  $("#welcome").hidden = hasQuery(search);
  attempt("search", (signal) => (hasQuery(search) ? run(search, signal) : rest()));
}

function rest() {
  setBusy(false);
  showNoHits("");
}

async function run(search, signal) {
  setBusy(true);
  $("#status").textContent = "Searching…";
  let fetched;
  try {
    const picture = await pictureOf(search, signal);
    fetched = new Result(search, picture, await previewOf(picture, search.region, signal));
    signal.throwIfAborted();
    showPicture(fetched);
    do await fetched.fetchMore(signal);
    while (fetched.hasMore && fetched.hits.length < view().count);
    await showIndex(signal);
    signal.throwIfAborted();
  } catch (error) {
    if (!signal.aborted) showNoHits("The search failed");
    throw error;
  } finally {
    if (!signal.aborted) setBusy(false);
  }
  result = fetched;
  showRead(result);
  showRejected(result.rejected);
  showResult();
  scrollTo(0, view().scroll ?? 0);
  if (document.activeElement === document.body) $("#status").focus({ preventScroll: true });
  showCompared();
}

function showResult() {
  follow(result);
  showHits(result, openCompare);
}

function openCompare(hit) {
  pushView({ compared: hit.id });
  showCompared();
}

async function deepen(signal) {
  const deepened = result;
  await deepened.fetchMore(signal);
  if (deepened !== result) return;
  keepView({ count: result.hits.length });
  showResult();
}

function showCompared() {
  const hits = inOrder(result);
  const at = hits.findIndex((hit) => hit.id === view().compared);
  if (at < 0) return $("#compare").close();
  const isLast = at === hits.length - 1;
  const step = (by) => attempt("search", async (signal) => {
    if (by > 0 && isLast && result.hasMore) await deepen(signal);
    const order = inOrder(result);
    const next = order[order.indexOf(hits[at]) + by];
    if (!view().compared) return;
    keepView({ compared: (next ?? hits[at]).id });
    showCompared();
  });
  compare({ result, hit: hits[at], step, isFirst: at === 0, isLast: isLast && !result.hasMore });
}

// Failures pass in silence here: it is for a search to say that the server is gone.
async function showIndex(signal) {
  const info = await api("/api/info", undefined, { signal }).catch(() => null);
  if (!info) return;
  const state = info.complete ? `changed ${info.changed.slice(0, 10)}` : "build not finished";
  $("#index").textContent = `${info.name} · ${info.marks.toLocaleString("en")} marks · ${state}`;
  fitFilters(info);
  await updateList(signal).catch(() => null);
}

$("#compare").onclose = () => {
  if ($("#compare").open) return;
  $("#desk").prepend($("#trouble"));
  if (!result || !view().compared) return;
  const card = [...document.querySelectorAll(".hit")].find((each) => each.dataset.id === view().compared);
  $(".compare", card).focus();
  history.back();
};
$("#deeper").onclick = () => attempt("search", deepen);
$("#by-owner").onchange = ({ target }) => {
  keepView({ byOwner: target.checked });
  if (result) showResult();
};
addEventListener("focus", () => showIndex());
startPanel((changed) => {
  for (const { id, meta, about } of result ? changed : []) Object.assign(result.hits.find((hit) => hit.id === id) ?? {}, { meta, about });
  if (result) showHits(result, openCompare);
});
onAddress(followAddress, () => Boolean(result));
showIndex();
