import type { Fields } from '../source/fields.ts';
import { either, type JsonSchema, nothing, type Readable, type Shape } from './shapes.ts';

export type Key<Of extends Shape = Shape> = readonly [shape: Of, description: string];
export type Keys = Readonly<Record<string, Key>>;

type ValueOf<Of> = Of extends Pick<Readable<infer Value>, 'read'> ? Value | undefined : never;

/**
 * The keys of one kind of map. `Fields.only` checks a file against it and the JSON Schema is made from it, so the
 * two know the same keys.
 */
export class Table<const Own extends Keys = Keys> implements Shape {
  readonly names: readonly string[];
  readonly required: readonly string[];

  constructor(
    readonly keys: Own,
    required: readonly NoInfer<keyof Own & string>[] = [],
  ) {
    this.names = Object.keys(keys);
    this.required = required;
  }

  /** Reads a key whose shape has a range or a choice of words. */
  read<Name extends keyof Own & string>(fields: Fields, name: Name): ValueOf<Own[Name][0]> {
    const [shape] = this.keys[name] as Key;
    return (shape as Readable<ValueOf<Own[Name][0]>>).read(fields, name) as ValueOf<Own[Name][0]>;
  }

  /** For a map that takes only some of the keys, because of what else it holds. */
  pick(names: readonly string[], required = this.required): Table {
    return new Table<Keys>(Object.fromEntries(names.map((name) => [name, this.keys[name] as Key])), required);
  }

  toSchema(isLenient: boolean): JsonSchema {
    const properties = Object.entries(this.keys).map(([name, [shape, description]]) => {
      const mayBeNull = isLenient && !this.required.includes(name);
      return [name, { ...(mayBeNull ? either(shape, nothing) : shape).toSchema(isLenient), description }];
    });
    return {
      // Nothing at all reads as an empty map.
      ...(this.required.length > 0 ? { type: 'object', required: this.required } : { type: ['object', 'null'] }),
      properties: Object.fromEntries(properties),
      patternProperties: { '^x-': {} },
      additionalProperties: false,
    };
  }
}
