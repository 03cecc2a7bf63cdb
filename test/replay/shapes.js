// Pieces of workflows, as YAML on one line.
import { expect } from 'vitest';
import { call, child } from '../support/replaying.js';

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

export const report = (r) => `report: ${child('region', `r: "\${${r}}"`)}`;
/** A region is opened once, and is given its total again when that changes. */
export const REGIONS = {
  region: `steps: {open: ${call('open${args.r.name}')}, total: ${call('total${args.r.name}${args.r.count}')}}`,
  regions: `steps: {each: ${each('"${args.list}"', 'n', report('n'))}}`,
};
/** Makes `list` from these names, each with the number of good rows. */
export const counted = (names) =>
  `empty: {assign: {list: []}},
   count: ${each(names, 'name', `add: {assign: {one: {name: "\${name}", count: "\${good.length}"}, _: "\${array.push(list, one)}"}}`)}`;

export const PAUSED = expect.stringMatching(/^The replay of run \S+ has paused at step /);
