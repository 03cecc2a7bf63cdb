import { Layers, NotFound } from '@stepwell/app';
import { readActiveLayer } from '@stepwell/store';
import { readFolders } from '@stepwell/workspace';
import { z } from 'zod';
import { type HostCalls, hostCall, refusal } from '../host.ts';

export const FOLDER_CALLS: HostCalls = {
  'workflows.getActive': hostCall({}, async (_, { engine }) => {
    const name = await readActiveLayer(engine.db);
    return name === null ? null : { name, path: `workflows/${name}` };
  }),
  'workflows.list': hostCall(
    {},
    async (_, { engine, workspace }) => (await new Layers(engine).folders(readFolders(workspace))).folders,
  ),
  'workflows.switch': hostCall({ name: z.string().default('') }, async ({ name }, { engine, workspace }) => {
    await new Layers(engine).switchFolder(name, readFolders(workspace)).catch((error: Error) => {
      if (error instanceof NotFound) throw refusal('not_found', error.message);
      throw error.name === 'Refusal' ? refusal('refused', error.message) : error;
    });
  }),
};
