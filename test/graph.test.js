// Graph files, through a served workspace.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { canRun, servers } from './support/fixtures.js';
import { startService } from './support/service.js';
import { ROOT, Site } from './support/site.js';
import { until } from './support/until.js';

const ENV = {
  TOKEN: 'made-up-graph-token',
  PLAIN: 'made-up-plain-value',
  STEPWELL_AUTH_HUB_WORK: 'made-up-credential',
};

/** Stands in for an agent. It logs each prompt, and waits while there is a file called "hold". */
const AGENT = `
import fs from 'node:fs';
const prompt = fs.readFileSync(0, 'utf8');
const at = (name) => new URL(name, import.meta.url);
fs.appendFileSync(at('prompts.jsonl'), JSON.stringify({ step: process.env.STEPWELL_AGENT_STEP, prompt }) + '\\n');
while (prompt.includes('second job') && !prompt.includes('You lead') && fs.existsSync(at('hold'))) await new Promise((go) => setTimeout(go, 20));
const say = (fields) => console.log('FINAL_OUTPUT:\\n' + JSON.stringify(fields));
if (prompt.includes('in round 1')) say({ action: 'delegate', subtask: 'first job' });
else if (prompt.includes('in round 2')) say({ action: 'delegate', subtask: 'second job' });
else if (prompt.includes('in round 3')) say({ action: 'finish', summary: 'all done' });
else if (prompt.includes('You moderate')) say({ next: prompt.includes('"round":1') ? 'end' : 'critic' });
else if (prompt.includes('You close')) say({ summary: 'brief', conclusion: 'go', consensus: 'yes' });
else if (prompt.includes('Your part:\\nbad')) process.exit(1);
else if (prompt.includes('score it')) fs.writeFileSync('notes.md', 'x'), console.log('FINAL_OUTPUT:\\n  score: 2.0');
else console.log('reply');
`;

