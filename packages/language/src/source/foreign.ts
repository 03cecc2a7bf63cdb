import type { Node } from './tree.ts';

const GOOGLE_STEP_KEYS = ['assign', 'call', 'for', 'next', 'parallel', 'raise', 'return', 'steps', 'switch', 'try'];

const at = (node: Node | undefined, key: string): Node | undefined =>
  node?.kind === 'map' ? node.entries.get(key)?.node : undefined;
const valuesOf = (node: Node | undefined): Node[] =>
  node?.kind === 'map' ? Array.from(node.entries.values(), (entry) => entry.node) : [];

/** A list of steps, each under its own name. */
function isGoogleSteps(node: Node | undefined): boolean {
  if (node?.kind !== 'list') return false;
  return node.items.flatMap(valuesOf).some((step) => GOOGLE_STEP_KEYS.some((key) => at(step, key)));
}

function isGitHub(tree: Node): boolean {
  const jobs = valuesOf(at(tree, 'jobs'));
  const isWorkflow = jobs.some((job) => at(tree, 'on') || at(job, 'runs-on') || at(job, 'uses'));
  return isWorkflow || at(at(tree, 'runs'), 'using') !== undefined;
}

/**
 * Names the system that a file was written for, where it is one whose files look like ours and do not run here.
 * A file with `steps` at its top is never taken for one, and every style of ours has them.
 */
export function nameForeign(tree: Node): [message: string, hint: string] | undefined {
  if (at(tree, 'steps')) return undefined;
  if (isGoogleSteps(tree) || isGoogleSteps(at(at(tree, 'main'), 'steps'))) {
    return [
      'this is a Google Cloud Workflows file, which Stepwell does not run',
      'a flow file is close to it: "steps" and "assign" are maps, without "- "; a loop has "as" for "value"; and expressions have &&, || and !',
    ];
  }
  if (!isGitHub(tree)) return undefined;
  return [
    'this is a GitHub Actions file, which Stepwell does not run',
    'a job file is close to one of its jobs: put that job\'s "steps" at the top, each with "name" and "run", and without "uses", "if" or ${{ }}',
  ];
}
