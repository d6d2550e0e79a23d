// The chosen hits as files: a report, a spreadsheet, or a list to open again.
import { api, apiFile } from "../api.js";
import { allRecords, amend, entries, matter, replaceAll, searches } from "./chosen.js";
import { element } from "./figures.js";
import { keepUpload, uploadOf } from "./pictures.js";
import { pageOf } from "./result.js";

const FORMAT = 1;

// Brings the marks' details up to date with the index. Gives the marks that have changed.
export async function refresh(signal) {
  const listed = entries();
  if (!listed.length) return [];
  const { marks } = await api("/api/marks", { ids: [...new Set(listed.map(({ hit }) => hit.id))] }, { signal });
  const present = new Map(marks.map((mark) => [mark.id, mark]));
  const changes = entries().filter(({ key }) => listed.some((entry) => entry.key === key)).flatMap(({ key, hit, caveat }) => {
    const mark = present.get(hit.id);
    const isReplaced = mark && (mark.digest ?? null) !== (hit.digest ?? null);
    const now = {
      hit: mark ? { ...hit, meta: mark.meta, about: mark.about } : hit,
      caveat: !mark ? "No longer in the index" : isReplaced ? "Its picture has been replaced; search again" : "",
    };
    return JSON.stringify([now.hit.about, now.caveat]) === JSON.stringify([hit.about, caveat]) ? [] : [[key, now]];
  });
  if (changes.length) amend(changes);
  return changes.map(([, { hit }]) => hit);
}

export async function exportAs(format, signal) {
  const lines = searches().flatMap(({ about, pages, entries: own }) => {
    const undrawn = new Set(pages);
    const hits = own.map(({ hit, risk, note }) => ({ ...hit, risk, note, about: undefined }));
    // A report tells searches apart by these fields, and takes each page's picture from one hit.
    return (hits.length ? hits : [about]).map((hit) => ({
      ...hit,
      settings: { ...about.settings, k: undefined, ticked: true },
      searched: about.searched,
      query_thumbnail: undrawn.delete(pageOf(pages, hit)) ? pageOf(pages, hit) : undefined,
    }));
  });
  const file = await apiFile("/api/export", { ...matter(), format, hits: lines }, { signal });
  // Excel takes a CSV file for UTF-8 only if it starts with a byte order mark.
  download(format === "csv" ? new Blob(["\ufeff", file], { type: file.type }) : file, "hovw-report", format);
}

export async function saveList() {
  const pictures = {};
  for (const { search: { picture } } of searches()) {
    const upload = picture && !pictures[picture] && await uploadOf(picture);
    if (upload) pictures[picture] = await base64(upload.file);
  }
  const content = JSON.stringify({ hovw_list: FORMAT, records: allRecords(), pictures });
  download(new Blob([content], { type: "application/json" }), "hovw-list", "json");
}

// The present list stays unless the whole file is sound and `mayReplace()` agrees.
export async function openList(file, mayReplace) {
  let saved, pictures;
  try {
    saved = JSON.parse(await file.text());
    if (!(saved.hovw_list > FORMAT)) pictures = checked(saved);
  } catch {
    throw new Error(`${file.name} is not a saved list of hits, or is damaged.`);
  }
  if (!pictures) throw new Error(`${file.name} was saved by a newer release of hovw.`);
  if (!mayReplace()) return;
  for (const [digest, bytes] of pictures) await keepUpload(digest, { file: new Blob([bytes]) });
  await replaceAll(saved.records);
}

// Throws unless the records have what the list shows. Gives the pictures' bytes.
function checked({ hovw_list, records, pictures }) {
  const known = new Map(records);
  const texts = (...values) => values.every((value) => typeof value === "string");
  const isSound = ([key, { search, about, pages, address, hit, risk, note, title = "", opinion = "" }]) => {
    if (key.startsWith("search ")) return texts(about.query, ...search.where) && pages.every(({ crop }) => crop.length === 4);
    if (!key.startsWith("hit ")) return key === "matter" && texts(title, opinion);
    const { heading, wording, leading } = hit.about;
    return known.has(`search ${address}`) && texts(hit.id, hit.likeness, heading, wording, risk, note, ...leading.flat());
  };
  if (hovw_list !== FORMAT || !records.every(isSound)) throw new TypeError("not a list");
  return Object.entries(pictures).map(([digest, text]) => [digest, Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]);
}

const base64 = (file) => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",")[1]), onerror: () => reject(reader.error) });
  reader.readAsDataURL(file);
});

function download(file, usualName, suffix) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: `${matter().title?.trim().slice(0, 80) || usualName}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