const WORKFLOWS = {
  quoting: `steps:
  - id: show
    type: shell
    shell:
      command: |
        printf '%s|' \${inputs.text} "\${inputs.text}" '\${inputs.text}'
        cat <<EOF
        \${inputs.text}
        EOF
        cat <<'EOF'
        $HOME \${{ inputs.text }}
        EOF
outputs: {text: "\${show}"}`,
  values: `inputs: [{name: ratio, type: number}]
steps:
  - id: py
    type: python
    python:
      args: {n: "\${sum.output_data.double}"}
      code: |
        import json, sys
        given = json.load(sys.stdin)
        json.dump({"arg": given["args"]["n"], "half": given["context"]["step_results"]["sum"]["double"] / 2}, sys.stdout)
  - {id: sum, type: compute, compute: {outputs: {double: "\${{ inputs.ratio * 2 }}"}}}
  - {id: soft, type: shell, shell: {command: "echo oops >&2; exit 3", allow_failure: true}}
  - {id: own, type: image, image: {prompt: "a \${py.output_data.half}"}}
  - id: say
    type: output
    output: {template: "\${py.output_data.arg} \${soft.output_data.exit_code} \${{ soft.error.strip() }} \${own} \${own.output_data.count} \${typo}"}`,
  parent: 'steps: {a: {call: workflow.run, args: {name: whole}, result: got}, b: {return: "${got.n + 1}"}}',
  whole: 'steps: [{id: a, type: compute, compute: {outputs: {n: 2.0}}}]\noutputs: {n: "${{ a.output_data.n }}"}',
  environment: `secrets: [TOKEN]
env: {GREETING: "hello \${inputs.who}"}
steps:
  - {id: size, type: compute, compute: {outputs: {n: "\${{ len(env.PLAIN) }}", next: "\${{ outputs.n + 1 }}"}}}
  - {id: pick, type: conditional, condition: "env.PLAIN contains plain", on_true: use}
  - id: use
    type: shell
    shell: {auth: "hub:work", command: 'test -n \${env.PLAIN}; echo \${env.TOKEN} $REVKA_AUTH_TOKEN $GREETING \${env.STEPWELL_TOKEN}.'}
outputs: {n: "\${{ size.output_data.next }}", said: "\${use}", greeting: "\${env.GREETING}"}`,
  review: `steps:
  - {id: ask, type: human_approval, human_approval: {message: "Is \${polish} good?", on_reject_goto: draft, on_reject_max: 1}}
  - {id: draft, type: output, output: {template: "draft \${rejection.count} \${rejection.feedback}"}}
  - {id: polish, type: output, output: {template: "\${draft}"}}
  - {id: title, type: human_input, depends_on: [ask], human_input: {prompt: Name it}}
  - {id: done, type: output, output: {template: "\${title}: \${polish} (\${rejection.count})"}}`,
  hopeless: `steps:
  - {id: both, type: parallel, parallel: {steps: [ask, bad]}}
  - {id: ask, type: human_approval}
  - {id: bad, type: shell, shell: {command: exit 1}}`,
  doomed: `steps:
  - {id: ask, type: human_approval}
  - {id: early, type: shell, shell: {command: "echo early >> marks"}}
  - {id: late, type: shell, depends_on: [early], shell: {command: "echo late >> marks; test -e mended"}}`,
  chain: `steps:
  - {id: a, type: shell, shell: {command: "echo a >> chain; wc -l < chain"}}
  - {id: b, type: shell, shell: {command: "echo b >> chain; echo \${a}"}}
  - {id: c, type: output, output: {template: "\${{ int(b.output) }}"}}`,
  teams: `secrets: [TOKEN]
steps:
  - {id: first, agent: {prompt: score it, output_fields: [score]}}
  - {id: next, type: handoff, handoff: {from_step: first, task: go on}}
  - {id: wide, type: map_reduce, map_reduce: {task: "count \${env.TOKEN}", splits: [one, bad, three]}}
  - {id: talk, type: group_chat, group_chat: {topic: tides, participants: [author, critic]}}
outputs:
  score: "\${first.output_data.score}"
  files: "\${{ first.files }}"
  from: "\${{ next.output_data.from_agent_id == first.agent_id }}"
  mappers: "\${wide.output_data.successful_mappers}/\${wide.output_data.total_splits} \${wide}"
  talk: "\${talk} \${talk.output_data.consensus} \${talk.output_data.speaker_order}"`,
  lead: 'steps: [{id: lead, type: supervisor, supervisor: {task: ship}}]\noutputs: {said: "${lead}", n: "${{ len(lead.output_data.work_history) }}"}',
  messages: `steps:
  - {id: peer, type: a2a, a2a: {url: "\${inputs.url}", message: ping}}
  - {id: mail, type: email, email: {to: a@example.com, subject: "Re: \${{ peer.output.strip() }}", body: x, dry_run: true}}
  - {id: tell, type: notify, notify: {channels: [team], message: "\${mail}"}}
  - {id: keep, type: output, output: {template: x, entity_name: n, entity_kind: note, entity_space: "Lab/\${inputs.team}"}}
  - {id: mark, type: tag, tag_step: {item_kref: "\${keep.output_data.entity_kref}", tag: published}}
  - {id: find, type: resolve, depends_on: [mark], resolve: {kind: note, space: Lab}}
  - {id: drop, type: deprecate, depends_on: [find], deprecate_step: {item_kref: "\${find.output_data.item_kref}", reason: old}}
outputs: {said: ["\${tell}", "\${mark}", "\${find}", "\${drop}"]}`,
  listener: `triggers: [{on_kind: digest, input_map: {which: "\${trigger.entity_name}"}}]
inputs: [{name: which}, {name: issue}]
steps: [{id: say, type: output, output: {template: "\${inputs.which} \${inputs.issue} \${trigger.metadata.issue} \${trigger.tag}"}}]`,
};

