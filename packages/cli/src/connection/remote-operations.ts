import type { RunClient } from './client.ts';
import type { Ask } from './remote-calls.ts';

export function remoteOperations(ask: Ask): RunClient['operations'] {
  return {
    list: () => ask('GET', ['operations']),
    get: (id, run) => ask('GET', ['operations', id], { query: { run } }),
    start: (id, runId, inputsJson) =>
      ask('POST', ['operations', id, 'start'], { json: `{"id":${JSON.stringify(runId)},"inputs":${inputsJson}}` }),
  };
}
