// The first page, and the lists that its figures lead to.
import { test } from 'vitest';
import { openConsole } from '../support/browser.js';
import { describeConsole, MARKUP } from '../support/console.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'workflows/order.yaml': `steps: {ship: ${get('${run.id}', 'retry: 1')}}`,
  'workflows/refund.yaml': `steps: {pay: {raise: {code: "no funds & more", message: "${MARKUP}"}}}`,
  'workflows/review.yaml': 'deadline: 1s\nsteps: {hold: {call: signal.wait, args: {name: go}}}',
};

describeConsole('the overview', { files: FILES }, (ui) => {
  const { click, see, card, refresh, flaws, ended } = ui;
  const link = (name, within = ui.page) => within.getByRole('link', { name, exact: typeof name === 'string' });
  const focused = () => ui.page.evaluate(() => document.activeElement.getAttribute('aria-label'));

  /** Each link that begins with a number of runs lists that many. Gives how many such links there are. */
  async function expectAsListed(expect) {
    const links = await ui.page
      .locator('main a[href*="/runs?"]')
      .evaluateAll((all) => all.map((one) => [one.getAttribute('aria-label') ?? one.textContent.trim(), one.search]));
    const counting = links.filter(([name]) => /^\d+ /.test(name));
    for (const [name, search] of counting)
      expect((await ui.service.ok(`runs${search}`)).data.length, name).toBe(Number.parseInt(name, 10));
    return counting.length;
  }

  test('tells a newcomer how to begin', async ({ expect }) => {
    await see('Nothing has run yet');
    expect(new URL(ui.page.url()).pathname).toBe('/console/overview');
    expect(await flaws('overview-empty')).toEqual([]);
  });

  test('leads from each count to as many runs, whatever has been submitted or replayed since', async ({ expect }) => {
    const { page, service, site } = ui;
    site.witness.broken.add('b');
    await service.sdk.start('review', {}, { id: 'slow' });
    await Promise.all([...['a', 'b', 'c'].map((id) => ended('order', {}, id)), ended('refund', {}, 'r')]);
    await until(async () => (await service.sdk.get('slow')).isLate, 'it is late');
    await refresh();
    await link('5 runs').waitFor();
    await link('1 late and waiting').waitFor();
    await see(`at pay: ${MARKUP}`, card('Causes of failure'));
    await link('1 worker').waitFor();
    await page.getByText('As a table').click();
    await card('Runs over time').getByRole('table').waitFor();
    expect(await flaws('overview')).toEqual([]);
    await ended('refund', {}, 'later');
    expect(await expectAsListed(expect)).toBeGreaterThanOrEqual(25);

    site.witness.broken.delete('b');
    await service.ok('runs/b/replay?wait=30', {});
    await refresh();
    await link('3 completed', card('Submitted in the last day')).waitFor();
    await expectAsListed(expect);
    expect(await card('Causes of failure').getByRole('listitem').count()).toBe(1);
  });

  test('keeps its span and its workflow in the address', async ({ expect }) => {
    const { page } = ui;
    await page.getByLabel('Span').selectOption('Last month');
    await link('6 runs', card('Submitted in the last month')).waitFor();
    await page.getByLabel('Workflow', { exact: true }).selectOption('refund');
    await page.reload();
    await link('2 runs', card('Submitted in the last month')).waitFor();
    await expectAsListed(expect);
    await click('link', '2 runs of refund: no funds & more');
    await link('later').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(2);
  });

  test('has bars that are one stop of the Tab key, and that the arrow keys go through', async ({ expect }) => {
    const { page, service } = ui;
    const json = await service.ok('overview');
    for (const [at, period] of json.periods.entries())
      period.counts = { ...json.periods[0].counts, ...{ 3: { failed: 7, completed: 8 }, 9: { queued: 9 } }[at] };
    await page.route(/\/api\/v1\/overview/, (route) => route.fulfill({ json }), { times: 1 });
    await page.goto('/console/overview');
    await link('1 waiting', card('Runs over time')).focus();
    const reached = [];
    for (const key of ['Tab', 'ArrowLeft', 'ArrowUp', 'ArrowRight', 'Home', 'Tab', 'Shift+Tab']) {
      await page.keyboard.press(key);
      reached.push((await focused())?.split(',')[0]);
    }
    expect(reached).toEqual(['9 queued', '7 failed', '8 completed', '9 queued', '7 failed', undefined, '7 failed']);
    await page.keyboard.press('Enter');
    const { since, until: last } = json.periods[3];
    expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual({ since, until: last, status: 'failed' });
  });

  test('shows a limited caller its workflows, and no workers', async ({ expect }) => {
    const { token } = await ui.service.sdk.call('tokens.create', { name: 'team', role: 'read', workflows: ['order'] });
    const { page } = await openConsole(ui.browser, { url: ui.service.url, token });
    await link('3 runs', page).waitFor();
    expect(await page.locator('main').textContent()).not.toMatch(/refund|review|worker/);
    await page.close();
  });
});
