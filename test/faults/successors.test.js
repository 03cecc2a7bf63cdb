// Tasks that a checkpoint claims for its own worker.
import { describe } from 'vitest';
import { servers, test } from '../support/fixtures.js';
import { startProxy } from '../support/proxy.js';
import { redisCommand } from '../support/servers.js';
import { startService } from '../support/service.js';
import { crash, get } from '../support/site.js';
import { until } from '../support/until.js';

/** Records each task that is stored as claimed, and each move of a job in Postgres. */
const SPY = `
  create table public.seen (what text, name text);
  create function public.note_task() returns trigger language plpgsql as $$
  begin insert into public.seen values ('successor', (select id from stepwell.runs where key = new.run) || ' ' || new.path); return null; end $$;
  create trigger note after insert on stepwell.tasks for each row when (new.state = 'running') execute function public.note_task();`;
const JOB_SPY = `
  create function public.note_job() returns trigger language plpgsql as $$
  begin insert into public.seen values (tg_op, coalesce(new.data, old.data) ->> 'id'); return null; end $$;
  create trigger note after insert or update or delete on bullmq.job for each row execute function public.note_job();`;

const FILES = {
  'workflows/chain.yaml': `
steps:
  a: ${get('${run.id}-a')}
  b: ${get('${run.id}-b')}
  once: ${get('${run.id}-once', 'interrupted: fail')}
  c: ${get('${run.id}-c')}
  paced: ${get('${run.id}-paced', 'throttle: {key: k, rate: 1000/s}')}`,
  'workflows/gated.yaml': `steps: {a: ${get('${run.id}-a?hold=${run.id}')}, b: ${get('${run.id}-b')}}`,
  'workflows/parent.yaml': 'steps: {a: {call: workflow.run, args: {name: child, inputs: "${args}"}}}',
  'workflows/child.yaml': `steps: {a: ${get('child?hold=${args.gate}')}}`,
  // Its steps are quick, so its slot could go from each to the next for ever.
  'workflows/spin.yaml': `steps: {a: ${get('${run.id}?numbered=1', 'next: a')}}`,
  'workflows/equal.yaml': `steps: {a: ${get('equal')}}`,
  'workflows/urgent.yaml': `{priority: 1, steps: {a: ${get('urgent')}}}`,
};

const seen = async (site, what) =>
  (await site.sql('select name from seen where what = $1', [what])).map(({ name }) => name);

async function serve(site, ...args) {
  const service = await startService(site.write(FILES), args);
  await site.sql(SPY);
  return service;
}

/** A step that outlasts its slot's turn has no successor, as one on a busy machine may. */
const untilSucceeded = (site, { sdk }, steps) =>
  until(async () => {
    const { id } = await sdk.start('chain', {});
    await sdk.result(id);
    const claimed = await seen(site, 'successor');
    return steps.every((step) => claimed.includes(`${id} ${step}`)) && id;
  });

const isWaitingForLock = async (site) =>
  (await site.sql("select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"))
    .length > 0;

/** Waits until `spin` goes from step to step in one slot, and calls `meanwhile` within a step. Gives the number of that step. */
async function duringSpin(site, id, meanwhile) {
  await until(async () => (await seen(site, 'successor')).includes(`${id} a`));
  const lock = await site.hold(`select from stepwell.runs where id = '${id}' for no key update`);
  await until(() => isWaitingForLock(site));
  const steps = site.witness.count(id);
  await meanwhile();
  await lock.close();
  return steps;
}

