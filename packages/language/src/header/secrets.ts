import { ENV_NAME } from '../keys/common.ts';
import { SECRET } from '../keys/header.ts';
import type { Secret } from '../program.ts';
import { Fields } from '../source/fields.ts';
import { type Node, textOf } from '../source/tree.ts';
import { readOauth2 } from './oauth2.ts';

/** `stepIds` are what a secret's `scope` may name. */
export function readSecrets(root: Fields, stepIds: readonly string[]): Secret[] {
  const secrets = new Map<string, Secret>();
  for (const node of root.list('secrets') ?? []) {
    const secret = node.kind === 'scalar' ? { name: node.written, required: false } : readSecret(root, node, stepIds);
    if (secret.name === undefined) continue;
    if (!ENV_NAME.test(secret.name)) {
      const hint = 'list only its name here, and set its value in the environment of the worker';
      root.diagnostics.error(node.offset, 'a secret is the name of an environment variable', hint);
    } else if (secrets.has(secret.name)) root.diagnostics.error(node.offset, `"${secret.name}" is listed twice`);
    secrets.set(secret.name, { ...secret, name: secret.name });
  }
  return [...secrets.values()];
}

function readSecret(root: Fields, node: Node, stepIds: readonly string[]): Omit<Secret, 'name'> & { name?: string } {
  const fields = new Fields(root.diagnostics, node, 'a secret').only(SECRET);
  const scope = fields.list('scope')?.map((step) => {
    const id = textOf(step);
    if (!stepIds.includes(id))
      root.diagnostics.error(step.offset, `"scope" lists steps of a job file by id, and none has the id "${id}"`);
    return id;
  });
  return {
    name: fields.text('name'),
    required: fields.boolean('required') ?? false,
    scope: scope?.length ? scope : undefined,
    oauth2: readOauth2(fields),
  };
}
