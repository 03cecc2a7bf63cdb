// A use of every operation, by feature. test/contract/operations.test.js plays them in this order through each transport.
// `call` gives an answer that it has checked against the contract, and `refusal` the code of an error that is declared.
import { RawJson } from '../../packages/sdk/src/json.ts';
import { CLIENT, startProvider, Visitor } from './provider.js';
import { freePort } from './servers.js';
import { until } from './until.js';

const wait = 60;
const EXACT = '{"2":12345678901234567890,"1":0.10000000000000000001}';

const FILES = {
  'workflows/echo.yaml':
    'args: {v: {default: 1}}\ntriggers: [{webhook: {secret: HOOK}}]\nsteps: {a: {return: "${args.v}"}}',
  'workflows/once.yaml': 'limits: [{type: cooldown, after: 1h}]\nsteps: {a: {return: 1}}',
  'workflows/yearly.yaml': 'triggers: [{cron: "0 0 0 1 1 * 2020"}]\nsteps: {a: {return: 1}}',
  'workflows/broken.yaml': 'steps: {a: {cal: sys.log}}',
  'workflows/ask.yaml':
    'steps: {a: {call: human.approve}, b: {call: signal.wait, args: {name: go}, result: got}, c: {return: "${got}"}}',
  'workflows/batch.yaml': `steps:
    each:
      parallel:
        in: [good, bad]
        as: n
        key: \${n}
        onError: ignore
        steps:
          note: {call: sys.log, args: {message: "\${n}"}}
          check: {switch: [{condition: "\${n == 'bad'}", raise: bad}]}`,
  'workflows/keep.yaml': `steps:
    a: {call: store.set, args: {key: k, value: "\${args.v}"}}
    b: {call: entity.publish, args: {name: tides, kind: report, content: High}}`,
  'workflows/workflow-operations.json': JSON.stringify({
    operations: [
      { id: 'harvest', workflowName: 'shop', entryScript: 'scripts/seed.js', actions: [{ id: 'go', kind: 'start' }] },
    ],
  }),
  'workflows/shop/workflow.json': '{}',
  'tools.json': JSON.stringify({ tools: [{ name: 'say', description: 'Echoes', workflow: 'echo' }] }),
  'queues.json': JSON.stringify({ workers: [{ queue: 'work', workflow: 'echo' }] }),
  'views/mail.json': JSON.stringify({ title: 'Mail', queue: 'mail', columns: [{ title: 'To', path: 'data.to' }] }),
  'scripts/seed.js': `async function main() {
    const { items, runs } = g.workflow;
    const runId = runs.start('shop').id;
    const { id } = items.upsert({ workflowName: 'shop', runId, itemKey: 'page', stage: 'fetch', state: 'pending' });
    items.attachArtifact(id, { artifactKind: 'page', artifactRef: 'p1' });
    await g.search.index({ id: 'd', title: 'Tides', text: 'High at noon' });
    return { id, runId };
  }`,
};

const idsOf = ({ data }, field = 'id') => data.map((row) => row[field]);

/** Serves the files, with a provider at which one person can sign in. */
export async function serveScenarios(site, own) {
  const port = await freePort();
  const publicUrl = `http://127.0.0.1:${port}`;
  const ada = { email: 'ada@example.com', email_verified: true, groups: ['staff'] };
  const { issuer } = await own(startProvider({ ada }, `${publicUrl}/sign-in/callback`));
  const signIn = { issuer, clientId: CLIENT.id, groups: { staff: 'read' } };
  site.env.STEPWELL_SIGN_IN_CLIENT_SECRET = CLIENT.secret;
  return site
    .write({ ...FILES, 'stepwell.yaml': JSON.stringify({ publicUrl, signIn }) })
    .serve(['--port', String(port)]);
}

