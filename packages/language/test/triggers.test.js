import { DEFAULT_LIMITS } from '@stepwell/expressions';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compile, firstTicks, formatKref, formatZoned, isName, lastTicks, nextTick, parseKref } from '../src/index.ts';

const load = (header) =>
  compile(`${header}\nsteps: {a: {return: "\${trigger}"}}`, {
    defaultName: 'w',
    catalog: { names: [] },
    limits: DEFAULT_LIMITS,
  });
const faults = (header) => load(header).diagnostics.map(({ line, column, message }) => `${line}:${column} ${message}`);
const schedule = (cron, zone = 'UTC') => load(`triggers: [{cron: "${cron}", tz: ${zone}}]`).program.schedules[0];
const ticks = (cron, zone, after, count, until) =>
  firstTicks(schedule(cron, zone), count, Date.parse(after), until && Date.parse(until)).map((tick) =>
    formatZoned(zone, tick),
  );
const dates = (cron, count = 3) =>
  ticks(cron, 'UTC', '2026-01-01T12:00Z', count)
    .map((time) => time.slice(0, 10))
    .join(' ');

describe('daylight saving', () => {
  const NEW_YORK = 'America/New_York';
  const LORD_HOWE = 'Australia/Lord_Howe';

  test.each([
    ['30 2 * * *', NEW_YORK, '2026-03-07T12:00Z', '2026-03-08T03:00:00-04:00 2026-03-09T02:30:00-04:00'],
    ['30 2 * * *', NEW_YORK, '2026-03-08T06:59:59.5Z', '2026-03-08T03:00:00-04:00 2026-03-09T02:30:00-04:00'],
    ['0,30 2,3 * * *', NEW_YORK, '2026-03-07T12:00Z', '2026-03-08T03:00:00-04:00 2026-03-08T03:30:00-04:00'],
    ['30 2 8 3 *', NEW_YORK, '2025-07-01T00:00Z', '2026-03-08T03:00:00-04:00 2027-03-08T02:30:00-05:00'],
    ['30 1 * * *', NEW_YORK, '2026-10-31T12:00Z', '2026-11-01T01:30:00-04:00 2026-11-02T01:30:00-05:00'],
    // A restart between the two 01:30s, before the clocks go back and after.
    ['30 1 * * *', NEW_YORK, '2026-11-01T05:45Z', '2026-11-02T01:30:00-05:00 2026-11-03T01:30:00-05:00'],
    ['30 1 * * *', NEW_YORK, '2026-11-01T06:15Z', '2026-11-02T01:30:00-05:00 2026-11-03T01:30:00-05:00'],
    ['0 5 * * 7', 'Europe/Rome', '2025-03-29T00:00Z', '2025-03-30T05:00:00+02:00 2025-04-06T05:00:00+02:00'],
    ['15 2 * * *', LORD_HOWE, '2026-10-03T00:00Z', '2026-10-04T02:30:00+11:00 2026-10-05T02:15:00+11:00'],
    ['45 1 * * *', LORD_HOWE, '2026-04-04T00:00Z', '2026-04-05T01:45:00+11:00 2026-04-06T01:45:00+10:30'],
    ['0 0 * * *', 'America/Santiago', '2026-09-05T12:00Z', '2026-09-06T01:00:00-03:00 2026-09-07T00:00:00-03:00'],
  ])('%s in %s after %s', (cron, zone, after, expected) => {
    expect(ticks(cron, zone, after, 2).join(' ')).toBe(expected);
  });

  test.each(['0 * * * *', '0 0-23 * * *'])('%s fires 23 and 25 times on the days of the change', (cron) => {
    expect(ticks(cron, NEW_YORK, '2026-03-07T23:59-05:00', 99, '2026-03-08T23:59-04:00')).toHaveLength(23);
    expect(ticks(cron, NEW_YORK, '2026-10-31T23:59-04:00', 99, '2026-11-01T23:59-05:00')).toHaveLength(25);
  });

  test('catching up, and restarting at any minute, list the instants of live ticking', () => {
    for (const [zone, day] of [
      ['Europe/Rome', '2025-03-29'],
      [NEW_YORK, '2026-10-31'],
      [LORD_HOWE, '2026-04-04'],
      [LORD_HOWE, '2026-10-03'],
    ]) {
      for (const cron of ['0 5 * * 7', '15,45 1,2 * * *', '*/20 1-3 * * *']) {
        const [timetable, from] = [schedule(cron, zone), Date.parse(day)];
        const until = from + 48 * 3_600_000;
        const live = [];
        for (let now = from; now < until; now += 300_000)
          if (nextTick(timetable, now) === now + 300_000) live.push(now + 300_000);
        expect(live.length).toBeGreaterThan(0);
        expect([lastTicks(timetable, 100, from, until), lastTicks(timetable, 1, from, until)]).toEqual([
          live,
          live.slice(-1),
        ]);
      }
    }
  });

  test('the last ticks of a long absence are found without visiting the others', () => {
    const last = lastTicks(schedule('* * * * jan *', NEW_YORK), 2, 0, Date.parse('2026-06-01'));
    expect(last.map((tick) => formatZoned(NEW_YORK, tick))).toEqual([
      '2026-01-31T23:59:58-05:00',
      '2026-01-31T23:59:59-05:00',
    ]);
  });
});

