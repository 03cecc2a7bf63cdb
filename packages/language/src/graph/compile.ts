import { type Expression, GRAPH_FUNCTIONS, type Limits, literal } from '@stepwell/expressions';
import { apply, assign, code, either, mapOf, textsOf, variable } from '../build.ts';
import type { Catalog } from '../catalog.ts';
import type { Header } from '../header/header.ts';
import type { Instruction, Path, Plan, Program, Step } from '../program.ts';
import { readEnv } from '../shell.ts';
import type { Fields } from '../source/fields.ts';
import { Body } from './body.ts';
import { linkSteps } from './dependencies.ts';
import { readInputs, readOutputs } from './header.ts';
import { loopsAround, Names } from './names.ts';
import { type GraphStep, Outline } from './outline.ts';
import { type GraphFile, Site } from './site.ts';
import { COMPILERS } from './steps/index.ts';
import { Texts } from './texts.ts';
import { ITERATION_SUFFIX, resultsIn, VARIABLES } from './variables.ts';

const STEP_TIMEOUT_MS = 300_000;
const RUN_TIMEOUT_MS = 3_600_000;
/** No step of a file can have these ids. */
const [START, GRAPH, OUTPUT] = ['(start)', '(steps)', '(output)'];

/** Compiles a file whose steps are a list with dependencies. */
export function compileGraph(root: Fields, header: Header, catalog: Catalog, limits: Limits): Program {
  const { diagnostics } = root;
  const inputs = readInputs(root);
  const outline = new Outline(root);
  const names = new Names(
    diagnostics,
    outline,
    inputs.map(({ name }) => name),
    header.secrets.map(({ name }) => name),
  );
  const texts = new Texts(diagnostics, names, limits, {});
  names.workflowEnv = readEnv(root, (node) => texts.as({ isHeader: true }).read(node));

  const steps: Step[] = [];
  const bodyAt = (name: string, offset: number, does?: string): Body =>
    new Body(steps, name, diagnostics.position(offset), does);
  const compiled = new Map<GraphStep, { body: Body; result: Expression }>();
  const fork = (wrapper: GraphStep | undefined, path: Path, join: Plan['join'], limit: number): Instruction => {
    const members = wrapper?.children ?? outline.steps.filter((step) => !step.wrapper);
    const links = linkSteps(diagnostics, members, wrapper?.type === 'for_each');
    const into = destinationsOf(members[0]);
    const parts = members.map((member) => compiled.get(member) ?? { body: bodyAt(member.id, 0), result: mapOf({}) });
    return {
      kind: 'fork',
      bodies: parts.map(({ body }, index) => body.emit(members[index]?.id ?? '', path)),
      plan: { nodes: links.map((link, index) => ({ ...link, result: parts[index]?.result ?? mapOf({}) })), join, into },
      shared: [...new Set([...Object.values(VARIABLES), ...into.map(({ variable }) => variable)])],
      reads: [],
      limit: literal(limit),
      onError: join === 'halt' ? 'stop' : 'continue',
    };
  };

  const preset = root.node('default_cwd');
  const file: GraphFile = {
    outline,
    catalog,
    defaultTimeoutMs: root.durationMs('default_timeout', { mayBeZero: true }) ?? STEP_TIMEOUT_MS,
    folder: either(code('run.cwd'), literal(preset?.kind === 'scalar' ? preset.written : null)),
    workflowEnv: names.workflowEnv,
    secrets: [...header.secrets],
    obstacles: [],
    fork,
  };
  for (const step of outline.steps) {
    const site = new Site(file, step, texts.as({ step }), bodyAt(step.id, step.fields.offset, step.type));
    if (step.type) compiled.set(step, { body: site.body, result: mapOf(COMPILERS[step.type](site)) });
    site.body.guard = site.guard;
  }

  const { counts, loop, rejection } = VARIABLES;
  const initial = {
    [counts]: code('{}'),
    [loop]: code('{iteration: 0}'),
    [rejection]: code('{count: 0, feedback: ""}'),
  };
  const atSteps = root.keyOffset('steps');
  bodyAt(START, atSteps).add('', assign(initial)).emit(START, null, GRAPH);
  bodyAt(GRAPH, atSteps)
    .add('', (path) => fork(undefined, path, 'halt', Number.MAX_SAFE_INTEGER))
    .emit(GRAPH, null, OUTPUT);
  const outputSteps = outline.steps.filter(({ type }) => type === 'output').map(({ id }) => id);
  const output =
    readOutputs(root, texts, outline) ??
    apply(GRAPH_FUNCTIONS.lastOutput, variable(VARIABLES.results), textsOf(outputSteps));
  const ending = bodyAt(OUTPUT, root.keyOffset('outputs'));
  ending.add('return', { kind: 'return', value: ending.settle(output) }).emit(OUTPUT, null);

  return {
    ...header,
    timeoutMs:
      header.timeoutMs ?? ((root.durationMs('max_total_time', { mayBeZero: true }) ?? RUN_TIMEOUT_MS) || undefined),
    inputs,
    hasLooseInputs: true,
    secrets: file.secrets,
    obstacles: file.obstacles,
    first: START,
    steps,
  };
}

/** A step's result goes to each for_each around it and to the run, which also keeps that of every iteration. */
function destinationsOf(step: GraphStep | undefined): Plan['into'] {
  const loops = loopsAround(step).map(({ id }) => ({ variable: resultsIn(id) }));
  const all = { variable: VARIABLES.results };
  return [...loops, all, ...(loops.length > 0 ? [{ ...all, suffix: ITERATION_SUFFIX }] : [])];
}
