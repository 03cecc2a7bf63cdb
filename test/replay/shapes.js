// Pieces of workflows, as YAML on one line.
import { call } from '../support/replaying.js';

export const fanOut = (list, steps, more = 'key: "${n}", onError: ignore') =>
  `{parallel: {in: ${list}, as: n, ${more}, steps: {${steps}}}}`;

export const each = (list, as, steps) => `{for: {in: ${list}, as: ${as}, steps: {${steps}}}}`;

export const when = (condition, steps) => `{switch: [{condition: "\${${condition}}", steps: {${steps}}}]}`;

/** Steps that fetch each row and go past failures. `got` has null for those, and `good` lists the others. */
export const fetch = (list = '[a, b, c]') =>
  `fetch: ${fanOut(list, `get: ${call('get${n}')}`, 'key: "${n}", result: got, yield: "${n}", onError: ignore')},
   none: {assign: {good: []}},
   keep: ${each('"${got}"', 'one', 'if: {switch: [{condition: "${one}", assign: {_: "${array.push(good, one)}"}}]}')}`;

export const GOOD = '"${good}"';
export const JOINED = "${text.join(good, '')}";
