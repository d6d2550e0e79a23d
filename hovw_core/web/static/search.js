// The search page: the query, its filters, and pages of hits.
import { api, apiFile } from "./api.js";
import { clearTicks, exportTicks, isTicked, setTick, tickCount } from "./basket.js";
import { compare } from "./compare.js";
import { Cropper } from "./cropper.js";
import { $, element, figureOf, picture, plain, score, shortName } from "./figures.js";

const PAGE = 20;
const FIRST_DEPTH = 60;
const [MAX_UPLOAD, MAX_RANK] = ["maxUpload", "maxRank"].map((name) => Number($("#desk").dataset[name]));

// A query has a name, an image file with its figure and parts, a region, and `mark` if it is indexed.
const queries = [];
const conditions = new Map(); // as the server reads it -> as it is shown
const cropper = new Cropper($("#stage"), $("#parts"), (region) => {
  query.region = region;
  attempt(search);
});
let query, hits = [], depth = 0, hasMore = false, page = 0, running;

// Starts a request, and abandons the one before it.
function begin() {
  running?.abort();
  running = new AbortController();
  $("#desk").ariaBusy = true;
  return { signal: running.signal };
}

async function attempt(action, ...values) {
  $("#error").hidden = true;
  try {
    await action(...values);
  } catch (error) {
    if (error.name === "AbortError") return;
    Object.assign($("#error"), { textContent: error.message, hidden: false });
    $("#error").scrollIntoView({ block: "nearest" });
  }
  $("#desk").ariaBusy = false;
}

async function readPicture(file, options) {
  const { jpeg, crop, parts } = await api("/api/picture", file, options);
  return { file, jpeg, parts, figure: { url: `data:image/jpeg;base64,${jpeg}`, crop } };
}

async function openFile(file) {
  if (file.size > MAX_UPLOAD) throw new Error(`${file.name} is over the limit of ${MAX_UPLOAD / 2 ** 20} MiB`);
  const copy = new Blob([await file.arrayBuffer()]); // the file may be edited or moved meanwhile
  const read = await readPicture(copy, begin()).catch((error) => {
    throw error.status === 400 ? new Error(`${file.name}: ${error.message}`) : error;
  });
  await openQuery({ name: file.name, ...read }, "/");
}

// An indexed mark is searched by its id. Its thumbnail stands in for it once it is cropped.
async function openMark(id) {
  const options = begin();
  const address = new URLSearchParams({ id });
  const mark = await api(`/api/mark?${address}`, undefined, options);
  const thumbnail = () => apiFile(mark.thumbnail, undefined, options).then((file) => readPicture(file, options));
  const read = mark.thumbnail ? await thumbnail().catch(() => null) : null;
  options.signal.throwIfAborted();
  await openQuery({ name: id, mark, parts: [], ...read }, `/?${address}`);
}

async function openQuery(opened, address) {
  const isThere = address !== "/" && address === `/${location.search}`;
  queries.push({ ...opened, region: null, number: queries.length });
  history[isThere ? "replaceState" : "pushState"]({ number: queries.length - 1, visit: performance.timeOrigin }, "", address);
  await show(queries.at(-1));
}

async function show(chosen) {
  query = chosen;
  $("#welcome").hidden = Boolean(query);
  $("#side").hidden = $("#results").hidden = !query;
  if (!query) return running?.abort();
  Object.assign($("#query-name"), { textContent: shortName(query.name), title: query.name });
  cropper.show(query.figure, query.parts, query.region);
  scrollTo(0, 0);
  await search();
  $("#status").focus({ preventScroll: true });
}

async function fetchHits(k) {
  const parameters = new URLSearchParams([["k", k], ...[...conditions.keys()].map((text) => ["where", text])]);
  for (const box of document.querySelectorAll("#switches :checked")) parameters.set(box.name, "true");
  if (query.region) parameters.set("region", query.region);
  const byId = query.mark && !query.region;
  parameters.set(byId ? "id" : "name", query.name);
  const { hits: found, notices } = await api(`/api/search?${parameters}`, byId ? undefined : query.file, begin());
  showNotices(notices);
  [depth, hasMore] = [k, found.length === k && k < MAX_RANK];
  showIndex();
  return found;
}

async function search() {
  try {
    hits = await fetchHits(FIRST_DEPTH);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    hits = [];
    showNotices([]);
    showPage(0, "The search failed");
    throw error;
  }
  showPage(0);
}

// A deeper search may order marks differently, so the pages seen stay and only new marks follow.
async function turnTo(number) {
  if ((number + 1) * PAGE > hits.length && hasMore) {
    const seen = new Set(hits.map((hit) => hit.id));
    for (const hit of await fetchHits(Math.min(4 * depth, MAX_RANK))) {
      if (!seen.has(hit.id)) hits.push({ ...hit, rank: hits.length + 1 });
    }
  }
  showPage(Math.max(0, Math.min(number, Math.ceil(hits.length / PAGE) - 1)));
}

function showPage(number, whenEmpty = "No mark fits this search") {
  page = number;
  const first = page * PAGE;
  const shown = hits.slice(first, first + PAGE);
  $("#status").textContent = shown.length ? `Hits ${first + 1} to ${first + shown.length}` : whenEmpty;
  $("#hits").replaceChildren(...shown.map((hit, place) => card(hit, first + place)));
  $("#page").textContent = `Page ${page + 1}`;
  $("#previous").disabled = page === 0;
  $("#next").disabled = !shown.length || (!hasMore && first + PAGE >= hits.length);
  $("#pager").hidden = $("#previous").disabled && $("#next").disabled;
  showTicks();
}

