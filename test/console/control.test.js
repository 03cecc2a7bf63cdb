// Control, Queues and the Ledger show what is so, and their buttons change what they showed.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { describeConsole } from '../support/console.js';
import { addCrawler } from '../support/crawler.js';
import { until } from '../support/until.js';

const LONG_ERROR = `The page could not be read ${'because of something long '.repeat(30)}and that is the end`;
const WORDS = [...'abcdefgh'].flatMap((first) => [...'stuvwxy'].map((second) => first + second));
const FILES = {
  'workflows/shelves.yaml': `steps:
  each:
    parallel:
      in: [toys, books]
      as: shelf
      key: \${shelf}
      steps:
        products:
          parallel: {in: [p1, p2], as: product, key: "\${product}", steps: {look: {call: sys.sleep, args: {seconds: 0}}}}`,
  'workflows/broken.yaml': `steps:
  each:
    parallel:
      in: [${WORDS}]
      as: word
      key: \${word}
      onError: ignore
      steps: {fail: {raise: "Bad \${word}"}}`,
  'scripts/kill.js': `for (const _ of g.input.ids) g.queue.abort(g.queue.dequeue('mail').id, 'bounced');`,
  'scripts/note.js': `for (const [itemKey, lastError] of Object.entries(g.input.errors)) {
    const { item } = g.workflow.items.enqueue({
      queueName: 'notes',
      item: { workflowName: 'notes', itemKey, stage: 'read', state: 'pending' },
    });
    g.workflow.items.deadLetter(item.id, lastError);
  }`,
  'scripts/lose.js': `const { id } = g.workflow.items.upsert({ workflowName: 'crawl', itemKey: 'lost', stage: 'fetch', state: 'pending' });
    g.workflow.items.setState(id, { state: 'running', leaseOwner: 'gone', leaseExpiresAt: '2020-01-01T00:00:00Z' });`,
};

let crawler;
const prepare = async (site, own) => {
  crawler = own(await addCrawler(site, { stalls: ['/archive/'] }));
  const read = (file) => JSON.parse(fs.readFileSync(path.join(site.dir, file), 'utf8'));
  const { operations } = read('workflows/workflow-operations.json');
  const actions = [
    { id: 'toys', kind: 'open-ledger', state: 'completed', search: 'TOYS/' },
    { id: 'letters', kind: 'open-queue', state: 'dead' },
  ];
  operations.push({ id: 'shelves', workflowName: 'shelves', actions });
  const { workers } = read('workflows/crawl/queues.json');
  site.write({
    'workflows/workflow-operations.json': JSON.stringify({ operations }),
    'workflows/crawl/queues.json': JSON.stringify({ workers: workers.map(({ throttle, ...pool }) => pool) }),
  });
};

