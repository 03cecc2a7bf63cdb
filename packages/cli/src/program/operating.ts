import type { Group } from './declaration.ts';

export const OPERATING: Group = {
  title: 'Handle an incident',
  commands: [
    {
      usage: 'cancel <runs...>',
      description: 'cancel runs and their child runs',
      examples: [['cancel crawl-42', 'Stop a run; its "finally" steps still run']],
      act: async (settings, { args }) => (await import('../commands/cancel.ts')).cancel(settings, args),
    },
  ],
};
