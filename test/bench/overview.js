// How long does the overview take where every run lies in its span?
import assert from 'node:assert/strict';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { printRatio, printSamples, turnAbout } from './figures.js';

const RUNS = Number(process.env.RUNS ?? 1_000_000);
const ROUNDS = 7;

/** Runs of 20 workflows over the last 20 hours. One in `$2` has failed with one of three codes, and is late if `$3` divides it too. */
const FILL = `
  insert into stepwell.runs (key, id, root, depth, workflow, definition, status, error, is_late, options, inputs, created_at, started_at, finished_at)
  select key, 'order-' || lpad(n::text, 8, '0'), key, 0, 'flow-' || n % 20, 'd',
    case when n % $2::int = 0 then 'failed' else 'completed' end,
    case when n % $2::int = 0 then '{"code":"code' || n % 3 || '","message":"The supplier is down","step":"ship"}' end::json,
    n % $3::int = 0, '{}', '{}', at, at, at + n % 997 * interval '1ms'
  from generate_series(1, $1::int) as n,
    lateral (select lpad(to_hex(n), 32, '0')::uuid as key, now() - interval '20h' * (1 - (n - 1)::float8 / $1::int) as at) as made`;

/** The chart's counts alone, asked in the plainest way. */
const YARDSTICK = `
  select date_trunc('hour', created_at), workflow, status, count(*) from stepwell.runs
  where created_at > now() - interval '1 day' group by 1, 2, 3`;

const timed = (act) => async () => {
  const start = performance.now();
  await act();
  return performance.now() - start;
};

/** One run in `failing` has failed, and one in `late` is late. */
export async function measureOverview(postgresUrl, { failing, late }) {
  const site = await Site.create('postgres', { postgresUrl });
  try {
    const { sdk, url } = await startService(site, ['ledger']);
    await site.sql('alter table stepwell.runs set (autovacuum_enabled = false)');
    await site.sql(FILL, [RUNS, failing, late]);
    // Until a vacuum has passed, a count has to read the rows behind an index.
    await site.sql('analyze stepwell.runs');
    const fresh = await turnAbout({ 'All workflows, before any vacuum': timed(() => sdk.call('overview.get', {})) }, 3);
    await site.sql('vacuum analyze stepwell.runs');
    const { token } = await sdk.call('tokens.create', { name: 'team', role: 'read', workflows: ['flow-1*'] });
    const team = new sdk.constructor({ url, token });
    const answer = await sdk.call('overview.get', {});
    const failed = Math.floor(RUNS / failing);
    assert.deepEqual(
      [answer.counts.completed, answer.counts.failed, answer.late],
      [RUNS - failed, failed, Math.floor(RUNS / late)],
    );

    const { 'One GROUP BY over the runs': yardstick, ...overviews } = await turnAbout(
      {
        'One GROUP BY over the runs': timed(() => site.sql(YARDSTICK)),
        'All workflows': timed(() => sdk.call('overview.get', {})),
        "A team's 11 workflows": timed(() => team.call('overview.get', {})),
        'One workflow': timed(() => sdk.call('overview.get', { workflow: 'flow-1' })),
      },
      ROUNDS,
    );
    const title = `The overview of ${RUNS.toLocaleString('en')} runs, of which ${failed.toLocaleString('en')} failed, in ms`;
    printSamples(title, { ...overviews, ...fresh, 'One GROUP BY over the runs': yardstick });
    for (const [name, samples] of Object.entries({ ...overviews, ...fresh }))
      printRatio(`${name}, to the GROUP BY`, samples, yardstick);
  } finally {
    await site.close();
  }
}