export const SCENARIOS = {
  async workflows({ call, refusal, expect }) {
    expect(idsOf(await call('workflows.list'), 'name').sort()).toEqual([
      'ask',
      'batch',
      'echo',
      'keep',
      'once',
      'yearly',
    ]);
    expect(await call('workflows.get', { workflow: 'echo' })).toMatchObject({ inputs: [{ name: 'v' }] });
    expect(await refusal('workflows.get', { workflow: 'eco' })).toBe('workflow_not_found');
    expect(await call('workflows.limits', { workflow: 'once' })).toMatchObject({ cooldownMs: 3_600_000 });
    expect(idsOf(await call('workflows.faults'), 'file')).toEqual(['workflows/broken.yaml']);
    expect(idsOf(await call('triggers.list'), 'on')).toEqual(['0 0 0 1 1 * 2020', '/hooks/echo']);
    expect(idsOf(await call('tools.list'), 'name')).toEqual(['say']);
    expect(idsOf(await call('folders.templates'), 'name')).toContain('blank');
    expect(await call('folders.switch', { name: 'SHOP' })).toEqual({ active: 'shop' });
    expect(await call('folders.list')).toMatchObject({ active: 'shop', data: [{ name: 'shop' }] });
    expect(await call('folders.create', { name: 'more' })).toMatchObject({ name: 'more' });
    expect(await refusal('folders.create', { name: 'more' })).toBe('exists');
  },

  async starts({ call, refusal, client, expect }) {
    const start = { workflow: 'echo', id: 'first', inputs: new RawJson(`{"v":${EXACT}}`), wait };
    expect(await client.json('workflows.start', start)).toContain(`"output":${EXACT},`);
    expect(await call('workflows.start', start)).toMatchObject({ id: 'first', status: 'completed' });
    expect(await refusal('workflows.start', { ...start, inputs: {} })).toBe('idempotency_conflict');
    expect(await refusal('workflows.start', { ...start, workflow: 'keep' })).toBe('idempotency_conflict');
    expect(await refusal('workflows.start', { ...start, idd: 'x' })).toBe('invalid_request');
    await call('workflows.start', { workflow: 'once', wait });
    expect(await refusal('workflows.start', { workflow: 'once' })).toBe('rate_limited');

    expect(
      idsOf(
        await call('workflows.startMany', {
          workflow: 'echo',
          runs: [
            { id: 'a', attributes: { a: 1, b: 2 } },
            { id: 'b', attributes: { a: 1 } },
          ],
        }),
      ),
    ).toEqual(['a', 'b']);
    expect(await call('workflows.startSource', { source: 'steps: {a: {return: 7}}', wait })).toMatchObject({
      output: 7,
    });
    expect(await refusal('workflows.startSource', { source: 'steps: 1' })).toBe('workflow_invalid');
    expect(await call('tools.start', { tool: 'say', inputs: { v: 3 }, wait })).toMatchObject({ output: 3 });
    expect(await call('events.post', { name: 'paid' }, { idempotencyKey: 'e' })).toEqual({ id: 'e', name: 'paid' });
    expect(await refusal('events.post', { name: 'due' }, { idempotencyKey: 'e' })).toBe('idempotency_conflict');
  },

  async reading({ call, refusal, client, expect }) {
    expect(await client.json('runs.output', { run: 'first' })).toBe(EXACT);
    expect(await call('runs.output', { run: 'first' })).toMatchObject({ 2: 12345678901234567890n });
    expect(await call('runs.get', { run: 'a', wait })).toMatchObject({ inputs: { v: 1 }, output: 1 });
    expect(await call('runs.output', { run: 'a' })).toBe(1);
    expect((await call('overview.get', { workflow: 'echo' })).workflows).toMatchObject([{ workflow: 'echo', late: 0 }]);
    expect(await refusal('overview.get', { zone: 'Mars/Olympus' })).toBe('invalid_request');
    expect(await refusal('runs.output', { run: 'none' })).toBe('not_found');
    expect(await call('runs.summary', { run: 'a' })).toMatchObject({ status: 'completed' });
    expect(idsOf(await call('runs.getMany', { ids: ['b', 'a'], wait }))).toEqual(['b', 'a']);
    expect(await refusal('runs.get', { run: 'x'.repeat(300) })).toBe('not_found');
    const listed = [];
    for await (const { id } of client.list('runs.list', { workflow: 'echo', limit: 1 })) listed.push(id);
    expect(listed).toEqual(idsOf(await call('runs.list', { workflow: 'echo' })));
    expect(listed).toHaveLength(4);

    const { id: run } = await call('workflows.start', { workflow: 'batch', id: 'batch', wait });
    expect((await call('runs.steps', { run })).steps[0]).toMatchObject({ path: 'each' });
    expect(await call('runs.why', { run })).toMatchObject({ reasons: [{ kind: 'ended' }] });
    expect(idsOf(await call('runs.logs', { run }), 'message').sort()).toEqual(['bad', 'good']);
    expect(await call('runs.logs', { run, search: '[GOOD]' })).toMatchObject({
      data: [{ message: 'good' }],
      earlier: null,
    });
    expect(await call('runs.children', { run })).toEqual({ data: [], next: null });
    expect((await call('runs.updates', { run, cursor: 0 })).logs).toHaveLength(2);
    expect(await call('runs.events', { run })).toMatch(/event: end\n.*\n\n$/);
    expect(await call('runs.definition', { run })).toMatchObject({ source: FILES['workflows/batch.yaml'] });
    const [{ entry, item }] = (await call('runs.attempts', { run, path: 'each/note' })).data;
    expect(await call('runs.attempt', { run, entry })).toMatchObject({ input: { message: item } });
    expect(await call('runs.variables', { run, path: 'each' })).toMatchObject({ variables: [{ name: 'args' }] });
  },

  async ledger({ call, expect }) {
    const run = 'batch';
    const [dead] = (await call('runs.items', { run, state: 'dead' })).data;
    expect(dead).toMatchObject({ key: 'bad' });
    expect((await call('runs.itemEvents', { run, item: dead.id })).data[0]).toMatchObject({
      input: { message: 'bad' },
    });
    const first = await call('runs.itemElements', { run, limit: 1 });
    expect(first.data).toMatchObject([{ key: 'good', elementJson: null }]);
    expect(await call('runs.itemElements', { run, cursor: first.next })).toMatchObject({
      data: [{ key: 'bad', elementJson: '"bad"' }],
      next: null,
    });
    expect(await call('runs.itemsCsv', { run, state: 'dead' })).toMatch(/error,value\nbad,dead,\w+,bad,bad\n$/);
    expect(await call('runs.totals', { run })).toMatchObject({ dead: 1 });
    expect(await call('runs.deadCounts', { run })).toMatchObject({ inChildren: 0 });
    expect(idsOf(await call('items.find', { key: 'bad' }), 'run')).toEqual([run]);
    expect(idsOf(await call('attention.list', { run }), 'kind')).toEqual(['dead_item']);
    expect((await call('items.list', { source: 'run', name: run, state: 'dead' })).data).toMatchObject([
      { key: 'bad', error: 'bad', run },
    ]);
  },

  async replay({ call, refusal, expect }) {
    const run = 'batch';
    expect(await call('runs.replay', { run, dryRun: true })).toMatchObject({ items: { dead: 1 } });
    expect(await call('runs.replay', { run, wait })).toMatchObject({ replay: { reopened: [{ id: run }] } });
    expect((await call('runs.replayMany', { runs: [run, 'lost'] })).data).toMatchObject([
      { error: null },
      { error: 'There is no run "lost".' },
    ]);
    await call('runs.summary', { run, wait });
    expect(
      await call('runs.recoverItems', { run, action: 'dead-letter', items: ['bad'], reason: 'gone' }),
    ).toMatchObject({ succeeded: 1 });
    expect(await refusal('runs.replay', { run: 'a' })).toBe('refused');
    expect(await call('runs.replay', { run: 'a', from: 'a', wait })).toMatchObject({ origin: { run: 'a' }, output: 1 });
  },

  async decisions({ call, refusal, expect }) {
    const ids = ['yes', 'no', 'one', 'many'];
    await call('workflows.startMany', { workflow: 'ask', runs: ids.map((id) => ({ id })) });
    for (const run of ids)
      await until(async () => (await call('runs.why', { run })).reasons[0]?.kind === 'approval', 'it asks');
    const { data, next } = await call('inbox.list', { limit: 3 });
    const waiting = [...data, ...(await call('inbox.list', { cursor: next })).data];
    expect(idsOf({ data: waiting }, 'run').sort()).toEqual(ids.toSorted());
    const { id } = waiting.find(({ run }) => run === 'yes');
    expect(await refusal('runs.approve', { run: 'yes', approvals: [id, `9${id}`] })).toBe('refused');
    await call('runs.approve', { run: 'yes', approvals: [id], feedback: 'long '.repeat(2000) });
    await call('runs.signal', { run: 'yes', name: 'go', payload: [1] });
    expect(await call('runs.get', { run: 'yes', wait })).toMatchObject({ output: [1] });
    expect(await refusal('runs.approve', { run: 'yes' })).toBe('refused');
    expect(await call('runs.reject', { run: 'no' })).toMatchObject({ error: { code: 'rejected' } });
    expect(await call('runs.cancel', { run: 'one' })).toMatchObject({ status: 'cancelled' });
    expect(await call('workflows.signal', { workflow: 'ask', run: 'one', name: 'go', data: 1 })).toMatchObject({
      id: 'one~2',
    });
    const { version } = await call('runs.summary', { run: 'many' });
    expect((await call('versions.list', { workflow: 'ask' })).data).toMatchObject([{ version, isCurrent: true }]);
    expect(await call('runs.upgrade', { run: 'many' })).toMatchObject({ from: version, to: version });
    expect(await refusal('runs.upgrade', { run: 'many', to: 'another' })).toBe('refused');
    expect(await refusal('runs.upgrade', { run: 'yes' })).toBe('refused');
    expect(await call('bulks.upgrade', { filter: { workflow: 'ask' } })).toMatchObject({ count: 0 });
    expect(await call('runs.cancelMany', { runs: ['many'] })).toEqual({ data: [{ id: 'many', error: null }] });
  },

  async operating({ call, refusal, expect }) {
    const workflow = 'yearly';
    expect((await call('workflows.pause', { workflow, reason: 'away' })).data).toMatchObject([
      { workflow, reason: 'away' },
    ]);
    expect(await refusal('workflows.pause', { workflow: 'yaerly', reason: 'away' })).toBe('workflow_not_found');
    expect(idsOf(await call('pauses.list'), 'workflow')).toEqual([workflow]);
    const ended = (bulk) => until(async () => (await call('bulks.get', { bulk })).status === 'completed');

    const { id: backfill } = (await call('bulks.backfill', { workflow, since: '2019-06-01', confirm: true })).bulk;
    await until(async () => (await call('bulks.get', { bulk: backfill })).underWay.length > 0);
    expect(await call('bulks.stop', { bulk: backfill })).toMatchObject({ status: 'stopped' });
    const { id: cancel } = (await call('bulks.cancel', { filter: { bulk: backfill }, confirm: true })).bulk;
    await ended(cancel);
    expect(await call('bulks.report', { bulk: cancel })).toMatchObject({ statuses: { cancelled: 1 } });
    expect((await call('bulks.entries', { bulk: backfill })).data).toMatchObject([
      { tick: '2020-01-01T00:00:00.000Z' },
    ]);
    const { days } = await call('workflows.ticks', { workflow, month: '2020-01' });
    expect(days[0]).toEqual({
      date: '2020-01-01',
      runs: { cancelled: 1 },
      missed: 0,
      earlier: 0,
      pruned: 0,
      upcoming: 0,
    });
    expect(await call('bulks.replay', { filter: { errorCode: 'rejected' } })).toMatchObject({ sample: ['no'] });
    expect(idsOf(await call('bulks.list'))).toEqual([cancel, backfill]);
    expect(await refusal('bulks.get', { bulk: 'none' })).toBe('not_found');

    expect((await call('workflows.unpause', { workflow })).data).toHaveLength(1);
    expect(idsOf(await call('audit.list', { workflow }), 'action').reverse()).toEqual([
      'pause',
      'backfill',
      'start',
      'stop',
      'bulk cancel',
      'cancel',
      'unpause',
    ]);
    expect(idsOf(await call('runs.list', { where: ['a=1', 'b=2'] }))).toEqual([expect.any(String), 'a']);
  },

  async queues({ call, refusal, client, expect }) {
    const queue = 'mail';
    expect(await call('queues.enqueue', { queue, id: 'm', data: new RawJson(`{"to":${EXACT}}`) })).toEqual({
      id: 'm',
      isAdded: true,
    });
    expect(idsOf(await call('queues.list'), 'name')).toEqual([queue, 'work']);
    expect(await call('queues.get', { queue })).toMatchObject({ pending: 1, status: 'no_pool' });
    expect(idsOf(await call('queues.items', { queue }))).toEqual(['m']);
    expect(await client.json('queues.items', { queue })).toContain(EXACT);
    expect((await call('items.list', { source: 'queue', name: queue })).data).toMatchObject([
      { key: 'm', stage: queue, state: 'pending' },
    ]);
    expect(await refusal('items.list', { source: 'queue', name: queue, cursor: 'x' })).toBe('invalid_request');
    expect(idsOf(await call('views.list'), 'name')).toEqual(['mail']);
    expect(idsOf(await call('views.rows', { view: 'mail' }))).toEqual(['m']);
    expect(await call('queues.pause', { queue })).toMatchObject({ isPaused: true });
    expect(await call('queues.resume', { queue })).toMatchObject({ isPaused: false });
    expect(idsOf(await call('queues.pauseAll'), 'isPaused')).toEqual([false, true]);
    expect(idsOf(await call('queues.resumeAll'), 'isPaused')).toEqual([false, false]);
    expect(await call('queues.retry', { queue })).toEqual({ count: 0 });
    expect(await call('queues.clear', { queue })).toEqual({ count: 1 });
  },

  async sharedData({ call, refusal, client, expect }) {
    const file = await call('files.upload', { name: 'a.txt', payload: new Blob(['tide'], { type: 'text/x-tide' }) });
    expect(file).toMatchObject({ name: 'a.txt', type: 'text/x-tide', size: 4 });
    expect(await call('files.download', { file: file.sha256 })).toBe('tide');
    expect(await refusal('files.download', { file: 'none' })).toBe('not_found');
    const rows = await call('files.upload', { name: 'a', payload: new Blob([`{"a":"=1"}\n${EXACT}\n`]) });
    expect(await call('files.rowsCsv', { file: rows.sha256, length: 2 })).toMatch(
      /^\ufeff?a,2,1\n"?'=1"?,,\n,12345678901234567890,0.10000000000000000001\n$/,
    );
    const page = await call('files.upload', { name: 'a', payload: new Blob(['<p>\n']) });
    for (const { sha256 } of [file, rows, page])
      expect(await refusal('files.rowsCsv', { file: sha256, length: 1 })).toBe('not_found');

    await call('workflows.start', { workflow: 'keep', inputs: new RawJson(`{"v":${EXACT}}`), wait });
    const [{ name: collection }] = (await call('store.collections')).data;
    expect(idsOf(await call('store.list', { collection }), 'key')).toEqual(['k']);
    expect(await call('store.get', { collection, key: 'k' })).toMatchObject({ key: 'k' });
    expect(await client.json('store.get', { collection, key: 'k' })).toContain(EXACT);

    const kref = 'kref://default/tides.report';
    expect(idsOf(await call('entities.list'), 'kref')).toEqual([kref]);
    expect(await call('entities.get', { kref })).toMatchObject({ revision: { number: 1 } });
    expect(idsOf(await call('entities.revisions', { kref }), 'number')).toEqual([1]);
    expect(await call('entities.artifact', { kref })).toBe('High');
  },

  async tracking({ call, expect }) {
    const { id, runId } = (await call('scripts.start', { path: 'scripts/seed.js', wait })).output;
    expect(idsOf(await call('search.query', { q: 'noon' }))).toEqual(['d']);
    expect(idsOf(await call('tracking.runs'))).toEqual([runId]);
    expect(await call('tracking.run', { id: runId })).toMatchObject({ status: 'running' });
    expect(idsOf(await call('tracking.items'))).toEqual([id]);
    expect(await call('tracking.item', { id })).toMatchObject({ itemKey: 'page' });
    expect(idsOf(await call('tracking.artifacts', { id }), 'artifactRef')).toEqual(['p1']);
    expect(await call('tracking.deadLetter', { ids: [id], reason: 'gone' })).toMatchObject({ succeeded: 1 });
    expect((await call('items.list', { source: 'tracking', name: 'shop' })).data).toMatchObject([
      { key: 'page', state: 'dead', error: 'gone' },
    ]);
    expect(await call('tracking.overview')).toMatchObject({ items: { states: { dead: 1 } } });
    expect(idsOf(await call('tracking.attention'), 'kind')).toEqual(['dead_item']);
    expect(idsOf(await call('tracking.causes'), 'count')).toEqual([1]);
    expect(await call('tracking.retry', { query: { state: 'dead' } })).toMatchObject({ succeeded: 1 });
    expect(await call('tracking.cancel', { ids: [id] })).toMatchObject({ items: [{ state: 'cancelled' }] });
    expect(idsOf(await call('tracking.events', { id }), 'state').slice(-3)).toEqual(['dead', 'pending', 'cancelled']);
    expect((await call('tracking.graph', { workflow: 'shop' })).edges).not.toEqual([]);
    expect(await call('tracking.cancelRun', { id: runId })).toMatchObject({ status: 'cancelled' });
  },

  async dashboards({ call, refusal, expect }) {
    const dashboard = 'harvest';
    expect(idsOf(await call('dashboards.list'))).toEqual([dashboard]);
    expect(await call('dashboards.get', { dashboard })).toMatchObject({ start: { isEnabled: true } });
    expect(await call('dashboards.script', { dashboard, path: 'scripts/seed.js' })).toEqual({
      source: FILES['scripts/seed.js'],
    });
    expect(await call('dashboards.start', { dashboard, id: 'h' })).toEqual({ run: 'h' });
    expect(await call('dashboards.perform', { dashboard, action: 'go', id: 'h' })).toEqual({ run: 'h' });
    expect(await refusal('dashboards.start', { dashboard, id: 'h', inputs: { other: 1 } })).toBe(
      'idempotency_conflict',
    );
  },

  async integrations({ call, refusal, expect }) {
    const { id } = await call('webhooks.deliver', { workflow: 'echo', payload: new Blob(['{"v":5}']) });
    expect(await call('runs.get', { run: id, wait })).toMatchObject({ output: 5 });
    expect(await refusal('webhooks.deliver', { workflow: 'ask', payload: new Blob(['{}']) })).toBe('not_callable');
    expect(await call('revka.start', { workflow: 'echo' })).toMatchObject({ workflow: 'echo', status: 'pending' });
    const { jobId } = await call('deplite.start', { workflow: 'echo', params: { v: 6 }, wait });
    expect(await call('deplite.job', { run: jobId })).toMatchObject({ status: 'success', output: 6 });
    expect(await refusal('deplite.job', { run: 'none' })).toBe('job_not_found');
  },

  async signIns({ call, refusal, expect, service }) {
    await fetch(`${service.url}/sign-in?token=${service.token}`, { redirect: 'manual' });
    const { data } = await call('signIns.list');
    expect(idsOf({ data }, 'name')).toEqual(['admin']);
    expect(await call('signIns.revoke', { id: data[0].id })).toEqual({ revoked: 1 });
    expect(await refusal('signIns.revoke', { id: data[0].id })).toBe('not_found');
    const visitor = new Visitor();
    await visitor.fetch(await visitor.logIn((await visitor.fetch(`${service.url}/sign-in/company`)).location, 'ada'));
    expect(await call('signIns.revokePerson', { person: 'ada@example.com' })).toEqual({ revoked: 1 });
  },

  async installation({ call, refusal, expect }) {
    expect(await call('tokens.me')).toMatchObject({ role: 'admin' });
    expect((await call('tokens.create', { name: 'ci', role: 'run' })).token).toMatch(/^sw_/);
    expect(idsOf(await call('tokens.list'), 'name')).toEqual(['ci']);
    expect(await refusal('tokens.revoke', { name: 'ci', createdAt: new Date(0).toISOString() })).toBe('refused');
    expect(await call('tokens.revoke', { name: 'ci' })).toEqual({ name: 'ci' });
    expect(await refusal('tokens.revoke', { name: 'ci' })).toBe('not_found');
    expect(idsOf(await call('processes.list'), 'role').sort()).toEqual(['scheduler', 'worker']);
    expect((await call('builds.list')).data).toEqual([]);
    expect(await call('data.prune', { olderThan: '1d' })).toMatchObject({ counts: { runs: 0 }, hasMore: false });
    expect((await call('api.describe')).paths['/api/v1/runs/{run}'].get).toMatchObject({ operationId: 'runs.get' });
  },
};
