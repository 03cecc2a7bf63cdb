// Which uses of a status, or of an exit code, let a run go on after a failure.
import { describe, expect, test } from 'vitest';
import { run } from './support.js';

const GET = 'get: {call: http.get, args: {url: "https://a.example"}, result: r}';
const log = (text) => `log: {call: sys.log, args: {message: "${text}"}}`;
const assign = (name, value) => `set ${name}: {assign: {${name}: "\${${value}}"}}`;
const give = (value) => `give: {return: "\${${value}}"}`;
const check = (condition) => `check: {switch: [{condition: "\${${condition}}", return: seen}]}`;
const fanOut = (keys, ...steps) => `fan: {parallel: {in: [1], as: n, ${keys}, steps: {${steps.join(', ')}}}}`;
const loop = (list, ...steps) => `loop: {for: {in: "\${${list}}", as: one, steps: {${steps.join(', ')}}}}`;

const ANSWERED = 'GET https://a.example/ answered 500 Internal Server Error: no';
const ADVICE =
  ' (its status reaches no condition and no output; to go on anyway, add "raiseForStatus: false" to its "args")';

async function expectEnding(steps, ending, mock = 'status: 500, body: "no"') {
  const tests = `\n- {name: t, mocks: [{step: get, ${mock}}], expect: ${JSON.stringify(ending)}}`;
  const { faults, count, problems } = await run(`steps: {${steps.join(', ')}}`, tests);
  expect([faults, count, problems]).toEqual(['', 1, {}]);
}

describe('a status is handled where it reaches', () => {
  test.each([
    ['a condition', [GET, log('${r.status}'), check('r.status == 500')], 'seen'],
    ['a condition through variables', [GET, assign('a', 'r.status'), assign('b', 'a >= 400'), check('b')], 'seen'],
    ['the test of ? :', [GET, assign('a', "r.status == 200 ? 'yes' : 'no'"), log('${a}')], null],
    ['the guard of a change', [assign('a', '[]'), GET, assign('_', 'r.status > 399 && array.push(a, 1)')], null],
    ['the output in a text', [GET, assign('a', "'got ' + r.statusCode"), give('a')], 'got 500'],
    ['the output in a map', [GET, assign('a', '{code: r.status}'), give('a.code')], 500],
    ['the output as a key', [GET, assign('a', 'map.put({}, r.status, 1)'), give('map.keys(a)')], ['500']],
    [
      'the output by an assigned part',
      [assign('a', '{}'), GET, assign('a.code', 'r.status'), give('a')],
      { code: 500 },
    ],
    [
      'a list that a loop fills',
      [assign('a', '{all: []}'), loop('[1]', GET, assign('_', 'array.push(a.all, r.status)')), give('a.all')],
      [500],
    ],
    [
      'a shared list',
      [assign('a', '[]'), fanOut('shared: [a]', GET, assign('a', 'list.concat(a, r.status)')), give('a')],
      [500],
    ],
    ['a yield', [fanOut('result: a, yield: "${r.status}"', GET), loop('a', check('one == 500'))], 'seen'],
    ['a key of collected results', [fanOut('result: a', GET), give("list.pluck(a, 'status')")], [500]],
    [
      'a caught error',
      [GET, 'try it: {try: {raise: {code: "${r.status}"}}, except: {as: e, return: "${e.code}"}}'],
      500,
    ],
    [
      "a block's retry.when",
      [`both: {try: {steps: {${GET}, no: {raise: no}}}, retry: {when: "\${r.status == 429}"}, except: {return: 1}}`],
      1,
    ],
  ])('%s', (_, steps, output) => expectEnding(steps, { output }));
});

describe('a status raises, with advice, where it reaches only', () => {
  test.each([
    ['a log line', [GET, log('saved: ${r.status}'), give("'saved'")]],
    ['a choice of words in a log line', [GET, log("${r.status == 200 ? 'saved' : 'lost'}")]],
    ['a log line through variables', [GET, assign('a', 'r.status'), assign('b', 'a'), log('${b}')]],
    ['a variable that is overwritten', [GET, assign('a', 'r.status'), 'again: {assign: {a: 1}}', give('a')]],
    ['another key of the map', [GET, assign('a', '{code: r.status, text: r.body}'), give('a.text')]],
    ['another part', [assign('a', '{}'), GET, assign('a.code', 'r.status'), check('a.done')]],
    ['a list that is counted', [GET, assign('a', '[r.status]'), give('a.length + array.length(a)')]],
    ['a yield that is logged', [fanOut('result: a, yield: "${r.status}"', GET), log('${a}')]],
    [
      "a child's inputs",
      [GET, 'child: {call: workflow.run, args: {name: w, inputs: {a: "${r.status}"}}, result: c}', give('c')],
    ],
    ['a message', [GET, 'maybe: {switch: [{condition: "${r.body == 1}", raise: "got ${r.status}"}]}']],
    [
      'a log line, in a loop that walks ever deeper',
      [
        GET,
        log('${r.status}'),
        assign('a', 'r.headers'),
        loop('[1]', assign('a', 'a.x ?? a.y ?? a.z ?? a.w')),
        give('a'),
      ],
    ],
  ])('%s', (_, steps) => expectEnding(steps, { error: { code: 'http', message: ANSWERED + ADVICE } }));
});

describe('a status raises without advice where', () => {
  test.each([
    ['the whole result is returned', [GET, give('r')]],
    ['whole results are collected', [fanOut('result: a', GET), give('a')]],
    ['the call asks for it', [GET.replace('url:', 'raiseForStatus: true, url:'), log('${r.status}')]],
    [
      "only the error's status is tested",
      [GET.replace('result: r', 'result: error, retry: {when: "${error.status == 429}"}')],
    ],
  ])('%s', (_, steps) => expectEnding(steps, { error: { code: 'http', message: ANSWERED } }));
});

test('raiseForStatus: false lets a logged status pass', () =>
  expectEnding([GET.replace('url:', 'raiseForStatus: false, url:'), log('${r.status}')], { logs: ['500'] }));

test('an exit code follows the same rule', async () => {
  const backUp = (more) => `get: {run: back-up, result: r, ${more}}`;
  const message = { $contains: 'add "continue-on-error: true" to the step' };
  await expectEnding([backUp(''), log('${r.exitCode}')], { error: { exitCode: 3, message } }, 'exitCode: 3');
  await expectEnding([backUp('continue-on-error: true'), log('${r.exitCode}')], { logs: ['3'] }, 'exitCode: 3');
  await expectEnding([backUp(''), check('r.exitCode == 3')], { output: 'seen' }, 'exitCode: 3');
});
