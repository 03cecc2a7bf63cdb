import type { Answer, Mock } from '../file/schema.ts';
import { HARMLESS, KINDS, kindOf, misfit } from '../kinds.ts';
import { counted, Halt, type Problem, positionOf } from '../problem.ts';
import { diff } from '../report/diff.ts';
import { type Call, describeSpot, inline, selects } from '../selector.ts';
import { callsIn, nameOf, stepNamed } from '../steps.ts';

const answersOf = (mock: Mock): readonly Answer[] => mock.sequence ?? [mock];

/** One test's mocks, and how often each has answered. */
export class Mocks {
  readonly uses = new Map<Mock, number>();

  constructor(private readonly mocks: readonly Mock[]) {}

  /** The next answer of the first mock that fits. */
  take(call: Call): Answer | undefined {
    const mock = this.mocks.find((one) => selects(one, call) && isMeantFor(one, call));
    if (!mock) return undefined;
    let earlier = this.uses.get(mock) ?? 0;
    this.uses.set(mock, earlier + 1);
    const answers = answersOf(mock);
    for (const answer of answers) {
      earlier -= answer.times ?? 1;
      if (earlier < 0) return answer;
    }
    return answers.at(-1);
  }

  /** Ends the test, with the mock that it lacks, and why one that is there did not fit. */
  lacking(call: Call, reason = 'is not mocked'): Halt {
    const { program, isRoot, step, action, args } = call;
    const quoted = (name: string): string => (/^[a-z][\w./-]*$/i.test(name) ? name : JSON.stringify(name));
    const where = `${isRoot ? '' : `workflow: ${quoted(program.name)}, `}step: ${quoted(nameOf(program, step))}`;
    const near = this.mocks.find((one) => selects({ ...one, args: undefined }, call) && isMeantFor(one, call));
    const shown = new Map([...args].filter(([name]) => name !== 'env' || kindOf(action) !== 'command'));
    return new Halt({
      message: `the step ${describeSpot(call)} calls ${action}, which ${reason}`,
      details: [
        ...(near?.args
          ? [`the mock on line ${positionOf(near).line} has other arguments:`, ...diff(near.args, args, 'part')]
          : [`its arguments: ${inline(shown)}`]),
        'add this under "mocks":',
        `  - {${where}, ${KINDS[kindOf(action)].example}}`,
      ],
    });
  }

  unused(own: readonly Mock[]): Problem[] {
    return own.flatMap((mock) => {
      const used = this.uses.get(mock) ?? 0;
      const planned = answersOf(mock).reduce((sum, { times = 1 }) => sum + times, 0);
      const message =
        used === 0 ? 'this mock was never used' : `this mock has ${planned} answers, but got ${counted(used, 'call')}`;
      return used < planned ? { message, at: positionOf(mock) } : [];
    });
  }
}

/** Of the calls in a step, a mock takes those that it can answer, and harmless ones only where there are no others. */
function isMeantFor(mock: Mock, { action, program }: Call): boolean {
  if (answersOf(mock).some((answer) => misfit(answer, action))) return false;
  if (mock.call !== undefined || !HARMLESS.test(action)) return true;
  const step = stepNamed(program, mock.step ?? '');
  return 'path' in step && callsIn(program, step).every((one) => HARMLESS.test(one.action));
}
