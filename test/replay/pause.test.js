// A replay that is refused on its way pauses, and goes on as if that step had only been slow.
import { describe, test } from 'vitest';
import { servers } from '../support/fixtures.js';
import { call, child, useReplaying } from '../support/replaying.js';
import { until } from '../support/until.js';
import { counted, each, fanOut, fetch, REGIONS, report, when } from './shapes.js';

const START = `${fetch()}, ${counted('[north]')}, zero: {assign: {no: 0}}`;
/** The replay is refused at this step. Told to go on, it calls `totalnorth3`. */
const DOUBTFUL = each('"${list}"', 'm', report('m'));
const COUNT = 'count: {assign: {no: "${no + 1}"}}';
/** In the replay, this call waits for the test. */
const held = (name) => call(`${name}\${good.length}?hold=\${args.id}-${name}\${good.length}`);
const beside = (x, y, more = 'onError: stop') =>
  fanOut('[x, y]', `x: ${when("n == 'x'", x)}, y: ${when("n == 'y'", y)}`, `key: "\${n}", shared: [no], ${more}`);
const X = `wait: ${held('x')}, each: ${DOUBTFUL}, ${COUNT}`;
const SLOW = `slow: ${held('slow')}`;

describe.for(['embedded', ...(servers ? ['redis'] : [])])('a paused replay (%s)', (mode) => {
  const rig = useReplaying(mode, REGIONS);
  const { fail, replay, refusal, plan, ok, items, children, asked } = rig;
  const open = (id, ...gates) => gates.map((gate) => rig.site.witness.open(`${id}-${gate}`));
  const reached = (id, key) => until(() => rig.site.witness.count(`${id}-${key}`), key);
  const refused = (id) =>
    until(async () => {
      const paths = (await ok(`runs/${id}/steps`)).steps.map(({ path }) => path);
      const pages = await Promise.all(paths.map((path) => ok(`runs/${id}/attempts?failed=true&path=${path}`)));
      return pages.some(({ data }) => data.some(({ error }) => error.code === 'replay_refused'));
    });

  /** Starts an onward replay, and has the item x refused once y has made the call `slow3`. */
  async function refuseBeside(id, steps, broken = []) {
    open(id, 'x2', 'slow2');
    const { since, mend } = await fail(id, `steps: {${START}, ${steps}}`, ['getb', ...broken]);
    mend('getb');
    await ok(`runs/${id}/replay`, { onward: true });
    await Promise.all([reached(id, 'slow3'), reached(id, 'x3')]);
    open(id, 'x3');
    await refused(id);
    since();
    return { since, mend, drain: () => open(id, 'slow3') && ok(`runs/${id}?wait=80`) };
  }

  async function pauseAlone(id, steps, broken = []) {
    const { since, mend } = await fail(id, `steps: {${START}, ${steps}}`, ['getb', ...broken]);
    mend('getb');
    const { error } = await replay(id, { onward: true });
    return { since, mend, paused: [error?.code, since()] };
  }

  test.for([
    ['counts', `${COUNT}, bill: ${call('bill${n}${no}')}`],
    ['returns', `${COUNT}, out: ${when("n == 'y'", 'end: {return: done}')}`],
  ])('keeps the slot of the refused item from one that %s', async ([id, steps], { expect }) => {
    const all = fanOut(
      '[x, y]',
      `if: ${when("n == 'x'", `each: ${DOUBTFUL}`)}, ${steps}`,
      'key: "${n}", shared: [no], concurrencyLimit: 1',
    );
    const { since, paused } = await pauseAlone(id, `all: {try: ${all}, finally: ${call('sum${no}${good.length}')}}`);
    expect(paused).toEqual(['replay_refused', ['getb']]);
    expect([(await replay(id, { inPlace: true })).status, since()]).toEqual(['completed', ['sum23', 'totalnorth3']]);
  });

  const tell = `tell: ${call('tell${good.length}')}`;
  const handling = (...steps) =>
    `{try: ${call('pay')}, except: {steps: {refund: ${call('refund')}, ${[SLOW, ...steps]}}}}`;
  test.for([
    ['handler', `t: ${handling(tell)}`, ['tell3']],
    [
      'inner',
      `t: ${handling(`in: {try: ${call('mail${good.length}')}, except: {steps: {${tell}}}}`)}`,
      ['mail3', 'tell3'],
    ],
    ['finally', `t: {try: ${call('pay2')}, finally: {steps: {${SLOW}, ${tell}}}}`, ['tell3']],
    [
      'dying',
      `t: {try: ${handling(`if: ${when('good.length == 3', 'no: {raise: no}')}`)}, finally: {steps: {${tell}}}}`,
      ['tell3'],
    ],
    ['failing', `t: {try: {steps: {${SLOW}}}, except: {steps: {${tell}}}}`, ['tell3']],
  ])('lets a call end, and takes its item on from there: %s', async ([id, steps, later], { expect }) => {
    const broken = ['pay', 'mail3', ...(id === 'failing' ? ['slow3'] : [])];
    const { since, drain } = await refuseBeside(id, `all: ${beside(X, steps, 'onError: ignore')}`, broken);
    expect([(await drain()).error.code, since()]).toEqual(['replay_refused', []]);
    expect([(await replay(id, { inPlace: true })).status, since()]).toEqual(['completed', [...later, 'totalnorth3']]);
  });

  test('does not reopen an item that had died before the refusal', async ({ expect }) => {
    const dying = `t: {try: ${call('pay${good.length}')}, except: {steps: {refund: ${call('refund')}, no: {raise: no}}}}`;
    const all = fanOut(
      '[y, x]',
      `y: ${when("n == 'y'", dying)}, x: ${when("n == 'x'", `each: ${DOUBTFUL}`)}`,
      'key: "${n}", onError: ignore, concurrencyLimit: 1',
    );
    const { since, paused } = await pauseAlone('dead', `all: ${all}`, ['pay3']);
    expect(paused).toEqual(['replay_refused', ['getb', 'pay3', 'refund']]);
    const { stderr, exitCode } = await rig.site.cli('replay', 'dead', '--in-place');
    expect([exitCode, stderr, since()]).toEqual([1, expect.stringContaining('has left 1 dead item'), ['totalnorth3']]);
  });

  test('goes on inside the handler that it paused in', async ({ expect }) => {
    const steps = `t: {try: ${call('pay')}, except: {steps: {refund: ${call('refund')}, each: ${DOUBTFUL}}}}`;
    const { since, paused } = await pauseAlone('within', steps, ['pay']);
    expect(paused).toEqual(['replay_refused', ['getb']]);
    expect([(await replay('within', { inPlace: true })).status, since()]).toEqual(['completed', ['totalnorth3']]);
  });

  test('runs no item that the first replay did not choose', async ({ expect }) => {
    const { since, mend } = await fail('chosen', `steps: {${START}, each: ${DOUBTFUL}}`, ['geta', 'getb']);
    mend();
    await replay('chosen', { onward: true, items: ['b'] });
    await replay('chosen', { inPlace: true });
    expect(since()).toEqual(['getb', 'totalnorth2']);
  });

  test('gives its locks up, and has them back before it goes on', async ({ expect }) => {
    const x = `in: {lock: "\${args.id}", steps: {${X}}}`;
    const y = `${SLOW}, in: {lock: "\${args.id}", steps: {${tell}}}`;
    const { since, drain } = await refuseBeside('lock', `all: ${beside(x, y)}`);
    const source = rig.fill(`steps: {in: {lock: lock, steps: {go: ${call('other?hold=lock-other')}}}}`);
    await ok('runs', { id: 'locker', source, inputs: { id: 'lock' } });
    await reached('lock', 'other');
    expect((await drain()).error.code).toBe('replay_refused');

    const goOn = async () => {
      await ok('runs/lock/replay', { inPlace: true });
      await until(async () => (await ok('runs/lock/why')).reasons.some(({ kind }) => kind === 'lock'));
    };
    await goOn();
    await ok('runs/lock/cancel', {});
    expect([(await ok('runs/lock?wait=80')).error.code, since()]).toEqual(['replay_refused', ['other']]);
    await goOn();
    open('lock', 'other');
    expect((await ok('runs/lock?wait=80')).status).toBe('completed');
    expect(rig.site.witness.keys().slice(-2)).toEqual(['lock-totalnorth3', 'lock-tell3']);
  });

  test('stops the timeouts of the items that stand still, and starts them again', async ({ expect }) => {
    const last = call('last${good.length}?hold=timed-last${good.length}');
    const x = `wait: ${held('x')}, t: {try: {timeout: 2s, steps: {each: ${DOUBTFUL}, last: ${last}}}, except: ${call('late')}}`;
    open('timed', 'last2');
    const { since, drain } = await refuseBeside('timed', `all: ${beside(x, SLOW)}`);
    await ok('runs?wait=80', { source: 'steps: {nap: {call: sys.sleep, args: {seconds: 2.5}}}' });
    await drain();
    expect([(await replay('timed', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['last3', 'late', 'totalnorth3'],
    ]);
  });

  test('waits for an approval that has been asked for, and keeps the answer', async ({ expect }) => {
    const y = `if: ${when('good.length == 3', `ask: {call: human.approve, args: {message: Go?}}, ${tell}`)}`;
    open('asking', 'x2');
    const { since, mend } = await fail('asking', `steps: {${START}, all: ${beside(X, y)}}`, ['getb']);
    mend();
    await ok('runs/asking/replay', { onward: true });
    await asked('asking');
    open('asking', 'x3');
    await refused('asking');
    expect((await ok('runs/asking')).status).toBe('waiting');
    await ok('runs/asking/approve', {});
    expect([(await ok('runs/asking?wait=80')).error.code, since()]).toEqual(['replay_refused', ['getb', 'x3']]);
    expect([(await replay('asking', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['tell3', 'totalnorth3'],
    ]);
  });

  test('unwinds like any run where it is cancelled while a call ends', async ({ expect }) => {
    const clean = fanOut('[p, q]', `clean: ${call('clean${n}${good.length}')}`);
    const { since } = await refuseBeside('halted', `t: {try: ${beside(X, SLOW)}, finally: ${clean}}`);
    await ok('runs/halted/cancel', {});
    expect([(await ok('runs/halted?wait=80')).status, since()]).toEqual(['cancelled', ['cleanp3', 'cleanq3']]);
  });

  test('takes nothing but --in-place, and shows its plan and its items', async ({ expect }) => {
    const { drain } = await refuseBeside('only', `all: ${beside(X, SLOW)}, end: ${call('end')}`);
    await drain();
    for (const body of [
      {},
      { onward: true },
      { inPlace: true, itemsOnly: true },
      { inPlace: true, items: ['x'] },
      { inPlace: true, rewind: 'zero' },
    ])
      expect(await refusal('only', body)).toMatch(/^409 The replay of run only has paused at "all\/x\/.*each": /);
    const body = { action: 'dead-letter', items: ['x'], reason: 'no' };
    expect((await rig.service.api('runs/only/items/recover', { body })).json.detail).toContain('has paused');
    expect((await items('only', 'fanOut=all')).map(({ state }) => state)).toEqual(['pending', 'pending']);
    const [{ steps, afterwards }] = (await plan('only', { inPlace: true })).runs;
    expect([steps, afterwards]).toEqual([[expect.objectContaining({ dead: 1 })], expect.arrayContaining(['end'])]);
    await replay('only', { inPlace: true });
    expect((await items('only', 'fanOut=all')).map(({ state }) => state)).toEqual(['completed', 'completed']);
  });

  test('can be left for a fork', async ({ expect }) => {
    const { since } = await pauseAlone('forked', `each: ${DOUBTFUL}`);
    expect([(await replay('forked', { from: 'each' })).status, since()]).toEqual([
      'completed',
      ['opennorth', 'totalnorth3'],
    ]);
  });

  test.for(['parent', 'child'])(
    'goes on in a child with the inputs that it was given, by the id of the %s',
    async (id, { expect }) => {
      const go = child('regions', 'list: "${list}", no: "${no}"');
      const all = beside(`wait: ${held('x')}, go: ${go}`, `${SLOW}, ${COUNT}`);
      const { since, drain } = await refuseBeside(id, `all: ${all}`);
      await drain();
      const [below] = await children(id);
      await replay(id === 'child' ? below.id : id, { inPlace: true });
      expect([(await ok(`runs/${id}`)).status, since(), (await children(id)).length]).toEqual([
        'completed',
        ['totalnorth3'],
        1,
      ]);
    },
  );

  test('is not met again by a later pass', async ({ expect }) => {
    const early = fanOut('[p]', `get: ${call('early')}`, 'result: early, onError: ignore');
    const steps = `early: ${early}, see: ${call('see${early[0] != null}')}, ${START}, go: ${child('regions', 'list: "${list}"')}`;
    const { since, mend } = await fail('again', `steps: {${steps}}`, ['getb', 'early']);
    mend('getb');
    await replay('again', { onward: true, items: ['b'] });
    await replay('again', { inPlace: true });
    since();
    mend();
    expect([(await replay('again', { onward: true })).status, since()]).toEqual(['completed', ['early', 'seetrue']]);
  });

  test('starts another child for one that a fork has taken over, once it is told to', async ({ expect }) => {
    const { since, mend } = await fail('taken', `steps: {${START}, ${report('list[0]')}}`, ['getb']);
    mend();
    await replay((await children('taken'))[0].id, { from: 'total' });
    expect([(await replay('taken', { onward: true })).error.message, since()]).toEqual([
      expect.stringMatching(/has taken it over. To run all of it again/),
      ['getb', 'totalnorth2'],
    ]);
    expect([(await replay('taken', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['opennorth', 'totalnorth3'],
    ]);
  });
});
