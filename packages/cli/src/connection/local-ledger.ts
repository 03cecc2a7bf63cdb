import { NotFound, type ToolView, toolsAmong, toWorkflowView } from '@stepwell/app';
import type { Definition } from '@stepwell/engine';
import type { Ledger } from '@stepwell/ledger-service/mcp';
import type { Reading } from '@stepwell/workspace';
import type { RunClient } from './client.ts';

/** A client whose workflows and tools are those on disk, since on a laptop no scheduler need have published them. */
export function withFilesOf({ files, folders, workflows }: Reading, client: RunClient): Ledger {
  const definitions = workflows.flatMap(({ definition }) => definition ?? []);
  const named = (name: string): Definition | undefined => definitions.find(({ program }) => program.name === name);
  const inForce = async () => {
    const { active } = await client.layers.folders(folders);
    const isEnabled = folders.some(({ name, enabled }) => name === active && enabled);
    return toolsAmong(files.filter(({ layer }) => layer === null || (isEnabled && layer === active)));
  };
  const own: Partial<Ledger> = {
    workflows: async () => definitions.map(toWorkflowView),
    workflow: async (name) => named(name),
    layers: {
      folders: (onDisk) => client.layers.folders(onDisk),
      switchFolder: (name, onDisk) => client.layers.switchFolder(name, onDisk),
      tools: async (): Promise<ToolView[]> => [...(await inForce()).values()],
    },
    async startTool(name, submission, asker) {
      const tool = (await inForce()).get(name);
      const definition = tool && (tool.definition ?? named(tool.workflow));
      if (!definition) throw new NotFound(`The tool "${name}" has nothing to run; stepwell_validate says why.`);
      await client.submit(definition, [submission], asker);
    },
  };
  return new Proxy(client, { get: (_, name) => Reflect.get(Object.hasOwn(own, name) ? own : client, name) });
}