describe.runIf(servers).concurrent('successors', () => {
  test('each has a job, and a step that is throttled or may run only once is never one', async ({ open, expect }) => {
    const site = await open('postgres');
    const service = await serve(site);
    await untilSucceeded(site, service, ['a', 'b', 'c']);
    expect((await seen(site, 'successor')).filter((name) => / (once|paced)$/.test(name))).toEqual([]);

    const isEmpty = async () => (await site.sql('select from bullmq.job')).length === 0;
    await until(isEmpty);
    await site.sql(JOB_SPY);
    const before = site.witness.requests.length;
    await untilSucceeded(site, service, ['a', 'b', 'c']);
    await until(isEmpty);
    const [added, taken, done] = await Promise.all(['INSERT', 'UPDATE', 'DELETE'].map((move) => seen(site, move)));
    expect(added.length).toBeGreaterThanOrEqual(site.witness.requests.length - before);
    expect([taken.sort(), done.sort()]).toEqual([added.sort(), added]);
  });

  test('none passes a higher priority or a pause, and an equal gets its turn', async ({ open, expect }) => {
    const site = await open('redis');
    const { sdk, ok } = await serve(site, '--concurrency', '1');
    const { witness } = site;
    await sdk.start('spin', {}, { id: 'spin' });
    await sdk.result((await sdk.start('equal', {})).id);

    const steps = await duringSpin(site, 'spin', () => sdk.start('urgent', {}));
    await until(() => witness.count('urgent') === 1);
    const earlier = witness.keys().slice(0, witness.keys().indexOf('urgent'));
    expect(earlier.filter((key) => key === 'spin').length).toBe(steps);

    const paused = await duringSpin(site, 'spin', () => ok('workflows/spin/pause', { reason: 'test' }));
    await until(async () => (await site.sql('select from stepwell.tasks where held_by is not null')).length === 1);
    expect(witness.count('spin')).toBe(paused);
  });

  test('one whose job does not come goes back without an attempt or a crash', async ({ own, open, expect }) => {
    const proxy = await own(startProxy(servers.redisUrl));
    const site = await open('redis', { redisUrl: proxy.url });
    const service = await serve(site);
    const waiting = () =>
      site.sql(
        "select crashes, delivery > 1 as has_gone_back from stepwell.tasks where path = 'b' and state = 'ready'",
      );
    const id = await until(async () => {
      await untilSucceeded(site, service, ['b']);
      const { id } = await service.sdk.start('gated', {});
      await until(() => site.witness.count(`${id}-a`));
      proxy.swallow();
      site.witness.open(id);
      await until(async () => (await waiting()).length > 0);
      if ((await seen(site, 'successor')).includes(`${id} b`)) return id;
      proxy.refuse();
      proxy.pass();
      await service.sdk.result(id);
    });
    expect([await waiting(), site.witness.count(`${id}-b`)]).toEqual([[{ crashes: 0, has_gone_back: true }], 0]);
    proxy.refuse();
    proxy.pass();
    await service.sdk.result(id);
    expect(site.witness.count(`${id}-b`)).toBe(1);
    expect(await site.sql("select from stepwell.history where status = 'interrupted'")).toEqual([]);
  });

  test("one begins at once, although the rest of its batch waits for another family's lock", async ({
    open,
    expect,
  }) => {
    const site = await open('redis');
    const service = await serve(site);
    await untilSucceeded(site, service, ['b']);
    const { sdk } = service;
    const lockRun = (id) => site.hold(`select from stepwell.runs where id = '${id}' for no key update`);
    const hasBegun = (key) => until(() => site.witness.count(key), key, 5000);
    let round = 0;
    // A round misses the case if the free run's step outlasts its slot's turn, or if the outcomes do not share a batch.
    await until(async () => {
      round += 1;
      const [ahead, locked, free] = ['ahead', 'locked', 'free'].map((name) => name + round);
      await Promise.all([
        sdk.start('parent', { gate: ahead }, { id: ahead }),
        sdk.start('parent', { gate: free }, { id: locked }),
      ]);
      await until(() => site.witness.held().length === 2);
      const [first, second] = await Promise.all([lockRun(ahead), lockRun(locked)]);
      // While this outcome waits for its lock, the next two gather into one batch.
      site.witness.open(ahead);
      await until(() => isWaitingForLock(site));
      await sdk.start('gated', {}, { id: free });
      await hasBegun(`${free}-a`);
      site.witness.open(free);
      await sdk.call('runs.get', { run: free });
      await first.close();
      const isClaimed = await until(
        async () => (await seen(site, 'successor')).includes(`${free} b`),
        'a claim',
        2000,
      ).catch(() => false);
      const isHit = isClaimed && (await hasBegun(`${free}-b`).catch(() => false)) && (await isWaitingForLock(site));
      await second.close();
      expect(await sdk.waitAll([ahead, locked, free])).toMatchObject(Array(3).fill({ status: 'completed' }));
      return isHit;
    }, 'a successor begins while its batch waits');
  });

  test.for([
    [
      'is not admitted',
      "insert into stepwell.slots (run, root, key, capacity, priority) select key, key, 'k', 0, 0 from stepwell.runs where id = $1",
    ],
    [
      'is paused',
      "insert into stepwell.workflow_pauses (workflow, is_schedule, actor, reason) select workflow, false, 'a', 'r' from stepwell.runs where id = $1",
    ],
  ])('a checkpoint without the lock claims none for a run that %s', async ([, statement], { open, expect }) => {
    const site = await open('redis');
    const service = await serve(site);
    await untilSucceeded(site, service, ['b']);
    const { id } = await service.sdk.start('gated', {});
    await until(() => site.witness.count(`${id}-a`));
    await site.sql(statement, [id]);
    site.witness.open(id);
    await until(async () => (await site.sql("select from stepwell.tasks where path = 'a'")).length === 0);
    expect(await seen(site, 'successor')).not.toContain(`${id} b`);
  });

  test("a worker's own queue goes when it stops, or once it is known to be dead", async ({ open, expect }) => {
    const site = await open('redis');
    const first = await serve(site);
    const [{ id }] = await site.sql('select id from stepwell.installation');
    const ownKeys = () => redisCommand(servers.redisUrl, 'keys', `stepwell:${id.slice(0, 8)}:stepwell.@@*`);
    await untilSucceeded(site, first, ['b']);
    const [ofFirst] = await ownKeys();
    await crash(first.child);

    const second = await startService(site);
    await untilSucceeded(site, second, ['b']);
    await until(async () => !(await ownKeys()).includes(ofFirst));
    expect((await ownKeys()).length).toBeGreaterThan(0);
    second.child.kill();
    await second.child;
    expect(await ownKeys()).toEqual([]);
  });
});