test.each([
  ['0 0 13 * fri', '2026-01-02 2026-01-09 2026-01-13'],
  ['0 0 0 13 * fri', '2026-02-13 2026-03-13 2026-11-13'],
  ['0 0 */2 * 1', '2026-01-05 2026-01-19 2026-02-09'],
  ['0 0 * * 5-7', '2026-01-02 2026-01-03 2026-01-04'],
  ['0 0 * * 0,7,Sunday', '2026-01-04 2026-01-11 2026-01-18'],
  ['0 0 0 ? * sun', '2026-01-04 2026-01-11 2026-01-18'],
  ['0 0 0 * * mon/2', '2026-01-02 2026-01-05 2026-01-07'],
  ['0 0 0 * * */2', '2026-01-03 2026-01-04 2026-01-06'],
  ['0 0 0 * * sat-sun', '2026-01-03 2026-01-04 2026-01-10'],
  ['0 0 0 29 FEB ? 2030/5', '2040-02-29 2060-02-29 2080-02-29'],
  ['0 0 0 29 2 mon', '2044-02-29 2072-02-29 2112-02-29'],
  ['0 0 30 2 1', '2026-02-02 2026-02-09 2026-02-16'],
  ['0 0 0 1 1 * 2020', ''],
])('%s fires on %s', (cron, expected) => {
  expect(dates(cron)).toBe(expected);
});

test.each([
  ['@hourly', '2026-01-01T13:00 2026-01-01T14:00'],
  ['@daily', '2026-01-02T00:00 2026-01-03T00:00'],
  ['@weekly', '2026-01-04T00:00 2026-01-11T00:00'],
  ['@monthly', '2026-02-01T00:00 2026-03-01T00:00'],
  ['@yearly', '2027-01-01T00:00 2028-01-01T00:00'],
])('%s fires at %s', (cron, expected) => {
  const times = ticks(cron, 'UTC', '2026-01-01T12:00Z', 2).map((time) => time.slice(0, 16));
  expect(times.join(' ')).toBe(expected);
});

