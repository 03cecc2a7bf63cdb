// Entities, through flow files, on the embedded database and on a server.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { canRun, servers } from '../support/fixtures.js';
import { startService } from '../support/service.js';
import { Site } from '../support/site.js';

const SECRET = 'made-up-entity-secret';
const BINARY = Buffer.from([0xff, 0, 0xfe, 1]);
const calling = (verb) => `secrets: [KEY]
steps:
  attempt:
    try: {steps: {act: {call: entity.${verb}, args: "\${args}", result: answer}}}
    except: {as: error, steps: {caught: {return: "\${error}"}}}
  done: {return: "\${answer}"}`;

const FILES = {
  'stepwell.yaml': 'limits: {valueBytes: 64KiB}',
  ...Object.fromEntries(
    ['publish', 'resolve', 'tag', 'deprecate'].map((verb) => [`workflows/${verb}.yaml`, calling(verb)]),
  ),
  'workflows/leak.yaml': `secrets: [KEY]
steps: {a: {call: entity.publish, args: {name: "a \${secrets.KEY}", kind: leak, content: "b \${secrets.KEY}", metadata: {c: "\${secrets.KEY}"}}}}`,
  'workflows/many.yaml': `steps:
  each: {parallel: {in: "\${args.names}", as: name, steps: {a: {call: entity.publish, args: {name: "\${name}", kind: many}}}}}`,
  'workflows/spaces.yaml': `steps:
  a: {call: entity.publish, args: {name: a, kind: spaced}, result: a}
  b: {call: entity.publish, args: {name: b, kind: spaced, space: "\${args.space}"}, result: b}
  c: {call: entity.resolve, args: {kind: spaced, mode: all}, result: c}
  d: {return: "\${[a.entity_kref, b.entity_kref, c.count]}"}`,
  'out/notes.md': `\ufeffkey: ${SECRET}`,
  'out/blob.bin': BINARY,
  'out/leaky.bin': Buffer.concat([BINARY, Buffer.from(SECRET)]),
  'out/large.txt': 'x'.repeat(70_000),
};

