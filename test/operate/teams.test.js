// Two teams on one installation. Everything of the other team has "theirs" in its name or its content.
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { beforeAll, describe, test } from 'vitest';
import { OPERATIONS } from '../../packages/contract/src/index.ts';
import { all, refusalOf, useOperating } from '../support/operating.js';
import { until } from '../support/until.js';

const workflowOf = (team) => `triggers: [{event: paid}, {cron: "0 0 1 1 *"}, {webhook: {secret: HOOK}}]
attributes: {kind: order}
steps:
  note: {call: sys.log, args: {message: ${team}}}
  each: {parallel: {in: [page], as: key, key: "\${key}", onError: ignore, steps: {a: {raise: ${team}}}}}
  guard: {lock: shared, steps: {ask: {call: human.approve, args: {message: ${team}}}}}`;

const rig = useOperating({
  'ours-order': workflowOf('ours'),
  'theirs-order': workflowOf('theirs'),
  'theirs-parent': 'steps: {a: {call: workflow.run, args: {name: ours-part}}}',
  'ours-parent': 'steps: {a: {call: workflow.run, args: {name: theirs-order}}}',
  'ours-ask': 'steps: {a: {call: human.approve}}',
  'ours-part': 'steps: {a: {raise: broken}}',
});

const sides = {};
let team;

beforeAll(async () => {
  const tools = ['ours', 'theirs'].map((side) => ({
    name: `${side}_tool`,
    description: side,
    workflow: `${side}-order`,
  }));
  rig.site.write({ 'tools.json': JSON.stringify({ tools }) });
  for (const side of ['theirs', 'ours']) {
    const [run, workflow, file] = [`${side}-run`, `${side}-order`, await rig.sdk.upload(`of ${side}`)];
    const lines = await rig.sdk.upload(`"${side}"\n`);
    await rig.sdk.start(workflow, { file, lines }, { id: run });
    await rig.waits(run, side === 'theirs' ? 'approval' : 'lock');
    await rig.sdk.pause(workflow, { reason: side, schedule: true });
    const { bulk } = await rig.sdk.backfill(workflow, { since: '2025-01-01', until: '2025-01-01', confirm: true });
    const [{ entry }] = (await rig.sdk.call('runs.attempts', { run, path: 'note' })).data;
    sides[side] = { entry, run, workflow, file: file.sha256, rows: lines.sha256, bulk: bulk.id, tool: `${side}_tool` };
  }
  await rig.sdk.start('ours-ask', {}, { id: 'ours-asking' });
  await rig.waits('ours-asking', 'approval');
  await until(async () => (await rig.ok('tools')).data.length === 2);
  team = await rig.clientFor('team', { role: 'admin', workflows: ['ours-*'] });
}, 90_000);

const only =
  (...names) =>
  (side) =>
    Object.fromEntries(names.map((name) => [name, side[name]]));
const [ofRun, ofWorkflow, ofBulk] = [only('run'), only('workflow'), only('bulk')];
const withRun = (more) => (side) => ({ ...ofRun(side), ...more });
const withWorkflow = (more) => (side) => ({ ...ofWorkflow(side), ...more });
const sharing = (input, ...names) => Object.fromEntries(names.map((name) => [name, input]));

