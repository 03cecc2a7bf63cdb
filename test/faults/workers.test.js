// Workers that die, freeze or are poisoned.
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

describe.runIf(servers).concurrent('on a fleet', () => {
  test("a frozen worker's late result, or late failure, changes nothing", async ({ open, expect }) => {
    const site = (await open('redis')).write({
      'w.yaml': `
steps:
  each: {parallel: {in: [ok, bad], as: name, result: all, steps: {a: ${get('${name}?hold=never', 'result: r')}, b: ${get('${name}-${r.body}')}}}}
  joined: ${get('joined?hold=end')}
  done: {return: "\${list.pluck(all, 'body')}"}`,
    });
    const { witness } = site;
    await site.serve(['scheduler']);
    const { child: frozen } = await site.serve(['worker']);
    await site.submit('w.yaml', 'w');
    await until(() => witness.held().length === 2);
    frozen.kill('SIGSTOP');
    witness.of('ok')[0].answer('late');
    witness.of('bad')[0].answer('late', 500);
    await site.serve(['worker']);
    await until(() => witness.held().length === 2);

    // It wakes while the other worker holds the same tasks, so only the claim tells the two apart.
    frozen.kill('SIGCONT');
    await until(() => frozen.said.includes('taken for dead'));
    for (const request of witness.held()) request.answer('fresh');
    witness.open('end');
    expect((await site.finished('w')).output).toEqual(['ok-fresh', 'bad-fresh']);
    expect(witness.keys().sort()).toEqual(['bad', 'bad', 'bad-fresh', 'joined', 'ok', 'ok', 'ok-fresh']);
  });

  test('an outcome is recorded only for the claim that Postgres holds', async ({ open, expect }) => {
    const site = (await open('postgres')).write({
      'w.yaml': `steps: {a: ${get('a?hold=never', 'result: r')}, b: {return: "\${r.body}"}}`,
    });
    const { witness } = site;
    const api = await startService(site);
    await api.submit('w.yaml', 'w');
    await until(() => witness.count('a'));
    await site.sql("update stepwell.tasks set claim = 'another'");
    witness.of('a')[0].answer('stale');
    await until(() => witness.count('a') === 2);
    witness.of('a')[1].answer('current');
    expect((await api.finished('w')).output).toBe('current');
  });

  test('two schedulers that recover one step at the same moment make one new attempt', async ({
    open,
    own,
    expect,
  }) => {
    const site = (await open('redis')).write({ 'w.yaml': `steps: {a: ${get('a?hold=go')}}` });
    const { witness } = site;
    await Promise.all([site.serve(['scheduler']), site.serve(['scheduler'])]);
    const worker = await site.serve(['worker']);
    await site.submit('w.yaml', 'w');
    await until(() => witness.count('a'));
    const lock = await own(site.hold('select from stepwell.runs for update'));
    await worker.crash();
    await site.serve(['worker']);
    const blocked = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await until(async () => (await site.sql(blocked)).length === 2);
    await lock.close();
    witness.open('go');
    expect([(await site.finished('w')).status, witness.count('a')]).toEqual(['completed', 2]);
    expect((await site.json('show', 'w', '--json')).steps[0].counts).toEqual({ interrupted: 1, completed: 1 });
  });

  test('a task that has seen two crashes waits for no long step, and holds up nobody for long', async ({
    open,
    expect,
  }) => {
    const site = (await open('postgres')).write({ 'w.yaml': `steps: {a: ${get('${run.id}?hold=never')}}` });
    const { witness } = site;
    const worker = await startService(site);
    await worker.submit('w.yaml', 'long');
    await worker.submit('w.yaml', 'suspect');
    await until(() => witness.held().length === 2);
    await site.sql("update stepwell.tasks set crashes = 2, claim = 'gone' where args::text like '%suspect%'");
    await until(() => witness.count('suspect') === 2);
    await worker.submit('w.yaml', 'later');
    await until(() => witness.count('later'));
    expect([witness.held().map(({ key }) => key), worker.child.exitCode]).toEqual([['long', 'suspect', 'later'], null]);
  });

  test('a step without effect that outlasts a heartbeat still commits', async ({ open, expect }) => {
    const site = (await open('postgres')).write({
      'w.yaml': `steps: {a: ${get('slow', 'result: r')}, b: {return: "\${r.body}"}}`,
    });
    await site.serve(['scheduler']);
    await site.serve(['worker'], { preload: 'stall-in-checkpoint.mjs' });
    expect(await site.json('run', 'w.yaml')).toBe('slow');
    expect(site.witness.count('slow')).toBeLessThanOrEqual(2);
  });

  test('a step that computes for long does not have the call before it run again', async ({ open, expect }) => {
    const entries = Array.from({ length: 14 }, (_, at) => `v${at}: '\${text.toUpper("stall")}'`);
    const site = (await open('postgres')).write({
      'w.yaml': `steps: {a: ${get('once')}, b: {assign: {${entries.join(', ')}}}, c: {return: "\${v13}"}}`,
    });
    await site.serve(['scheduler']);
    await site.serve(['worker'], { preload: 'slow-upper-case.mjs' });
    expect(await site.json('run', 'w.yaml')).toBe('STALL');
    expect(site.witness.count('once')).toBe(1);
  });

  test('a slot is passed on however its holder ends', async ({ open, expect }) => {
    const step = `steps: {a: ${get('${run.id}?hold=${args.hold}&status=${args.status ?? 200}')}}`;
    const site = (await open('redis')).write({
      'w.yaml': `name: single\nconcurrency: {limit: 1}\n${step}`,
      'brief.yaml': `name: single\nconcurrency: {limit: 1}\ntimeout-minutes: 0.02\n${step}`,
    });
    const { witness } = site;
    const ids = ['succeeds', 'fails', 'times-out', 'cancelled', 'dropped', 'killed', 'restarted', 'last'];
    const api = await startService(site, ['ledger']);
    for (const id of ids)
      await api.submit(id === 'times-out' ? 'brief.yaml' : 'w.yaml', id, {
        hold: id,
        status: id === 'fails' ? 500 : 200,
      });
    await api.sdk.cancel('dropped');
    for (const gate of ['succeeds', 'fails', 'last']) witness.open(gate);
    const scheduler = await site.serve(['scheduler']);
    const first = await site.serve(['worker']);
    await until(() => witness.count('cancelled'));
    await api.sdk.cancel('cancelled');
    await until(() => witness.count('killed'));
    await first.crash();
    witness.open('killed');
    const second = await site.serve(['worker']);
    await until(() => witness.count('restarted'));
    await Promise.all([scheduler.crash(), second.crash()]);
    witness.open('restarted');
    await site.serve();

    expect((await api.finished('last')).status).toBe('completed');
    expect(witness.keys()).toEqual([
      'succeeds',
      'fails',
      'times-out',
      'cancelled',
      'killed',
      'killed',
      'restarted',
      'restarted',
      'last',
    ]);
    expect([
      witness.peak,
      await site.sql('select from stepwell.slots'),
      await site.sql('select from stepwell.tasks'),
    ]).toEqual([1, [], []]);
  });
});

