// Gives the SDK and the console what they need of the contract, so that neither ships its schemas or zod.
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { compile } from 'json-schema-to-typescript';

async function load(options) {
  const modules = [
    "* from '@stepwell/contract'",
    "* from '@stepwell/contract/routes'",
    "* from '@stepwell/contract/openapi'",
  ];
  const contents = [...modules, "* as views from '@stepwell/contract/views'"].map((one) => `export ${one};`).join('');
  const outfile = path.resolve('dist/read-contract.js');
  await build({ ...options, stdin: { contents, resolveDir: 'packages/app' }, outfile });
  return import(outfile).finally(() => fs.rmSync(outfile));
}

const objectOf = (properties, required = Object.keys(properties)) => ({ type: 'object', properties, required });

/** A user's own object gets the type `own`, and an array may have any length. */
function withTypes(schema, own) {
  return JSON.parse(JSON.stringify(schema), (key, part) => {
    if (part?.type === 'object' && !part.properties && !part.additionalProperties) return { ...part, tsType: own };
    if (part?.type === 'array') return { ...part, minItems: undefined, maxItems: undefined };
    return key !== 'properties' && JSON.stringify(part) === '{}' ? { tsType: 'unknown' } : part;
  });
}

/** The JSON Schema of `Signatures`, in packages/contract/src/signatures.ts. */
function describeSignatures({ OPERATIONS, views, toJsonSchema }) {
  const describe = ({ params, query, body, output }) => {
    const parts = [params, query, body]
      .filter((part) => typeof part === 'object')
      .map((part) => withTypes(toJsonSchema(part), 'object'));
    if (body === 'json') parts.push(objectOf({ payload: { tsType: 'unknown' } }, []));
    else if (typeof body === 'string')
      parts.push(objectOf({ payload: { tsType: 'Blob | (() => AsyncIterable<Uint8Array>)' } }));
    const fields = Object.assign({}, ...parts.map(({ properties }) => properties));
    return objectOf({
      input: objectOf(
        fields,
        parts.flatMap(({ required = [] }) => required),
      ),
      output:
        typeof output === 'function'
          ? withTypes(toJsonSchema(output(views)), 'Record<string, unknown>')
          : { tsType: 'AsyncIterable<Uint8Array>' },
    });
  };
  return objectOf(
    Object.fromEntries(
      Object.entries(OPERATIONS).map(([name, one]) => [name, { ...describe(one), description: one.summary }]),
    ),
  );
}

export async function readContract(buildOptions) {
  const contract = await load(buildOptions);
  const options = { additionalProperties: false, bannerComment: '', format: false };
  const types = await compile(describeSignatures(contract), 'Declared', options);
  const frozen =
    'type Frozen<T> = T extends Blob | Function | AsyncIterable<unknown> ? T : unknown extends T ? T : { readonly [K in keyof T]: Frozen<T[K]> };';
  return {
    routesAsData: {
      name: 'routes-as-data',
      setup(plugin) {
        plugin.onResolve({ filter: /^zod$/ }, () => ({
          errors: [{ text: 'A client takes only types from this module.' }],
        }));
        plugin.onLoad({ filter: /contract.src.routes\.ts$/ }, () => ({
          contents: `export const ROUTES = ${JSON.stringify(contract.ROUTES)};`,
        }));
      },
    },
    addTypesTo(folder) {
      fs.writeFileSync(
        path.join(folder, 'signatures.d.ts'),
        `${types}\n${frozen}\nexport type Signatures = Frozen<Declared>;\n`,
      );
      const client = path.join(folder, 'client.d.ts');
      fs.writeFileSync(client, fs.readFileSync(client, 'utf8').replace('@stepwell/contract/routes', './signatures.js'));
    },
  };
}
