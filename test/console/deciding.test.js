// A dialog acts on what it showed, and on nothing else.
import { test } from 'vitest';
import { openConsole } from '../support/browser.js';
import { describeConsole } from '../support/console.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

const LONG = 'an-unusually-long-name-for-a-workflow-of-forms';
const FILES = {
  'workflows/refunds.yaml': `steps:
  each:
    parallel:
      in: [5, 9000, 70]
      as: amount
      key: \${amount}
      onError: ignore
      steps:
        arrive: ${get('arrive?hold=${run.id}-${amount}')}
        ask: {call: human.approve, args: {message: "Refund \${amount}?"}}
        pay: ${get('${run.id}-pay-${amount}')}`,
  'workflows/teams.yaml': `steps:
  each:
    parallel:
      in: [1, 2, 3, 4, 5]
      as: n
      steps: {child: {call: workflow.run, args: {name: "\${args.child}", inputs: {n: "\${args.n ?? n}", child: check}}}}`,
  'workflows/check.yaml': 'steps: {ask: {call: human.approve, args: {message: "Team ${args.n}?"}}}',
  'workflows/guarded.yaml':
    'steps: {ask: {call: human.input, args: {message: "Which colour?", approvers: [painter]}, result: said}, done: {return: "${said}"}}',
  [`workflows/${LONG}.yaml`]: `args:
  count: {default: 1}
  note: {type: string, required: true}
  code: {type: string, pattern: "^[A-Z]+$"}
  size: {type: integer}
  tags: {type: array}
  pick: {enum: [1, "1", a]}
${Array.from({ length: 14 }, (_, at) => `  spare${at}: {type: string}`).join('\n')}
steps: {done: {return: ["\${args.count + 1}", "\${args.note}"]}}`,
  'workflows/graph.yaml': `inputs:
  - {name: wipe, type: boolean, default: "false"}
  - {name: count, default: 1}
  - {name: prefix, default: old-}
steps:
  - {id: show, type: shell, shell: {command: "true"}}`,
  'workflows/job.yaml':
    'params: [{name: key, type: string, mask: true}]\nsteps: [{name: count, run: \'echo "{\\"lines\\": $(echo "$PARAMS_KEY" | wc -l)}"\'}]',
  'workflows/a/workflow.json': '{}',
  'workflows/b/workflow.json': '{}',
};

