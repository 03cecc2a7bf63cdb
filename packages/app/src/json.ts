import { stringifyExact } from '@stepwell/sdk/json';

/** `fields`, of which there is at least one, as JSON, with members that are JSON already and so keep their order and digits. */
export function jsonWith(fields: object, encoded: Readonly<Record<string, string | null>>): string {
  const members = Object.entries(encoded).map(([name, json]) => `,${JSON.stringify(name)}:${json}`);
  return `${stringifyExact(fields).slice(0, -1)}${members.join('')}}`;
}
