import type { Environment } from '../functions/define.ts';
import type { Limits } from '../limits.ts';
import type { Value } from '../values/value.ts';
import { ArrowDraws } from './draws.ts';
import { Work } from './work.ts';

/** What all the arrow functions of one expression share. */
export class Arrows {
  readonly work: Work;
  readonly draws: ArrowDraws;

  constructor(readonly environment: Environment) {
    this.work = new Work(environment.limits);
    this.draws = new ArrowDraws(environment, this.work);
  }
}

/** One call of an arrow function, as its body and the functions in it see it. */
export class Frame implements Environment {
  readonly limits: Limits;
  readonly work: Work;
  #source?: string;
  #numbers?: number[];

  constructor(
    private readonly arrows: Arrows,
    private readonly outer: Frame | undefined,
    private readonly names: readonly string[],
    private readonly element: Value,
    private readonly index: number,
  ) {
    this.limits = arrows.environment.limits;
    this.work = arrows.work;
  }

  get now(): number {
    return this.arrows.environment.now;
  }

  get random(): () => number {
    return () => {
      if (!this.#numbers?.length) this.#numbers = this.arrows.draws.next(this.#sourceOfDraws());
      return this.#numbers.pop() as number;
    };
  }

  /** The parser makes a parameter only of a name that some arrow function around it has. */
  parameter(name: string): Value {
    if (name === this.names[0]) return this.element;
    if (name === this.names[1]) return this.index;
    this.work.spend(0.25);
    return (this.outer as Frame).parameter(name);
  }

  #sourceOfDraws(): string {
    this.#source ??= this.arrows.draws.sourceOf(this.element, this.outer ? this.outer.#sourceOfDraws() : undefined);
    return this.#source;
  }
}
