// Every count of the overview is the length of the list that its filter gives.
import { beforeAll, describe, expect, test } from 'vitest';
import { openDatabase } from '../../store/test/support.js';
import { OVERVIEW } from '../src/overview/handlers.ts';
import { periodsOf } from '../src/overview/periods.ts';
import { RUNS } from '../src/runs/handlers.ts';

const { db, ask } = await openDatabase();

const contextOf = (scope, isEmbedded = true) => ({ engine: { db, database: { isEmbedded } }, scope });
const overview = (input, context = contextOf()) => OVERVIEW['overview.get']({ span: 'day', ...input }, context);
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count);

let batches = 0;

/** Adds runs for `n` from 1 to `count`. Each other argument is SQL, in which `status` and `at` can be used once they are made. */
function addRuns(count, { workflow, at, status = `'completed'`, code = `'down'`, queue, late = false, tookMs = 1 }) {
  batches += 1;
  return ask(`
    insert into stepwell.runs (key, id, root, depth, workflow, kind, queue, definition, status, error, is_late, options, inputs, created_at, started_at, finished_at)
    select key, '${batches}-' || n, key, 0, workflow, case when starts_with(workflow, 'script:') then 'script' else 'workflow' end,
      ${queue ?? null}, 'd', status,
      case when status in ('failed', 'cancelled') then '{"code":' || to_json(${code}::text) || ',"message":"run ' || n || '\\u0000","step":"send"}' end::json,
      ${late}, '{}', '{}', at, at + interval '1s',
      case when status not in ('queued', 'running', 'waiting') then at + interval '1s' + ${tookMs} * interval '1ms' end
    from generate_series(1, ${count}) as n,
      lateral (select md5('${batches}-' || n)::uuid as key, ${workflow} as workflow, ${status} as status, ${at} as at) as made`);
}

/** Each count that is worth a list, with the filter that the console makes for it. */
function claimsOf({ since, until, counts, late, periods, workflows, failures, backlog }, workflow) {
  const ofCounts = (filter, byStatus) => [
    [filter, total(byStatus)],
    ...Object.entries(byStatus).flatMap(([status, count]) => (count > 0 ? [[{ ...filter, status }, count]] : [])),
  ];
  const span = { workflow, since, until };
  return [
    ...ofCounts(span, counts),
    [{ ...span, late: true }, late],
    ...periods.flatMap((period) => ofCounts({ workflow, since: period.since, until: period.until }, period.counts)),
    ...workflows.flatMap((row) => [
      ...ofCounts({ ...span, workflow: row.workflow }, row.counts),
      [{ ...span, workflow: row.workflow, late: true }, row.late],
    ]),
    ...failures.causes.map((cause) => [
      { since: failures.since, until, workflow: cause.workflow, status: 'failed', errorCode: cause.code },
      cause.runs,
    ]),
    ...['queued', 'running', 'waiting'].flatMap((status) => [
      [{ workflow, status }, backlog[status].runs],
      [{ workflow, status, late: true }, backlog[status].late],
    ]),
  ];
}

async function expectAsListed(input, context = contextOf()) {
  const answer = await overview(input, context);
  for (const [filter, count] of claimsOf(answer, input.workflow)) {
    const { data } = await RUNS['runs.list']({ ...filter, limit: 1000 }, context);
    expect(data.length, JSON.stringify(filter)).toBe(count);
  }
  return answer;
}