/** For each operation that a limited token may call, an input that is about one team's things. */
const AIMED = {
  ...sharing(ofRun, 'runs.get', 'runs.summary', 'runs.output', 'runs.steps', 'runs.why', 'runs.logs', 'runs.updates'),
  ...sharing(ofRun, 'runs.definition', 'runs.attempts', 'runs.variables', 'runs.items', 'runs.itemElements'),
  ...sharing(ofRun, 'runs.totals', 'runs.deadCounts', 'runs.approve', 'runs.reject', 'runs.replay', 'deplite.job'),
  ...sharing(ofWorkflow, 'workflows.get', 'workflows.limits', 'workflows.start', 'revka.start', 'workflows.unpause'),
  ...sharing(ofBulk, 'bulks.get', 'bulks.report', 'bulks.entries', 'bulks.stop'),
  'runs.attempt': only('run', 'entry'),
  'runs.itemEvents': withRun({ item: 1 }),
  'runs.signal': withRun({ name: 'go' }),
  'runs.recoverItems': withRun({ action: 'cancel', state: 'dead' }),
  'runs.getMany': ({ run }) => ({ ids: [run] }),
  'runs.replayMany': ({ run }) => ({ runs: [run] }),
  'items.list': ({ run }) => ({ source: 'run', name: run }),
  'files.download': only('file'),
  'files.rowsCsv': ({ rows }) => ({ file: rows, length: 1 }),
  ...sharing(ofRun, 'runs.itemsCsv', 'runs.children'),
  'tools.start': only('tool'),
  'workflows.startMany': withWorkflow({ runs: [{}] }),
  'workflows.signal': withWorkflow({ run: 'line', name: 'go' }),
  'workflows.pause': withWorkflow({ reason: 'a test', schedule: true }),
  'webhooks.deliver': withWorkflow({ payload: new Blob(['{}']) }),
  'deplite.start': ({ workflow }) => ({ workflow: 'ours-order', workflowName: workflow }),
  'workflows.ticks': ofWorkflow,
  'bulks.backfill': withWorkflow({ since: '2024-01-01' }),
  'bulks.replay': (side) => ({ filter: ofWorkflow(side), confirm: true }),
  'bulks.upgrade': (side) => ({ filter: ofWorkflow(side), confirm: true }),
  'runs.upgrade': ofRun,
  'runs.cancel': ofRun,
  'runs.cancelMany': ({ run }) => ({ runs: [run] }),
  'runs.events': ofRun,
};

/** Those that name nothing, and cover all that the token reaches. */
const SWEEPING = {
  ...sharing(
    {},
    'runs.list',
    'workflows.list',
    'triggers.list',
    'tools.list',
    'attention.list',
    'inbox.list',
    'overview.get',
    'pauses.list',
    'bulks.list',
    'versions.list',
    'audit.list',
  ),
  'items.find': { key: 'page' },
  'bulks.cancel': { filter: { where: 'kind=order' } },
};

/** Those that tell nothing of any workflow, or that the cases below try. */
const OTHERS = ['tokens.me', 'api.describe', 'files.upload', 'events.post', 'workflows.startSource', 'bulks.advance'];

async function answerOf(name, input) {
  try {
    const answer = await team.json(name, input);
    return { status: 200, text: typeof answer === 'string' ? answer : await text(answer) };
  } catch ({ status, message }) {
    return { status, text: message };
  }
}

async function theirState() {
  const runs = await all(rig.sdk.runs({ workflow: 'theirs-order' }));
  const entries = await all(rig.sdk.audit({ workflow: 'theirs-order' }));
  return { runs: runs.map(({ id, finishedAt, isCancelling }) => [id, finishedAt, isCancelling]), entries };
}

