import { diagramOf, toMermaid } from '@stepwell/language';
import { type Settings, Workspace } from '@stepwell/workspace';
import { EXIT } from '../exit.ts';
import { print } from '../output/terminal.ts';
import { loadDefinition } from '../run/request.ts';

export async function graph(settings: Settings, target: string): Promise<number> {
  const { program } = await loadDefinition(new Workspace(settings), target);
  await print(toMermaid(diagramOf(program)));
  return EXIT.completed;
}
