import path from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings, Workspace } from '../src/index.ts';
import { folderWith } from './support.js';

const SOUND = 'name: report\nsteps: {a: {return: 1}}';

/** The files that can be started, by their paths below `workflows`. */
async function soundOf(files, owner) {
  const dir = folderWith(Object.fromEntries(Object.entries(files).map(([file, text]) => [`workflows/${file}`, text])));
  const owners = new Map(owner ? [['report', `workflows/${owner}`]] : []);
  const loaded = await new Workspace(loadSettings({ workspace: dir }, {})).loadWorkflows(owners);
  return loaded.filter(({ definition }) => definition).map(({ file }) => path.relative(`${dir}/workflows`, file));
}

test.each([
  [
    'the published file',
    { 'a.yaml': SOUND, 'report.yaml': SOUND, 'z-long.yaml': SOUND },
    'z-long.yaml',
    ['z-long.yaml'],
  ],
  [
    'the published folder',
    { 'a/report.yaml': SOUND, 'shop/report.yaml': SOUND },
    'shop/report.yaml',
    ['shop/report.yaml'],
  ],
  ['a published file with a fault', { 'z.yaml': `${SOUND}\nstepz: 1`, 'report.yaml': SOUND }, 'z.yaml', []],
  ['a published file that is not YAML', { 'z.yaml': '{', 'report.yaml': SOUND }, 'z.yaml', []],
  ['the other, once the published file is gone', { 'b.yaml': SOUND }, 'a.yaml', ['b.yaml']],
  [
    'the other, once it is renamed',
    { 'a.yaml': SOUND.replace('report', 'old'), 'b.yaml': SOUND },
    'a.yaml',
    ['a.yaml', 'b.yaml'],
  ],
  [
    'the file of that name',
    { 'a.yaml': SOUND, 'report-draft.yaml': SOUND, 'report.yaml': SOUND },
    undefined,
    ['report.yaml'],
  ],
  ['the shorter path', { 'Copy of shop/r.yaml': SOUND, 'shop/r.yaml': SOUND }, undefined, ['shop/r.yaml']],
])('a name belongs to %s', async (_, files, owner, sound) => {
  expect(await soundOf(files, owner)).toEqual(sound);
});
