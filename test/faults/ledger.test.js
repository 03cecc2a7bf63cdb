// The ledger as a service of its own.
import { describe } from 'vitest';
import { canRun, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

describe.skipIf(!canRun('redis'))('a ledger service that is killed', () => {
  test('loses no run that it acknowledged, and the SDK waits on through its restart', async ({ open, expect }) => {
    const site = (await open('redis')).write({ 'workflows/w.yaml': `steps: {a: ${get('a?hold=a')}, b: {return: 7}}` });
    const options = { env: { STEPWELL_TOKEN: 'made-up-token-0123456789' } };
    await site.serve(['scheduler']);
    const first = await startService(site, ['ledger'], options);
    const { id } = await first.sdk.start('w');
    expect((await first.ok(`runs/${id}/why`)).answer).toContain('No worker is running');
    const result = first.sdk.result(id);
    await first.crash();

    await startService(site, ['ledger', '--port', new URL(first.url).port], options);
    await site.serve(['worker']);
    await until(() => site.witness.count('a') === 1);
    site.witness.open('a');
    expect(await result).toBe(7);
  });
});
