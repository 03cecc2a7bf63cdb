// The declared tables, and the types that Kysely gets from them, against the schema that the migrations really make.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { TABLES } from '../src/tables/index.ts';
import { openDatabase } from './support.js';

const { ask } = await openDatabase();

const migrated = await ask(`
  select relname::text as table, attname::text as name, format_type(atttypid, atttypmod) as type,
    not attnotnull as "isNullable", atthasdef or attidentity <> '' as "hasDefault"
  from pg_class join pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
  where relnamespace = 'stepwell'::regnamespace and relkind in ('r', 'p', 'v', 'm')`);

test('every column is declared with its type, whether it may be null, and whether it has a default', () => {
  const declared = Object.entries(TABLES).flatMap(([table, columns]) =>
    Object.entries(columns).map(([name, column]) => ({ table, name, ...column })),
  );
  const toLine = ({ table, name, type, isNullable, hasDefault }) =>
    `${table}.${name} ${type}${isNullable ? '' : ' not null'}${hasDefault ? ' default' : ''}`;
  expect(declared.map(toLine).sort()).toEqual(migrated.map(toLine).sort());
});

/** Valid input for each type that does not accept "1". */
const SAMPLES = {
  uuid: '0'.repeat(32),
  'timestamp with time zone': 'now',
  'text[]': '{1}',
  'bigint[]': '{1}',
  'uuid[]': `{${'0'.repeat(32)}}`,
};

function typeOf(value) {
  if (Array.isArray(value)) return `${typeOf(value[0])}[]`;
  return typeof value === 'object' ? value.constructor.name : typeof value;
}

test("Kysely's type of every column is that of the value which the driver reads", async () => {
  const checks = [];
  for (const { table, name, type, isNullable, hasDefault } of migrated) {
    const [{ value }] = await ask(`select '${SAMPLES[type] ?? 1}'::${type} as value`);
    const expected = `[${typeOf(value)}${isNullable ? ' | null' : ''}, ${isNullable || hasDefault}]`;
    checks.push(`const ${table}__${name}: Same<Facts<Tables['stepwell.${table}'], '${name}'>, ${expected}> = true;`);
  }

  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-tables-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const fromHere = (file) => fileURLToPath(new URL(file, import.meta.url));
  fs.symlinkSync(fromHere('../../../node_modules'), path.join(folder, 'node_modules'));
  fs.writeFileSync(
    path.join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: fromHere('../../../tsconfig.base.json') }),
  );
  fs.writeFileSync(
    path.join(folder, 'columns.ts'),
    `import type { Insertable, Selectable } from 'kysely';
    import type { Tables } from ${JSON.stringify(fromHere('../src/tables/index.ts'))};
    type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
    type Widened<Value> = Value extends string ? string : Value;
    /** What a query reads, and whether an insert may leave the column out. */
    type Facts<Table, Name extends keyof Selectable<Table> & keyof Insertable<Table>> =
      [Widened<Selectable<Table>[Name]>, {} extends Pick<Insertable<Table>, Name> ? true : false];
    ${checks.join('\n')}`,
  );
  const { stdout, exitCode } = await execa('tsc', ['--pretty', '-p', folder], { preferLocal: true, reject: false });
  expect(exitCode, stdout).toBe(0);
});
