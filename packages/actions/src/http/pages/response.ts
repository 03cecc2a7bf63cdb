// What the expressions under `pages` make of one response.
import {
  describe,
  type Expression,
  evaluate,
  parseJson,
  TooManyContainers,
  type Value,
  ValueError,
  type ValueMap,
} from '@stepwell/expressions';
import type { Paging } from '@stepwell/language';
import type { ActionContext } from '../../action.ts';
import { ActionError, permanentError } from '../../errors.ts';
import { linksIn } from './link.ts';
import { findMissing } from './missing.ts';
import type { Place } from './place.ts';

const NO_CONTENT = 204;

export interface Page {
  readonly rows: Value[];
  readonly isLast: boolean;
  /** The cursor or the link, unless the pages are counted. */
  readonly next?: Value;
}

function readBody(text: string, number: number): Value {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof ValueError) || error instanceof TooManyContainers) throw error;
    // A gateway's page of apology may be gone at the next attempt.
    throw new ActionError({ code: 'invalid_response', message: `page ${number} is not JSON: ${error.message}` });
  }
}

export function readPage(
  response: ValueMap,
  paging: Paging,
  place: Place,
  variables: ValueMap,
  context: ActionContext,
): Page {
  if (response.get('status') === NO_CONTENT) return { rows: [], isLast: true };
  const { number, offset, cursor = null } = place;
  // As in any other step, expressions see only masked text: masking would not know a secret that they have changed.
  const { results } = context.secrets;
  const headers = results.hide(response.get('headers') ?? null) as ValueMap;
  const names = new Map(variables)
    .set('body', results.hide(readBody(String(response.get('body')), number)))
    .set('headers', headers)
    .set('page', new Map(Object.entries({ number, offset, cursor })));
  const compute = (expression: Expression): Value =>
    evaluate(expression, {
      limits: context.limits,
      now: Date.now(),
      random: Math.random,
      read: (name) => (name === 'links' ? linksIn(headers) : names.get(name)),
      edit() {
        throw new Error('the compiler leaves no change in place under "pages"');
      },
    });
  const missingFor = (key: keyof Paging): string | undefined => {
    try {
      return paging[key] && findMissing(paging[key], compute);
    } catch (error) {
      if (error instanceof ValueError) return undefined;
      throw error;
    }
  };
  const fault = (key: keyof Paging, problem: string): ActionError => {
    const missing = missingFor(key);
    return permanentError(
      'invalid_response',
      `on page ${number}, "${key}" ${problem}${missing ? `; the page ${missing}` : ''}`,
    );
  };
  const read = (key: keyof Paging): Value | undefined => {
    try {
      return paging[key] && compute(paging[key]);
    } catch (error) {
      throw error instanceof ValueError && error.code !== 'limit' ? fault(key, `fails: ${error.message}`) : error;
    }
  };

  const rows = read('rows') ?? null;
  if (!Array.isArray(rows)) throw fault('rows', `must be a list, but is ${describe(rows)}`);
  const more = read('more');
  if (more !== undefined && typeof more !== 'boolean')
    throw fault('more', `must be true or false, but is ${describe(more)}`);
  // Many APIs leave a key out on the last page. Only a page before it shows that the key is not misspelt.
  const endedBy = (key: keyof Paging): Page => {
    const missing = number === 1 && missingFor(key);
    if (!missing) return { rows, isLast: true };
    const advice = 'correct the key, or add "?? null" to it if the API leaves it out on the last page';
    throw permanentError('invalid_response', `"${key}" would end the pages, but the first ${missing}; ${advice}`);
  };
  if (more === false) return endedBy('more');
  const key = paging.cursor ? 'cursor' : 'link';
  if (!paging[key]) return { rows, isLast: !more && rows.length === 0 };

  const next = read(key);
  if (next !== null && next !== '' && next !== false) {
    if (key === 'link' && typeof next !== 'string') throw fault(key, `must be text, but is ${describe(next ?? null)}`);
    return { rows, isLast: false, next };
  }
  if (more) throw fault(key, 'is empty, although "more" is true');
  return endedBy(key);
}
