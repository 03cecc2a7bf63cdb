import type { Engine } from '@stepwell/engine';
import type { Workspace } from '@stepwell/workspace';
import { addApi } from './api.ts';
import { createServer } from './server.ts';

export interface Listening {
  readonly url: string;
  stop(): Promise<void>;
}

/** Serves the whole API, with `token` as an admin's. Without a token it serves only the health checks. */
export async function listen(engine: Engine, workspace: Workspace, port: number, token?: string): Promise<Listening> {
  const app = createServer(engine);
  if (token !== undefined) await addApi(app, engine, workspace, token);
  return { url: await app.listen({ port, host: workspace.settings.host }), stop: () => app.close() };
}
