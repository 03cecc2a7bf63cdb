import { createHash } from 'node:crypto';
import {
  checkLimit,
  encode,
  fileOf,
  formatCount,
  type RowsHandle,
  rowsOf,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import type { Paging } from '@stepwell/language';
import type { ActionContext } from '../../action.ts';
import { type ActionError, permanentError } from '../../errors.ts';
import { joinPages, pagesUpTo, type StoredPage, storePage } from '../../rows/pages.ts';
import { createRows } from '../../rows/store.ts';
import { unseal } from '../../secrets/unseal.ts';
import type { HttpArguments } from '../arguments.ts';
import { linkFrom } from './link.ts';
import { type Place, toPlace } from './place.ts';
import { readPage } from './response.ts';

/** An API that filters after it pages can give many empty ones, but a feed of changes gives them for ever. */
const MOST_EMPTY_PAGES = 1000;
const ADVICE = 'check how "args" asks for a page, or say with "more" where the pages end';

/** Gives the response, and the URL that it came from after any redirects. */
type Send = (request: HttpArguments) => Promise<{ response: Value; url: string }>;

function repeated(number: number, { cursor, link }: Paging): ActionError {
  const what = cursor ? 'gives the same cursor' : link ? 'gives the same link' : 'has the same rows';
  return permanentError('invalid_response', `page ${number} ${what} as an earlier page; ${ADVICE}`);
}

/** Fetches and stores one page. Gives the place of the next, or the rows of all pages after the last. */
export async function fetchPage(
  request: HttpArguments,
  given: ValueMap,
  send: Send,
  context: ActionContext,
): Promise<Value> {
  const paging: Paging = JSON.parse(String(given.get('paging')));
  const place = toPlace(given.get('place'));
  const { number } = place;
  const { response, url } = await send({ ...request, as: 'text', raiseForStatus: true });
  const page = readPage(response as ValueMap, paging, place, given.get('variables') as ValueMap, context);
  const offset = place.offset + page.rows.length;
  checkLimit(context.limits, 'rowCount', offset, 'the number of rows so far');

  const rows = await createRows(page.rows, context);
  const handle = rowsOf(rows) as RowsHandle;
  const content = handle.length > 0 ? handle.sha256 : undefined;
  const link = paging.link && !page.isLast ? await follow(String(page.next), url, request, given, context) : undefined;
  const mark = page.next === undefined ? content : digest(link?.path ?? link?.url ?? page.next, context);
  if (mark !== undefined && place.marks?.includes(mark)) throw repeated(number, paging);
  if (content !== undefined && content === rowsOf(place.rows)?.sha256) throw repeated(number, { rows: paging.rows });
  const stored: StoredPage = { rows: handle, mark, previous: fileOf(place.previous) };
  if (page.isLast) return number === 1 ? rows : join(stored, paging, context);

  const empty = content === undefined ? (place.empty ?? 0) + 1 : 0;
  if (empty >= MOST_EMPTY_PAGES)
    throw permanentError('invalid_response', `${formatCount(empty)} pages in a row are empty; ${ADVICE}`);
  // Brent's method finds a cycle of any length with one further mark.
  const marks = [mark ?? null, Number.isInteger(Math.log2(number)) ? (mark ?? null) : (place.marks?.[1] ?? null)];
  const previous = await storePage(stored, context);
  const next: Place = {
    number: number + 1,
    offset,
    ...(link ?? (paging.cursor && { cursor: page.next })),
    rows,
    previous,
    marks,
    empty,
  };
  return new Map(Object.entries(next));
}

/** Of the masked value, so that nothing is derived from a secret. */
function digest(value: Value, { secrets }: ActionContext): string {
  return createHash('sha256')
    .update(encode(secrets.results.hide(value)))
    .digest('base64url')
    .slice(0, 22);
}

async function follow(masked: string, base: string, request: HttpArguments, given: ValueMap, context: ActionContext) {
  // A seal may stand for the link's origin. The result that holds the link is masked again.
  const { args } = await unseal(new Map(Object.entries({ url: base, link: masked })), context.secrets);
  const link = String(args.get('link'));
  const written = given.get('home');
  const home = typeof written === 'string' ? new URL(written) : undefined;
  const next = linkFrom(link, base, home);
  if (!next.isAbroad || !home) return next;
  const leads = `the next link leads to ${new URL(link, base).origin}`;
  if ((request.body ?? request.form ?? request.multipart) !== undefined)
    throw permanentError('refused_address', `${leads}, and the request's body is only for ${home.origin}`);
  context.log(`${leads}, so the further pages are fetched without the step's credentials`, 'warn');
  return next;
}

async function join(last: StoredPage, paging: Paging, context: ActionContext): Promise<Value> {
  // The timeout is for one page, and joining takes longer the more there are.
  context.stopClock();
  const pages = await pagesUpTo(last, context);
  const seen = new Set<string>();
  for (const [at, { mark }] of pages.entries())
    if (mark !== undefined && seen.size === seen.add(mark).size) throw repeated(at + 1, paging);
  return joinPages(pages, context);
}
