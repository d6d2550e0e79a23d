// What the browser keeps for this index: uploads, and the chosen hits, one record each.
import { $ } from "./figures.js";
import { tell } from "./trouble.js";

const NAME = `hovw ${$("#desk").dataset.index}`;
const otherTabs = new BroadcastChannel(NAME);

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open(NAME, 1);
  opening.onupgradeneeded = () => ["pictures", "list"].map((name) => opening.result.createObjectStore(name));
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

async function transact(name, mode, work) {
  const transaction = (await database).transaction(name, mode);
  const result = work(transaction.objectStore(name));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(result);
    transaction.onabort = () => reject(transaction.error);
  });
}

// A browser that stores nothing has nothing stored.
const read = (name, work) => transact(name, "readonly", work).catch(() => null);

export const stored = async (name, key) => (await read(name, (store) => store.get(key)))?.result;

export async function allStored(name) {
  const [keys, values] = (await read(name, (store) => [store.getAllKeys(), store.getAll()])) ?? [];
  return new Map(keys?.result.map((key, at) => [key, values.result[at]]));
}

// `changes` are [key, value]; without a value the key is deleted.
export async function store(name, changes) {
  try {
    await transact(name, "readwrite", (records) => {
      for (const [key, value] of changes) value ? records.put(value, key) : records.delete(key);
    });
  } catch {
    tell("This browser could not store your work, so a reload would lose it. Use “Save list”.");
  }
  if (name === "list") otherTabs.postMessage(changes);
}

export const onStoredElsewhere = (listener) => otherTabs.addEventListener("message", (event) => listener(event.data));
