// A result is data, so it is searched only for the secrets that could be in it. Logs and errors are searched for all.

import type { Value } from '@stepwell/expressions';
import { formsOf } from './forms.ts';
import { MASK, type Masker } from './masker.ts';
import { type Scanner, scannerFor } from './scanner.ts';
import { escapingOf, type Sealing, tagOfScope } from './seals.ts';
import type { Vault } from './vault.ts';

/** The values that a secret has had on this worker, under its name if it has one. */
export interface Known {
  readonly name?: string;
  readonly values: readonly string[];
}

/** What one attempt's results are masked with. */
export class ResultMask {
  /** Where the response that is the result came from. A secret in it is then sealed, and not only masked. */
  origin: string | undefined;
  readonly #given: Known[] = [];
  #isExpected: ((secret: Known) => boolean) | undefined;
  #hasTold = false;

  constructor(
    private readonly declared: () => readonly Known[],
    private readonly vault: Vault,
    private readonly sealing: Sealing | undefined,
    private readonly note: (message: string) => void,
  ) {}

  give(secret: Known): void {
    const isNew = (value: string): boolean =>
      value !== '' && !this.#given.some(({ name, values }) => (name || !secret.name) && values.includes(value));
    const values = secret.values.filter(isNew);
    if (values.length > 0) this.#given.push({ ...secret, values });
  }

  /**
   * For code that can read the worker's environment, and what such code has left on its disk. It may hold any declared
   * secret, so those that could not be there by chance are searched for too.
   */
  expectAny(): void {
    this.#isExpected = () => true;
  }

  /** The same for these alone. */
  expect(names: readonly string[]): void {
    this.#isExpected = ({ name = '' }) => names.includes(name);
  }

  /** The attempt's log says so if this changes the value. */
  hide(value: Value, origin = this.origin): Value {
    return this.#hideWith(this.#masker(), value, origin);
  }

  /** The same for many values, whose secrets are all known by now. */
  hideEach(values: readonly Value[]): Value[] {
    const masker = this.#masker();
    return values.map((value) => (masker?.mayChange(value) ? this.#hideWith(masker, value, this.origin) : value));
  }

  #hideWith(masker: Masker | undefined, value: Value, origin: string | undefined): Value {
    if (!masker) return value;
    const found = new Map<string, { name?: string; standIn: string }>();
    const masked = masker.value(value, (text) => {
      const one = found.get(text) ?? this.#identify(text, origin);
      found.set(text, one);
      return one.standIn;
    });
    if (found.size > 0) this.tell([...found.values()].flatMap(({ name }) => name ?? []));
    return masked;
  }

  text(text: string): string {
    return String(this.hide(text));
  }

  /** Says once that masking has changed the result. */
  tell(names: readonly string[] = []): void {
    if (this.#hasTold) return;
    this.#hasTold = true;
    const which = names.length > 0 ? `the secret ${[...new Set(names)].join(' and ')}` : 'a secret';
    this.note(`masking has changed the result, which held ${which}`);
  }

  scanner(): Scanner | undefined {
    const values = [...this.#given, ...this.declared()].flatMap(({ values }) => values);
    return scannerFor(this.#masker()?.forms ?? [], values);
  }

  #masker(): Masker | undefined {
    const valuesOf = (secrets: readonly Known[]): string[] => secrets.flatMap(({ values }) => values);
    const [given, others] = [
      valuesOf(this.#given),
      this.#isExpected ? valuesOf(this.declared().filter(this.#isExpected)) : [],
    ];
    return given.length + others.length > 0 ? this.vault.resultMasker(given, others) : undefined;
  }

  #identify(text: string, origin: string | undefined): { name?: string; standIn: string } {
    const { sealing } = this;
    for (const { name, values } of [...this.#given, ...this.declared()]) {
      for (const value of name === undefined ? [] : values) {
        const form = formsOf(value).indexOf(text);
        if (form < 0) continue;
        if (!sealing || origin === undefined || name === undefined) return { name, standIn: MASK };
        const { seals, scope } = sealing;
        const seal = { scope: tagOfScope(scope), origin: seals.tag(origin), name: seals.tag(name), form };
        return { name, standIn: seals.write(seal, escapingOf(text, value)) };
      }
    }
    return { standIn: MASK };
  }
}
