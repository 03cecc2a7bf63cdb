import { stringifyExact } from '@stepwell/sdk/json';

/** As much of JSON Schema as a workflow's view has. */
export interface Schema {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
}

/** Shows what to type, as in `[{"sku": string, "count"?: integer}]`. */
export function outline({ type, enum: choices, anyOf, items, properties = {}, required = [] }: Schema): string {
  if (choices) return choices.map((choice) => stringifyExact(choice)).join(' | ');
  if (anyOf) return anyOf.map(outline).join(' | ');
  const members = Object.entries(properties).map(
    ([name, one]) => `${JSON.stringify(name)}${required.includes(name) ? '' : '?'}: ${outline(one)}`,
  );
  const shapes: Record<string, string> = {
    array: `[${items ? outline(items) : ' '}]`,
    object: `{${members.join(', ') || ' '}}`,
  };
  return [type ?? 'anything']
    .flat()
    .map((one) => shapes[one] ?? one)
    .join(' | ');
}
