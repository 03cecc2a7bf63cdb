// Finding runs, and acting on many of them.
import { test } from 'vitest';
import { openConsole } from '../support/browser.js';
import { describeConsole } from '../support/console.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'workflows/order.yaml': `attributes: {lot: "\${args.lot}", region: "\${args.region}"}
steps: {ship: ${get('${run.id}?fails=1', 'retry: 1')}}`,
};

describeConsole('operating in the console', { files: FILES }, (ui) => {
  const { click, see, ended, flaws } = ui;
  const listed = (page = ui.page) => page.locator('tbody a.run').allTextContents();
  const lists = (ids, page) => until(async () => `${await listed(page)}` === `${ids}`, `the list is ${ids}`);

  test('the address holds every part of the filter, and its times are in the zone of the browser', async ({
    expect,
  }) => {
    const { page, service } = ui;
    await ended('order', { lot: 'a', region: 'eu' }, 'a-eu');
    await ended('order', { lot: 'a', region: 'us' }, 'a-us');
    await ended('order', { lot: 'b', region: 'eu' }, 'b-eu');
    const { version, error, createdAt } = await service.ok('runs/a-us');
    await page.goto(`/console/runs?where=lot=a&where=region=eu&errorCode=${error.code}&version=${version}&since=1h`);
    await lists(['a-eu']);
    await page.getByLabel('Status').selectOption('failed');
    expect(new URL(page.url()).searchParams.getAll('where')).toEqual(['lot=a', 'region=eu']);
    expect(await flaws('runs')).toEqual([]);
    await click('link', 'Remove Attribute: lot=a');
    await lists(['b-eu', 'a-eu']);
    await page.getByLabel('Filter by').selectOption('Id starts with');
    await page.getByRole('textbox', { name: 'Id starts with' }).fill('b');
    await click('button', 'Add');
    await lists(['b-eu']);
    for (const part of ['late=true', 'build=v1', 'until=1h', 'errorCode=other', 'version=0000']) {
      await page.goto(`/console/runs?${part}`);
      await see('No run matches.');
    }

    const tokyo = await openConsole(ui.browser, service, { timezoneId: 'Asia/Tokyo' });
    const reading = new Date(Date.parse(createdAt) + 9 * 3_600_000).toISOString().slice(0, -1);
    await tokyo.page.goto(`/console/runs?since=${reading}`);
    await lists(['b-eu', 'a-us'], tokyo.page);
    await tokyo.page.close();
  });
});
