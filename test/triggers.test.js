// Entity, event and cron triggers, beside one embedded `stepwell serve`.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startService } from './support/service.js';
import { get, Site } from './support/site.js';
import { until } from './support/until.js';

const ECHO = 'steps: {a: {return: "${trigger}"}}';
const on = (triggers, rest = ECHO) => `triggers: [${triggers}]\n${rest}`;
const FILES = {
  'stepwell.yaml': 'limits: {runDepth: 4, chainRepeats: 3}',
  'workflows/publish.yaml': 'steps: {a: {call: entity.publish, args: "${args}"}}',
  'workflows/tag.yaml': 'steps: {a: {call: entity.tag, args: "${args}"}}',
  'workflows/early.yaml': on(
    '{on_kind: early, input_map: {line: "${trigger.entity_name}: ${trigger.metadata.n}", absent: "${trigger.metadata.no}"}}',
    `args: {n: {type: number, default: 0}, line: {}, absent: {default: kept}}\n${ECHO}`,
  ),
  'workflows/filtered.yaml': on(
    '{on_kind: plan, on_tag: go, on_name_pattern: "q-*", on_space: a/b}, {on_kind: plan, on_tag: go, on_name_pattern: q-1}, {on_kind: plan, on_tag: again}',
  ),
  'workflows/retired.yaml': `deprecated: true\n${on('{on_kind: plan, on_tag: go}, {cron: "* * * * * *"}')}`,
  'workflows/order.yaml': on(
    '{event: order, input_map: {city: "${trigger.data.to.city}"}}',
    `args: {n: {type: number, required: true}, city: {}}\n${ECHO}`,
  ),
  'workflows/job.yaml': on(
    '{event: job}',
    'params: [{name: n, type: string}]\nsteps: [{name: say, run: \'echo "{\\"n\\": \\"$PARAMS_N\\"}"\'}]',
  ),
  'workflows/limited.yaml': on('{event: limited}', `limits: [{type: cooldown, after: 1h}]\n${ECHO}`),
  'workflows/loop.yaml': on('{event: loop}', 'steps: {a: {call: workflow.run, args: {name: emit}}}'),
  'workflows/emit.yaml': 'steps: {a: {call: event.emit, args: {name: loop}}}',
  'workflows/twice.yaml': on(
    '{event: twice}',
    'steps: {a: {call: event.emit, args: {name: twice}}, b: {call: event.emit, args: {name: twice}}}',
  ),
  'workflows/strict.yaml': on('{event: strict}', `args: {n: {type: number}}\nconcurrency: 1\n${ECHO}`),
  'workflows/approved.yaml': on('{on_kind: draft, on_tag: approved}'),
  'workflows/deprecate.yaml': 'steps: {a: {call: entity.deprecate, args: "${args}"}}',
  'workflows/again.yaml': on('{on_kind: again}', 'steps: {a: {call: entity.publish, args: {name: x, kind: again}}}'),
};

let site;
let service;
let beforeServe;
beforeAll(async () => {
  site = (await Site.create('embedded')).write({ ...FILES, 'workflows/tick.yaml': on('{cron: "* * * * * *"}') });
  await site.json('run', 'publish', '--inputs', '{"name": "first", "kind": "early", "metadata": {"n": 7}}');
  beforeServe = await site.json('runs', '--json');
  site.write({ 'workflows/tick.yaml': ECHO });
  service = await startService(site);
});
afterAll(() => site.close());

const call = async (workflow, inputs) => service.sdk.result((await service.sdk.start(workflow, inputs)).id);
const runsOf = async (workflow) => (await service.ok(`runs?workflow=${workflow}`)).data.toReversed();
/** The workflow's runs, oldest first, once that many have ended. */
const ended = async (workflow, count) => {
  await until(async () => (await runsOf(workflow)).filter(({ finishedAt }) => finishedAt).length >= count);
  return Promise.all((await runsOf(workflow)).map(({ id }) => service.sdk.get(id)));
};

