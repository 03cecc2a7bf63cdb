import fs from 'node:fs';
import path from 'node:path';
import { DEFAULT_LIMITS, encode } from '@stepwell/expressions';
import { afterEach, expect, test, vi } from 'vitest';
import { findOnPath } from '../src/paths.ts';
import { jsonServer, workbench } from './support.js';

const { workspace, write, call } = workbench();
const ask = (agentCommand, args, more) => call('agent.run', { prompt: 'Count.', ...args }, { agentCommand }, more);
const small = { limits: { ...DEFAULT_LIMITS, valueBytes: 1000 } };
afterEach(() => vi.unstubAllEnvs());

test('a command gets the prompt and the step, and gives a reply and files', async () => {
  const command = `mkdir sub; cat > sub/prompt; ln -s / root; echo thinking >&2
    echo "$STEPWELL_AGENT_NAME $STEPWELL_AGENT_ROLE $STEPWELL_AGENT_MODEL $STEPWELL_AGENT_STEP $STEPWELL_STEP_KEY $REVKA_AUTH_TOKEN $STEPWELL_AGENT_TOKEN"`;
  const args = { agent: 'codex', role: 'critic', model: '$(id)', step: '../x', token: 'a-token', folder: '' };
  const { result, logs } = await ask(command, args, { run: { id: '..', workflow: 'a/b' } });
  expect(result).toMatchObject({
    text: 'codex critic $(id) ../x key-1 *** ***',
    data: {},
    agent: 'codex',
    role: 'critic',
  });
  expect(result.files.map((file) => path.relative(workspace, file))).toEqual([
    expect.stringMatching(/^data\/runs\/a_b\/_\.\/_\._x-\w{12}\/sub\/prompt$/),
  ]);
  expect(fs.statSync(path.dirname(result.path)).mode & 0o777).toBe(0o700);
  expect(fs.readFileSync(result.files[0], 'utf8')).toContain(`${workspace}\n\nCount.`);
  expect(fs.readFileSync(result.path, 'utf8')).toBe(result.text);
  expect(logs).toEqual(['info: thinking']);
});

test('another attempt has the same id and an empty folder, and another call has its own', async () => {
  const attempt = async (idempotencyKey) => (await ask('ls; touch made; echo .', {}, { idempotencyKey })).result;
  const [first, again, other] = [await attempt('a'), await attempt('a'), await attempt('b')];
  expect(again).toEqual({ ...first, text: '.' });
  expect([other.id === first.id, other.path === first.path]).toEqual([false, false]);
});

test('fields are asked for, read and required', async () => {
  const command = `grep -q '^  score: ' && printf 'Done.\\nFINAL_OUTPUT:\\n  score: 2.0\\n'`;
  const data = async (more) => encode((await ask(command, { fields: ['score'], ...more })).value.get('data'));
  expect([await data(), await data({ keepsNumerals: true })]).toEqual(['{"score":2}', '{"score":2.0}']);
  const { error } = await ask(command, { fields: ['a', 'score', 'b'] });
  expect(error.message).toBe('structured_output_missing: a, b');
});

test.each([
  ['echo " "', {}, { code: 'empty_reply' }],
  ['echo Not signed in; exit 3', {}, { code: 'exit', message: 'the agent command exited with code 3: Not signed in' }],
  ['yes', {}, { code: 'limit' }],
  ['echo hi', { trusted: false }, { code: 'untrusted_agent', isPermanent: true }],
  ['echo hi', { folder: 'nowhere' }, { code: 'invalid_arguments' }],
  ['echo hi', { qualityCheck: { treshold: 1 } }, { code: 'invalid_arguments' }],
])('%s with %j fails', async (command, args, error) => {
  expect(await ask(command, args, small)).toMatchObject({ error });
});

test('skills come from the skills folder alone', async () => {
  write('skills/tone.md', 'Be kind.');
  write('skills/world/SKILL.md', 'It rains.');
  write('private.md', 'Not a skill.');
  const skills = ['tone', 'kref://Memory/Skills/world.skilldef?r=2', '../private', 'absent', ''];
  const { result, logs } = await ask('cat', { skills });
  expect(result.text).toMatch(/Be kind\..*It rains\..*Count\.$/s);
  expect(result.text).not.toContain('Not a skill');
  expect(logs).toEqual([expect.stringMatching(/^warn: .*\.\.\/private/), expect.stringMatching(/^warn: .*absent/)]);
});

test('a quality check scores, fails below its threshold, and passes when it breaks', async () => {
  const command = `if [ $STEPWELL_AGENT_ROLE = judge ]; then grep -q '^- is short' && touch own &&
    echo "{\\"score\\": $STEPWELL_AGENT_MODEL, \\"feedback\\": \\"thin\\"}"; else echo '{"quality_score": 1}'; fi`;
  const scoring = (model) => ask(command, { qualityCheck: { criteria: ['is short'], model, threshold: null } });
  expect((await scoring('0.7')).result).toMatchObject({
    data: { quality_score: 0.7, quality_feedback: 'thin' },
    files: [],
  });
  expect((await scoring('0.5')).error.message).toBe('the reply scored 0.5, below the threshold of 0.7: thin');
  const broken = await scoring('7');
  expect([broken.result.data, broken.logs]).toEqual([{}, [expect.stringMatching(/^warn: .*unscored/)]]);
});