describeConsole('Control, Queues and the Ledger', { files: FILES, prepare }, (ui) => {
  const { click, see, card, row, dialog, confirm, refresh, loseAnswer, flaws } = ui;
  const call = (...request) => ui.service.sdk.call(...request);
  const script = async (name, inputs) =>
    expect((await call('scripts.start', { path: `scripts/${name}.js`, inputs, wait: 30 })).error).toBe(null);
  const kill = async (ids, priority) => {
    for (const id of ids)
      await call('queues.enqueue', { queue: 'mail', id, data: { to: id }, maxRetries: 1, priority });
    await script('kill', { ids });
  };
  const open = (address) => ui.page.goto(`/console/${address}`);
  const link = (name, within = ui.page) => within.getByRole('link', { name }).click();
  const firstCells = (within = ui.page.locator('.filters + .card')) =>
    within.locator('tbody td:first-child').allInnerTexts();
  const seeRows = (cells, within) => expect.poll(() => firstCells(within), { timeout: 20_000 }).toEqual(cells);
  const tracked = async (filter) => (await call('tracking.items', filter)).data;

  test('a switch is refused if another comes first', async () => {
    await open('control?operation=crawl-site');
    await click('button', 'Make active');
    const overtake = (route) => call('folders.switch', { name: 'site-news' }).then(() => route.continue());
    await ui.page.route('**/switch', overtake, { times: 1 });
    await click('button', 'Make active', dialog());
    await see('Nothing was switched, since site-news is active now.', dialog());
    expect((await call('folders.list')).active).toBe('site-news');
  });

  test('a start is followed to its failure, and leads to its run', async () => {
    await call('folders.switch', { name: 'crawl' });
    await open('control');
    await click('button', 'Start', card('Can it start?'));
    await ui.page.getByLabel('Inputs').fill('{"url": "nowhere"}');
    await loseAnswer('**/actions/start');
    await click('button', 'Start', dialog());
    await see('Confirming again does not do it twice');
    await click('button', 'Start', dialog());
    await see('Invalid URL', dialog());
    expect(await flaws('control-start')).toEqual([]);
    await see('Invalid URL', card('Can it start?'));
    await see('The last run of the entry script failed', card('What needs attention?'));
    await link(/^Open run/, dialog());
    await dialog().waitFor({ state: 'hidden' });
    await ui.seeStatus('failed');
    expect((await call('runs.list', { workflow: 'script:workflows/crawl/scripts/seed.js' })).data).toHaveLength(1);
  });

  test('after a second crawl the Ledger counts each item once, as Control does', async () => {
    for (const _ of [1, 2]) {
      await crawler.start(ui.service, { sections: 'news' });
      await crawler.drained(ui.service);
    }
    await open('ledger?tab=scripts');
    const nodes = card('crawl: 11 items').locator('.node .faint');
    await nodes.first().waitFor();
    expect(await nodes.allInnerTexts()).toEqual([
      ...['10 reached, 2 stopped', '8 reached, 1 stopped', '7 reached', '1 reached'],
    ]);
    const { handoffs } = await call('dashboards.get', { dashboard: 'crawl-site' });
    expect(handoffs.map(({ downstream }) => downstream.reached)).toEqual([10, 8, 7]);
    expect(await flaws('ledger-scripts')).toEqual([]);
  });

  test('an expired lease comes before every other concern, and each link sets a filter that shows', async () => {
    await script('lose');
    await ui.ended('shelves', {}, 'shelves');
    await open('control');
    const tile = card('What needs attention?');
    await click('button', 'Show 1 more', tile);
    expect(await tile.getByRole('link').allInnerTexts()).toEqual([
      ...['Items whose lease has expired: 1', 'Items dead at fetch: 2', 'Items dead at parse: 1'],
      ...['Dead: 3', 'Dead letters: 1'],
    ]);
    for (const tab of ['Progress', 'Preflight', 'Runbook', 'Script']) {
      await click('button', tab);
      if (tab === 'Script') await see('Starts a crawl');
      expect(await flaws(`control-${tab}`)).toEqual([]);
    }
    await link(/lease has expired/, tile);
    await seeRows(['lost']);
    expect(await ui.page.getByLabel('Trouble').inputValue()).toBe('expired_lease');
    await ui.page.goBack();
    await link('Dead: 3', tile);
    await expect.poll(firstCells, { timeout: 20_000 }).toHaveLength(3);

    await open('control?operation=shelves');
    await link('toys');
    await seeRows(['toys/p1', 'toys/p2']);
    expect(await ui.page.getByLabel('Part of the key').inputValue()).toBe('TOYS/');
    await ui.page.goBack();
    await link('letters');
    await seeRows(['fetch']);
  });

  test('an item that a script is working on is cancelled only once that run has been', async () => {
    await crawler.start(ui.service, { sections: 'archive' });
    await until(() => crawler.requests.includes('/archive/'), 'the script waits for the list');
    const [{ id }] = await tracked({ search: '/archive/' });
    await open(`ledger?tab=scripts&item=${id}`);
    await see('To stop it, cancel that run first');
    expect(await ui.page.getByRole('button', { name: 'Cancel', exact: true }).isDisabled()).toBe(true);
    const { holder } = await call('tracking.item', { id });
    await call('runs.cancel', { run: holder.run });
    await ui.service.finished(holder.run);
    await refresh();
    await click('button', 'Cancel');
    await confirm(/^Cancel http/, 'Cancel the item');
    await see('Cancelled 1 item.');
    expect(await call('tracking.item', { id })).toMatchObject({ state: 'cancelled', holder: null, queueEntry: null });
    expect((await call('audit.list', { action: 'cancel tracked items' })).data).toMatchObject([
      { subject: 'crawl', details: { only: { key: expect.stringContaining('/archive/') } } },
    ]);
  });

  test('a cause is replayed for the items that were listed, and a refusal ends the dialog', async () => {
    const rare = Object.fromEntries([...'klmnopqrstu'].map((key) => [key, `Rare ${key}`]));
    await script('note', { errors: { a: 'Torn', b: 'Torn', 'toys/p2': LONG_ERROR, ...rare } });
    await open('ledger?tab=scripts&workflow=notes');
    await see('Not listed: 3 rarer causes.');
    await click('button', 'Show more', card('Failures by cause'));
    await row('Rare u', card('Failures by cause')).waitFor();
    await click('button', 'Replay these', row('Torn', card('Failures by cause')));
    await see('This replays 2 items.', dialog());
    expect(await flaws('ledger-replay')).toEqual([]);
    await script('note', { errors: { c: 'Torn' } });
    await call('tracking.cancel', { query: { workflow: 'notes', key: 'b' } });
    await loseAnswer('**/items/retry');
    await click('button', 'Replay', dialog());
    await see('Confirming again does not do it twice');
    await click('button', 'Replay', dialog());
    await see('Replayed 1 item.', dialog());
    await see('b: It has changed, and is now cancelled at read.', dialog());
    expect(await dialog().getByRole('button').allInnerTexts()).toEqual(['Close']);
    const states = (await tracked({ workflow: 'notes' })).filter(({ itemKey }) => 'abc'.includes(itemKey));
    expect(states.map(({ state }) => state)).toEqual(['pending', 'cancelled', 'dead']);
  });

  test('a key as listed is found in runs and among tracked items, whose error is shown whole', async () => {
    await open('ledger?tab=workflows&key=toys/p2');
    await seeRows(['shelves'], card('Items of workflows'));
    await seeRows(['toys/p2'], card('Items that scripts track'));
    expect(await flaws('ledger-found')).toEqual([]);
    await link('toys/p2', card('Items that scripts track'));
    await seeRows(['toys/p2']);
    expect(await card('toys/p2').locator('pre').first().innerText()).toBe(LONG_ERROR);
    expect(await flaws('ledger-item')).toEqual([]);
  });

  test('a list that is cut says so, and can be read further', async () => {
    await ui.ended('broken', {}, 'broken');
    await open('ledger?tab=workflows&workflow=broken');
    await see('Not listed: 46 dead items.');
    expect(await flaws('ledger-workflows')).toEqual([]);
    await click('button', 'Show more', card('Needs attention'));
    await see('Not listed: 16 dead items.');
    await open('ledger?tab=workflows&run=broken');
    await see('Not listed: 6 rarer causes of failure.');
    await click('button', 'Show more', ui.page.locator('.left-out'));
    await expect.poll(() => card('Failures by cause').locator('tbody tr').count(), { timeout: 20_000 }).toBe(56);
  });

  test('dead letters show their data, and a retry takes only those that it showed', async () => {
    const dead = async () => (await call('queues.items', { queue: 'mail', state: 'dead' })).data.map(({ id }) => id);
    await kill(['ann', 'bob', 'cat', 'dan'], 1);
    await open('queues?queue=mail&state=dead');
    await see('{"to":"ann"}', row('bounced'));
    expect(await flaws('queues')).toEqual([]);

    await row('ann').getByRole('button', { name: 'Retry' }).dblclick();
    await dialog('Retry ann?').getByRole('button', { name: 'Retry' }).dblclick();
    await see('Queued 1 item again.');
    await open('queues?queue=mail&state=dead');
    // The row of the next letter has taken its place, and a click there names that letter.
    await card('Items of mail').getByRole('button', { name: 'Retry' }).first().click();
    await loseAnswer('**/mail/retry');
    await click('button', 'Retry', dialog('Retry bob?'));
    await see('Confirming again does not do it twice');
    await confirm('Retry bob?', 'Retry');
    expect(await dead()).toEqual(['cat', 'dan']);

    await click('button', 'Retry all dead letters');
    await kill(['eve'], 2);
    await confirm('Retry 2 dead letters of mail?', 'Retry');
    await see('Queued 2 items again.');
    expect(await dead()).toEqual(['eve']);
  });

  test("a queue item's drawer follows it, and stays when it has gone", async () => {
    await click('button', 'eve');
    await see('bounced', card('eve'));
    expect(await flaws('queues-item')).toEqual([]);
    await click('button', 'Retry', card('eve'));
    await confirm('Retry eve?', 'Retry');
    await see('pending', card('eve'));
    await call('queues.clear', { queue: 'mail' });
    await refresh();
    await see('It has left the queue.', card('eve'));
    await see('"to": "eve"', card('eve'));

    await open('queues?tab=views&state=dead');
    await see('/news/leeks', card('Pages to fetch'));
    expect(await flaws('queues-views')).toEqual([]);
    await click('button', 'Workers');
    await row('scheduler').waitFor();
    expect(await flaws('queues-workers')).toEqual([]);
  });
});
