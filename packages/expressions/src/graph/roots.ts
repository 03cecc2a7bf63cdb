import type { Limits } from '../limits.ts';
import { checkTextLength } from '../values/text.ts';
import type { Value } from '../values/value.ts';
import { labelOf } from './binder.ts';
import type { Embedded, Part, Reference, Root } from './form.ts';
import { pythonText } from './python/render.ts';
import { settle, View } from './views.ts';

export interface Host {
  readonly limits: Limits;
  binding(slot: number): Value;
  note(message: string): void;
  embed(part: Embedded): string;
}

/** The root names during one evaluation, and the text that is made of them. A binding is evaluated at its first use. */
export class Roots {
  readonly limits: Limits;
  readonly #values = new Map<number, Value>();

  constructor(private readonly host: Host) {
    this.limits = host.limits;
  }

  read({ slot, kind }: Root): Value | View {
    if (!this.#values.has(slot)) this.#values.set(slot, this.host.binding(slot));
    const value = this.#values.get(slot) ?? null;
    return kind !== 'text' && value instanceof Map ? new View(kind, value, this.limits) : value;
  }

  /** Whatever is missing is empty. Null is `None` as an input or as data, and empty as a field of a result. */
  text(reference: Reference): string {
    const { value, isField } = this.#follow(reference);
    if (isField && Array.isArray(value)) return value.map((file) => pythonText(file, this.limits)).join(', ');
    return pythonText(value, this.limits);
  }

  value(reference: Reference): Value {
    return this.#follow(reference).value;
  }

  #follow({ root, path }: Reference): { value: Value; isField: boolean } {
    let value: Value | View | undefined = this.read(root) ?? undefined;
    let isField = false;
    for (const key of path) {
      isField = value instanceof View && value.kind === 'step';
      value = value instanceof View ? value.get(key) : undefined;
    }
    return { value: value === undefined || (isField && value === null) ? '' : settle(value), isField };
  }

  fill(parts: readonly Part[]): string {
    let result = '';
    for (const part of parts) {
      const text = this.#part(part);
      checkTextLength(result.length + text.length, this.limits);
      result += text;
    }
    return result;
  }

  #part(part: Part): string {
    if (typeof part === 'string') return part;
    if (part.type === 'reference') return this.text(part);
    if (part.type === 'embedded') return this.host.embed(part);
    this.host.note(`${labelOf(part.written)} stays as written: ${part.reason}`);
    return part.written;
  }
}
