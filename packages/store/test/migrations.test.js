// What the migrations work out from rows that the released schema holds.
import { expect, test } from 'vitest';
import { applyMigrations } from '../src/migrations/migrate.ts';
import { openDatabase } from './support.js';

const { db, ask } = await openDatabase();

const literal = (value) => `$text$${JSON.stringify(value)}$text$`;
const cron = { trigger: { kind: 'cron', subject: '2026-03-27T01:30:00.000Z' } };
const OPTIONS = {
  ticked: { ref: 'a\u0000', ...cron, lineage: {} },
  evented: { trigger: { kind: 'event', subject: 'paid' } },
  lookalike: { ref: JSON.stringify({ trigger: { kind: 'cron', subject: 'never' } }) },
};

test('a scheduled run gets its tick, and a decision its audit entry', async () => {
  await db.transaction().execute(async (old) => {
    await ask('drop schema stepwell cascade', old);
    await applyMigrations(old, 13);
    for (const [id, options] of Object.entries(OPTIONS)) {
      await ask(
        `insert into stepwell.runs (key, id, root, depth, workflow, definition, status, options, inputs)
        values (md5('${id}')::uuid, '${id}', md5('${id}')::uuid, 0, 'w', 'd', 'completed', ${literal(options)}, '{}')`,
        old,
      );
    }
    await ask(
      `insert into stepwell.decisions (run, id, at, actor, action, details) values
      (md5('ticked')::uuid, 'a', '2026-03-28', 'ann', 'approve', '{"feedback": "private"}'),
      (md5('evented')::uuid, 'b', '2026-03-29', 'bob', 'cancel', '{"reason": "late"}')`,
      old,
    );
    await applyMigrations(old);
  });
  expect(await ask('select id, tick from stepwell.runs where tick is not null')).toEqual([
    { id: 'ticked', tick: new Date(cron.trigger.subject) },
  ]);
  expect(await ask('select workflow, last from stepwell.pruned_ticks')).toEqual([
    { workflow: 'w', last: new Date(Date.parse(cron.trigger.subject) - 1) },
  ]);
  expect(await ask('select actor, action, workflow, subject, details::text from stepwell.audit order by id')).toEqual([
    { actor: 'ann', action: 'approve', workflow: 'w', subject: 'ticked', details: '{}' },
    { actor: 'bob', action: 'cancel', workflow: 'w', subject: 'evented', details: '{"reason": "late"}' },
  ]);
});
