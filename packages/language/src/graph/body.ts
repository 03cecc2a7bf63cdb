import type { Expression } from '@stepwell/expressions';
import { mapOf, variable } from '../build.ts';
import { EVALUATE_ACTION, type Guard, type Instruction, type Jump, type Path, type Step } from '../program.ts';
import type { Position } from '../source/position.ts';
import { deferArguments, needsWorker } from './defer.ts';

/** An instruction that has steps inside it is made once its own path is known. */
type Part = Instruction | ((path: Path) => Instruction);

/** The steps of the Program that stand for one step of the file, or for a part of one. They run in order. */
export class Body {
  guard: Guard | undefined;
  readonly #parts: { label: string; part: Part; next?: Jump }[] = [];

  constructor(
    private readonly steps: Step[],
    private readonly name: string,
    private readonly position: Position,
    private readonly does = '',
  ) {}

  add(label: string, part: Part, next?: Jump): this {
    this.#parts.push({ label, part, next });
    return this;
  }

  when(label: string, condition: Expression, then: Body): this {
    return this.add(label, (path) => ({
      kind: 'switch',
      cases: [{ condition, body: then.emit(`${path}/then`, path) }],
    }));
  }

  /** An expression that a checkpoint can compute: this one, or its value from a task where it reads the worker's environment. */
  settle(expression: Expression): Expression {
    if (!needsWorker(expression)) return expression;
    const label = `environment${this.#parts.length || ''}`;
    const args = deferArguments(mapOf({ value: expression }));
    this.add(label, { kind: 'call', action: EVALUATE_ACTION, ...args, result: label, policy: {}, atMostOnce: false });
    return variable(label);
  }

  /** Another body of the same step of the file. */
  inner(): Body {
    return new Body(this.steps, this.name, this.position);
  }

  /** Adds it to the Program as one step, and gives that step's path. */
  emit(path: Path, parent: Path | null, following: Path | null = null): Path {
    const [only, second] = this.#parts;
    const part: Part = only && !second ? only.part : (own) => ({ kind: 'block', first: this.emitInside(own) });
    const step = this.#emitOne(part, path, parent, following, second ? undefined : only?.next);
    if (this.does) Object.assign(step, { does: this.does, guard: this.guard });
    return path;
  }

  /** Adds its parts as the steps inside another, and gives the path of the first. */
  emitInside(parent: Path): Path | null {
    const paths = this.#parts.map(({ label }) => `${parent}/${label}`);
    for (const [index, { part, next }] of this.#parts.entries())
      this.#emitOne(part, paths[index] ?? '', parent, paths[index + 1] ?? null, next);
    return paths[0] ?? null;
  }

  #emitOne(part: Part, path: Path, parent: Path | null, following: Path | null, next: Jump | undefined): Step {
    // Its place is taken first, so that a step comes before those inside it.
    const step = { path, name: this.name, parent, following, next, ...this.position } as Step;
    this.steps.push(step);
    const instruction = typeof part === 'function' ? part(path) : part;
    // Of the compiler's own steps, only those with an effect or with items are worth showing.
    const does = instruction.kind === 'fork' && instruction.over ? 'items' : '';
    return Object.assign(step, instruction, instruction.kind === 'call' ? {} : { does });
  }
}
