// A number keeps its digits on every way into a run and out of it.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';
import { until } from '../support/until.js';

const DATA = '{"id":9123456789012345678,"huge":123456789012345678901234567890,"rate":1.123456789012345678,"tenth":0.1}';
const ECHO = 'steps: {end: {return: "${args}"}}';

describe('numbers', () => {
  let site, service;
  beforeAll(async () => {
    site = (await Site.create('embedded')).write({
      'workflows/echo.yaml': ECHO,
      'workflows/typed.yaml': `args: {id: {type: integer}}\ntriggers: [{webhook: {secret: HOOK}}]\n${ECHO}`,
      'actions/own.mjs':
        'export const next = (data) => ({ ...data, id: data.id + 1n, twice: data.rate * 2, text: `${data.rate}` });',
      'pass.js': `export function main(data) {
        g.store.put('c', data.id, data);
        return [g.store.get('c', String(data.id)).data, data instanceof Object];
      }`,
      'older.js': `export function main(data) {
        g.store.put('d', 'k', { text: 'x'.repeat(12e6) + ' 550e8400', id: data.id });
        g.queue.enqueue('q', 1, { group: data.id });
        return [JSON.stringify(data), g.store.search('d', String(data.id)).length];
      }`,
      'float.lua':
        "return { math.floor(g.input.rate), string.format('%.2f', g.input.rate), tonumber(g.input.rate) > 1 }",
      'views/one.json':
        '{"title": "One", "queue": "ids", "filter": {"data.id": 9123456789012345678}, "columns": [{"title": "N", "path": "data.n"}]}',
      'json.js': `export function main(data) {
        const again = JSON.parse(JSON.stringify(data), (_, part) => part);
        if (JSON.stringify(data, ['rate', 'id']) !== '{"rate":' + data.rate.toString() + ',"id":' + data.id + '}') throw new Error('keys');
        JSON.parse('{"a":1,"id":' + data.id + '}', function (key) { if (key === 'a' && this.id !== data.id) throw new Error('holder'); });
        again.id = [String(data.id)].map(JSON.parse)[0];
        again.huge = BigInt(JSON.parse(String(data.huge), (_, part, { source }) => source));
        BigInt.prototype.toJSON = function () { return String(this); };
        return [again, JSON.stringify([5n])];
      }`,
      'format.lua': "return string.format('%s %.1f%% %s', g.input.rate, g.input.rate, g.input.huge)",
      'pass.lua': 'return { g.input, g.input.id + 1, g.input.rate * 2, tostring(g.input.huge) }',
    });
    site.env.HOOK = 'made-up';
    service = await startService(site);
    await until(async () => (await service.ok('workflows')).data.length === 2);
  });
  afterAll(() => site.close());

  const outputOf = async (source, inputs = DATA) => {
    const { text } = await service.api('runs?wait=60', {
      body: `{"source":${JSON.stringify(source)},"inputs":${inputs}}`,
    });
    return /"output":(.*),"error"|"output":(.*)\}$/.exec(text)?.slice(1).join('') ?? text;
  };
  const through = (step) => outputOf(`steps: {one: {${step}, result: got}, end: {return: "\${got}"}}`);

  test('in a flow file, a job file and a graph file', async ({ expect }) => {
    expect(await outputOf(`steps: {end: {return: ${DATA}}}`, '{}')).toContain(DATA);
    const job = `params: [{name: id, type: number}]\nsteps: [{name: a, run: 'echo "[$PARAMS_ID]"'}]`;
    expect(await outputOf(job, '{"id":9123456789012345678}')).toContain('[9123456789012345678]');
    const graph =
      'steps: [{id: a, type: shell, shell: {command: "echo ${inputs.rate} ${inputs.id}"}}, {id: b, type: output, output: {template: "${a.output}"}}]';
    expect(await outputOf(graph)).toContain('1.123456789012345678 9123456789012345678');
  });

  test('through a child, the store and a command', async ({ expect }) => {
    expect(await through('call: workflow.run, args: {name: echo, inputs: "${args}"}')).toContain(DATA);
    expect(await through('call: store.set, args: {key: k, value: "${args}"}')).toContain(DATA);
    const source =
      'steps: {one: {run: echo "$DATA", env: {DATA: "${args}"}, result: got}, end: {return: "${got.output}"}}';
    expect(await outputOf(source)).toContain(DATA);
  });

  test("through a script's own JSON and formats", async ({ expect }) => {
    const steps = ['json.js', 'format.lua'].map(
      (path, at) => `s${at}: {call: script.run, args: {path: ${path}, input: ${DATA}}, result: r${at}}`,
    );
    const source = `steps: {${steps}, end: {return: "\${[json.encode(r0[0]), r0[1], r1]}"}}`;
    expect((await service.ok('runs?wait=60', { source })).output).toEqual([
      DATA,
      '["5"]',
      '1.123456789012345678 1.1% 123456789012345678901234567890',
    ]);
  });

  test("in a view's filter", async ({ expect }) => {
    const add = (n) => `s${n}: {call: queue.enqueue, args: {queue: ids, data: {id: 912345678901234567${n}, n: ${n}}}}`;
    await service.ok('runs?wait=60', { source: `steps: {${[7, 8, 9].map(add)}}` });
    expect((await service.ok('views/one/rows')).data.map(({ cells }) => cells)).toEqual([[8]]);
  });

  test("through the user's code", async ({ expect }) => {
    expect(await through('call: own.next, args: "${args}"')).toContain(
      `${DATA.replace('678,', '679,').slice(0, -1)},"twice":2.2469135780246914,"text":"1.123456789012345678"}`,
    );
    expect(await through('call: script.run, args: {path: pass.js, input: "${args}"}')).toContain(`[${DATA},true]`);
    expect(await through('call: script.run, args: {path: pass.lua, input: "${args}"}')).toContain(
      '[{"huge":123456789012345678901234567890,"id":9123456789012345678,"rate":1.123456789012345678,"tenth":0.1},' +
        '9123456789012345679,2.2469135780246914,"123456789012345678901234567890"]',
    );
  });

  test('in scripts that treat them as text or as floats', async ({ expect }) => {
    expect(await through('call: script.run, args: {path: older.js, input: "${args}"}')).toContain(
      JSON.stringify([DATA, 1]),
    );
    expect(await through('call: script.run, args: {path: float.lua, input: "${args}"}')).toContain('[1,"1.12",true]');
  });

  test('in an input that is text, and at the limit of a param', async ({ expect }) => {
    const id = '{"id":9007199254740993}';
    expect(await outputOf(`args: {id: {type: string}}\n${ECHO}`, id)).toContain('{"id":"9007199254740993"}');
    const job = (max) => `params: [{name: id, type: number, max: ${max}}]\nsteps: [{name: a, run: echo 71}]`;
    expect(await outputOf(job('9007199254740993'), id)).toMatch(/^71/);
    expect(await outputOf(job('9007199254740992'), id)).toContain('must be at most');
  });

  test('through the SDK, a webhook and MCP', async ({ expect }) => {
    const { sdk, api } = service;
    expect(await sdk.result((await sdk.start('typed', { id: 9123456789012345678n })).id)).toEqual({
      id: 9123456789012345678n,
    });
    expect(await sdk.result((await api('/hooks/typed', { body: DATA })).json.id)).toEqual({ id: 9123456789012345678n });
    const call = `{"name":"stepwell_start","arguments":{"workflow":"echo","inputs":${DATA}}}`;
    const { text } = await api('/mcp', {
      body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${call}}`,
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    });
    expect(text).toContain(JSON.stringify(`"output":${DATA}`).slice(1, -1));
  });

  test('in an error, and in a test', async ({ expect }) => {
    await service.api('runs?wait=60', {
      body: { id: 'raised', source: `steps: {no: {raise: {message: no, data: ${DATA}}}}` },
    });
    expect((await site.cli('show', 'raised', '--json')).stdout).toContain(DATA);
    const wanting = (id) =>
      `workflow: typed\ntests: [{name: t, inputs: {id: 9007199254740993}, expect: {output: {id: ${id}}}}]`;
    site.write({ 'same.test.yaml': wanting('9007199254740993'), 'near.test.yaml': wanting('9007199254740992') });
    expect((await site.cli('test', 'same.test.yaml')).exitCode).toBe(0);
    expect((await site.cli('test', 'near.test.yaml')).stdout).toContain('+ id: 9007199254740993');
  });
});