describe('a weekday number in six or seven fields', () => {
  test.each([
    ['1', ['mon', 'sun']],
    ['1-5 2030', ['mon-fri 2030', 'sun-thu 2030']],
    ['2/2,sat', ['tue/2,sat', 'mon/2,sat']],
    ['6-7', ['sat-sun', 'fri-sat']],
    ['0', ['sun']],
    ['0-7', ['sun-sat']],
  ])('is refused as %s, with the names to write', (weekday, names) => {
    const { program, diagnostics } = load(`triggers: [{cron: "0 0 9 * * ${weekday}"}]`);
    expect(program).toBeUndefined();
    const offered = Array.from(diagnostics[0].hint.matchAll(/"(.*?)"/g), ([, cron]) => cron);
    expect(offered).toEqual(names.map((name) => `0 0 9 * * ${name}`));
    expect(offered.flatMap((cron) => faults(`triggers: [{cron: "${cron}"}]`))).toEqual([]);
  });

  const inStyle = (steps, weekday) =>
    compile(`triggers: [{cron: "0 0 9 * * ${weekday}"}]\nsteps: [${steps}]`, {
      defaultName: 'w',
      catalog: { names: [], find: () => ({}) },
      limits: DEFAULT_LIMITS,
    });
  const GRAPH = '{id: a, type: shell, shell: {command: x}}';

  test('is refused in a job file', () => {
    expect(inStyle('{name: a, run: x}', '1').diagnostics[0].message).toContain('a weekday must be a name');
  });

  test('counts from Sunday in a graph file', () => {
    const weekdays = ['1', '6', '2/2'].map((one) => inStyle(GRAPH, one).program.schedules[0].cron.weekdays);
    expect(weekdays).toEqual([[0], [5], [1, 3, 5]]);
    expect(inStyle(GRAPH, '0').diagnostics[0].message).toContain('a weekday is from 1 to 7');
  });
});

test('a range of weekdays can end on Sunday', () => {
  expect(['sat-sun', 'fri-sun'].map((days) => dates(`0 0 * * ${days}`))).toEqual(
    ['0,6', '0,5,6'].map((days) => dates(`0 0 * * ${days}`)),
  );
});

test.each([
  ['0 0 30 2 *', 'can never fire'],
  ['0 0 0 29 2 * 2027', 'can never fire'],
  ['0 9 * *', 'needs 5, 6 or 7 fields'],
  ['@reboot', 'is not one of @hourly, @daily'],
  ['60 * * * *', 'a minute is from 0 to 59'],
  ['0 0 0 * * 8', 'a weekday is from 1 to 7'],
  ['0 0 L * *', 'cannot be "L"'],
  ['*/0 * * * *', '"*/0" is not a minute'],
  ['*/90 * * * *', 'a step for a minute is at most 60'],
  ['0 5-1 * * *', 'does not ascend'],
])('%s is refused at its place', (cron, reason) => {
  expect(faults(`triggers:\n  - cron: "${cron}"`)).toEqual([expect.stringMatching(/^2:11 /)]);
  expect(faults(`triggers: [{cron: "${cron}"}]`)[0]).toContain(reason);
});

test.each([
  ['triggers: [{cron: "* * * * *", tz: Mars/Olympus}]', 'IANA time zone'],
  ['triggers: [{cron: "* * * * *", tz: BST}]', 'IANA time zone'],
  ['triggers: [{on_tag: ready}]', 'needs one of'],
  ['triggers: [{on_kind: a, on_tag: ""}]', '"on_tag" must be'],
  ['triggers: [{on_kind: a, on_name_pattern: "[z-a]"}]', 'ranges ascend'],
  ['triggers: [{on_kind: a, input_map: {x: "${trigger.entity}"}}]', 'as it is written'],
  ['triggers: [{event: a, input_map: {y: 1}}]\nargs: {x: {}}', 'not an input'],
  ['triggers: [{cron: "* * * * *"}]\nargs: {x: {required: true}}', 'required input "x"'],
  ['triggers: [{cron: "* * * * *", overlap: queue}]\nconcurrency: 2', 'one run go at a time'],
  ['triggers: [{webhook: {secret: A}}, {webhook: {secret: B}}]', 'at most one webhook'],
  ['triggers: [{event: a, when: "trigger.data.n > 1"}]', 'plain text here'],
  ['triggers: [{event: a, when: "${args.n > 1}"}]', 'can read only trigger, not "args"'],
  ['triggers: [{webhook: {secret: A}, when: "${secrets.A == body.a}"}]', 'not "secrets"'],
  ['triggers: [{on_kind: a, when: {a: 1}}]', 'does nothing without'],
  ['triggers: [{event: a, debounce: {}}]', 'needs "for"'],
  ['triggers: [{event: a, debounce: {for: 2s, max: 1s}}]', 'at least as long'],
  ['triggers: [{event: a, debounce: {for: 1s, key: data.id}}]', 'same for every event'],
  ['triggers: [{event: a, debounce: {for: 1s}, batch: {within: 1s}}]', 'not both'],
  ['triggers: [{event: a, batch: {within: 1s, size: 0}}]', 'from 1 to 10,000'],
  ['triggers: [{event: a, batch: {within: 1s}, input_map: {x: "${trigger.data.x}"}}]', 'a batch has no such value'],
  ['triggers: [{webhook: {secret: A}, batch: {within: 1s}, input_map: {x: "${body.x}"}}]', 'a batch has no such value'],
  ['triggers: [{event: a, batch: {within: 1s}}]\nargs: {x: {required: true}}', 'required input "x"'],
  ['triggers: [{cron: "* * * * *", debounce: {for: 1s}}]', 'only an "event" or only a "webhook"'],
  ['triggers: [{webhook: {secret: A}, debounce: {for: 1s}, signal: {run: a, name: b}}]', 'cannot go with "signal"'],
  ['triggers: [{webhook: {secret: A}, signal: {run: a, name: b, start: true, workflow: "a*"}}]', 'must be one name'],
])('%s has a fault', (header, reason) => {
  expect(faults(header)).toEqual([expect.stringContaining(reason)]);
});

