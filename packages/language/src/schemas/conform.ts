// Holds a value to a schema, part by part, and fills in its defaults.
import {
  checkLimit,
  decode,
  isContainer,
  type Limits,
  shorten,
  type Value,
  type ValueMap,
  withoutTags,
  withSuggestion,
} from '@stepwell/expressions';
import { faultOfWhole, hasType, identityOf, isChoice, nameTypes, show } from './rules.ts';
import { type Schema, typesOf } from './schema.ts';

/** A list of a million wrong elements is refused as quickly as a short one. */
const MOST_FAULTS = 10;

/** The keys and positions that lead to a part of a value. */
export type Trail = readonly (string | number)[];

export interface Fault {
  readonly trail: Trail;
  /** Completes a sentence that starts with the part's name. */
  readonly text: string;
}

export interface Conformed {
  /** With its defaults. It shares all that has none with the given value, which stays as it was. */
  readonly value: Value;
  readonly faults: readonly Fault[];
}

export interface ConformOptions {
  /** With them, defaults that add up to more than a value may hold throw a ValueError. */
  readonly limits?: Limits;
  readonly isMasked?: boolean;
  /** The value is as a file writes it, so a part with an expression in it passes. */
  readonly isWritten?: boolean;
}

export function conform(schema: Schema, value: Value, options: ConformOptions = {}): Conformed {
  const walk = new Walk(options);
  return { value: walk.visit(schema, value, []), faults: walk.faults.slice(0, MOST_FAULTS) };
}

/** As in `lines[2].sku`. */
export function formatTrail(trail: Trail, root = ''): string {
  return trail.reduce<string>((path, key) => {
    if (typeof key === 'number') return `${path}[${key}]`;
    if (/^[\p{L}_$][\p{L}\p{N}_$-]{0,79}$/u.test(key)) return path ? `${path}.${key}` : key;
    return `${path}[${JSON.stringify(shorten(withoutTags(key), 80))}]`;
  }, root);
}

/** `whole` names the value, as in "the output". */
export const describeFault = (whole: string, { trail, text }: Fault): string =>
  `${trail.length > 0 ? `"${formatTrail(trail)}" in ` : ''}${whole} ${text}`;

const isTemplate = (value: Value): boolean => typeof value === 'string' && value.includes('${');

function holdsTemplate(value: Value): boolean {
  if (!isContainer(value)) return isTemplate(value);
  return (Array.isArray(value) ? value : [...value.keys(), ...value.values()]).some(holdsTemplate);
}

class Walk {
  readonly faults: Fault[] = [];

  constructor(
    private readonly options: ConformOptions,
    private addedBytes = 0,
  ) {}

  visit(schema: Schema, value: Value, trail: Trail): Value {
    const { isMasked, isWritten } = this.options;
    if (this.faults.length >= MOST_FAULTS || (isWritten && isTemplate(value))) return value;
    if (schema.anyOf) return this.#choose(schema.anyOf, value, trail);
    const isOpen = isWritten && holdsTemplate(value);
    const text = faultOfWhole(isOpen ? { ...schema, enumJson: undefined } : schema, value, isMasked);
    if (text) this.faults.push({ trail, text });
    if (text || (isOpen && value instanceof Map && [...value.keys()].some(isTemplate))) return value;
    if (value instanceof Map) return this.#visitMap(schema, value, trail);
    if (!Array.isArray(value)) return value;

    const { items } = schema;
    const list = items ? value.map((element, at) => this.visit(items, element, [...trail, at])) : value;
    if (schema.hasUniqueItems && !isOpen) this.#findRepeat(list, trail);
    return list.every((element, at) => element === value[at]) ? value : list;
  }

  #visitMap({ properties = [], additional }: Schema, given: ValueMap, trail: Trail): ValueMap {
    const names = properties.map(({ name }) => name);
    const others = () => [...given.keys()].filter((key) => !names.includes(key));
    let map = given;
    const put = (key: string, value: Value): void => {
      if (value === given.get(key)) return;
      if (map === given) map = new Map(given);
      map.set(key, value);
    };

    for (const property of properties) {
      const { name, defaultJson, required } = property;
      const value = given.get(name);
      if (value !== undefined) put(name, this.visit(property, value, [...trail, name]));
      else if (defaultJson !== undefined) put(name, this.#takeDefault(defaultJson));
      else if (required) this.faults.push({ trail: [...trail, name], text: 'is required' });
    }
    if (additional === false) {
      const unused = names.filter((name) => !given.has(name));
      for (const key of others().slice(0, MOST_FAULTS))
        this.faults.push({ trail: [...trail, key], text: withSuggestion('is not a declared property', key, unused) });
    } else if (additional) {
      for (const key of others()) put(key, this.visit(additional, given.get(key) ?? null, [...trail, key]));
    }
    return map;
  }

  #takeDefault(json: string): Value {
    const { limits } = this.options;
    this.addedBytes += json.length;
    if (limits) checkLimit(limits, 'valueBytes', this.addedBytes, 'a value with its defaults');
    return decode(json);
  }

  #findRepeat(list: readonly Value[], trail: Trail): void {
    const places = new Map<string, number>();
    for (const [at, element] of list.entries()) {
      const identity = identityOf(element);
      const first = places.get(identity);
      if (first !== undefined)
        return void this.faults.push({ trail: [...trail, at], text: `repeats element ${first}` });
      places.set(identity, at);
    }
  }

  /** The first alternative that fits gives the defaults. If none does, the faults are those of the one that was meant. */
  #choose(alternatives: readonly Schema[], value: Value, trail: Trail): Value {
    const tried = [];
    for (const schema of alternatives) {
      const walk = new Walk(this.options, this.addedBytes);
      const filled = walk.visit(schema, value, trail);
      if (walk.faults.length === 0) {
        this.addedBytes = walk.addedBytes;
        return filled;
      }
      if (hasType(schema, value)) tried.push({ schema, faults: walk.faults });
    }
    const [meant, another] = tried.length === 1 ? tried : tried.filter(({ schema }) => hasTagsOf(schema, value));
    if (meant && !another) this.faults.push(...meant.faults);
    else if (tried.length > 0) {
      const reasons = tried.flatMap(({ faults }) =>
        faults.slice(0, 1).map((fault) => `${formatTrail(fault.trail.slice(trail.length)) || 'it'} ${fault.text}`),
      );
      this.faults.push({ trail, text: `fits none of its alternatives: ${shorten(reasons.join('; or '), 1000)}` });
    } else {
      const wanted = nameTypes([...new Set(alternatives.flatMap(typesOf))]);
      this.faults.push({ trail, text: `must be ${wanted}, but is ${show(value, this.options.isMasked)}` });
    }
    return value;
  }
}

/** Whether the map agrees with each property that has a single choice, such as `kind: {const: card}`. */
function hasTagsOf({ properties = [] }: Schema, value: Value): boolean {
  const tags = properties.filter(({ enumJson }) => enumJson?.length === 1);
  return value instanceof Map && tags.length > 0 && tags.every((tag) => isChoice(tag, value.get(tag.name) ?? null));
}
