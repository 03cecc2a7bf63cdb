import type { Path, Position, Program, Step } from '@stepwell/language';
import type { Workspace } from '@stepwell/workspace';
import { compare } from './expect.ts';
import type { Mock, Test } from './file/schema.ts';
import type { Suite } from './file/suites.ts';
import { Halt, type Problem, positionOf } from './problem.ts';
import { describeSpot } from './selector.ts';
import { ActionSchemas } from './simulation/schemas.ts';
import { Simulation } from './simulation/simulation.ts';
import { writtenSteps } from './steps.ts';

const LOG_LINES = 10;

export interface TestResult {
  readonly name: string;
  readonly at: Position;
  /** Empty where it passed. */
  readonly problems: readonly Problem[];
  /** The end of the run's log. */
  readonly log: readonly string[];
  /** In real time. */
  readonly tookMs: number;
}

export interface FileResult {
  readonly file: string;
  readonly tests: readonly TestResult[];
  /** Why none of its tests could run. */
  readonly faults?: string;
  readonly warnings?: readonly string[];
  /** Mocks for every test that no test used. */
  readonly idleMocks?: readonly Position[];
}

export interface Coverage {
  readonly file: string;
  readonly steps: number;
  readonly unreached: readonly Step[];
}

/** Runs tests, and keeps count of the steps that they reach. */
export class Runner {
  readonly #tested = new Map<Program, string>();
  readonly #reached = new Map<Program, Set<Path>>();

  readonly #schemas: ActionSchemas;
  readonly #warned = new Set<string>();

  constructor(private readonly workspace: Workspace) {
    this.#schemas = new ActionSchemas(workspace.registry);
  }

  /** Runs the tests that have `part` in their name. */
  async run(file: string, suite: Suite, part = ''): Promise<FileResult> {
    this.#tested.set(suite.subject.program, suite.workflowFile);
    const idle = new Set(part === '' ? suite.tests.mocks : []);
    const tests: TestResult[] = [];
    for (const test of suite.tests.tests)
      if (test.name.includes(part)) tests.push(await this.#runOne(test, suite, idle));
    // A test that failed may have ended before it came to them.
    const isWhole = tests.every(({ problems }) => problems.length === 0);
    const warnings = [...this.#schemas.warnings].filter((one) => this.#warned.size < this.#warned.add(one).size);
    return { file, tests, warnings, idleMocks: isWhole ? Array.from(idle, (mock) => positionOf(mock)) : [] };
  }

  /** Of the workflows that have tests. A child's steps count where its parent's test ran them. */
  coverage(): Coverage[] {
    return Array.from(this.#tested, ([program, file]) => {
      const steps = writtenSteps(program).sort((a, b) => a.line - b.line);
      const unreached = steps.filter(({ path }) => !this.#reached.get(program)?.has(path));
      return { file, steps: steps.length, unreached };
    });
  }

  async #runOne(test: Test, { tests: shared, subject }: Suite, idle: Set<Mock>): Promise<TestResult> {
    const began = performance.now();
    const merged = {
      ...shared,
      ...test,
      env: { ...shared.env, ...test.env },
      secrets: { ...shared.secrets, ...test.secrets },
      mocks: [...(test.mocks ?? []), ...(shared.mocks ?? [])],
    };
    const simulation = new Simulation(merged, subject, this.workspace, this.#schemas);
    let problems: Problem[];
    try {
      await simulation.play();
      problems = compare(test, simulation);
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      problems = [error.problem];
    }
    for (const mock of simulation.mocks.uses.keys()) idle.delete(mock);
    for (const [program, visits] of simulation.visits)
      this.#reached.set(program, new Set([...(this.#reached.get(program) ?? []), ...visits.keys()]));
    const log = simulation.logs.slice(-LOG_LINES).map(({ spot, text }) => `${describeSpot(spot)}: ${text}`);
    return { name: test.name, at: positionOf(test), problems, log, tookMs: performance.now() - began };
  }
}