describe('among runs of every kind', () => {
  beforeAll(async () => {
    const mixed = {
      at: `now() - (n % 2 * 3 + 1) * interval '1h' - n * interval '1ms'`,
      status: `(array['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled', 'rejected'])[n % 7 + 1]`,
      code: `(array['down', 'no "stock"'])[n % 2 + 1]`,
      late: 'n % 5 = 0',
    };
    await addRuns(42, { ...mixed, workflow: `(array['ours', 'ours-too', 'theirs'])[n % 3 + 1]` });
    await addRuns(28, { ...mixed, workflow: `'script:a.js'`, queue: `case when n > 7 then 'q' end` });
    await addRuns(14, { ...mixed, workflow: `'script:pool.js'`, queue: `'q'` });
    await addRuns(1, { workflow: `'ours'`, status: `'waiting'`, at: `now() - interval '40 days'` });
    // On either side of the edge between two periods, within its millisecond.
    const edge = `date_trunc('hour', now()) - interval '8h' + (n - 2) * interval '1 microsecond'`;
    await addRuns(3, { workflow: `'ours'`, at: edge });
    await ask(`insert into stepwell.tasks (run, id, root, kind, path, state, queue, priority, attempt, crashes, delivery, is_cancelled, at_most_once, workflow, due_at)
      select key, 1, key, 'call', 'a', 'ready', '', 0, 1, 0, 1, false, false, workflow, now() - interval '1h' from stepwell.runs where workflow = 'theirs' limit 1`);
  });

  test("each count is its list's length, without the runs of pools", async () => {
    const answer = await expectAsListed({});
    expect([total(answer.counts), answer.late, answer.backlog.waiting.runs]).toEqual([42 + 7 + 3, 9, 8]);
    expect(answer.workflows.map(({ workflow }) => workflow)).toEqual(['ours', 'ours-too', 'theirs']);
    expect(answer.failures).toMatchObject({ since: answer.since, distinct: 7 });
    expect(answer.failures.causes[0]).toEqual({
      ...{ workflow: 'script:a.js', code: 'down', runs: 2 },
      newest: { run: '2-4', step: 'send', message: 'run 4\0' },
    });
    expect(answer.backlog.waitedMs).toBeGreaterThanOrEqual(3_600_000);
    expect(answer.workers).toEqual({ live: 0, steps: 0 });
  });

  test("a script that is named has its pool's runs", async () => {
    const { counts, backlog } = await expectAsListed({ workflow: 'script:a.js', span: 'month' });
    expect([total(counts), backlog.waitedMs]).toEqual([28, null]);
  });

  test('a limited caller learns only of its workflows', async () => {
    const team = contextOf(['ours*', 'script*']);
    const answer = await expectAsListed({ span: 'week', zone: 'Asia/Kolkata' }, team);
    expect(answer).toMatchObject({ names: ['ours', 'ours-too'], workers: null, backlog: { waitedMs: null } });
    expect([total(answer.counts), answer.failures.distinct]).toEqual([31, 4]);
    await expect(overview({ workflow: 'theirs' }, team)).rejects.toThrow('limited to the workflows');
  });
});

describe('among more runs than one statement reads', () => {
  beforeAll(async () => {
    await ask('truncate stepwell.runs cascade');
    // Three share each millisecond, so that neither a slice nor the newest failures can end between milliseconds.
    const at = `date_trunc('hour', now()) - interval '90m' - n / 3 * interval '1ms'`;
    const code = `case when n > 5050 then 'old' else 'code' || n % 12 end`;
    await addRuns(5100, { workflow: `'broken'`, status: `'failed'`, at, code, late: 'n % 2 = 0' });
    await addRuns(1800, { workflow: `'busy'`, at: `${at} - interval '2h'`, tookMs: 10 });
    await addRuns(200, { workflow: `'busy'`, at, tookMs: 900 });
    await addRuns(100, { workflow: `'quiet'`, at, tookMs: 'n' });
    await ask('analyze stepwell.runs');
  });

  test.for([true, false])('counts are whole, and samples say that they are (in slices: %s)', async (isEmbedded) => {
    const { counts, late, workflows, failures, until } = await overview({}, contextOf(undefined, isEmbedded));
    expect({ ...counts, late }).toMatchObject({ failed: 5100, completed: 2100, late: 2550 });
    expect(workflows.map(({ durations }) => durations)).toEqual([
      null,
      { runs: 1000, isSample: true, medianMs: 10, p95Ms: 900 },
      { runs: 100, isSample: false, medianMs: 50, p95Ms: 95 },
    ]);
    expect([failures.distinct, failures.causes.length]).toEqual([12, 10]);
    const [{ code: errorCode, runs }] = failures.causes;
    const { data } = await RUNS['runs.list']({ since: failures.since, until, errorCode, limit: 1000 }, contextOf());
    expect([runs, data.length]).toEqual([417, 417]);
  });
});

test('runs that await a vacuum are not read again for each workflow', async () => {
  await ask('truncate stepwell.runs cascade');
  const at = `now() - interval '2h' + n * interval '1s'`;
  await addRuns(6000, { workflow: `'flow-' || n % 10`, status: `'failed'`, at });
  await ask('analyze stepwell.runs');
  const read = `select sum(pg_stat_get_xact_tuples_returned(oid))::int as rows from pg_class where relname like 'runs%'`;
  await db.transaction().execute(async (transaction) => {
    const [before] = await ask(read, transaction);
    await overview({}, { engine: { db: transaction, database: { isEmbedded: false } } });
    const [after] = await ask(read, transaction);
    // Once as a run, once as a failed run, and once for its cause.
    expect(Math.round((after.rows - before.rows) / 6000)).toBe(3);
  });
});

test("periods begin at the zone's round times, also where its clocks change", () => {
  const hours = (periods) => periods.map(({ since, before }) => (before - since) / 3_600_000);
  const now = new Date('2026-10-26T11:00:00Z');
  expect(hours(periodsOf('month', 'Europe/Rome', now))).toEqual([...Array(29).fill(24), 25, 12]);
  expect(hours(periodsOf('day', 'Europe/Rome', new Date('2026-10-25T11:00:00Z')))).toEqual(Array(25).fill(1));
  expect(periodsOf('day', 'Asia/Kolkata', now).at(-1)).toEqual({ since: new Date('2026-10-26T10:30Z'), before: now });
});
