import type { Limits } from '../limits.ts';
import { getKey } from '../values/keys.ts';
import type { Value, ValueMap } from '../values/value.ts';
import type { RootKind } from './form.ts';
import { readReplyFields } from './reply.ts';

/** Kept while a result lives, so that many look-ups parse its reply once. */
const REPLIES = new WeakMap<ValueMap, { readonly output: string; readonly fields?: ValueMap }>();

/** A root as expressions see it. Reading one key costs that key alone; only `whole` builds a map. */
export class View {
  /** For `data`, `map` is the step's result. */
  constructor(
    readonly kind: Exclude<RootKind, 'text'> | 'data',
    private readonly map: ValueMap,
    private readonly limits: Limits,
  ) {}

  /** As an expression reads a key: one that starts with `_` is hidden. */
  visible(key: string): Value | View | undefined {
    return key.startsWith('_') && this.kind !== 'results' ? undefined : this.get(key);
  }

  get(key: string): Value | View | undefined {
    if (this.kind === 'step' && key === 'output_data') return new View('data', this.map, this.limits);
    if (this.kind === 'data') {
      const own = getKey(this.#data(), key);
      return own === undefined ? getKey(this.#replyFields() ?? this.#data(), key) : own;
    }
    if (this.kind !== 'results') return getKey(this.map, key);
    const id = this.map.has(key) ? key : [...this.map.keys()].find((one) => one.replaceAll('-', '_') === key);
    const result = this.map.get(id ?? key);
    return result instanceof Map ? new View('step', result, this.limits) : undefined;
  }

  whole(): ValueMap {
    const keys =
      this.kind === 'data' ? [...this.#data().keys(), ...(this.#replyFields()?.keys() ?? [])] : this.map.keys();
    const whole: ValueMap = new Map();
    for (const key of keys) {
      const value = this.visible(key);
      if (value !== undefined) whole.set(key, settle(value));
    }
    return whole;
  }

  #data(): ValueMap {
    const data = this.map.get('output_data');
    return data instanceof Map ? data : new Map();
  }

  #replyFields(): ValueMap | undefined {
    const output = this.map.get('output');
    if (typeof output !== 'string') return undefined;
    if (REPLIES.get(this.map)?.output !== output) {
      const fields = output.includes('FINAL_OUTPUT') ? readReplyFields(output, this.limits) : undefined;
      REPLIES.set(this.map, { output, fields });
    }
    return REPLIES.get(this.map)?.fields;
  }
}

export function settle(value: Value | View): Value {
  return value instanceof View ? value.whole() : value;
}
