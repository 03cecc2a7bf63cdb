// The console's pages, in a real Chromium.
import { beforeAll, test } from 'vitest';
import { describeConsole, MARKUP } from '../support/console.js';
import { addCrawler } from '../support/crawler.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const FILES = {
  'workflows/pages.yaml': `args: {size: {type: integer, required: true}}
steps:
  each:
    parallel:
      in: \${array.range(args.size)}
      as: n
      onError: continue
      steps:
        fetch: ${get('page${n}?fails=${n < 2 ? 1 : 0}', 'retry: 1')}
        save: ${get('saved')}
  done: {return: "\${args.size}"}`,
  'workflows/tour.yaml': `steps:
  regions:
    parallel:
      in: [north, south]
      as: region
      key: \${region}
      onError: continue
      steps:
        shops:
          parallel:
            in: [closed]
            as: shop
            onError: continue
            steps:
              visit: ${get("${region}-${shop}?status=${shop == 'closed' ? 404 : 200}")}`,
  'workflows/twins.yaml': `steps:
  first:
    parallel:
      in: [0, 1, 2]
      as: n
      onError: ignore
      steps:
        fetch: ${get('first${n}?status=404')}
  second:
    parallel:
      in: \${array.range(10)}
      as: n
      concurrencyLimit: 1
      steps:
        fetch: ${get('second${n}?fails=${n == 0 ? 1 : 0}', 'retry: 1')}`,
  'workflows/feed.yaml': `steps:
  each:
    parallel:
      in: [0, 1, 2]
      as: n
      onError: ignore
      steps:
        read: ${get('${run.id}-row${n}?fails=${n == 1 ? 1 : 0}', 'retry: 1, result: row')}
      yield: \${row.body}
      result: rows
  load: ${get("${run.id}-load-${list.contains(rows, null) ? 'part' : 'all'}")}`,
  'workflows/parent.yaml':
    'steps: {child: {call: workflow.run, args: {name: "${args.name}", inputs: "${args.inputs}"}}}',
  'workflows/patient.yaml':
    'steps: {child: {call: workflow.run, args: {name: feed}}, rest: {call: sys.sleep, args: {seconds: 1h}}}',
  'workflows/ask.yaml': `steps:
  note: {call: sys.log, args: {message: "\${args.text}"}}
  ask: {call: human.approve, args: {message: "\${args.text}"}, result: answer}
  done: {return: "\${answer.feedback}"}`,
  'workflows/gate.yaml': `limits: [{type: bucket, capacity: 1, refill: 1/1h}]
steps: {each: {parallel: {in: [1, 2], as: n, steps: {hold: {call: signal.wait, args: {name: go}}}}}}`,
  'workflows/ship.yaml': `deadline: 1s
triggers: [{cron: "0 0 29 2 *"}, {event: ordered}]
steps: {a: {call: signal.wait, args: {name: go}}}`,
  'workflows/nap.yaml':
    'limits: [{type: bucket, capacity: 3, refill: 1/1h}]\nsteps: {a: {call: sys.sleep, args: {seconds: 1h}}}',
};

let crawler;
const prepare = async (site, own) => {
  crawler = own(await addCrawler(site));
};

