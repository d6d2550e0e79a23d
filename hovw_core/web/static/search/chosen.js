// The chosen hits, which are all that an export holds. They last until the searcher clears them.
// The records are plain data, the same in the browser's storage and in a saved file:
//   "matter"           {title, opinion}
//   "search ADDRESS"   {search, about, pages, mark, added}, and `kept` if it stays without hits
//   "hit SUBJECT ID"   {address, hit, risk, note, added}, and `caveat` if the mark has changed
import { encode, subjectOf } from "./address.js";
import { allStored, onStoredElsewhere, store } from "./storage.js";

const records = await allStored("list");
const unticked = new Map(); // so that a slip of the mouse loses no note
const listeners = [];

const keyOf = (result, hit) => `hit ${subjectOf(result.search)} ${hit.id}`;
const ofKind = (kind) => [...records].filter(([key]) => key.startsWith(`${kind} `)).sort(([, a], [, b]) => a.added - b.added);

export const onChosen = (listener) => listeners.push(listener);
export const allRecords = () => [...records];
export const matter = () => records.get("matter") ?? {};
export const entries = () => ofKind("hit").map(([key, entry]) => ({ ...entry, key }));
export const entryOf = (result, hit) => records.get(keyOf(result, hit));
export const isOnRecord = (result) => records.has(`search ${encode(result.search)}`);
export const chosenIn = (result) => entries().filter(({ key, hit }) => key === keyOf(result, hit)).map(({ hit }) => hit.id);

// Each search, with its `entries` by rank.
export function searches() {
  const all = entries().sort((a, b) => a.hit.rank - b.hit.rank);
  return ofKind("search").map(([key, search]) => ({ ...search, key, entries: all.filter(({ address }) => key === `search ${address}`) }));
}

function apply(changes) {
  for (const [key, value] of changes) value ? records.set(key, value) : records.delete(key);
}

function write(changes) {
  apply(changes);
  const idle = searches().filter((search) => !search.kept && !search.entries.length).map(({ key }) => [key]);
  apply(idle);
  for (const listener of listeners) listener();
  return store("list", [...changes, ...idle]);
}

function searchRecord(result, more = {}) {
  const key = `search ${encode(result.search)}`;
  const { search, about, pages } = result;
  return [key, { added: Date.now(), ...records.get(key), search, about, pages, mark: result.picture.mark, ...more }];
}

export function choose(result, hits, on) {
  const changes = hits.map((hit) => {
    const key = keyOf(result, hit);
    const before = records.get(key) ?? unticked.get(key);
    if (before) unticked.set(key, before);
    const entry = { risk: "", note: "", added: Date.now(), ...before, caveat: "", address: encode(result.search), hit };
    return on ? [key, entry] : [key];
  });
  write(on ? [searchRecord(result), ...changes] : changes);
}

// When a search is made again, its chosen hits are listed as they are now shown. Other filters
// leave a hit with the search in which it was chosen, as the report states that search's scope.
export function follow(result) {
  const again = result.hits.filter((hit) => entryOf(result, hit)?.address === encode(result.search));
  if (again.length) choose(result, again, true);
}

export function judge(result, hit, judgement) {
  if (!entryOf(result, hit)) choose(result, [hit], true);
  amend([[keyOf(result, hit), judgement]]);
}

export const amend = (changes) => write(changes.filter(([key]) => records.has(key)).map(([key, fields]) => [key, { ...records.get(key), ...fields }]));
export const setMatter = (fields) => write([["matter", { ...matter(), ...fields }]]);
export const putOnRecord = (result) => write([searchRecord(result, { kept: true })]);
export const replaceAll = (others) => write([...[...records.keys()].map((key) => [key]), ...others]);

export function remove(key) {
  unticked.set(key, records.get(key));
  write([[key]]);
}

onStoredElsewhere((changes) => {
  apply(changes);
  for (const listener of listeners) listener();
});
