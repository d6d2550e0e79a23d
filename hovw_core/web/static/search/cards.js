// The hits of one result as cards, in order or by owner, and the feedback that they take.
import { go, view } from "./address.js";
import { choose, chosenIn, entries, entryOf, isOnRecord, onChosen, putOnRecord } from "./chosen.js";
import { $, counted, element, figureOf, grade, matchedBox, nameOf, recordLink } from "./figures.js";
import { goodsTerms } from "./filters.js";
import { forgetPictures, lazyPicture } from "./lazy.js";
import { searchMark } from "./query.js";

const CARD_FACTS = ["Id", "Serial", "Owner", "Status", "Classes", "Filed"];
const LEAD_IN = 12; // characters of goods before the word that was asked for
const setAside = new Set();
let shown, compareHit;

const ownerOf = (hit) => new Map(hit.about.leading).get("Owner") ?? "";

// "Acme, Inc." and "ACME INC" are one owner. Owners come in the order of their best hits.
function groups(result) {
  const byOwner = new Map();
  for (const hit of result.hits) {
    const key = view().byOwner ? ownerOf(hit).normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") : "";
    byOwner.set(key, [...byOwner.get(key) ?? [], hit]);
  }
  return [...byOwner.values()];
}

export const inOrder = (result) => groups(result).flat();

export function showHits(result, onCompare) {
  if (result !== shown) setAside.clear();
  [shown, compareHit] = [result, onCompare];
  const { marks, of } = result.about.searched;
  const among = `${marks.toLocaleString("en")}${marks === of ? "" : ` of ${of.toLocaleString("en")}`} marks`;
  const count = result.hits.length ? `${counted(result.hits.length, "hit")} among` : "No hit among";
  $("#status").textContent = `${count} ${among}`;
  $("#notices").replaceChildren(...notices(result));
  $("#by-owner").checked = Boolean(view().byOwner);
  $("#by-owner").parentElement.hidden = !result.hits.some(ownerOf);
  forgetPictures();
  $("#hits").replaceChildren(...groups(result).flatMap((hits) => {
    const heading = element("h3", {}, ownerOf(hits[0]) || "Owner not known", element("span", { className: "muted" }, counted(hits.length, "hit")));
    return [...view().byOwner ? [element("li", { className: "owner" }, heading)] : [], ...hits.map((hit) => card(result, hit))];
  }));
  $("#foot").hidden = false;
  $("#deeper").hidden = !result.hasMore;
  $("#tick-all").hidden = !result.hits.length;
  showTicks();
}

export function showNoHits(status) {
  shown = null;
  $("#status").textContent = status;
  for (const id of ["#hits", "#notices"]) $(id).replaceChildren();
  $("#foot").hidden = $("#steer").hidden = $("#record").hidden = $("#by-owner").parentElement.hidden = true;
}

function notices({ search, rejected, notices: said }) {
  const notice = (kind, ...content) => element("p", { className: `notice ${kind}` }, ...content);
  const undo = element("button", { className: "link", onclick: () => go({ ...search, like: [], unlike: [] }) }, "Undo");
  const steering = [search.like.length && `towards ${counted(search.like.length, "mark")}`, search.unlike.length && `away from ${counted(search.unlike.length, "mark")}`].filter(Boolean);
  return [
    ...Object.entries(rejected).map(([condition, cause]) => notice("error", element("b", {}, `The filter ${condition} was not applied: `), cause.replace(`${condition}: `, ""))),
    ...said.map((text) => notice("", text)),
    ...steering.length ? [notice("", `Steered ${steering.join(" and ")}. `, undo)] : [],
  ];
}

function card(result, hit) {
  const made = $("#hit").content.firstElementChild.cloneNode(true);
  const { heading, wording, leading, goods, link } = hit.about;
  const name = nameOf(hit);
  made.dataset.id = hit.id;
  $(".open", made).append(lazyPicture(figureOf(hit), wording, hit.match?.part === "whole" ? null : matchedBox(hit, "box")));
  $(".open", made).classList.toggle("words", Boolean(wording && !hit.digest));
  $(".tick span", made).textContent = hit.rank;
  $(".graded", made).append(grade(hit));
  Object.assign($("h3", made), { textContent: name, title: `${name}\n${hit.id}` });
  const facts = leading.filter(([label]) => CARD_FACTS.includes(label));
  if (name !== heading && !facts.some(([label]) => label === "Serial")) facts.unshift(["Id", heading]);
  $("dl", made).append(...facts.flatMap(([label, value], at) =>
    [element("dt", {}, label), element("dd", { title: value }, at ? value : recordLink(link, value))]));
  $(".reason", made).textContent = hit.reason;
  showGoods($(".goods", made), goods);
  Object.assign($("input", made), { ariaLabel: `Tick ${name}`, onchange: ({ target }) => {
    setAside.delete(hit.id);
    choose(result, [hit], target.checked);
  } });
  $(".open", made).onclick = () => compareHit(hit);
  Object.assign($(".compare", made), { ariaLabel: `Compare with ${name}`, onclick: () => compareHit(hit) });
  Object.assign($(".onward", made), { ariaLabel: `Search this: ${name}`, onclick: () => searchMark(hit.id) });
  Object.assign($(".aside", made), { ariaLabel: `Not this: ${name}`, onclick() {
    if (!setAside.delete(hit.id)) setAside.add(hit.id);
    showTicks();
  } });
  return made;
}

// Folded, the goods start at the first word that the filter asks for.
function showGoods(details, goods) {
  const asked = goodsTerms().map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${asked.join("|") || "$^"})`, "i");
  const marked = (text) => text.split(pattern).map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
  const start = Math.max(0, goods.search(pattern) - LEAD_IN);
  details.hidden = !goods;
  $("summary", details).append(element("b", {}, "Goods "), element("span", {}, start ? "…" : "", ...marked(goods.slice(start, start + 200))));
  $("p", details).append(...marked(goods));
}

function showTicks() {
  if (!shown) return;
  const listed = new Set(entries().map(({ hit }) => hit.id));
  for (const made of document.querySelectorAll(".hit")) {
    const { id } = made.dataset;
    const isTicked = Boolean(entryOf(shown, { id }));
    $("input", made).checked = $(".aside", made).disabled = isTicked;
    $(".elsewhere", made).hidden = isTicked || !listed.has(id);
    $(".aside", made).ariaPressed = setAside.has(id) && !isTicked;
  }
  $("#steer").hidden = !shown.hits.length || shown.hits[0].cluster !== undefined; // the paper's method takes no feedback
  $("#steer").disabled = !chosenIn(shown).length && !setAside.size;
  $("#record").hidden = isOnRecord(shown);
}

onChosen(showTicks);
$("#steer").onclick = () => {
  const gone = entries().filter(({ caveat }) => caveat).map(({ hit }) => hit.id);
  const like = chosenIn(shown).filter((id) => !gone.includes(id));
  const unlike = [...new Set([...shown.search.unlike, ...setAside])].filter((id) => !like.includes(id));
  go({ ...shown.search, like, unlike });
};
$("#tick-all").onclick = () => choose(shown, shown.hits.filter((hit) => !entryOf(shown, hit) && !setAside.has(hit.id)), true);
$("#record").onclick = () => putOnRecord(shown);
