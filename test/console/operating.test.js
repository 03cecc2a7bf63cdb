// Finding runs, and acting on many of them.
import { test } from 'vitest';
import { openConsole } from '../support/browser.js';
import { describeConsole } from '../support/console.js';
import { canRun } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const HOLD = 'hold: {call: signal.wait, args: {name: go}}';
const patient = (result, first = '') => `pinBuild: true\nsteps: {${first}${HOLD}, done: {return: ${result}}}`;
const FILES = {
  'workflows/patient.yaml': patient(1),
  'workflows/final.yaml': 'replay: never\nsteps: {a: {raise: no}}',
  'workflows/nightly.yaml': `triggers: [{cron: "30 0 * 3 *", timezone: Asia/Tokyo}]
steps: {a: {switch: [{condition: "\${trigger.scheduled_date == '2026-03-03'}", raise: no}]}}`,
  'workflows/feed.yaml': `steps:
  each:
    parallel:
      in: [0]
      as: n
      onError: ignore
      steps: {read: ${get('row?fails=1', 'retry: 1, result: row')}}
      yield: \${row.body}
      result: rows
  load: ${get("load-${list.contains(rows, null) ? 'part' : 'all'}")}`,
  'workflows/order.yaml': `attributes: {lot: "\${args.lot}", region: "\${args.region}"}
steps: {ship: ${get('${run.id}?fails=1', 'retry: 1')}}`,
};

const serve = (site) => startService(site, [], { env: { STEPWELL_BUILD: 'v2', STEPWELL_RELOAD: 'true' } });

