import fs from 'node:fs';
import path from 'node:path';
import { describeProblems, type FileResult, Runner, Suites, summarise, toJunit } from '@stepwell/testing';
import { isFolder, isTestFile, listTestFiles, type Settings, Workspace } from '@stepwell/workspace';
import { UsageError } from '../errors.ts';
import { EXIT, type Outcome } from '../exit.ts';
import { hostActions } from '../host-actions.ts';
import { commandFor } from '../output/command-line.ts';
import { paint, print, printable, say } from '../output/terminal.ts';

export interface TestOptions {
  readonly junit?: string;
  readonly name?: string;
}

export async function test(settings: Settings, paths: readonly string[], options: TestOptions): Promise<Outcome> {
  const { junit, name } = options;
  const workspace = new Workspace(settings);
  const read = await new Suites(workspace).read(findFiles(settings, paths));
  for (const report of new Set(read.flatMap(({ workflowReport = '', report }) => [workflowReport, report])))
    if (report) say(report);

  hostActions(workspace);
  const runner = new Runner(workspace);
  const results: FileResult[] = [];
  for (const { file, suite, report, workflowReport = '' } of read) {
    const faults = `${workflowReport}\n${report}`.trim();
    const result = suite ? await runner.run(file, suite, name) : { file, tests: [], faults };
    results.push(result);
    if (result.tests.length > 0) await print(describeFile(result));
  }
  const tests = results.flatMap((result) => result.tests);
  const hasFaults = read.some(({ suite }) => !suite);
  if (tests.length === 0 && !hasFaults) throw new UsageError(`No test has "${name}" in its name.`);
  await print(`${printable(summarise(results, name ? [] : runner.coverage()).join('\n'))}\n`);
  if (junit !== undefined) writeReport(junit, toJunit(results));
  return outcomeOf(results);
}

function outcomeOf(results: readonly FileResult[]): Outcome {
  const faulty = results.find(({ faults }) => faults !== undefined);
  if (faulty) return { code: EXIT.usage, next: [`To try it again: ${commandFor('test', faulty.file)}`] };
  for (const { file, tests } of results) {
    const failed = tests.find(({ problems }) => problems.length > 0);
    if (!failed) continue;
    return {
      code: EXIT.failed,
      next: [`To run the first failure again: ${commandFor('test', file, `--name=${failed.name}`)}`],
    };
  }
  return EXIT.completed;
}

function findFiles({ workspace }: Settings, paths: readonly string[]): string[] {
  const places = paths.length > 0 ? paths : [path.relative('.', workspace) || '.'];
  const files = places.flatMap((place) => {
    const found = isFolder(place) ? listTestFiles(place) : isTestFile(place) ? [path.normalize(place)] : [];
    if (found.length > 0) return found;
    if (!fs.existsSync(place)) throw new UsageError(`There is no file or folder ${place}.`);
    const what = isFolder(place) ? `There is no test in ${path.resolve(place)}` : `${place} is not a test file`;
    throw new UsageError(
      `${what}. Tests are in files such as tests/hello.test.yaml:\n\n` +
        '  workflow: hello\n  tests:\n    - name: greets\n      inputs: {name: Ada}\n      expect: {output: "Hello, Ada"}',
    );
  });
  return [...new Set(files)];
}

function describeFile({ file, tests }: FileResult): string {
  const lines = tests.flatMap((one) => {
    const mark = one.problems.length > 0 ? paint('red', '✗', process.stdout) : paint('green', '✓', process.stdout);
    return [
      `  ${mark} ${printable(one.name)}`,
      ...describeProblems(file, one).map((line) => `      ${printable(line)}`),
    ];
  });
  return `${[printable(file), ...lines].join('\n')}\n\n`;
}

function writeReport(file: string, xml: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, xml);
  } catch (error) {
    throw new UsageError(`The report cannot be written to ${file}: ${(error as Error).message}`);
  }
}
