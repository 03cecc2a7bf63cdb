export const INPUT_TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'file', 'null'] as const;
export type InputType = (typeof INPUT_TYPES)[number];

export const NUMBER_BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'] as const;
export const COUNT_BOUNDS = ['minLength', 'maxLength', 'minItems', 'maxItems'] as const;
export type Bound = (typeof NUMBER_BOUNDS | typeof COUNT_BOUNDS)[number];

/** What a value may be. It is a part of a Program, so values are kept as JSON text, in which numbers have all their digits. */
export interface Schema {
  /** Its one type, apart from null. */
  readonly type?: InputType;
  /** Present where it has several, null included. */
  readonly types?: readonly InputType[];
  readonly description?: string;
  readonly defaultJson?: string;
  readonly enumJson?: readonly string[];
  /** RE2, unanchored. */
  readonly pattern?: string;
  readonly bounds?: Readonly<Partial<Record<Bound, string>>>;
  readonly properties?: readonly Property[];
  /** For the keys that `properties` lacks. Without it they may hold anything. */
  readonly additional?: Schema | false;
  readonly items?: Schema;
  readonly hasUniqueItems?: true;
  readonly anyOf?: readonly Schema[];
}

export interface Named extends Schema {
  readonly name: string;
}

export interface Property extends Named {
  readonly required: boolean;
}

/** Empty where it names none. */
export const typesOf = ({ type, types }: Schema): readonly InputType[] => types ?? (type ? [type] : []);

/** Whether it says that null is one of its values, as against saying nothing. */
export const namesNull = (schema: Schema): boolean =>
  typesOf(schema).includes('null') || (schema.anyOf?.some(namesNull) ?? false);

/** Whether any part of it is a file. */
export function holdsFile(schema: Schema): boolean {
  const { properties = [], anyOf = [], items, additional } = schema;
  return (
    typesOf(schema).includes('file') ||
    [...properties, ...anyOf, items, additional].some((one) => one && holdsFile(one))
  );
}
