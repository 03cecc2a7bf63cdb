// A replay that could repeat an effect pauses, and goes on as if that step had only been slow.
import { test } from 'vitest';
import { canRun, describeModes } from '../support/fixtures.js';
import { call, child, useReplaying } from '../support/replaying.js';
import { until } from '../support/until.js';
import { counted, each, fanOut, fetch, PAUSED, REGIONS, report, when } from './shapes.js';

const START = `${fetch()}, ${counted('[north]')}, zero: {assign: {no: 0}}`;
/** The replay pauses at this step. Told to go on, it calls `totalnorth3`. */
const DOUBTFUL = each('"${list}"', 'm', report('m'));
const COUNT = 'count: {assign: {no: "${no + 1}"}}';
/** In the replay, this call waits for the test. */
const held = (name) => call(`${name}\${good.length}?hold=\${args.id}-${name}\${good.length}`);
const beside = (x, y, more = 'onError: stop') =>
  fanOut('[x, y]', `x: ${when("n == 'x'", x)}, y: ${when("n == 'y'", y)}`, `key: "\${n}", shared: [no], ${more}`);
const X = `wait: ${held('x')}, each: ${DOUBTFUL}, ${COUNT}`;
const SLOW = `slow: ${held('slow')}`;

describeModes('a paused replay', ['embedded', 'redis'], (mode) => {
  // For tables of the planner's rules, which are the same in every mode.
  const inOneMode = test.runIf(mode === 'redis' || !canRun('redis'));
  const rig = useReplaying(mode, {
    ...REGIONS,
    tally: `timeout-minutes: 120\nsteps: {out: {timeout: 2h, steps: {in: {lock: {key: "\${args.id}", timeout: 1h}, steps: {read: {call: store.get, args: {key: "\${args.id}\${args.list[0].count}", default: 0}, result: sum},
      each: ${each('"${args.list}"', 'm', report('m'))}, write: {call: store.set, args: {key: "\${args.id}\${args.list[0].count}", value: "\${sum + 1}"}}}}}}, end: {return: "\${sum}"}}`,
    sale: `steps: {charge: ${call('charge')}, ship: ${call('ship${args.count}')}}`,
    slowly: `steps: {wait: ${call('wait?hold=${args.id}-wait')}, ship: ${call('ship${args.count}')}}`,
    careful: `steps: {t: {try: ${each('"${args.list}"', 'm', report('m'))}, finally: ${call('release${args.list[0].count}')}}}`,
  });
  const { fail, replay, refusal, pause, ok, children, asked } = rig;
  const open = (id, ...gates) => gates.map((gate) => rig.site.witness.open(`${id}-${gate}`));
  const reached = (id, key) => until(() => rig.site.witness.count(`${id}-${key}`), key);
  const paused = (id) => until(async () => (await ok(`runs/${id}/why`)).reasons.find(({ kind }) => kind === 'pause'));
  const waiting = (id) => until(async () => (await ok(`runs/${id}`)).status === 'waiting');

  /** Starts an onward replay, and has the item x pause it once y has made the call `slow3`. */
  async function pauseBeside(id, steps, broken = []) {
    open(id, 'x2', 'slow2');
    const { since, mend } = await fail(id, `steps: {${START}, ${steps}}`, ['getb', ...broken]);
    mend('getb');
    await ok(`runs/${id}/replay`, { onward: true });
    await Promise.all([reached(id, 'slow3'), reached(id, 'x3')]);
    open(id, 'x3');
    await paused(id);
    since();
    return { since, mend, drain: () => open(id, 'slow3') && waiting(id) };
  }

  async function pauseAlone(id, steps, broken = []) {
    const { since, mend } = await fail(id, `steps: {${START}, ${steps}}`, ['getb', ...broken]);
    mend('getb');
    return { since, stop: [await pause(id), since()] };
  }

  test.for([
    ['counts', `${COUNT}, bill: ${call('bill${n}${no}')}`],
    ['returns', `${COUNT}, out: ${when("n == 'y'", 'end: {return: done}')}`],
  ])('keeps the slot of the paused item from one that %s', async ([id, steps], { expect }) => {
    const all = fanOut(
      '[x, y]',
      `if: ${when("n == 'x'", `each: ${DOUBTFUL}`)}, ${steps}`,
      'key: "${n}", shared: [no], concurrencyLimit: 1',
    );
    const { since, stop } = await pauseAlone(id, `all: {try: ${all}, finally: ${call('sum${no}${good.length}')}}`);
    expect(stop).toEqual([PAUSED, ['getb']]);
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
    const { since, drain } = await pauseBeside(id, `all: ${beside(X, steps, 'onError: ignore')}`, broken);
    await drain();
    expect(since()).toEqual([]);
    expect([(await replay(id, { inPlace: true })).status, since()]).toEqual(['completed', [...later, 'totalnorth3']]);
  });

  test('does not reopen an item that had died before the pause', async ({ expect }) => {
    const dying = `t: {try: ${call('pay${good.length}')}, except: {steps: {refund: ${call('refund')}, no: {raise: no}}}}`;
    const all = fanOut(
      '[y, x]',
      `y: ${when("n == 'y'", dying)}, x: ${when("n == 'x'", `each: ${DOUBTFUL}`)}`,
      'key: "${n}", onError: ignore, concurrencyLimit: 1',
    );
    const { since, stop } = await pauseAlone('dead', `all: ${all}`, ['pay3']);
    expect(stop).toEqual([PAUSED, ['getb', 'pay3', 'refund']]);
    const { stderr, exitCode } = await rig.site.cli('replay', 'dead', '--in-place');
    expect([exitCode, stderr, since()]).toEqual([1, expect.stringContaining('has left 1 dead item'), ['totalnorth3']]);
  });

  test('goes on inside the handler that it paused in', async ({ expect }) => {
    const steps = `t: {try: ${call('pay')}, except: {steps: {refund: ${call('refund')}, each: ${DOUBTFUL}}}}`;
    const { since, stop } = await pauseAlone('within', steps, ['pay']);
    expect(stop).toEqual([PAUSED, ['getb']]);
    expect([(await replay('within', { inPlace: true })).status, since()]).toEqual(['completed', ['totalnorth3']]);
  });

  test('runs no item that the first replay did not choose', async ({ expect }) => {
    const { since, mend } = await fail('chosen', `steps: {${START}, each: ${DOUBTFUL}}`, ['geta', 'getb']);
    mend();
    await pause('chosen', { onward: true, items: ['b'] });
    await replay('chosen', { inPlace: true });
    expect(since()).toEqual(['getb', 'totalnorth2']);
  });

  test('keeps its lock, so that no other child gets between its read and its write', async ({ expect }) => {
    const all = fanOut('[x, y, z]', `go: ${child('tally', 'list: "${list}"')}`, 'key: "${n}", result: sums');
    const { stop } = await pauseAlone('tally', `all: ${all}, end: {return: "\${list.sort(sums)}"}`);
    expect(stop).toEqual([PAUSED, ['getb']]);
    expect((await replay('tally', { inPlace: true })).output).toEqual([0, 1, 2]);
  });

  test.skipIf(mode === 'embedded')('lets no other child give up waiting for its lock', async ({ expect }) => {
    const go = child('tally', 'list: "${list}"');
    await pauseAlone('patient', `all: ${fanOut('[x, y]', `go: ${go}`, 'key: "${n}"')}`);
    const waits = "kind in ('lock', 'timer')";
    await hurry('patient', waits);
    await until(
      async () => (await rig.site.sql(`select from stepwell.tasks where ${waits} and due_at <= now()`)).length === 0,
    );
    expect((await replay('patient', { inPlace: true })).status).toBe('completed');
  });

  test('lets nothing time out, and starts the timeouts again', async ({ expect }) => {
    const last = call('last${good.length}?hold=timed-last${good.length}');
    const steps = `t: {try: {timeout: 8s, steps: {all: ${beside(X, SLOW)}, last: ${last}}}, except: ${call('late')}}`;
    open('timed', 'last2');
    const { since, drain } = await pauseBeside('timed', steps);
    await ok('runs?wait=80', { source: 'steps: {nap: {call: sys.sleep, args: {seconds: 8}}}' });
    await drain();
    expect([(await replay('timed', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['last3', 'late', 'totalnorth3'],
    ]);
  });

  test('keeps the answer to an approval that comes meanwhile', async ({ expect }) => {
    const y = `if: ${when('good.length == 3', `ask: {call: human.approve, args: {message: Go?}}, ${tell}`)}`;
    open('asking', 'x2');
    const { since, mend } = await fail('asking', `steps: {${START}, all: ${beside(X, y)}}`, ['getb']);
    mend();
    await ok('runs/asking/replay', { onward: true });
    await asked('asking');
    open('asking', 'x3');
    await paused('asking');
    await ok('runs/asking/approve', {});
    expect([(await ok('runs/asking')).status, since()]).toEqual(['waiting', ['getb', 'x3']]);
    expect([(await replay('asking', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['tell3', 'totalnorth3'],
    ]);
  });

  test('goes on while a call of another item has not ended', async ({ expect }) => {
    const { since } = await pauseBeside('busy', `all: ${beside(`${X}, end: {return: early}`, SLOW)}`);
    expect([(await replay('busy', { inPlace: true })).output, since()]).toEqual(['early', ['totalnorth3']]);
  });

  test('goes on without an item that is given up', async ({ expect }) => {
    const { since } = await pauseAlone('without', `all: ${beside(`each: ${DOUBTFUL}`, tell, 'onError: ignore')}`);
    await ok('runs/without/items/recover', { action: 'dead-letter', items: ['x'], reason: 'no' });
    expect([(await ok('runs/without?wait=80')).status, since()]).toEqual(['completed', ['tell3']]);
  });

  test('is cancelled in a child too, and pauses there again in the next replay', async ({ expect }) => {
    const { since } = await pauseAlone('below', `go: ${child('careful', 'list: "${list}"')}`);
    await ok('runs/below/cancel', {});
    expect([(await ok('runs/below?wait=80')).status, since()]).toEqual(['cancelled', ['release3']]);
    expect([await pause('below', { inPlace: true }), since()]).toEqual([PAUSED, []]);
  });

  test('unwinds like any run where it is cancelled while a call ends', async ({ expect }) => {
    const clean = fanOut('[p, q]', `clean: ${call('clean${n}${good.length}')}`);
    const { since } = await pauseBeside('halted', `t: {try: ${beside(X, SLOW)}, finally: ${clean}}`);
    await ok('runs/halted/cancel', {});
    expect([(await ok('runs/halted?wait=80')).status, since()]).toEqual(['cancelled', ['cleanp3', 'cleanq3']]);
  });

  test('says on the command line what to type, and takes no other replay', async ({ expect }) => {
    const { mend } = await fail('only', `steps: {${START}, each: ${DOUBTFUL}}`, ['getb']);
    mend();
    const { exitCode, stderr } = await rig.site.cli('replay', 'only', '--onward');
    const answer = /has paused at step each: .*stepwell (replay only --in-place --plan \S+)$/s
      .exec(stderr)[1]
      .split(' ');
    const others = [
      { onward: true },
      { items: ['x'] },
      { rewind: 'zero' },
      { plan: 'plan-' },
      { dryRun: true },
      { inPlace: false },
    ];
    for (const more of [...others, { inPlace: undefined, from: 'each' }])
      expect(await refusal('only', { inPlace: true, ...more })).toMatch(/^409 The replay of run only has paused/);
    const [first, again] = [await rig.site.cli(...answer), await rig.site.cli(...answer)];
    expect([exitCode, first.exitCode, again.stderr]).toEqual([
      4,
      0,
      expect.stringContaining('not waiting at that pause'),
    ]);
  });

  test('is refused after a handler whose effect is in a fan-out', async ({ expect }) => {
    const undo = `{steps: {all: ${fanOut('[p]', `refund: ${call('refund')}`)}, no: {raise: no}}}`;
    await fail('undone', `steps: {t: {try: ${call('ship')}, except: ${undo}}}`, ['ship']);
    expect(await refusal('undone')).toContain('may have undone earlier work');
  });

  test('goes on in the child that completed, and not in one that timed out before it', async ({ expect }) => {
    const go = child('slowly', 'count: "${good.length}"', 'timeout: 5s, retry: {attempts: 2, delay: 0}');
    const { since, mend } = await fail('second', `steps: {${START}, go: ${go}}`, ['getb'], { wait: 0 });
    await until(() => rig.site.witness.count('second-wait') === 2);
    open('second', 'wait');
    await ok('runs/second?wait=80');
    since();
    mend();
    expect([(await replay('second', { onward: true })).status, since()]).toEqual(['completed', ['getb', 'ship3']]);
  });

  const CLEAN_UP = `{steps: {each: ${DOUBTFUL}, free: ${call('free${good.length}')}}}`;
  const ended = async (id) => (await ok(`runs/${id}?wait=80`)).status;
  const hurry = (id, which) =>
    rig.site.sql(
      `update stepwell.tasks set due_at = now() where ${which} and root = (select key from stepwell.runs where id = '${id}')`,
    );

  test('finishes a finally that a cancel runs, once it is told to', async ({ expect }) => {
    open('stopping', 'slow2');
    const source = `steps: {${START}, t: {try: {steps: {${SLOW}}}, finally: ${CLEAN_UP}}}`;
    const { mend, since } = await fail('stopping', source, ['getb']);
    mend();
    await ok('runs/stopping/replay', { onward: true });
    await reached('stopping', 'slow3');
    await ok('runs/stopping/cancel', {});
    await paused('stopping');
    since();
    expect([(await replay('stopping', { inPlace: true })).status, since()]).toEqual([
      'cancelled',
      ['free3', 'totalnorth3'],
    ]);
  });

  test('holds a cancel back inside a finally, and says how to finish that', async ({ expect }) => {
    const { since } = await pauseAlone('cleaning', `t: {try: ${call('work')}, finally: ${CLEAN_UP}}`);
    const { stderr } = await rig.site.cli('cancel', 'cleaning');
    await rig.site.cli(.../To finish it: stepwell (.*)$/.exec(stderr)[1].split(' '));
    expect([await ended('cleaning'), since()]).toEqual(['cancelled', ['free3', 'totalnorth3']]);
  });

  test.skipIf(mode === 'embedded').for([
    ['unheard', fanOut('[x]', `each: ${DOUBTFUL}`)],
    ['bounded', `{timeout: 1h, steps: {each: ${DOUBTFUL}}}`],
    ['several', fanOut('[x, y, z]', `t: {try: ${call('work${n}')}, finally: {steps: {each: ${DOUBTFUL}}}}`)],
    ['lower', child('regions', 'list: "${list}"')],
  ])('times a finally out that nobody answers after a cancel: %s', async ([id, cleanUp], { expect }) => {
    const inner = `{try: ${call('work')}, finally: ${cleanUp}}`;
    const { since } = await pauseAlone(id, `t: {try: {steps: {in: ${inner}}}, finally: ${call('free${good.length}')}}`);
    await ok(`runs/${id}/cancel`, {});
    await hurry(id, "kind = 'timer'");
    expect([await ended(id), since()]).toEqual(['cancelled', ['free3']]);
  });

  inOneMode.for([
    ['noted', '{assign: {no: 1}}', ['getb', 'ship3']],
    ['refunded', call('refund'), ['charge', 'getb', 'ship3']],
    ['fanned', fanOut('[p]', `refund: ${call('refund')}`), ['charge', 'getb', 'ship3']],
    ['nested', call('refund'), ['charge', 'getb', 'ship3']],
  ])('charges a caught child with new inputs again only on a word: %s', async ([id, handler, calls], { expect }) => {
    const sale = `t: {try: ${child('sale', 'count: "${good.length}"')}, except: ${handler}}`;
    const source = `steps: {${START}, ${id === 'nested' ? `outer: {try: {raise: no}, except: {steps: {${sale}}}}` : sale}}`;
    const { since, mend } = await fail(id, source, ['getb', 'ship2']);
    mend('getb');
    if (id !== 'noted') expect(await pause(id)).toContain('may have undone its work');
    const { status } = await replay(id, id === 'noted' ? { onward: true } : { inPlace: true });
    expect([status, since()]).toEqual(['completed', calls]);
  });

  const flagged = (body) => `z: {assign: {no: 0}}, t: {try: ${body}, except: {assign: {no: 1}}}`;
  const REFUND = when('no == 1', `refund: ${call('refund')}`);
  const SETTLE = `settle: ${call('settle${no}')}`;
  const RESULT = child('sale', 'count: "${good.length}"', 'result: sale');
  const SALE = child('sale', 'count: "${good.length}"');
  inOneMode.for([
    ['flag', `${flagged(SALE)}, if: ${REFUND}`],
    [
      'beside',
      `t: {try: {steps: {go: ${RESULT}, set: {assign: {no: 1, kept: "\${sale}"}}}}, except: {assign: {other: 1}}}, ${SETTLE}`,
    ],
    [
      'checked',
      `t: {try: {steps: {go: ${RESULT}, if: ${when("sale == 'bad'", 'no: {raise: no}')}, set: {assign: {no: 2}}}}, except: {assign: {no: 1}}}, ${SETTLE}`,
    ],
    ['argument', `${flagged(SALE)}, ${SETTLE}`],
    ['unset', `t: {try: {steps: {go: ${SALE}, set: {assign: {no: 1}}}}, except: {assign: {other: 1}}}, ${SETTLE}`],
    [
      'error',
      `e: {assign: {e: null}}, t: {try: ${SALE}, except: {as: e, assign: {other: 1}}}, settle: ${call('settle${e == null}')}`,
    ],
    [
      'raised',
      `o: {try: {steps: {${flagged(SALE)}, if: ${when('no == 1', 'no: {raise: no}')}}}, except: ${call('refund')}}`,
    ],
    [
      'returned',
      `t: {try: {steps: {go: ${SALE}, end: {return: 1}}}, except: {assign: {no: 1}}}, refund: ${call('refund')}`,
    ],
  ])('pauses at a caught child that a later step has refunded: %s', async ([id, steps], { expect }) => {
    const { since, mend } = await fail(id, `steps: {${START}, ${steps}}`, ['getb', 'ship2']);
    mend('getb');
    expect([await pause(id), since()]).toEqual([expect.stringContaining('may have undone its work'), ['getb']]);
  });

  const LOG = '{call: sys.log, args: {message: "at ${no}"}}';
  const UNFLAGGED = `${flagged(SALE)}, if: ${when('no == 2', `refund: ${call('refund')}`)}, end: ${call('end')}`;
  inOneMode.for([
    ['unflagged', UNFLAGGED],
    ['logged', `t: {try: ${SALE}, except: {steps: {set: {assign: {no: 1}}, say: ${LOG}}}}, say: ${LOG}`],
    [
      'namesake',
      `t: {try: ${SALE}, except: {as: e, assign: {no: 1}}}, u: {try: {raise: no}, except: {as: e, steps: {log: ${call('log${e.message}')}}}}`,
    ],
    ['enclosed', `o: {try: {steps: {${UNFLAGGED}}}, except: ${call('alert')}, finally: ${call('close')}}`],
  ])('goes on in a caught child where no later effect hangs on its failure: %s', async ([id, steps], { expect }) => {
    const { since, mend } = await fail(id, `steps: {${START}, ${steps}}`, ['getb', 'ship2']);
    mend('getb');
    expect([(await replay(id, { onward: true })).status, since()]).toEqual(['completed', ['getb', 'ship3']]);
  });

  test('goes on in a caught child whose fallback an effect has taken', async ({ expect }) => {
    const steps = `t: {try: ${RESULT}, except: {assign: {sale: none}}}, save: ${call('save${sale == null}')}`;
    const { since, mend } = await fail('fallback', `steps: {${START}, ${steps}}`, ['getb', 'ship2']);
    mend('getb');
    expect([(await replay('fallback', { onward: true })).status, since()]).toEqual([
      'completed',
      ['getb', 'savetrue', 'ship3'],
    ]);
  });

  inOneMode.for([
    ['own', 'set: {assign: {said: "${e.message}"}}'],
    ['tallied', COUNT],
    ['told', 'say: {call: sys.log, args: {message: "${e.message}"}}'],
  ])('carries an item on whose handler has set nothing that an effect takes: %s', async ([id, steps], { expect }) => {
    const item = `t: {try: ${call('get${n}')}, except: {as: e, steps: {${steps}, again: {raise: "\${e}"}}}}`;
    const all = fanOut('[a, b]', item, 'onError: ignore, shared: [no], result: got, yield: "${n}"');
    const saves = each('"${got}"', 'one', `save: ${call('save${one != null}')}`);
    const { since, mend } = await fail(
      id,
      `steps: {z: {assign: {no: 0}}, all: ${all}, sum: ${call('sum${got[1] != null}')}, saves: ${saves}}`,
      ['getb'],
    );
    mend();
    expect([(await replay(id, { onward: true })).status, since()]).toEqual([
      'completed',
      ['getb', 'savetrue', 'sumtrue'],
    ]);
  });

  inOneMode.for([
    ['pushed', '{call: sys.log, args: {message: "at ${array.push(seen, 1)}"}}'],
    ['replaced', '{call: sys.log, args: {message: Failed}, result: seen}'],
    ['tested', when('array.push(seen, 1) == 9', 'no: {raise: no}')],
  ])('takes back what a handler has changed without an assign: %s', async ([id, step], { expect }) => {
    const steps = `z: {assign: {seen: []}}, t: {try: ${call('ship')}, except: {steps: {note: ${step}, no: {raise: no}}}}, end: {return: "\${seen}"}`;
    const { fresh, after } = await rig.onward(id, `steps: {${steps}}`, ['ship'], {});
    expect([after.output, fresh]).toEqual([[], ['ship']]);
  });

  test('goes on in place in a failed fan-out that has no handler', async ({ expect }) => {
    const all = fanOut('[a, b]', `get: ${call('get${n}')}`, 'onError: continue, result: got');
    await fail('plain', `steps: {all: ${all}, end: {return: "\${got}"}}`, ['getb']);
    expect((await rig.plan('plain')).runs).toMatchObject([{ onwardFrom: null }]);
  });

  const SALES = fanOut('[p]', `charge: ${call('charge')}, ship: ${call('ship')}`, 'key: "${n}"');
  const flagging = `{try: ${call('ship')}, except: {steps: {set: {assign: {no: 1}}, no: {raise: no}}}}`;
  const rounds = `t: {try: {steps: {if: ${REFUND}, first: ${when('i == 1', `all: ${SALES}`)}}}, except: {assign: {no: 1}}}`;
  inOneMode.for([
    ['late', `${flagged(SALES)}, if: ${REFUND}`],
    [
      'cleaned',
      `z: {assign: {no: 0}}, all: ${fanOut('[p]', `new: {assign: {ok: false}}, t: {try: {steps: {ship: ${call('ship')}, set: {assign: {ok: true}}}}, finally: ${when('!ok', 'set: {assign: {no: 1}}')}}`, 'onError: ignore, shared: [no]')}, if: ${REFUND}`,
    ],
    [
      'deep',
      `z: {assign: {no: 0}}, all: ${fanOut('[p]', `in: ${fanOut('[q]', `t: ${flagging}`, 'shared: [no]')}`, 'onError: ignore, shared: [no]')}, if: ${REFUND}`,
    ],
    ['voided', `${flagged(SALES)}, ${SETTLE}`],
    [
      'counted',
      `z: {assign: {no: 0}}, all: ${fanOut('[p]', `t: ${flagging}`, 'onError: ignore, shared: [no]')}, ${SETTLE}`,
    ],
    [
      'shared',
      `z: {assign: {no: 0}}, all: ${fanOut('[p]', `t: ${flagging}`, 'onError: ignore, shared: [no]')}, if: ${REFUND}`,
    ],
    ['round', `z: {assign: {no: 0}}, each: {for: {in: [1, 2], as: i, steps: {${rounds}}}}`],
  ])('is refused for items that a later step has refunded: %s', async ([id, steps], { expect }) => {
    await fail(id, `steps: {${steps}}`, ['ship']);
    expect(await refusal(id, { onward: true })).toContain('may have undone earlier work');
  });

  test.for(['parent', 'child'])(
    'goes on in a child with the inputs that it was given, by the id of the %s',
    async (id, { expect }) => {
      const go = child('regions', 'list: "${list}", no: "${no}"');
      const all = beside(`wait: ${held('x')}, go: ${go}`, `${SLOW}, ${COUNT}`);
      const { since, drain } = await pauseBeside(id, `all: ${all}`);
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
    await pause('again', { onward: true, items: ['b'] });
    await replay('again', { inPlace: true });
    since();
    mend();
    expect([(await replay('again', { onward: true })).status, since()]).toEqual(['completed', ['early', 'seetrue']]);
  });

  test('starts another child for one that a fork has taken over, once it is told to', async ({ expect }) => {
    const { since, mend } = await fail('taken', `steps: {${START}, ${report('list[0]')}}`, ['getb']);
    mend();
    await replay((await children('taken'))[0].id, { from: 'total' });
    expect([await pause('taken'), since()]).toEqual([
      expect.stringMatching(/has taken it over. To run all of it again/),
      ['getb', 'totalnorth2'],
    ]);
    expect([(await replay('taken', { inPlace: true })).status, since()]).toEqual([
      'completed',
      ['opennorth', 'totalnorth3'],
    ]);
  });
});
