// One search and the hits fetched for it so far. A card keeps the result that it came from.
import { api } from "../api.js";
import { encode } from "./address.js";
import { $, figureOf } from "./figures.js";

const BATCH = 50;
const MAX_RANK = Number($("#desk").dataset.maxRank);

export class Result {
  hits = [];
  hasMore = true;
  rejected = {}; // why the server refused a filter, by its condition

  constructor(search, picture, preview) {
    Object.assign(this, { search, picture, preview });
  }

  get isIndexed() {
    return Boolean(this.search.id && !this.search.region);
  }

  // The query's pages, each with its JPEG.
  get pages() {
    const pages = this.preview && !this.isIndexed ? [this.preview, ...this.preview.pages] : [];
    return pages.map(({ jpeg, crop, page }) => ({ jpeg, crop, page }));
  }

  figureFor(hit) {
    return figureOf(this.isIndexed ? this.picture.mark : pageOf(this.pages, hit));
  }

  async fetchMore(signal) {
    const answer = await this.#ask(signal).catch((error) => {
      if (!error.rejected) throw error;
      this.rejected = { ...this.rejected, ...error.rejected };
      return this.#ask(signal);
    });
    signal.throwIfAborted();
    const seen = new Set(this.hits.map((hit) => hit.id)); // the index may have changed meanwhile
    this.offset = (this.offset ?? 0) + answer.hits.length;
    this.hasMore = answer.hits.length === BATCH && this.offset + BATCH <= MAX_RANK;
    this.about ??= { ...answer.search, searched_at: answer.searched_at };
    this.notices = answer.notices;
    for (const { query_thumbnail, run, ...hit } of answer.hits) {
      if (!seen.has(hit.id)) this.hits.push({ ...hit, searched_at: answer.searched_at });
    }
  }

  #ask(signal) {
    const { picture, id, name, where, ...options } = this.search;
    const isPosted = picture || (id && !this.isIndexed);
    const parameters = encode({
      ...options,
      ...(isPosted ? { name: name ?? id } : { id }),
      where: where.filter((condition) => !Object.hasOwn(this.rejected, condition)),
      k: BATCH,
      offset: this.offset,
    });
    return api(`/api/search?${parameters}`, isPosted ? this.picture.file : undefined, { signal });
  }
}

export const pageOf = (pages, hit) => pages.find(({ page }) => page === hit.query_page) ?? pages[0];