test('a debounce and a batch are bounded by default', () => {
  const { listeners } = load('triggers: [{event: a, debounce: {for: 3s}}, {event: b, batch: {within: 1m}}]').program;
  expect(listeners.map(({ gather }) => gather)).toEqual([
    { kind: 'debounce', forMs: 3000, maxMs: 30_000 },
    { kind: 'batch', size: 100, withinMs: 60_000 },
  ]);
});

test("an editor's unused keys are passed over, and one entry may be two triggers", () => {
  const header = `triggers:
  - {cron: "0 9 * * 1", on_kind: "", on_tag: ready, input_map: {}}
  - {cron: "0 9 * * 2", on_kind: plan, on_space: "", input_map: {a: "x\${trigger.tag}"}}`;
  expect(load(header)).toMatchObject({
    diagnostics: [],
    program: {
      schedules: [{ catchup: 'last', overlap: 'allow', zone: 'UTC' }, { inputMap: [] }],
      listeners: [{ filter: { topic: 'plan', tag: 'ready' }, inputMap: [['a', ['x', { path: 'tag' }]]] }],
    },
  });
  expect(Object.keys(load(`deprecated: true\n${header}`).program).filter((key) => /sched|listen/.test(key))).toEqual(
    [],
  );
});

test('a kref gives back the names that it was made of', () => {
  const part = fc
    .string({ unit: fc.constantFrom(...'a.%2F5/?&=r ,양😀'), minLength: 1 })
    .filter((text) => isName('kind', text));
  const address = fc.record({
    space: part.map((text) => `top/${text.replaceAll('/', '-')}`),
    ...{ name: part, kind: part, artifact: part, revision: fc.integer({ min: 1, max: 1e6 }) },
  });
  fc.assert(fc.property(address, (one) => void expect(parseKref(formatKref(one))).toEqual({ ...one })));
});

test.each([
  ['Europe/Rome', '2026-03-28T22:10:07Z'],
  ['Europe/Rome', '2026-10-24T22:10:07Z'],
  ['Australia/Lord_Howe', '2026-04-04T12:10:07Z'],
  ['Australia/Lord_Howe', '2026-10-03T12:10:07Z'],
])('the ticks of a span are those that come one by one, as the clocks of %s change after %s', (zone, from) => {
  const [after, until] = [Date.parse(from), Date.parse(from) + 6 * 3_600_000];
  for (const cron of ['*/7 * * * *', '5,50 */20 * * * *', '0,15,45 1-3 * * *']) {
    const [timetable, ticks] = [schedule(cron, zone), []];
    for (let tick = nextTick(timetable, after); tick <= until; tick = nextTick(timetable, tick)) ticks.push(tick);
    expect(firstTicks(timetable, 1000, after, until)).toEqual(ticks);
    expect(firstTicks(timetable, 5, after, until)).toEqual(ticks.slice(0, 5));
  }
});
