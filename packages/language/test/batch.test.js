import { DEFAULT_LIMITS } from '@stepwell/expressions';
import { expect, test } from 'vitest';
import { compile } from '../src/index.ts';

const catalog = { names: [], find: (name) => ({ waits: name === 'workflow.run' }) };
const said = (steps) =>
  compile(JSON.stringify({ steps }), { defaultName: 'w', catalog, limits: DEFAULT_LIMITS }).diagnostics.map(
    ({ message }) => message,
  );

const save = (more, batch) => ({
  call: 'db.save',
  args: { all: '${rows}' },
  ...more,
  batch: { of: '${n}', as: 'rows', size: 9, ...batch },
});
const each = (step, more) => ({
  begin: { assign: { total: 0, table: 'a' } },
  each: { parallel: { in: [1], as: 'n', steps: { step }, ...more } },
});

test('the call of a batch can read outer variables, and its policy can stand beside a try', () => {
  const step = { try: save({ args: { all: '${rows}', table: '${table}' } }), retry: 3, except: {} };
  expect(said(each(step))).toEqual([]);
});

test.each([
  [{ step: save({}, { of: 1 }) }, '"batch" gathers the items of a fan-out, and this step is in none'],
  [
    each({ parallel: { branches: [{ step: save() }] } }),
    '"batch" gathers the items of a fan-out, and this step is in none',
  ],
  [
    each(save({ args: { all: '${rows}', n: '${n}' } })),
    '"n" is each item\'s own, and a batch is one call for many items',
  ],
  [
    each(save({ throttle: { key: '${n}', rate: '1/s' } })),
    '"n" is each item\'s own, and a batch is one call for many items',
  ],
  [
    each(save({ args: { all: '${[rows, total]}' } }), { shared: ['total'] }),
    '"total" is shared, so it changes while a batch fills, and a batch is one call for many items',
  ],
  [each(save({ args: {} })), '"args" does not read "rows", so the call would get none of its items'],
  [each(save({ call: 'workflow.run' })), 'workflow.run waits for one item, so it cannot take a batch'],
  [each(save({ lock: 'one' })), 'an item that holds a lock would keep the others out of its batch'],
  [each(save({ result: 'got' })), 'nothing says which part of the result an item gets'],
  [each(save({}, { take: 1 })), '"take" has no result to read'],
  [each(save({ result: 'got' }, { take: '${got[n]}' })), '"take" can read only got, rows, and not "n"'],
  [each(save({ result: 'rows' }, { take: 1 })), '"result", "as" and "index" need different names'],
  [each({}, { tolerate: 1, onError: 'stop' }), '"tolerate" already says what a failure does'],
  [each({}, { tolerate: 0.01 }), '"tolerate" must be a number of items, or a share such as 1% or 0.5%, but is "0.01"'],
  [
    each({}, { tolerate: '101%' }),
    '"tolerate" must be a number of items, or a share such as 1% or 0.5%, but is "101%"',
  ],
])('fault %# of a batch or a tolerance is named', (steps, message) => {
  expect(said(steps)).toEqual([message]);
});
