// The form that says what to search for. Each named field is the API's parameter of that name.
import { api } from "../api.js";
import { asked, go, hasQuery } from "./address.js";
import { Cropper } from "./cropper.js";
import { $, element, figureOf, picture } from "./figures.js";
import { addUpload } from "./pictures.js";
import { attempt, tell } from "./trouble.js";

const form = $("#query");
const NO_PICTURE = { picture: null, name: null, id: null, region: null };
const NO_FEEDBACK = { like: [], unlike: [] };
const cropper = new Cropper($("#stage"), $("#parts"), (region) => change({ region: region?.join() }));
let read = "";

const fields = () => form.querySelectorAll("input[name]");
const typed = () => Object.fromEntries([...fields()].map((field) => [field.name, field.value.trim()]));

// Whatever is changed, the words in the form count.
export const change = (changes) => go({ ...asked(), ...typed(), ...changes });

export function searchMark(id) {
  const { where, channel, whole, expand } = asked();
  go({ id, where, channel, whole, expand });
}

export function showQuery(search) {
  for (const field of fields()) field.value = search[field.name] ?? "";
  $("#found").replaceChildren();
  $("#read").hidden = true;
  $("#drop").hidden = Boolean(search.picture || search.id);
  $("#pictured").hidden = !$("#drop").hidden;
  const name = search.name ?? search.id ?? "";
  if (name !== $("#query-name").title) cropper.show(null, [], null);
  Object.assign($("#query-name"), { textContent: name, title: name });
}

export function showPicture({ search, picture: { mark, preview: whole }, preview }) {
  if (mark) $("#query-name").textContent = mark.about.heading;
  $("#stage").hidden = $("#crop-help").hidden = !preview;
  cropper.show(figureOf(preview), whole?.parts ?? [], search.region?.split(",").map(Number), figureOf(whole));
}

export function showRead({ search, about, picture: { mark } }) {
  const own = about.query_indexed ? mark.about.wording : "";
  const lines = about.query_read ?? [];
  read = own || lines.join(" ");
  const replaced = search.wording ? ", and replaced by the name above" : "";
  const quoted = `“${own || lines.join(" / ")}”`;
  const said = own ? `Its wording is ${quoted}` : read ? `Read from the picture as ${quoted}` : "No words were read from the picture";
  $("#read span").textContent = `${said}${read ? replaced : ""}.`;
  $("#correct").hidden = !read || Boolean(search.wording);
  $("#read").hidden = $("#pictured").hidden || $("#name-field").hidden;
}

// A name that was given for another picture does not carry over.
function receive(event, files) {
  if (!files?.length) return;
  event.preventDefault();
  const [file] = files;
  attempt("query", async (signal) => {
    $("#drop").ariaBusy = $("#pictured").ariaBusy = true;
    const digest = await addUpload(file, signal).finally(() => ($("#drop").ariaBusy = $("#pictured").ariaBusy = false));
    const before = asked();
    const isOld = (before.id || (before.picture && before.picture !== digest)) && typed().wording === before.wording;
    change({ ...NO_PICTURE, ...NO_FEEDBACK, picture: digest, name: file.name, ...(isOld && { wording: null }) });
  });
}

async function find(text, signal) {
  const { marks } = await api(`/api/find?${new URLSearchParams({ text })}`, undefined, { signal });
  if (!marks.length) throw new Error(`No mark in the index has the serial number, file name or id “${text}”.`);
  if (marks.length === 1) return searchMark(marks[0].id);
  $("#found").replaceChildren(...marks.map((mark) =>
    element("button", { onclick: () => searchMark(mark.id) }, picture(figureOf(mark), mark.about.wording), mark.id)));
}

form.onsubmit = (event) => {
  event.preventDefault();
  if (!hasQuery({ ...asked(), ...typed() })) return tell("Type a name, or add a picture.");
  change(Object.entries(typed()).every(([name, text]) => text === (asked()[name] ?? "")) ? {} : NO_FEEDBACK);
};
$("#find").onsubmit = (event) => {
  event.preventDefault();
  const text = event.target.elements.text.value.trim();
  attempt("query", (signal) => find(text, signal));
};
$("#correct").onclick = () => {
  form.elements.wording.value = read;
  form.elements.wording.focus();
};
$("#remove").onclick = () => change({ ...NO_PICTURE, ...NO_FEEDBACK, channel: null });
for (const button of document.querySelectorAll(".choose")) button.onclick = () => $("#file").click();
$("#file").onchange = (event) => {
  receive(event, [...event.target.files]);
  event.target.value = "";
};
addEventListener("paste", (event) => {
  // Text copied from a word processor comes with a picture of itself.
  const isText = event.target.matches?.("input, textarea") && event.clipboardData.types.includes("text/plain");
  if (!isText) receive(event, event.clipboardData.files);
});
addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
  });
}
