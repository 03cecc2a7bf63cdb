// A corrected file that puts a step on the other side of where the run, or an item, has stopped.
import { describe, test } from 'vitest';
import { refusalOf, useOperating } from '../support/operating.js';
import { call } from '../support/replaying.js';

const rig = useOperating({});
const file = (...steps) => `steps: {${steps.join(', ')}}`;
const [CHARGE, SHIP, MAIL] = ['charge', 'ship', 'mail'].map((name) => `${name}: ${call(name)}`);
const [PAY, SEND] = ['pay', 'send'].map((name) => `${name}: ${call(`${name}\${n}`)}`);
const items = (onError, ...steps) => `each: {parallel: {in: [1, 2], as: n, onError: ${onError}, steps: {${steps}}}}`;
const ship = (key) => `{condition: "\${${key === 'ship'}}", steps: {ship: ${call(key)}}}`;
const pick = (...keys) => `pick: {switch: [${keys.map(ship)}]}`;
const both = (...keys) =>
  `both: {parallel: {onError: continue, branches: [${keys.map((key) => `{go: ${call(key)}}`)}]}}`;

describe.concurrent('a replay with a corrected file', () => {
  const REFUSALS = {
    'a done step that moves ahead': [
      [CHARGE, SHIP],
      [SHIP, CHARGE],
      /"charge", which this file moves after.*run again/,
    ],
    'the same under a new name': [[CHARGE, SHIP], [SHIP, MAIL], /lacks the step "charge".*run again/],
    'a step that moves behind': [[SHIP, MAIL], [MAIL, SHIP], /"mail".*never run/],
    'a new jump back': [[CHARGE, SHIP], [CHARGE, `ship: ${call('ship', 'next: charge')}`], /"charge".*run again/],
    'cases in another order': [[pick('ship', 'mail')], [pick('mail', 'ship')], /order of its cases/],
    'branches in another order': [[both('ship', 'mail')], [both('mail', 'ship')], /order of its branches/],
    "an item's steps in another order": [[items('continue', PAY, SEND)], [items('continue', SEND, PAY)], /run again/],
    'the same, where the run went on': [[items('ignore', PAY, SEND)], [items('ignore', SEND, PAY)], /run again/],
    'a step that leaves its items': [[items('continue', CHARGE, SEND)], [items('continue', SEND), CHARGE], /run again/],
  };
  test.for(Object.entries(REFUSALS))('is refused for %s', async ([name, [old, now, reason]], { expect }) => {
    const id = name.replace(/\W/g, '-');
    const { mend, since } = await rig.fail(id, file(...old), ['ship', 'send1']);
    mend();
    expect(await rig.refusal(id, { source: rig.fill(file(...now)) })).toMatch(
      new RegExp(`^409 .*${reason.source}.*--rewind.*--in-place`),
    );
    expect(since()).toEqual([]);
  });

  test.for([
    ['rewind', { rewind: 'mail' }, ['mail', 'ship']],
    ['in-place', { inPlace: true }, ['ship']],
  ])('follows the new order with --%s', async ([id, options, fresh], { expect }) => {
    const { mend, since } = await rig.fail(id, file(CHARGE, SHIP, MAIL), ['ship']);
    mend();
    const { status } = await rig.replay(id, { source: rig.fill(file(CHARGE, MAIL, SHIP)), ...options });
    expect([status, since()]).toEqual(['completed', fresh]);
  });

  test.for([
    ['renames a done step and adds another', [`bill: ${call('charge')}`, SHIP, MAIL], ['mail', 'ship']],
    ['adds a step with the request of a done one', [CHARGE, SHIP, `again: ${call('charge')}`], ['charge', 'ship']],
  ])('goes on if that %s', async ([name, now, fresh], { expect }) => {
    const id = name.slice(0, 4);
    const { mend, since } = await rig.fail(id, file(CHARGE, SHIP), ['ship']);
    mend();
    const { status } = await rig.replay(id, { source: rig.fill(file(...now)) });
    expect([status, since()]).toEqual(['completed', fresh]);
  });

  test('names the steps that it puts behind the run', async ({ expect }) => {
    await rig.fail('behind', file(CHARGE, SHIP, MAIL), ['ship']);
    const left = async (steps, rewind) =>
      (await rig.plan('behind', { source: rig.fill(file(...steps)), rewind })).leftBehind.join();
    const FIX = 'fix: {steps: {set: {assign: {x: 1}}}}';
    expect(await left([CHARGE, FIX, SHIP, MAIL])).toMatch(/^In run behind, fix will not run/);
    expect(await left([MAIL, CHARGE, SHIP], 'charge')).toMatch(/^In run behind, mail will not run/);
    expect([await left([CHARGE, FIX, SHIP, MAIL], 'fix'), await left([CHARGE, SHIP, FIX])]).toEqual(['', '']);
  });

  test('is refused for a rewind into a case that has another number', async ({ expect }) => {
    await rig.fail('renumbered', file(pick('ship', 'mail')), ['ship']);
    const source = rig.fill(file(pick('mail', 'ship')));
    expect(await rig.refusal('renumbered', { source, rewind: 'pick/0/ship' })).toMatch(/^409 .*order of its cases/);
    expect(await rig.plan('renumbered', { source, rewind: 'pick' })).toMatchObject({ obstacle: null });
  });

  test('is refused for an item that stays dead at a step which none has finished', async ({ expect }) => {
    await rig.fail('unfinished', file(items('continue', PAY, SEND, MAIL)), ['pay1', 'send2']);
    const source = rig.fill(file(items('continue', PAY, MAIL, SEND)));
    expect(await rig.refusal('unfinished', { source, items: ['0'] })).toMatch(/^409 .*never run.*stay as they are/);
  });

  test('is refused for the items that it leaves dead, which a later replay would take through it', async ({
    expect,
  }) => {
    const first = `get: ${call('get${n}')}`;
    const { mend, since } = await rig.fail('left', file(items('continue', first, PAY, SEND)), ['get1', 'send2']);
    mend();
    const source = rig.fill(file(items('continue', first, SEND, PAY)));
    expect(await rig.refusal('left', { source, items: ['0'] })).toMatch(/^409 .*stay as they are/);
    const added = rig.fill(file(items('continue', first, PAY, SEND, MAIL)));
    await rig.replay('left', { source: added, items: ['0'] });
    expect(since()).toEqual(['get1', 'mail', 'pay1', 'send1']);
  });
});

test('an upgrade is refused if a replay would then repeat or skip a step of a dead item', async ({ expect }) => {
  const text = (...steps) => file(items('ignore', ...steps), 'hold: {call: signal.wait, args: {name: go}}');
  await rig.fail('dead', text(PAY, SEND, MAIL), ['send1', 'send2'], { wait: 0 });
  await rig.waits('dead', 'signal');
  for (const source of [text(SEND, PAY, MAIL), text(PAY, MAIL, SEND)].map(rig.fill))
    expect(await refusalOf(rig.sdk.upgrade('dead', { source }))).toMatch(/^409 .*failed items/);
});