describe.each(['embedded', 'postgres'].filter(canRun))('entities, %s', (mode) => {
  let site;
  let service;
  beforeAll(async () => {
    site = (await Site.create(mode, servers ?? {})).write(FILES);
    service = await startService(site, [], { env: { KEY: SECRET } });
  });
  afterAll(() => site.close());
  const call = async (workflow, inputs) => service.sdk.result((await service.sdk.start(workflow, inputs)).id);

  test("a flow file's space is `default`, unless it names one", async ({ expect }) => {
    expect(await call('spaces', { space: 'team' })).toEqual(['kref://default/a.spaced', 'kref://team/b.spaced', 1]);
    for (const space of [null, '/'])
      expect(await call('spaces', { space })).toEqual(['kref://default/a.spaced', 'kref://default/b.spaced', 2]);
  });

  test('a revision is found with its metadata and its text, whole', async ({ expect }) => {
    const [name, odd] = ['Part 1: 양자/각성?r=2&a 100%41.', 'nul\0 half\ud83d'];
    const published = await call('publish', {
      name,
      kind: 'a.b',
      content: odd,
      metadata: { [odd]: odd, n: 7 },
      step: 'out',
    });
    const kref = 'kref://default/Part%201%3A%20양자%2F각성%3Fr%3D2%26a%20100%2541..a%2Eb';
    expect(published).toMatchObject({
      entity_kref: kref,
      entity_artifact_kref: `${kref}?r=1&a=out.txt`,
      entity_tag: 'ready',
    });
    expect(await call('resolve', { kind: 'a.b', space: '', namePattern: '' })).toMatchObject({
      found: true,
      name: `${name}.a.b`,
      revision_kref: `${kref}?r=1`,
      artifact_content: odd,
      [odd]: odd,
      n: '7',
      item_metadata: { n: '7', source_step: 'out', source_workflow: 'publish' },
    });
    expect(await call('tag', { kref, tag: 'seen' })).toEqual({
      revision_kref: `${kref}?r=1`,
      new_tag: 'seen',
      tagged: true,
    });
  });

  test('the most recently tagged revision wins, until it is deprecated', async ({ expect }) => {
    const publish = (name, more) => call('publish', { name, kind: 'plan', space: '/s//t/', ...more });
    const found = async (more) =>
      (await call('resolve', { kind: 'plan', space: 's', failIfMissing: false, ...more })).revision_kref;
    await publish('a', { tag: 'draft' });
    await publish('a');
    await publish('b');
    await publish('c', { space: 'st' });
    expect(await found()).toBe('kref://s/t/b.plan?r=1');
    expect(await call('tag', { kref: 'kref://s/t/a.plan', tag: 'ready', untag: 'draft' })).toMatchObject({
      previous_tag: 'draft',
    });
    expect([await found(), await found({ tag: 'draft' })]).toEqual(['kref://s/t/a.plan?r=1', undefined]);
    expect(await found({ tag: 'latest', namePattern: '[!b-z].pl?n' })).toBe('kref://s/t/a.plan?r=2');
    expect(await found({ namePattern: `${'*a'.repeat(240)}[]\\^-]` })).toBeUndefined();
    expect(await call('resolve', { kind: 'plan', space: 's', mode: 'all' })).toMatchObject({
      item_krefs: 'kref://s/t/b.plan,kref://s/t/a.plan',
      entities: [{ tags: ['latest', 'ready'] }, { number: 1, tags: ['ready'] }],
    });
    expect(await call('deprecate', { kref: 'kref://s/t/a.plan' })).toMatchObject({ deprecated: 'true' });
    expect(await found()).toBe('kref://s/t/b.plan?r=1');
    await publish('a');
    expect(await found()).toBe('kref://s/t/a.plan?r=3');
  });

  test('metadata goes to the level that is named, and fields pick from it', async ({ expect }) => {
    await call('publish', { name: 'x', kind: 'level', metadata: { a: '1' }, metadataTarget: 'item' });
    await call('publish', { name: 'x', kind: 'level', metadata: { b: '2' }, metadataTarget: 'artifact' });
    const pick = (metadataSource) => call('resolve', { kind: 'level', fields: ['a', 'b'], metadataSource });
    expect([await pick('item'), await pick(), await pick('artifact')]).toMatchObject([
      { a: '1', b: '' },
      { a: '', b: '' },
      { a: '', b: '2' },
    ]);
    expect(await call('resolve', { kind: 'level', artifactName: 'other' })).toMatchObject({ artifact_found: false });
  });

  test('files are attached, and secrets are not', async ({ expect }) => {
    const attach = (file) => call('publish', { name: 'f', kind: 'file', folder: 'out', file });
    await attach('blob.bin');
    expect(await call('resolve', { kind: 'file' })).toMatchObject({
      artifact_name: 'blob.bin',
      artifact_content: BINARY.toString('base64'),
    });
    await attach('notes.md');
    expect((await call('resolve', { kind: 'file' })).artifact_content).toBe('\ufeffkey: ***');
    for (const file of ['leaky.bin', 'absent', '.', 'nul\0']) expect((await attach(file)).code).toBe('bad_file');
    expect((await attach('large.txt')).code).toBe('limit');
    await call('leak');
    expect(await call('resolve', { kind: 'leak' })).toMatchObject({
      name: 'a ***.leak',
      artifact_content: 'b ***',
      c: '***',
    });
  });

  test('a bad argument, or too large a result, is a failure that the step can catch', async ({ expect }) => {
    const wide = (length) =>
      Array.from({ length }, (_, at) => String.fromCharCode(0x4e00 + ((at * 7919) % 20_000))).join('');
    const longest = { name: wide(500), kind: wide(100), tag: wide(100), space: wide(250) };
    expect((await call('publish', longest)).entity_name).toBe(longest.name);
    await call('publish', { name: 'x', kind: 'large', metadata: { a: 'x'.repeat(40_000) } });
    for (const [verb, args, code] of [
      ...['nul\0', 'half\ud83d', '', wide(501), ['x']].map((name) => [
        'publish',
        { name, kind: 'k' },
        'invalid_arguments',
      ]),
      ['publish', { name: 'x', kind: 'large', metadata: { b: 'x'.repeat(40_000) } }, 'limit'],
      ['resolve', { kind: 'large' }, 'limit'],
      ['resolve', { kind: 'large', mode: 'all' }, 'limit'],
      ['resolve', { kind: 'k', namePattern: '[z-a]' }, 'invalid_arguments'],
      ['resolve', { kind: 'absent' }, 'not_found'],
      ['tag', { kref: 'x', tag: 't' }, 'invalid_arguments'],
      ['tag', { kref: 'kref://default/x.large?r=2', tag: 't' }, 'not_found'],
      ['deprecate', { kref: 'kref://no/such.thing' }, 'not_found'],
    ])
      expect([verb, (await call(verb, args)).code]).toEqual([verb, code]);
  });

  test.runIf(mode === 'postgres')(
    'workers that publish the same items in opposite orders never deadlock',
    async ({ expect }) => {
      const other = await site.serve(['worker']);
      const names = Array.from({ length: 40 }, (_, n) => `n${n}`);
      await Promise.all([0, 1, 2, 3, 4, 5].map((n) => call('many', { names: n % 2 ? names : names.toReversed() })));
      expect(await site.sql(`select distinct last_revision from stepwell.entities where kind = 'many'`)).toEqual([
        { last_revision: 6 },
      ]);
      expect(service.child.said + other.child.said).not.toContain('deadlock');
    },
  );
});