test("agents' own commands keep their checks, and take no value for a flag", async () => {
  fs.mkdirSync(path.join(workspace, 'bin'));
  for (const name of ['bash', 'cat']) fs.symlinkSync(findOnPath(name), path.join(workspace, 'bin', name));
  vi.stubEnv('PATH', path.join(workspace, 'bin'));
  const { error } = await ask(undefined);
  expect(error).toMatchObject({
    isPermanent: true,
    message: expect.stringMatching(/"claude".*STEPWELL_AGENT_COMMAND/),
  });

  const unchecked = /^--(dangerously|auto|force)/m;
  const reply = async (args, settings) =>
    (await call('agent.run', { prompt: 'Count.', model: '--help', ...args }, settings)).result.text;
  for (const agent of ['claude', 'codex', 'opencode', 'agy', 'agent']) {
    write(`bin/${agent}`, `#!${findOnPath('bash')}\nprintf '%s\\n' "$@"; cat`);
    const text = await reply({ agent });
    expect(text).toMatch(/^--model=--help$.*^Count\.$/ms);
    expect(text).not.toMatch(unchecked);
    expect(await reply({ agent }, { agentSkipPermissions: true })).toMatch(unchecked);
  }
  expect(await reply({ agent: 'opencode', trusted: false }, { agentSkipPermissions: true })).not.toMatch(unchecked);
});

test.each([
  ['1.19.5', 'run'],
  ['opencode v2.2.5', 'run --standalone'],
  ['opencode v10.0.1', 'run --standalone'],
])('OpenCode %s works within the step', async (version, words) => {
  write('versions/opencode', `#!${findOnPath('bash')}\n[ $1 = --version ] && echo '${version}' || echo "$@"`);
  vi.stubEnv('PATH', [path.join(workspace, 'versions'), process.env.PATH].join(path.delimiter));
  expect((await ask(undefined, { agent: 'opencode' })).result.text).toBe(words);
});

test.runIf(process.platform === 'linux').each([
  ['a child', 'TOOL & wait'],
  ['an orphan', '(TOOL &); sleep 100'],
])('a cancel ends %s that the agent runs in a session of its own', async (_, command) => {
  const controller = new AbortController();
  let pid;
  const log = (line) => {
    pid ??= Number(line);
    controller.abort();
  };
  const tool = `trap "" TERM; sleep 0.1; echo $$ >&2; exec sleep 100`;
  await ask(
    command.replace('TOOL', () => `setsid bash -c '${tool}'`),
    {},
    { signal: controller.signal, log },
  );
  expect(pid).toBeGreaterThan(1);
  const state = () => fs.promises.readFile(`/proc/${pid}/stat`, 'utf8').catch(() => 'gone');
  await expect.poll(state, { timeout: 30_000 }).toMatch(/^gone$|\) Z /);
});

test("a file of the agent's name that cannot be run does not hide the command further along the PATH", async () => {
  write('tools/claude', `#!${findOnPath('bash')}\necho found`);
  write('notes/claude', 'Not a program.');
  fs.chmodSync(path.join(workspace, 'notes/claude'), 0o644);
  const folders = ['notes', 'tools'].map((name) => path.join(workspace, name));
  vi.stubEnv('PATH', [...folders, process.env.PATH].join(path.delimiter));
  expect(await ask(undefined)).toMatchObject({ result: { text: 'found' } });
});

const PARTS = [
  { type: 'thinking', thinking: [{ type: 'text', text: 'Let me see.' }] },
  { type: 'reasoning', text: 'Perhaps two.' },
  { type: 'text', text: '{"count": ' },
  null,
  { type: 'text', text: '3}' },
  { type: 'refusal', refusal: 'no further' },
];
const api = await jsonServer(({ body: { model }, headers }) => {
  if (model === 'busy')
    return [429, { error: { message: `slow down, ${headers.authorization}` } }, { 'retry-after': '7' }];
  if (model === 'odd') return [200, {}];
  if (model === 'parts') return [200, { choices: [{ message: { content: PARTS } }] }];
  return [200, { choices: [{ message: { content: model === 'long' ? 'x'.repeat(5000) : `{"by": "${model}"}` } }] }];
});
const settings = { agentApiUrl: `${api.url}/v1`, agentApiKey: 'sk-of-the-worker', agentApiModel: 'usual' };
const askApi = (args, more) => call('agent.run', { prompt: 'Count.', ...args }, { ...settings, ...more }, small);

