import fs from 'node:fs';
import { join } from 'node:path';
import { Stepwell } from 'stepwell/sdk';
import { until } from './until.js';

/** Starts `stepwell serve` on a site, and gives the ways to call it. */
export async function startService(site, args, options) {
  const service = await site.serve(args, options);
  const { url, token = options?.env.STEPWELL_TOKEN } = service;

  /** A path without a leading slash is below /api/v1. A `body` that is not text is sent as JSON. */
  const api = async (path, { body, method = body === undefined ? 'GET' : 'POST', as = token, headers } = {}) => {
    const response = await fetch(`${url}${path.startsWith('/') ? '' : '/api/v1/'}${path}`, {
      method,
      body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
      headers: { ...(as && { authorization: `Bearer ${as}` }), ...headers },
      redirect: 'manual',
    });
    const text = await response.text();
    const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  };
  const ok = async (path, body) => {
    const { status, json } = await api(path, { body });
    if (status >= 300) throw new Error(`${path}: ${status} ${json.detail}`);
    return json;
  };
  // As the site's own, without the cost of a command. They are for a test that is not about the command line.
  const submit = (file, id, inputs) =>
    ok('runs', { id, file, inputs, source: fs.readFileSync(join(site.dir, file), 'utf8') });
  const finished = (id) =>
    until(() => ok(`runs/${id}?wait=10`).then((run) => run.finishedAt && run), `run ${id} has ended`, 170_000);
  const steps = (id) => ok(`runs/${id}/steps`);
  return { ...service, token, api, ok, submit, finished, steps, sdk: new Stepwell({ url, token }) };
}