test.concurrent("a step that kills its worker fails catchably at its fifth crash, and spends only two of its neighbours'", async ({
  open,
  expect,
}) => {
  const site = (await open('embedded')).write({
    'actions/own.mjs': `
      import { setTimeout } from 'node:timers/promises';
      export const poison = ({ url }) => fetch(url).then(() => process.kill(process.pid, 'SIGKILL'));
      export const neighbour = () => setTimeout(1500, 'fine');`,
    'w.yaml': `
steps:
  both:
    parallel:
      result: all
      branches:
        - a: {call: own.neighbour}
        - b: {try: {call: own.poison, args: {url: "@WITNESS@/poison"}}, except: {as: e, steps: {note: ${get('${e.code}')}}}}
  done: {return: ["\${all[0]}", "\${all[1].body}"]}`,
  });
  const endings = [];
  for (let tries = 0; tries < 6; tries += 1) endings.push(await site.cli('run', 'w.yaml', '--id', 'w'));
  expect(endings.map(({ signal, stdout }) => signal ?? stdout)).toEqual([
    ...Array(5).fill('SIGKILL'),
    '["fine","crashed"]',
  ]);
  expect(site.witness.count('poison')).toBe(5);
  const { steps } = await site.json('show', 'w', '--json');
  expect(steps.find(({ name }) => name === 'a').counts).toEqual({ interrupted: 2, completed: 1 });
});

test
  .runIf(servers)
  .concurrent(
    'a worker that wakes from a freeze begins no step that it had claimed before',
    async ({ open, expect }) => {
      const site = (await open('redis')).write({
        // The worker looks at an action's properties between its claim and its call.
        'actions/own.mjs': `
      import fs from 'node:fs';
      function get(...property) {
        if (!fs.existsSync('frozen') && process.env.FREEZES) { fs.writeFileSync('frozen', ''); process.kill(process.pid, 'SIGSTOP'); }
        return Reflect.get(...property);
      }
      export const mark = new Proxy(() => fs.appendFileSync('marks', 'x'), { get });`,
        'w.yaml': 'steps: {a: {call: own.mark}}',
      });
      await Promise.all([site.serve(['scheduler']), site.submit('w.yaml', 'w')]);
      const frozen = site.start(['serve', 'worker'], { env: { FREEZES: '1' } });
      await until(() => fs.existsSync(path.join(site.dir, 'frozen')));
      expect(await site.sql('select kind from stepwell.tasks where claim is not null')).toEqual([{ kind: 'call' }]);
      await site.serve(['worker']);
      expect((await site.finished('w')).status).toBe('completed');
      frozen.kill('SIGCONT');
      await until(() => frozen.said.includes('taken for dead'));
      expect(fs.readFileSync(path.join(site.dir, 'marks'), 'utf8')).toBe('x');
    },
  );