describe('a token that is limited to some workflows', () => {
  test('starts only its own with an event, and no text at all', async ({ expect }) => {
    const other = await rig.clientFor('other', { role: 'run', workflows: ['nothing'] });
    for (const client of [other, team, team]) await client.emit('paid', null, { idempotencyKey: 'shared' });
    const started = async (workflow) =>
      (await all(rig.sdk.runs({ workflow }))).filter(({ trigger }) => trigger?.kind === 'event');
    await until(async () => (await started('ours-order')).length === 1);
    expect(await started('theirs-order')).toEqual([]);
    const source = 'name: ours-own\nsteps: {a: {return: 1}}';
    expect(await refusalOf(team.call('workflows.startSource', { source }))).toMatch(
      /^403 Giving workflow text needs an unlimited token/,
    );
    expect(await refusalOf(team.replay('ours-run', { source }))).toMatch(/^403 Giving workflow text/);
    expect(await refusalOf(team.start('ours-order', {}, { id: 'theirs-run' }))).toBe(
      '409 The id "theirs-run" is taken.',
    );
    expect((await rig.service.api('/metrics', { as: team.token })).status).toBe(403);
  });

  test('is held to them by every operation of the contract', async ({ expect }) => {
    const scoped = Object.keys(OPERATIONS).filter((name) => OPERATIONS[name].scope);
    expect([...Object.keys(AIMED), ...Object.keys(SWEEPING), ...OTHERS].sort()).toEqual(scoped.sort());

    await until(async () => (await rig.ids({ workflow: 'theirs-order' })).length === 2);
    const before = await theirState();
    for (const [name, { scope, route, params, body }] of Object.entries(OPERATIONS)) {
      if (scope || !route) continue;
      const input = Object.fromEntries(Object.keys(params?.shape ?? {}).map((field) => [field, 'x']));
      expect(await answerOf(name, body === 'bytes' ? { ...input, payload: new Blob([]) } : input), name).toMatchObject({
        status: 403,
        text: expect.stringContaining('unlimited token'),
      });
    }
    for (const [name, input] of Object.entries(SWEEPING)) {
      expect(await rig.sdk.json(name, input), name).toMatch(/theirs/);
      expect(await answerOf(name, input), name).toEqual({
        status: 200,
        text: expect.stringMatching(/^(?!.*theirs).*ours/s),
      });
    }
    for (const [name, aim] of Object.entries(AIMED)) {
      const refused = await answerOf(name, aim(sides.theirs));
      expect(`${refused.status} ${refused.text}`, name).toMatch(/^(40[34] |200 .*There is no run)/);
      const allowed = await answerOf(name, aim(sides.ours));
      expect(`${allowed.status} ${allowed.text}`, name).toMatch(/^(200|201|409) (?!.*(theirs|There is no run))/s);
    }
    const advanced = await rig.site.start(['bulk', 'follow', sides.theirs.bulk], {
      env: { STEPWELL_TOKEN: team.token },
    });
    expect(advanced.stderr).toContain('There is no bulk action');
    expect(await refusalOf(team.get('theirs-run'))).toBe('404 There is no run "theirs-run".');
    expect(await refusalOf(team.call('workflows.get', { workflow: 'ours-theirs-order' }))).not.toMatch(
      /"theirs-order"/,
    );
    expect(await refusalOf(team.call('items.list', { source: 'queue', name: 'x' }))).toMatch(/^403/);
    expect(await theirState()).toEqual(before);
  });

  test("neither reopens another team's parent, nor sees its child", async ({ expect }) => {
    await rig.sdk.start('theirs-parent', {}, { id: 'top' });
    await rig.ended('top');
    const [part] = await rig.ids({ workflow: 'ours-part' });
    for (const options of [{}, { from: 'a' }])
      expect(await refusalOf(team.replay(part, options))).toMatch(/^403 .* is part of a run/);
    const { bulk } = await team.replayAll({ workflow: 'ours-part' }, { confirm: true });
    expect(await team.waitForBulk(bulk.id)).toMatchObject({ outcomes: { refused: 1 } });

    await team.start('ours-parent', {}, { id: 'mine' });
    await rig.waits('mine', 'lock');
    expect(await team.call('runs.steps', { run: 'mine' })).toMatchObject({ children: [] });
    expect((await team.call('runs.why', { run: 'mine' })).reasons).toMatchObject([{ kind: 'child' }]);
  });

  test('is held to them over MCP, and as a command', async ({ expect, onTestFinished }) => {
    const mcp = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${team.token}` } };
    await mcp.connect(new StreamableHTTPClientTransport(new URL('/mcp', rig.service.url), { requestInit }));
    onTestFinished(() => mcp.close());
    const use = async (name, args = {}) =>
      (await mcp.callTool({ name: `stepwell_${name}`, arguments: args })).content[0].text;
    expect(JSON.stringify(await mcp.listTools())).toMatch(/^(?!.*theirs).*ours_tool/s);
    for (const name of ['list_workflows', 'list_runs', 'audit'])
      expect(await use(name), name).toMatch(/^(?!.*theirs).*ours/s);
    expect(await use('cancel', { run: 'theirs-run' })).toBe('There is no run "theirs-run".');
    expect(await use('validate')).toContain('needs an unlimited token');
    expect(JSON.parse(await use('cancel_all', { filter: { workflow: 'ours-parent' } }))).toMatchObject({
      count: 1,
      bulk: null,
    });

    const typed = await rig.site.start(['cancel', 'theirs-run'], { env: { STEPWELL_TOKEN: team.token } });
    expect([typed.exitCode, (await rig.sdk.get('theirs-run')).status]).toEqual([2, 'waiting']);
  });
});

describe('a token', () => {
  test('stops working when it expires', async ({ expect }) => {
    const brief = await rig.clientFor('brief', { role: 'read', expires: '3s' });
    expect(await brief.call('tokens.me', {})).toEqual({
      name: 'brief',
      role: 'read',
      grants: [{ role: 'read', workflows: null }],
    });
    expect(await until(async () => (await refusalOf(brief.call('tokens.me', {}))).match(/^401 .*/)?.[0])).toContain(
      '"brief" expired at',
    );
    const create = (more) => rig.sdk.call('tokens.create', { name: 'x', role: 'read', ...more });
    expect((await create({ expires: '2999-06-30', zone: 'Europe/Rome' })).expiresAt).toBe('2999-06-30T21:59:59.999Z');
    expect(await refusalOf(create({ expires: '2020-01-01' }))).toBe('400 expires: must be in the future');
    expect(await refusalOf(create({ workflows: ['[z-a]'] }))).toMatch(/^400 workflows: /);
  });

  test('keeps its limits when it is replaced, and stops everywhere when it is revoked', async ({ expect }) => {
    const limits = { workflows: ['theirs-*'], expires: '1d' };
    const leaver = await rig.clientFor('leaver', { role: 'run', ...limits });
    for (const [kept, lost] of [
      ['workflows', 'expires'],
      ['expires', 'workflows'],
    ]) {
      const replaced = rig.sdk.call('tokens.create', { name: 'leaver', role: 'run', [kept]: limits[kept] });
      expect(await refusalOf(replaced)).toMatch(new RegExp(`^409 .* Give "${lost}"`));
    }
    const stream = await leaver.json('runs.events', { run: 'theirs-run' });
    await rig.sdk.call('tokens.revoke', { name: 'leaver' });
    const typed = await rig.site.start(['cancel', 'theirs-run'], { env: { STEPWELL_TOKEN: leaver.token } });
    expect(typed.stderr).toContain('has been revoked');
    expect(await text(stream)).not.toContain('event: end');
  });

  test('leaves its changes in the audit list, which only an unlimited admin sees whole', async ({ expect }) => {
    await rig.sdk.call('tokens.revoke', { name: 'brief' });
    await rig.sdk.call('queues.pauseAll', {});
    await rig.sdk.approve('theirs-run', { feedback: 'private' });
    const told = async (client, filter) =>
      (await all(client.audit(filter))).map(({ actor, action, subject }) => `${actor} ${action} ${subject}`);
    expect((await told(rig.sdk, { actor: 'admin', since: '1h' })).slice(0, 3)).toEqual([
      'admin approve theirs-run',
      'admin pause queue *',
      'admin revoke token brief',
    ]);
    expect(await told(rig.sdk, { subject: 'ours-run', action: 'cancel' })).toEqual(['team cancel ours-run']);
    const reader = await rig.clientFor('reader', { role: 'read' });
    expect(await told(team, { action: 'event' })).toEqual(['team event paid']);
    expect(await refusalOf(told(team, { action: 'canceled' }))).toMatch(/^400 action/);
    await refusalOf(rig.sdk.replay('top', { from: 'a', id: '..' }));
    expect(await told(rig.sdk, { action: 'fork' })).toEqual([]);
    await rig.sdk.cancelAll({ where: { kind: 'order' }, workflow: 'ours-order' }, { confirm: true });
    expect(await rig.sdk.json('audit.list', { action: 'bulk cancel' })).toMatch(/^(?!.*kind).*ours-order/);
    expect((await told(reader, {})).filter((entry) => /token|queue/.test(entry))).toEqual([]);

    await rig.ended('theirs-run');
    await rig.ok('prune', { olderThan: '0', confirm: true });
    expect(await all(reader.audit({ subject: 'theirs-run' }))).toMatchObject([{ action: 'approve' }]);
    expect((await all(reader.audit({ action: 'approve' })))[0].details).toEqual({ steps: ['guard/ask'], count: 1 });
  });
});
