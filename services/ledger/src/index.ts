import type { Engine, Service } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';
import { addApi } from './api.ts';
import { addConsole } from './console.ts';
import { addMcp } from './mcp/route.ts';
import { addMetrics } from './metrics.ts';
import { createServer } from './server.ts';
import { addSession } from './session.ts';

export interface Listening {
  readonly url: string;
  stop(): Promise<void>;
}

/** What else the process does. */
export interface Beside {
  readonly services: readonly Service[];
  scrape(): Promise<string>;
}

/** Serves the whole API, with `token` as an admin's. Without a token it serves only health and metrics. */
export async function listen(
  engine: Engine,
  workspace: Workspace,
  port: number,
  { services, scrape }: Beside,
  token?: string,
): Promise<Listening> {
  const app = createServer(engine, services);
  addMetrics(app, engine, scrape, token ?? workspace.settings.token);
  if (token !== undefined) {
    await addApi(app, { engine, workspace }, token);
    addMcp(app, { engine, workspace }, token);
    addSession(app, { engine, workspace }, token);
    await addConsole(app);
  }
  return { url: await app.listen({ port, host: workspace.settings.host }), stop: () => app.close() };
}
