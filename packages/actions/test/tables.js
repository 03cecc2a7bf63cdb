import { fileOf, rowsOf } from '@stepwell/expressions';
import { expect } from 'vitest';
import { FILES, workbench } from './support.js';

/** A workbench with short ways to read and write tables. */
export function tables() {
  const bench = workbench();
  const attempt = (name, content, args, more) => {
    bench.write(name, content);
    return bench.call('rows.read', { from: name, ...args }, {}, more);
  };
  const stored = async ({ value, error }, handleOf) => {
    expect(error).toBeUndefined();
    return (await FILES.readAll([handleOf(value)]))[0];
  };
  /** Each row's JSON. */
  const readJson = async (...all) =>
    String(await stored(await attempt(...all), rowsOf))
      .split('\n')
      .slice(0, -1);
  return {
    ...bench,
    readJson,
    read: async (...all) => (await readJson(...all)).map((line) => JSON.parse(line)),
    /** The message of a failure that is not retried. */
    async refusal(...all) {
      const { error } = await attempt(...all);
      expect(error).toMatchObject({ isPermanent: true });
      return error.message;
    },
    written: async (args) => stored(await bench.call('rows.write', args), fileOf),
  };
}
