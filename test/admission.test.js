// A run is admitted by the same rules, whatever starts it.
import { test } from './support/fixtures.js';
import { startService } from './support/service.js';
import { crash, get } from './support/site.js';
import { until } from './support/until.js';

const COOLING = `limits: [{type: cooldown, after: 1h}]
triggers: [{event: go}]
steps: {a: ${get("cooling?hold=${args.hold ?? ''}")}}`;

test.concurrent('a killed run starts no cooldown for a child run', async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'workflows/cooling.yaml': COOLING,
    'parent.yaml': 'steps: {a: {call: workflow.run, args: {name: cooling}}}',
  });
  const killed = site.cli('run', 'cooling', '--input', 'hold=never');
  await until(() => site.witness.count('cooling'));
  await crash(killed);
  expect(await site.json('run', 'parent.yaml', '--json')).toMatchObject({ status: 'completed' });
  expect(await site.json('run', 'parent.yaml', '--json')).toMatchObject({ error: { code: 'rate_limited' } });
});

test.concurrent('a killed run starts no cooldown for the replay of a rejected run', async ({ open, expect }) => {
  const site = (await open('embedded')).write({ 'workflows/cooling.yaml': COOLING });
  const service = await startService(site);
  await service.sdk.start('cooling', { hold: 'never' });
  await until(() => site.witness.count('cooling'));
  await service.sdk.emit('go');
  const rejected = async () => (await service.ok('runs?status=rejected')).data;
  await until(async () => (await rejected()).length > 0);
  const [{ id }] = await rejected();
  expect((await service.api(`runs/${id}/replay`, { body: {} })).json.detail).toContain('cannot start yet');

  await service.crash();
  const { exitCode, stderr } = await site.cli('replay', id);
  expect(exitCode, stderr).toBe(0);
  expect(site.witness.count('cooling')).toBe(2);
});
