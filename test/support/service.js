import { Stepwell } from 'stepwell/sdk';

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
  return { ...service, token, api, ok, sdk: new Stepwell({ url, token }) };
}
