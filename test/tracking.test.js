// The scripts' ledger and the operations over it, beside one `stepwell serve`.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { servers } from './support/fixtures.js';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const OPERATIONS = JSON.stringify({
  version: 1,
  operations: [
    {
      id: 'harvest',
      workflowName: 'shop',
      entryScript: 'workflows/shop/scripts/seed.js',
      help: { purpose: 'Collect prices.', warnings: ['One', 'Two'] },
      preflightChecks: ['entry-script', 'queues-exist'],
      phases: [{ id: 'get', stages: ['fetch'], queues: ['shop_fetch'], workers: ['shop_fetch'] }],
      focusAreas: [{ id: 'late', stages: ['parse'], states: ['pending'], actions: ['resume'] }],
      actions: [{ id: 'resume', kind: 'resume-workers', queue: 'shop_fetch' }],
    },
    { id: 'look', workflowName: 'pipe', actions: [{ id: 'go', kind: 'start' }] },
  ],
});
const pipeline = (id, workflowName, from, to) => ({ id, workflowName, handoffs: [{ from, to }], modules: ['sites'] });
const FILES = {
  'workflows/do.yaml': `steps:
    a: {call: script.run, args: {path: "\${args.path}"}, result: r}
    b: {return: "\${r}"}`,
  'workflows/pipe.yaml': `steps:
    each:
      parallel:
        in: [1, 2, 3]
        as: n
        steps:
          first: {call: sys.sleep, args: {seconds: 0}}
          second: {call: sys.sleep, args: {seconds: 0}}`,
  'workflows/nested.yaml': `steps:
    each:
      parallel:
        in: [a, a/b]
        as: outer
        key: \${outer}
        steps:
          inner: {parallel: {in: [c, b/c], as: part, key: "\${part}", steps: {nap: {call: sys.sleep, args: {seconds: 0}}}}}`,
  'scripts/linger.js': `
    async function main() {
      g.worker.workflow.claim();
      g.worker.workflow.complete();
      await g.queue.waitForItem('linger_ends', { timeout: 60000 });
    }`,
  'workflows/workflow-operations.json': OPERATIONS,
  'workflows/workflow-map.json': JSON.stringify({
    systems: [
      {
        id: 'all',
        pipelines: [pipeline('a', 'shop', 'fetch', 'parse'), pipeline('b', 'pipe', 'first', 'second')],
        moduleGroups: [{ id: 'sites', workflowNamePatterns: ['shop*'], excludeWorkflowNames: ['shop'] }],
      },
    ],
  }),
  'workflows/shop-north/scripts/site.js': '',
  'workflows/shop-south/scripts/site.js': '',
  'workflows/shop/scripts/seed.js': `
    const { items, runs } = g.workflow;
    const runId = runs.start('shop').id;
    const item = (itemKey, stage, state) =>
      ({ workflowName: 'shop', runId, itemKey, stage, state, metadata: { module: 'shop-north' } });
    items.enqueue({ queueName: 'shop_fetch', item: item('queued', 'fetch', 'pending') });
    items.upsert(item('noted', 'fetch', 'pending'));
    items.upsert(item('stuck', 'fetch', 'completed'));
    items.setState(items.upsert(item('moved', 'fetch', 'completed')).id, { stage: 'parse', state: 'pending' });
    runId`,
  'scripts/work.js': `
    const { workflow } = g.worker;
    const { attemptCount } = workflow.claim();
    if (attemptCount < workflow.getContext().payload.tries) workflow.fail('not yet');
    else workflow.complete();`,
};

let [site, api, ok, scripts] = [undefined, undefined, undefined, 0];
beforeAll(async () => {
  site = (await Site.create(servers ? 'postgres' : 'embedded', servers ?? {})).write(FILES);
  ({ api, ok } = await startService(site, []));
}, 60_000);
afterAll(() => site.close());

