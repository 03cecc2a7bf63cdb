// Checks a call of a child workflow against that workflow, as far as the file writes the call out.
import { suggest, type ValueMap } from '@stepwell/expressions';
import type { Children } from '../catalog.ts';
import { checkInputs, describeInputFault, InputError } from '../inputs.ts';
import type { Input } from '../program.ts';
import { faultsOfWritten } from '../schemas/written.ts';
import type { Fields } from '../source/fields.ts';
import { isConstant, isEmpty, toValue } from '../source/tree.ts';

/** `keys` say where `args` has the child's name and its inputs. `isSupplied` tells the inputs that come from elsewhere. */
export function checkChild(
  args: Fields,
  keys: { readonly name: string; readonly inputs: string },
  { programs, limits }: Children,
  isSupplied: (input: Input) => boolean = () => false,
): void {
  const { diagnostics } = args;
  const named = args.node(keys.name);
  const name = named && isConstant(named) ? toValue(named) : undefined;
  if (!named || typeof name !== 'string') return;
  if (!programs.has(name)) {
    const hint = suggest(name, programs.keys()) ?? "a child is a workflow in the workspace's workflows folder";
    diagnostics.error(named.offset, `there is no workflow "${name}"`, hint);
  }
  const [child, inputs] = [programs.get(name), args.node(keys.inputs)];
  if (!child || (inputs && inputs.kind !== 'map' && !isEmpty(inputs))) return;

  const given = inputs?.kind === 'map' ? inputs.entries : undefined;
  const refuse = (offset: number, why: string) => diagnostics.error(offset, `${name} would refuse this call: ${why}`);
  const check = (offset: number, input: Input, values: ValueMap): void => {
    try {
      checkInputs({ ...child, obstacles: [], inputs: [input] }, values, limits);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      refuse(offset, error.message);
    }
  };
  const declared = child.inputs.map((input) => input.name);
  for (const [key, { keyOffset }] of child.hasLooseInputs || declared.length === 0 ? [] : (given ?? [])) {
    if (declared.includes(key)) continue;
    diagnostics.error(
      keyOffset,
      `${name} has no input "${key}"`,
      suggest(key, declared) ?? `it takes ${declared.join(', ')}`,
    );
  }
  for (const input of child.inputs) {
    const node = given?.get(input.name)?.node;
    if (!node && isSupplied(input)) continue;
    if (!node) check(inputs ? args.keyOffset(keys.inputs) : named.offset, input, new Map());
    else if (node.kind === 'scalar') {
      if (isConstant(node)) check(node.offset, input, new Map([[input.name, node.value]]));
    } else if (!child.hasLooseInputs) {
      for (const fault of faultsOfWritten(input, node)) refuse(fault.offset, describeInputFault(input.name, fault));
    }
  }
}
