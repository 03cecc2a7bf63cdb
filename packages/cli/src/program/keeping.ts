import { Option } from 'commander';
import type { Group } from './declaration.ts';
import { json } from './shared-options.ts';

const data = () => import('../commands/data.ts');

export const KEEPING: Group = {
  title: 'Look after the data',
  commands: [
    {
      usage: 'download <run-or-sha256>',
      description: "save the files in a run's output, or one stored file",
      examples: [['download report-7 --to reports/', 'Save the files that a run gave']],
      options: [new Option('--to <path>', 'the folder, or for one file its name (default: this folder)')],
      act: async (settings, command) =>
        (await import('../commands/download.ts')).download(settings, command.processedArgs[0], command.opts()),
    },
    {
      usage: 'prune',
      description: 'count what ended long ago, and with --yes delete it',
      examples: [
        ['prune --older-than 30d', 'Count what ended over 30 days ago'],
        ['prune --older-than 30d --yes', 'Delete it'],
      ],
      options: [
        new Option('--older-than <duration>', 'how long ago it must have ended, such as 30d').makeOptionMandatory(),
        new Option('--workflow <name>', 'only runs of this workflow, with their children'),
        new Option('--yes', 'delete it'),
        json('the counts as JSON'),
      ],
      act: async (settings, command) => (await data()).prune(settings, command.opts()),
    },
    {
      usage: 'export <file>',
      description: 'write the whole database to a new file',
      examples: [['export backup.ndjson', 'Make a backup']],
      act: async (settings, { processedArgs: [file] }) => (await data()).exportData(settings, file),
    },
    {
      usage: 'import <file>',
      description: 'fill an empty database from an export',
      examples: [['import backup.ndjson --data-dir restored', 'Restore a backup into a new data folder']],
      act: async (settings, { processedArgs: [file] }) => (await data()).importData(settings, file),
    },
  ],
};