/** The result of a function's body, run as a script. */
async function script(body) {
  const path = `scripts/${scripts++}.js`;
  site.write({
    [path]: `const { items, runs } = g.workflow;
      const item = (workflowName, itemKey, more) => ({ workflowName, itemKey, stage: 'a', state: 'pending', ...more });
      const kindOf = (act) => { try { act(); return 'done'; } catch (error) { return error.code; } };
      function main() { ${body} }`,
  });
  const run = await ok('workflows/do/runs?wait=30', { inputs: { path } });
  expect(run.error).toBeNull();
  return run.output;
}

/** Sends the same request, with the same idempotency key, at each call. */
function keyed(route, body) {
  const headers = { 'idempotency-key': randomUUID() };
  return async () => (await api(route, { body, headers })).json;
}

describe('g.workflow', () => {
  test('keeps one item for a key, with its events and artifacts', async () => {
    const [first, again, events, artifacts, run] = await script(`
      const run = runs.start('one', { source: 'test' });
      const first = items.upsert({ workflowName: ' one ', key: 'k', stage: 'a', state: 'pending', runId: run.id, priority: 3 });
      items.claimNext({ runId: run.id }, { leaseOwner: 'me' });
      items.fail({ workflowName: 'one', itemKey: 'k' }, 'nul \\0');
      for (const message of ['kept', 'dropped']) {
        items.appendEvent(first.id, { type: 'note', message, idempotencyKey: 'once' });
        items.attachArtifact(first.id, { kind: 'page', ref: 'r', role: message });
      }
      return [first, items.upsert(item('one', 'k')), items.getEvents(first.id), items.getArtifacts(first.id), runs.fail(run.id, 'why')];`);
    expect(again).toMatchObject({ id: first.id, runId: null, priority: 0, attemptCount: 1, lastError: 'nul \0' });
    expect(events.map((one) => one.message ?? one.eventType)).toEqual(['claimed', 'failed', 'kept']);
    expect(artifacts).toMatchObject([{ role: 'kept' }]);
    expect(run).toMatchObject({ status: 'failed', lastError: 'why', source: 'test' });
    expect((await ok('tracking/attention?workflow=one')).data).toMatchObject([{ kind: 'failed_run', runId: run.id }]);
    expect((await ok(`tracking/items/${first.id}/events?limit=2`)).next).not.toBeNull();
    expect((await ok(`tracking/runs/${run.id}/cancel`, {})).status).toBe('failed');
  });

  test('names the kind of each fault', async () => {
    const kinds = await script(`
      const { id } = items.upsert(item('faults', 'k'));
      return [
        () => runs.start(' '), () => runs.finish(''), () => items.getById(), () => items.upsert(item('faults', 'x'.repeat(2001))),
        () => items.appendEvent(id, {}), () => items.attachArtifact(id, { kind: 'a' }),
        () => items.claimNext({}, { leaseDurationMs: 0 }), () => items.complete('none'),
        () => items.complete(id, { leaseOwner: 'other' }), () => g.worker.workflow.getContext(),
      ].map(kindOf);`);
    expect(kinds).toEqual([
      ...['InvalidWorkflowName', 'InvalidRunId', 'InvalidItemId', 'InvalidItemKey', 'InvalidEvent', 'InvalidArtifact'],
      ...['InvalidRequest', 'NotFound', 'LeaseMismatch', 'InvalidRequest'],
    ]);
  });

  test('claims by priority, and waits for leases and retry times', async () => {
    const claims = await script(`
      items.upsert(item('order', 'low'));
      items.upsert(item('order', 'high', { priority: 1 }));
      items.upsert(item('order', 'late', { priority: 2, nextRetryAt: '2999-01-01T00:00:00Z' }));
      return [undefined, undefined, '2998-01-01T00:00:00Z', '2999-01-01T00:00:00Z'].map((nowUtc) =>
        items.claimNext({ workflowName: 'order' }, { take: 5, nowUtc }).map((one) => one.itemKey));`);
    expect(claims).toEqual([['high', 'low'], [], ['high', 'low'], ['late', 'high', 'low']]);
  });

  test('gives each item to one of several claimers, and keeps the totals', async () => {
    const fill = `for (let n = 0; n < 40; n++) items.upsert(item('race', 'Key-' + n));`;
    await Promise.all([script(fill), script(fill)]);
    const drain = `
      const keys = [];
      for (let got; (got = items.claimNext({ workflowName: 'race' }, { take: 2 })).length > 0; )
        for (const one of got) keys.push(items.complete(one).itemKey);
      return keys;`;
    const keys = (await Promise.all([script(drain), script(drain), script(drain)])).flat();
    expect([keys.length, new Set(keys).size]).toEqual([40, 40]);
    expect((await ok('tracking?workflow=race')).items).toEqual({ total: 40, states: { completed: 40 } });

    const found = 'tracking/items?workflow=race&search=key-3&limit=6';
    const first = await ok(found);
    const second = await ok(`${found}&cursor=${first.next}`);
    expect([new Set([...first.data, ...second.data].map(({ id }) => id)).size, second.next]).toEqual([11, null]);
  });

  test('follows the schema as it is edited', async () => {
    const schema = (text) => site.write({ 'workflows/Ruled/workflow-ledger.schema.json': text });
    const move = (toState) => JSON.stringify({ FROMSTAGE: 'a', fromState: 'pending', toStage: 'a', toState });
    const attempts = `return [
      () => items.upsert(item('ruled', 'k')), () => items.upsert(item('ruled', 'other', { stage: 'b' })),
      () => items.claimNext({ workflowName: 'ruled' }),
    ].map(kindOf);`;
    schema(`{"Version": 1, "stages": ["a",], /* no claims */ "transitions": [${move('dead')}]}`);
    expect(await script(attempts)).toEqual(['done', 'InvalidTransition', 'InvalidTransition']);
    schema(`{"version": 1, "transitions": [${move('*')}, ${move('dead')}]}`);
    expect(await script(attempts)).toEqual(['done', 'done', 'done']);

    await script(
      `const { id } = items.get('ruled', 'k'); items.appendEvent(id, { type: 'x', stage: 'b', state: 'odd' });`,
    );
    const { edges } = await ok('tracking/graph?workflow=ruled');
    expect(edges.map(({ to, verdict }) => [to.state, verdict])).toEqual([
      ['odd', 'unexpected'],
      ['dead', 'schema_only'],
    ]);

    schema('{\n  "version": 2\n}');
    expect(await script(`return kindOf(() => items.upsert(item('ruled', 'new')));`)).toBe('InvalidTransition');
    const { errors } = await ok('tracking/items/cancel', { query: { workflow: 'ruled', key: 'k' } });
    expect(errors[0].error).toContain('workflow-ledger.schema.json:2:14: version: must be the number 1');
  });

  test('stores nothing of an enqueue that its queue refuses', async () => {
    const refused = `kindOf(() => items.enqueue({ queueName: 'q', item: item('whole', 'k'), queue: { priority: 9 } }))`;
    expect(await script(`return [${refused}, items.get('whole', 'k')];`)).toEqual(['InvalidRequest', null]);
  });

  test('a retry runs a queued item again, and says where it cannot', async () => {
    const [queued, noted] = await script(`
      g.workers.start({ workers: [{ queue: 'again', script: 'scripts/work.js' }] });
      const { item: queued } = items.enqueue({ queueName: 'again', payload: { tries: 2 }, item: item('again', 'a', { maxAttempts: 1 }) });
      return [queued.id, items.upsert(item('again', 'b', { state: 'dead' })).id];`);
    const settled = (state) => async () => {
      const item = await ok(`tracking/items/${queued}`);
      return item.state === state && item.queueEntry === null;
    };
    await until(settled('dead'), 'the item is dead');
    const report = await ok('tracking/items/retry', { ids: [queued, noted, 'none'] });
    expect(report).toMatchObject({ requested: 3, matched: 2, succeeded: 2, failed: 1, ledgerOnly: 1 });
    await until(settled('completed'), 'the item has completed');
  });

  test('an item that is given up leaves its queue', async () => {
    await script(`for (const n of [1, 2]) items.enqueue({ queueName: 'idle', item: item('idle', 'k') });`);
    expect((await ok('queues/idle')).pending).toBe(1);
    const query = { workflow: 'idle' };
    expect((await api('tracking/items/dead-letter', { body: { query } })).status).toBe(400);
    const { items } = await ok('tracking/items/dead-letter', { query, reason: 'gone' });
    expect(items).toMatchObject([{ state: 'dead', lastError: 'gone', queueName: 'idle', queueEntry: null }]);
  });
});

