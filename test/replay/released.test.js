// Runs that the version with schema 13 stored replay exactly, or are refused with the reason.
import { callsAt } from '../fixtures/dump/runs.js';
import { addWorkspace, DUMP } from '../fixtures/replay/workspace.js';
import { canRun, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';

test('runs from before the journal', async ({ open, expect }) => {
  const site = addWorkspace(await open(canRun('postgres') ? 'postgres' : 'embedded'));
  expect(await site.cli('import', DUMP)).toMatchObject({ exitCode: 0 });
  const { ok, api } = await startService(site);
  const replay = (id, body = {}) => ok(`runs/${id}/replay?wait=80`, body);
  const refusal = async (id, body = {}) => (await api(`runs/${id}/replay`, { body })).json.detail;
  const childOf = async (id) => (await ok(`runs/${id}/steps`)).children[0].id;
  const callsOf = (id) =>
    callsAt(site)
      .flatMap(([name]) => (name.startsWith(`${id}-`) ? name.slice(id.length + 1) : []))
      .sort();

  expect(await refusal('rows')).toContain('save/put went on without');
  if (site.databaseUrl) {
    const change = (from, to) =>
      site.sql('update stepwell.history set input = replace(input::text, $1, $2)::json', [from, to]);
    await change('rows-put-', '9007199254740993');
    expect(await refusal('rows', { onward: true })).toContain('the long numbers at step save/put');
    await change('9007199254740993', 'rows-put-');
  }
  expect((await replay('rows', { onward: true })).output).toEqual(['rows-get-a', 'rows-get-b']);
  expect(callsOf('rows')).toEqual(['get-b', 'put-rows-get-b']);

  expect(await refusal('random', { onward: true })).toContain(
    'did not record the time or the random values that step save/put used',
  );
  expect(await refusal('replayed', { onward: true })).toContain('did not record what its earlier replays changed');
  expect((await replay('random', { itemsOnly: true })).unseen).toMatchObject([{ items: 1 }]);
  expect([callsOf('random'), callsOf('replayed')]).toEqual([['get-b'], []]);

  await replay(await childOf('parent'));
  expect([(await ok('runs/parent')).output, callsOf('parent')]).toEqual(['shipped', ['ship']]);
  expect([(await replay('stopped')).status, callsOf('stopped')]).toEqual(['completed', ['bad', 'ship']]);
  expect(await refusal('forked')).toContain('taken over by its fork fork');
  for (const id of ['passing', await childOf('passing')])
    expect(await refusal(id, { onward: true })).toContain('which kept too little to carry a completed child on');

  expect((await ok('runs/nested/totals')).dead).toBe(2);
  expect([(await replay('nested')).status, callsOf('nested')]).toEqual(['completed', ['x']]);
});
