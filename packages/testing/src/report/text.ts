import { shorten } from '@stepwell/expressions';
import type { Position } from '@stepwell/language';
import { counted } from '../problem.ts';
import type { Coverage, FileResult, TestResult } from '../runner.ts';

const place = (file: string, { line, column }: Position): string => `${file}:${line}:${column}`;
const indent = (text: string): string[] => text.split('\n').map((line) => `  ${line}`);

/** Why a test failed, a line each. */
export function describeProblems(file: string, { problems, at: own, log }: TestResult): string[] {
  const lines = problems.flatMap(({ message, at = own, details = [] }) => [
    `${place(file, at)}: ${message}`,
    ...details.flatMap(indent),
  ]);
  if (lines.length === 0 || log.length === 0) return lines;
  return [...lines, 'the log ends with:', ...log.flatMap((line) => indent(shorten(line, 300)))];
}

export function summarise(files: readonly FileResult[], coverage: readonly Coverage[]): string[] {
  const idle = files.flatMap(({ file, idleMocks = [], warnings = [] }) => [
    ...idleMocks.map((at) => `${place(file, at)}: warning: no test used this mock`),
    ...warnings.map((warning) => `${file}: warning: ${warning}`),
  ]);
  const unreached = coverage.flatMap(({ file, unreached: steps }) =>
    steps.map((step) => `  ${place(file, step)}: ${step.path}`),
  );
  const steps = coverage.reduce((sum, one) => sum + one.steps, 0);
  const tests = files.flatMap((file) => file.tests);
  const failed = tests.filter(({ problems }) => problems.length > 0).length;
  const faulty = files.filter(({ faults }) => faults !== undefined).length;
  const totals = [
    `${counted(tests.length - failed, 'test')} passed${failed > 0 ? `, ${failed} failed` : ''}.`,
    faulty > 0 && `${counted(faulty, 'file')} could not be run.`,
    steps > 0 && `Steps reached: ${steps - unreached.length} of ${steps}.`,
  ];
  return [
    ...idle,
    ...(unreached.length > 0 ? ['No test reached:', ...unreached] : []),
    totals.filter(Boolean).join(' '),
  ];
}