describe('operations', () => {
  test('a start under the wrong workflow is refused, though its check is hidden', async () => {
    expect((await ok('operations/harvest')).preflight.map(({ id }) => id)).toEqual(['entry-script', 'queues-exist']);
    for (const route of ['start', 'actions/start']) {
      const { status, json } = await api(`operations/harvest/${route}`, { body: {} });
      expect([status, json.detail]).toEqual([409, expect.stringContaining('needs "shop" as the active workflow')]);
    }
  });

  test('shows queued work apart from the ledger, with handoffs and modules', async () => {
    await script(`g.workflows.switch('shop');`);
    const run = await site.json('operations', 'start', 'harvest');
    const view = await ok(`operations/harvest?run=${run}`);
    expect(view.phases).toMatchObject([{ queued: { pending: 1 }, ledger: { total: 3, waiting: 2, ledgerOnly: 1 } }]);
    expect(view.focusAreas).toMatchObject([
      {
        queued: { pending: 0 },
        ledger: { ledgerOnly: 1 },
        links: [{ filter: { run, stage: 'parse', state: 'pending' } }],
      },
    ]);
    expect(view.handoffs).toMatchObject([{ upstream: { left: 2 }, downstream: { reached: 1 }, stuck: 1 }]);
    expect(view.moduleGroups[0].modules).toMatchObject([
      { name: 'shop-north', status: 'in_progress', total: 4 },
      { name: 'shop-south', status: 'not_attempted' },
    ]);
    expect(view.attention.map(({ about }) => about)).toEqual(['phase', 'stage', 'handoff', 'queue']);
    expect((await site.cli('operations', 'harvest')).stdout).toMatch(/shop-south +sites +not attempted/);
  });

  test('resumes a paused pool, and says why not otherwise', async () => {
    const resume = () => api('operations/harvest/actions/resume', { body: {} });
    expect((await resume()).json.detail).toBe('The queue "shop_fetch" has no pool.');
    await ok('queues/shop_fetch/pause', {});
    await script(
      `g.workers.start({ workers: [{ queue: 'shop_fetch', script: 'workflows/shop-north/scripts/site.js' }] });`,
    );
    expect((await resume()).json).toEqual({ resumed: ['shop_fetch'] });
    await until(async () => (await ok('queues/shop_fetch')).processed === 1, 'the item is worked');
  });

  const ofShop = async () => (await ok('operations/harvest')).attention.map(({ message }) => message);

  test.runIf(servers)('an item that is queued during a read is not taken to be in no queue', async () => {
    const before = await ofShop();
    // The read stops at this table, which it comes to between the queues' counts and the ledger's.
    const held = await site.hold('lock table stepwell.tracked_runs');
    const during = ofShop();
    const waiting = `select from pg_locks where relation = 'stepwell.tracked_runs'::regclass and not granted`;
    await until(async () => (await site.sql(waiting)).length > 0, 'the read has stopped');
    await script(`items.enqueue({ queueName: 'shop_late', item: item('shop', 'late', { stage: 'late' }) });`);
    await held.close();
    expect([await during, await ofShop()]).toEqual([before, before]);
  });

  test('an item is stuck at a handoff, and can be changed, only once its script has ended', async () => {
    const id = await script(`
      g.workers.start({ workers: [{ queue: 'linger', script: 'scripts/linger.js' }] });
      return items.enqueue({ queueName: 'linger', item: item('shop', 'linger', { stage: 'fetch' }) }).item.id;`);
    const read = () => ok(`tracking/items/${id}`);
    const stuck = async () => (await ok('operations/harvest')).handoffs[0].stuck;
    const cancel = () => ok('tracking/items/cancel', { ids: [id], unlessHeld: true });
    await until(async () => (await read()).state === 'completed', 'the stage is done');
    expect(await stuck()).toBe(1);
    expect((await cancel()).errors).toMatchObject([
      { error: `Run ${(await read()).holder.run} is working on it, and would overwrite the change.` },
    ]);
    await ok('queues/linger_ends/items', {});
    await until(async () => (await read()).holder === null, 'the script has ended');
    expect(await stuck()).toBe(2);
    expect((await cancel()).items).toMatchObject([{ state: 'cancelled' }]);
  });

  test('a link to the items that are in no queue lists just those', async () => {
    const { link } = (await ok('operations/harvest')).attention.find(({ message }) =>
      /at fetch in the ledger/.test(message),
    );
    await script(`items.enqueue({ queueName: 'shop_late', item: item('shop', 'fine', { stage: 'fetch' }) });`);
    const { data } = await ok(`tracking/items?${new URLSearchParams(link.filter)}`);
    expect(data.map(({ itemKey }) => itemKey)).toEqual(['queued', 'noted']);
  });

  test('a resume is for the pools that it names, and a start for the script that it names', async () => {
    await ok('queues/shop_fetch/pause', {});
    expect((await api('operations/harvest/actions/resume', { body: { pools: ['other'] } })).status).toBe(409);
    const resume = keyed('operations/harvest/actions/resume', { pools: ['shop_fetch'] });
    expect(await resume()).toEqual({ resumed: ['shop_fetch'] });
    await ok('queues/shop_fetch/pause', {});
    expect(await resume()).toEqual({ resumed: ['shop_fetch'] });
    expect((await ok('queues/shop_fetch')).isPaused).toBe(true);
    const { json } = await api('operations/harvest/start', { body: { entryScript: 'old.js' } });
    expect(json.detail).toBe('The entry script of "harvest" is no longer old.js.');
  });

  test("counts a YAML pipeline from its run's own items", async () => {
    const { id } = await ok('workflows/pipe/runs?wait=30', {});
    const view = await ok('operations/look');
    expect(view.preflight).toHaveLength(9);
    expect(view).toMatchObject({
      workflow: { isRight: true },
      ledger: { source: 'run', run: { id } },
      handoffs: [{ upstream: { left: 3 }, downstream: { reached: 3 }, stuck: 0 }],
      actions: [{ id: 'go', isEnabled: false, reason: expect.stringContaining('no entry script') }],
    });
  });

  test('keeps the last good manifest', async () => {
    site.write({ 'workflows/workflow-operations.json': '{"operations": [\n  {"id": "a"},\n  {"id": "a"}]}' });
    const { data, faults } = await ok('operations');
    expect(data.map(({ id }) => id)).toEqual(['harvest', 'look']);
    expect(faults).toEqual([
      expect.stringContaining('workflow-operations.json:3:10: operations[1].id: "a" is used twice'),
    ]);
  });
});

