// What the console shows can be read whole, and is so.
import { text } from 'node:stream/consumers';
import { test } from 'vitest';
import { describeConsole, MARKUP } from '../support/console.js';
import { get } from '../support/site.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const FILES = {
  'workflows/chatty.yaml': 'steps: [{name: talk, run: "echo Première; seq 1 2500"}]',
  'workflows/echo.yaml': 'steps: {done: {return: 1}}',
  'workflows/load.yaml': `args: {table: {type: file, required: true}, logo: {type: file}}
steps:
  read: {call: rows.read, args: {from: "\${args.table}"}, result: people}
  keep: {call: entity.publish, args: {name: tides, kind: report, content: "# Tides\\n\\n${MARKUP}\\nHigh at \\"noon\\""}}
  each:
    parallel:
      in: \${people}
      as: row
      key: \${row.id}
      onError: ignore
      steps:
        look: ${get('look?status=${row.status}')}
  hold: {call: signal.wait, args: {name: go, timeout: 46h}}`,
};

describeConsole('reading in the console', { files: FILES }, (ui) => {
  const { click, see, card, row, dialog, confirm, refresh, flaws } = ui;
  const download = async (name, within) => {
    const [file] = await Promise.all([ui.page.waitForEvent('download'), click('link', name, within)]);
    return [file.suggestedFilename(), await text(await file.createReadStream())];
  };

  test("an ended run's log is searched and paged to its first line", async ({ expect }) => {
    const { page } = ui;
    const messages = () => page.locator('.log > div > :last-child').allTextContents();
    await ui.ended('chatty', {}, 'chatty');
    await page.goto('/console/runs/chatty?tab=logs');
    for (const last of ['2500', '1500']) {
      await see(new RegExp(`^${last}$`), page.getByRole('log'));
      await click('button', 'Earlier lines');
    }
    await see('Première', page.getByRole('log'));
    expect((await messages()).length).toBe(501);
    await page.getByLabel('Search the whole log').fill('PREMIÈRE');
    await page.keyboard.press('Enter');
    await page.getByText(/^500$/).waitFor({ state: 'hidden' });
    expect(await messages()).toEqual(['Première']);
    expect(await page.evaluate(() => document.activeElement.type)).toBe('search');
    expect(await flaws('log')).toEqual([]);
  });

  test('variables, files and rows are previewed and downloaded, and failed rows come as CSV', async ({ expect }) => {
    const { page, service } = ui;
    const table = `id,status,note\n1,200,fine\n2,404,=1+1\n3,200,${MARKUP}\n`;
    await page.goto('/console/workflows/load');
    await click('button', 'Start');
    await page
      .getByLabel('table')
      .setInputFiles({ name: 'people.csv', mimeType: 'text/csv', buffer: Buffer.from(table) });
    await page
      .getByLabel('logo')
      .setInputFiles({ name: 'logo', mimeType: 'image/png', buffer: Buffer.from(PIXEL, 'base64') });
    await confirm('Start load', 'Start');
    await see('waits for the signal "go"');

    await click('button', 'Variables');
    await see('As they are now.');
    for (const name of ['people.csv', 'logo', '3 rows']) await page.getByText(`Preview ${name}`).click();
    await see('2,404,=1+1');
    await see(MARKUP, row(/^3/));
    const red = (canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[0];
    expect(await page.getByRole('img', { name: 'The picture in the file' }).evaluate(red)).toBe(255);
    expect(await flaws('variables')).toEqual([]);
    expect(await download('Download people.csv')).toEqual(['people.csv', table]);
    expect((await download('Download as CSV'))[1]).toBe(table.replace('=1', "'=1"));

    await click('button', 'Items');
    const [name, failed] = await download('Download the failed items as CSV');
    expect(name).toBe(`${(await service.ok('runs?workflow=load')).data[0].id}-dead.csv`);
    expect(failed).toMatch(/^item,state,stage,error,id,status,note\n2,dead,look,.*404.*,2,404,'=1\+1\n$/);
    expect(await flaws('items')).toEqual([]);
    await click('button', 'Timeline');
    await row('hold').waitFor();
    expect(await flaws('timeline')).toEqual([]);
  });

  test('a preview comes after an outage, and not of a binary file or a broken picture', async () => {
    const { page, service } = ui;
    const upload = (name, bytes) => service.ok(`files?name=${name}`, Buffer.from(bytes));
    const files = await Promise.all([upload('zeros', [0, 0]), upload('bad.png', 'no'), upload('a.txt', 'plain')]);
    await ui.ended('echo', { files }, 'odd');
    await page.goto('/console/runs/odd?tab=data');
    await page.route('**/files/*a.txt', (route) => route.abort(), { times: 1 });
    for (const { name } of files) await page.getByText(`Preview ${name}`).click();
    for (const words of ['neither a picture nor text', 'cannot read it as a picture', /^plain$/]) await see(words);
  });

  test("an entity's content is shown as it was written", async ({ expect }) => {
    await ui.page.goto('/console/ledger?tab=entities');
    await click('button', 'tides');
    const content = card(/^kref:/).getByText(/^# Tides/);
    expect(await content.textContent()).toBe(`# Tides\n\n${MARKUP}\nHigh at "noon"`);
    expect(await flaws('entity')).toEqual([]);
  });

  test('a token is made, shown once and revoked, and the audit list has that', async ({ expect }) => {
    const { page, service } = ui;
    await click('link', 'Access');
    await click('button', 'New token');
    for (const [label, typed] of Object.entries({ Name: 'ci', Workflows: 'load\nbill-*', Expires: 'soon' }))
      await dialog().getByLabel(label).fill(typed);
    await click('button', 'Create');
    await see('Correct the 1 marked field.');
    await dialog().getByLabel('Expires').fill('46h');
    // A token that someone else has made meanwhile is not replaced.
    const other = await service.ok('tokens', { name: 'ci', role: 'run' });
    await click('button', 'Create');
    await see('there is a token "ci" already', dialog());
    expect((await service.api('me', { as: other.token })).status).toBe(200);
    await service.api('tokens/ci', { method: 'DELETE' });
    await click('button', 'Create');
    const token = await dialog().locator('pre').textContent();
    expect((await service.api('me', { as: token })).json.grants).toEqual([
      { role: 'read', workflows: ['load', 'bill-*'] },
    ]);
    await click('button', 'Close');
    await see(/\d\d:\d\d:\d\d \(in 1d 22h\)/, row(/^ci/));
    expect(await flaws('access')).toEqual([]);

    await click('button', 'Revoke');
    await confirm('Revoke the token ci?', 'Revoke');
    expect((await service.api('me', { as: token })).status).toBe(401);
    await click('link', 'Audit');
    await see('bill-*', row('create token'));
    expect(await flaws('audit')).toEqual([]);

    // No answer of the service changes, and the time still moves on.
    await page.clock.setSystemTime(Date.now() + 3 * 3_600_000);
    await see('(3h ago)', row('revoke token'));
    await page.clock.setSystemTime(Date.now());
  });

  test('an outage is told while it lasts, and so is a sign-out that fails', async ({ expect }) => {
    const { page } = ui;
    await page.goto('/console/runs/chatty');
    await ui.seeStatus('completed');
    await page.route('**/*', (route) => route.abort());
    await click('button', 'Sign out');
    await see('You are still signed in.');
    await click('button', 'Dismiss');
    await refresh();
    await see('Stepwell does not answer');
    await page.unroute('**/*');
    await page.getByRole('alert').waitFor({ state: 'hidden' });
    await card('talk')
      .or(page.getByRole('button', { name: /^talk/ }))
      .first()
      .waitFor();
    expect(await page.getByText('does not answer').count()).toBe(0);
  });

  test('a link or a sign-in that has ended says why, and the page that was asked for is kept', async ({ expect }) => {
    const { page, service } = ui;
    const { token } = await service.ok('tokens', { name: 'guest', role: 'read' });
    await page.goto(`/sign-in?token=${token}&to=/console/workflows/load`);
    await see('This needs the role "run" for load.');
    await service.api('tokens/guest', { method: 'DELETE' });
    await refresh();
    await see('That token is not known, or has been revoked.');

    await page.goto(`/sign-in?token=${token}&to=/console/runs/chatty`);
    await see('This link does not sign you in. That token is not known, or has been revoked.');
    expect(await flaws('sign-in')).toEqual([]);
    await page.goto(`/sign-in?token=${service.token}`);
    await page.getByRole('heading', { name: 'chatty' }).waitFor();
  });

  test('a CSV that a crash cuts off is not taken for a whole one', async ({ expect }) => {
    const { service } = ui;
    const rows = Buffer.from(`{"text":"${'y'.repeat(100_000)}"}\n`.repeat(200));
    const { sha256: file } = await service.ok('files?name=rows.jsonl', rows);
    const csv = await service.sdk.call('files.rowsCsv', { file, length: 200 });
    await service.crash();
    await expect(text(csv)).rejects.toThrow('terminated');
  });
});
