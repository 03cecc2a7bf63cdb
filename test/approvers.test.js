import { Stepwell } from 'stepwell/sdk';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startService } from './support/service.js';
import { Site } from './support/site.js';
import { until } from './support/until.js';

const FILES = {
  'workflows/ask.yaml': 'steps: {a: {call: human.approve, args: "${args}", result: got}, b: {return: "${got.by}"}}',
  'workflows/only.yaml': 'steps: {a: {call: human.approve, args: "${args}"}}',
  'workflows/pay.yaml': 'steps: {a: {call: human.approve, args: {message: "Pay 5?"}}}',
  'workflows/outer.yaml': 'steps: {a: {call: workflow.run, args: {name: ask, inputs: "${args}"}}}',
  'workflows/graph.yaml':
    'steps: [{id: a, type: human_approval, human_approval: {message: Go, approvers: [ann, bob]}}]',
};
const approvers = ['ann', 'bob'];
const [tokens, as] = [{}, {}];
let site;
let service;
beforeAll(async () => {
  site = (await Site.create('embedded')).write(FILES);
  service = await startService(site);
  for (const name of [...approvers, 'cy']) {
    tokens[name] = (await service.ok('tokens', { name, role: 'run' })).token;
    as[name] = new Stepwell({ url: service.url, token: tokens[name] });
  }
});
afterAll(() => site.close());

/** The approval that a run, or its child, comes to wait for. */
async function waiting({ id }) {
  let reason;
  await until(async () => {
    reason = (await service.ok(`runs/${id}/why`)).reasons.find(({ kind }) => kind === 'approval');
    return reason;
  });
  return reason;
}
const FORBIDDEN = { status: 403, code: 'not_an_approver' };

describe.concurrent('approvers', () => {
  test.for(['ask', 'outer', 'graph'])('only another named token decides in %s', async (workflow, { expect }) => {
    const { run, ...reason } = await waiting(await as.ann.start(workflow, { approvers }));
    expect(reason).toMatchObject({ approvers, allowSelf: false, message: expect.stringContaining('Only ann or bob') });
    for (const sdk of [as.ann, as.cy, service.sdk])
      for (const verb of ['approve', 'reject']) await expect(sdk[verb](run)).rejects.toMatchObject(FORBIDDEN);
    await as.bob.approve(run);
    await service.sdk.result(run);
    expect((await service.ok(`runs/${run}/steps`)).decisions).toMatchObject([{ by: 'bob', action: 'approve' }]);
  });

  test('a fork and a replay count both starters', async ({ expect }) => {
    const { run } = await waiting(await as.ann.start('ask', { allowSelf: false }));
    await as.cy.reject(run);
    for (const how of [{}, { from: 'a' }]) {
      const again = await waiting(await as.bob.replay(run, how));
      for (const sdk of [as.ann, as.bob]) await expect(sdk.approve(again.run)).rejects.toMatchObject(FORBIDDEN);
      await as.cy.approve(again.run);
    }
  });

  test('an inbox is read on past what waits in the runs that its reader has replayed', async ({ expect }) => {
    const dee = new Stepwell({
      url: service.url,
      token: (await service.ok('tokens', { name: 'dee', role: 'run' })).token,
    });
    const asking = async () => (await waiting(await as.ann.start('only', { approvers: ['dee', 'cy'] }))).run;
    for (const run of [await asking(), await asking(), await asking()]) {
      await as.cy.reject(run);
      await waiting(await dee.replay(run));
    }
    const run = await asking();
    const { token } = await service.ok('tokens', { name: 'dee', role: 'run', workflows: ['only'] });
    expect((await service.api('inbox?limit=1', { as: token })).json).toMatchObject({ data: [{ run }], next: null });
  });

  test('an id does not approve what an upgrade has its step ask instead', async ({ expect }) => {
    const asked = async () => (await service.ok('inbox?run=pay')).data[0];
    await service.sdk.start('pay', {}, { id: 'pay' });
    const small = await until(asked);
    site.write({ 'workflows/pay.yaml': FILES['workflows/pay.yaml'].replace('5', '9000') });
    await until(async () => (await service.ok('workflows/pay')).source.includes('9000'));
    await service.ok('runs/pay/upgrade', {});
    const large = await until(asked);
    expect([small.message, large.message]).toEqual(['Pay 5?', 'Pay 9000?']);
    const approve = async ({ id }) => (await service.api('runs/pay/approve', { body: { approvals: [id] } })).json;
    expect((await approve(small)).detail).toContain('now asks something else');
    expect((await approve(large)).status).toBe('completed');
  });

  test("a command goes by its token, never by its user's name", async ({ expect }) => {
    const { run } = await waiting(await as.ann.start('ask', { approvers, allowSelf: true }));
    const refused = await site.start(['approve', run], { env: { USER: 'ann' } });
    expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringMatching(/local:ann may not.*STEPWELL_TOKEN/)]);
    await site.start(['approve', run], { env: { STEPWELL_TOKEN: tokens.ann } });
    expect(await service.sdk.result(run)).toBe('ann');
  });

  test('no approvers fail the step, and no token takes a built-in name', async ({ expect }) => {
    for (const none of [[], null, 'group:', 'team:finance', 'local:ann'])
      await expect(as.ann.result((await as.ann.start('ask', { approvers: none })).id)).rejects.toThrow('"approvers"');
    for (const name of ['Admin', 'webhook', 'local:ann'])
      expect((await service.api('tokens', { body: { name, role: 'run' } })).status).toBe(400);
  });
});
