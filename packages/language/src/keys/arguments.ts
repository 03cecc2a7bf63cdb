import type { Parameter } from '../catalog.ts';
import { anything, either, expression, type JsonSchema, nothing, type Shape, shapeOf } from './shapes.ts';
import { type Key, Table } from './table.ts';

function typesOf({ type, anyOf }: JsonSchema): string[] {
  return anyOf ? anyOf.flatMap(typesOf) : [type ?? []].flat();
}

/** Only the outermost type holds, because an expression can stand for the value and for anything inside it. */
function shapeOfArgument(schema: JsonSchema): Shape {
  if (schema.enum) return either(shapeOf({ enum: schema.enum }), expression, nothing);
  // Actions take one value for a list of it.
  const types = typesOf(schema).flatMap((type) => (type === 'array' ? [type, 'string', 'number'] : type));
  if (types.length === 0) return anything;
  return either(shapeOf({ type: types }), ...(types.includes('string') ? [] : [expression]), nothing);
}

/** The `args` of an action. */
export function argumentsOf(parameters: ReadonlyMap<string, Parameter>): Table {
  const keys = Array.from(parameters, ([name, parameter]): [string, Key] => [
    name,
    [{ toSchema: (isLenient) => shapeOfArgument(parameter.toSchema()).toSchema(isLenient) }, parameter.description],
  ]);
  return new Table(
    Object.fromEntries(keys),
    [...parameters.keys()].filter((name) => parameters.get(name)?.required),
  );
}