describe.concurrent('triggers', () => {
  test('"run" fires none, and the next "serve" fires what it published, with mapped inputs', async ({ expect }) => {
    expect(beforeServe).toMatchObject([{ workflow: 'publish', trigger: null }]);
    const kref = 'kref://default/first.early';
    const [run] = await ended('early', 1);
    expect(run.inputs).toEqual({ n: 7, line: 'first: 7', absent: 'kept' });
    expect(run.trigger).toEqual({ kind: 'entity', subject: `${kref}?r=1` });
    expect(run.output).toEqual({
      ...{ kind: 'entity', entity_kref: kref, entity_name: 'first', entity_kind: 'early', tag: 'ready' },
      revision_kref: `${kref}?r=1`,
      metadata: expect.objectContaining({ n: '7' }),
    });
  });

  test('every filter must hold, and a revision starts one run of a workflow', async ({ expect }) => {
    const publish = (more) => call('publish', { name: 'q-2', kind: 'plan', tag: 'go', space: 'a/b/c', ...more });
    for (const miss of [{ kind: 'plans' }, { tag: 'ready' }, { name: 'Q-2' }, { space: 'a' }]) await publish(miss);
    await publish({ name: 'q-1' });
    for (const tag of ['go', 'again']) await call('tag', { kref: 'kref://a/b/c/q-1.plan', tag });
    await call('tag', { kref: 'kref://a/b/c/q-2.plan', tag: 'go' });
    await publish({ name: 'q-1' });
    expect((await ended('filtered', 3)).map(({ trigger }) => trigger.subject)).toEqual(
      ['q-1.plan?r=1', 'q-2.plan?r=1', 'q-1.plan?r=2'].map((rest) => `kref://a/b/c/${rest}`),
    );
    expect(await runsOf('retired')).toEqual([]);
    expect((await service.ok('workflows/retired/runs', {})).status).not.toBe('rejected');
  });

  test('an event counts once for its key, and one with bad inputs is a rejected run that blocks no other', async ({
    expect,
  }) => {
    const post = async (data) =>
      (await service.api('events', { body: { name: 'order', data }, headers: { 'idempotency-key': 'k' } })).status;
    expect([await post({ n: 'x\0' }), await post({ n: 'x\0' }), await post({ n: 2 })]).toEqual([201, 200, 409]);
    const data = { n: '3', to: { city: 'Oslo' }, more: null };
    await service.sdk.emit('order', data);
    expect(await ended('order', 2)).toMatchObject([
      {
        status: 'rejected',
        error: { code: 'invalid_inputs', message: expect.stringContaining('"n" must be a number') },
      },
      { inputs: { n: 3, city: 'Oslo' }, output: { kind: 'event', name: 'order', data } },
    ]);
    await service.sdk.emit('job', { n: 5 });
    expect(await ended('job', 1)).toMatchObject([{ status: 'completed', inputs: { n: '5' } }]);
  });

  test('a rate limit leaves a rejected run', async ({ expect }) => {
    await Promise.all([service.sdk.emit('limited'), service.sdk.emit('limited')]);
    expect(await ended('limited', 2)).toMatchObject([{ status: 'completed' }, { error: { code: 'rate_limited' } }]);
  });

  test('a loop stops at the depth limit and says so, through child runs too', async ({ expect }) => {
    await call('publish', { name: 'x', kind: 'again' });
    await call('emit');
    const stopped = {
      status: 'rejected',
      error: { code: 'limit', message: expect.stringContaining('limits.runDepth') },
    };
    const done = { status: 'completed' };
    expect(await ended('again', 5)).toMatchObject([done, done, done, done, stopped]);
    expect(await ended('loop', 3)).toMatchObject([done, done, stopped]);
  });

  test('a loop that branches stops at the limit on repeats, which is logged once', async ({ expect }) => {
    await service.sdk.emit('twice');
    const runs = await ended('twice', 9);
    expect(runs.filter(({ status }) => status === 'completed')).toHaveLength(4);
    expect(runs.filter(({ error }) => error?.message.includes('limits.chainRepeats'))).toHaveLength(5);
    await until(() => service.child.said.includes('of twice is rejected'));
    expect(service.child.said.match(/of twice is rejected/g)).toHaveLength(1);
  });

  test('a replay starts a rejected run with its trigger and its inputs', async ({ expect }) => {
    await service.sdk.emit('strict', { n: 'many' });
    const [{ id, status }] = await ended('strict', 1);
    expect(status).toBe('rejected');
    expect((await service.api(`runs/${id}/replay`, { body: {} })).json.detail).toContain('"n" must be a number');
    await service.ok(`runs/${id}/replay`, { source: `args: {n: {type: string}}\nconcurrency: 1\n${ECHO}` });
    expect(await ended('strict', 1)).toMatchObject([
      { id, status: 'completed', inputs: { n: 'many' }, output: { kind: 'event', data: { n: 'many' } } },
    ]);
  });

  test("a tagged revision brings its own metadata, and a deprecated entity's starts nothing", async ({ expect }) => {
    const publish = (name, v) => call('publish', { name, kind: 'draft', space: 's', metadata: { v } });
    for (const [name, v] of [
      ['old', 0],
      ['new', 1],
      ['new', 2],
    ])
      await publish(name, v);
    await call('deprecate', { kref: 'kref://s/old.draft' });
    for (const name of ['old', 'new']) await call('tag', { kref: `kref://s/${name}.draft?r=1`, tag: 'approved' });
    expect(await ended('approved', 1)).toMatchObject([{ output: { entity_name: 'new', metadata: { v: '1' } } }]);
  });

  test('a tick that overlaps a run is allowed, skipped or queued', async ({ expect }) => {
    const { witness } = site;
    const write = (header) => {
      for (const overlap of ['allow', 'skip', 'queue'])
        site.write({
          [`workflows/${overlap}.yaml`]:
            header + on(`{cron: "* * * * * *", overlap: ${overlap}}`, `steps: {a: ${get(`${overlap}?hold=ticks`)}}`),
        });
    };
    write('');
    await until(async () => witness.count('allow') >= 3 && (await runsOf('queue')).length >= 3);
    expect([witness.count('skip'), (await runsOf('skip')).length, witness.count('queue')]).toEqual([1, 1, 1]);
    witness.open('ticks');
    await until(() => witness.count('skip') >= 2 && witness.count('queue') >= 3);
    write('deprecated: true\n');
  });

  test("a tick has its date in the schedule's zone", async ({ expect }) => {
    // At any time, at least one of these has another date than UTC.
    const zones = { east: ['Etc/GMT-14', 14], west: ['Etc/GMT+12', -12] };
    const write = (header) => {
      for (const [name, [zone]] of Object.entries(zones)) {
        const trigger = `{cron: "* * * * * *", timezone: ${zone}, input_map: {day: "\${trigger.scheduled_date}"}}`;
        site.write({ [`workflows/${name}.yaml`]: header + on(trigger, `args: {day: {}}\n${ECHO}`) });
      }
    };
    write('');
    const runs = await Promise.all(Object.keys(zones).map((name) => ended(name, 1)));
    write('deprecated: true\n');
    for (const [at, [, hours]] of Object.values(zones).entries()) {
      const [{ output, inputs }] = runs[at];
      const day = new Date(Date.parse(output.scheduled_at) + hours * 3_600_000).toISOString().slice(0, 10);
      expect([output.scheduled_date, inputs.day]).toEqual([day, day]);
    }
  });

  test('validate prints the next three firings', async ({ expect }) => {
    site.write({ 'far.yaml': on('{cron: "0 0 9 1 1,7 * 2098-2100", timezone: Asia/Seoul}') });
    expect((await site.cli('validate', 'far.yaml')).stdout).toContain(
      'in Asia/Seoul fires next at\n  2098-01-01T09:00:00+09:00\n  2098-07-01T09:00:00+09:00\n  2099-01-01T09:00:00+09:00\n1 file',
    );
  });
});

