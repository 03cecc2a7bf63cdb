import { createHash } from 'node:crypto';
import { checkStart, type Registry, RowWindows } from '@stepwell/actions';
import { copy, type Environment, formatCount, type Limits, type ValueMap } from '@stepwell/expressions';
import type { Path, Program } from '@stepwell/language';
import { lineageOfStep } from '@stepwell/machine';
import type { Workspace } from '@stepwell/workspace';
import type { Subject } from '../file/check.ts';
import type { Test } from '../file/schema.ts';
import { Halt } from '../problem.ts';
import type { Call, Spot } from '../selector.ts';
import { Agenda } from './agenda.ts';
import { Gates } from './gates.ts';
import { Inbox } from './inbox.ts';
import { Mocks } from './mocks.ts';
import { Run } from './run.ts';
import type { ActionSchemas } from './schemas.ts';
import { Store } from './store.ts';
import type { Task } from './task.ts';

const START = Date.parse('2026-01-01T00:00:00Z');
/** A call costs far more than another step, and an endless run should fail in a second or two. */
const MAX_STEPS = 100_000;
const MAX_CALLS = 10_000;

/** One test's run with its children, and all that stands in for the engine and the world around them. */
export class Simulation {
  readonly agenda: Agenda;
  readonly gates: Gates;
  readonly inbox: Inbox;
  readonly mocks: Mocks;
  readonly store: Store;
  readonly registry: Registry;
  readonly limits: Limits;
  readonly workspace: string;
  readonly publicUrl: string;
  readonly children: Subject['children'];
  readonly files: Subject['files'];
  readonly windows: RowWindows;
  readonly root: Run;

  readonly runs: Run[] = [];
  readonly calls: Call[] = [];
  readonly logs: { readonly spot: Spot; readonly text: string }[] = [];
  /** How often each step that was reached has run. */
  readonly visits = new Map<Program, Map<Path, number>>();
  #steps = 0;
  #draws = 0;

  /** `test` has the file's mocks and settings merged in. */
  constructor(
    readonly test: Test,
    { program, children, files }: Subject,
    { registry, settings }: Workspace,
    readonly schemas: ActionSchemas,
  ) {
    ({ limits: this.limits, workspace: this.workspace, publicUrl: this.publicUrl } = settings);
    this.registry = registry;
    this.children = children;
    this.files = files;
    this.windows = new RowWindows(files, new AbortController().signal);
    this.agenda = new Agenda(test.now ?? START);
    this.gates = new Gates(this.agenda);
    this.mocks = new Mocks(test.mocks ?? []);
    this.store = new Store(new Map(Object.entries(test.store ?? {})), this.limits);
    const inputs = copy(new Map(Object.entries(test.inputs ?? {}))) as ValueMap;
    this.root = this.start(program, test.id ?? 'test', checkStart(program, { inputs, ref: test.ref }, this.limits));
    this.inbox = new Inbox(test, this.agenda, this.limits);
    if (test.cancel !== undefined) this.agenda.plan(this.agenda.now + test.cancel, () => this.root.cancel());
  }

  get elapsedMs(): number {
    return this.agenda.now - (this.test.now ?? START);
  }

  /** Goes on until the run ends or nothing more can happen. It throws a Halt where the test cannot go on. */
  async play(): Promise<void> {
    const { maxSteps = MAX_STEPS, maxCalls = MAX_CALLS } = this.test;
    while (await this.agenda.advance()) {
      if (this.root.ending) return;
      if (this.#steps > maxSteps) throw this.#endless(`${formatCount(maxSteps)} steps`, 'maxSteps');
      if (this.calls.length > maxCalls) throw this.#endless(`${formatCount(maxCalls)} calls`, 'maxCalls');
    }
  }

  start(program: Program, id: string, inputs: ValueMap, parent?: Task): Run {
    const run = new Run(this, program, id, parent);
    this.runs.push(run);
    this.agenda.plan(this.agenda.now, () => run.feed({ kind: 'start', inputs }));
    return run;
  }

  environment(): Environment {
    const random = (): number => {
      const hash = createHash('sha256').update(`${this.test.seed ?? 0} ${this.#draws++}`);
      return hash.digest().readUIntBE(0, 6) / 2 ** 48;
    };
    return { limits: this.limits, now: this.agenda.now, random };
  }

  visit(program: Program, path: Path, count: number): void {
    const visits = this.visits.get(program) ?? new Map<Path, number>();
    this.visits.set(program, visits);
    if (!visits.has(path))
      for (const outer of lineageOfStep(program, path)) visits.set(outer.path, visits.get(outer.path) ?? 0);
    visits.set(path, (visits.get(path) ?? 0) + count);
    this.#steps += count;
  }

  #endless(after: string, setting: string): Halt {
    const counts = [...this.visits].flatMap(([program, visits]) =>
      Array.from(visits, ([path, count]) => ({ where: `${path} in ${program.name}`, count })),
    );
    const busiest = counts.sort((a, b) => b.count - a.count).filter(({ count }) => count > 1);
    return new Halt({
      message: `the run has not ended after ${after}, and may loop for ever`,
      details: [
        ...busiest.slice(0, 3).map(({ where, count }) => `${where} ran ${formatCount(count)} times`),
        `if it needs more, raise "${setting}"`,
      ],
    });
  }
}
