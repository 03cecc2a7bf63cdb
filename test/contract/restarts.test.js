// What survives a real SIGKILL, in each of the three ways to run.
import { describe } from 'vitest';
import { canRun, MODES, test } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { get } from '../support/site.js';
import { until } from '../support/until.js';

/** On a fleet the worker is a process of its own, and `api` outlives it. Embedded, one process is both. */
async function startFleet(site, options) {
  const restart = async (api, again) => {
    const worker = await (api ? site.serve(['worker'], again) : startService(site, [], again));
    return { worker, api: api ?? worker, restart: () => restart(api) };
  };
  if (site.mode === 'embedded') return restart(undefined, options);
  const [api] = await Promise.all([startService(site, ['ledger']), site.serve(['scheduler'])]);
  return restart(api, options);
}

describe.concurrent.each(MODES)('%s', (mode) => {
  test.runIf(canRun(mode))('a killed worker cannot be seen in the result', async ({ open, expect }) => {
    const site = (await open(mode)).write({
      'fan.yaml': `
steps:
  init: {assign: {seen: [], id: "\${uuid.v4()}"}}
  first: ${get('id/${id}')}
  each:
    parallel:
      in: \${array.range(40)}
      as: n
      shared: [seen]
      concurrencyLimit: 4
      steps:
        fetch: ${get("${n}?hold=${n < 20 ? '' : 'later'}", 'result: reply')}
        keep: {assign: {_: "\${array.push(seen, +reply.body)}"}}
  done: {return: ["\${list.sort(seen) == array.range(40)}", "\${id}"]}`,
      'retry.yaml': `steps: {a: ${get('retry?status=500', 'retry: {attempts: 3, delay: 4s, backoff: fixed}')}}`,
      'once.yaml': `steps: {a: {try: ${get('once?hold=later', 'interrupted: fail, retry: 3')}, except: {as: e, return: "\${e.code}"}}}`,
    });
    const { witness } = site;
    let { worker, api, restart } = await startFleet(site);
    for (const name of ['fan', 'once', 'retry']) await api.submit(`${name}.yaml`, name);
    await until(async () => witness.held().length === 5 && (await api.steps('retry')).steps[0]?.counts.backingOff);
    await worker.crash();
    site.write({ 'fan.yaml': 'steps: {done: {return: edited}}' });
    witness.open('later');
    ({ api } = await restart());

    const [[isWhole, id], once, retry] = [
      (await api.finished('fan')).output,
      await api.finished('once'),
      await api.finished('retry'),
    ];
    expect([isWhole, witness.count(`id/${id}`)]).toEqual([true, 1]);
    const repeated = Array.from({ length: 40 }, (_, n) => witness.of(`${n}`)).filter((requests) => requests.length > 1);
    expect(
      repeated.map(([first, second, third]) => [first.key, first.idempotencyKey === second.idempotencyKey, third]),
    ).toEqual(['20', '21', '22', '23'].map((key) => [key, true, undefined]));
    expect([once.output, witness.count('once')]).toEqual(['interrupted', 1]);
    expect([retry.error.status, witness.count('retry')]).toEqual([500, 3]);
  });

  test.runIf(canRun(mode))(
    'a death at each point of a checkpoint loses nothing, and a join fires once',
    async ({ open, expect }) => {
      const site = (await open(mode)).write({
        'w.yaml': `
steps:
  a: ${get('${run.id}-step')}
  each: {parallel: {in: [1, 2], as: n, concurrencyLimit: 1, steps: {b: ${get('${run.id}-item${n}')}}}}
  joined: ${get('${run.id}-joined')}`,
      });
      const cases = ['written', 'committed', 'enqueued'].flatMap((point) =>
        ['step', 'item2'].map((mark) => [point, `${point}-${mark}`, mark]),
      );
      const ledger = mode === 'embedded' ? undefined : await startService(site, ['ledger']);
      for (const [point, id, mark] of cases) {
        await ledger?.submit('w.yaml', id);
        const doomed = site.start(mode === 'embedded' ? ['run', 'w.yaml', '--id', id] : ['serve', 'worker'], {
          preload: 'die-at-checkpoint.mjs',
          env: { DIE_AT: point, DIE_ON: `${id}-${mark}` },
        });
        expect((await doomed).signal).toBe('SIGKILL');
      }

      // A scheduler that ran earlier could hand a cut-off step to a later doomed worker, and so cost it a third try.
      const [api] = ledger
        ? await Promise.all([ledger, site.serve(['scheduler']), site.serve(['worker'])])
        : [await startService(site)];
      for (const [point, id, mark] of cases) {
        expect((await api.finished(id)).status).toBe('completed');
        const counts = Object.fromEntries(
          ['step', 'item1', 'item2', 'joined'].map((one) => [one, site.witness.count(`${id}-${one}`)]),
        );
        // Only the step whose checkpoint had not committed runs again.
        expect(counts[mark]).toBe(point === 'written' ? 2 : 1);
        if (mode === 'embedded')
          expect(counts).toEqual({ step: 1, item1: 1, item2: 1, joined: 1, [mark]: counts[mark] });
        // On a fleet, a later doomed worker may take this run's next step with it; the step is still made only once.
        expect(new Set(site.witness.of(`${id}-joined`).map(({ idempotencyKey }) => idempotencyKey)).size).toBe(1);
        expect((await api.steps(id)).steps.at(-1).counts.completed).toBe(1);
      }
    },
  );

  test.runIf(canRun(mode))(
    'a stopping worker finishes what it can and hands the rest back at no cost',
    async ({ open, expect }) => {
      const site = (await open(mode)).write({
        'stepwell.yaml': 'shutdownGrace: 3s\nlimits: {stepCrashes: 1}',
        'w.yaml': `steps: {a: {parallel: {branches: [{quick: ${get('quick?hold=quick')}, next: ${get('next')}}, {slow: ${get('slow?hold=slow')}}]}}}`,
      });
      const { witness } = site;
      // Embedded, a worker is its own scheduler.
      if (mode !== 'embedded') await site.serve(['scheduler']);
      const { child } = await site.serve(['worker']);
      await site.submit('w.yaml', 'w');
      await until(() => witness.held().length === 2);
      child.kill('SIGTERM');
      await until(() => child.said.includes('Stopping'));
      witness.open('quick');
      expect([(await child).exitCode, witness.count('next')]).toEqual([0, 0]);

      witness.open('slow');
      await site.serve(['worker']);
      expect((await site.finished('w')).status).toBe('completed');
      expect(['quick', 'slow', 'next'].map(witness.count)).toEqual([1, 2, 1]);
    },
  );

  test.runIf(canRun(mode))('no attempt is claimed after a cancel, across a restart', async ({ open, expect }) => {
    const site = (await open(mode)).write({
      'workflows/child.yaml': `steps: {a: ${get('child?status=503', 'retry: {attempts: 9, delay: 1h}')}}`,
      'parent.yaml': 'steps: {a: {call: workflow.run, args: {name: child}}}',
      'wide.yaml': `steps: {a: {parallel: {in: "\${array.range(10000)}", as: n, concurrencyLimit: 400, steps: {b: ${get('item?hold=never')}}}}}`,
      'probe.yaml': `priority: -5\nsteps: {a: ${get('probe')}}`,
    });
    const { witness } = site;
    let { worker, api, restart } = await startFleet(site, { env: { STEPWELL_CONCURRENCY: '5' } });
    await api.submit('parent.yaml', 'parent');
    await until(() => witness.count('child'));
    await api.submit('wide.yaml', 'wide');
    await until(() => witness.count('item') === 5);
    await api.sdk.cancel('parent');
    await api.sdk.cancel('wide');
    await worker.crash();

    ({ api } = await restart());
    // Its job ranks below every leftover job of the cancelled runs.
    await api.submit('probe.yaml', 'probe');
    await api.finished('probe');
    await Promise.all(['wide', 'parent'].map(api.finished));
    const statuses = (await api.ok('runs')).data.map(({ workflow, status }) => `${workflow} ${status}`);
    expect(statuses).toEqual(['probe completed', 'wide cancelled', 'child cancelled', 'parent cancelled']);
    expect(['child', 'item', 'probe'].map(witness.count)).toEqual([1, 5, 1]);
  });

  test.runIf(canRun(mode))(
    'higher priority goes first, and a very wide fan-out starves nobody',
    async ({ open, expect }) => {
      const site = (await open(mode)).write({
        'wide.yaml': `steps: {a: {parallel: {in: "\${array.range(2000)}", as: n, concurrencyLimit: 2000, steps: {b: ${get('item?hold=go')}}}}}`,
        'small.yaml': `steps: {a: ${get('small')}}`,
        'urgent.yaml': `priority: 1\nsteps: {a: ${get('urgent')}}`,
      });
      const { witness } = site;
      const { api } = await startFleet(site, { env: { STEPWELL_CONCURRENCY: '2' } });
      await api.submit('wide.yaml', 'wide');
      await until(() => witness.count('item') === 2);
      await api.submit('small.yaml', 'small');
      await api.submit('urgent.yaml', 'urgent');
      witness.open('go');
      await until(() => witness.count('small'));
      expect(witness.keys().indexOf('urgent')).toBeLessThan(50);
      expect(witness.keys().indexOf('small')).toBeLessThan(1000);
    },
  );
});