function card(hit, position) {
  const made = $("#hit").content.cloneNode(true);
  const name = shortName(hit.id);
  $(".open", made).append(picture(figureOf(hit), hit.match?.part === "whole" ? null : hit.match?.box));
  Object.assign($(".open", made), { tabIndex: -1, ariaHidden: true, onclick: () => compareAt(position) });
  Object.assign($("input", made), { ariaLabel: `Tick ${name}`, onchange: (event) => tick([hit], event.target.checked) });
  $(".tick span", made).textContent = hit.rank;
  Object.assign($(".name", made), { textContent: name, title: hit.id });
  $(".score", made).append(...score(hit));
  $(".reason", made).textContent = hit.reason;
  const facts = Object.entries(hit.meta ?? {}).filter(([, value]) => value !== name && value !== hit.id);
  $(".summary", made).textContent = facts.map(([, value]) => plain(value)).join(" · ");
  $(".summary", made).title = facts.map(([field, value]) => `${field}: ${plain(value)}`).join("\n");
  Object.assign($(".compare", made), { ariaLabel: `Compare with ${name}`, onclick: () => compareAt(position) });
  Object.assign($(".onward", made), { ariaLabel: `Search this: ${name}`, onclick: () => attempt(openMark, hit.id) });
  return made;
}

function compareAt(position) {
  const hit = hits[position];
  if (!hit) return;
  if (Math.floor(position / PAGE) !== page) showPage(Math.floor(position / PAGE));
  compare({
    query,
    hit,
    figure: hit.query_indexed ? figureOf(query.mark) : query.figure,
    ticked: isTicked(query, hit),
    isFirst: position === 0,
    isLast: position === hits.length - 1,
    tick: (on) => tick([hit], on),
    step: (by) => compareAt(position + by),
  });
}

function tick(chosen, on) {
  for (const hit of chosen) setTick(query, hit, on);
  showTicks();
}

function showTicks() {
  document.querySelectorAll("#hits input").forEach((box, place) => {
    box.checked = isTicked(query, hits[page * PAGE + place]);
  });
  Object.assign($("#untick"), { textContent: `Clear ${tickCount()} ticked`, hidden: !tickCount() });
  for (const button of document.querySelectorAll("[data-export]")) button.disabled = !tickCount();
}

function showConditions() {
  $("#conditions").replaceChildren(...[...conditions].map(([condition, words]) => element("button", {
    ariaLabel: `Remove the filter ${words}`,
    onclick() {
      conditions.delete(condition);
      showConditions();
      $("#filter").elements.operand.focus({ preventScroll: true });
      attempt(search);
    },
  }, `${words} ✕`)));
}

function showNotices(notices) {
  $("#notices").replaceChildren(...notices.map((text) => element("p", { className: "notice" }, text)));
}

async function showIndex() {
  const info = await api("/api/info").catch(() => null);
  if (!info) return;
  const state = info.complete ? `changed ${info.changed.slice(0, 10)}` : "build not finished";
  $("#index").textContent = `${info.name} · ${info.marks.toLocaleString("en")} marks · ${state}`;
  const { field } = $("#filter").elements;
  if (String([...field.options].map((option) => option.value)) !== String(info.fields)) {
    field.replaceChildren(...info.fields.map((name) => new Option(name, name, false, name === field.value)));
  }
  $("#filter").hidden = !info.fields.length;
  $("#switches").hidden = info.preset !== "default";
  $("#narrowing").hidden = $("#filter").hidden && $("#switches").hidden;
}

function receive(event, files) {
  if (!files?.length) return;
  event.preventDefault();
  $("#compare").close();
  attempt(openFile, files[0]);
}

function followAddress() {
  const known = history.state?.visit === performance.timeOrigin && queries[history.state.number];
  const id = new URLSearchParams(location.search).get("id");
  $("#compare").close();
  if (known || !id) attempt(show, known || undefined);
  else attempt(openMark, id);
}

for (const button of document.querySelectorAll(".choose")) button.onclick = () => $("#file").click();
for (const button of document.querySelectorAll("[data-export]")) {
  button.onclick = () => attempt(exportTicks, button.dataset.export);
}
for (const [button, step] of [["#previous", -1], ["#next", 1]]) {
  $(button).onclick = () => attempt(async () => {
    await turnTo(page + step);
    $("#results").scrollIntoView();
    $("#status").focus({ preventScroll: true });
  });
}
$("#file").onchange = (event) => {
  receive(event, [...event.target.files]);
  event.target.value = "";
};
$("#by-id").onsubmit = (event) => {
  event.preventDefault();
  attempt(openMark, event.target.elements.mark.value.trim());
};
$("#filter").onsubmit = (event) => {
  event.preventDefault();
  const { field, operator, operand } = event.target.elements;
  const words = `${field.value} ${operator.selectedOptions[0].text} ${operand.value}`;
  conditions.set(field.value + operator.value + operand.value, words);
  operand.value = "";
  showConditions();
  attempt(search);
};
$("#switches").onchange = () => attempt(search);
$("#tick-page").onclick = () => tick(hits.slice(page * PAGE, (page + 1) * PAGE), true);
$("#untick").onclick = () => {
  clearTicks();
  showTicks();
  $("#tick-page").focus();
};
addEventListener("paste", (event) => receive(event, event.clipboardData.files));
addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
  });
}
addEventListener("popstate", followAddress);
addEventListener("focus", showIndex);
showIndex();
followAddress();