describeConsole('operating in the console', { files: FILES, serve }, (ui) => {
  const { click, see, row, card, dialog, confirm, ended, counts, flaws, seeStatus } = ui;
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
      await page.evaluate((search) => history.pushState(null, '', `?${search}`), part);
      await page.locator('[aria-busy=false]').waitFor();
      await see('No run matches.');
    }

    const tokyo = await openConsole(ui.browser, service, { timezoneId: 'Asia/Tokyo' });
    const reading = new Date(Date.parse(createdAt) + 9 * 3_600_000).toISOString().slice(0, -1);
    await tokyo.page.goto(`/console/runs?since=${reading}`);
    await lists(['b-eu', 'a-us'], tokyo.page);
    await tokyo.page.close();
  });

  test('a selection is of one filter, is sent once, and shows each refusal', async ({ expect }) => {
    const { page } = ui;
    await ended('final', {}, 'never');
    await page.goto('/console/runs');
    await page.getByLabel('Select b-eu').check();
    await page.getByLabel('Status').selectOption('failed');
    await page.getByRole('button', { name: 'Replay all' }).waitFor();
    ui.site.witness.broken.add('a-eu');
    for (const id of ['a-eu', 'never']) await page.getByLabel(`Select ${id}`).check();
    await click('button', 'Replay selected');
    const asked = dialog('Replay 2 runs?');
    await see('order: ship runs again in 1 run', asked);
    expect(await flaws('selected')).toEqual([]);
    await ui.loseAnswer('**/runs/a-eu/replay');
    await click('button', 'Replay', asked);
    await see('Confirming again does not do it twice');
    await ui.service.sdk.waitAll(['a-eu']);
    await click('button', 'Replay', asked);
    await see('Replayed 1 run. 1 run was refused.');
    await see(/never.*replay: never/, card('Refused'));
    expect(await asked.getByRole('button').allTextContents()).toEqual(['Close']);
    await click('button', 'Close');
    expect(await page.getByRole('checkbox', { checked: true }).count()).toBe(0);
    expect(await ui.service.sdk.waitAll(['a-eu'])).toMatchObject([{ status: 'failed' }]);
    expect(counts('a-eu', 'b-eu')).toEqual([2, 1]);
  });

  test('a selected run is replayed onward', async ({ expect }) => {
    await ended('feed', {}, 'fed');
    await ui.page.getByLabel('Status').selectOption('completed');
    await ui.page.getByLabel('Select fed').check();
    await click('button', 'Replay selected');
    await see('Nothing would run.');
    await ui.page.getByRole('radio', { name: /^Onward/ }).check();
    await see('feed: load runs where its arguments now differ');
    await confirm('Replay 1 run?', 'Replay');
    await ui.service.sdk.waitAll(['fed']);
    expect(counts('row', 'load-all')).toEqual([2, 1]);
  });

  test('a bulk replay takes the runs that were counted, shows its refusal, and is stopped', async ({ expect }) => {
    const { page, service } = ui;
    await page.getByLabel('Status').selectOption('failed');
    await click('button', 'Replay all');
    await see('This replays 4 runs.');
    await ended('order', { lot: 'c', region: 'eu' }, 'after');
    expect(await flaws('count')).toEqual([]);
    await ui.loseAnswer('**/bulks/replay');
    await click('button', 'Replay');
    await see('Confirming again does not do it twice');
    await click('button', 'Replay');
    await see('4 of 4');
    await click('button', 'See why');
    await lists(['never']);
    await see(/replay: never/, row('never'));
    expect([counts('after'), (await service.ok('bulks')).data.length]).toEqual([[1], 1]);
    expect(await flaws('bulk')).toEqual([]);

    const { bulk } = await service.sdk.replayAll({ status: 'failed' }, { confirm: true, rate: 0.001 });
    await click('link', 'Bulk actions');
    await row(bulk.id).waitFor();
    expect(await page.locator('[aria-current=page]').innerText()).toBe('Runs');
    expect(await flaws('bulks')).toEqual([]);
    await click('link', bulk.id);
    await click('button', 'Stop');
    await confirm('Stop this replay?', 'Stop');
    await seeStatus('stopped');
  });

  test.runIf(canRun('postgres'))('a span is backfilled, and each day leads to its runs', async ({ expect }) => {
    const { page } = ui;
    await page.goto('/console/workflows/nightly?tab=schedule&month=2026-03');
    await see(/^2 March 2026: 1 before the schedule began$/);
    await ui.site.sql(`update stepwell.triggers set since = '2026-03-01T12:00Z' where workflow = 'nightly'`);
    await see(/^2 March 2026: 1 without a run$/);
    await click('button', 'Backfill');
    await see('This backfills 30 ticks.');
    await page.getByLabel('First day').fill('2026-03-02');
    await page.getByLabel('Last day').fill('2026-03-03');
    await see('This backfills 2 ticks.');
    expect(await flaws('backfill')).toEqual([]);
    await confirm('Backfill nightly?', 'Backfill');
    await ui.service.sdk.waitForBulk(page.url().split('/').at(-1));
    await page.goBack();
    await page.getByRole('link', { name: '2 March 2026: 1 completed' }).waitFor();
    expect(await flaws('schedule')).toEqual([]);
    for (const [tab, text] of Object.entries({ Steps: 'raise', Triggers: 'Asia/Tokyo', Runs: 'failed' })) {
      await click('button', tab);
      await see(text);
      expect(await flaws(`workflow-${tab}`)).toEqual([]);
    }
    await click('button', 'Schedule');
    await click('link', '3 March 2026: 1 failed');
    await see('Date of its tick: 2026-03-03 (Asia/Tokyo)');
    await row('failed').waitFor();
    expect(await listed()).toHaveLength(1);
  });

  test('a run is upgraded only to the version that was shown, and then all the others', async ({ expect }) => {
    const { page, service, site } = ui;
    const publish = async (source) => {
      site.write({ 'workflows/patient.yaml': source });
      await until(async () => (await service.ok('workflows/patient')).source === source, 'it is published');
    };
    const ids = ['one', 'two'];
    for (const id of [...ids, 'gone']) await service.sdk.start('patient', {}, { id });
    await page.goto('/console/runs?idPrefix=gone');
    await click('button', 'Cancel all unfinished');
    await page.getByLabel('Reason').fill('Withdrawn');
    await confirm('Cancel all unfinished runs that match?', 'Cancel them');
    await service.sdk.waitAll(['gone']);
    expect((await service.ok('runs/gone/steps')).cancellation.reason).toBe('Withdrawn');
    await click('link', 'Workflows');
    await card('Builds').waitFor();
    expect(await flaws('workflows')).toEqual([]);
    await click('link', '2', card('Builds'));
    await lists(['two', 'one']);
    await publish(patient(2, 'note: {call: sys.log, args: {message: new}}, '));
    await page.goto('/console/runs/one');
    await see(/^Buildv2$/);
    await click('button', 'Upgrade');
    await see(/note/, card('Dry run'));
    await publish(patient(3));
    await click('button', 'Upgrade', dialog('Upgrade this run?'));
    await see('The upgrade would now move it to version');
    await click('button', 'Check again');
    await confirm('Upgrade this run?', 'Upgrade');

    await service.sdk.pause('patient', { reason: 'A deploy' });
    await page.goto('/console/workflows/patient?tab=versions');
    await row('current').waitFor();
    expect(await flaws('versions')).toEqual([]);
    await page.getByRole('row', { name: / old / }).getByRole('link').first().click();
    await lists(['two']);
    await see('workflow paused', row('two'));
    await click('button', 'Upgrade all');
    await see('This upgrades 1 run.');
    await confirm('Upgrade all unfinished runs that match?', 'Upgrade');
    await see('1 done');
    await click('link', 'Workflows');
    await click('button', 'Unpause', row('patient'));
    await see('admin paused it: A deploy', dialog());
    await service.sdk.pause('patient', { reason: 'An outage' });
    await ui.refresh();
    await see('This has changed since the dialog opened. Go back');
    await service.sdk.unpause('patient');
    for (const id of ids) await service.sdk.signal(id, 'go');
    expect(await service.sdk.waitAll(ids)).toMatchObject([{ output: 3 }, { output: 3 }]);
  });
});
