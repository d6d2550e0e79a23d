// The query's picture: an upload, or an indexed mark, whose thumbnail stands in once it is cropped.
// A picture is {file, preview}, with `mark` if it is indexed. `preview` is from /api/picture.
import { api, apiFile } from "../api.js";
import { $ } from "./figures.js";
import { allStored, store, stored } from "./storage.js";

const MAX_UPLOAD = Number($("#desk").dataset.maxUpload);
const KEPT_MS = 24 * 3600 * 1000;
const ZOOM_BELOW = 0.25; // of the picture's longer side
const uploads = new Map();

// Gives its digest.
export async function addUpload(file, signal) {
  if (file.size > MAX_UPLOAD) throw new Error(`${file.name} is over the limit of ${MAX_UPLOAD / 2 ** 20} MiB`);
  const copy = new Blob([await file.arrayBuffer()]); // the file may be edited or moved meanwhile
  const preview = await api("/api/picture", copy, { signal }).catch((error) => {
    throw error.status === 400 ? new Error(`${file.name}: ${error.message}`) : error;
  });
  await keepUpload(preview.digest, { file: copy, preview });
  signal.throwIfAborted();
  return preview.digest;
}

export function keepUpload(digest, upload) {
  uploads.set(digest, upload);
  return store("pictures", [[digest, { ...upload, added: Date.now() }]]);
}

export const uploadOf = async (digest) => uploads.get(digest) ?? stored("pictures", digest);

export async function forgetUploads(needed, keptMs = KEPT_MS) {
  const old = [...await allStored("pictures")].filter(([digest, { added }]) => !needed.includes(digest) && Date.now() - added >= keptMs);
  if (old.length) await store("pictures", old.map(([digest]) => [digest]));
}

export async function pictureOf(search, signal) {
  if (search.picture) {
    const upload = await uploadOf(search.picture);
    if (!upload) throw new Error(`This browser does not have ${search.name ?? "the picture"}. Add it again.`);
    upload.preview ??= await api("/api/picture", upload.file, { signal });
    return upload;
  }
  if (!search.id) return {};
  const mark = await api(`/api/mark?${new URLSearchParams({ id: search.id })}`, undefined, { signal });
  if (!mark.thumbnail) return { mark };
  const file = await apiFile(mark.thumbnail, undefined, { signal });
  return { mark, file, preview: await api("/api/picture", file, { signal }).catch(unless400) };
}

// What to show of a picture: all of it, or the surroundings of a small region.
export async function previewOf({ file, preview }, region, signal) {
  const longer = (box) => Math.max(...box.slice(2));
  if (!preview || !region || longer(region.split(",")) > ZOOM_BELOW * longer(preview.crop)) return preview;
  return (await api(`/api/picture?${new URLSearchParams({ region })}`, file, { signal }).catch(unless400)) ?? preview;
}

// The search itself says what is wrong with a picture or a region.
function unless400(error) {
  if (error.status !== 400) throw error;
}
