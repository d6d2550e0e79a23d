// The ticked hits. They stay ticked across pages, filters and queries until they are cleared.
import { apiFile } from "./api.js";
import { element } from "./figures.js";

const searches = new Map(); // query -> Map(id -> hit)

export const isTicked = (query, hit) => searches.get(query)?.has(hit.id) ?? false;
export const tickCount = () => [...searches.values()].reduce((count, hits) => count + hits.size, 0);
export const clearTicks = () => searches.clear();

export function setTick(query, hit, on) {
  if (!searches.has(query)) searches.set(query, new Map());
  if (on) searches.get(query).set(hit.id, hit);
  else searches.get(query).delete(hit.id);
}

export async function exportTicks(format) {
  const hits = [...searches].flatMap(([query, ticked]) => {
    // A report draws the query once for each set of settings, from the first hit that carries it.
    const drawn = new Set();
    return [...ticked.values()].sort((a, b) => a.rank - b.rank).map(({ query_thumbnail, ...hit }) => {
      hit.settings = { ...hit.settings, k: undefined, ticked: true };
      if (hit.query_indexed) return hit;
      hit.query_source = { path: "-", upload: query.number };
      const settings = JSON.stringify(hit.settings);
      if (!drawn.has(settings)) hit.query_thumbnail = { jpeg: query.jpeg, crop: query.figure.crop };
      drawn.add(settings);
      return hit;
    });
  });
  const file = await apiFile("/api/export", { format, hits });
  // Excel takes a CSV file for UTF-8 only if it starts with a byte order mark.
  const href = URL.createObjectURL(format === "csv" ? new Blob(["\ufeff", file], { type: file.type }) : file);
  element("a", { href, download: `hovw-report.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
