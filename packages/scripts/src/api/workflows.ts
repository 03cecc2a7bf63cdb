import { permanentError } from '@stepwell/actions';
import { listFolders, NotFound, switchFolder } from '@stepwell/app';
import { readActiveLayer } from '@stepwell/store';
import { z } from 'zod';
import { type HostCalls, hostCall } from '../host.ts';

export const FOLDER_CALLS: HostCalls = {
  'workflows.getActive': hostCall({}, async (_, { engine }) => {
    const name = await readActiveLayer(engine.db);
    return name === null ? null : { name, path: `workflows/${name}` };
  }),
  'workflows.list': hostCall({}, (_, execution) => listFolders(execution)),
  'workflows.switch': hostCall({ name: z.string().default('') }, async ({ name }, execution) => {
    await switchFolder(execution, name).catch((error: Error) => {
      if (error instanceof NotFound) throw permanentError('not_found', error.message);
      throw error.name === 'Refusal' ? permanentError('refused', error.message) : error;
    });
  }),
};
