import XMLBuilder from 'fast-xml-builder';
import type { FileResult } from '../runner.ts';
import { describeProblems } from './text.ts';

/** XML has no way to write most control characters, or half of a surrogate pair. */
const clean = (text: string): string => text.toWellFormed().replace(/[^\P{Cc}\n\t]|[\ufffe\uffff]/gu, '\ufffd');
const seconds = (ms: number): string => (ms / 1000).toFixed(3);

function totals(files: readonly FileResult[]): object {
  const tests = files.flatMap((file) => file.tests);
  const errors = files.filter(({ faults }) => faults !== undefined).length;
  return {
    '@tests': tests.length + errors,
    '@failures': tests.filter(({ problems }) => problems.length > 0).length,
    '@errors': errors,
    '@time': seconds(tests.reduce((sum, { tookMs }) => sum + tookMs, 0)),
  };
}

function casesOf({ file, tests, faults }: FileResult): object[] {
  const where = { '@classname': clean(file), '@file': clean(file) };
  if (faults !== undefined)
    return [{ '@name': clean(file), ...where, error: { '@message': 'the file has faults', '#text': clean(faults) } }];
  return tests.map((test) => ({
    '@name': clean(test.name),
    ...where,
    '@line': test.at.line,
    '@time': seconds(test.tookMs),
    failure: test.problems[0] && {
      '@message': clean(test.problems[0].message),
      '#text': clean(describeProblems(file, test).join('\n')),
    },
  }));
}

/** A suite for each file. One with faults counts as a test with an error. */
export function toJunit(files: readonly FileResult[]): string {
  const options = { ignoreAttributes: false, attributeNamePrefix: '@', suppressBooleanAttributes: false, format: true };
  const testsuite = files.map((file) => ({ '@name': clean(file.file), ...totals([file]), testcase: casesOf(file) }));
  return new XMLBuilder(options).build({
    '?xml': { '@version': '1.0', '@encoding': 'UTF-8' },
    testsuites: { '@name': 'stepwell', ...totals(files), testsuite },
  });
}