describeConsole('the console', { files: FILES, prepare }, (ui) => {
  const { click, see, card, row, seeStatus, confirm, ended, counts } = ui;
  let site, service, page;
  beforeAll(async () => {
    ({ site, service, page } = ui);
    // It is late by the time that its test comes.
    await service.sdk.start('ship', {}, { id: 'parcel', attributes: { customer: 'a&b=c' } });
  });
  const canConfirm = () => page.getByRole('dialog').getByRole('button', { name: 'Replay', exact: true }).isEnabled();

  test('a run is started, fails, and completes once its failed items are replayed', async ({ expect }) => {
    await click('link', 'Workflows');
    await click('link', 'pages');
    await click('button', 'Start');
    await page.getByLabel('size').fill('5');
    await confirm('Start pages', 'Start');
    await seeStatus('failed');
    await see('2 dead', page.getByRole('button', { name: /^each/ }).first());

    await click('link', 'See 2 failed items');
    await click('button', '1');
    await see(/page1/, card('1'));
    // An item stays open though the filter leaves it out.
    await page.getByLabel('State').selectOption('completed');
    await row('completed').first().waitFor();
    await card('1').press('Escape');
    await click('button', 'Replay these');
    await confirm('Replay 2 items that failed at fetch?', 'Replay');
    await seeStatus('completed');
    expect(['page0', 'page2', 'saved'].map((key) => site.witness.count(key))).toEqual([2, 1, 5]);

    // The mended fan-out is completed, and its failures are past ones.
    await click('button', 'Graph');
    await page.locator('.node.good', { hasText: /^each.*· completed5 completed$/ }).waitFor();
    await click('button', 'Timeline');
    await see('2 failed before a replay', row('fetch'));
    const badges = (step) => row(step).first().locator('.badge').allTextContents();
    expect(await badges('each')).toEqual(['1 completed', '1 failed before a replay']);
    await click('button', 'fetch');
    await card('each/fetch').locator('summary', { hasText: 'failed before a replay' }).first().waitFor();
    expect(await page.locator('main .bad').count()).toBe(0);

    await click('button', 'done');
    await card('done').getByText('Variables').click();
    await see('"size": 5');
  });

  test('one item among namesakes is corrected and replayed alone', async ({ expect }) => {
    await ended('tour', {}, 'tour');
    await page.goto('/console/runs/tour');
    await click('link', 'See 2 failed items');
    await click('button', 'south/0');
    await click('button', 'Replay this item');
    await see('regions/shops/visit runs for 1 failed item', card('Plan'));
    await see('1 dead item will stay dead', card('Plan'));

    expect(await ui.flaws('replay')).toEqual([]);
    await page.getByLabel('Correct a variable').fill('shoq');
    await page.getByLabel('New value').fill('open');
    await see('The value has to be JSON');
    expect(await canConfirm()).toBe(false);
    await page.getByLabel('New value').fill('"open"');
    await see('did you mean "shop"?', card('Plan'));
    expect(await canConfirm()).toBe(false);
    await page.getByLabel('Correct a variable').fill('shop');
    await confirm('Replay south/0?', 'Replay');
    await service.sdk.waitAll(['tour']);
    expect(counts('north-closed', 'north-open', 'south-closed', 'south-open')).toEqual([1, 0, 1, 1]);

    await service.ok('runs/tour/items/recover', { action: 'dead-letter', reason: 'gone', items: ['north/0'] });
    await page.goto('/console/runs/tour?tab=items');
    await see('given up', row('north/0'));
  });

  test('a cause is replayed in its own fan-out only, and the plan counts the items that never began', async ({
    expect,
  }) => {
    await ended('twins', {}, 'twins');
    await page.goto('/console/runs/twins?tab=items');
    await click('button', 'Replay these', row('second', card('Failures by cause')));
    await see('This runs 10 items: 1 failed item, 9 items that never began.', card('Plan'));
    await see('3 dead items will stay dead', card('Plan'));
    await confirm('Replay 1 item that failed at fetch?', 'Replay');
    await service.sdk.waitAll(['twins']);
    expect(counts('first0', 'first1', 'second0', 'second9')).toEqual([1, 1, 2, 1]);
  });

  test('later effects need a choice, and items that were replayed alone are then carried onward', async ({
    expect,
  }) => {
    await ended('feed', {}, 'feed');
    await page.goto('/console/runs/feed');
    await click('button', 'Replay');
    await see('each/read runs for 1 failed item', card('Plan'));
    await see('load runs where its arguments now differ', card('Plan'));
    expect(await canConfirm()).toBe(false);
    await page.getByRole('radio', { name: /^Items only/ }).check();
    await see('load will not see what is mended at each', card('Plan'));
    await confirm('Replay this run?', 'Replay');
    await see('Step load has not seen 1 mended item of each.');
    expect(counts('feed-row1', 'feed-load-all')).toEqual([2, 0]);

    await click('button', 'Replay onward');
    await see('load runs where its arguments now differ', card('Plan'));
    const sent = page.waitForRequest((request) => request.postData()?.includes('"plan"'));
    await confirm('Carry the mended items on?', 'Replay');
    expect((await sent).postDataJSON()).toEqual({ onward: true, plan: expect.stringMatching(/^plan-./) });
    await page.getByText('has not seen').waitFor({ state: 'hidden' });
    await seeStatus('completed');
    expect(counts('feed-row0', 'feed-row1', 'feed-load-part', 'feed-load-all')).toEqual([1, 2, 1, 1]);
  });

  test('an item that is given up is offered a replay only by itself', async () => {
    await ended('feed', {}, 'spared');
    await service.ok('runs/spared/items/recover', { action: 'dead-letter', reason: 'gone', items: ['1'] });
    await page.goto('/console/runs/spared?tab=items');
    await see('given up', row('given up'));
    await card('Failures by cause').waitFor();
    await page.getByRole('button', { name: 'Replay', exact: true }).waitFor({ state: 'hidden' });
    await page.getByRole('button', { name: 'Replay these' }).waitFor({ state: 'hidden' });
    await click('button', '1', row('given up'));
    await page.getByRole('button', { name: 'Replay this item' }).waitFor();
  });

  test('a child whose parent has not ended is offered a replay of its items only', async ({ expect }) => {
    await service.sdk.start('patient', {}, { id: 'patient' });
    const { id } = await until(async () =>
      (await service.ok('runs/patient/steps')).children.find(({ status }) => status === 'completed'),
    );
    await page.goto(`/console/runs/${encodeURIComponent(id)}`);
    await click('button', 'Replay');
    await see('its parent patient has not ended', card('Plan'));
    await page.getByRole('radio', { name: /^Items only/ }).check();
    await confirm('Replay this run?', 'Replay');
    await see('Step load has not seen 1 mended item of each.');
    expect(counts(`${id}-row1`)).toEqual([2]);
    await service.ok('runs/patient/cancel', {});
  });

  test("a completed run is replayed onward for its child's failed item", async ({ expect }) => {
    await ended('parent', { name: 'feed', inputs: {} }, 'above');
    const [{ id: child }] = (await service.ok('runs/above/steps')).children;
    await page.goto('/console/runs/above');
    await see('Its child runs have 1 failed item.');
    await click('button', 'Replay');
    await see('of feed, a child of above', card('Plan'));
    await page.getByRole('radio', { name: /^Onward/ }).check();
    await confirm('Replay this run?', 'Replay');
    await page.getByText('Its child runs have').waitFor({ state: 'hidden' });
    await service.sdk.waitAll(['above']);
    expect(counts(`${child}-row0`, `${child}-row1`, `${child}-load-all`)).toEqual([1, 2, 1]);
  });

  test('a selection is replayed as families, without the runs that forks have taken over', async ({ expect }) => {
    site.witness.broken.add('page0');
    await ended('parent', { name: 'pages', inputs: { size: 1 } }, 'family');
    await ended('pages', { size: 1 }, 'forked');
    site.witness.broken.clear();
    await service.ok('runs/forked/replay?wait=30', { from: 'each', id: 'heir' });
    await page.goto('/console/runs/forked');
    await page.getByRole('link', { name: 'heir' }).waitFor();
    expect(await page.getByRole('button', { name: 'Replay' }).count()).toBe(0);

    const before = site.witness.count('page0');
    await page.goto('/console/runs?status=failed');
    for (const text of ['taken over by heir', 'child of family']) await row(text).getByRole('checkbox').check();
    await page.getByLabel('Select family', { exact: true }).check();
    await click('button', 'Replay selected');
    await see('This leaves out 1 run that a fork has taken over.');
    await confirm('Replay 2 runs?', 'Replay');
    expect(await service.sdk.waitAll(['family'])).toMatchObject([{ status: 'completed' }]);
    expect(site.witness.count('page0') - before).toBe(1);
  });

  test('a waiting run is approved from the keyboard, and its text stays text', async ({ expect }) => {
    const { id } = await service.sdk.start('ask', { text: MARKUP }, { id: 'a/b %2F?' });
    await click('link', 'Runs');
    await click('link', id);
    await see(MARKUP, card('Waiting for a person'));
    await click('button', 'Logs');
    await see(MARKUP, page.getByRole('log'));
    await page.getByRole('button', { name: 'Approve' }).press('Enter');
    await page.keyboard.type('fine');
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await seeStatus('completed');
    expect((await service.ok(`runs/${encodeURIComponent(id)}`)).output).toBe('fine');
    await page.locator('main:focus').waitFor();
    expect(await page.locator('main img').count()).toBe(0);
  });

  test('a paused pool is found and resumed from Control', async ({ expect }) => {
    await service.ok('queues/fetch/pause', {});
    await click('link', 'Control');
    await click('button', 'Make active');
    await confirm('Switch to crawl?', 'Make active');
    await crawler.start(service);
    await card('What needs attention?')
      .getByRole('link', { name: /while its pool is paused/ })
      .click();
    await see('The pool of the queue "fetch" is paused');
    await click('button', 'Views');
    await see(crawler.url, card('Pages to fetch'));

    await click('link', 'Control');
    await card('Which queues and pools?')
      .getByRole('button', { name: /resume/i })
      .first()
      .click();
    await confirm(/^Resume the pools/, 'Resume');
    await see('Resumed fetch.');
    await crawler.drained(service);
    await card('What needs attention?')
      .getByRole('link', { name: /Items dead at fetch/ })
      .click();
    expect(Object.fromEntries(new URL(page.url()).searchParams)).toMatchObject({ stage: 'fetch', state: 'dead' });

    const before = crawler.requests.length;
    await click('button', 'Replay these', row('404', card('Failures by cause')));
    await confirm('Replay the items that failed at fetch?', 'Replay');
    await until(() => crawler.requests.length > before, 'the page is fetched again');
  });

  test('a bulk cancel asks first, with the count, and limits show their state', async ({ expect }) => {
    for (let runs = 0; runs < 2; runs += 1) await service.sdk.start('nap');
    await page.goto('/console/workflows/nap');
    await see('1 of 3 left');
    await page.goto('/console/runs?workflow=nap');
    await page.getByLabel('Select all shown').check();
    await click('button', 'Cancel selected');
    await confirm('Cancel 2 runs?', 'Cancel them');
    await until(async () => (await service.ok('runs?workflow=nap&status=cancelled')).data.length === 2);
    expect(await row('nap').count()).toBe(2);
  });

  test('a fan-out is not completed while its items wait, an unread signal shows, and a rejected run offers no replay', async ({
    expect,
  }) => {
    await service.sdk.start('gate', {}, { id: 'open' });
    await page.goto('/console/runs/open?tab=timeline');
    await see('waiting', row('each'));
    await service.ok('runs/open/signals/stray', {});
    await service.ok('runs/open/cancel', {});
    await see('Signals that no step read: stray');
    await service.api('workflows/gate/runs', { body: { id: 'refused' } });
    await page.goto('/console/runs/refused');
    await see('its bucket of 1 is empty');
    expect(await page.getByRole('button', { name: 'Replay' }).count()).toBe(0);
  });

  test('a workflow and its schedule are paused and unpaused, and their triggers say so', async ({ expect }) => {
    const pause = async (reason, isSchedule) => {
      await click('button', 'Pause');
      await page.getByLabel('Reason').fill(reason);
      await page.getByLabel('Pause only the schedule').setChecked(isSchedule);
      await confirm('Pause ship?', 'Pause');
    };
    await page.goto('/console/workflows/ship?tab=triggers');
    await pause('A holiday', true);
    await see(/^admin paused the schedule of this workflow at .+ \((now|.* ago)\): A holiday/);
    await seeStatus('schedule paused');
    await see('paused starts no runs', row('cron'));
    await see('active', row('ordered'));

    await pause(MARKUP, false);
    await see('paused its runs wait', row('ordered'));
    await click('link', 'Workflows', page.getByRole('main'));
    await see(/^paused$/, row('ship', card('Workflow files')));
    const notice = page.getByRole('status').filter({ hasText: /^admin paused ship/ });
    await see(MARKUP, notice);

    await click('link', 'ship', notice);
    await click('button', 'Unpause the schedule');
    await confirm('Unpause the schedule of ship?', 'Unpause');
    expect((await service.ok('pauses')).data).toMatchObject([{ workflow: 'ship', schedule: false, reason: MARKUP }]);
    await click('button', 'Unpause');
    await confirm('Unpause ship?', 'Unpause');
    expect((await service.ok('pauses')).data).toEqual([]);
  });

  test('a run shows its starter, its lateness, its attributes and its cancel, which the audit list has too', async ({
    expect,
  }) => {
    await page.goto('/console/runs/parcel');
    await seeStatus(/^late$/);
    await see(/^Started byadmin$/);
    await see(/^Deadlinemissed /);
    await click('button', 'Cancel');
    await page.getByLabel('Reason').fill('Lost in the post');
    await confirm('Cancel this run?', 'Cancel the run');
    await see(/^admin cancelled this run at .+ \((now|.* ago)\): Lost in the post$/);
    await click('link', 'customer=a&b=c');
    await page.getByLabel('Select parcel').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(1);

    await click('link', 'Audit');
    await row('start').first().waitFor();
    for (const [label, text] of Object.entries({ Action: 'cancel', Subject: 'parcel', Since: '1h' }))
      await page.getByLabel(label, { exact: true }).fill(text);
    await click('button', 'Filter');
    await until(async () => (await page.locator('tbody tr').count()) === 1, 'one entry is left');
    expect((await page.getByRole('cell').allTextContents()).slice(1)).toEqual([
      'admin',
      'cancel',
      'ship',
      'parcel',
      'reasonLost in the post',
    ]);
  });

  test('a workflow is made from a template, and a broken file is shown with its position', async () => {
    await click('link', 'Workflows');
    await click('button', 'New Workflow');
    await page.getByLabel('Name').fill('watch');
    await page.getByRole('radio', { name: /^monitor/ }).check();
    await confirm('New Workflow', 'Create');
    await row('watch', card('Folders')).waitFor();
    site.write({ 'workflows/nap.yaml': 'steps: {a: {slep: 1h}}' });
    await see(/nap\.yaml:1:\d+/);
  });

  test('a reader signs in by the form, and can change nothing', async ({ expect }) => {
    const { token } = await service.ok('tokens', { name: 'guest', role: 'read' });
    await click('button', 'Sign out');
    for (const [typed, answer] of [
      ['wrong', 'That token is not known'],
      [token, 'guest (read)'],
    ]) {
      await page.getByLabel('Token').fill(typed);
      await click('button', 'Sign in');
      await see(answer);
    }
    expect(await page.getByRole('button', { name: 'New Workflow' }).isDisabled()).toBe(true);
  });
});
