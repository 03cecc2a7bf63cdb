import { ACCESS } from './access.ts';
import { BULKS } from './bulks.ts';
import { DASHBOARDS } from './dashboards.ts';
import { DECISIONS } from './decisions.ts';
import { DOCUMENTS } from './documents.ts';
import { ENTITIES } from './entities.ts';
import { FILES } from './files.ts';
import { INSTALLATION } from './installation.ts';
import { INTEGRATIONS } from './integrations.ts';
import { LEDGER } from './ledger.ts';
import { OVERVIEW } from './overview.ts';
import { PAUSES } from './pauses.ts';
import { QUEUES } from './queues.ts';
import { REPLAY } from './replay.ts';
import { RUNS } from './runs.ts';
import { SIGN_INS } from './sign-ins.ts';
import { STARTS } from './starts.ts';
import { TRACKING } from './tracking.ts';
import { VERSIONS } from './versions.ts';
import { WORKFLOWS } from './workflows.ts';

export const OPERATIONS = {
  ...{ ...WORKFLOWS, ...STARTS, ...RUNS, ...DECISIONS, ...LEDGER, ...REPLAY, ...QUEUES, ...FILES, ...PAUSES, ...BULKS },
  ...{
    ...DOCUMENTS,
    ...ENTITIES,
    ...TRACKING,
    ...DASHBOARDS,
    ...ACCESS,
    ...SIGN_INS,
    ...INSTALLATION,
    ...INTEGRATIONS,
    ...VERSIONS,
    ...OVERVIEW,
  },
};

export type Name = keyof typeof OPERATIONS;