test('a model API answers, unless there is a command', async () => {
  vi.stubEnv('OPENAI_API_KEY', 'sk-of-the-user');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'Authorization: Bearer sk-of-the-user');
  expect((await askApi({ trusted: false })).result).toMatchObject({ data: { by: 'usual' }, files: [] });
  expect((await askApi({ model: 'other' }, { agentApiKey: undefined })).result.data).toEqual({ by: 'other' });
  expect((await askApi({}, { agentCommand: 'echo mine' })).result.text).toBe('mine');
  expect(api.requests.splice(0).map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ['/v1/chat/completions', 'Bearer sk-of-the-worker'],
    ['/v1/chat/completions', undefined],
  ]);
});

test("a model API's failure is left to the step's retry, without the key", async () => {
  const message = 'the model API answered 429 slow down, Bearer ***';
  expect((await askApi({ model: 'busy' })).error).toMatchObject({ status: 429, retryAfterMs: 7000, message });
  expect(api.requests).toHaveLength(1);
  expect((await askApi({ model: 'long' })).error.code).toBe('limit');
  expect((await askApi({ model: 'odd' })).error.code).toBe('invalid_response');
});

test('a key that is a plain word stays in what the model says', async () => {
  const { result } = await askApi({ model: 'EMPTY', messages: [] }, { agentApiKey: 'EMPTY' });
  expect(result.data).toEqual({ by: 'EMPTY' });
});

test('a reply in parts is its text parts, without the thinking', async () => {
  const { result, logs } = await askApi({ model: 'parts' });
  expect([result?.text, result?.data]).toEqual(['{"count": 3}', { count: 3 }]);
  expect(logs).toEqual(['warn: the model refused: no further']);
});

test.each([
  [{ agentCommand: 'echo hi', agentApiUrl: 'http://127.0.0.1:1' }, /uses STEPWELL_AGENT_COMMAND/],
  [{}, /Set STEPWELL_AGENT_API_URL/],
])('a conversation is refused by a backend that takes only a prompt', async (settings, message) => {
  const { error } = await call('agent.run', { prompt: 'Count.', messages: [] }, settings);
  expect(error).toMatchObject({ code: 'no_agent', isPermanent: true, message: expect.stringMatching(message) });
});

const talker = await jsonServer(({ body }) => [200, { choices: [{ message: JSON.parse(body.model) }] }]);
/** The server answers with `message`. */
const talk = (message, args, more) =>
  call('agent.run', { ...args, model: JSON.stringify(message) }, { agentApiUrl: talker.url }, more);

test("a conversation's instructions join its system message, and stay out of its result", async () => {
  const messages = [
    { role: 'system', content: 'Speak French.' },
    { role: 'user', content: [{ type: 'text', text: 'Count.' }] },
  ];
  const { result } = await talk({ content: '{"n": 1}' }, { messages, system: 'Be brief.', fields: 'n' });
  expect(talker.requests.at(-1).body.messages).toEqual([
    { role: 'system', content: expect.stringMatching(/^Speak French\.\n\nBe brief\.\n\nEnd .*\n {2}n: <value>$/s) },
    messages[1],
  ]);
  expect([result.data, result.messages]).toEqual([{ n: 1 }, [...messages, { role: 'assistant', content: '{"n": 1}' }]]);
  expect((await talk({}, { messages: null })).error.message).toMatch(/needs a "prompt"/);
});

test("a workflow's masked input is not offered, so its default stays unknown to the model", async () => {
  const inputs = [{ name: 'host' }, { name: 'password', defaultJson: '"hunter2"' }];
  const toolbox = {
    tools: [{ name: 'deploy', target: { workflow: 'deploy' }, fixed: [] }],
    findWorkflow: async () => ({ inputs, maskedInputs: ['password'] }),
  };
  await talk({ content: 'No.' }, { prompt: 'Deploy.', 'x-turn': { past: [], answers: [] } }, { toolbox });
  expect(talker.requests.at(-1).body.tools[0].function.parameters.properties).toEqual({ host: {} });
});

test("a server's loose tool calls go back to it in the API's own form, with what it has added", async () => {
  const toolbox = { tools: [{ name: 'add', target: { action: 'a.b' }, parameters: [{ name: 'n' }], fixed: [] }] };
  const turn = (message, past = [], answers = []) =>
    talk(message, { prompt: 'Add.', 'x-turn': { past, answers } }, { toolbox });
  const tool_calls = [
    { function: { name: 'add', arguments: { n: 1 } }, extra_content: 'signed' },
    { id: 'b', function: { name: 'add', arguments: '{"n"' } },
  ];
  const { result } = await turn({ tool_calls, reasoning_content: 'Hm.' });
  await turn({ content: 'Two.' }, [result.turn], [{ id: 'call_1', result: 2 }]);
  expect(talker.requests.at(-1).body.messages[1]).toEqual({
    role: 'assistant',
    content: null,
    reasoning_content: 'Hm.',
    tool_calls: [
      { id: 'call_1', type: 'function', function: { name: 'add', arguments: '{"n":1}' }, extra_content: 'signed' },
      { id: 'b', type: 'function', function: { name: 'add', arguments: '{}' } },
    ],
  });
  for (const bad of ['add', [{}], Array(129).fill(tool_calls[1])])
    expect((await turn({ tool_calls: bad })).error.code).toBe('invalid_response');
});
