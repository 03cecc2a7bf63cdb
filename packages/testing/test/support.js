import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { listTestFiles, loadSettings, Workspace } from '@stepwell/workspace';
import { onTestFinished } from 'vitest';
import { describeProblems, Runner, Suites, summarise } from '../src/index.ts';

/** Runs all the tests of a workspace. `problems` has the text for each test that failed, by name. */
export async function runWorkspace(dir) {
  const workspace = new Workspace(loadSettings({ workspace: dir }, {}));
  const read = await new Suites(workspace).read(listTestFiles(dir));
  const runner = new Runner(workspace);
  const results = [];
  for (const { file, suite } of read) if (suite) results.push(await runner.run(path.basename(file), suite));
  const tests = results.flatMap(({ file, tests }) => tests.map((test) => [test.name, describeProblems(file, test)]));
  const short = (text) => text.replaceAll(`${path.relative('.', dir)}/`, '').replaceAll(`${dir}/`, '');
  return {
    dir,
    results,
    count: tests.length,
    faults: short(read.map(({ workflowReport = '', report }) => workflowReport + report).join('')),
    problems: Object.fromEntries(
      tests.flatMap(([name, lines]) => (lines.length > 0 ? [[name, lines.join('\n')]] : [])),
    ),
    summary: short(summarise(results, runner.coverage()).join('\n')),
  };
}

export function runFiles(files) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-testing-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), text);
  }
  return runWorkspace(dir);
}

/** `tests` is the list under "tests", from the file's third line on. */
export const run = (workflow, tests, more = {}) =>
  runFiles({ 'workflows/w.yaml': workflow, 'w.test.yaml': `workflow: w\ntests:${tests}`, ...more });