describe('graph files', () => {
  let site;
  let service;
  const serve = async () => {
    service = await startService(site, [], {
      env: {
        ...ENV,
        STEPWELL_AGENT_COMMAND: `node ${site.dir}/agent.mjs`,
        STEPWELL_CHANNELS_TEAM: `${site.witness.url}/team`,
      },
    });
  };
  beforeAll(async () => {
    site = await Site.create(canRun('postgres') ? 'postgres' : 'embedded', servers ?? {});
    site.write({
      ...Object.fromEntries(Object.entries(WORKFLOWS).map(([name, text]) => [`workflows/${name}.yaml`, text])),
      'workflows/digest.yaml': fs.readFileSync(path.join(ROOT, 'examples/workflows/digest.yaml')),
      'actions/image.mjs': 'export const generate = ({ prompt }) => ({ output: `<${prompt}>`, count: 1 });',
      'agent.mjs': AGENT,
    });
    await serve();
  });
  afterAll(() => site.close());

  const start = async (name, inputs) => (await service.sdk.start(name, inputs)).id;
  const ended = (id) => service.ok(`runs/${id}?wait=60`);
  const result = async (name, inputs) => service.sdk.result(await start(name, inputs));
  const asked = (id, text) =>
    until(async () => (await service.ok(`runs/${id}/why`)).answer.includes(text), `it asks ${text}`);
  const read = (name) =>
    fs.existsSync(path.join(site.dir, name)) ? fs.readFileSync(path.join(site.dir, name), 'utf8') : undefined;
  const promptsOf = (step) =>
    (read('prompts.jsonl') ?? '')
      .split('\n')
      .filter(Boolean)
      .map(JSON.parse)
      .filter((one) => one.step === step)
      .map(({ prompt }) => prompt);

  test('keep an input as text in a command, however it is quoted', async ({ expect }) => {
    for (const text of ["it's", 'two\nEOF\nlines', '*', '$(touch marker) `touch marker`', '${inputs.text} "\\']) {
      expect(await result('quoting', { text })).toEqual({ text: `${`${text}|`.repeat(3)}${text}\n$HOME ${text}\n` });
    }
    expect(read('marker')).toBeUndefined();
  });

  test('keep 2.0 a float through the API, a checkpoint and Python, but not for a flow', async ({ expect }) => {
    const { id, output } = await service.ok('workflows/values/runs?wait=60', '{"inputs": {"ratio": 2.0}}');
    expect(output).toBe('4.0 3 oops <a 2.0> 1 ${typo}');
    const { diagnostics, steps } = await service.ok(`runs/${id}/steps`);
    expect(diagnostics).toEqual([{ path: 'say', message: expect.stringContaining('"typo" is unknown') }]);
    expect(steps.map(({ path, does }) => `${path} ${does}`)).toEqual([
      'py python',
      'sum compute',
      'soft shell',
      'own image',
      'say output',
    ]);
    expect(await result('parent')).toBe(3);
  });

  test('read the environment on the worker, and store none of it', async ({ expect }) => {
    expect(await result('environment', { who: 'you' })).toEqual({
      n: 20,
      said: '*** *** hello you .\n',
      greeting: 'hello you',
    });
    if (!site.databaseUrl) return;
    const tables = await site.sql("select tablename from pg_tables where schemaname = 'stepwell'");
    const rows = await site.sql(
      tables.map(({ tablename }) => `select t::text from stepwell.${tablename} t`).join(' union all '),
    );
    expect(JSON.stringify(rows)).not.toMatch(/made-up/);
  });

  test('go back on a rejection, are cancelled by one too many, and ask again when replayed', async ({ expect }) => {
    const id = await start('review');
    await asked(id, 'Is draft 0');
    await service.ok(`runs/${id}/reject`, { feedback: 'shorter' });
    await asked(id, 'Is draft 1 shorter');
    await service.ok(`runs/${id}/reject`, {});
    expect((await ended(id)).status).toBe('cancelled');
    await service.sdk.replay(id);
    await asked(id, 'Is draft 1 shorter');
    await service.ok(`runs/${id}/approve`, {});
    await asked(id, 'to answer "Name it"');
    await service.ok(`runs/${id}/approve`, { feedback: 'Tides' });
    expect((await ended(id)).output).toBe('Tides: draft 1 shorter (2)');
    const fork = await service.sdk.replay(id, { from: 'done' });
    await asked(fork.id, 'Is draft 1 shorter');
    await service.ok(`runs/${fork.id}/approve`, {});
    expect(await service.sdk.result(fork.id)).toBe('Tides: draft 1 shorter (2)');
  });

  test('fail without waiting for a person, and replay only the failed step', async ({ expect }) => {
    expect((await ended(await start('hopeless'))).error.step).toBe('bad');
    const id = await start('doomed');
    expect((await ended(id)).error).toMatchObject({ step: 'late', code: 'exit', line: 4 });
    const source = WORKFLOWS.doomed.replace('[early]', '[early, ask]');
    expect((await service.api(`runs/${id}/replay`, { body: { source } })).json.detail).toMatch(/makes "late" wait/);
    site.write({ mended: '' });
    await service.sdk.replay(id);
    await asked(id, 'to approve');
    await service.ok(`runs/${id}/approve`, {});
    expect([(await ended(id)).status, read('marks')]).toEqual(['completed', 'early\nlate\nlate\n']);
  });

  test('start a new run at a step, with the results from before it', async ({ expect }) => {
    const first = await start('chain');
    await ended(first);
    const { id } = await service.sdk.replay(first, { from: 'b' });
    expect([await service.sdk.result(id), read('chain')]).toEqual(['1', 'a\nb\nb\n']);
  });

  test('run agents alone and in teams', async ({ expect }) => {
    const output = await result('teams');
    expect(output).toEqual({
      score: '2.0',
      files: [expect.stringMatching(/notes\.md$/)],
      from: true,
      mappers: '2/3 reply',
      talk: "Summary: brief\nConclusion: go YES ['critic']",
    });
    expect(promptsOf('next')).toEqual([expect.stringContaining(output.files[0])]);
    expect(promptsOf('wide').map((prompt) => prompt.includes(ENV.TOKEN))).toEqual(Array(4).fill(true));
    expect(promptsOf('wide').at(-1)).toMatch(/Part 1 \(one\):\nreply\n\nPart 3/);
  });

  test('send messages and keep entities', async ({ expect, onTestFinished }) => {
    const peer = http.createServer((_request, response) =>
      response.end(
        JSON.stringify({
          jsonrpc: '2.0',
          result: { id: 't', status: { state: 'completed' }, artifacts: [{ parts: [{ type: 'text', text: 'pong' }] }] },
        }),
      ),
    );
    await once(peer.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => peer.close().closeAllConnections());
    expect((await result('messages', { team: 'A', url: `http://127.0.0.1:${peer.address().port}` })).said).toEqual([
      "DRY RUN: would send 'Re: pong' to ['a@example.com']",
      'Tagged kref://Lab/A/n.note: published',
      "Resolved kind='note' tag='published' space='Lab' → n.note",
      'Deprecated kref://Lab/A/n.note (old)',
    ]);
    expect(site.witness.count('team')).toBe(1);
  });

  test('continue from the entity of the run before, and start the workflows that listen for it', async ({ expect }) => {
    for (const issue of [1, 2, 3])
      expect(await result('digest')).toMatch(new RegExp(`^Digest ${issue}: the disk is \\d+% full`));
    const runs = await until(async () => {
      const { data } = await service.ok('runs?workflow=listener');
      return data.length === 3 && data;
    });
    const said = await Promise.all(runs.map(({ id }) => service.sdk.result(id)));
    expect(said.toSorted()).toEqual([1, 2, 3].map((issue) => `weekly ${issue} ${issue} ready`));
  });

  test("take a folder from Revka's callers, and refuse to run one step alone", async ({ expect }) => {
    site.write({ 'elsewhere/chain': 'x\n' });
    const { run_id } = await service.ok('/api/workflows/run/chain', { cwd: 'elsewhere' });
    expect(await service.sdk.result(run_id)).toBe('2');
    expect((await service.api('/api/workflows/run/chain', { body: { target_step_id: 'a' } })).status).toBe(400);
  });

  test("repeat none of a supervisor's finished turns after a crash", async ({ expect }) => {
    site.write({ hold: '' });
    const id = await start('lead');
    await until(() => promptsOf('lead').length === 4);
    await service.crash();
    fs.rmSync(path.join(site.dir, 'hold'));
    await serve();
    expect(await service.sdk.result(id)).toEqual({ said: 'all done', n: 2 });
    const turns = promptsOf('lead').map((prompt) => /in round \d|\w+ job/.exec(prompt)[0]);
    expect(turns).toEqual(['in round 1', 'first job', 'in round 2', 'second job', 'second job', 'in round 3']);
  });
});
