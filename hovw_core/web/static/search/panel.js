// The panel that lists the chosen hits, takes notes and ratings, and exports them.
import { asked, go } from "./address.js";
import { allRecords, amend, matter, onChosen, remove, replaceAll, searches, setMatter } from "./chosen.js";
import { $, counted, cutting, element, figureOf, grade, nameOf, picture, showJudgement } from "./figures.js";
import { exportAs, openList, refresh, saveList } from "./handover.js";
import { forgetUploads } from "./pictures.js";
import { attempt } from "./trouble.js";

let drawn, afterUpdate;

const picturesInUse = () => [asked().picture, ...searches().map(({ search }) => search.picture)];
const mayDiscard = (question) => !searches().length && !matter().opinion || confirm(question);

function show() {
  const all = searches();
  const listed = all.flatMap((search) => search.entries);
  $("#chosen-title").textContent = $("#to-chosen").textContent = listed.length ? counted(listed.length, "chosen hit") : "Chosen hits";
  $("#none-chosen").hidden = all.length > 0;
  for (const button of document.querySelectorAll("[data-export]")) button.disabled = !all.length;
  $("#save").disabled = $("#clear").disabled = !allRecords().length;
  for (const input of $("#matter").elements) {
    if (input.value !== (matter()[input.name] ?? "")) input.value = matter()[input.name] ?? "";
  }
  // A note that is being typed must keep its element.
  const layout = JSON.stringify(all.map(({ key, entries }) => [key, entries.map((e) => [e.key, e.hit.about, e.hit.likeness, e.caveat])]));
  if (layout !== drawn) $("#entries").replaceChildren(...all.map(section));
  const rows = document.querySelectorAll(".entry");
  rows.forEach((each, at) => showJudgement(each, listed[at]));
  const added = rows[listed.findIndex(({ key }) => drawn && !drawn.includes(JSON.stringify(key)))];
  if (added) $("#chosen-body").scrollTop = added.offsetTop + added.offsetHeight - $("#chosen-body").clientHeight;
  drawn = layout;
}

function section({ key, search, about, pages, mark, entries }, at) {
  const [figure, wording] = [figureOf(pages[0] ?? mark), search.wording ?? mark?.about.wording];
  const texts = [search.wording && `“${search.wording}”`, search.describe && `a picture of “${search.describe}”`];
  const name = [...texts, mark?.about.heading ?? search.name].filter(Boolean).join(" with ");
  const limits = [search.region && "cropped", ...about.settings?.where ?? [], about.settings?.like && "more like these"];
  const words = element("span", {}, element("b", {}, `${at + 1}. ${name}`), limits.filter(Boolean).join(" · "));
  const thumbnail = figure && search.region ? cutting(figure, search.region.split(",").map(Number)) : picture(figure, wording?.[0]);
  const head = element("button", { className: "quiet asked", title: "Show this search", onclick: () => go(search) }, thumbnail, words);
  const drop = element("button", { className: "link", onclick: () => remove(key) }, "Remove");
  const rest = entries.length ? element("ol", {}, ...entries.map(row)) : element("p", { className: "muted hint" }, "On record, with no hit chosen. ", drop);
  return element("section", {}, head, rest);
}

function row({ key, hit, caveat }) {
  const made = $("#entry").content.cloneNode(true);
  const [heading, { wording, leading }] = [nameOf(hit), hit.about];
  $(".thumb", made).append(picture(caveat ? null : figureOf(hit), wording));
  Object.assign($("h4", made), { textContent: heading, title: hit.id });
  const facts = leading.filter(([label, value]) => ["Serial", "Owner", "Status"].includes(label) && heading !== `No. ${value}`).map(([, value]) => value);
  $(".facts", made).append(grade(hit), ` ${facts.join(" · ")}`);
  $(".caveat", made).textContent = caveat;
  for (const name of ["risk", "note"]) {
    const input = $(`.${name}`, made);
    Object.assign(input, { ariaLabel: `${input.ariaLabel} for ${heading}`, oninput: () => amend([[key, { [name]: input.value }]]) });
  }
  $(".drop", made).ariaLabel = `Remove ${heading} from the list`;
  $(".drop", made).onclick = () => {
    remove(key);
    $("#chosen-title").focus({ preventScroll: true });
  };
  return made;
}

export async function updateList(signal) {
  const changed = await refresh(signal);
  if (!changed.length) return;
  const names = [...new Set(changed.map(nameOf))];
  const text = `Changed in the index, and updated here: ${names.slice(0, 3).join(", ")}${names.length > 3 ? ` and ${names.length - 3} more` : ""}.`;
  Object.assign($("#updated"), { textContent: text, hidden: false });
  afterUpdate(changed);
}

// `listener(hits)` hears of chosen marks whose details have changed.
export function startPanel(listener) {
  afterUpdate = listener;
  onChosen(show);
  show();
  forgetUploads(picturesInUse());
}

for (const button of document.querySelectorAll("[data-export]")) {
  button.onclick = () => attempt("file", async (signal) => {
    await updateList(signal);
    await exportAs(button.dataset.export, signal);
  });
}
$("#matter").oninput = ({ target }) => setMatter({ [target.name]: target.value });
$("#matter").onsubmit = (event) => event.preventDefault();
$("#save").onclick = () => attempt("file", saveList);
$("#open").onclick = () => $("#list-file").click();
$("#list-file").onchange = ({ target }) => {
  const [file] = target.files;
  attempt("file", async (signal) => {
    await openList(file, () => mayDiscard(`Replace the chosen hits and their notes by those in ${file.name}?`));
    await updateList(signal);
  });
  target.value = "";
};
$("#clear").onclick = async () => {
  if (!mayDiscard("Discard the chosen hits and their notes?")) return;
  $("#updated").hidden = true;
  await replaceAll([]);
  await forgetUploads(picturesInUse(), 0);
};
$("#to-chosen").onclick = () => $("#chosen-title").focus();