test('entities are read through the API and the command, and an artifact is never a page', async ({ expect }) => {
  const [page, kref] = ['<script>alert(1)</script>', 'kref://shown/a%2F양%20100%25.page'];
  for (const content of [page, 'second'])
    await call('publish', { name: 'a/양 100%', kind: 'page', space: 'shown', content, artifactName: `it's "x".html` });
  const at = (suffix = '') => `entities/${encodeURIComponent(kref + suffix)}`;
  expect((await service.ok('entities?space=shown')).data).toMatchObject([{ kref, revisions: 2 }]);
  expect(await service.ok(at('?r=1'))).toMatchObject({
    metadata: { source_workflow: 'publish' },
    revision: { tags: [] },
  });
  expect(await service.ok(`${at()}/revisions?limit=1`)).toMatchObject({
    data: [{ tags: ['latest', 'ready'] }],
    next: '2',
  });
  expect(await service.ok(`${at()}/revisions?cursor=2`)).toMatchObject({ data: [{ number: 1 }], next: null });
  const { text, headers } = await service.api(`${at('?r=1')}/artifact`);
  expect([text, headers.get('content-type'), headers.get('content-disposition')]).toEqual([
    page,
    'application/octet-stream',
    "attachment; filename*=UTF-8''it%27s%20%22x%22.html",
  ]);
  for (const path of [at('?r=3'), at('?r=1&a=other'), 'entities/x']) expect((await service.api(path)).status).toBe(404);

  const env = { STEPWELL_URL: service.url, STEPWELL_TOKEN: service.token };
  const [list, one, content] = await Promise.all([
    site.cli('entities', '--kind', 'page'),
    site.start(['entities', kref], { env }),
    site.start(['entities', kref, '--content'], { env }),
  ]);
  expect([list.stdout, one.stdout, content.stdout]).toEqual([
    expect.stringContaining(kref),
    expect.stringContaining('latest, ready'),
    'second',
  ]);
});