describe('a change counts once, and takes no more than was read', () => {
  const kill = (count) =>
    script(`for (let n = 0; n < ${count}; n++) {
      g.queue.enqueue('letters', n, { maxRetries: 1, priority: 2 });
      g.queue.abort(g.queue.dequeue('letters').id, 'no');
    }`);

  test('a retry of dead letters', async () => {
    await kill(2);
    const { deadMark } = await ok('queues/letters');
    await kill(1);
    const undercounted = await api('queues/letters/retry', { body: { upTo: deadMark.replace(/2$/, '1') } });
    expect([undercounted.status, (await ok('queues/letters')).dead]).toEqual([409, 3]);
    expect(await ok('queues/letters/retry', { upTo: deadMark })).toEqual({ count: 2 });

    const retryAll = keyed('queues/letters/retry', {});
    expect(await Promise.all([retryAll(), retryAll()])).toEqual([{ count: 1 }, { count: 1 }]);
    await script(`g.queue.clear('letters');`);
    await kill(2);
    expect([await retryAll(), (await ok('queues/letters')).dead]).toEqual([{ count: 1 }, 2]);
    expect((await ok('audit?action=retry dead letters&subject=letters')).data).toHaveLength(2);
  });

  test.for(['queues/shop_fetch', 'queues'])('a pause and a resume of %s', async (route) => {
    const [pause, resume] = [keyed(`${route}/pause`, {}), keyed(`${route}/resume`, {})];
    const isPausedAfter = (change) => change().then(async () => (await ok('queues/shop_fetch')).isPaused);
    expect([await isPausedAfter(pause), await isPausedAfter(resume)]).toEqual([true, false]);
    expect(await isPausedAfter(pause)).toBe(false);
    await ok('queues/shop_fetch/pause', {});
    expect(await isPausedAfter(resume)).toBe(true);
    await ok('queues/shop_fetch/resume', {});
  });

  test("a workflow's pause, and its end", async () => {
    const [pause, unpause] = [keyed('workflows/pipe/pause', { reason: 'First' }), keyed('workflows/pipe/unpause', {})];
    await pause();
    const ended = await unpause();
    expect((await pause()).data).toEqual([]);
    await ok('workflows/pipe/pause', { reason: 'Second' });
    expect(await unpause()).toEqual(ended);
    expect((await ok('workflows/pipe/unpause', {})).data).toMatchObject([{ reason: 'Second' }]);
  });

  test('a change of tracked items by a query', async () => {
    const die = (key) => script(`items.upsert(item('twice', '${key}', { state: 'dead' }));`);
    const retry = keyed('tracking/items/retry', { query: { workflow: 'twice', state: 'dead' } });
    await die('first');
    await retry();
    await die('second');
    expect((await retry()).items).toMatchObject([{ itemKey: 'first', state: 'pending' }]);
  });

  test('a new folder, and a switch', async () => {
    const create = keyed('folders', { name: 'made' });
    const made = await create();
    expect([made.name, await create()]).toEqual(['made', made]);

    await ok('switch', { name: null });
    const activate = keyed('switch', { name: 'shop', from: '' });
    expect([await activate(), await activate()]).toEqual([{ active: 'shop' }, { active: 'shop' }]);
    const { json } = await api('switch', { body: { name: 'shop-north', from: '' } });
    expect(json.detail).toBe('Nothing was switched, since shop is active now.');
    await ok('switch', { name: null, from: 'SHOP' });
    expect(await activate()).toEqual({ active: null });
  });
});

test('an item is found by its key or its path as listed, where keys hold slashes too', async () => {
  for (const id of ['n1', 'n2']) await ok('workflows/nested/runs?wait=30', { id });
  const inRun = async (key) =>
    (await ok(`runs/n1/items?key=${key}`)).data.map(({ within, key }) => `${within} ${key}`).sort();
  expect(await inRun('a/b/c')).toEqual(['a b/c', 'a/b c']);
  expect(await inRun('b/c')).toEqual(['a b/c', 'a/b b/c']);
  expect(await inRun('a/b')).toEqual(['null a/b']);
  expect(await inRun('b/b/c')).toEqual([]);

  const first = await ok('items?key=a/b/c&limit=3');
  const found = [...first.data, ...(await ok(`items?key=a/b/c&cursor=${first.next}`)).data];
  expect(found.map(({ run, name }) => `${run} ${name}`)).toEqual(['n2 a/b/c', 'n2 a/b/c', 'n1 a/b/c', 'n1 a/b/c']);
  expect(new Set(found.map(({ run, id }) => `${run} ${id}`)).size).toBe(4);
});
