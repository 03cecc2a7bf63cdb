import type { Engine } from '@stepwell/engine';
import { submitRuns } from '@stepwell/engine';
import { decode, type ValueMap, withSuggestion } from '@stepwell/expressions';
import { Refusal } from '@stepwell/machine';
import * as store from '@stepwell/store';
import { type Manifest, readManifest, type System, scriptWorkflow, type Workspace } from '@stepwell/workspace';
import { NotFound } from '../not-found.ts';
import { resumable } from './actions.ts';
import { readEvidence } from './evidence.ts';
import { type Facts, factsOf, readSharedFacts, type SharedFacts } from './facts.ts';
import { describeOperation, type OperationView } from './view.ts';

export interface OperationList {
  readonly data: readonly (Pick<
    OperationView,
    'id' | 'title' | 'summary' | 'system' | 'pipeline' | 'workflow' | 'start'
  > & {
    readonly needsAttention: boolean;
  })[];
  readonly systems: readonly System[];
  readonly faults: readonly string[];
}

/** Reads a workspace's operations. Without an engine, as before there is a database, nothing has happened yet. */
export class OperationReader {
  #manifest: Manifest;

  constructor(
    protected readonly workspace: Workspace,
    protected readonly engine?: Engine,
  ) {
    this.#manifest = readManifest(workspace.settings);
  }

  async list(): Promise<OperationList> {
    const around = await this.#look();
    const { operations, systems, faults } = around.manifest;
    const data = [];
    for (const operation of operations) {
      const view = await this.describe(factsOf(around, operation));
      const { id, title, summary, system, pipeline, workflow, start } = view;
      const needsAttention = view.attention.length + view.ledger.attention.length > 0;
      data.push({ id, title, summary, system, pipeline, workflow, start, needsAttention });
    }
    return { data, systems, faults };
  }

  async get(id: string, run: string | null): Promise<OperationView> {
    return this.describe(await this.find(id), run ?? undefined);
  }

  protected async describe(facts: Facts, run?: string): Promise<OperationView> {
    return describeOperation(facts, await readEvidence(this.engine, facts, run));
  }

  protected async find(id: string): Promise<Facts> {
    const around = await this.#look();
    const { operations, faults } = around.manifest;
    const operation = operations.find((one) => one.id === id);
    if (operation) return factsOf(around, operation);
    const ids = operations.map((one) => one.id);
    throw new NotFound([withSuggestion(`There is no operation "${id}"`, id, ids), ...faults].join('\n'));
  }

  #look(): Promise<SharedFacts> {
    this.#manifest = readManifest(this.workspace.settings, this.#manifest);
    return readSharedFacts(this.engine, this.workspace, this.#manifest);
  }
}

/** Every argument and result is plain JSON. */
export class Operations extends OperationReader {
  constructor(
    workspace: Workspace,
    protected override readonly engine: Engine,
  ) {
    super(workspace, engine);
  }

  /** Runs the entry script as the run `runId`. A repeat finds that run, and starts nothing. */
  async start(id: string, runId: string, inputsJson: string): Promise<{ run: string }> {
    const { start } = await this.get(id, null);
    const definition = start.entryScript === null ? undefined : scriptWorkflow(start.entryScript);
    const known = await store.findRunSummary(this.engine.db, runId);
    if (known && known.workflow !== definition?.program.name)
      throw new Refusal(`There is another run "${runId}" already.`);
    if (known) return { run: runId };
    if (!definition || !start.isEnabled) throw new Refusal(`The operation "${id}" cannot be started. ${start.reason}`);
    await submitRuns(this.engine, definition, [{ id: runId, inputs: decode(inputsJson) as ValueMap }]);
    return { run: runId };
  }

  /** Performs an action that starts or resumes. The other kinds are links. */
  async perform(
    id: string,
    actionId: string,
    runId: string,
    inputsJson: string,
  ): Promise<{ run: string } | { resumed: string[] }> {
    const facts = await this.find(id);
    const action = facts.operation.actions.find((one) => one.id === actionId);
    if (!action) throw new NotFound(`The operation "${id}" has no action "${actionId}".`);
    if (action.kind === 'start') return this.start(id, runId, inputsJson);
    if (action.kind !== 'resume-workers')
      throw new Refusal(`The action "${actionId}" is a link: there is nothing to perform.`);
    const reason = (await this.describe(facts)).actions.find((one) => one.id === actionId)?.reason;
    if (reason) throw new Refusal(reason);
    const resumed = resumable(facts, action);
    for (const queue of resumed) {
      await store.restartPools(this.engine.db, queue);
      await store.setPaused(this.engine.db, false, queue);
    }
    await this.engine.notices.send(['queues']);
    return { resumed };
  }
}
