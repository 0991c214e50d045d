// What the lists of episodes and of incidents share: a filter in the address, and a page at a time.

import { href, replaceAddress } from "../app/route.js";
import { el, link } from "../parts/dom.js";
import { Fields, streamChoices } from "../parts/fields.js";
import { Slot, keepFresh } from "../parts/live.js";

/**
 * The foot of a page, with links to the newest one and to the next.
 * @param {string} view @param {Query} query @param {number | undefined} next @param {Content} summary
 */
export const pager = (view, query, next, summary) =>
  el(
    "footer.pager",
    summary,
    query.before && link(href(view, { ...query, before: "" }), "← Newest"),
    next !== undefined && link(href(view, { ...query, before: String(next) }), "Older →"),
  );

/**
 * A list that stays up to date, and its filters: by words, by stream, and those of `moreFilters`. A change
 * of any goes back to the newest page.
 * @template Page
 * @param {ViewContext} context @param {string} view
 * @param {() => Promise<Page>} load @param {(page: Page, query: Query) => Content} results
 * @param {(fields: Fields) => Content} moreFilters
 */
export async function pagedList(context, view, load, results, moreFilters) {
  const { backend, query } = context;
  const list = new Slot();
  const [{ streams }, refresh] = await Promise.all([
    backend.status(),
    keepFresh(context, load, (page) => list.show(results, page, query)),
  ]);
  const fields = new Fields(query, () => {
    query.before = "";
    replaceAddress(href(view, query));
    refresh();
  });
  const filters = el(
    "div.filters",
    fields.search("Search", "q", "Words in any order, or an id"),
    fields.choice("Stream", "stream", [["", "All"], ...streamChoices(streams)]),
    moreFilters(fields),
  );
  return { filters, list: list.element };
}
