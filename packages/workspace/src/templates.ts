import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { shorten, withSuggestion } from '@stepwell/expressions';
import { InputError } from '@stepwell/language';
import { WorkspaceError } from './files.ts';
import { addFiles, type Files, readShipped, writingIn } from './scaffold.ts';
import type { Workspace } from './workspace.ts';

/** Stands for the folder's name. Queues and the store are shared, so a template's names begin with it. */
const PLACEHOLDER = '__NAME__';
/** Safe as it stands in a path, a shell command, JSON and a script. */
const FOLDER_NAME = /^(?!node_modules$)[a-z\d][\w-]{0,63}$/i;

/** `next` is what to give `stepwell` to see it work. */
export const TEMPLATES = [
  {
    name: 'blank',
    summary: 'One script, and nothing that starts it',
    next: ['script workflows/__NAME__/scripts/main.js'],
  },
  {
    name: 'scraper',
    summary: 'A trigger, a throttled pool and a view that fetch pages, and a tool that searches them',
    next: ['switch __NAME__', 'script workflows/__NAME__/scripts/add.js --input url=YOUR_URL', 'serve'],
  },
  {
    name: 'monitor',
    summary: 'A url-match trigger and a schedule that watch pages for changes',
    next: ['switch __NAME__', 'script workflows/__NAME__/scripts/watch.js --input url=YOUR_URL', 'serve'],
  },
  {
    name: 'processor',
    summary: 'A pipeline of two queues, each with a pool and a view',
    next: ['switch __NAME__', 'script workflows/__NAME__/scripts/add.js --input "text=Some words"', 'serve'],
  },
] as const;

export interface Made {
  /** From the workspace's root. */
  readonly files: readonly string[];
  readonly next: readonly string[];
}

export class FolderExists extends WorkspaceError {}

/** What a first workspace has. npm packs no file that is named .gitignore. */
export function firstFiles(): Files {
  return readShipped('templates/workspace').map(([file, text]) => [file === 'gitignore' ? '.gitignore' : file, text]);
}

/** Makes `workflows/NAME`. It appears whole, so a scheduler never reads half of it. */
export function makeFolder({ workflowsFolder }: Workspace, name: string, templateName = 'blank'): Made {
  const names = TEMPLATES.map((one) => one.name);
  const template = TEMPLATES.find((one) => one.name === templateName);
  if (!template) {
    const lack = `There is no template "${shorten(templateName, 80)}" among ${names.join(', ')}`;
    throw new InputError(withSuggestion(lack, templateName, names));
  }
  if (!FOLDER_NAME.test(name)) {
    throw new InputError(
      `${JSON.stringify(shorten(name, 80))} cannot name a workflow folder. Give up to 64 of a-z, A-Z, 0-9, "_" and "-", beginning with a letter or a digit, and not node_modules.`,
    );
  }

  const fill = (text: string): string => text.replaceAll(PLACEHOLDER, name);
  const files = readShipped(`templates/${template.name}`);
  writingIn(workflowsFolder, () => {
    fs.mkdirSync(workflowsFolder, { recursive: true });
    const twin = fs.readdirSync(workflowsFolder).find((other) => other.toLowerCase() === name.toLowerCase());
    if (twin) throw new FolderExists(`workflows/${twin} already exists. Choose another name.`);
    const hidden = path.join(workflowsFolder, `.${randomUUID()}`);
    try {
      addFiles(
        hidden,
        files.map(([file, text]) => [file, fill(text)]),
      );
      fs.renameSync(hidden, path.join(workflowsFolder, name));
    } finally {
      fs.rmSync(hidden, { recursive: true, force: true });
    }
  });
  return { files: files.map(([file]) => `workflows/${name}/${file}`), next: template.next.map(fill) };
}