describeConsole('deciding in the console', { files: FILES }, (ui) => {
  const { click, see, card, row, dialog, confirm, refresh, counts, flaws, seeStatus } = ui;
  const entry = (hasText, within = ui.page) => within.getByRole('listitem').filter({ hasText });
  const arrive = async (run, amount) => {
    ui.site.witness.open(`${run}-${amount}`);
    const isThere = async () => (await ui.service.ok(`inbox?run=${run}`)).data.some(({ item }) => item === `${amount}`);
    await until(isThere, `${amount} is asked for`);
    await refresh();
  };
  const runsOf = async (workflow) => (await ui.service.ok(`runs?workflow=${workflow}`)).data;
  const paste = (field, text) =>
    field.evaluate((control, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text', pasted);
      control.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, text);

  test('an approval is for the item that was shown, whatever arrives or is decided meanwhile', async ({ expect }) => {
    const { page, service } = ui;
    await service.sdk.start('refunds', {}, { id: 'r' });
    await arrive('r', 5);
    await page.goto('/console/runs/r');
    await click('button', 'Approve');
    await page.getByLabel('Feedback').fill('small');
    await arrive('r', 9000);
    await page.locator('li', { hasText: 'Refund 9000?' }).waitFor();
    await confirm('Approve each/ask [5]?', 'Approve');
    await until(() => counts('r-pay-5')[0] === 1, 'the first is paid');

    await click('button', 'Approve', entry('Refund 9000?'));
    await arrive('r', 70);
    await service.ok('runs/r/reject', { item: '9000' });
    await refresh();
    await see('This has changed since the dialog opened.', dialog('Approve each/ask [9000]?'));
    await click('button', 'Approve', dialog());
    await see('That approval no longer waits', dialog());
    expect(await flaws('dialog-changed')).toEqual([]);
    await click('button', 'Go back');
    expect((await service.ok('inbox')).data.map(({ item }) => item)).toEqual(['70']);
    expect(counts('r-pay-5', 'r-pay-9000', 'r-pay-70')).toEqual([1, 0, 0]);

    await click('button', 'Decisions');
    expect(await row('approve').locator('dd').allTextContents()).toEqual(['small', 'each/ask', '5']);
    expect(await flaws('decisions')).toEqual([]);
    await service.ok('runs/r/cancel', {});
  });

  test('each waiting item shows its own question, and several are decided together only as they were shown', async ({
    expect,
  }) => {
    const { page, service } = ui;
    await service.sdk.start('refunds', {}, { id: 's' });
    for (const amount of [5, 70]) await arrive('s', amount);
    await page.goto('/console/runs/s?tab=items');
    await see('waitingfor a person', row(/^70/));
    await see('2 waiting', page.getByRole('button', { name: /^ask/ }));
    expect(await flaws('run-approvals')).toEqual([]);
    await click('button', '70');
    await entry('Refund 70?', card('70')).getByRole('button', { name: 'Approve' }).waitFor();
    expect(await card('70').getByRole('listitem').count()).toBe(1);
    expect(await flaws('item-drawer')).toEqual([]);
    // While its own question loads, another item's drawer does not offer this one.
    await page.route('**/inbox?*item=*', () => {});
    await click('button', '5');
    await card('5').waitFor();
    expect(await card('5').getByText('Refund 70?').count()).toBe(0);
    await page.unroute('**/inbox?*item=*');
    await click('button', 'Close');

    await click('button', 'Approve these 2');
    await arrive('s', 9000);
    await see('Confirming acts on no more than is shown here.');
    await confirm('Approve 2 requests?', 'Approve these 2');
    await until(() => counts('s-pay-5', 's-pay-70').join() === '1,1', 'both are paid');
    expect((await service.ok('inbox')).data.map(({ item }) => item)).toEqual(['9000']);

    // The toast is above the drawer.
    await click('button', '9000');
    await click('button', 'Reject', card('9000'));
    await confirm('Reject each/ask [9000]?', 'Reject');
    await click('button', 'Dismiss');
    expect(counts('s-pay-9000')).toEqual([0]);
  });

  test('the inbox has what this person may decide, across runs', async ({ expect }) => {
    const { page, service, browser } = ui;
    await service.sdk.start('guarded', {}, { id: 'g' });
    await service.sdk.start('refunds', {}, { id: 't' });
    await arrive('t', 5);
    await click('link', 'Inbox 1');
    await entry('Refund 5?').waitFor();
    expect(await page.getByRole('listitem').count()).toBe(1);
    await page.getByLabel('Also show what only others may decide').check();
    await see('Only painter may decide', entry('Which colour?'));
    expect(await flaws('inbox')).toEqual([]);

    const { token } = await service.ok('tokens', { name: 'painter', role: 'run', workflows: ['guarded'] });
    ui.page = (await openConsole(browser, { ...service, token })).page;
    await click('link', 'Inbox 1');
    await click('button', 'Answer');
    await ui.page.getByRole('textbox', { name: 'Answer' }).fill('blue');
    await confirm('Answer ask?', 'Answer');
    await see('Nothing waits for you.');
    await ui.page.close();
    ui.page = page;
    expect(JSON.stringify((await service.finished('g')).output)).toContain('blue');
  });

  test("a run lists the approvals of all the runs below it, and a child not its siblings'", async ({ expect }) => {
    const { page, service } = ui;
    await service.sdk.start('teams', { child: 'teams' }, { id: 'all' });
    await until(async () => (await service.ok('inbox?run=all')).data.length === 25, 'every grandchild asks');
    const first = await service.ok('runs/all/children?limit=3');
    const children = [...first.data, ...(await service.ok(`runs/all/children?cursor=${first.next}`)).data];
    expect(new Set(children.map(({ id }) => id)).size).toBe(5);
    await page.goto(`/console/runs/${encodeURIComponent(children[4].id)}`);
    await click('button', 'Approve', entry('Team').last());
    await confirm('Approve ask?', 'Approve');
    await until(async () => (await entry('Team').count()) === 4, 'four are left');
    expect(new Set(await page.locator('li .typed').allTextContents()).size).toBe(1);
    for (const [tab, text] of Object.entries({
      Children: 'child of',
      Data: 'Only a completed run',
      Source: 'parallel:',
    })) {
      await click('button', tab);
      await see(text);
      expect(await flaws(`run-${tab}`)).toEqual([]);
    }
    await service.ok('runs/all/cancel', {});
  });

  test('a switch dialog stays what it was, and is not confirmed once another folder is active', async ({ expect }) => {
    await ui.page.goto('/console/workflows');
    await row(/^a/, card('Folders')).getByRole('button', { name: 'Make active' }).dblclick();
    await ui.service.ok('switch', { name: 'a' });
    await refresh();
    await see('Go back to see how it stands now.', dialog('Switch to a?'));
    expect(await dialog().getByRole('button', { name: 'Make active' }).isDisabled()).toBe(true);
    await click('button', 'Go back');
    expect(await flaws('workflows')).toEqual([]);
  });

  test('a change whose answer was lost counts anew once it has been undone', async ({ expect }) => {
    const press = async (label, question) => {
      await refresh();
      await click('button', label, row(/^a/, card('Folders')));
      await click('button', label, dialog(question));
    };
    await ui.loseAnswer('**/switch');
    await press('Deactivate', 'Deactivate a?');
    await see('It may have been done.');
    await click('button', 'Go back');
    for (const [label, question] of [
      ['Make active', 'Switch to a?'],
      ['Deactivate', 'Deactivate a?'],
    ]) {
      await press(label, question);
      await dialog().waitFor({ state: 'hidden' });
    }
    expect((await ui.service.ok('folders')).active).toBe(null);
  });

  test('a form names all its wrong values at their fields, keeps line breaks, and starts one run', async ({
    expect,
  }) => {
    const { page, service } = ui;
    const marked = () => page.locator('[aria-invalid="true"]').evaluateAll((all) => all.map(({ name }) => name));
    await click('button', 'Start', row(LONG));
    expect(await page.getByLabel('pick').locator('option').allTextContents()).toEqual(['', '1', '"1"', 'a']);
    for (const [label, text] of Object.entries({ count: '7', size: 'big', tags: '[1', code: 'abc' }))
      await page.getByLabel(label, { exact: true }).fill(text);
    await click('button', 'Start', dialog());
    await see('Correct the 3 marked fields.');
    expect(await marked()).toEqual(['inputs.note', 'inputs.size', 'inputs.tags']);
    expect(await flaws('start')).toEqual([]);

    for (const [label, text] of Object.entries({ note: 'one\ntwo\n', size: '1.5', tags: '' }))
      await page.getByLabel(label, { exact: true }).fill(text);
    await click('button', 'Start', dialog());
    await see('Correct the 2 marked fields.');
    expect(await marked()).toEqual(['inputs.code', 'inputs.size']);
    expect(await page.evaluate(() => document.activeElement.name)).toBe('inputs.code');

    for (const label of ['code', 'size']) await page.getByLabel(label, { exact: true }).fill('');
    await ui.loseAnswer('**/runs');
    await click('button', 'Start', dialog());
    await see('It may have been done.');
    await confirm(`Start ${LONG}`, 'Start');
    await seeStatus('completed');
    const [run, ...others] = await runsOf(LONG);
    expect([(await service.finished(run.id)).output, others]).toEqual([[8, 'one\ntwo\n'], []]);
    expect(await flaws('run')).toEqual([]);
  });

  test('a change that still awaits its answer counts once from a new dialog, which says so', async ({ expect }) => {
    const { page } = ui;
    await page.goto('/console/workflows/check');
    await page.route('**/runs', (route) => route.fetch(), { times: 1 });
    const before = (await runsOf('check')).length;
    const start = async () => {
      await click('button', 'Start');
      await page.getByLabel('Inputs').fill('{"n": "one\\n  two"}');
      await click('button', 'Start', dialog());
    };
    await start();
    await until(async () => (await runsOf('check')).length > before, 'the start has arrived');
    await page.keyboard.press('Escape');
    await start();
    await see('so the two count as one');
    expect((await runsOf('check')).length).toBe(before + 1);
    await click('button', 'Dismiss');
    // A question is shown with its own lines and spaces.
    expect(await page.locator('li .typed').innerText()).toBe('Team one\n  two?');
  });

  test('a cancel whose answer was lost does not swallow one after a replay', async ({ expect }) => {
    const { page, service } = ui;
    await service.sdk.start('check', { n: 1 }, { id: 'twice' });
    await page.goto('/console/runs/twice');
    await see('Team 1?');
    const cancel = async () => {
      await page.locator('header.page').getByRole('button', { name: 'Cancel' }).click();
      await dialog().locator('[type=submit]').click();
    };
    await ui.loseAnswer('**/cancel');
    await cancel();
    await see('It may have been done.');
    await click('button', 'Go back');
    await service.ok('runs/twice/replay', {});
    await refresh();
    await cancel();
    await dialog().waitFor({ state: 'hidden' });
    expect((await service.ok('runs/twice')).status).toBe('cancelled');
  });

  test('a start whose answer was lost counts once, even after a long wait and a reload', async ({ expect }) => {
    const { page } = ui;
    const before = (await runsOf('guarded')).length;
    await page.goto('/console/workflows/guarded');
    await click('button', 'Start');
    await ui.loseAnswer('**/runs');
    await click('button', 'Start', dialog());
    await see('It may have been done.');
    await page.clock.setSystemTime(Date.now() + 3_600_000);
    await page.reload();
    await click('button', 'Start');
    await confirm('Start guarded', 'Start');
    await page.clock.setSystemTime(Date.now());
    expect((await runsOf('guarded')).length).toBe(before + 1);
  });

  test("an untouched input keeps the file's default, and a masked one is typed out of sight", async ({ expect }) => {
    const { page, service } = ui;
    await page.goto('/console/workflows/graph');
    await click('button', 'Start');
    await page.getByLabel('count').fill('7');
    await page.getByLabel('send empty text').check();
    await confirm('Start graph', 'Start');
    expect((await service.finished((await runsOf('graph'))[0].id)).inputs).toEqual({
      wipe: 'false',
      count: 7,
      prefix: '',
    });

    await page.goto('/console/workflows/job');
    await see('params:');
    expect(await flaws('workflow')).toEqual([]);
    await click('button', 'Start');
    expect(await page.getByLabel('key').getAttribute('type')).toBe('password');
    await paste(page.getByLabel('key'), 'first-line\nsecond-line\nthird-line');
    expect(await page.locator('textarea').evaluate((area) => getComputedStyle(area).webkitTextSecurity)).toBe('disc');
    await confirm('Start job', 'Start');
    expect((await service.finished((await runsOf('job'))[0].id)).output).toEqual({ lines: 3 });
  });
});
